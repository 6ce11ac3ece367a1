package suggest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Catalog is what Derive makes of a cluster.
type Catalog struct {
	Metrics []spec.Metric
	Specs   []spec.Spec
	// Notes has a sentence for each reason that the catalog is smaller than its reader may expect.
	Notes []string
	// Remarks are about the sizes, and deserve no warning.
	Remarks []string
}

// Derive gives a metric for each kind of card, and for each count the largest spec that fits and strands nothing.
// It looks at nodes as if all were healthy, so that neither jobs nor a drain change its answer.
func Derive(c *fit.Cluster, counts []int64) Catalog {
	healthy := c.AsNew()
	var catalog Catalog
	taken := map[string]bool{}
	for _, card := range healthy.Cards() {
		template := templateOf(card, taken)
		metric := *template.Accelerator
		catalog.Metrics = append(catalog.Metrics, metric)
		for _, count := range counts {
			derived := template
			derived.Name = fmt.Sprintf("%s-%dx", metric.Name, count)
			derived.AcceleratorCount = spec.Times(count, max(card.Whole, 1))
			nodes := nodesWithCards(healthy, derived.Demand())
			if len(nodes) == 0 || derived.AcceleratorCount > spec.MaxCount {
				continue
			}
			derived.Tolerations = leastTolerations(healthy, nodes)
			result := healthy.Check(derived.Demand(), 1)
			size, note := sizeFor(result)
			if shrunk := shrunkBy(result); note == "" && shrunk != "" && !slices.Contains(catalog.Remarks, metric.Name+shrunk) {
				catalog.Remarks = append(catalog.Remarks, metric.Name+shrunk)
			}
			if note != "" {
				catalog.Notes = append(catalog.Notes, derived.Name+" "+note)
			}
			if size == (Size{}) {
				continue
			}
			derived.CPU = spec.Quantity(spec.Readable(spec.CPU, size.CPU))
			derived.Memory = spec.Quantity(spec.Readable(spec.Memory, size.Memory))
			derived.DisplayName = fmt.Sprintf("%d x %s, %s CPU, %s", count, metric.Name, derived.CPU, derived.Memory)
			catalog.Specs = append(catalog.Specs, derived)
		}
	}
	if catalog.Metrics == nil {
		catalog.Notes = append(
			catalog.Notes,
			"No node reports a known kind of accelerator. Check that the device plugin runs, or write the metric yourself.",
		)
	}
	if c.UnreadPods != nil {
		catalog.Notes = append(catalog.Notes, "DaemonSet overhead was not counted. "+c.UnreadPods.String())
	}
	return catalog
}

// templateOf is a spec of one such card, with a new metric, and no size.
func templateOf(card fit.Card, taken map[string]bool) spec.Spec {
	metric := &spec.Metric{
		Name: uniqueName(metricName(card), taken), K8sKey: card.Key, SelectorKey: card.ModelLabel,
		MaxPerPod: card.MaxPerPod, Vendor: card.Vendor, Model: card.Model,
	}
	if card.Model != "" {
		metric.SelectorValues = []string{card.Model}
	}
	template := spec.Spec{Name: metric.Name, AcceleratorCount: max(card.Whole, 1)}
	template.Accelerator = metric
	if card.Scheduler != "" {
		template.SchedulerName = &card.Scheduler
	}
	if card.SelectorKey != "" {
		template.NodeSelector = map[string]string{card.SelectorKey: card.SelectorValue}
	}
	return template
}

// shrunkBy names the nodes that give each card less than three quarters of what the median node does. It may be empty.
func shrunkBy(r *fit.Result) string {
	pods := slots(r)
	nodes := r.Cluster.Where(func(node int) bool { return pods[node] > 0 })
	for _, key := range []string{spec.CPU, spec.Memory} {
		share := func(node int) int64 { return r.Cluster.Supply(key)[node].Room / pods[node] }
		sorted := slices.SortedFunc(slices.Values(nodes), func(a, b int) int { return cmp.Compare(share(a), share(b)) })
		if small := nodes.Where(func(node int) bool { return share(node) < share(sorted[len(sorted)/2])/4*3 }); len(small) > 0 {
			return fmt.Sprintf(" has smaller specs because of %s, with much less %s for each card than most of its nodes. "+
				"Leave such nodes out with exclude_nodes, or set max_specs.", wording.Few(r.Cluster.Names(small)), key)
		}
	}
	return ""
}

