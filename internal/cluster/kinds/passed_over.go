package kinds

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed passed_over.yaml
var passedOverText []byte

var passedOver = sync.OnceValue(func() (byGroup map[string][]string) {
	if err := yaml.Unmarshal(passedOverText, &byGroup); err != nil {
		panic(err) // It is part of the program.
	}
	return byGroup
})

// IsPassedOver reports whether a kind is known to make no pods and to bear on none.
func IsPassedOver(apiVersion, name string) bool {
	listed := passedOver()[GroupOf(apiVersion)]
	return slices.Contains(listed, name) || slices.Contains(listed, "*")
}

// GroupOf is the group of an apiVersion.
func GroupOf(apiVersion string) string {
	if group, _, named := strings.Cut(apiVersion, "/"); named {
		return group
	}
	return ""
}
