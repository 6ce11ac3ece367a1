package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

const nameRules = `at most 63 lower-case letters, digits, "-" or "."`

type metricModel struct {
	Name           *string  `tfsdk:"name"`
	K8sKey         *string  `tfsdk:"k8s_key"`
	SelectorKey    *string  `tfsdk:"selector_key"`
	SelectorValues []string `tfsdk:"selector_values"`
	MaxPerPod      *int64   `tfsdk:"max_per_pod"`
	Vendor         *string  `tfsdk:"vendor"`
	Model          *string  `tfsdk:"model"`
	DeviceMemory   *string  `tfsdk:"device_memory"`
	Description    *string  `tfsdk:"description"`
}

func metricAttributes() resourceAttributes {
	return resourceAttributes{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "The metric's name: " + nameRules + "."},
		"k8s_key": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "The key that nodes report the card under, such as `nvidia.com/gpu`. Case matters.",
		},
		"selector_key": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A label that the node must have, such as `nvidia.com/gpu.product`. Alone, it means that the label exists.",
		},
		"selector_values": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The label must have one of these values. On AIHC they are compared with the card model, and need no `selector_key`.",
		},
		"max_per_pod": schema.NumberAttribute{
			Optional:            true,
			MarkdownDescription: "The most that one pod can get. Set it for shared cards, which nodes advertise many times each.",
		},
		"vendor": schema.StringAttribute{Optional: true, MarkdownDescription: "Who makes the card. Descriptive only."},
		"model": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The card's model, which `kubectl get publishedspecs` shows. Descriptive only.",
		},
		"device_memory": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The card's own memory, such as `80Gi`. Descriptive only.",
		},
		"description": schema.StringAttribute{Optional: true, MarkdownDescription: "Free text about the metric."},
	}
}

func newMetricModel(m spec.Metric) metricModel {
	return metricModel{
		Name:           orNull(m.Name),
		K8sKey:         orNull(m.K8sKey),
		SelectorKey:    orNull(m.SelectorKey),
		SelectorValues: asSet(m.SelectorValues),
		MaxPerPod: orNull(
			m.MaxPerPod,
		),
		Vendor:       orNull(m.Vendor),
		Model:        orNull(m.Model),
		DeviceMemory: orNull(m.DeviceMemory),
		Description:  orNull(m.Description),
	}
}

func readMetric(in input) spec.Metric {
	return spec.Metric{
		Name:   in.get("name").checked(spec.CheckName),
		K8sKey: in.get("k8s_key").checked(notEmpty),
		SelectorKey: in.get("selector_key").
			checked(notEmpty),
		SelectorValues: in.get("selector_values").set(),
		MaxPerPod:      in.get("max_per_pod").count(),
		Vendor: in.get("vendor").
			text(),
		Model:        in.get("model").text(),
		DeviceMemory: in.get("device_memory").text(),
		Description:  in.get("description").text(),
	}
}

// readAccelerator reads a metric that is passed whole.
func readAccelerator(in input) *spec.Metric {
	switch {
	case !in.present():
		return nil
	case in.value.Type().Is(tftypes.String):
		in.reject(errors.New(`it must be a whole metric, not a name: pass the aiinfra_spec_metric, or { k8s_key = "nvidia.com/gpu" }`))
		return nil
	}
	in.onlyKeys(append(spec.MetricArguments(), "id"))
	return new(readMetric(in))
}
