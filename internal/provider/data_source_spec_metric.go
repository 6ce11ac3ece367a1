package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

func readName(config input) string { return config.get("name").checked(spec.CheckName) }

func newMetricDataSource() datasource.DataSource {
	return &dataSource[string]{
		name:        "spec_metric",
		description: "A metric in the catalog, to pass as an `accelerator` just as the resource is passed.",
		arguments:   []attribute{text("name", "The metric's name.").required()},
		results:     metricArguments.attributes(),
		parse:       readName,
		read: func(ctx context.Context, client *backend.Client, name string, resp *datasource.ReadResponse) error {
			catalog, err := client.OpenCatalog(ctx, "")
			if err != nil {
				return err
			}
			metric, err := catalog.RequireMetric(ctx, name)
			if err == nil {
				setResults(resp, metricArguments.write(*metric))
			}
			return err
		},
	}
}
