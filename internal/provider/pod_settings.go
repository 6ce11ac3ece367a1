package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var (
	nodeAffinityAttribute = listOf(object("node_affinity", "Match expressions to add to every term of the pod's required node affinity.",
		text("key", "The label's key."),
		text("operator", "`In` or `Exists`."),
		listOf(text("values", "The label's values for `In`, and null for `Exists`.")),
	))
	tolerationsAttribute = listOf(object("tolerations", "The pod's tolerations, in Kubernetes' own form.",
		text("key", "The taint's key."),
		text("operator", "`Equal` or `Exists`."),
		text("value", "The taint's value, or null."),
		text("effect", "The taint's effect, or null for any."),
	))
	podSettingsAttribute = object("pod_settings", "What `aiinfra_admission_policy` would set on a pod, for launchers that set it themselves. Known at plan.",
		mapOf(text("requests", "The container's requests, as a Kubernetes quantity by key.")),
		mapOf(text("limits", "The container's limits, which equal its requests.")),
		mapOf(text("node_selector", "The pod's node selector.")),
		nodeAffinityAttribute,
		tolerationsAttribute,
		text("shared_memory", "The size limit of an `emptyDir` of medium `Memory` to mount at `/dev/shm`, or null."),
	)

	nodeAffinityType, tolerationsType, podSettingsType = nodeAffinityAttribute.wireType(), tolerationsAttribute.wireType(), podSettingsAttribute.wireType()
)

// podSettingsValue has empty collections, not null ones, so that they can be merged and looped over.
func podSettingsValue(demand spec.Demand) tftypes.Value {
	affinity, tolerations := []tftypes.Value{}, []tftypes.Value{}
	for _, requirement := range demand.NodeRequirements() {
		affinity = append(affinity, values{
			"key": textValue(requirement.Key), "operator": textValue(requirement.Operator), "values": textsValue(textListType, requirement.Values),
		}.object())
	}
	for _, toleration := range demand.Tolerations {
		tolerations = append(tolerations, values{
			"key": textValue(toleration.Key), "operator": textValue(toleration.Operator),
			"value": textValue(toleration.Value), "effect": textValue(toleration.Effect),
		}.object())
	}
	nodeSelector, sharedMemory := demand.NodeSelector, ""
	if nodeSelector == nil {
		nodeSelector = map[string]string{}
	}
	if demand.SharedMemory > 0 {
		sharedMemory = spec.Format(spec.Memory, demand.SharedMemory)
	}
	requests := textMapValue(demand.Requests.Quantities())
	return values{
		"requests": requests, "limits": requests, "node_selector": textMapValue(nodeSelector), "shared_memory": textValue(sharedMemory),
		"node_affinity": tftypes.NewValue(nodeAffinityType, affinity), "tolerations": tftypes.NewValue(tolerationsType, tolerations),
	}.object()
}
