// Package vgpu counts shared cards one by one, as HAMi and Volcano's vGPU plugin hand them out.
// Its rules were read from their source. Neither was run.
package vgpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// HAMiScheduler is the scheduler that HAMi's webhook gives a pod.
const HAMiScheduler = "hami-scheduler"

const (
	hamiMemory = "nvidia.com/gpumem"
	hamiCores  = "nvidia.com/gpucores"
)

// wholeCard is 100 percent, of cores or of memory.
const wholeCard = 100

// scheduler is one of the two.
type scheduler struct {
	name, annotation                             string
	countKey, memoryKey, percentageKey, coresKey string
	parse                                        func(string) ([]card, error)
	// schedulerNames has the names of the schedulers whose pods it places.
	schedulerNames []string
	isVolcano      bool

	// A node that is changed for a what-if is a copy, so its address tells them apart.
	nodes sync.Map
}

// HAMi is the allocator for nodes that have its register of NVIDIA cards.
func HAMi() fit.Allocator {
	return &scheduler{
		name: "HAMi", annotation: "hami.io/node-nvidia-register", parse: parseHAMi, schedulerNames: []string{"", corev1.DefaultSchedulerName, HAMiScheduler},
		countKey: fit.NVIDIACard, memoryKey: hamiMemory, percentageKey: "nvidia.com/gpumem-percentage", coresKey: hamiCores,
	}
}

// Volcano is the allocator for nodes that have its register of vGPUs.
func Volcano() fit.Allocator {
	return &scheduler{
		name: "Volcano", annotation: "volcano.sh/node-vgpu-register", parse: parseVolcano, schedulerNames: []string{spec.VolcanoScheduler}, isVolcano: true,
		countKey: "volcano.sh/vgpu-number", memoryKey: "volcano.sh/vgpu-memory", percentageKey: "volcano.sh/vgpu-memory-percentage", coresKey: "volcano.sh/vgpu-cores",
	}
}

// IsHAMi reports whether an allocator is HAMi's.
func IsHAMi(allocator fit.Allocator) bool {
	s, ok := allocator.(*scheduler)
	return ok && !s.isVolcano
}

func (s *scheduler) Owns(node *fit.Node, key string) bool {
	_, registered := node.Annotations[s.annotation]
	return registered && (key == s.countKey || key == s.memoryKey || key == s.percentageKey || key == s.coresKey || key == "nvidia.com/priority" && !s.isVolcano)
}

// load is what pods hold of one card.
type load struct{ pods, memory, cores int64 }

type loadedCard struct {
	card
	permanent, now load
}

type nodeCards struct {
	cards []loadedCard
	// fault says why they cannot be counted.
	fault string
}

func (s *scheduler) cardsOf(node *fit.Node) *nodeCards {
	known, ok := s.nodes.Load(node)
	if !ok {
		known, _ = s.nodes.LoadOrStore(node, s.read(node))
	}
	return known.(*nodeCards)
}

func (s *scheduler) read(node *fit.Node) *nodeCards {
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
			return &nodeCards{fault: fmt.Sprintf("the annotation in which its pod %s/%s lists its cards cannot be used: %v", pod.Namespace, pod.Name, err)}
		}
		for _, held := range shares {
			if i := slices.IndexFunc(cards, func(c card) bool { return c.ID == held.id }); i >= 0 {
				if found.cards[i].now.add(held); pod.Permanent {
					found.cards[i].permanent.add(held)
				}
			}
		}
	}
	return found
}

func (l *load) add(held share) { *l = load{l.pods + 1, l.memory + held.memory, l.cores + held.cores} }

// ask is what a pod wants of each of its cards.
type ask struct{ cards, memory, percentage, cores int64 }

func (s *scheduler) askOf(requests spec.Amounts) ask {
	a := ask{cards: max(requests[s.countKey], 1), memory: requests[s.memoryKey], percentage: requests[s.percentageKey], cores: min(requests[s.coresKey], wholeCard)}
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
	case a.cores == wholeCard && c.Cores == wholeCard && held.pods > 0, freeCores <= 0 && c.Cores > 0:
		return 0
	case a.cores > 0:
		pods = min(pods, freeCores/a.cores)
	}
	return max(pods, 0)
}

// pods is the most that the cards hold when each needs a.cards different ones. A card serves each pod at most once.
func (a ask) pods(cards []loadedCard, on func(*loadedCard) int64) int64 {
	var buffer [16]int64
	room, total := buffer[:0], int64(0)
	for i := range cards {
		room = append(room, on(&cards[i]))
		total += room[i]
	}
	for pods := total / a.cards; ; pods = total / a.cards {
		total = 0
		for _, onCard := range room {
			total += min(onCard, pods)
		}
		if total/a.cards >= pods {
			return pods
		}
	}
}

