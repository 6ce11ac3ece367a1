package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
)

type overviewQuery struct {
	session.OverviewFilter
	includeNodes bool
}

func newOverviewDataSource() datasource.DataSource {
	return &dataSource[overviewQuery]{
		name: "pool_overview",
		description: "The capacity and load of the whole fleet: AIHC pools and Kubernetes clusters, live or saved, in one shape. " +
			"A figure that a source does not report is null.",
		arguments: dataSourceAttributes{
			"clusters": schema.SetAttribute{
				Optional:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Only these clusters and pool IDs. All by default.",
			},
			"type": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Only pools of this type: `kubernetes`, or one of AIHC's, such as `common` or `dedicatedV2`.",
			},
			"include_nodes": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Whether to give each node, which makes state much larger. False by default.",
			},
		},
		results: dataSourceAttributes{
			"by_type": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "Totals by pool type. AIHC's are as the service reports them, whatever `clusters` leaves out.",
				NestedObject:        schema.NestedAttributeObject{Attributes: totalsAttributes()},
			},
			"pools": schema.MapNestedAttribute{Computed: true, MarkdownDescription: "Each pool, by cluster name.",
				NestedObject: schema.NestedAttributeObject{Attributes: merged(totalsAttributes(), dataSourceAttributes{
					"id": schema.StringAttribute{
						Computed:            true,
						MarkdownDescription: "The cluster's name, which for AIHC is the pool's ID.",
					},
					"name": schema.StringAttribute{Computed: true, MarkdownDescription: "The pool's display name."},
					"type": schema.StringAttribute{Computed: true, MarkdownDescription: "The pool's type."},
					"queues": schema.ListNestedAttribute{
						Computed:            true,
						MarkdownDescription: "Kueue's ClusterQueues, and Volcano's or AIHC's queues. Null where they could not be read.",
						NestedObject:        schema.NestedAttributeObject{Attributes: queueAttributes()},
					},
					"node_pools": schema.MapNestedAttribute{
						Computed:            true,
						MarkdownDescription: "Each `node_pool` and template, by name. No other figure counts them.",
						NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
							"new_nodes": schema.Int64Attribute{
								Computed:            true,
								MarkdownDescription: "How many nodes it can add. Null where it has no maximum.",
							},
							"node": amountAttribute("The room for jobs on one new node, beside DaemonSets."),
						}},
					},
					"nodes": schema.MapNestedAttribute{
						Computed:            true,
						MarkdownDescription: "Each node by name. Null without `include_nodes`, or where the source gives only totals.",
						NestedObject:        schema.NestedAttributeObject{Attributes: nodeAttributes()},
					},
				})}},
		},
		parse: func(config input) overviewQuery {
			return overviewQuery{
				session.OverviewFilter{Clusters: config.get("clusters").texts(), Type: config.get("type").checked(notEmpty)},
				config.get("include_nodes").flagOr(false),
			}
		},
		read: readOverview,
	}
}

func totalsAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"node_count":     schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of nodes."},
		"physical_cards": physicalCardsAttribute,
		"node_health": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.BoolType,
			MarkdownDescription: "Whether each node is healthy, by name. Of a node that is not listed, nothing is known.",
		},
		"cpu": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "CPU, in cores.",
			Attributes:          statisticAttributes("cores"),
		},
		"memory": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Memory, in bytes.",
			Attributes:          statisticAttributes("bytes"),
		},
		"accelerators": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Cards. A MIG slice or a share counts as one.",
			Attributes:          statisticAttributes("cards"),
		},
		"cards_by_model": schema.MapNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Cards by model, or by key where the source names no model.",
			NestedObject:        schema.NestedAttributeObject{Attributes: statisticAttributes("cards")},
		},
	}
}

