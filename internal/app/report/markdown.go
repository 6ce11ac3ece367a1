package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// These keep the Markdown under the 65,536 characters of a comment on GitHub.
const (
	mostRows      = 40
	mostExplained = 10
	mostOtherRows = 8
)

// Markdown is for a pull request: the worst first, and short enough to post.
func (r *Report) Markdown() string {
	var text strings.Builder
	text.WriteString("### Catalog report\n")
	for _, t := range r.lead() {
		t.writeMarkdown(&text)
	}
	fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(r.fleetHeadline()+"\n\n"+r.headline()))
	if len(r.Rows) > 0 {
		text.WriteString("\n| Status | Spec | Cluster | Max | Now | Stranded | Running | Fix |\n|---|---|---|--:|--:|--:|--:|---|\n")
	}
	for _, row := range r.Rows[:min(len(r.Rows), mostRows)] {
		status, fix := row.statusLabel(), ""
		if row.NeedsAttention() {
			status = "**" + status + "**"
		}
		if row.Fix != nil {
			fix = wording.Code(*row.Fix)
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s | %s | %s |\n", status, wording.Code(row.Spec), wording.Code(row.Cluster),
			figure(row.MaxInstances), figure(row.AvailableInstances), row.strandedFigure(), figure(row.RunningPods), fix)
	}
	if rest := r.Rows[min(len(r.Rows), mostRows):]; len(rest) > 0 {
		attention := len(slices.DeleteFunc(slices.Clone(rest), func(row Row) bool { return !row.NeedsAttention() }))
		fmt.Fprintf(
			&text,
			"\nNot shown: %s, of which %d %s attention. The HTML report has them all.\n",
			wording.Counted(len(rest), "more offer"),
			attention,
			wording.Agree(attention, "needs", "need"),
		)
	}
	for _, t := range append(r.fleetTables(), r.sources()) {
		t.writeMarkdown(&text)
	}
	var explained string
	for _, row := range r.Rows[:min(len(r.Rows), mostExplained)] {
		if row.NeedsAttention() {
			explained += "\n" + wording.Block(row.Spec+" on "+row.Cluster+": "+string(row.Status)+"\n\n"+strings.Join(row.Reasons, "\n\n"))
		}
	}
	if notes := r.notes(); notes != nil {
		explained += "\n" + wording.Block("About the offers that fit:\n\n"+strings.Join(notes, "\n"))
	}
	if explained != "" {
		text.WriteString("\n<details><summary>Reasons</summary>\n" + explained + "\n</details>\n")
	}
	return text.String()
}

func (t table) writeMarkdown(text *strings.Builder) {
	if t.Rows == nil {
		return
	}
	t, rest := t.shortened(mostOtherRows)
	rule := strings.Repeat("|---", t.Texts) + strings.Repeat("|--:", len(t.Header)-t.Texts)
	fmt.Fprintf(text, "\n#### %s\n\n| %s |\n%s|\n", t.Title, strings.Join(t.Header, " | "), rule)
	for _, row := range t.Rows {
		cells := slices.Clone(row)
		for i, cell := range cells[:t.Texts] {
			if cell != "" {
				cells[i] = wording.Code(cell)
			}
		}
		fmt.Fprintf(text, "| %s |\n", strings.Join(cells, " | "))
	}
	if rest != "" {
		text.WriteString("\n" + rest + "\n")
	}
}
