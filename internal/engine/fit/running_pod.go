package fit

import (
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// RunningPod is a pod that holds room on a node.
type RunningPod struct {
	Name string
	PodInfo
	// Owners has its controller, then that one's, and so on. Pods of one controller share it.
	Owners   []reason.Ref
	Lifetime Lifetime
	// Terminating marks one that is being deleted.
	Terminating bool
	Priority    int32
	// Requests is a slice, which takes a fraction of a map's memory. Pods of one template share it.
	Requests []Amount
	// SharedCards is the annotation in which HAMi or Volcano lists the parts of cards that it holds.
	SharedCards string
}

// Lifetime is how long a pod holds its room.
type Lifetime uint8

// The lifetimes, the shortest first.
const (
	// UntilDone is that of a job's pods.
	UntilDone Lifetime = iota
	// Service is that of pods which do not end, or are made again when they do.
	Service
	// System is that of a DaemonSet's pods, static pods, and pods of system-critical priority.
	System
)

// Horizon says which running pods a cluster keeps in the scenario Empty.
type Horizon uint8

// Offers are counted under the first, and whole jobs are judged under the second.
const (
	NoWorkloads Horizon = iota
	JobsEnded
)

// Keeps reports whether a pod is still there.
func (h Horizon) Keeps(pod *RunningPod) bool {
	return pod.Lifetime == System || pod.Lifetime == Service && h == JobsEnded
}

// Ref names the pod itself.
func (p *RunningPod) Ref() reason.Ref {
	return reason.Ref{Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
}

// Controller is zero for a pod that has none.
func (p *RunningPod) Controller() reason.Ref {
	if len(p.Owners) == 0 {
		return reason.Ref{}
	}
	return p.Owners[0]
}

// Owner is the object that a user made: the last of its owners, or else the pod itself.
func (p *RunningPod) Owner() reason.Ref {
	if len(p.Owners) == 0 {
		return p.Ref()
	}
	return p.Owners[len(p.Owners)-1]
}

// IsNodeBound reports whether the pod belongs to its node, as a DaemonSet's or a static pod does. No other node ever gets it.
func (p *RunningPod) IsNodeBound() bool {
	kind := p.Controller().Kind
	return kind == "DaemonSet" || kind == "Node"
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

// Amounts is the pod's requests, by key.
func (p *RunningPod) Amounts() spec.Amounts {
	amounts := make(spec.Amounts, len(p.Requests))
	for _, request := range p.Requests {
		amounts[request.Key] = request.Amount
	}
	return amounts
}

// Cards is the number of its accelerators, of any kind that is known.
func (p *RunningPod) Cards() (cards int64) {
	for _, request := range p.Requests {
		if IsCardKey(request.Key) {
			cards = spec.Add(cards, request.Amount)
		}
	}
	return cards
}
