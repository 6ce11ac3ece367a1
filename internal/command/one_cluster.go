package command

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

// oneCluster is the flags that check and explain share.
type oneCluster struct {
	snapshot, context, catalog, namespace string
	settings                              *clusterFlags
	connection                            *connectionFlags
	// needsRecent is session.ClusterConfig's.
	needsRecent bool
}

func addOneCluster(flags *pflag.FlagSet, namespaceHelp string) *oneCluster {
	o := &oneCluster{}
	flags.StringVarP(&o.namespace, "namespace", "n", "", namespaceHelp+" (default: the context's)")
	flags.StringVar(&o.snapshot, "snapshot", "", "a snapshot or a kubectl dump, as `[CLUSTER=]FILE`")
	flags.StringVar(&o.catalog, "catalog", "", "the `directory` of the catalog with the cluster's specs (default: those that it publishes)")
	o.settings = addClusterFlags(flags)
	flags.StringVar(&o.context, "context", "", "a context, as `[CLUSTER=]NAME` (default: the current one)")
	o.connection = addConnection(flags)
	return o
}

// opened is the cluster that the flags name.
type opened struct {
	client *session.Client
	name   string
	// namespace is that of -n, or else of the context.
	namespace string
	kinds     kinds.Registry
	// offers reads them once. They are nil where there is no catalog.
	offers func() (spec.Promises, error)
}

func (o *oneCluster) open(ctx context.Context, stdin io.Reader) (*opened, error) {
	switch {
	case o.snapshot != "" && (o.context != "" || o.connection.namesACluster()):
		return nil, badUsage("give either --snapshot, or --kubeconfig and --context")
	case o.namespace != "" && spec.CheckNamespace(o.namespace) != nil:
		return nil, usageError{spec.CheckNamespace(o.namespace)}
	}
	settings, err := o.settings.config(stdin)
	if err != nil {
		return nil, err
	}
	config := session.Config{CatalogPath: o.catalog, Clusters: []session.ClusterConfig{settings}}
	cluster := &config.Clusters[0]
	cluster.NeedsRecent = cluster.NeedsRecent || o.needsRecent
	found := &opened{namespace: o.namespace, kinds: settings.Kinds}
	if o.snapshot != "" {
		cluster.Name, cluster.Snapshot = splitSource(o.snapshot)
	} else {
		name, contextName := splitSource(o.context)
		cluster.Name, cluster.Connection = name, o.connection.to(contextName)
		_, namespace := cluster.Connection.Context()
		found.namespace = cmp.Or(o.namespace, namespace)
	}
	found.namespace = cmp.Or(found.namespace, metav1.NamespaceDefault)
	found.offers = sync.OnceValues(func() (spec.Promises, error) { return found.client.Published(ctx, found.name) })
	if plan := &o.settings.plan; o.catalog != "" || len(plan.offers.After) > 0 {
		contents := store.NewContents()
		if o.catalog != "" {
			if contents, err = readContents(ctx, &config); err != nil {
				return nil, err
			}
		}
		plan.applyTo(contents)
		if err := nameClusters(config.Clusters, contents); err != nil {
			return nil, err
		}

		found.offers = func() (spec.Promises, error) { return check.OffersOf(contents, found.name), nil }
	}
	cluster.Name = cmp.Or(cluster.Name, nameOf(*cluster))
	found.client, found.name = session.New(config), cluster.Name
	return found, nil
}

// offeredOrNone is for an answer that says itself where it lacks a spec.
func (o *opened) offeredOrNone() map[string]spec.Demand {
	offers, _ := o.offers()
	return offers.Demands()
}