func statisticAttributes(unit string) dataSourceAttributes {
	return dataSourceAttributes{
		"capacity":  schema.Float64Attribute{Computed: true, MarkdownDescription: "All that the nodes have, in " + unit + "."},
		"allocated": schema.Float64Attribute{Computed: true, MarkdownDescription: "What pods have requested, in " + unit + "."},
		"free": schema.Float64Attribute{
			Computed:            true,
			MarkdownDescription: "What new pods could request on usable nodes, in " + unit + ". It is less than capacity minus allocated, by what the system keeps.",
		},
		"idle": schema.Float64Attribute{
			Computed:            true,
			MarkdownDescription: "AIHC's own figure, in " + unit + ". It has been seen only as 0; use `free`.",
		},
		"allocation_rate": schema.Float64Attribute{Computed: true, MarkdownDescription: "Allocated over capacity, from 0 to 1."},
		"utilization_rate": schema.Float64Attribute{
			Computed:            true,
			MarkdownDescription: "AIHC's own figure, on a scale that it does not document. It has been seen only as 0.",
		},
	}
}

var physicalCardsAttribute = schema.Int64Attribute{
	Computed:            true,
	MarkdownDescription: "The real cards, which are fewer than `accelerators` where they are shared. Null where a source does not show them, as with MIG slices and AIHC.",
}

func queueAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"name": schema.StringAttribute{Computed: true, MarkdownDescription: "The queue's name."},
		"type": schema.StringAttribute{Computed: true, MarkdownDescription: "Whose queue it is: `kueue`, `volcano` or `aihc`."},
		"open": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether it admits jobs."},
		"quotas": schema.ListNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Its quota and use of each resource, in cores, bytes or cards.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"resource": schema.StringAttribute{Computed: true, MarkdownDescription: "The Kubernetes key, or on AIHC a card's model."},
				"flavor":   schema.StringAttribute{Computed: true, MarkdownDescription: "Kueue's flavor."},
				"quota": schema.Float64Attribute{
					Computed:            true,
					MarkdownDescription: "Kueue's nominal quota, or the capability. Null where none is set.",
				},
				"used": schema.Float64Attribute{Computed: true, MarkdownDescription: "What its jobs hold now."},
			}},
		},
	}
}

func amountAttribute(about string) schema.Attribute {
	return schema.SingleNestedAttribute{Computed: true, MarkdownDescription: about, Attributes: dataSourceAttributes{
		"cpu":                schema.Float64Attribute{Computed: true, MarkdownDescription: "CPU, in cores."},
		"memory":             schema.Float64Attribute{Computed: true, MarkdownDescription: "Memory, in bytes."},
		"accelerators":       schema.Float64Attribute{Computed: true, MarkdownDescription: "The number of cards."},
		"accelerator_memory": schema.Float64Attribute{Computed: true, MarkdownDescription: "The cards' own memory, in bytes."},
		"cards_by_model": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.Float64Type,
			MarkdownDescription: "The number of cards, by model.",
		},
	}}
}

func nodeAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"healthy": schema.BoolAttribute{
			Computed:            true,
			MarkdownDescription: "Whether the node is healthy; in Kubernetes, Ready.",
		},
		"physical_cards":    physicalCardsAttribute,
		"has_accelerators":  schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the node has cards."},
		"accelerator_model": schema.StringAttribute{Computed: true, MarkdownDescription: "The model of its cards."},
		"accelerator_key": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The key to request its cards by; the first, where it has several.",
		},
		"resource_config":    schema.StringAttribute{Computed: true, MarkdownDescription: "AIHC's description of the node, for display."},
		"capacity":           amountAttribute("All that the node has."),
		"allocatable":        amountAttribute("Capacity less what the node keeps for itself."),
		"allocated":          amountAttribute("What all its pods have requested."),
		"workload_available": amountAttribute("The room for jobs, beside system pods."),
		"workload_allocated": amountAttribute("What jobs have requested."),
		"remaining":          amountAttribute("Allocatable less allocated. AIHC leaves cards out of it."),
		"free": amountAttribute(
			"What a new pod could request, cards included. Nothing on a node that is unhealthy or cordoned.",
		),
		"task_pods": schema.ListNestedAttribute{
			Computed:            true,
			MarkdownDescription: "The node's pods; in Kubernetes, all but DaemonSet and static pods.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"name":      schema.StringAttribute{Computed: true, MarkdownDescription: "The pod's name."},
				"namespace": schema.StringAttribute{Computed: true, MarkdownDescription: "The pod's namespace."},
			}},
		},
	}
}

func readOverview(ctx context.Context, client *session.Client, query overviewQuery, resp *datasource.ReadResponse) error {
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
