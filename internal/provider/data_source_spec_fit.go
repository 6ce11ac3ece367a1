package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

type fitQuery struct {
	cluster string
	offer   spec.Offer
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
		"max_instances": schema.Int64Attribute{
			Computed: true,
			MarkdownDescription: "How many pods can run with no jobs running, in the tightest namespace and the best domain. " +
				"An upper bound when `unverified`, and null where the source gives only totals.",
		},
		"available_instances": schema.Int64Attribute{
			Computed:            true,
			MarkdownDescription: "How many can start beside the jobs that run now.",
		},
		"reasons": schema.ListAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each cause with its fix, then what the source left out.",
		},
	}
}

func newCountsModel(result *fit.Result, reasons []string) countsModel {
	return countsModel{ifCounted(result, result.MaxInstances), ifCounted(result, result.AvailableInstances), asList(reasons)}
}

func fitAttributes() dataSourceAttributes {
	return merged(countsAttributes(), dataSourceAttributes{
		"status": schema.StringAttribute{Computed: true, MarkdownDescription: "The verdict: " + statuses + "."},
		"stranded_accelerators": schema.Int64Attribute{
			Computed:            true,
			MarkdownDescription: "Cards that could serve further pods, had something else not run out.",
		},
		"limited_by": schema.StringAttribute{
			Computed: true,
			MarkdownDescription: "The step that sets `max_instances`: `nodes`, `quota`, `limit_range`, `namespace`, " +
				"`runtime_class`, `priority_class`, `queue` or `topology`. On a tie it is `nodes`.",
		},
		"max_instances_scaled": schema.Int64Attribute{
			Computed:            true,
			MarkdownDescription: "`max_instances` with every pool at its maximum. Null where a pool that fits has no maximum.",
		},
		"limiting_resource": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The Kubernetes key that runs out first. Null where labels or taints keep the pod off every node.",
		},
		"suggested_cpu": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The most CPU that fits and strands nothing, in whole cores where that is at least 1. Null where no size does both.",
		},
		"suggested_memory": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The most memory that fits and strands nothing, in whole Gi where that is at least 1. Null where no size does both.",
		},
	})
}

func newFitDataSource() datasource.DataSource {
	return &dataSource[fitQuery]{
		name:        "spec_fit",
		description: "Checks a size against a cluster's nodes, namespaces and queues, and gives the counts. It needs no catalog, and a spec that does not fit is a result, not an error.",
		arguments: merged(scopeArguments(), dataSourceAttributes{
			"association": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "A whole `aiinfra_cluster_association`, in place of `spec` and `cluster`. " +
					"Any other argument that is set here replaces its own.",
			},
			"spec": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "A whole `aiinfra_resource_spec`, or an object with any of its arguments, where neither the spec nor its `accelerator` " +
					"needs a `name`. An unknown key is an error.",
			},
			"cluster": schema.StringAttribute{Optional: true, MarkdownDescription: clusterAbout},
			"min_instances": schema.NumberAttribute{
				Optional:            true,
				MarkdownDescription: "How many pods the cluster must hold at once. 1 by default.",
			},
		}),
		results: fitAttributes(),
		parse:   readFitQuery,
		read:    readFit,
	}
}

func readFitQuery(config input) (query fitQuery) {
	association := config.get("association")
	given := config.get("spec")
	cluster := config.get("cluster")
	switch {
	case association.present() && (given.present() || cluster.present()):
		association.reject(errors.New("it stands for spec and cluster; remove it, or remove both of those"))
	case association.present() && association.value.Type().Is(tftypes.String):
		association.reject(errors.New("it must be a whole association, not its ID: pass the aiinfra_cluster_association"))
	case association.present():
		association.onlyKeys(slices.Collect(maps.Keys(associationAttributes())))
		query = fitQuery{readClusterName(association), validated(association, readOffer)}
		if association.get("cluster").value.IsNull() || association.get("spec").value.IsNull() {
			association.reject(errors.New("it needs a spec and a cluster"))
		}
	case association.value.IsNull() && (given.value.IsNull() || cluster.value.IsNull()):
		config.reject(errors.New("set both spec and cluster, or else association"))
	case given.present() && given.value.Type().Is(tftypes.String):
		given.reject(errors.New(`it must be a whole spec, not a name: pass the aiinfra_resource_spec, or { cpu = 16, memory = "128Gi" }`))
	case given.present():
		given.onlyKeys(specKeys())
		query = fitQuery{readClusterName(config), spec.Offer{Accepted: validated(given, readSpec)}}
	}
	own := readScope(config)
	query.offer = query.offer.WithScope(own)
	query.offer.MinInstances = cmp.Or(config.get("min_instances").count(), query.offer.MinInstances, 1)
	if association.value.IsFullyKnown() {
		config.adopt(query.offer.Scope.Validate())
	}
	return query
}

// specKeys has, beside the arguments of a spec, what this provider's own resources and data sources add to one.
var specKeys = sync.OnceValue(func() []string {
	return slices.AppendSeq([]string{"id"}, maps.Keys(merged(fileSpecAttributes(), entryAttributes())))
})

func readFit(ctx context.Context, client *session.Client, query fitQuery, resp *datasource.ReadResponse) error {
	result, err := client.CheckOffer(ctx, query.cluster, query.offer)
	if err != nil {
		return err
	}
	found := report.NewFit(result)
	if client.MayDependOnUnknownPool(query.cluster, result) {
		found.MaxInstancesScaled = nil
		found.Reasons = append(found.Reasons, "A node_pool is not known until apply, so max_instances_scaled was not counted.")
	}
	setResults(ctx, resp, fitAttributes(), found)
	return nil
}

func ifCounted(result *fit.Result, count int64) *int64 {
	if !result.Counted {
		return nil
	}
	return &count
}
