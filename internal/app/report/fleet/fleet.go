// Package fleet counts a cluster's cards as they are used now, and says what keeps the free ones idle.
package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Row is one card model on one cluster.
type Row struct {
	Cluster string `json:"cluster" tfsdk:"cluster"`
	K8sKey  string `json:"k8s_key" tfsdk:"k8s_key"`
	Model   string `json:"model" tfsdk:"model"`
	// Unit is card, or else slice or share.
	Unit string `json:"unit" tfsdk:"unit"`
	Counts
	// Unoffered is nil where the catalog offers no cards on the cluster.
	Unoffered *int64 `json:"unoffered" tfsdk:"unoffered"`
}

// Counts has Total as the sum of the next three. Blocked is a part of Free.
type Counts struct {
	Total     int64 `json:"total" tfsdk:"total"`
	Unhealthy int64 `json:"unhealthy" tfsdk:"unhealthy"`
	Used      int64 `json:"used" tfsdk:"used"`
	Free      int64 `json:"free" tfsdk:"free"`
	Blocked   int64 `json:"blocked" tfsdk:"blocked"`
}

// Add counts more cards.
func (c *Counts) Add(more Counts) {
	c.Total = spec.Add(c.Total, more.Total)
	c.Unhealthy = spec.Add(c.Unhealthy, more.Unhealthy)
	c.Used = spec.Add(c.Used, more.Used)
	c.Free = spec.Add(c.Free, more.Free)
	c.Blocked = spec.Add(c.Blocked, more.Blocked)
}

// Amount is some cards, or some of a resource, under a name.
type Amount struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Count   int64  `json:"count"`
}

// Namespace is the cards that one's pods hold, and those that its waiting pods ask for.
type Namespace struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	InUse     int64  `json:"in_use"`
	Waiting   int64  `json:"waiting"`
}

// Fleet is some clusters.
type Fleet struct {
	Rows []Row `json:"fleet"`
	// Blockers has the blocked cards by what blocks them, the most first.
	Blockers   []Amount    `json:"blockers"`
	Namespaces []Namespace `json:"namespaces"`
	// Others has the extended resources that are not taken for cards.
	Others []Amount `json:"other_resources"`
}

// New is a fleet of no clusters.
func New() Fleet { return Fleet{[]Row{}, []Amount{}, []Namespace{}, []Amount{}} }

// Add takes in more clusters.
func (f *Fleet) Add(more Fleet) {
	f.Rows = append(f.Rows, more.Rows...)
	f.Blockers = append(f.Blockers, more.Blockers...)
	f.Namespaces = append(f.Namespaces, more.Namespaces...)
	f.Others = append(f.Others, more.Others...)
	slices.SortStableFunc(f.Blockers, func(a, b Amount) int { return cmp.Compare(b.Count, a.Count) })
	slices.SortStableFunc(f.Namespaces, func(a, b Namespace) int { return cmp.Compare(b.InUse+b.Waiting, a.InUse+a.Waiting) })
}

// Offers is what a cluster's enabled specs with cards make of each node. The zero Offers has none.
type Offers struct {
	// byKey is by node: the most of the key that one spec would use there now, or unoffered.
	byKey map[string][]int64
	// stranded is by node: the most cards that one spec leaves idle there with no jobs running.
	stranded []int64
}

const unoffered = -1

// Add takes the check of an enabled offer.
func (o *Offers) Add(result *fit.Result) {
	cards, nodes := result.Cards(), len(result.Cluster.Nodes)
	if cards == nil {
		return
	}
	if o.byKey == nil {
		o.byKey, o.stranded = map[string][]int64{}, make([]int64, nodes)
	}
	if o.byKey[cards.Key] == nil {
		o.byKey[cards.Key] = slices.Repeat([]int64{unoffered}, nodes)
	}
	usable := o.byKey[cards.Key]
	strands := result.Status.Passes() && result.StrandedCards > 0
	for node := range nodes {
		counts := result.CountsOn(node)
		if counts[fit.IfHealthy] > 0 {
			usable[node] = max(usable[node], spec.Times(counts[fit.NowAtMost], cards.Amount))
		}
		if strands {
			o.stranded[node] = max(o.stranded[node], spec.Times(counts[fit.CardsAlone]-counts[fit.EmptyAtMost], cards.Amount))
		}
	}
}

// Stranded is the cards left idle if each empty node fills up with the spec that wastes most of it.
func (o *Offers) Stranded() (cards int64) {
	for _, onNode := range o.stranded {
		cards = spec.Add(cards, onNode)
	}
	return cards
}

// counter counts one cluster.
type counter struct {
	*fit.Cluster
	offers *Offers
	sizes  func() map[string][][]fit.Amount
	rows   map[Row]*Row
	// isCard has the keys that count cards on any node.
	isCard           map[string]bool
	blockers, others map[string]int64
}

