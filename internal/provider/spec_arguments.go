package provider

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const nameRules = `at most 63 lower-case letters, digits, "-" or "."`

// metricArguments is the one definition of a metric's attributes.
var metricArguments = arguments[spec.Metric]{
	textArgument(text("name", "The metric's name: "+nameRules+".").required(),
		spec.CheckName, func(m *spec.Metric) *string { return &m.Name }),
	textArgument(text("k8s_key", "The key that nodes report the card under, such as `nvidia.com/gpu`. Case matters.").required(),
		notEmpty, func(m *spec.Metric) *string { return &m.K8sKey }),
	textArgument(text("selector_key", "A label that the node must have, such as `nvidia.com/gpu.product`. Alone, it means that the label exists."),
		notEmpty, func(m *spec.Metric) *string { return &m.SelectorKey }),
	setArgument(text("selector_values", "The label must have one of these values. On AIHC they are compared with the card model, and need no `selector_key`."),
		func(m *spec.Metric) *[]string { return &m.SelectorValues }),
	countArgument(number("max_per_pod", "The most that one pod can get. Set it for shared cards, which nodes advertise many times each."),
		func(m *spec.Metric) *int64 { return &m.MaxPerPod }),
	textArgument(text("vendor", "Who makes the card. Descriptive only."),
		anyText, func(m *spec.Metric) *string { return &m.Vendor }),
	textArgument(text("model", "The card's model, which `kubectl get publishedspecs` shows. Descriptive only."),
		anyText, func(m *spec.Metric) *string { return &m.Model }),
	textArgument(text("device_memory", "The card's own memory, such as `80Gi`. Descriptive only."),
		anyText, func(m *spec.Metric) *string { return &m.DeviceMemory }),
	textArgument(text("description", "Free text about the metric."),
		anyText, func(m *spec.Metric) *string { return &m.Description }),
}

var metricAttribute = object("accelerator", "The kind of card: a whole `aiinfra_spec_metric`, resource or data source.", metricArguments.attributes()...)

var metricType = metricAttribute.wireType()

// placementArguments are those of a spec that an association can replace.
var placementArguments = arguments[spec.Placement]{
	{metricAttribute, readAccelerator, func(p *spec.Placement) tftypes.Value {
		if p.Accelerator == nil {
			return null(metricType)
		}
		return metricArguments.write(*p.Accelerator).object()
	}},
	mapArgument(text("extra_resources", "Any other resource, as a quantity by Kubernetes key, such as `rdma/hca` or `hugepages-2Mi`."),
		func(p *spec.Placement) *map[string]spec.Quantity { return &p.ExtraResources }),
	mapArgument(text("node_selector", "Labels that the node must have, as value by key."),
		func(p *spec.Placement) *map[string]string { return &p.NodeSelector }),
	setArgument(text("tolerations", "Taints to tolerate, as kubectl writes them: `key[=value][:effect]`."),
		func(p *spec.Placement) *[]string { return &p.Tolerations }),
}

func readAccelerator(from input, into *spec.Placement) {
	switch {
	case !from.present():
	case from.value.Type().Is(tftypes.String):
		from.reject(errors.New(`it must be a whole metric, not a name: pass the aiinfra_spec_metric, or { k8s_key = "nvidia.com/gpu" }`))
	default:
		from.onlyKeys(append(metricArguments.names(), "id"))
		into.Accelerator = new(metricArguments.read(from))
	}
}

const sizeSpellings = "`128Gi`, `128 GiB` or `128G`"

// specArguments is the one definition of a spec's attributes.
var specArguments = slices.Concat(arguments[spec.Spec]{
	textArgument(text("name", "The name that jobs ask for: "+nameRules+".").required(),
		spec.CheckName, func(s *spec.Spec) *string { return &s.Name }),
	textArgument(text("display_name", "A name for people, with no rules."),
		anyText, func(s *spec.Spec) *string { return &s.DisplayName }),
	textArgument(text("description", "Free text about the spec."),
		anyText, func(s *spec.Spec) *string { return &s.Description }),
	textArgument(text("cpu", "CPU for one pod, in cores: `16`, `16 vCPU` or `500m`."),
		notEmpty, func(s *spec.Spec) *spec.Quantity { return &s.CPU }),
	textArgument(text("memory", "Memory for one pod, with its unit: "+sizeSpellings+". `GB` is refused as ambiguous."),
		notEmpty, func(s *spec.Spec) *spec.Quantity { return &s.Memory }),
	textArgument(text("ephemeral_storage", "Local disk for one pod, with its unit: "+sizeSpellings+"."),
		notEmpty, func(s *spec.Spec) *spec.Quantity { return &s.EphemeralStorage }),
	textArgument(text("shared_memory", "The size of `/dev/shm`, with its unit. It counts inside `memory`."),
		notEmpty, func(s *spec.Spec) *spec.Quantity { return &s.SharedMemory }),
	countArgument(number("accelerator_count", "Whole cards for one pod. 1 by default where there is an `accelerator`."),
		func(s *spec.Spec) *int64 { return &s.AcceleratorCount }),
	setArgument(text("scenarios", "What the spec is meant for: any of `training`, `inference`, `development` and `model-service`."),
		func(s *spec.Spec) *[]string { return &s.Scenarios }),
	flagArgument(flag("enabled", "Whether new jobs may ask for the spec. True by default."),
		func(s *spec.Spec) **bool { return &s.Enabled }),
}, inside(placementArguments, func(s *spec.Spec) *spec.Placement { return &s.Placement }))

// The fields that a pod's requests, and the rest of its demand, are made from.
var (
	requestFields = []string{"cpu", "memory", "ephemeral_storage", "accelerator_count", "accelerator.k8s_key", "extra_resources"}
	demandFields  = slices.Concat(requestFields, []string{
		"shared_memory", "accelerator.selector_key", "accelerator.selector_values", "accelerator.max_per_pod", "node_selector", "tolerations",
	})
)

func readMetric(in input) spec.Metric {
	metric := metricArguments.read(in)
	in.adopt(metric.Validate())
	return metric
}

func readSpec(in input) spec.Spec {
	read := specArguments.read(in)
	in.adopt(read.Validate())
	return read
}

// specValues writes a spec with its defaults spelt out.
func specValues(s spec.Spec) values {
	s.AcceleratorCount, s.Enabled = s.Cards(), new(s.IsEnabled())
	return specArguments.write(s)
}

var requestsAttribute = mapOf(text("requests", "What one pod requests, as a Kubernetes quantity by key. Known at plan."))

// specExports are what a spec works out from its arguments.
var specExports = outputs(requestsAttribute, podSettingsAttribute)

func specExportValues(s spec.Spec) values {
	demand := s.Demand()
	return values{requestsAttribute.name: textMapValue(demand.Requests.Quantities()), podSettingsAttribute.name: podSettingsValue(demand)}
}

// draftAttributes describe a spec that is not in the catalog yet, whose metric is therefore only a name.
var draftAttributes = edited(specArguments.attributes(), func(a attribute) attribute {
	return text(a.name, "The name of the spec's metric, or null for a spec with no cards.")
}, metricAttribute.name)

func draftValues(s spec.Spec) values {
	var metricName string
	if s.Accelerator != nil {
		metricName = s.Accelerator.Name
	}
	return specValues(s).with(values{metricAttribute.name: textValue(metricName)})
}
