// Package vgpu counts shared cards one by one, as HAMi and Volcano's vGPU plugin hand them out.
// Its rules were read from their source. Neither was run.
package vgpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// HAMiScheduler is the scheduler that HAMi's webhook gives a pod.
const HAMiScheduler = "hami-scheduler"

const (
	hamiPercentage = "nvidia.com/gpumem-percentage"
	hamiMemory     = "nvidia.com/gpumem"
	hamiCores      = "nvidia.com/gpucores"
)

// The annotations in which each lists a node's cards.
const (
	HAMiRegister    = "hami.io/node-nvidia-register"
	VolcanoRegister = "volcano.sh/node-vgpu-register"
)

// AsksHAMi reports whether some requests have one of HAMi's keys.
func AsksHAMi(requests spec.Amounts) bool {
	return requests[fit.NVIDIACard]+requests[hamiMemory]+requests[hamiPercentage]+requests[hamiCores] > 0
}

// wholeCard is 100 percent, of cores or of memory.
const wholeCard = 100

// Scheduler is one of the two. It is a fit.Divider.
type Scheduler struct {
	name, annotation                             string
	countKey, memoryKey, percentageKey, coresKey string
	parse                                        func(string) ([]card, error)
	schedulerName                                string
	isVolcano                                    bool

	// A node that is changed for a what-if is a copy, so its address tells them apart.
	nodes lazy.Memo[*fit.Node, *nodeCards]
}

// HAMi is the allocator for nodes that have its register of NVIDIA cards.
func HAMi() *Scheduler {
	return &Scheduler{
		name: "HAMi", annotation: HAMiRegister, parse: parseHAMi, schedulerName: HAMiScheduler,
		countKey: fit.NVIDIACard, memoryKey: hamiMemory, percentageKey: hamiPercentage, coresKey: hamiCores,
	}
}

// Volcano is the allocator for nodes that have its register of vGPUs.
func Volcano() *Scheduler {
	return &Scheduler{
		name:          "Volcano",
		annotation:    VolcanoRegister,
		parse:         parseVolcano,
		schedulerName: spec.VolcanoScheduler,
		isVolcano:     true,
		countKey:      "volcano.sh/vgpu-number",
		memoryKey:     "volcano.sh/vgpu-memory",
		percentageKey: "volcano.sh/vgpu-memory-percentage",
		coresKey:      "volcano.sh/vgpu-cores",
	}
}

// Owns is true for its keys, on a node that it has registered.
func (s *Scheduler) Owns(node *fit.Node, key string) bool {
	_, registered := node.Annotations[s.annotation]
	return registered &&
		(key == s.countKey || key == s.memoryKey || key == s.percentageKey || key == s.coresKey || key == "nvidia.com/priority" && !s.isVolcano)
}

// load is what pods hold of one card.
type load struct{ pods, memory, cores int64 }

type loadedCard struct {
	card
	kept, now load
}

type nodeCards struct {
	cards []loadedCard
	// fault says why they cannot be counted.
	fault string
}

func (s *Scheduler) cardsOf(node *fit.Node) *nodeCards {
	return s.nodes.Get(node, func() *nodeCards { return s.read(node) })
}

func (s *Scheduler) read(node *fit.Node) *nodeCards {
	cards, err := s.parse(node.Annotations[s.annotation])
	if err != nil {
		return &nodeCards{fault: fmt.Sprintf("its annotation %s cannot be used: %v", s.annotation, err)}
	}
	found := &nodeCards{cards: make([]loadedCard, len(cards))}
	cordoned := strings.FieldsFunc(node.Annotations["hami.io/device-cordon"], func(r rune) bool { return r == ',' || r == ' ' })
	for i, c := range cards {
		found.cards[i].card = c
		found.cards[i].Healthy = c.Healthy && (s.isVolcano || !slices.Contains(cordoned, c.ID))
	}
	for _, pod := range node.Pods {
		shares, err := parseShares(pod.SharedCards)
		if err != nil {
			return &nodeCards{
				fault: fmt.Sprintf(
					"the annotation in which its pod %s/%s lists its cards cannot be used: %v",
					pod.Namespace,
					pod.Name,
					err,
				),
			}
		}
		for _, held := range shares {
			if i := slices.IndexFunc(cards, func(c card) bool { return c.ID == held.id }); i >= 0 {
				found.cards[i].now.add(held)
				if node.Horizon.Keeps(pod) {
					found.cards[i].kept.add(held)
				}
			}
		}
	}
	return found
}

