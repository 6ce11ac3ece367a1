package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
)

type suggestionQuery struct {
	cluster string
	counts  []int64
}

func newSuggestedSpecsDataSource() datasource.DataSource {
	return &dataSource[suggestionQuery]{
		name: "suggested_specs",
		description: "Derives a catalog from a cluster's nodes, ready for `for_each`. " +
			"Running jobs, cordons and sick cards do not change it; new nodes and DaemonSets can.",
		arguments: dataSourceAttributes{
			"cluster":            clusterAttribute,
			"accelerator_counts": schema.SetAttribute{Optional: true, ElementType: types.NumberType, MarkdownDescription: "The numbers of cards to make specs for. 1, 2, 4 and 8 by default. A count that no node has is left out."},
		},
		results: dataSourceAttributes{
			"metrics": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "A metric for each kind of accelerator, by name.",
				NestedObject: schema.NestedAttributeObject{Attributes: asResults(metricAttributes())}},
			"specs": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "For each metric and count, the largest spec that fits and strands nothing, by name.",
				NestedObject: schema.NestedAttributeObject{Attributes: asResults(draftAttributes())}},
		},
		parse: func(config input) suggestionQuery {
			query := suggestionQuery{cluster: readClusterName(config)}
			counts := config.get("accelerator_counts")
			counts.each(func(count input) { query.counts = append(query.counts, count.count()) })
			if !counts.present() {
				query.counts = []int64{1, 2, 4, 8}
			}
			return query
		},
		read: readSuggestions,
	}
}

func readSuggestions(ctx context.Context, client *backend.Client, query suggestionQuery, resp *datasource.ReadResponse) error {
	nodes, err := client.Cluster(ctx, query.cluster)
	if err != nil {
		return err
	}
	derived := suggest.Derive(nodes, query.counts)
	metrics, specs := map[string]metricModel{}, map[string]draftModel{}
	for _, metric := range derived.Metrics {
		metrics[metric.Name] = newMetricModel(metric)
	}
	for _, s := range derived.Specs {
		specs[s.Name] = newDraftModel(s)
	}
	setResult(ctx, resp, "metrics", metrics)
	setResult(ctx, resp, "specs", specs)
	if derived.Notes != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Check the specs suggested for cluster %q", query.cluster), strings.Join(derived.Notes, "\n\n"))
	}
	return nil
}
