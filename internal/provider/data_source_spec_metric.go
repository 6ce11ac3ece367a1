package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

func readName(config input) string { return config.get("name").checked(spec.CheckName) }

func newMetricDataSource() datasource.DataSource {
	return &dataSource[string]{
		name:        "spec_metric",
		description: "A metric in the catalog, to pass as an `accelerator` just as the resource is passed.",
		arguments: dataSourceAttributes{
			"name": schema.StringAttribute{Required: true, MarkdownDescription: "The metric's name."},
		},
		results: asResults(metricAttributes()),
		parse:   readName,
		read: func(ctx context.Context, client *session.Client, name string, resp *datasource.ReadResponse) error {
			opened, err := client.OpenCatalog(ctx, "")
			if err != nil {
				return err
			}
			metric, err := opened.RequireMetric(ctx, name)
			if err == nil {
				resp.Diagnostics.Append(resp.State.Set(ctx, newMetricModel(metric.Metric))...)
			}
			return err
		},
	}
}