func (l *load) add(held share) { *l = load{l.pods + 1, l.memory + held.memory, l.cores + held.cores} }

// ask is what a pod wants of each of its cards.
type ask struct {
	cards, memory, percentage, cores int64
	// types and otherTypes are HAMi's lists of the models to use, and not to use.
	types, otherTypes string
}

// takes matches any part of a model, in any case.
func (a ask) takes(c card) bool {
	if a.types == "" && a.otherTypes == "" {
		return true
	}
	lists := func(entries string) bool {
		return slices.ContainsFunc(strings.Split(strings.ToUpper(entries), ","), func(entry string) bool {
			return strings.Contains(strings.ToUpper(c.Model), entry)
		})
	}
	return lists(a.types) && (a.otherTypes == "" || !lists(a.otherTypes))
}

func (s *Scheduler) askOf(pod *fit.Pod) ask {
	requests := pod.Own
	a := ask{
		cards:      max(requests[s.countKey], 1),
		memory:     requests[s.memoryKey],
		percentage: requests[s.percentageKey],
		cores:      requests[s.coresKey],
	}
	if !s.isVolcano {
		a.cores = min(a.cores, wholeCard)
		a.types = pod.Annotations["nvidia.com/use-gputype"]
		a.otherTypes = pod.Annotations["nvidia.com/nouse-gputype"]
	}
	switch {
	case a.memory > 0 && (a.percentage == 0 || !s.isVolcano):
		a.percentage = 0
	case a.percentage == 0:
		a.percentage = wholeCard
	}
	if a.percentage == wholeCard && a.cores == 0 && !s.isVolcano {
		a.cores = wholeCard
	}
	return a
}

func (a ask) memoryOn(c card) int64 {
	if a.percentage > 0 {
		return spec.Times(c.Memory, a.percentage) / wholeCard
	}
	return a.memory
}

// podsOn is how many more pods one card takes.
func (a ask) podsOn(c card, held load) int64 {
	pods, freeCores := c.Splits-held.pods, c.Cores-held.cores
	if memory := a.memoryOn(c); memory > 0 {
		pods = min(pods, (c.Memory-held.memory)/memory)
	}
	switch {
	case a.cores == wholeCard && c.Cores == wholeCard && held.pods > 0, freeCores <= 0 && c.Cores > 0, !a.takes(c):
		return 0
	case a.cores > 0:
		pods = min(pods, freeCores/a.cores)
	}
	return max(pods, 0)
}

// pods is the most that the cards hold when each needs a.cards different ones. A card serves each pod at most once.
func (a ask) pods(cards []loadedCard, on func(*loadedCard) int64) int64 {
	room := make([]int64, 0, 16)
	for i := range cards {
		room = append(room, on(&cards[i]))
	}
	return search.MostOnDistinct(room, a.cards)
}

// missingKey is one that Volcano looks for in the node's allocatable and does not find. It may be empty.
func (s *Scheduler) missingKey(node *fit.Node, pod *fit.Pod) string {
	for _, key := range []string{s.countKey, s.memoryKey, s.coresKey, s.percentageKey} {
		if s.isVolcano && node.Resources[key].Allocatable == 0 && (key != s.percentageKey || pod.Own[key] > 0) {
			return key
		}
	}
	return ""
}

// Count goes card by card.
func (s *Scheduler) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	found, a := s.cardsOf(node), s.askOf(pod)
	// The kubelet still counts the splits.
	bound := node.ByAllocatable(s.countKey, a.cards)
	switch {
	case pod.Spec.SchedulerName != s.schedulerName:
		return fit.Allocation{FailsAfterBinding: s.isVolcano || pod.Own[s.memoryKey]+pod.Own[s.percentageKey]+pod.Own[s.coresKey] == 0}
	case s.missingKey(node, pod) != "":
		return fit.Allocation{}
	case found.fault != "":
		bound.Unverified, bound.Misleading = true, true
		return bound
	}
	ifHealthy := func(c *loadedCard, held load) int64 {
		if !c.Healthy {
			return 0
		}
		return a.podsOn(c.card, held)
	}
	allocation := fit.Allocation{
		Empty:     min(bound.Empty, a.pods(found.cards, func(c *loadedCard) int64 { return ifHealthy(c, c.kept) })),
		Now:       min(bound.Now, a.pods(found.cards, func(c *loadedCard) int64 { return ifHealthy(c, c.now) })),
		IfHealthy: min(bound.IfHealthy, a.pods(found.cards, func(c *loadedCard) int64 { return a.podsOn(c.card, c.kept) })),
	}
	if allocation.IfHealthy == 0 {
		allocation.Nearest = min(
			pod.Own[key],
			map[string]int64{s.countKey: int64(len(found.cards)), s.memoryKey: found.largest().Memory, s.percentageKey: wholeCard, s.coresKey: wholeCard}[key],
		)
	}
	return allocation
}

