package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// cluster is one cluster block.
type cluster struct {
	config     ClusterConfig
	api        *kube.Client       // nil for a snapshot, and while unknown
	publisher  *publish.Publisher // nil where api is
	objects    lazy.Value[*inventory.Inventory]
	forJobs    lazy.Value[*inventory.Inventory]
	settled    lazy.Value[*settled]
	templates  lazy.Value[*inventory.Inventory]
	checker    lazy.Value[*fit.Cluster]
	podsBySpec lazy.Value[map[string][]*inventory.Pod]
	dryRuns    lazy.Map[string, fit.DryRun]
}

func newCluster(config ClusterConfig) *cluster {
	c := &cluster{config: config}
	if !config.Unknown && config.Snapshot == "" && !config.Planned {
		c.api = kube.NewClient(config.Name, config.Connection)
		c.publisher = publish.New(c.api)
	}
	return c
}

// read gives the kinds that bear on a spec, as the source has them.
func (c *cluster) read(ctx context.Context) (*inventory.Inventory, error) {
	return c.objects.Get(ctx, func(ctx context.Context) (*inventory.Inventory, error) {
		switch {
		case c.config.Unknown:
			return nil, ErrUnknown
		case c.config.Planned:
			return &inventory.Inventory{Planned: true, Registry: c.config.Kinds}, nil
		case c.api != nil:
			return live.Read(ctx, c.api, c.config.Kinds)
		}
		tflog.Debug(ctx, "Snapshot read", map[string]any{"cluster": c.config.Name, "path": c.config.Snapshot})
		objects, err := snapshot.Read(c.config.Snapshot, c.config.Kinds)
		if err != nil {
			return nil, err
		}
		return objects, c.config.checkAge(objects.TakenAt)
	})
}

// readWhole also gives those that bear only on a job.
func (c *cluster) readWhole(ctx context.Context) (*inventory.Inventory, error) {
	return c.forJobs.Get(ctx, func(ctx context.Context) (*inventory.Inventory, error) {
		objects, err := c.read(ctx)
		if err != nil || c.api == nil {
			return objects, err
		}
		return live.WithJobKinds(ctx, c.api, objects)
	})
}

// inventory is the cluster once the changes of its block have been made.
func (c *cluster) inventory(ctx context.Context) (*inventory.Inventory, error) {
	found, err := c.settle(ctx)
	if err != nil {
		return nil, err
	}
	return found.objects, nil
}

// checkAge refuses a snapshot that is too old, or that has no date to tell by.
func (c ClusterConfig) checkAge(takenAt time.Time) error {
	const again = "Save a new one with `kubectl aiinfra snapshot`"
	taken := fmt.Sprintf("the snapshot %s was taken at %s", c.Snapshot, takenAt.Format(time.RFC3339))
	switch age := time.Since(takenAt); {
	case c.MaxSnapshotAge == 0 && c.NeedsRecent && !takenAt.IsZero() && age > 24*time.Hour:
		const why = "more than a day ago, and the question is about what runs now"
		return fmt.Errorf("%s, %s. %s, or allow it with --max-snapshot-age", taken, why, again)
	case c.MaxSnapshotAge == 0:
	case takenAt.IsZero():
		return fmt.Errorf("the dump %s has no date, and one of at most %s is required. %s", c.Snapshot, c.MaxSnapshotAge, again)
	case age > c.MaxSnapshotAge:
		return fmt.Errorf("%s, and one of at most %s is required. %s", taken, c.MaxSnapshotAge, again)
	}
	return nil
}

func (c *cluster) nodes(ctx context.Context) (*fit.Cluster, error) {
	return c.checker.Get(ctx, func(ctx context.Context) (*fit.Cluster, error) {
		found, err := c.settle(ctx)
		if err != nil {
			return nil, err
		}
		return rules.NewCluster(c.config.Name, found.objects, found.settings), nil
	})
}

// inParallel keeps one slow cluster from holding up the reading of the rest.
func inParallel[In, Out any](inputs []In, do func(In) (Out, error)) ([]Out, []error) {
	outputs, errs := make([]Out, len(inputs)), make([]error, len(inputs))
	var group sync.WaitGroup
	for i, input := range inputs {
		group.Go(func() { outputs[i], errs[i] = do(input) })
	}
	group.Wait()
	return outputs, errs
}

// Cluster gives the nodes of a cluster block or of an AIHC pool, to check specs against.
func (c *Client) Cluster(ctx context.Context, name string) (*fit.Cluster, error) {
	return c.clusterFor(ctx, name, spec.Scope{})
}

// clusterFor reads no more than scope needs.
func (c *Client) clusterFor(ctx context.Context, name string, scope spec.Scope) (*fit.Cluster, error) {
	if block := c.clusters[name]; block != nil {
		return block.nodes(ctx)
	}
	read, err := c.readAccounts(ctx)
	switch {
	case err != nil:
		return nil, err
	case read.pools[name] != nil:
		return read.pools[name].nodes(ctx, scope.AIHCQueue != "")
	case read.err != nil:
		return nil, fmt.Errorf("no cluster block is named %q, and the AIHC pools cannot be read: %w", name, read.err)
	case c.config.Unknown.ClusterNames:
		return nil, ErrUnknown
	}
	return nil, NotConfiguredError{c.notConfigured(name, read)}
}

// NotConfiguredError is for a cluster that has no source.
type NotConfiguredError struct{ error }

func (c *Client) notConfigured(name string, read accounts) error {
	for _, overview := range read.overviews {
		for id, pool := range overview.Pools().Pools {
			if pool.Name == name {
				return fmt.Errorf("%q is the display name of an AIHC pool. Use its ID, %q", name, id)
			}
		}
	}
	names := spec.Nearest(name, slices.AppendSeq(slices.Collect(maps.Keys(c.clusters)), maps.Keys(read.pools)))
	if len(names) == 0 {
		return fmt.Errorf("the provider has no clusters. Add a cluster block with name = %q, or an aihc block", name)
	}
	const mostListed = 10
	text := fmt.Sprintf("the provider has no cluster named %q. It has %s", name, strings.Join(names[:min(len(names), mostListed)], ", "))
	if nearest, ok := spec.Misspelt(name, names); ok {
		return fmt.Errorf("%s. Did you mean cluster = %q?", text, nearest)
	}
	return fmt.Errorf("%s. Use one of those, or add a cluster block", text)
}

// Live gives the connection to a cluster, for what a snapshot or a pool cannot stand in for.
func (c *Client) Live(ctx context.Context, name string) (*kube.Client, error) {
	block := c.clusters[name]
	switch {
	case block == nil:
		if _, err := c.Cluster(ctx, name); err != nil {
			return nil, err
		}
	case block.config.Unknown:
		return nil, ErrUnknown
	case block.api != nil:
		return block.api, nil
	}
	return nil, fmt.Errorf(
		"cluster %q is a snapshot, an AIHC pool or only planned, and this needs a live Kubernetes cluster. Give its block config_path or host",
		name,
	)
}

// ByCluster calls do for each cluster's offers, side by side, and joins the results in order. ids is sorted.
func ByCluster[T any](ids []spec.OfferID, do func(cluster string, ids []spec.OfferID) []T) []T {
	var groups [][]spec.OfferID
	for i, id := range ids {
		if i == 0 || id.Cluster != ids[i-1].Cluster {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	results, _ := inParallel(groups, func(ids []spec.OfferID) ([]T, error) { return do(ids[0].Cluster, ids), nil })
	return slices.Concat(results...)
}
