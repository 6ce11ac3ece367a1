package expect

import (
	"encoding/json"
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// AsYAML writes a value as kubectl would, by its JSON names.
func AsYAML[T any](t testing.TB, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	Must(t, err)
	var plain any
	Must(t, yaml.Unmarshal(encoded, &plain))
	encoded, err = yaml.Marshal(plain)
	Must(t, err)
	return string(encoded)
}

// FromYAML reads one document by its JSON names. Tabs are spaces, so that a test can indent it.
func FromYAML[T any](t testing.TB, text string) (value T) {
	t.Helper()
	documents, err := textfile.YAMLDocuments([]byte(strings.ReplaceAll(text, "\t", " ")), 1<<30)
	Must(t, err)
	Must(t, json.Unmarshal(documents[0], &value))
	return value
}
