package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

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
		arguments: []attribute{
			setOf(text("clusters", "Only these clusters and pool IDs. All by default.")),
			text("type", "Only pools of this type: `kubernetes`, or one of AIHC's, such as `common` or `dedicatedV2`."),
			flag("include_nodes", "Whether to give each node, which makes state much larger. False by default."),
		},
		results: []attribute{
			mapOf(object("by_type", "Totals by pool type. AIHC's are as the service reports them, whatever `clusters` leaves out.", totalsAttributes()...)),
			mapOf(object("pools", "Each pool, by cluster name.", append(totalsAttributes(),
				text("id", "The cluster's name, which for AIHC is the pool's ID."),
				text("name", "The pool's display name."),
				text("type", "The pool's type."),
				mapOf(object("nodes", "Each node by name. Null without `include_nodes`, or where the source gives only totals.", nodeAttributes()...)),
			)...)),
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

func totalsAttributes() []attribute {
	return []attribute{
		integer("node_count", "The number of nodes."),
		mapOf(flag("node_health", "Whether each node is healthy, by name. Of a node that is not listed, nothing is known.")),
		object("cpu", "CPU, in cores.", statisticAttributes("cores")...),
		object("memory", "Memory, in bytes.", statisticAttributes("bytes")...),
		object("accelerators", "Cards. A MIG slice or a share counts as one.", statisticAttributes("cards")...),
		mapOf(object("cards_by_model", "Cards by model, or by key where the source names no model.", statisticAttributes("cards")...)),
	}
}

func statisticAttributes(unit string) []attribute {
	return []attribute{
		decimal("capacity", "All that the nodes have, in "+unit+"."),
		decimal("allocated", "What pods have requested, in "+unit+"."),
		decimal("free", "What new pods could request on usable nodes, in "+unit+". It is less than capacity minus allocated, by what the system keeps."),
		decimal("idle", "AIHC's own figure, in "+unit+". It has been seen only as 0; use `free`."),
		decimal("allocation_rate", "Allocated over capacity, from 0 to 1."),
		decimal("utilization_rate", "AIHC's own figure, on a scale that it does not document. It has been seen only as 0."),
	}
}

func nodeAttributes() []attribute {
	amount := func(name, description string) attribute {
		return object(name, description,
			decimal("cpu", "CPU, in cores."),
			decimal("memory", "Memory, in bytes."),
			decimal("accelerators", "The number of cards."),
			decimal("accelerator_memory", "The cards' own memory, in bytes."),
			mapOf(decimal("cards_by_model", "The number of cards, by model.")),
		)
	}
	return []attribute{
		flag("healthy", "Whether the node is healthy; in Kubernetes, Ready."),
		flag("has_accelerators", "Whether the node has cards."),
		text("accelerator_model", "The model of its cards."),
		text("accelerator_key", "The key to request its cards by; the first, where it has several."),
		text("resource_config", "AIHC's description of the node, for display."),
		amount("capacity", "All that the node has."),
		amount("allocatable", "Capacity less what the node keeps for itself."),
		amount("allocated", "What all its pods have requested."),
		amount("workload_available", "The room for jobs, beside system pods."),
		amount("workload_allocated", "What jobs have requested."),
		amount("remaining", "Allocatable less allocated. AIHC leaves cards out of it."),
		amount("free", "What a new pod could request, cards included. Nothing on a node that is unhealthy or cordoned."),
		listOf(object("task_pods", "The node's pods; in Kubernetes, all but DaemonSet and static pods.",
			text("name", "The pod's name."),
			text("namespace", "The pod's namespace."),
		)),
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
