package provider

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

type reportQuery struct {
	// catalog is nil for the stored one.
	catalog  *store.Contents
	baseline string
}

func readReportQuery(config input) reportQuery {
	return reportQuery{readReportedCatalog(config), config.get("baseline").checked(notEmpty)}
}

func fleetAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"cluster": computedText("The cluster's name."),
		"k8s_key": computedText("The resource key that counts the cards."),
		"model":   computedText("The cards' model. Empty where no label names it."),
		"unit":    computedText("What one of the key is: `card`, `slice` or `share`."),
		"total":   computedCount("Those that the nodes have, by capacity. It is the sum of `unhealthy`, `used` and `free`."),
		"unhealthy": computedCount(
			"Those on a node that is not Ready, and those not in use that are not allocatable or are on a cordoned node.",
		),
		"used": computedCount(
			"Those that pods hold. It is null, as are `free`, `blocked`, `waiting` and `largest`, where the pods could not be read.",
		),
		"free": computedCount("Those that are left."),
		"blocked": computedCount(
			"Those that are free, and would stay idle now even if their node were filled with the one size that uses most of them.",
		),
		"waiting": computedCount("Those that waiting pods ask for. A pod counts under each model that it selects."),
		"largest": computedCount("The most that one pod could get now."),
		"unoffered": computedCount(
			"Those on nodes where no enabled offer could use them, even empty and healthy. Null where the cluster is offered no cards.",
		),
	}
}

func newReportDataSource() datasource.DataSource {
	return &dataSource[reportQuery]{
		name: "catalog_report",
		description: "Counts the cards of every cluster, and checks every offer of a catalog. It gives the results as rows, as Markdown and as HTML. " +
			"An offer that does not fit is a row, not an error.",
		arguments: dataSourceAttributes{
			"catalog": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "A whole `aiinfra_catalog`, or an object with its `metrics`, `specs` and `clusters`. The stored catalog by default. " +
					"Pass a local value to get the report at plan: Terraform waits for a resource that changes.",
			},
			"baseline": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "An earlier report's JSON, as `file(\"last.json\")` gives it, or the path of that file. " +
					"The report then leads with what has changed. With `shrunk` in the provider's `fail_on`, an offer that has shrunk is an error.",
			},
		},
		results: dataSourceAttributes{
			"fleet": schema.ListNestedAttribute{Computed: true, MarkdownDescription: "A row for each cluster and card model.",
				NestedObject: schema.NestedAttributeObject{Attributes: fleetAttributes()}},
			"demand": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "By cluster, how well its enabled offers serve its job pods, running or waiting.",
				NestedObject:        schema.NestedAttributeObject{Attributes: coverageAttributes()},
			},
			"json": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The report as `report --format json` gives it, to keep as a `baseline`.",
			},
			"rows": schema.ListNestedAttribute{
				Computed:            true,
				MarkdownDescription: "Each offer, the worst first. One on a cluster that cannot be read is `unverified`.",
				NestedObject: schema.NestedAttributeObject{Attributes: merged(fitAttributes(), dataSourceAttributes{
					"spec":    schema.StringAttribute{Computed: true, MarkdownDescription: "The spec's name."},
					"cluster": schema.StringAttribute{Computed: true, MarkdownDescription: "The cluster's name."},
					"enabled": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether new jobs may ask for the spec."},
					"running_pods": schema.Int64Attribute{
						Computed:            true,
						MarkdownDescription: "How many pods on nodes have the spec's label. Null where the source does not show that.",
					},
					"fix": schema.StringAttribute{
						Computed:            true,
						MarkdownDescription: "The sentence of `reasons` that says what to change. Null where nothing needs to.",
					},
				})},
			},
			"markdown": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The report for a pull request, short enough to post as a comment.",
			},
			"html": schema.StringAttribute{Computed: true, MarkdownDescription: "The report as one page that needs no network."},
		},
		parse: readReportQuery,
		read:  readReport,
	}
}

// readReportedCatalog is nil for the stored catalog.
func readReportedCatalog(config input) *store.Contents {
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

func readReport(ctx context.Context, client *session.Client, query reportQuery, resp *datasource.ReadResponse) error {
	// With no catalog there is still the fleet to show.
	contents, _, err := catalogOrStored(ctx, client, query.catalog)
	if err != nil {
		return err
	}
	var options report.Options
	if text := []byte(query.baseline); len(text) > 0 {
		if !bytes.ContainsRune(text, '{') {
			text, err = textfile.Read(query.baseline, report.MaxBaseline)
		}
		if err == nil {
			options.Baseline, err = report.ParseBaseline(text)
		}
	}
	if err != nil {
		return err
	}
	checked := report.New(ctx, client, contents, options)
	for _, row := range checked.Rows {
		if row.Enabled && row.Shrunk && slices.Contains(client.FailOn(), session.Shrunk) {
			resp.Diagnostics.AddError(
				fmt.Sprintf("Spec %q has shrunk on cluster %q", row.Spec, row.Cluster),
				fmt.Sprintf(
					"It holds %d now, more than a tenth below the baseline, and fail_on has shrunk. Restore the nodes, or save a new baseline.",
					*row.MaxInstances,
				),
			)
		}
	}
	setResult(ctx, resp, "rows", checked.Rows)
	setResult(ctx, resp, "fleet", checked.Fleet.Rows)
	setResult(ctx, resp, "demand", checked.Demand)
	setResult(ctx, resp, "json", checked.JSON())
	setResult(ctx, resp, "markdown", checked.Markdown())
	setResult(ctx, resp, "html", checked.HTML())
	return ctx.Err()
}
