package tfplan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// redaction starts what Helm's provider writes into a manifest for each value of set_sensitive.
const redaction = "(sensitive value"

// withholdRedacted applies no object in which a field that bears on pods is redacted, and names those fields.
func (e *effects) withholdRedacted() {
	var readable []*manifest.Object
	for _, object := range e.applied {
		var fields any
		_ = json.Unmarshal(object.JSON(), &fields) // It has been read as an object.
		redacted := slices.Compact(redactedIn(fields, nil))
		if redacted == nil || object.IsPassedOver() {
			readable = append(readable, object)
			continue
		}
		e.unchecked = append(e.unchecked, reason.Redacted{Object: object.Ref(metav1.NamespaceDefault), Fields: redacted})
	}
	e.applied = readable
}

func redactedIn(value any, path attribute) (fields []string) {
	if path.isInert() {
		return nil
	}
	switch container := value.(type) {
	case string:
		if strings.Contains(container, redaction) {
			return []string{path.String()}
		}
	case []any:
		for _, item := range container {
			fields = append(fields, redactedIn(item, path)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(container)) {
			fields = append(fields, redactedIn(key, path)...)
			fields = append(fields, redactedIn(container[key], append(slices.Clip(path), key))...)
		}
	}
	return fields
}
