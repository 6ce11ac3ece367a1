package machine

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Type is a machine as its cloud advertises it.
type Type struct {
	Platform, Name string
	// Capacity has its CPU, its memory and its cards.
	Capacity spec.Amounts
	Arch     string
	// Pods is how many the network interfaces serve, on EKS.
	Pods int64
	// Both are empty for a machine with no cards. The model is in the cloud's own words.
	CardKey, CardModel string
}

// table is made by scripts/machine-types.sh, which names its sources.
//
//go:embed types.csv
var table string

// Types has those of one platform, the smallest first.
func Types(platform string) []Type { return byPlatform()[platform] }

var byPlatform = sync.OnceValue(func() map[string][]Type {
	rows, _ := csv.NewReader(strings.NewReader(table)).ReadAll() // It is part of the program.
	number := func(text string) int64 {
		value, _ := strconv.ParseInt(text, 10, 64)
		return value
	}
	types := map[string][]Type{}
	for _, row := range rows[1:] {
		t := Type{Platform: row[0], Name: row[1], Arch: row[4], Pods: number(row[5]), CardKey: row[7], CardModel: row[8]}
		capacity := spec.Amounts{spec.CPU: number(row[2]) * 1000, spec.Memory: number(row[3]) * spec.Mi, t.CardKey: number(row[6])}
		t.Capacity = capacity.Positive()
		types[t.Platform] = append(types[t.Platform], t)
	}
	for _, own := range types {
		slices.SortStableFunc(own, func(a, b Type) int {
			return cmp.Or(
				cmp.Compare(a.Cards(), b.Cards()),
				cmp.Compare(a.Capacity[spec.CPU], b.Capacity[spec.CPU]),
				cmp.Compare(a.Capacity[spec.Memory], b.Capacity[spec.Memory]),
			)
		})
	}
	return types
})

// Cards is their number.
func (t Type) Cards() int64 { return t.Capacity[t.CardKey] }

// customType matches Google's names that give the size themselves, in vCPUs and MiB.
var customType = regexp.MustCompile(`^(?:[enc]\d+d?-)?custom-(\d{1,3})-(\d{1,7})(?:-ext)?$`)

// Find reports whether it knows the type. Azure takes its names in any case.
func Find(platform, name string) (Type, bool) {
	if size := customType.FindStringSubmatch(name); size != nil && platform == "gke" {
		cpus, _ := strconv.ParseInt(size[1], 10, 64)
		memory, _ := strconv.ParseInt(size[2], 10, 64)
		capacity := spec.Amounts{spec.CPU: cpus * 1000, spec.Memory: memory * spec.Mi}
		return Type{Platform: platform, Name: name, Arch: "amd64", Capacity: capacity}, true
	}
	for _, t := range Types(platform) {
		if strings.EqualFold(t.Name, name) {
			return t, true
		}
	}
	return Type{Platform: platform, Name: name}, false
}

// Chip is the word that any name of the card's model has, such as a100.
func (t Type) Chip() string {
	for word := range strings.SplitSeq(t.CardModel, "-") {
		if strings.ContainsAny(word, "0123456789") {
			return word
		}
	}
	return t.CardModel
}
