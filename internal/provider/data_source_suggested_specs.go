package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

type suggestionQuery struct {
	cluster string
	counts  []int64
}

var (
	suggestedMetricsAttribute = mapOf(object("metrics", "A metric for each kind of accelerator, by name.", metricArguments.attributes()...))
	suggestedSpecsAttribute   = mapOf(object("specs", "For each metric and count, the largest spec that fits and strands nothing, by name.", draftAttributes...))
)

func newSuggestedSpecsDataSource() datasource.DataSource {
	return &dataSource[suggestionQuery]{
		name: "suggested_specs",
		description: "Derives a catalog from a cluster's nodes, ready for `for_each`. " +
			"Running jobs, cordons and sick cards do not change it; new nodes and DaemonSets can.",
		arguments: []attribute{
			clusterAttribute,
			setOf(number("accelerator_counts", "The numbers of cards to make specs for. 1, 2, 4 and 8 by default. A count that no node has is left out.")),
		},
		results: []attribute{suggestedMetricsAttribute, suggestedSpecsAttribute},
		parse: func(config input) suggestionQuery {
			query := suggestionQuery{cluster: config.get("cluster").checked(spec.CheckClusterName)}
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
	derived := nodes.Derive(query.counts)
	metrics, specs := map[string]tftypes.Value{}, map[string]tftypes.Value{}
	for _, metric := range derived.Metrics {
		metrics[metric.Name] = metricArguments.write(metric).object()
	}
	for _, s := range derived.Specs {
		specs[s.Name] = draftValues(s).object()
	}
	setResults(resp, values{
		"metrics": tftypes.NewValue(suggestedMetricsAttribute.wireType(), metrics), "specs": tftypes.NewValue(suggestedSpecsAttribute.wireType(), specs),
	})
	if derived.Notes != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Check the specs suggested for cluster %q", query.cluster), strings.Join(derived.Notes, "\n\n"))
	}
	return nil
}
