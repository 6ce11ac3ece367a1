package manifest

import (
	"slices"
	"strings"
)

// WithoutSecrets is the objects as JSON, a line each, with only the name of each Secret. It is empty where none is a Secret.
func WithoutSecrets(objects []*Object) string {
	isSecret := func(o *Object) bool { return o.Kind == "Secret" }
	if !slices.ContainsFunc(objects, isSecret) {
		return ""
	}
	var text strings.Builder
	for _, o := range objects {
		if isSecret(o) {
			text.Write(mustEncode(o))
		} else {
			text.Write(o.json)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
