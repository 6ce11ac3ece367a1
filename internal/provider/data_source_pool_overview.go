package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
)

type overviewQuery struct {
	backend.OverviewFilter
	includeNodes bool
}

func newOverviewDataSource() datasource.DataSource {
	return &dataSource[overviewQuery]{
		name: "pool_overview",
		description: "The capacity and load of the whole fleet: AIHC pools and Kubernetes clusters, live or saved, in one shape. " +
			"A figure that a source does not report is null.",
		arguments: dataSourceAttributes{
			"clusters":      schema.SetAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Only these clusters and pool IDs. All by default."},
			"type":          schema.StringAttribute{Optional: true, MarkdownDescription: "Only pools of this type: `kubernetes`, or one of AIHC's, such as `common` or `dedicatedV2`."},
			"include_nodes": schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether to give each node, which makes state much larger. False by default."},
		},
		results: dataSourceAttributes{
			"by_type": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "Totals by pool type. AIHC's are as the service reports them, whatever `clusters` leaves out.",
				NestedObject: schema.NestedAttributeObject{Attributes: totalsAttributes()}},
			"pools": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "Each pool, by cluster name.",
				NestedObject: schema.NestedAttributeObject{Attributes: merged(totalsAttributes(), dataSourceAttributes{
					"id":   schema.StringAttribute{Computed: true, MarkdownDescription: "The cluster's name, which for AIHC is the pool's ID."},
					"name": schema.StringAttribute{Computed: true, MarkdownDescription: "The pool's display name."},
					"type": schema.StringAttribute{Computed: true, MarkdownDescription: "The pool's type."},
					"nodes": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "Each node by name. Null without `include_nodes`, or where the source gives only totals.",
						NestedObject: schema.NestedAttributeObject{Attributes: nodeAttributes()}},
				})}},
		},
		parse: func(config input) overviewQuery {
			return overviewQuery{
				backend.OverviewFilter{Clusters: config.get("clusters").texts(), Type: config.get("type").checked(notEmpty)},
				config.get("include_nodes").flagOr(false),
			}
		},
		read: readOverview,
	}
}

func totalsAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"node_count":   schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of nodes."},
		"node_health":  schema.MapAttribute{Computed: true, ElementType: types.BoolType, MarkdownDescription: "Whether each node is healthy, by name. Of a node that is not listed, nothing is known."},
		"cpu":          schema.SingleNestedAttribute{Computed: true, MarkdownDescription: "CPU, in cores.", Attributes: statisticAttributes("cores")},
		"memory":       schema.SingleNestedAttribute{Computed: true, MarkdownDescription: "Memory, in bytes.", Attributes: statisticAttributes("bytes")},
		"accelerators": schema.SingleNestedAttribute{Computed: true, MarkdownDescription: "Cards. A MIG slice or a share counts as one.", Attributes: statisticAttributes("cards")},
		"cards_by_model": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "Cards by model, or by key where the source names no model.",
			NestedObject: schema.NestedAttributeObject{Attributes: statisticAttributes("cards")}},
	}
}

func statisticAttributes(unit string) dataSourceAttributes {
	return dataSourceAttributes{
		"capacity":         schema.Float64Attribute{Computed: true, MarkdownDescription: "All that the nodes have, in " + unit + "."},
		"allocated":        schema.Float64Attribute{Computed: true, MarkdownDescription: "What pods have requested, in " + unit + "."},
		"free":             schema.Float64Attribute{Computed: true, MarkdownDescription: "What new pods could request on usable nodes, in " + unit + ". It is less than capacity minus allocated, by what the system keeps."},
		"idle":             schema.Float64Attribute{Computed: true, MarkdownDescription: "AIHC's own figure, in " + unit + ". It has been seen only as 0; use `free`."},
		"allocation_rate":  schema.Float64Attribute{Computed: true, MarkdownDescription: "Allocated over capacity, from 0 to 1."},
		"utilization_rate": schema.Float64Attribute{Computed: true, MarkdownDescription: "AIHC's own figure, on a scale that it does not document. It has been seen only as 0."},
	}
}

func nodeAttributes() dataSourceAttributes {
	amount := func(about string) schema.Attribute {
		return schema.SingleNestedAttribute{Computed: true, MarkdownDescription: about, Attributes: dataSourceAttributes{
			"cpu":                schema.Float64Attribute{Computed: true, MarkdownDescription: "CPU, in cores."},
			"memory":             schema.Float64Attribute{Computed: true, MarkdownDescription: "Memory, in bytes."},
			"accelerators":       schema.Float64Attribute{Computed: true, MarkdownDescription: "The number of cards."},
			"accelerator_memory": schema.Float64Attribute{Computed: true, MarkdownDescription: "The cards' own memory, in bytes."},
			"cards_by_model":     schema.MapAttribute{Computed: true, ElementType: types.Float64Type, MarkdownDescription: "The number of cards, by model."},
		}}
	}
	return dataSourceAttributes{
		"healthy":            schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the node is healthy; in Kubernetes, Ready."},
		"has_accelerators":   schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the node has cards."},
		"accelerator_model":  schema.StringAttribute{Computed: true, MarkdownDescription: "The model of its cards."},
		"accelerator_key":    schema.StringAttribute{Computed: true, MarkdownDescription: "The key to request its cards by; the first, where it has several."},
		"resource_config":    schema.StringAttribute{Computed: true, MarkdownDescription: "AIHC's description of the node, for display."},
		"capacity":           amount("All that the node has."),
		"allocatable":        amount("Capacity less what the node keeps for itself."),
		"allocated":          amount("What all its pods have requested."),
		"workload_available": amount("The room for jobs, beside system pods."),
		"workload_allocated": amount("What jobs have requested."),
		"remaining":          amount("Allocatable less allocated. AIHC leaves cards out of it."),
		"free":               amount("What a new pod could request, cards included. Nothing on a node that is unhealthy or cordoned."),
		"task_pods": schema.ListNestedAttribute{Computed: true, MarkdownDescription: "The node's pods; in Kubernetes, all but DaemonSet and static pods.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"name":      schema.StringAttribute{Computed: true, MarkdownDescription: "The pod's name."},
				"namespace": schema.StringAttribute{Computed: true, MarkdownDescription: "The pod's namespace."},
			}}},
	}
}

func readOverview(ctx context.Context, client *backend.Client, query overviewQuery, resp *datasource.ReadResponse) error {
	fleet, err := client.Overview(ctx, query.OverviewFilter)
	if err != nil {
		return err
	}
	if !query.includeNodes {
		for name, pool := range fleet.Pools {
			pool.Nodes = nil
			fleet.Pools[name] = pool
		}
	}
	setResult(ctx, resp, "by_type", fleet.ByType)
	setResult(ctx, resp, "pools", fleet.Pools)
	return nil
}
