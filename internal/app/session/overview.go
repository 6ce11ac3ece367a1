package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/aihc"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
)

// OverviewFilter narrows an overview. A source that it rules out is not read.
type OverviewFilter struct {
	// Clusters is nil for all.
	Clusters []string
	Type     string
}

func (f OverviewFilter) wants(cluster, poolType string) bool {
	return (f.Clusters == nil || slices.Contains(f.Clusters, cluster)) && (f.Type == "" || f.Type == poolType)
}

// Overview describes the whole fleet. A source that cannot be read is an error, never a smaller fleet.
func (c *Client) Overview(ctx context.Context, filter OverviewFilter) (pool.Overview, error) {
	beyondBlocks := filter.Clusters == nil || slices.ContainsFunc(filter.Clusters, func(name string) bool {
		return c.clusters[name] == nil
	})
	if beyondBlocks && c.config.Unknown.ClusterNames {
		return pool.Overview{}, ErrUnknown
	}
	var sources []func() ([]pool.Overview, error)
	for _, name := range slices.Sorted(maps.Keys(c.clusters)) {
		if filter.wants(name, overview.PoolType) {
			sources = append(sources, func() ([]pool.Overview, error) { return c.clusters[name].overview(ctx) })
		}
	}
	if beyondBlocks && (filter.Type != overview.PoolType || filter.Clusters != nil) {
		sources = append(sources, func() ([]pool.Overview, error) { return c.accountOverviews(ctx, filter) })
	}
	parts, errs := inParallel(sources, func(read func() ([]pool.Overview, error)) ([]pool.Overview, error) { return read() })

	fleet := pool.Overview{ByType: map[string]pool.Totals{}, Pools: map[string]pool.Pool{}}
	for _, part := range slices.Concat(parts...) {
		maps.Copy(fleet.Pools, part.Pools)
		for poolType, totals := range part.ByType {
			if others, ok := fleet.ByType[poolType]; ok {
				totals = totals.Plus(others)
			}
			fleet.ByType[poolType] = totals
		}
	}
	return fleet, errors.Join(errs...)
}

func (c *cluster) overview(ctx context.Context) ([]pool.Overview, error) {
	objects, err := c.inventory(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := c.nodes(ctx)
	if err != nil {
		return nil, err
	}
	described := overview.Describe(nodes, objects)
	return []pool.Overview{
		{ByType: map[string]pool.Totals{overview.PoolType: described.Totals}, Pools: map[string]pool.Pool{described.ID: described}},
	}, nil
}

func (c *Client) accountOverviews(ctx context.Context, filter OverviewFilter) ([]pool.Overview, error) {
	read, err := c.readAccounts(ctx)
	err = errors.Join(err, read.err)
	if err != nil {
		return nil, err
	}
	for _, name := range filter.Clusters {
		if c.clusters[name] == nil && read.pools[name] == nil {
			return nil, c.notConfigured(name, read)
		}
	}
	var parts []pool.Overview
	for _, account := range read.overviews {
		part := account.Pools()
		// A cluster block takes the place of a pool of the same name, here as in the fit check.
		maps.DeleteFunc(part.Pools, func(id string, p pool.Pool) bool {
			return !filter.wants(id, p.Type) || c.clusters[id] != nil
		})
		maps.DeleteFunc(part.ByType, func(poolType string, _ pool.Totals) bool {
			shown := slices.ContainsFunc(slices.Collect(maps.Values(part.Pools)), func(p pool.Pool) bool { return p.Type == poolType })
			return filter.Type != "" && filter.Type != poolType || filter.Clusters != nil && !shown
		})
		for id, described := range part.Pools {
			// Credentials that allow only the overview leave the queues null.
			if listed, _ := read.pools[id].queues(ctx); listed.Missing == "" {
				described.Queues = make([]pool.Queue, len(listed.Queues))
				for i, queue := range listed.Queues {
					described.Queues[i] = aihc.DescribeQueue(queue)
				}
				part.Pools[id] = described
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}
