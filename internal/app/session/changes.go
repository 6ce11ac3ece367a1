package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// settled is a cluster once the changes of its block have been made.
type settled struct {
	objects  *inventory.Inventory
	settings rules.Settings
}

func (c *cluster) settle(ctx context.Context) (*settled, error) {
	return c.settled.Get(ctx, func(ctx context.Context) (*settled, error) {
		if c.config.HasUnknownInputs {
			return nil, ErrUnknown
		}
		objects, err := c.read(ctx)

		if err != nil {
			return nil, err
		}
		settings, err := c.settings(ctx)
		if err != nil || c.config.Inputs == nil {
			return &settled{objects, settings}, err
		}
		if objects, err = c.readWhole(ctx); err != nil {
			return nil, err
		}
		whole, err := change.Of(objects, c.config.Inputs)
		if err != nil {
			return nil, err
		}
		after, err := whole.Settle(objects, c.builder(settings))
		if err != nil {
			return nil, err
		}
		settings.Pools = whole.PoolsAfter
		settings.Findings, settings.Caveats = after.Findings, after.Caveats
		return &settled{after.Inventory, settings}, nil
	})
}

// settings has the saved nodes of node_templates.
func (c *cluster) settings(ctx context.Context) (rules.Settings, error) {
	settings := c.config.Settings
	if c.config.NodeTemplates == "" {
		return settings, nil
	}
	saved, err := c.templates.Get(ctx, func(context.Context) (*inventory.Inventory, error) {
		return snapshot.Read(c.config.NodeTemplates, nil)
	})
	if err != nil {
		return settings, fmt.Errorf("node_templates: %w", err)
	}
	settings.Templates = saved.NodesWithPods()
	return settings, nil
}

func (c *cluster) builder(settings rules.Settings) change.Builder {
	return func(objects *inventory.Inventory, pools []fit.Pool) *fit.Cluster {
		own := settings
		own.Pools = slices.Concat(own.Pools, pools)
		return rules.NewCluster(c.config.Name, objects, own)
	}
}

// Source is a cluster with all its kinds, for a question about jobs.
type Source struct {
	// Objects is empty for an AIHC pool.
	Objects *inventory.Inventory
	// Inputs are the changes of its block that Objects does not have yet.
	Inputs []change.Input
	Build  change.Builder
	// DryRun asks the API server about a set's pod, if the cluster is to be asked.
	DryRun func(*fit.PodSet)
}

// Source gives the cluster as it is, before the changes of its block.
func (c *Client) Source(ctx context.Context, name string) (*Source, error) {
	source := &Source{DryRun: func(set *fit.PodSet) { c.DryRun(ctx, name, set) }}
	block := c.clusters[name]
	if block == nil {
		pool, err := c.clusterFor(ctx, name, spec.Scope{AIHCQueue: "any"})
		source.Objects = &inventory.Inventory{}
		source.Build = func(*inventory.Inventory, []fit.Pool) *fit.Cluster { return pool }
		return source, err
	}
	if block.config.HasUnknownInputs {
		return nil, ErrUnknown
	}
	objects, err := block.readWhole(ctx)

	if err != nil {
		return nil, err
	}
	settings, err := block.settings(ctx)
	source.Objects, source.Inputs, source.Build = objects, block.config.Inputs, block.builder(settings)
	return source, err
}

// SettledSource gives the cluster once those changes have been made.
func (c *Client) SettledSource(ctx context.Context, name string) (*Source, error) {
	source, err := c.Source(ctx, name)
	if err != nil || source.Inputs == nil {
		return source, err
	}
	block := c.clusters[name]
	found, err := block.settle(ctx)
	if err != nil {
		return nil, err
	}
	source.Objects, source.Inputs, source.Build = found.objects, nil, block.builder(found.settings)
	return source, nil
}
