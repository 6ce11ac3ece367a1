package fit

import (
	"maps"
	"slices"
	"strings"
)

// Labels is a pod's labels as ",key=value,key=value", which takes a fraction of a map's memory. It is a labels.Labels.
type Labels string

// LabelsOf sorts by key.
func LabelsOf(all map[string]string) Labels {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(all)) {
		text.WriteString("," + key + "=" + all[key])
	}
	return Labels(text.String())
}

// Lookup gives a label's value, and whether there is one.
func (l Labels) Lookup(key string) (string, bool) {
	_, rest, found := strings.Cut(string(l), ","+key+"=")
	value, _, _ := strings.Cut(rest, ",")
	return value, found
}

// Has reports whether there is such a label.
func (l Labels) Has(key string) bool {
	_, found := l.Lookup(key)
	return found
}

// Get is empty where there is no such label.
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Map is nil where there are none.
func (l Labels) Map() (all map[string]string) {
	for pair := range strings.FieldsFuncSeq(string(l), func(r rune) bool { return r == ',' }) {
		if all == nil {
			all = map[string]string{}
		}
		key, value, _ := strings.Cut(pair, "=")
		all[key] = value
	}
	return all
}
