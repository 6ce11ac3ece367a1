package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/sheet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

type suggestionQuery struct {
	cluster string
	counts  []int64
	// maxSpecs is 0 where the specs come from the nodes alone. demand is nil for the cluster's own pods.
	maxSpecs int64
	demand   []sheet.Jobs
	file     fileQuery
}

// The most specs that can be asked for, and the most entries of a demand.
const mostSuggested, mostNeeds = 200, 200_000

func coverageAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"covered": schema.Float64Attribute{
			Computed:            true,
			MarkdownDescription: "The part of the pods that some spec holds, from 0 to 1. Null where there are no pods to go by.",
		},
		"padding": schema.Float64Attribute{
			Computed: true,
			MarkdownDescription: "How much more the specs take than the covered pods ask for, as a part of that. " +
				"A size counts its cards, CPU and memory, each as a part of the cluster's.",
		},
	}
}

func newSuggestedSpecsDataSource() datasource.DataSource {
	return &dataSource[suggestionQuery]{
		name: "suggested_specs",
		description: "Derives a catalog from a cluster's nodes, ready for `for_each`. " +
			"With `max_specs`, it chooses the specs for a demand. Otherwise running jobs, cordons and sick cards do not change it; new nodes and DaemonSets can.",
		arguments: merged(sheetAttributes(), dataSourceAttributes{
			"cluster": clusterAttribute,
			"accelerator_counts": schema.SetAttribute{
				Optional:            true,
				ElementType:         types.NumberType,
				MarkdownDescription: "The numbers of cards to make specs for. 1, 2, 4 and 8 by default. A count that no node has is left out.",
			},
			"max_specs": schema.NumberAttribute{
				Optional:            true,
				MarkdownDescription: "Choose at most this many specs for `demand`, in place of `accelerator_counts`. At most 200.",
			},
			"demand": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "A list of objects with `cpu`, `memory`, `accelerator_count`, `count` (1 by default) and " +
					"`accelerator` (a key of `metrics`; any card by default). The cluster's job pods by default, running or waiting. It needs `max_specs`.",
			},
			"demand_file": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "In place of `demand`, a CSV, TSV or xlsx file that is read as those of `aiinfra_spec_file` are. " +
					"A row is one job, or as many as its column `jobs` or `count` says. An amount of 0 asks for none.",
			},
		}),
		results: merged(coverageAttributes(), dataSourceAttributes{
			"reasons": schema.ListAttribute{
				Computed:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Which pods no spec holds, and what made a spec smaller or left it out.",
			},
			"metrics": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "A metric for each kind of accelerator, by name.",
				NestedObject: schema.NestedAttributeObject{Attributes: asResults(metricAttributes())}},
			"specs": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "For each metric and count, the largest spec that fits and strands nothing, by name.",
				NestedObject:        schema.NestedAttributeObject{Attributes: asResults(draftAttributes())},
			},
		}),
		parse: func(config input) suggestionQuery {
			query := suggestionQuery{cluster: readClusterName(config), file: readFileQuery(config, "demand_file")}
			counts := config.get("accelerator_counts")
			counts.each(func(count input) { query.counts = append(query.counts, count.count()) })
			if !counts.present() {
				query.counts = []int64{1, 2, 4, 8}
			}
			readMenuQuery(config, &query)
			return query
		},
		read: readSuggestions,
	}
}

func readSuggestions(ctx context.Context, client *session.Client, query suggestionQuery, resp *datasource.ReadResponse) error {
	nodes, err := client.Cluster(ctx, query.cluster)
	if err != nil {
		return err
	}
	if query.file.path != "" {
		demand, err := sheet.ReadDemand(query.file.path, query.file.options)
		if err != nil {
			query.file.refuse(resp, err)
			return nil
		}
		query.file.warn(resp, demand.Warnings)
		query.demand = demand.Rows
	}
	var derived suggest.Menu

	if query.maxSpecs == 0 {
		derived.Catalog = suggest.Derive(nodes, query.counts)
	} else if derived, err = chooseMenu(ctx, client, nodes, query); err != nil {
		return err
	}
	setResults(ctx, resp, coverageAttributes(), derived.Coverage)
	setResult(ctx, resp, "reasons", asList(slices.Concat(derived.Notes, derived.Remarks)))
	metrics, specs := map[string]metricModel{}, map[string]draftModel{}
	for _, metric := range derived.Metrics {
		metrics[metric.Name] = newMetricModel(metric)
	}
	for _, s := range derived.Specs {
		specs[s.Name] = newDraftModel(s)
	}
	setResult(ctx, resp, "metrics", metrics)
	setResult(ctx, resp, "specs", specs)
	if derived.Notes != nil && query.maxSpecs == 0 {
		resp.Diagnostics.AddWarning(
			fmt.Sprintf("Check the specs suggested for cluster %q", query.cluster),
			strings.Join(derived.Notes, "\n\n"),
		)
	}
	return nil
}