func (s *scheduler) lacksKeys(node *fit.Node) bool {
	return s.isVolcano && min(node.Resources[s.countKey].Allocatable, node.Resources[s.memoryKey].Allocatable, node.Resources[s.coresKey].Allocatable) == 0
}

func (s *scheduler) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	found, a := s.cardsOf(node), s.askOf(request.Requests)
	// The kubelet still counts the splits.
	bound := node.ByAllocatable(s.countKey, a.cards)
	switch {
	case !slices.Contains(s.schedulerNames, request.SchedulerName):
		return fit.Allocation{FailsAfterBinding: s.isVolcano || request.Requests[s.memoryKey]+request.Requests[s.percentageKey]+request.Requests[s.coresKey] == 0}
	case s.lacksKeys(node):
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
		Empty:     min(bound.Empty, a.pods(found.cards, func(c *loadedCard) int64 { return ifHealthy(c, c.permanent) })),
		Now:       min(bound.Now, a.pods(found.cards, func(c *loadedCard) int64 { return ifHealthy(c, c.now) })),
		IfHealthy: min(bound.IfHealthy, a.pods(found.cards, func(c *loadedCard) int64 { return a.podsOn(c.card, c.permanent) })),
	}
	if allocation.IfHealthy == 0 {
		allocation.Nearest = min(request.Requests[key], map[string]int64{s.countKey: int64(len(found.cards)), s.memoryKey: found.largest().Memory, s.percentageKey: wholeCard}[key])
	}
	return allocation
}

func (n *nodeCards) largest() card {
	return slices.MaxFunc(n.cards, func(a, b loadedCard) int { return cmp.Compare(a.Memory, b.Memory) }).card
}

func (s *scheduler) Explain(nodes []*fit.Node, _ string, request *fit.Request) string {
	a, names := s.askOf(request.Requests), wording.Few(fit.NamesOf(nodes))
	node := slices.MaxFunc(nodes, func(a, b *fit.Node) int { return cmp.Compare(len(s.cardsOf(a).cards), len(s.cardsOf(b).cards)) })
	found := s.cardsOf(node)
	switch {
	case !slices.Contains(s.schedulerNames, request.SchedulerName) && s.isVolcano:
		return fmt.Sprintf(`Only Volcano hands out the %s of %s, and the pod is for another scheduler. Set scheduler_name to "volcano".`, s.countKey, names)
	case !slices.Contains(s.schedulerNames, request.SchedulerName):
		return fmt.Sprintf("Only HAMi hands out the %s of %s, and it skips a pod that is for the scheduler %s. Leave scheduler_name out, or keep pods off those nodes with a node_selector.",
			s.countKey, names, request.SchedulerName)
	case s.lacksKeys(node):
		return fmt.Sprintf("Volcano sees no cards on %s, because one of %s, %s and %s is 0 there. Check the device plugin, and its gpu-memory-factor.", names, s.countKey, s.memoryKey, s.coresKey)
	case found.fault != "":
		return fmt.Sprintf("The shared cards of %s were not counted. On %s, %s.", names, node.Name, found.fault)
	case node.Resources[s.countKey].Capacity == 0:
		return fmt.Sprintf("%s lists cards for %s, and reports no %s. Check that its device plugin runs.", node.Name, s.name, s.countKey)
	}
	largest := found.largest()
	text := fmt.Sprintf("%s shares out the cards of %s, which has %s of up to %d MiB. The pod asks for %d of %s, which means %s, with %d MiB and %d%% of the cores of each.",
		s.name, node.Name, wording.Counted(len(found.cards), "card"), largest.Memory, a.cards, s.countKey, wording.Counted(a.cards, "different card"), a.memoryOn(largest), a.cores)
	if a.memory > math.MaxInt32 {
		text += fmt.Sprintf(" %s is a bare number of MiB: write %d.", s.memoryKey, a.memory/spec.Mi)
	}
	if slices.ContainsFunc(found.cards, func(c loadedCard) bool { return c.permanent.pods > 0 }) {
		text += " Pods that always run hold parts of the cards."
	}
	return text + " That assumes " + s.name + "'s default settings."
}

// Cards gives the real cards behind the splits.
func (s *scheduler) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if card.Key != s.countKey || !s.Owns(node, card.Key) {
			continue
		}
		found := s.cardsOf(node)
		if cards[i].Physical = int64(len(found.cards)); s.isVolcano {
			cards[i].Scheduler = spec.VolcanoScheduler
		}
	}
	return cards
}