// Count takes further keys that count cards, and the pods that wait for a node.
func Count(cluster *fit.Cluster, offers *Offers, cardKeys []string, waiting []*fit.RunningPod) Fleet {
	c := &counter{
		Cluster:  cluster,
		offers:   offers,
		rows:     map[Row]*Row{},
		isCard:   map[string]bool{},
		blockers: map[string]int64{},
		others:   map[string]int64{},
	}
	c.sizes = sync.OnceValue(func() map[string][][]fit.Amount { return smallestSizes(cluster.Nodes, waiting) })
	for i := range cluster.Nodes {
		if cluster.Nodes[i].Pool == nil {
			c.countNode(i, cardKeys)
		}
	}
	f := Fleet{Blockers: c.amounts(c.blockers), Others: c.amounts(c.others), Namespaces: c.namespaces(waiting)}
	for _, row := range c.rows {
		f.Rows = append(f.Rows, *row)
	}
	slices.SortFunc(f.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.K8sKey, b.K8sKey), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Unit, b.Unit))
	})
	return f
}

func (c *counter) amounts(byName map[string]int64) (amounts []Amount) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		amounts = append(amounts, Amount{c.Name, name, byName[name]})
	}
	return amounts
}

func (c *counter) countNode(i int, cardKeys []string) {
	node, cards := &c.Nodes[i], c.CardsOn(i)
	for _, key := range cardKeys {
		cards = node.WithCard(cards, key)
	}
	for key, supply := range node.Resources {
		if spec.IsExtended(key) && supply.Exists() && !slices.ContainsFunc(cards, func(card fit.Card) bool { return card.Key == key }) {
			c.others[key] = spec.Add(c.others[key], supply.Capacity)
		}
	}
	// Neuron's further keys count the same chips again.
	for _, card := range slices.CompactFunc(cards, func(a, b fit.Card) bool { return a.Vendor == "AWS" && b.Vendor == "AWS" }) {
		id := Row{Cluster: c.Name, K8sKey: card.Key, Model: card.Model, Unit: card.Unit()}
		supply := card.Supply
		if c.rows[id] == nil {
			c.rows[id], c.isCard[card.Key] = new(id), true
			if c.offers.byKey != nil {
				c.rows[id].Unoffered = new(int64)
			}
		}
		row := c.rows[id]
		counts := Counts{Total: supply.Capacity, Used: min(max(supply.Allocatable-supply.Free, 0), supply.Capacity)}
		if node.IsHealthy() {
			counts.Free = min(max(supply.Free, 0), counts.Total-counts.Used)
		}
		counts.Unhealthy = counts.Total - counts.Used - counts.Free
		if usable := c.usable(i, card.Key, counts.Free); usable == unoffered {
			*row.Unoffered += counts.Total
		} else if counts.Blocked = max(counts.Free-usable, 0); counts.Blocked > 0 {
			c.blockers[blockerOn(node, card)] += counts.Blocked
		}
		row.Add(counts)
	}
}

// usable is the most of a node's free cards that one size would use, or unoffered.
func (c *counter) usable(node int, key string, free int64) (most int64) {
	if c.offers.byKey != nil && c.offers.byKey[key] == nil {
		return unoffered
	}
	if c.offers.byKey != nil {
		return c.offers.byKey[key][node]
	}
	if free == 0 || c.sizes()[key] == nil {
		return free // No size is known, so none is known to be blocked.
	}
	for _, size := range c.sizes()[key] {
		pod := fit.RunningPod{Requests: size}
		most = max(most, spec.Times(c.Nodes[node].FreeFor(size), pod.Takes(key)))
	}
	return most
}

func (c *counter) namespaces(waiting []*fit.RunningPod) (all []Namespace) {
	cardsOf := func(pod *fit.RunningPod) (cards int64) {
		for _, request := range pod.Requests {
			if spec.IsExtended(request.Key) && (c.isCard[request.Key] || fit.IsCardKey(request.Key)) {
				cards = spec.Add(cards, request.Amount)
			}
		}
		return cards
	}
	inUse, asked := spec.Amounts{}, spec.Amounts{}
	for _, node := range c.Nodes {
		for _, pod := range node.Pods {
			if cards := cardsOf(pod); cards > 0 && node.Pool == nil {
				inUse[pod.Namespace] = spec.Add(inUse[pod.Namespace], cards)
			}
		}
	}
	for _, pod := range waiting {
		asked[pod.Namespace] = spec.Add(asked[pod.Namespace], cardsOf(pod))
	}
	for _, name := range inUse.Plus(asked).Positive().Keys() {
		all = append(all, Namespace{c.Name, name, inUse[name], asked[name]})
	}
	return all
}
