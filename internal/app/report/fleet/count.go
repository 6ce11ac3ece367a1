package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// counter counts one cluster.
type counter struct {
	*fit.Cluster
	offers *Offers
	sizes  func() []*sizes
	models map[Row]*model
	// isCard has the keys that count cards on any node.
	isCard         map[string]bool
	blocked, other map[Amount]int64
	namespaces     map[string]*Namespace
}

// model is a Row as it is counted.
type model struct {
	Counts
	unoffered, waiting, largest int64
	nodes                       []*fit.Node
}

// Count takes further keys that count cards, and the cluster's pods, running or waiting.
func Count(cluster *fit.Cluster, offers *Offers, cardKeys []string, pods []*inventory.Pod) Fleet {
	c := &counter{
		Cluster:    cluster,
		offers:     offers,
		sizes:      sync.OnceValue(func() []*sizes { return smallestSizes(pods) }),
		models:     map[Row]*model{},
		isCard:     map[string]bool{},
		blocked:    map[Amount]int64{},
		other:      map[Amount]int64{},
		namespaces: map[string]*Namespace{},
	}
	for i := range cluster.Nodes {
		if cluster.Nodes[i].Pool == nil {
			c.countNode(i, cardKeys)
		}
	}
	c.countWaiting(pods)
	f := Fleet{Blockers: sorted(c.blocked), Others: sorted(c.other)}
	for row, counted := range c.models {
		row.Total, row.Unhealthy = counted.Total, counted.Unhealthy
		if cluster.UnreadPods == nil {
			row.Used, row.Free, row.Blocked = &counted.Used, &counted.Free, &counted.Blocked
			row.Waiting, row.Largest = &counted.waiting, &counted.largest
		}
		if offers.byKey != nil {
			row.Unoffered = &counted.unoffered
		}
		f.Rows = append(f.Rows, row)
	}
	slices.SortFunc(f.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.K8sKey, b.K8sKey), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Unit, b.Unit))
	})
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		f.Namespaces = append(f.Namespaces, *c.namespaces[name])
	}
	return f
}

func sorted(counts map[Amount]int64) (amounts []Amount) {
	for amount, count := range counts {
		amount.Count = count
		amounts = append(amounts, amount)
	}
	slices.SortFunc(amounts, func(a, b Amount) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Unit, b.Unit)) })
	return amounts
}

func (c *counter) countNode(i int, cardKeys []string) {
	node, cards := &c.Nodes[i], c.CardsOn(i)
	for _, key := range cardKeys {
		cards = node.WithCard(cards, key)
	}
	for key, supply := range node.Resources {
		isCard := slices.ContainsFunc(cards, func(card fit.Card) bool { return card.Key == key })
		if id := (Amount{Cluster: c.Name, Name: key}); spec.IsExtended(key) && supply.Exists() && !isCard {
			c.other[id] = spec.Add(c.other[id], supply.Capacity)
		}
	}
	for _, card := range fit.Distinct(cards) {
		id := Row{Cluster: c.Name, K8sKey: card.Key, Model: card.Model, Unit: card.Unit()}
		counted, counts := cmp.Or(c.models[id], &model{}), countsOn(node, card)
		c.models[id], c.isCard[card.Key] = counted, true
		if usable := c.usable(i, card.Key, counts.Free); usable == unoffered {
			counted.unoffered += counts.Total
		} else if usable < counts.Free && c.UnreadPods == nil {
			counts.Blocked = counts.Free - usable
			c.blocked[Amount{Cluster: c.Name, Name: blockerOn(node, card), Unit: id.Unit}] += counts.Blocked
		}
		// AIHC reports no slots for pods.
		if _, hasSlots := node.Resources[spec.Pods]; !hasSlots || node.FreeFor(nil) > 0 {
			counted.largest = max(counted.largest, min(counts.Free, cmp.Or(card.MaxPerPod, card.Physical, counts.Free)))
		}
		counted.add(counts)
		counted.nodes = append(counted.nodes, node)
		for _, pod := range node.Pods {
			if held := pod.Takes(card.Key); held > 0 && !node.NotReady {
				c.namespaceOf(pod).hold(held, id.Unit)
			}
		}
	}
}

// countsOn takes every card of a node that is not Ready for unhealthy: its pods are still listed, but nothing shows that they run.
func countsOn(node *fit.Node, card fit.Card) Counts {
	supply := card.Supply
	counts, free := Counts{Total: supply.Capacity}, supply.Free-card.Spent
	if !node.NotReady {
		counts.Used = min(max(supply.Allocatable-free, 0), supply.Capacity)
	}
	if node.IsHealthy() {
		counts.Free = min(max(free, 0), counts.Total-counts.Used)
	}
	counts.Unhealthy = counts.Total - counts.Used - counts.Free
	return counts
}

// usable is the most of a node's free cards that one size would use, or unoffered.
func (c *counter) usable(node int, key string, free int64) int64 {
	switch {
	case c.offers.byKey != nil && c.offers.byKey[key] == nil:
		return unoffered
	case c.offers.byKey != nil:
		return c.offers.byKey[key][node]
	case free == 0:
		return 0
	}
	return usableBy(c.sizes(), &c.Nodes[node], key, free)
}

func (c *counter) namespaceOf(pod *fit.RunningPod) *Namespace {
	if c.namespaces[pod.Namespace] == nil {
		c.namespaces[pod.Namespace] = &Namespace{Cluster: c.Name, Namespace: pod.Namespace}
	}
	return c.namespaces[pod.Namespace]
}

func (n *Namespace) hold(count int64, unit string) {
	if unit == fit.WholeCard {
		n.InUse = spec.Add(n.InUse, count)
	} else {
		n.PartsInUse = spec.Add(n.PartsInUse, count)
	}
}

func (c *counter) countWaiting(pods []*inventory.Pod) {
	type ask struct {
		*inventory.Template
		key string
	}
	selected := map[ask][]Row{}
	for _, pod := range pods {
		for _, cards := range pod.Requests {
			if !pod.WaitsForNode() || cards.Amount == 0 || !c.isCard[cards.Key] && !fit.IsCardKey(cards.Key) {
				continue
			}
			own := ask{pod.Template, cards.Key}
			if _, isKnown := selected[own]; !isKnown {
				selected[own] = c.modelsFor(inventory.ReachOf(pod.Template.Typed().Spec), cards.Key)
			}
			isWhole := selected[own] == nil && !fit.IsPartOfCard(cards.Key)
			for _, row := range selected[own] {
				c.models[row].waiting = spec.Add(c.models[row].waiting, cards.Amount)
				isWhole = isWhole || row.Unit == fit.WholeCard
			}
			if namespace := c.namespaceOf(&pod.RunningPod); isWhole {
				namespace.Waiting = spec.Add(namespace.Waiting, cards.Amount)
			} else {
				namespace.PartsWaiting = spec.Add(namespace.PartsWaiting, cards.Amount)
			}
		}
	}
}

// modelsFor lists those of a key that are on a node which a pod selects.
func (c *counter) modelsFor(reach inventory.Reach, key string) (rows []Row) {
	selects := func(node *fit.Node) bool { return reach.Selects(node.Name, node.Labels) }
	for row, counted := range c.models {
		if row.K8sKey == key && slices.ContainsFunc(counted.nodes, selects) {
			rows = append(rows, row)
		}
	}
	return rows
}
