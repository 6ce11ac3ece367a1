package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Text has the lead, the fleet, all offers, and then the reasons of those that need attention.
func (r *Report) Text() string {
	var text strings.Builder
	for _, t := range r.lead() {
		t.writeText(&text, mostRows)
	}
	text.WriteString("\n" + strings.TrimSpace(r.fleetHeadline()+"\n"+r.headline()) + "\n")
	offers := table{Header: []string{"Spec", "Cluster", "Status", "Max", "Now", "Stranded", "Running", "Limited by"}}
	for _, row := range r.Rows {
		offers.Rows = append(offers.Rows, []string{
			row.Spec, row.Cluster, row.statusLabel(), figure(row.MaxInstances), figure(row.AvailableInstances),
			row.strandedFigure(), figure(row.RunningPods), string(*cmp.Or(row.LimitedBy, new(fit.Step("-")))),
		})
	}
	for _, t := range r.fleetTables() {
		t.writeText(&text, mostRows)
	}
	offers.writeText(&text, len(offers.Rows))
	for _, row := range r.Rows {
		if row.NeedsAttention() {
			reasons := strings.ReplaceAll(strings.Join(row.Reasons, "\n"), "\n", "\n  ")
			fmt.Fprintf(&text, "\n%s on %s: %s\n  %s\n", row.Spec, row.Cluster, row.Status, reasons)
		}
	}
	if notes := r.notes(); notes != nil {
		text.WriteString("\nAbout the offers that fit:\n  " + strings.ReplaceAll(strings.Join(notes, "\n"), "\n", "\n  ") + "\n")
	}
	r.sources().writeText(&text, len(r.Sources))
	return wording.Printable(strings.TrimPrefix(text.String(), "\n"))
}

func (t table) writeText(text *strings.Builder, most int) {
	if t.Rows == nil {
		return
	}
	t, rest := t.shortened(most)
	text.WriteString(strings.TrimSuffix("\n"+t.Title, "\n") + "\n")
	var aligned strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(writer, strings.ToUpper(strings.Join(t.Header, "\t")))
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = wording.Printable(strings.Join(strings.Fields(cell), " "))
		}
		_, _ = fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush()
	for line := range strings.Lines(aligned.String() + rest) {
		text.WriteString(strings.TrimSpace(line) + "\n")
	}
}

// notes is what the checks of the offers that simply fit have left out, each once.
func (r *Report) notes() (notes []string) {
	const most = 10
	for _, row := range r.Rows {
		source := r.Sources[slices.IndexFunc(r.Sources, func(source Source) bool { return source.Cluster == row.Cluster })]
		for _, note := range row.Caveats {
			if slices.Contains(source.Notes, note) {
				continue
			}
			note = row.Cluster + ": " + note
			if !row.NeedsAttention() && len(notes) <= most && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if len(notes) > most {
		notes[most] = "The JSON and HTML reports have the rest."
	}
	return notes
}
