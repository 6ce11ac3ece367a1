package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// oneCluster is the flags that check and explain share.
type oneCluster struct {
	snapshot, kubeconfig, context, catalog, format, namespace string
	timeout, maxAge                                           time.Duration
	tolerate                                                  bool
}

func addOneCluster(flags *pflag.FlagSet, namespaceHelp string) *oneCluster {
	var o oneCluster
	flags.StringVarP(&o.namespace, "namespace", "n", "", namespaceHelp)
	flags.StringVar(&o.snapshot, "snapshot", "", "a snapshot or a kubectl dump, as `[CLUSTER=]FILE`")
	flags.DurationVar(&o.maxAge, "max-snapshot-age", 0, maxAgeHelp)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", kubeconfigHelp)
	flags.StringVar(&o.context, "context", "", contextHelp)
	flags.DurationVar(&o.timeout, "request-timeout", kube.DefaultTimeout, timeoutHelp)
	flags.BoolVar(&o.tolerate, "tolerate-extended-resources", false, tolerateHelp)
	flags.StringVar(
		&o.catalog,
		"catalog",
		"",
		"the `directory` of the catalog that has the cluster's specs (default: those that a live cluster publishes)",
	)
	flags.StringVarP(&o.format, "format", "o", "text", "the `format`: text or json")
	return &o
}

// opened is the cluster that the flags name.
type opened struct {
	client *session.Client
	name   string
	// offered reads its specs once. They are nil where there is no catalog.
	offered func() (map[string]spec.Demand, error)
}

func (o *oneCluster) open(ctx context.Context) (*opened, error) {
	switch {
	case o.snapshot != "" && o.kubeconfig+o.context != "":
		return nil, badUsage("give either --snapshot, or --kubeconfig and --context")
	case o.format != "text" && o.format != "json":
		return nil, badUsage("%q is not a format; use text or json", o.format)
	case o.namespace != "" && spec.CheckNamespace(o.namespace) != nil:
		return nil, usageError{spec.CheckNamespace(o.namespace)}
	}
	config := session.Config{CatalogPath: o.catalog, Clusters: []session.ClusterConfig{{MaxSnapshotAge: o.maxAge}}}
	cluster := &config.Clusters[0]
	cluster.Settings.TolerateExtendedResources = o.tolerate
	if o.snapshot != "" {
		cluster.Name, cluster.Snapshot = splitSource(o.snapshot)
	} else {
		cluster.Connection = connectionTo(o.kubeconfig, o.context, o.timeout)
	}
	found := &opened{}
	found.offered = sync.OnceValues(func() (map[string]spec.Demand, error) { return found.client.Published(ctx, found.name) })
	if o.catalog != "" {
		contents, err := readContents(ctx, &config)
		if err == nil {
			err = nameClusters(config.Clusters, contents)
		}
		if err != nil {
			return nil, err
		}
		found.offered = sync.OnceValues(func() (map[string]spec.Demand, error) {
			return check.Offered(contents, found.name), nil
		})
	}
	cluster.Name = cmp.Or(cluster.Name, o.context, "current context")
	found.client, found.name = session.New(config), cluster.Name
	return found, nil
}

// offeredOrNone is for an answer that says itself where it lacks a spec.
func (o *opened) offeredOrNone() map[string]spec.Demand {
	offered, _ := o.offered()
	return offered
}

// printAs writes a value as JSON, or else its paragraphs. No text of the cluster's can move the terminal's cursor.
func printAs[T any](e Environment, format string, value T, paragraphs []string) error {
	text := strings.Join(paragraphs, "\n\n")
	if format == "json" {
		encoded, _ := json.MarshalIndent(value, "", "  ")
		text = string(encoded)
	}
	_, err := fmt.Fprintln(e.Stdout, report.Printable(text))
	return err
}
