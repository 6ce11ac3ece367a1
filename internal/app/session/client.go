// Package session finds the catalog, the clusters and the clouds of a configuration, and reads each once per run.
package session

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/eflo"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// ErrUnknown is returned for anything that needs a part of the configuration that is known only at apply.
var ErrUnknown = errors.New("the provider's configuration for it is not known until apply")

// Config is the provider block.
type Config struct {
	CatalogPath    string
	CatalogCluster string
	// FailOn has the statuses that fail a plan on any enabled offer.
	FailOn   []fit.Status
	Clusters []ClusterConfig
	AIHC     []cloudapi.Config
	Eflo     *cloudapi.Config
	Kinds    kinds.Registry

	Unknown UnknownParts
}

// UnknownParts marks what must not be used, nor replaced with a default, in this run.
type UnknownParts struct {
	Catalog bool
	// ClusterNames means that there may be clusters beyond Clusters and the pools of AIHC.
	ClusterNames bool
	Eflo         bool
}

// ClusterConfig is one cluster block.
type ClusterConfig struct {
	Name    string
	Unknown bool
	// Snapshot is empty for a live cluster.
	Snapshot   string
	Connection kube.Connection
	Publish    bool
	// Planned is set for a cluster that has neither a snapshot nor a connection.
	Planned bool
	DryRun  bool
	// Inputs are the changes that count as made: exclude_nodes, planned, or a plan.
	Inputs []change.Input
	// HasUnknownInputs is set while one of those is not known until apply.
	HasUnknownInputs bool
	Kinds            kinds.Registry

	NodeTemplates string
	Settings      rules.Settings
	// UnknownPools has the size of each node_pool that is not known until apply, or nil where that is not known either.
	// They are not in Settings.
	UnknownPools []spec.Amounts
	// MaxSnapshotAge is 0 where any age will do.
	MaxSnapshotAge time.Duration
	// NeedsRecent is set for a question about what runs now. Unless MaxSnapshotAge says otherwise, a dated snapshot may then be a day old.
	NeedsRecent bool
}

// MayDependOnUnknownPool reports whether a node_pool that is not known until apply could change a result.
func (c *Client) MayDependOnUnknownPool(cluster string, result *fit.Result) bool {
	return c.HasUnknownPools(cluster) && slices.ContainsFunc(c.clusters[cluster].config.UnknownPools, func(size spec.Amounts) bool {
		lacking := result.Pod.Requests.Minus(size)
		delete(lacking, spec.EphemeralStorage) // A machine's size need not give its disk.
		return size == nil || len(lacking) == 0
	})
}

// Client lives as long as one provider process, which is one plan or one apply. It is safe for concurrent use.
type Client struct {
	config   Config
	clusters map[string]*cluster
	catalog  *store.Catalog // nil while unknown
	accounts lazy.Value[accounts]
	plans    func() (eflo.PlanReader, error)
}

// New connects to nothing and reads nothing. CatalogCluster must name a live cluster, or be unknown.
func New(config Config) *Client {
	c := &Client{config: config, clusters: map[string]*cluster{}}
	for _, block := range config.Clusters {
		c.clusters[block.Name] = newCluster(block)
	}
	switch home := c.clusters[config.CatalogCluster]; {
	case config.Unknown.Catalog:
	case config.CatalogCluster == "":
		c.catalog = store.New(store.InDirectory(config.CatalogPath))
	case home != nil && home.api != nil:
		c.catalog = store.New(store.InCluster(home.api))
	}
	c.plans = sync.OnceValues(func() (eflo.PlanReader, error) {
		switch {
		case config.Unknown.Eflo:
			return nil, ErrUnknown
		case config.Eflo == nil:
			return nil, errors.New("the provider has no eflo block. Add one, with a region or a snapshot")
		}
		return eflo.Open(*config.Eflo, cloudapi.DefaultPatience)
	})
	return c
}

// Plans is the source of experiment plans.
func (c *Client) Plans() (eflo.PlanReader, error) { return c.plans() }

// FailOn is the statuses that fail a plan on any enabled offer.
func (c *Client) FailOn() []fit.Status { return c.config.FailOn }

// Kinds has those that the user has declared too.
func (c *Client) Kinds() kinds.Registry { return c.config.Kinds }
