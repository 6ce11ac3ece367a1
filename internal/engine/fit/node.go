package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Supply is what one node has of one resource. Room and Free are negative on an overcommitted node.
type Supply struct {
	Capacity    int64
	Allocatable int64
	// Room is Allocatable less the pods that the node's horizon keeps.
	Room int64
	// Free is Allocatable less all that runs on the node now.
	Free int64
	// Margin is what a node that is not there yet may have beyond Room.
	Margin int64
}

// Exists reports whether the node has some of the resource, healthy or not.
func (s Supply) Exists() bool { return s.Capacity > 0 || s.Allocatable > 0 || s.Margin > 0 }

// Node is one machine.
type Node struct {
	Name     string
	Labels   map[string]string
	Taints   []corev1.Taint
	NotReady bool
	Cordoned bool
	// IsDrained is set where the question itself cordons the node, so that uncordoning it is no repair.
	IsDrained bool

	Resources map[string]Supply
	// Annotations has only those in which a scheduler lists the node's cards.
	Annotations map[string]string
	// StartupTaints go once the node has started.
	StartupTaints []corev1.Taint
	Pods          []*RunningPod
	// Horizon says which of them come off its Room.
	Horizon Horizon
	// Unverified is why what the node holds is only an upper bound. It is nil where that is exact.
	Unverified reason.Cause
	// LacksCards is why a new node will not have the cards of its machine. It may be nil.
	LacksCards reason.Cause
	// CardModel stands in for labels in a source that is CardsOnly.
	CardModel string
	// Pool is set on a node that is not there yet.
	Pool *Pool
}

// Add puts pods on the node.
func (n *Node) Add(pods ...*RunningPod) {
	// A node has many pods and few keys, so the sums are kept in a slice.
	type sum struct {
		key       string
		all, kept int64
	}
	sums := make([]sum, 0, 8)
	take := func(taken Amount, isKept bool) {
		i := slices.IndexFunc(sums, func(s sum) bool { return s.key == taken.Key })
		if i < 0 {
			i, sums = len(sums), append(sums, sum{key: taken.Key})
		}
		sums[i].all = spec.Add(sums[i].all, taken.Amount)
		if isKept {
			sums[i].kept = spec.Add(sums[i].kept, taken.Amount)
		}
	}
	for _, pod := range pods {
		isKept := n.Horizon.Keeps(pod)
		take(Amount{spec.Pods, 1}, isKept)
		for _, request := range pod.Requests {
			take(request, isKept)
		}
	}
	for _, taken := range sums {
		supply := n.Resources[taken.key]
		supply.Free = max(supply.Free-taken.all, -spec.MaxAmount)
		supply.Room = max(supply.Room-taken.kept, -spec.MaxAmount)
		n.Resources[taken.key] = supply
	}
	n.Pods = append(n.Pods, pods...)
}

// AsNew is the node without what passes with a repair: a drain, an outage, an unhealthy card.
func (n Node) AsNew() Node {
	n.NotReady, n.Cordoned = false, false
	n.Taints = slices.DeleteFunc(slices.Clone(n.Taints), func(taint corev1.Taint) bool { return n.conditionOf(taint) != "" })
	n.Resources, n.Pods = maps.Clone(n.Resources), slices.Clip(n.Pods)
	for key, supply := range n.Resources {
		if unhealthy := supply.Capacity - supply.Allocatable; unhealthy > 0 && spec.IsExtended(key) {
			n.Resources[key] = Supply{
				Capacity:    supply.Capacity,
				Allocatable: supply.Capacity,
				Room:        supply.Room + unhealthy,
				Free:        supply.Free + unhealthy,
			}
		}
	}
	return n
}

// NamesOf lists the names of some nodes.
func NamesOf(nodes []*Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// ByAllocatable is the number of pods that the node's allocatable of one key allows.
func (n *Node) ByAllocatable(key string, amount int64) Allocation {
	supply := n.Resources[key]
	pods := func(room int64) int64 { return max(room, 0) / amount }
	return Allocation{
		Empty:     pods(supply.Room),
		Now:       pods(supply.Free),
		IfHealthy: pods(supply.Room + max(supply.Capacity-supply.Allocatable, 0)),
	}
}

// AtMost is ByAllocatable as an upper bound.
func (n *Node) AtMost(key string, pod *Pod) Allocation {
	allocation := n.ByAllocatable(key, pod.Requests[key])
	allocation.Unverified = true
	return allocation
}

// Title is how a message names the node.
func (n *Node) Title() string {
	if n.Pool == nil {
		return n.Name
	}
	title := "the " + cmp.Or(n.Pool.Noun, "node_pool") + " " + n.Name
	if n.Pool.Machine != "" {
		title += " (" + n.Pool.Machine + ")"
	}
	return title
}

// IsHealthy is false for a node that is down, cordoned, or under pressure.
func (n *Node) IsHealthy() bool { return filterByTaints(n, nil).UnhealthyReason == "" }

// FreeFor is how many more pods with these requests the node holds now, by its allocatable.
func (n *Node) FreeFor(requests []Amount) int64 {
	pods := n.Resources[spec.Pods].Free
	for _, request := range requests {
		if request.Amount > 0 {
			pods = min(pods, n.Resources[request.Key].Free/request.Amount)
		}
	}
	return max(pods, 0)
}

// KeepsServices reports whether more than the system's pods come off the node's room.
func (n *Node) KeepsServices() bool {
	return n.Horizon == JobsEnded && slices.ContainsFunc(n.Pods, func(pod *RunningPod) bool { return pod.Lifetime == Service })
}