func readMenuQuery(config input, query *suggestionQuery) {
	most, demand, file := config.get("max_specs"), config.get("demand"), config.get("demand_file")
	query.maxSpecs = most.count()
	switch entries := demand.blocks(); {
	case query.maxSpecs > mostSuggested:
		most.reject(fmt.Errorf("it is past the limit of %d", mostSuggested))
	case most.present() && config.get("accelerator_counts").present():
		most.reject(errors.New("the demand decides the numbers of cards; remove accelerator_counts"))
	case demand.present() && most.value.IsNull():
		demand.reject(errors.New("it needs max_specs, the number of specs to choose"))
	case file.present() && most.value.IsNull():
		file.reject(errors.New("it needs max_specs, the number of specs to choose"))
	case file.present() && demand.present():
		file.reject(errors.New("it takes the place of demand; remove one of them"))
	case len(entries) > mostNeeds:
		demand.reject(fmt.Errorf("it is past the limit of %d entries; add up those of one size with count", mostNeeds))
	case demand.present():
		query.demand = []sheet.Jobs{}
		for i, entry := range entries {
			// A spreadsheet's fault is in every row, so the first stands for them all.
			own := newInput(entry.value)
			query.demand = append(query.demand, readNeed(own))
			if len(own.problems) > 0 {
				demand.reject(fmt.Errorf("in entry %d, %s: %w", i+1, own.problems[0].Field, own.problems[0].Err))
				return
			}
		}
	}
}

// readNeed takes an empty cell for one that is left out, and spaces around a cell for none.
func readNeed(in input) (need sheet.Jobs) {
	in.onlyKeys([]string{"cpu", "memory", "accelerator_count", "accelerator", "count"})
	read := func(name string, otherwise int64, parse func(string) (int64, error)) int64 {
		text := strings.TrimSpace(in.get(name).text())
		if text == "" {
			return otherwise
		}
		digits, _, _ := spec.Quantity(text).Split()
		if number, err := strconv.ParseFloat(digits, 64); err == nil && number == 0 {
			return 0
		}
		amount, err := parse(text)
		in.get(name).reject(err)
		return amount
	}
	whole := func(text string) (int64, error) {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || number != math.Trunc(number) || number < 0 || number > math.MaxInt32 {
			return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
		return int64(number), nil
	}
	need.CPU = read("cpu", 0, func(text string) (int64, error) { return spec.Quantity(text).Amount(spec.CPU) })
	need.Memory = read("memory", 0, func(text string) (int64, error) { return spec.Quantity(text).Amount(spec.Memory) })
	need.Cards, need.Count = read("accelerator_count", 0, whole), read("count", 1, whole)
	need.Accelerator = strings.TrimSpace(in.get("accelerator").text())
	return need
}

func chooseMenu(ctx context.Context, client *session.Client, nodes *fit.Cluster, query suggestionQuery) (suggest.Menu, error) {
	var needs []suggest.Need
	if query.demand == nil && nodes.UnreadPods != nil {
		return suggest.Menu{}, fmt.Errorf("the demand is the cluster's pods, which were not read. %s", nodes.UnreadPods)
	}
	if query.demand == nil {

		needs = suggest.DemandOf(nodes, client.OriginOf(ctx, query.cluster).Waiting, nil)
	}
	metrics := map[string]spec.Metric{}
	for _, metric := range suggest.Metrics(nodes) {
		metrics[metric.Name] = metric
	}
	for _, given := range query.demand {
		shape := suggest.Shape{Cards: given.Cards, CPU: given.CPU, Memory: given.Memory}
		if metric, known := metrics[given.Accelerator]; known && given.Cards > 0 {
			shape.Key, shape.Model = metric.K8sKey, metric.Model
		} else if given.Accelerator != "" && given.Cards > 0 {
			return suggest.Menu{}, fmt.Errorf("the demand names the accelerator %q, which is not among the cluster's metrics. %s",
				given.Accelerator, wording.Nearest(given.Accelerator, slices.Collect(maps.Keys(metrics))))
		}
		if given.Count > 0 && shape != (suggest.Shape{}) {
			needs = append(needs, suggest.Need{Shape: shape, Count: given.Count})
		}
	}
	return suggest.Choose(nodes, needs, int(query.maxSpecs)), nil
}
