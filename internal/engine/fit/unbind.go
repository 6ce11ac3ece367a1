package fit

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Unbinding is running pods that give way to a simulation's, with the nodes that those then take.
type Unbinding struct {
	Pods []*RunningPod
	// Placement has the simulation's own pods.
	Placement []Placed
	IsFewest  bool
}

// Unbind looks for the fewest running pods that have to go, of those that mayGo picks. Then come pods that do not end before jobs
// that would start over, and then the fewest cards. accept has the last word, and it says how many steps it took.
// The result is nil where none was found. It serves preemption and moves alike.
func (m *Simulation) Unbind(
	scenario Scenario,
	mayGo func(pod *RunningPod, node int) bool,
	accept func(*Unbinding) (bool, int64),
) *Unbinding {
	admissions, _ := m.admissions(scenario)
	phases, _ := m.phases()
	if len(admissions) == 0 || admissions[0].refusal != nil {
		return nil
	}
	l := m.Cluster.newLayout(admissions[0].sharesIn(phases[0]), scenario, nil)
	occupants, pods := make([][]search.Occupant, len(l.nodes)), make([][]*RunningPod, len(l.nodes))
	for i, node := range l.nodes {
		if !slices.ContainsFunc(l.Sets, func(set search.Set) bool { return set.Access[i] == search.Open }) {
			continue
		}
		for _, pod := range m.Cluster.Nodes[node].Pods {
			if l.runs(podOnNode{pod, node}) && mayGo(pod, node) {
				occupants[i], pods[i] = append(occupants[i], l.occupantOf(pod)), append(pods[i], pod)
			}
		}
	}
	describe := func(clearings []search.Clearing) *Unbinding {
		found, t := &Unbinding{}, &trial{layout: l}
		for _, clearing := range clearings {
			for _, occupant := range clearing.Occupants {
				found.Pods = append(found.Pods, pods[clearing.Node][occupant])
			}
			for set, count := range clearing.Pods {
				t.moves = append(t.moves, slices.Repeat([]search.Move{{Set: set, Node: clearing.Node}}, int(count))...)
			}
		}
		found.Placement = t.placement(m)
		return found
	}
	best := search.FindUnbinding(&l.Problem, occupants, m.Steps, func(c []search.Clearing) (bool, int64) { return accept(describe(c)) })
	if best == nil {
		return nil
	}
	found := describe(best.Clearings)
	found.IsFewest = best.IsFewest
	return found
}

func (l *layout) occupantOf(pod *RunningPod) search.Occupant {
	const oneJob = 1 << 24
	occupant := search.Occupant{Cost: search.OnePod, Request: make([]int64, len(l.keys))}
	if pod.Lifetime == UntilDone {
		occupant.Cost += oneJob
	}
	occupant.Cost += min(pod.Cards(), 1000)
	for r, key := range l.keys {
		// What an allocator counts is taken to come back with any pod that holds the key, until the result is checked.
		occupant.Request[r] = pod.Takes(key)
		if l.isCount(r) {
			occupant.Request[r] = min(occupant.Request[r], 1)
		}
	}
	for counter, constraint := range l.counted {
		if constraint.Counts(&pod.PodInfo) {
			occupant.Raises = append(occupant.Raises, counter)
		}
	}
	return occupant
}
