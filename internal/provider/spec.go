package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// perClusterModel is the arguments of a spec that an association can replace, less the accelerator.
type perClusterModel struct {
	ExtraResources map[string]spec.Quantity `tfsdk:"extra_resources"`
	NodeSelector   map[string]string        `tfsdk:"node_selector"`
	Tolerations    []string                 `tfsdk:"tolerations"`
	RuntimeClass   *string                  `tfsdk:"runtime_class"`
	PriorityClass  *string                  `tfsdk:"priority_class"`
	SchedulerName  *string                  `tfsdk:"scheduler_name"`
}

// perClusterAttributes starts each description with lead.
func perClusterAttributes(lead string) resourceAttributes {
	return resourceAttributes{
		"accelerator": schema.SingleNestedAttribute{Optional: true, Attributes: metricAttributes(),
			MarkdownDescription: lead + "The kind of card: a whole `aiinfra_spec_metric`, resource or data source."},
		"extra_resources": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: lead + "Any other resource, as a quantity by Kubernetes key, such as `rdma/hca` or `hugepages-2Mi`."},
		"node_selector": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: lead + "Labels that the node must have, as value by key."},
		"tolerations": schema.SetAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: lead + "Taints to tolerate, as kubectl writes them: `key[=value][:effect]`."},
		"runtime_class": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: lead + "The pod's RuntimeClass. Its overhead, node selector and tolerations count in the check. Empty means none.",
		},
		"priority_class": schema.StringAttribute{Optional: true,
			MarkdownDescription: lead + "The pod's PriorityClass, which decides the quotas that apply. Empty means none."},
		"scheduler_name": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: lead + "The scheduler that places the pod, such as `volcano`. Empty means the default one.",
		},
	}
}

func newPerClusterModel(p spec.PerCluster) perClusterModel {
	return perClusterModel{ExtraResources: p.ExtraResources, NodeSelector: p.NodeSelector, Tolerations: asSet(p.Tolerations),
		RuntimeClass: p.RuntimeClass, PriorityClass: p.PriorityClass, SchedulerName: p.SchedulerName}
}

func newAcceleratorModel(metric *spec.Metric) *metricModel {
	if metric == nil {
		return nil
	}
	return new(newMetricModel(*metric))
}

func readPerCluster(in input) spec.PerCluster { return readPerClusterWith(in, readAccelerator) }

func readPerClusterWith(in input, accelerator func(input) *spec.Metric) spec.PerCluster {
	return spec.PerCluster{
		Accelerator:    accelerator(in.get("accelerator")),
		ExtraResources: textMap[spec.Quantity](in.get("extra_resources")),
		NodeSelector:   textMap[string](in.get("node_selector")),
		Tolerations:    in.get("tolerations").set(),
		RuntimeClass: in.get("runtime_class").
			textOrNil(),
		PriorityClass: in.get("priority_class").textOrNil(),
		SchedulerName: in.get("scheduler_name").textOrNil(),
	}
}

// sizeModel is the arguments of a spec, less the accelerator, which is a whole metric in specModel and a name in draftModel.
type sizeModel struct {
	Name             *string        `tfsdk:"name"`
	DisplayName      *string        `tfsdk:"display_name"`
	Description      *string        `tfsdk:"description"`
	CPU              *spec.Quantity `tfsdk:"cpu"`
	Memory           *spec.Quantity `tfsdk:"memory"`
	EphemeralStorage *spec.Quantity `tfsdk:"ephemeral_storage"`
	SharedMemory     *spec.Quantity `tfsdk:"shared_memory"`
	CPULimit         *spec.Quantity `tfsdk:"cpu_limit"`
	MemoryLimit      *spec.Quantity `tfsdk:"memory_limit"`
	AcceleratorCount *int64         `tfsdk:"accelerator_count"`
	Scenarios        []string       `tfsdk:"scenarios"`
	Enabled          *bool          `tfsdk:"enabled"`
	perClusterModel
}

type specModel struct {
	sizeModel
	Accelerator *metricModel `tfsdk:"accelerator"`
}

// draftModel is a spec that is not in the catalog yet, whose metric is therefore only a name.
type draftModel struct {
	sizeModel
	Accelerator *string `tfsdk:"accelerator"`
}

const (
	sizeSpellings    = "`128Gi`, `128 GiB` or `128G`"
	specNameAbout    = "The name that jobs ask for: " + nameRules + "."
	cardCountAbout   = "Whole cards for one pod. 1 by default where there is an `accelerator`."
	specEnabledAbout = "Whether new jobs may ask for the spec. True by default."
)

