package session

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// CheckOffer is the one way in which a spec is checked on a cluster.
func (c *Client) CheckOffer(ctx context.Context, cluster string, offer spec.Offer) (*fit.Result, error) {
	nodes, err := c.clusterFor(ctx, cluster, offer.Scope)
	if err != nil {
		return nil, err
	}
	set := fit.PodSetOf(offer.Demand(), offer.MinInstances)
	c.DryRun(ctx, cluster, set)
	result := nodes.Count(set)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if result.Status != fit.Fits && c.MayDependOnUnknownPool(cluster, result) {
		return nil, ErrUnknown
	}
	tflog.Debug(ctx, "Verdict", map[string]any{
		"cluster": cluster, "spec": offer.Accepted.Name, "status": result.Status,
		"max_instances": result.MaxInstances, "available_instances": result.AvailableInstances,
	})
	return result, nil
}

// FailOnVariable stands in for fail_on, with commas between the statuses.
const FailOnVariable = "AIINFRA_FAIL_ON"

// ParseStatuses accepts any of the choices.
func ParseStatuses(names []string, choices []fit.Status) (statuses []fit.Status, err error) {
	known := make([]string, len(choices))
	for i, choice := range choices {
		known[i] = string(choice)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not a status to fail on; use any of %s", name, strings.Join(spec.Nearest(name, known), ", "))
		}
		statuses = append(statuses, fit.Status(name))
	}
	return statuses, nil
}

// These can be failed on like a status, though no check gives them as one.
const (
	// Stranded is an offer that leaves cards idle.
	Stranded fit.Status = "stranded"
	// Shrunk is one that has lost more than a tenth of its max_instances since a baseline.
	Shrunk fit.Status = "shrunk"
)

// OfferFailures are what can fail a plan or a report, and JobFailures what can fail a check.
var (
	OfferFailures = []fit.Status{fit.NoFit, fit.Degraded, fit.Unverified, fit.Declared, Stranded, Shrunk}
	JobFailures   = []fit.Status{fit.NoFit, fit.Degraded, fit.Unverified, fit.Declared, fit.OrderDependent, Shrunk}
)

// FailOnFromEnvironment leaves out the words that are only for other commands, since one variable serves them all.
func FailOnFromEnvironment(choices []fit.Status) ([]fit.Status, error) {
	names := strings.FieldsFunc(os.Getenv(FailOnVariable), func(r rune) bool { return r == ',' || r == ' ' })
	statuses, err := ParseStatuses(names, append(slices.Clip(OfferFailures), fit.OrderDependent))
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", FailOnVariable, err)
	}
	return slices.DeleteFunc(statuses, func(status fit.Status) bool { return !slices.Contains(choices, status) }), nil
}

// RunningPods is the pods of a cluster whose label names each spec. It is nil where the cluster's pods are not known.
func (c *Client) RunningPods(ctx context.Context, cluster string) map[string][]*inventory.Pod {
	block := c.clusters[cluster]
	if block == nil {
		return nil
	}
	bySpec, _ := block.podsBySpec.Get(ctx, func(ctx context.Context) (map[string][]*inventory.Pod, error) {
		objects, err := block.inventory(ctx)
		if err != nil || objects.Pods.Coverage() != inventory.Given || objects.MissingDetail(inventory.PodSpecLabels) != nil {
			return nil, err
		}
		bySpec := map[string][]*inventory.Pod{}
		for _, pod := range objects.Pods.Items {
			if name := pod.Spec(); name != "" && pod.IsRunning() {
				bySpec[name] = append(bySpec[name], pod)
			}
		}
		return bySpec, nil
	})
	return bySpec
}

// UncheckedSteps names what a cluster has that could stop a job, and that an offer with no namespaces leaves out.
func (c *Client) UncheckedSteps(ctx context.Context, cluster string, scope spec.Scope) string {
	block := c.clusters[cluster]
	if block == nil || len(scope.Namespaces) > 0 {
		return ""
	}
	objects, _ := block.inventory(ctx) // The check itself reports a cluster that cannot be read.
	if objects == nil {
		return ""
	}
	kinds := rules.UncheckedSteps(objects, scope)
	if kinds == "" && block.config.DryRun {
		return "webhooks and policies"
	}
	return kinds
}

// ReadFailed reports whether a cluster, or any one kind of its objects, could not be read for a cause that may pass.
func (c *Client) ReadFailed(ctx context.Context, cluster string) bool {
	if _, err := c.Cluster(ctx, cluster); err != nil || c.clusters[cluster] == nil {
		return err != nil
	}
	objects, _ := c.clusters[cluster].inventory(ctx)
	return objects == nil || objects.With(inventory.Failed) != nil
}
