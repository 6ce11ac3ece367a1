package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/explain"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
)

type fitQuery struct {
	cluster string
	offer   spec.Association
}

const statuses = "`fits`, `declared`, `unverified`, `degraded` or `no_fit`"

// countsModel is the part of a result that placement shares.
type countsModel struct {
	MaxInstances       *int64   `tfsdk:"max_instances"`
	AvailableInstances *int64   `tfsdk:"available_instances"`
	Reasons            []string `tfsdk:"reasons"`
}

func countsAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"max_instances": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many pods the usable nodes hold with no jobs running. " +
			"An upper bound when `unverified`, and null where the source gives only totals."},
		"available_instances": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many pods they hold beside the jobs that run now."},
		"reasons":             schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Each cause with its fix, then what the source left out."},
	}
}

func newCountsModel(result *fit.Result, reasons []string) countsModel {
	return countsModel{ifCounted(result, result.MaxInstances), ifCounted(result, result.AvailableInstances), asList(reasons)}
}

type fitModel struct {
	countsModel
	Status               fit.Status `tfsdk:"status"`
	StrandedAccelerators *int64     `tfsdk:"stranded_accelerators"`
	LimitingResource     *string    `tfsdk:"limiting_resource"`
	SuggestedCPU         *string    `tfsdk:"suggested_cpu"`
	SuggestedMemory      *string    `tfsdk:"suggested_memory"`
}

func fitAttributes() dataSourceAttributes {
	return merged(countsAttributes(), dataSourceAttributes{
		"status":                schema.StringAttribute{Computed: true, MarkdownDescription: "The verdict: " + statuses + "."},
		"stranded_accelerators": schema.Int64Attribute{Computed: true, MarkdownDescription: "Cards that could serve further pods, had something else not run out."},
		"limiting_resource":     schema.StringAttribute{Computed: true, MarkdownDescription: "The Kubernetes key that runs out first. Null where labels or taints keep the pod off every node."},
		"suggested_cpu":         schema.StringAttribute{Computed: true, MarkdownDescription: "The most CPU that fits and strands nothing, in whole cores where that is at least 1. Null where no size does both."},
		"suggested_memory":      schema.StringAttribute{Computed: true, MarkdownDescription: "The most memory that fits and strands nothing, in whole Gi where that is at least 1. Null where no size does both."},
	})
}

func newFitModel(result *fit.Result) fitModel {
	model := fitModel{
		countsModel: newCountsModel(result, explain.Reasons(result)), Status: result.Status,
		StrandedAccelerators: ifCounted(result, result.StrandedCards), LimitingResource: orNull(result.LimitingResource()),
	}
	if size, ok := suggest.Largest(result); ok {
		model.SuggestedCPU, model.SuggestedMemory = new(spec.Readable(spec.CPU, size.CPU)), new(spec.Readable(spec.Memory, size.Memory))
	}
	return model
}

func newFitDataSource() datasource.DataSource {
	return &dataSource[fitQuery]{
		name:        "spec_fit",
		description: "Checks a size against a cluster's nodes, and gives the counts. It needs no catalog, and a spec that does not fit is a result, not an error.",
		arguments: dataSourceAttributes{
			"spec": schema.DynamicAttribute{Required: true, MarkdownDescription: "A whole `aiinfra_resource_spec`, or an object with any of its arguments, where neither the spec nor its `accelerator` " +
				"needs a `name`. An unknown key is an error."},
			"cluster":       clusterAttribute,
			"min_instances": schema.NumberAttribute{Optional: true, MarkdownDescription: "How many pods the cluster must hold at once. 1 by default."},
		},
		results: fitAttributes(),
		parse:   readFitQuery,
		read:    readFit,
	}
}

func readFitQuery(config input) fitQuery {
	query := fitQuery{cluster: readClusterName(config), offer: spec.Association{MinInstances: cmp.Or(config.get("min_instances").count(), 1)}}
	given := config.get("spec")
	if given.present() && given.value.Type().Is(tftypes.String) {
		given.reject(errors.New(`it must be a whole spec, not a name: pass the aiinfra_resource_spec, or { cpu = 16, memory = "128Gi" }`))
		return query
	}
	// What this provider's own resources and data sources add to a spec is no slip.
	given.onlyKeys(slices.AppendSeq([]string{"id"}, maps.Keys(merged(fileSpecAttributes(), entryAttributes()))))
	query.offer.Accepted = validated(given, readSpec)
	return query
}

func readFit(ctx context.Context, client *backend.Client, query fitQuery, resp *datasource.ReadResponse) error {
	result, err := client.CheckOffer(ctx, query.cluster, query.offer)
	if err == nil {
		setResults(ctx, resp, fitAttributes(), newFitModel(result))
	}
	return err
}

func ifCounted(result *fit.Result, count int64) *int64 {
	if !result.Counted {
		return nil
	}
	return &count
}
