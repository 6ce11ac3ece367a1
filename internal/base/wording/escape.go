package wording

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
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

// Longer texts are cut, so that a few of them fit in a comment on a pull request.
const (
	longestCell  = 260
	longestBlock = 1500
)

var backticks = regexp.MustCompile("`+")

// fenceFor is longer than any run of backticks in the text, so that the text cannot end it.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Shortened counts characters.
func Shortened(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return text
}

// Code keeps text as text in a table's cell: in a code span, nothing is a link, a mention or HTML.
func Code(text string) string {
	text = Shortened(Printable(strings.Join(strings.Fields(text), " ")), longestCell)
	// In a table, a backslash before a bar could undo the bar's own.
	text = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(text)
	if fence := fenceFor(text, 1); len(fence) > 1 {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// Block keeps lines as text.
func Block(text string) string {
	text = Shortened(Printable(text), longestBlock)
	return fenceFor(text, 3) + "text\n" + text + "\n" + fenceFor(text, 3) + "\n"
}