func specAttributes() resourceAttributes {
	return merged(perClusterAttributes(""), resourceAttributes{
		"name":         schema.StringAttribute{Required: true, MarkdownDescription: specNameAbout},
		"display_name": schema.StringAttribute{Optional: true, MarkdownDescription: "A name for people, with no rules."},
		"description":  schema.StringAttribute{Optional: true, MarkdownDescription: "Free text about the spec."},
		"cpu": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "CPU for one pod, in cores: `16`, `16 vCPU` or `500m`.",
		},
		"memory": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "Memory for one pod, with its unit: " + sizeSpellings + ". `GB` is refused as ambiguous.",
		},
		"ephemeral_storage": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "Local disk for one pod, with its unit: " + sizeSpellings + ".",
		},
		"shared_memory": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The size of `/dev/shm`, with its unit. It counts inside `memory`.",
		},
		"cpu_limit": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The container's CPU limit: at least `cpu`, which is the default, or `none`.",
		},
		"memory_limit": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The container's memory limit: at least `memory`, which is the default, or `none`.",
		},
		"accelerator_count": schema.NumberAttribute{Optional: true, MarkdownDescription: cardCountAbout},
		"enabled":           schema.BoolAttribute{Optional: true, MarkdownDescription: specEnabledAbout},
		"scenarios": schema.SetAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "What the spec is meant for: any of `training`, `inference`, `development` and `model-service`."},
	})
}

func draftAttributes() resourceAttributes {
	return merged(specAttributes(), resourceAttributes{
		"accelerator": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The name of the spec's metric, or null for a spec with no cards.",
		},
	})
}

func newSpecModel(s spec.Spec) specModel {
	return specModel{Accelerator: newAcceleratorModel(s.Accelerator), sizeModel: sizeModel{
		Name:             orNull(s.Name),
		DisplayName:      orNull(s.DisplayName),
		Description:      orNull(s.Description),
		CPU:              orNull(s.CPU),
		Memory:           orNull(s.Memory),
		EphemeralStorage: orNull(s.EphemeralStorage),
		SharedMemory:     orNull(s.SharedMemory),
		CPULimit:         orNull(s.CPULimit),
		MemoryLimit:      orNull(s.MemoryLimit),
		AcceleratorCount: orNull(
			s.AcceleratorCount,
		),
		Scenarios:       asSet(s.Scenarios),
		Enabled:         s.Enabled,
		perClusterModel: newPerClusterModel(s.PerCluster),
	}}
}

func withDefaults(s spec.Spec) spec.Spec {
	s.AcceleratorCount, s.Enabled = s.Cards(), new(s.IsEnabled())
	return s
}

func newDraftModel(s spec.Spec) draftModel {
	draft := draftModel{sizeModel: newSpecModel(withDefaults(s)).sizeModel}
	if s.Accelerator != nil {
		draft.Accelerator = orNull(s.Accelerator.Name)
	}
	return draft
}

func readSpec(in input) spec.Spec { return readSpecWith(in, readAccelerator) }

func readSpecWith(in input, accelerator func(input) *spec.Metric) spec.Spec {
	quantity := func(name string) spec.Quantity { return spec.Quantity(in.get(name).checked(notEmpty)) }
	count := in.get("accelerator_count")
	// A mock provider fills each computed number of a resource with 0. Only a spec that comes from a resource has an id.
	if count.text() == "0" && in.get("id").value.IsKnown() && !in.get("id").value.IsNull() {
		count.value = tftypes.Value{}
	}
	return spec.Spec{
		Name:        in.get("name").checked(spec.CheckName),
		DisplayName: in.get("display_name").text(),
		Description: in.get("description").text(),
		CPU: quantity(
			"cpu",
		),
		Memory:           quantity("memory"),
		EphemeralStorage: quantity("ephemeral_storage"),
		SharedMemory:     quantity("shared_memory"),
		AcceleratorCount: count.count(),
		Scenarios:        in.get("scenarios").set(),
		Enabled:          in.get("enabled").flag(),
		CPULimit:         quantity("cpu_limit"),
		MemoryLimit:      quantity("memory_limit"),
		PerCluster:       readPerClusterWith(in, accelerator),
	}
}

// exportsModel is what a spec works out from its arguments.
type exportsModel struct {
	Requests    map[string]string `tfsdk:"requests"`
	PodSettings string            `tfsdk:"pod_settings_json"`
}

// It is one string because Terraform's own time for a for_each grows with every attribute of its instances.
var podSettingsAttribute = schema.StringAttribute{Computed: true,
	MarkdownDescription: "What `aiinfra_admission_policy` would set on a pod, for launchers that set it themselves. " +
		"It is JSON with Kubernetes' own `resources` and `volumeMounts` for the container, and `nodeSelector`, `affinity`, `tolerations` and `volumes` " +
		"for the pod, which is how most Helm charts take them. Where they are set, it also has `runtimeClassName`, `priorityClassName` and `schedulerName`, " +
		"and an association's queue in `labels` (Kueue, for the job) or `annotations` (Volcano, for the pod). Known at plan."}

func exportAttributes() resourceAttributes {
	return resourceAttributes{
		"pod_settings_json": podSettingsAttribute,
		"requests": schema.MapAttribute{Computed: true, ElementType: types.StringType,
			MarkdownDescription: "What one pod requests, as a Kubernetes quantity by key. Known at plan."},
	}
}

func newExportsModel(s spec.Spec) exportsModel {
	demand := s.Demand()
	return exportsModel{Requests: demand.Requests.Quantities(), PodSettings: demand.PodSettingsJSON()}
}
