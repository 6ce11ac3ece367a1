package suggest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Catalog is what Derive makes of a cluster.
type Catalog struct {
	Metrics []spec.Metric
	Specs   []spec.Spec
	// Notes has a sentence for each reason that the catalog is smaller than its reader may expect.
	Notes []string
}

// Derive gives a metric for each kind of card, and for each count the largest spec that fits and strands nothing.
// It looks at nodes as if all were healthy, so that neither jobs nor a drain change its answer.
func Derive(c *fit.Cluster, counts []int64) Catalog {
	healthy := c.AsNew()
	var catalog Catalog
	taken := map[string]bool{}
	for _, card := range healthy.Cards() {
		metric := spec.Metric{
			Name: uniqueName(metricName(card), taken), K8sKey: card.Key, SelectorKey: card.ModelLabel,
			MaxPerPod: card.MaxPerPod, Vendor: card.Vendor, Model: card.Model,
		}
		if card.Model != "" {
			metric.SelectorValues = []string{card.Model}
		}
		catalog.Metrics = append(catalog.Metrics, metric)
		for _, count := range counts {
			derived := spec.Spec{Name: fmt.Sprintf("%s-%dx", metric.Name, count), AcceleratorCount: count}
			derived.Accelerator = &metric
			nodes := nodesWithCards(healthy, derived.Demand())
			if len(nodes) == 0 {
				continue
			}
			derived.Tolerations = leastTolerations(healthy, nodes)
			size, ok := Largest(healthy.Check(derived.Demand(), 1))
			if !ok {
				catalog.Notes = append(catalog.Notes, derived.Name+" is left out: whatever its size, the nodes run out of pod slots, CPU or memory before cards.")
				continue
			}
			derived.CPU, derived.Memory = spec.Quantity(spec.Readable(spec.CPU, size.CPU)), spec.Quantity(spec.Readable(spec.Memory, size.Memory))
			derived.DisplayName = fmt.Sprintf("%d x %s, %s CPU, %s", count, metric.Name, derived.CPU, derived.Memory)
			catalog.Specs = append(catalog.Specs, derived)
		}
	}
	if catalog.Metrics == nil {
		catalog.Notes = append(catalog.Notes, "No node reports a known kind of accelerator. Check that the device plugin runs, or write the metric yourself.")
	}
	if c.Incomplete {
		catalog.Notes = append(catalog.Notes, c.Caveats...)
	}
	return catalog
}

// nodesWithCards lists the selected nodes that have enough cards for one pod, tainted or not.
func nodesWithCards(c *fit.Cluster, demand spec.Demand) fit.Nodes {
	r := c.Check(demand, 1)
	supply, asked := c.Supply(demand.CardKey), demand.Requests[demand.CardKey]
	return r.Cluster.Where(func(node int) bool {
		return (demand.MaxPerPod == 0 || asked <= demand.MaxPerPod) && !r.Filters[node].Unselected && supply[node].Room >= asked
	})
}

// leastTolerations opens the least tainted of the nodes. Any further taint reserves a node for someone.
func leastTolerations(c *fit.Cluster, nodes fit.Nodes) []string {
	choices := make([][]string, len(nodes))
	for i, node := range nodes {
		choices[i] = spec.FormatTaints(slices.DeleteFunc(slices.Clone(c.Nodes[node].Taints), func(taint corev1.Taint) bool {
			return taint.Effect == corev1.TaintEffectPreferNoSchedule
		}))
	}
	least := slices.MinFunc(choices, func(a, b []string) int { return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b)) })
	if len(least) == 0 {
		return nil
	}
	return least
}

var brandPrefix = regexp.MustCompile(`^(?:(?:nvidia|tesla|geforce|amd|instinct)-)+`)

// metricName is the model, then what the key adds to it: "a100-sxm4-40gb-mig-1g.5gb", "t4-shared".
func metricName(card fit.Card) string {
	domain, resource, _ := strings.Cut(card.Key, "/")
	resource = spec.Slug(strings.Replace(resource, fit.SharedSuffix, "-shared", 1))
	model := brandPrefix.ReplaceAllString(spec.Slug(card.Model), "")
	switch {
	case model == "" && strings.HasPrefix(resource, "gpu"):
		vendor, _, _ := strings.Cut(domain, ".")
		return vendor + "-" + resource
	case model == "":
		return resource
	case card.ModelLabel == "" || strings.Contains(model, resource):
		return model
	}
	return spec.Slug(model + "-" + strings.TrimPrefix(strings.TrimPrefix(resource, "gpu"), "-"))
}

// uniqueName leaves room for the count that a spec's name adds.
func uniqueName(name string, taken map[string]bool) string {
	const longest = 48
	name = spec.Slug(name[:min(len(name), longest)])
	unique := name
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s-%d", name, n)
	}
	taken[unique] = true
	return unique
}
