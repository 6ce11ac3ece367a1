package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/report"
)

func newReportDataSource() datasource.DataSource {
	return &dataSource[*catalog.Contents]{
		name:        "catalog_report",
		description: "Checks every offer of a catalog, and gives the results as rows, as Markdown and as HTML. An offer that does not fit is a row, not an error.",
		arguments: dataSourceAttributes{
			"catalog": schema.DynamicAttribute{Optional: true, MarkdownDescription: "A whole `aiinfra_catalog`, or an object with its `metrics`, `specs` and `clusters`. The stored catalog by default. " +
				"Pass a local value to get the report at plan: Terraform waits for a resource that changes."},
		},
		results: dataSourceAttributes{
			"rows": schema.ListNestedAttribute{Computed: true, MarkdownDescription: "Each offer, the worst first. One on a cluster that cannot be read is `unverified`.",
				NestedObject: schema.NestedAttributeObject{Attributes: merged(fitAttributes(), dataSourceAttributes{
					"spec":         schema.StringAttribute{Computed: true, MarkdownDescription: "The spec's name."},
					"cluster":      schema.StringAttribute{Computed: true, MarkdownDescription: "The cluster's name."},
					"enabled":      schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether new jobs may ask for the spec."},
					"running_pods": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many pods on nodes have the spec's label. Null where the source does not show that."},
					"fix":          schema.StringAttribute{Computed: true, MarkdownDescription: "The sentence of `reasons` that says what to change. Null where nothing needs to."},
				})}},
			"markdown": schema.StringAttribute{Computed: true, MarkdownDescription: "The report for a pull request, short enough to post as a comment."},
			"html":     schema.StringAttribute{Computed: true, MarkdownDescription: "The report as one page that needs no network."},
		},
		parse: readReportedCatalog,
		read:  readReport,
	}
}

// readReportedCatalog is nil for the stored catalog.
func readReportedCatalog(config input) *catalog.Contents {
	given := config.get("catalog")
	if !given.present() {
		return nil
	}
	given.onlyKeys(slices.Collect(maps.Keys(catalogAttributes())))
	contents := readCatalogContents(given.value)
	for _, problem := range contents.diagnostics {
		given.reject(fmt.Errorf("%s: %s", problem.Summary(), problem.Detail()))
	}
	return &contents.Contents
}

func readReport(ctx context.Context, client *backend.Client, contents *catalog.Contents, resp *datasource.ReadResponse) error {
	if contents == nil {
		opened, missing, err := client.Browse(ctx)
		if err != nil {
			return err
		}
		addFinding(&resp.Diagnostics, missing)
		contents = new(catalog.Contents)
		if *contents, err = opened.Contents(ctx, func(string) bool { return true }); err != nil {
			return err
		}
	} else if err := client.CheckClusterNames(ctx, *contents); err != nil {
		return err
	}
	checked := report.New(ctx, client, *contents)
	setResult(ctx, resp, "rows", checked.Rows)
	setResult(ctx, resp, "markdown", checked.Markdown())
	setResult(ctx, resp, "html", checked.HTML())
	return ctx.Err()
}
