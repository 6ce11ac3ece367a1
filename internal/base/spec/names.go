package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"golang.org/x/text/width"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

const maxNameLength = 63

var (
	notInName = regexp.MustCompile(`[^a-z0-9.]+`)
	strayDots = regexp.MustCompile(`[.-]{2,}`)
)

// Slug makes a valid name of text. It is empty where text has no Latin letter or digit.
func Slug(text string) string {
	text = strings.ToLower(width.Fold.String(text))
	if len(content.IsDNS1123Subdomain(text)) > 0 {
		text = strayDots.ReplaceAllString(notInName.ReplaceAllString(text, "-"), "-")
	}
	return shorten(text, maxNameLength)
}

func shorten(name string, length int) string {
	name = strings.TrimLeft(name, ".-")
	return strings.TrimRight(name[:min(len(name), length)], ".-")
}

// SizeName is a readable name for a size, such as "a100-2x-30c-240g". With no cards it starts with "cpu".
// A long card name is cut, so that the size survives.
func SizeName(card string, count, millicores, bytes int64) string {
	var size string
	if count > 0 {
		size = fmt.Sprintf("-%dx", count)
	} else {
		card = "cpu"
	}
	switch {
	case millicores%1000 != 0:
		size += fmt.Sprintf("-%dmc", millicores)
	case millicores > 0:
		size += fmt.Sprintf("-%dc", millicores/1000)
	}
	switch {
	case bytes%Gi != 0:
		size += fmt.Sprintf("-%dm", (bytes+Mi-1)/Mi)
	case bytes > 0:
		size += fmt.Sprintf("-%dg", bytes/Gi)
	}
	return cmp.Or(shorten(Slug(card), maxNameLength-len(size)), "card") + size
}

// Nearest sorts candidates by their likeness to want, ignoring case.
func Nearest(want string, candidates []string) []string {
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		distances[candidate] = editDistance(want, candidate)
	}
	return slices.SortedFunc(slices.Values(candidates), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
}

// Misspelt returns the candidate that text is probably a slip for.
func Misspelt(text string, candidates []string) (string, bool) {
	if len(candidates) == 0 {
		return "", false
	}
	nearest := Nearest(text, candidates)[0]
	distance := editDistance(text, nearest)
	// Two letters swapped count as two edits, which is too many to allow a short word in general.
	swapped := distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(text))), slices.Sorted(slices.Values([]rune(nearest))))
	return nearest, swapped || distance <= (len(text)+4)/5
}

// Mistyped is Misspelt for candidates that are only some of the right words, so that a further one must not pass for a slip.
func Mistyped(text string, candidates []string) (string, bool) {
	nearest, isNear := Misspelt(text, candidates)
	isOtherBound := strings.HasPrefix(text, "max") && strings.HasPrefix(nearest, "min")
	return nearest, isNear && editDistance(text, nearest) <= 2 && !isOtherBound
}

func editDistance(a, b string) int {
	return levenshtein.Distance(strings.ToLower(a), strings.ToLower(b), nil)
}
