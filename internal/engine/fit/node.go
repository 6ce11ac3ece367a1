package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Supply is what one node has of one resource. Room and Free are negative on an overcommitted node.
type Supply struct {
	Capacity    int64
	Allocatable int64
	// Room is Allocatable less what always runs on the node.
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
	Name      string
	Labels    map[string]string
	Taints    []corev1.Taint
	NotReady  bool
	Cordoned  bool
	Resources map[string]Supply
	// Annotations has only those in which a scheduler lists the node's cards.
	Annotations map[string]string
	// StartupTaints go once the node has started.
	StartupTaints []corev1.Taint
	Pods          []*RunningPod
	// Unverified is why what the node holds is only an upper bound. It is nil where that is exact.
	Unverified reason.Cause
	// CardModel stands in for labels in a source that is CardsOnly.
	CardModel string
	// Pool is set on a node that is not there yet.
	Pool *Pool
}

// RunningPod is a pod that holds room on a node.
type RunningPod struct {
	Name string
	PodInfo
	OwnerKind, OwnerName string
	// Permanent marks a pod that is no job: it is there whatever jobs run.
	Permanent bool
	// Terminating marks one that is being deleted.
	Terminating bool
	// Restarts marks one whose containers start again when they exit, so that it does not end on its own.
	Restarts bool
	Priority int32
	// Requests is a slice, which takes a fraction of a map's memory. Pods of one size share it.
	Requests []Amount
	// SharedCards is the annotation in which HAMi or Volcano lists the parts of cards that it holds.
	SharedCards string
}

// Title is how a message names the pod.
func (p *RunningPod) Title() string { return strings.TrimPrefix(p.Namespace+"/"+p.Name, "/") }

// Amount is some of one resource.
type Amount struct {
	Key    string
	Amount int64
}

// Takes is how much of a resource the pod takes.
func (p *RunningPod) Takes(key string) int64 {
	if key == spec.Pods {
		return 1
	}
	for _, request := range p.Requests {
		if request.Key == key {
			return request.Amount
		}
	}
	return 0
}

// Add puts a pod on the node.
func (n *Node) Add(pod *RunningPod) {
	take := func(taken Amount) {
		supply := n.Resources[taken.Key]
		supply.Free = max(supply.Free-taken.Amount, -spec.MaxAmount)
		if pod.Permanent {
			supply.Room = max(supply.Room-taken.Amount, -spec.MaxAmount)
		}
		n.Resources[taken.Key] = supply
	}
	n.Pods = append(n.Pods, pod)
	take(Amount{spec.Pods, 1})
	for _, request := range pod.Requests {
		take(request)
	}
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
	switch {
	case n.Pool == nil:
		return n.Name
	case n.Pool.Template:
		return "the template " + n.Name
	}
	return "the node_pool " + n.Name
}

// Amounts is the pod's requests, by key.
func (p *RunningPod) Amounts() spec.Amounts {
	amounts := make(spec.Amounts, len(p.Requests))
	for _, request := range p.Requests {
		amounts[request.Key] = request.Amount
	}
	return amounts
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

// HasRoomFor reports whether a pod that has these tolerations could move to the node.
func (n *Node) HasRoomFor(pod *RunningPod, tolerations []corev1.Toleration) bool {
	return n.FreeFor(pod.Requests) > 0 && n.IsHealthy() && filterByTaints(n, tolerations).Taints == nil
}
