package backend

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// runningPods is the pods of a cluster whose label names each spec. It is nil where the cluster's pods are not known.
func (c *Client) runningPods(ctx context.Context, cluster string) map[string][]*inventory.Pod {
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

// runningPodsOn is a paragraph for each cluster where pods run a spec. Each cluster's pods are named once in a run.
func (c *Client) runningPodsOn(ctx context.Context, specName string, clusters []string) (text string) {
	for _, cluster := range clusters {
		pods := c.runningPods(ctx, cluster)[specName]
		if _, shown := c.impactShown.LoadOrStore(spec.AssociationID(cluster, specName), true); shown || pods == nil {
			continue
		}
		byNamespace := map[string][]string{}
		for _, pod := range pods {
			byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod.Name)
		}
		var lines []string
		for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
			lines = append(lines, namespace+": "+wording.Few(slices.Sorted(slices.Values(byNamespace[namespace]))))
		}
		text += fmt.Sprintf("\n\nOn cluster %q, %s %s it:\n%s", cluster, wording.Counted(len(pods), "running pod"), wording.Agree(len(pods), "uses", "use"), strings.TrimSuffix(wording.Indented(lines), "\n"))
	}
	return text
}

// changeTo says what a change does to an offer's pods, or is empty where it does nothing. A nil next removes the offer.
func changeTo(prior spec.Association, next *spec.Association) string {
	if next == nil {
		return "removed"
	}
	before, after := prior.Demand(), next.Demand()
	before.Scope = after.Scope
	switch {
	case prior.Accepted.IsEnabled() && !next.Accepted.IsEnabled():
		return "disabled"
	case !before.Equal(after):
		return "changed"
	}
	return ""
}

// WarnOfImpact names the running pods of an offer that is resized, disabled or, where next is nil, removed.
func (c *Client) WarnOfImpact(ctx context.Context, cluster string, prior spec.Association, next *spec.Association) *Finding {
	return c.warnOfImpact(ctx, prior.Accepted.Name, changeTo(prior, next), []string{cluster})
}

func (c *Client) warnOfImpact(ctx context.Context, specName, change string, clusters []string) *Finding {
	if change == "" {
		return nil
	}
	pods := c.runningPodsOn(ctx, specName, clusters)
	if pods == "" {
		return nil
	}
	return warning(fmt.Sprintf("Spec %q is %s on %s while pods use it", specName, change, wording.Few(clusters)),
		"Running pods keep their size, and so do those that their workloads make later.%s", pods)
}
