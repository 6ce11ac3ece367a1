package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
)

// Printable replaces the control characters that a terminal would obey, other than line ends.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Text is a table of all offers, and then the reasons of those that need attention.
func (r *Report) Text() string {
	var text strings.Builder
	text.WriteString(r.headline() + "\n\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SPEC\tCLUSTER\tSTATUS\tMAX\tNOW\tSTRANDED\tRUNNING\tLIMITED BY")
	for _, row := range r.Rows {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", row.Spec, Printable(row.Cluster), row.statusLabel(), figure(row.MaxInstances), figure(row.AvailableInstances),
			row.strandedFigure(), figure(row.RunningPods), *cmp.Or(row.LimitedBy, new(fit.Step("-"))))
	}
	_ = table.Flush()
	for _, row := range r.Rows {
		if row.NeedsAttention() {
			fmt.Fprintf(&text, "\n%s on %s: %s\n  %s\n", row.Spec, row.Cluster, row.Status, strings.ReplaceAll(strings.Join(row.Reasons, "\n"), "\n", "\n  "))
		}
	}
	if notes := r.notes(); notes != nil {
		text.WriteString("\nAbout the offers that fit:\n  " + strings.ReplaceAll(strings.Join(notes, "\n"), "\n", "\n  ") + "\n")
	}
	return Printable(text.String())
}

// notes is what the checks of the offers that simply fit have left out, each once.
func (r *Report) notes() (notes []string) {
	const most = 10
	for _, row := range r.Rows {
		for _, note := range row.Caveats {
			if note = row.Cluster + ": " + note; !row.NeedsAttention() && len(notes) <= most && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if len(notes) > most {
		notes[most] = "The JSON and HTML reports have the rest."
	}
	return notes
}
