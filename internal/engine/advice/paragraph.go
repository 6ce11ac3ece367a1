package advice

import (
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Paragraph is one cause, with its fix.
type Paragraph struct {
	Text string
	// Fix is the one sentence of Text that says what to change. It may be empty.
	Fix string
	// Edits is that fix as data, where the check has passed with it.
	Edits []reason.Edit
}

// and adds sentences. Of the fixes it keeps the first that was checked, or else the first.
func (p Paragraph) and(more ...Paragraph) Paragraph {
	for _, next := range more {
		p.Text = wording.Sentences(p.Text, next.Text)
		if p.Fix == "" || p.Edits == nil && next.Edits != nil {
			p.Fix, p.Edits = next.Fix, next.Edits
		}
	}
	return p
}

// or is p, unless that is empty.
func (p Paragraph) or(other Paragraph) Paragraph {
	if p.Text == "" {
		return other
	}
	return p
}

func plain(text string) Paragraph { return Paragraph{Text: text} }

func advice(text string) Paragraph { return Paragraph{Text: text, Fix: text} }

// worded is a cause for one reader. A checked fix, which may be empty, comes before the cause's own.
func worded(cause reason.Cause, voice reason.Voice, checked Paragraph) Paragraph {
	words := cause.Words(voice)
	return plain(words.Finding).and(checked, advice(words.Fix), plain(words.Assumption))
}

// Paragraphs is some causes, in the order in which they are shown.
type Paragraphs []Paragraph

// Distinct leaves out the empty ones, and those that say what an earlier one does.
func (all Paragraphs) Distinct() (kept Paragraphs) {
	seen := map[string]bool{"": true}
	for _, paragraph := range all {
		paragraph.Text = strings.TrimSpace(paragraph.Text)
		if !seen[paragraph.Text] {
			seen[paragraph.Text] = true
			kept = append(kept, paragraph)
		}
	}
	return kept
}

// Texts is never nil.
func (all Paragraphs) Texts() []string {
	texts := make([]string, len(all))
	for i, paragraph := range all {
		texts[i] = paragraph.Text
	}
	return texts
}

// Fix is the first paragraph whose fix was checked, or else the first that has one.
func (all Paragraphs) Fix() Paragraph {
	fix := Paragraph{}.and(all...)
	fix.Text = fix.Fix
	return fix
}

func plainAll(texts []string) (all Paragraphs) {
	for _, text := range texts {
		all = append(all, plain(text))
	}
	return all
}
