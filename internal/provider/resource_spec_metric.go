package provider

import (
	"context"

	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

type metricResourceModel struct {
	metricModel
	ID string `tfsdk:"id"`
}

func newMetricResource() *namedResource[spec.Metric, metricResourceModel] {
	return &namedResource[spec.Metric, metricResourceModel]{
		resourceBase: resourceBase{
			name:        "spec_metric",
			description: "One kind of accelerator: the key that nodes report it under, and the label that tells it from other models.",
			identity:    map[string]string{"name": "The metric's name."},
			attributes: func() resourceAttributes {
				return merged(
					metricAttributes(),
					resourceAttributes{
						"name": namingAttribute("The metric's name: " + nameRules + "."),
						"id":   idAttribute("The metric's name."),
					},
				)
			},
		},
		noun: "metric", read: readMetric, nameOf: func(m spec.Metric) string { return m.Name },
		model:      func(m spec.Metric) metricResourceModel { return metricResourceModel{newMetricModel(m), m.Name} },
		listSchema: listschema.Schema{MarkdownDescription: "Lists the catalog's metrics, for `terraform query`."},

		get: (*store.Opened).Metric,
		contents: func(m spec.Metric) store.Contents {
			return store.Contents{Metrics: map[string]spec.Metric{m.Name: m}}
		},
		list: func(catalog *store.Opened, ctx context.Context, _ input) (metrics []spec.Metric, err error) {
			all, err := catalog.Metrics.All(ctx)
			for _, stored := range all {
				metrics = append(metrics, stored.Metric)
			}
			return metrics, err
		},
	}
}
