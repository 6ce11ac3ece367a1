package session

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// JobObjects is a copy of a cluster's objects, with the kinds that bear only on a job. An AIHC pool has none.
func (c *Client) JobObjects(ctx context.Context, cluster string) (*inventory.Inventory, error) {
	block := c.clusters[cluster]
	if block == nil {
		_, err := c.Cluster(ctx, cluster)
		return &inventory.Inventory{}, err
	}
	objects, err := block.forJobs.Get(ctx, func(ctx context.Context) (*inventory.Inventory, error) {
		objects, err := block.inventory(ctx)
		if err != nil || block.api == nil {
			return objects, err
		}
		return live.WithJobKinds(ctx, block.api, objects)
	})
	if err != nil {
		return nil, err
	}
	return objects.Copy(), nil
}

// ClusterWith is a cluster as it would be with other objects.
func (c *Client) ClusterWith(ctx context.Context, cluster string, objects *inventory.Inventory) (*fit.Cluster, error) {
	if block := c.clusters[cluster]; block != nil {
		return block.build(ctx, objects)
	}
	return c.clusterFor(ctx, cluster, spec.Scope{AIHCQueue: "any"})
}

// HasUnknownPools reports whether one of a cluster's node_pool blocks is not known until apply.
func (c *Client) HasUnknownPools(cluster string) bool {
	return c.clusters[cluster] != nil && c.clusters[cluster].config.UnknownPools != nil
}

// API is nil for a cluster that is not live.
func (c *Client) API(cluster string) *kube.Client {
	if block := c.clusters[cluster]; block != nil {
		return block.api
	}
	return nil
}

// Published is the enabled specs that a live cluster's own copies say it offers. It is nil for any other.
func (c *Client) Published(ctx context.Context, cluster string) (map[string]spec.Demand, error) {
	if c.API(cluster) == nil {
		return nil, nil
	}
	return c.clusters[cluster].publisher.Offered(ctx)
}
