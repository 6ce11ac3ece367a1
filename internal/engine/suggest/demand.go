package suggest

import (
	"cmp"
	"math"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Need is Count pods of one size.
type Need struct {
	Shape
	Count int64
}

// Shape is the size of a pod or of a spec.
type Shape struct {
	// Key is empty where any whole card serves, and Model where any of that key does. Both are empty with no cards.
	Key, Model         string
	Cards, CPU, Memory int64
}

// holds reports whether a spec of this shape holds a pod. Pods with and without cards never share one.
func (s Shape) holds(pod Shape) bool {
	if pod.Cards > s.Cards || pod.CPU > s.CPU || pod.Memory > s.Memory || pod.Cards == 0 && s.Cards > 0 {
		return false
	}
	return (pod.Key == s.Key || pod.Key == "" && !fit.IsPartOfCard(s.Key)) && (pod.Model == "" || pod.Model == s.Model)
}

func (s Shape) compare(other Shape) int {
	return cmp.Or(
		cmp.Compare(s.Cards, other.Cards), cmp.Compare(s.CPU, other.CPU), cmp.Compare(s.Memory, other.Memory),
		cmp.Compare(s.Key, other.Key), cmp.Compare(s.Model, other.Model),
	)
}

// ShapeOf is that of a spec.
func ShapeOf(demand spec.Demand) Shape {
	requests := demand.Requests
	return Shape{
		Key:    demand.CardKey,
		Model:  cmp.Or(demand.CardModels...),
		Cards:  requests[demand.CardKey],
		CPU:    requests[spec.CPU],
		Memory: requests[spec.Memory],
	}
}

// DemandOf is a cluster's job pods, running or waiting. cardKeys count cards, beside those that the cluster knows to.
func DemandOf(c *fit.Cluster, waiting []*fit.RunningPod, cardKeys []string) (needs []Need) {
	index := map[Shape]int{}
	add := func(pod *fit.RunningPod) {
		shape := Shape{CPU: pod.Takes(spec.CPU), Memory: pod.Takes(spec.Memory)}
		for _, request := range pod.Requests {
			key := request.Key
			if spec.IsExtended(key) && request.Amount > 0 &&
				(fit.IsCardKey(key) || slices.Contains(c.CardKeys, key) || slices.Contains(cardKeys, key)) {
				shape.Key, shape.Cards = key, request.Amount
			}
		}
		if pod.Lifetime == fit.System || shape == (Shape{}) {
			return
		}
		if _, known := index[shape]; !known {
			index[shape] = len(needs)
			needs = append(needs, Need{Shape: shape})
		}
		needs[index[shape]].Count++
	}
	for _, node := range c.Nodes {
		for _, pod := range node.Pods {
			add(pod)
		}
	}
	for _, pod := range waiting {
		add(pod)
	}
	return needs
}

// totals is a cluster's allocatable.
type totals struct{ cards, cpu, memory float64 }

// totalsOf takes one node of each pool where the cluster has no others with that resource.
func totalsOf(c *fit.Cluster, cardKeys []string) totals {
	var existing, declared totals
	for _, i := range c.Where(c.IsChosen) {
		node, sum, cards := &c.Nodes[i], &existing, c.CardsOn(i)
		if node.Pool != nil {
			sum = &declared
		}
		for _, key := range cardKeys {
			cards = node.WithCard(cards, key)
		}
		for _, card := range cards {
			sum.cards += float64(card.Supply.Allocatable)
		}
		sum.cpu += float64(node.Resources[spec.CPU].Allocatable)
		sum.memory += float64(node.Resources[spec.Memory].Allocatable)
	}
	return totals{
		cmp.Or(existing.cards, declared.cards, 1),
		cmp.Or(existing.cpu, declared.cpu, 1),
		cmp.Or(existing.memory, declared.memory, 1),
	}
}

// share is a shape's cards, CPU and memory, each as a part of the cluster's, added up.
func (t totals) share(s Shape) float64 {
	return float64(s.Cards)/t.cards + float64(s.CPU)/t.cpu + float64(s.Memory)/t.memory
}

// Coverage is how well some specs serve a demand. Both figures are nil where there are no pods to go by.
type Coverage struct {
	// Covered is the part of the pods that some spec holds.
	Covered *float64 `json:"covered" tfsdk:"covered"`
	// Padding is the shares of the specs that they take, over their own, less 1.
	Padding *float64 `json:"padding" tfsdk:"padding"`
}

// Cover gives each pod the smallest spec that holds it.
func Cover(c *fit.Cluster, specs []Shape, needs []Need) Coverage {
	var keys []string
	for _, s := range specs {
		keys = append(keys, s.Key)
	}
	return totalsOf(c, slices.Compact(keys)).cover(specs, needs, func(int, Need) {})
}

// cover tells take the index of each need's spec, which is negative for none.
func (t totals) cover(specs []Shape, needs []Need, take func(spec int, need Need)) (coverage Coverage) {
	var all int64
	var found score
	for _, need := range needs {
		best := -1
		for i, s := range specs {
			if s.holds(need.Shape) && (best < 0 || t.share(s) < t.share(specs[best])) {
				best = i
			}
		}
		all += need.Count
		take(best, need)
		if best >= 0 {
			found.add(score{need.Count, float64(need.Count) * t.share(specs[best]), float64(need.Count) * t.share(need.Shape)})
		}
	}
	rounded := func(part float64) *float64 { return new(math.Floor(part*1e6+1e-6) / 1e6) }
	if all > 0 {
		coverage.Covered = rounded(float64(found.pods) / float64(all))
	}
	if found.own > 0 {
		coverage.Padding = rounded(found.taken/found.own - 1)
	}
	return coverage
}

// score is the pods that are covered, the shares of the specs that they take, and their own.
type score struct {
	pods       int64
	taken, own float64
}

func (s *score) add(more score) {
	*s = score{s.pods + more.pods, s.taken + more.taken, s.own + more.own}
}

// beats first covers more pods, and then has less padding.
func (s score) beats(other score) bool {
	const rounding = 1 - 1e-12
	return s.pods > other.pods || s.pods == other.pods && s.taken*other.own < other.taken*s.own*rounding
}