// sizeFor is zero where the note says that there is no size.
func sizeFor(r *fit.Result) (size Size, note string) {
	size, ok := Largest(r)
	if !ok {
		size, ok = EvenShare(r)
		resized := Resized(r, size)
		withSlotsLeft := r.Cluster.Where(func(node int) bool {
			return r.Filters[node].Usable() && resized.Strands(node) &&
				resized.Resources.PodsThatFit(node, fit.Empty) < r.Cluster.Supply(spec.Pods)[node].Room
		})
		if !ok || withSlotsLeft != nil || r.Cluster.CardsOnly || !resized.Status.Passes() {
			return Size{}, "is left out: whatever its size, the nodes run out of CPU or memory before cards."
		}
		note = "cannot use every card or share: the nodes run out of pod slots first. Raise their maxPods."
	}
	// Where a node has several kinds of NVIDIA's slices or cards, each gets its part, so that they run side by side.
	cpu := r.Cluster.Supply(spec.CPU)
	memory := r.Cluster.Supply(spec.Memory)
	for node, pods := range slots(r) {
		var own, all float64
		for _, card := range r.Cluster.Nodes[node].ReportedCards() {
			part := weight(card)
			all += part
			if card.Key == r.Demand.CardKey {
				own = part
			}
		}
		if part := own / all / float64(pods); pods > 0 && own > 0 && own < all {
			within := func(key string, room, asked int64) int64 {
				return min(
					asked,
					max(
						spec.RoundedDown(key, int64(float64(room)*part)-r.Pod.Overhead(key)),
						map[string]int64{spec.CPU: 1, spec.Memory: spec.Mi}[key],
					),
				)
			}
			size = Size{within(spec.CPU, cpu[node].Room, size.CPU), within(spec.Memory, memory[node].Room, size.Memory)}
		}
	}
	return size, note
}

var migSlices = regexp.MustCompile(`^` + fit.MIGPrefix + `(?:(\d)c\.)?(\d)g`)

// weight is how many sevenths of a card a node has of one kind. It is 0 for another vendor's, whose keys may count the same chips.
func weight(card fit.Card) float64 {
	const slicesInCard = 7
	if parts := migSlices.FindStringSubmatch(card.Key); parts != nil {
		return float64(cmp.Or(parts[1], parts[2])[0]-'0') * float64(card.Supply.Capacity)
	}
	if strings.HasPrefix(card.Key, fit.NVIDIACard) {
		return slicesInCard * float64(cmp.Or(card.Physical, card.Supply.Capacity))
	}
	return 0
}

// nodesWithCards lists the selected nodes that have enough cards for one pod, tainted or not.
func nodesWithCards(c *fit.Cluster, demand spec.Demand) fit.Nodes {
	r := c.Check(demand, 1)
	return r.Cluster.Where(func(node int) bool {
		cards := r.Cards()
		isWithinShares := demand.MaxPerPod == 0 || demand.Requests[demand.CardKey] <= demand.MaxPerPod
		hasCards := cards.PodsThatFit(node, fit.Empty) > 0 && (cards.Supply[node].Exists() || !cards.Unverified(node))
		return c.IsChosen(node) && isWithinShares && hasCards && !r.Filters[node].Unselected && !r.Resources.Refused(node)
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
	if card.SelectorValue != "" {
		return spec.Slug(card.Model + "-" + card.SelectorValue)
	}
	resource = spec.Slug(strings.Replace(resource, fit.SharedSuffix, "-shared", 1))
	model := brandPrefix.ReplaceAllString(spec.Slug(card.Model), "")
	switch {
	case model == "" && strings.HasPrefix(resource, "gpu") && domain != "deviceclass.resource.kubernetes.io":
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
