package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// CheckOffer is the one way in which a spec is checked on a cluster.
func (c *Client) CheckOffer(ctx context.Context, cluster string, offer spec.Offer) (*fit.Result, error) {
	nodes, err := c.clusterFor(ctx, cluster, offer.Scope)
	if err != nil {
		return nil, err
	}
	demand := offer.Demand()
	result := nodes.CheckRequest(fit.Request{Demand: demand, MinInstances: offer.MinInstances, DryRuns: c.clusters[cluster].dryRun(ctx, demand)})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	tflog.Debug(ctx, "Verdict", map[string]any{
		"cluster": cluster, "spec": offer.Accepted.Name, "status": result.Status,
		"max_instances": result.MaxInstances, "available_instances": result.AvailableInstances,
	})
	return result, nil
}

// FailOnVariable stands in for fail_on, with commas between the statuses.
const FailOnVariable = "AIINFRA_FAIL_ON"

// ParseFailOn accepts the statuses that can fail a run.
func ParseFailOn(names []string) (statuses []fit.Status, err error) {
	choices := []string{string(fit.NoFit), string(fit.Degraded), string(fit.Unverified), string(fit.Declared)}
	for _, name := range names {
		if !slices.Contains(choices, name) {
			return nil, fmt.Errorf("%q is not a status to fail on; use any of %s", name, strings.Join(spec.Nearest(name, choices), ", "))
		}
		statuses = append(statuses, fit.Status(name))
	}
	return statuses, nil
}

// RunningPods is the pods of a cluster whose label names each spec. It is nil where the cluster's pods are not known.
func (c *Client) RunningPods(ctx context.Context, cluster string) map[string][]*inventory.Pod {
	block := c.clusters[cluster]
	if block == nil {
		return nil
	}
	bySpec, _ := block.podsBySpec.Get(ctx, func(ctx context.Context) (map[string][]*inventory.Pod, error) {
		objects, err := block.inventory(ctx)
		if err != nil || objects.Pods.Coverage() != inventory.Given || objects.LacksPodLabels {
			return nil, err
		}
		bySpec := map[string][]*inventory.Pod{}
		for i, pod := range objects.Pods.Items {
			if pod.Spec != "" && pod.IsRunning() {
				bySpec[pod.Spec] = append(bySpec[pod.Spec], &objects.Pods.Items[i])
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
