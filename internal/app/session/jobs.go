package session

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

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
func (c *Client) Published(ctx context.Context, cluster string) (spec.Promises, error) {
	if c.API(cluster) == nil {
		return nil, nil
	}
	demands, err := c.clusters[cluster].publisher.Offered(ctx)
	if len(demands) == 0 {
		return nil, err
	}
	offers := spec.Promises{}
	for name, demand := range demands {
		offers[name] = spec.Promise{Demand: demand, MinInstances: 1}
	}
	return offers, err
}
