package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// These keep the Markdown under the 65,536 characters of a comment on GitHub. The JSON has everything.
const (
	mostRows    = 30
	mostReasons = 12
)

// table is some rows under a title, of which the first so many are shown.
type table struct {
	title  string
	header []string
	rows   [][]string
}

func (t table) shown() (rows [][]string, rest string) {
	if more := len(t.rows) - mostRows; more > 0 {
		return t.rows[:mostRows], fmt.Sprintf("and %d more; --format json has them all", more)
	}
	return t.rows, ""
}

func (a *Answer) lead() string {
	if a.StatusNow != a.Status {
		return fmt.Sprintf("%s\nBeside the jobs that run now: %s.", a.Headline, a.StatusNow)
	}
	return a.Headline
}

func (a *Answer) describeCause(cause string) string {
	if summary := a.Summaries[cause]; summary != "" {
		return cause + ": " + summary
	}
	return cause
}

func (found Affected) amount() string {
	return cmp.Or(found.remark, wording.Counted(found.Pods, "pod"))
}

// byCause has a table for each, that of the worst row first. A cause that has no rows has an empty one, if it has a summary.
func (a *Answer) byCause() (tables []table) {
	index := map[string]int{}
	for _, found := range a.Affected {
		if _, isKnown := index[found.Cause]; !isKnown {
			index[found.Cause] = len(tables)
			tables = append(tables, table{title: a.describeCause(found.Cause)})
		}
		cells := []string{string(found.Effect), found.Object, found.amount()}
		if found.Status != fit.Fits && found.Status != fit.NoFit {
			cells = append(cells, string(found.Status))
		}
		tables[index[found.Cause]].rows = append(tables[index[found.Cause]].rows, cells)
	}
	for _, cause := range slices.Sorted(maps.Keys(a.Summaries)) {
		if _, hasRows := index[cause]; !hasRows {
			tables = append(tables, table{title: a.describeCause(cause)})
		}
	}
	return tables[:min(len(tables), mostRows)]
}

func worstFirstBy[T any](values map[string]T, statusOf func(T) fit.Status) []string {
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(statusOf(values[b]).Compare(statusOf(values[a])), cmp.Compare(a, b))
	})
}

// others has the table of the workloads where there are several, and that of the domains that do not pass.
func (a *Answer) others() (tables []table) {
	if len(a.Results) > 1 {
		workloads := table{header: []string{"workload", "alone", "pods", "cards"}}
		for _, name := range worstFirstBy(a.Results, func(result Result) fit.Status { return result.Status }) {
			result := a.Results[name]
			cells := []string{name, string(result.Status), fmt.Sprint(result.Pods), fmt.Sprint(result.Accelerators)}
			workloads.rows = append(workloads.rows, cells)
		}
		tables = append(tables, workloads)
	}
	if a.Domains != nil {
		domains := table{header: []string{"lost", "status"}}
		for _, value := range worstFirstBy(a.Domains, func(status fit.Status) fit.Status { return status }) {
			if a.Domains[value] != fit.Fits {
				domains.rows = append(domains.rows, []string{value, string(a.Domains[value])})
			}
		}
		safe := len(a.Domains) - len(domains.rows)
		domains.title = fmt.Sprintf("That is the worst of %s, of which %d can be lost.", wording.Counted(len(a.Domains), "domain"), safe)
		tables = append(tables, domains)
	}
	return tables
}

// Text is for a terminal.
func (a *Answer) Text() string {
	paragraphs := []string{a.lead()}
	for _, t := range append(a.byCause(), a.others()...) {
		rows, rest := t.shown()
		if t.header != nil && rows != nil {
			rows = append([][]string{t.header}, rows...)
		}
		lines := append([]string{t.title}, wording.Columns(rows)...)
		if rest != "" {
			lines = append(lines, rest)
		}
		paragraphs = append(paragraphs, strings.TrimPrefix(strings.Join(lines, "\n  "), "\n"))
	}
	return strings.Join(append(paragraphs, a.Reasons...), "\n\n")
}

// Markdown is a comment for a pull request. All that users wrote is in code spans and fences, where nothing is a link or a mention.
func (a *Answer) Markdown() string {
	var text strings.Builder
	headline, now, _ := strings.Cut(a.lead(), "\n")
	fmt.Fprintf(&text, "### %s\n", strings.TrimSpace(headline+"\n\n"+now))
	affected := table{header: []string{"effect", "object", "size", "status", "cause"}}
	for _, found := range a.Affected {
		cells := []string{string(found.Effect), found.Object, found.amount(), string(found.Status), found.Cause}
		affected.rows = append(affected.rows, cells)
	}
	causes := table{header: []string{"cause", "what it does"}}
	for _, cause := range slices.Sorted(maps.Keys(a.Summaries)) {
		causes.rows = append(causes.rows, []string{cause, a.Summaries[cause]})
	}
	for _, t := range append([]table{affected, causes}, a.others()...) {
		t.writeMarkdown(&text)
	}
	for _, reason := range a.Reasons[:min(len(a.Reasons), mostReasons)] {
		text.WriteString("\n" + wording.Block(reason))
	}
	if more := len(a.Reasons) - mostReasons; more > 0 {
		fmt.Fprintf(&text, "\nThe text has %d more.\n", more)
	}
	return strings.TrimSpace(text.String())
}

// longestCell leaves room for every table at its longest.
const longestCell = 100

func (t table) writeMarkdown(text *strings.Builder) {
	if t.title != "" {
		text.WriteString("\n" + t.title + "\n")
	}
	rows, rest := t.shown()
	if rows == nil {
		return
	}
	fmt.Fprintf(text, "\n| %s |\n%s|\n", strings.Join(t.header, " | "), strings.Repeat("|---", len(t.header)))
	for _, cells := range rows {
		for _, cell := range cells {
			text.WriteString("| " + wording.Code(wording.Shortened(cell, longestCell)) + " ")
		}
		text.WriteString("|\n")
	}
	if rest != "" {
		text.WriteString("\n…" + rest + ".\n")
	}
}
