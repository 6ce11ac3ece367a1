package reason

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Field is a part of a spec, or of a pod template, that a fix can change.
type Field int

// The fields.
const (
	// Request has the Key and the Amount of a resource, and Cards those of the accelerator.
	Request Field = iota
	Cards
	SharedMemory
	// CardKey has the new Key.
	CardKey
	// CardModels and Tolerations have all their Values, and NodeSelector the one value of its Key.
	CardModels
	Tolerations
	NodeSelector
	Count
)

// Edit gives one field a new value.
type Edit struct {
	Field  Field
	Key    string
	Amount int64
	Values []string
	// Added has those of the Tolerations that are new. A manifest's own are left as they were written.
	Added []string
}

// Settings spells each edit as its reader would type it.
func (v Voice) Settings(edits ...Edit) string {
	var settings []string
	if v.Origin == nil {
		for _, edit := range edits {
			settings = append(settings, edit.asArgument())
		}
		return wording.Listed(settings)
	}
	amounts := map[string][]string{}
	for _, edit := range edits {
		if field := edit.asField(v.Origin); field != "" {
			settings = append(settings, field)
			continue
		}
		side := edit.sideIn(v.Origin)
		amounts[side] = append(amounts[side], edit.Key+": "+spec.Readable(edit.Key, edit.Amount))
	}
	for _, side := range slices.Sorted(maps.Keys(amounts)) {
		settings = append(settings, fmt.Sprintf("resources.%s: {%s}", side, strings.Join(amounts[side], ", ")))
	}
	return wording.Listed(settings)
}

func (e Edit) asArgument() string {
	switch {
	case e.Field == Cards:
		return fmt.Sprint("accelerator_count = ", e.Amount)
	case e.Field == SharedMemory:
		return "shared_memory = " + wording.Literal(spec.Memory, e.Amount)
	case e.Field == CardKey:
		return fmt.Sprintf("k8s_key = %q", e.Key)
	case e.Field == CardModels:
		return "selector_values = " + wording.QuotedList(e.Values)
	case e.Field == Tolerations:
		return "tolerations = " + wording.QuotedList(e.Values)
	case e.Field == NodeSelector:
		return fmt.Sprintf("node_selector[%q] = %q", e.Key, e.Values[0])
	case e.Field == Count:
		return fmt.Sprint("min_instances = ", e.Amount)
	case e.Key == spec.CPU || e.Key == spec.Memory || e.Key == spec.EphemeralStorage:
		return strings.ReplaceAll(e.Key, "-", "_") + " = " + wording.Literal(e.Key, e.Amount)
	}
	return fmt.Sprintf("extra_resources[%q] = %s", e.Key, wording.Literal(e.Key, e.Amount))
}

// asField is empty for an amount of a resource.
func (e Edit) asField(source *Origin) string {
	switch e.Field {
	case CardKey:
		return "the key " + e.Key + " in resources"
	case Tolerations:
		if len(e.Added) < len(e.Values) {
			return "tolerations: [..., " + strings.TrimPrefix(tolerationsAsYAML(e.Added), "[")
		}
		return "tolerations: " + tolerationsAsYAML(e.Added)
	case NodeSelector, CardModels:
		return fmt.Sprintf("nodeSelector: {%s: %q}", e.Key, e.Values[0])
	case Count:
		if source.CountField != "" {
			return fmt.Sprint(source.CountField, ": ", e.Amount)
		}
		return "a size of " + wording.Counted(e.Amount, "pod")
	}
	return ""
}

// sideIn is where a container has the amount.
func (e Edit) sideIn(source *Origin) string {
	request, requested := source.Resources.Requests[corev1.ResourceName(e.Key)]
	limit, limited := source.Resources.Limits[corev1.ResourceName(e.Key)]
	switch {
	case limited && !requested:
		return "limits"
	case limited && limit.Equal(request), !spec.CanOvercommit(e.Key):
		return "requests and limits"
	}
	return "requests"
}

func tolerationsAsYAML(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		toleration, _ := spec.ParseToleration(text)
		items[i] = "{key: " + toleration.Key + ", operator: Exists"
		if toleration.Operator == corev1.TolerationOpEqual {
			items[i] = fmt.Sprintf("{key: %s, value: %q", toleration.Key, toleration.Value)
		}
		if toleration.Effect != "" {
			items[i] += ", effect: " + string(toleration.Effect)
		}
		items[i] += "}"
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// selects is a setting that selects one label.
func (v Voice) selects(key, value string) string {
	return v.Either(fmt.Sprintf("node_selector = { %q = %q }", key, value), fmt.Sprintf("nodeSelector: {%s: %q}", key, value))
}