func (n *nodeCards) largest() card {
	return slices.MaxFunc(n.cards, func(a, b loadedCard) int { return cmp.Compare(a.Memory, b.Memory) }).card
}

// Explain speaks of the node that has most cards.
func (s *Scheduler) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	a, names := s.askOf(pod), fit.NamesOf(nodes)
	node := slices.MaxFunc(nodes, func(a, b *fit.Node) int {
		return cmp.Compare(len(s.cardsOf(a).cards), len(s.cardsOf(b).cards))
	})
	found := s.cardsOf(node)
	switch missing := s.missingKey(node, pod); {
	case pod.Spec.SchedulerName != s.schedulerName:
		return reason.NotItsScheduler{Nodes: names, Product: s.name, Key: key, Scheduler: pod.Spec.SchedulerName}
	case missing == s.percentageKey:
		return reason.VGPUKeyMissing{Nodes: names, Key: missing, Instead: s.memoryKey}
	case missing != "":
		return reason.VGPUKeyMissing{Nodes: names, Key: missing}
	case found.fault != "":
		return reason.SharesNotCounted{Nodes: names, Node: node.Name, Fault: found.fault}
	case node.Resources[s.countKey].Capacity == 0:
		return reason.RegisteredWithoutKey{Node: node.Name, Product: s.name, Key: s.countKey}
	}
	largest := found.largest()
	cause := reason.SharesTooFew{
		Product:    s.name,
		Node:       node.Name,
		Key:        s.countKey,
		MemoryKey:  s.memoryKey,
		Cards:      int64(len(found.cards)),
		CardMemory: largest.Memory,
		AskedCards: a.cards,
		Memory:     a.memoryOn(largest),
		Cores:      a.cores,
		Assumes:    reason.AssumesHAMiDefaults,
	}
	if s.isVolcano {
		cause.Assumes = reason.AssumesVolcanoDefaults
	}
	for _, c := range found.cards {
		cause.HasKeptPods = cause.HasKeptPods || c.kept.pods > 0
		if !a.takes(c.card) && !slices.Contains(cause.OtherTypes, c.Model) {
			cause.OtherTypes = append(cause.OtherTypes, c.Model)
		}
	}
	return cause
}

// Bins has each card's splits, memory and cores.
func (s *Scheduler) Bins(node *fit.Node, scenario fit.Scenario) (bins [][]int64) {
	for _, c := range s.cardsOf(node).cards {
		held := c.kept
		if scenario == fit.Now {
			held = c.now
		}
		if !c.Healthy && scenario != fit.IfHealthy {
			held.pods = c.Splits
		}
		bins = append(bins, []int64{c.Splits - held.pods, c.Memory - held.memory, cmp.Or(c.Cores, wholeCard) - held.cores})
	}
	return bins
}

// BinRequest takes all the splits of a card for a pod that must have it alone.
func (s *Scheduler) BinRequest(node *fit.Node, pod *fit.Pod) *search.BinRequest {
	a, cards := s.askOf(pod), s.cardsOf(node).cards
	request := &search.BinRequest{Count: int(a.cards), Takes: make([][]int64, len(cards)), Needs: []int64{0, 0, 1}}
	for i, c := range cards {
		splits := int64(1)
		if a.cores == wholeCard && c.Cores == wholeCard {
			splits = c.Splits
		}
		if a.takes(c.card) {
			request.Takes[i] = []int64{splits, a.memoryOn(c.card), a.cores}
		}
	}
	return request
}

// Cards gives the real cards behind the splits.
func (s *Scheduler) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if card.Key != s.countKey || !s.Owns(node, card.Key) {
			continue
		}
		found := s.cardsOf(node)
		cards[i].Physical = int64(len(found.cards))
		for _, c := range found.cards {
			if c.now.memory >= c.Memory || c.Cores > 0 && c.now.cores >= c.Cores {
				cards[i].Spent += max(c.Splits-c.now.pods, 0)
			}
		}

		if s.isVolcano {
			cards[i].Scheduler = spec.VolcanoScheduler
		}
	}
	return cards
}
