package session

import (
	"context"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// Copies is how the provider stands to a cluster's PublishedSpecs.
type Copies struct {
	// Publisher is nil for a cluster that is not live.
	*publish.Publisher
	// Writable is false for that, and under publish = false.
	Writable bool
}

// Copies fails for a cluster that the provider does not have, and returns ErrUnknown while that is open.
func (c *Client) Copies(ctx context.Context, cluster string) (Copies, error) {
	block := c.clusters[cluster]
	switch {
	case block == nil:
		_, err := c.Cluster(ctx, cluster)
		return Copies{}, err
	case block.config.Unknown:
		return Copies{}, ErrUnknown
	}
	return Copies{Publisher: block.publisher, Writable: block.publisher != nil && block.config.Publish}, nil
}

// Publishes reports whether an apply writes copies to a cluster. It reads nothing, and returns ErrUnknown while that is open.
func (c *Client) Publishes(cluster string) (bool, error) {
	block := c.clusters[cluster]
	if block == nil && c.config.Unknown.ClusterNames || block != nil && block.config.Unknown {
		return false, ErrUnknown
	}
	return block != nil && block.publisher != nil && block.config.Publish, nil
}

// IsDown reports whether a live cluster as a whole has failed in this run.
func (c *Client) IsDown(cluster string) bool {
	block := c.clusters[cluster]
	return block != nil && block.api != nil && block.api.IsDown()
}

// MayBeOne reports whether two names may stand for the same live cluster. Another configuration can call it anything.
func (c *Client) MayBeOne(cluster, other string) bool {
	a, b := c.clusters[cluster], c.clusters[other]
	if a == nil || b == nil || a.api == nil || b.api == nil {
		return b == nil || b.config.Unknown
	}
	return a.api.Address() == b.api.Address()
}

// Definitions is some CRDs of one cluster.
type Definitions struct {
	Cluster string
	Names   []string
}

// DueDefinitions lists those that are installed or upgraded by a write to the catalog, and by copies to some clusters.
func (c *Client) DueDefinitions(ctx context.Context, copiesOn []string) []Definitions {
	var due []Definitions
	if api := c.API(c.config.CatalogCluster); api != nil {
		due = append(due, Definitions{api.Name(), api.DueDefinitions(ctx, store.Resources()...)})
	}
	forCopies, _ := inParallel(copiesOn, func(cluster string) (Definitions, error) {
		if publishes, _ := c.Publishes(cluster); !publishes {
			return Definitions{}, nil
		}
		return Definitions{cluster, c.API(cluster).DueDefinitions(ctx, publish.Resource)}, nil
	})
	return slices.DeleteFunc(append(due, forCopies...), func(some Definitions) bool { return some.Names == nil })
}
