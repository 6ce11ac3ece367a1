package fit

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Stuck is a pod set that a run leaves without a node, or on one where it fails.
type Stuck struct {
	reason.Stuck
	Set *PodSet
	// Nodes are those that it could use, were nothing in the way.
	Nodes Nodes
	// Rivals are the other sets that the run put on those nodes, and Running the pods that were there before.
	Rivals  []*PodSet
	Running []*RunningPod
}

// stuckAfter describes the first pod that some moves leave stuck.
func (l *layout) stuckAfter(moves []search.Move) *Stuck {
	set := -1
	if failing := slices.IndexFunc(moves, func(move search.Move) bool { return move.Fails }); failing >= 0 {
		return l.describeStuck(moves[failing].Set, moves[:failing], []int{moves[failing].Node})
	}
	ending := search.After(&l.Problem, moves)
	for candidate := range slices.Backward(l.Sets) {
		if ending.Left(candidate) > 0 {
			set = candidate
		}
	}
	if set < 0 {
		return &Stuck{}
	}
	return l.describeStuck(set, moves, l.nodesThatHold(set))
}

// nodesThatHold lists the problem's nodes that would hold a pod of the set if they were empty.
func (l *layout) nodesThatHold(set int) (nodes []int) {
	for i, node := range l.nodes {
		if l.Sets[set].Access[i] == search.Open && l.shares[set][0].on.Resources.PodsThatFit(node, IfHealthy) > 0 {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// stuckDescriber gathers what keeps one set off some nodes, at the end of some moves.
type stuckDescriber struct {
	*layout
	*Stuck
	set    int
	ending search.Ending
	// placed has the sets on each node.
	placed map[int][]int
	// index finds an obstacle by what it is about.
	index map[string]int
	named map[*RunningPod]bool
}

func (l *layout) describeStuck(set int, moves []search.Move, nodes []int) *Stuck {
	first := l.shares[set][0]
	d := stuckDescriber{
		layout: l, Stuck: &Stuck{Set: first.Set}, set: set, ending: search.After(&l.Problem, moves),
		placed: map[int][]int{}, index: map[string]int{}, named: map[*RunningPod]bool{},
	}
	d.Count, d.Placed = l.Sets[set].Count, l.Sets[set].Count-d.ending.Left(set)
	for _, move := range moves {
		if !slices.Contains(d.placed[move.Node], move.Set) {
			d.placed[move.Node] = append(d.placed[move.Node], move.Set)
		}
	}
	for _, i := range nodes {
		d.Nodes = append(d.Nodes, l.nodes[i])
		found := d.ending.Obstacle(set, i)
		for _, resource := range found.Resources {
			d.addResource(i, resource)
		}
		for _, rule := range found.Rules {
			d.addConstraint(i, rule)
		}
		if cause := first.failureOn(l.nodes[i]); cause != nil {
			d.obstacle("fails", i, reason.Obstacle{Cause: cause})
		} else if found.Bins {
			d.addHolders(d.obstacle("bins", i, reason.Obstacle{Key: first.CardKey()}), i, first.CardKey())
		}
	}
	return d.Stuck
}

// failureOn is why a pod that is bound to a node fails there, or nil.
func (s share) failureOn(index int) reason.Cause {
	node := &s.on.Cluster.Nodes[index]
	if s.filters[index].Misleads() {
		return s.filters[index].Restriction.Cause([]string{node.Title()})
	}
	for _, resource := range s.on.Resources {
		if resource.Allocation(index).FailsAfterBinding {
			return resource.Owner(index).Explain([]*Node{node}, resource.Key, s.Pod)
		}
	}
	return nil
}

// obstacle adds a node to the obstacle with that ID, which starts as first.
func (d stuckDescriber) obstacle(id string, i int, first reason.Obstacle) *reason.Obstacle {
	if _, known := d.index[id]; !known {
		d.index[id] = len(d.Obstacles)
		d.Obstacles = append(d.Obstacles, first)
	}
	found := &d.Obstacles[d.index[id]]
	// The new nodes of a pool share a title.
	if node := &d.cluster.Nodes[d.nodes[i]]; node.Pool == nil || !slices.Contains(found.Nodes, node.Title()) {
		found.Nodes = append(found.Nodes, node.Title())
	}
	return found
}

func (d stuckDescriber) addResource(i, resource int) {
	key, left := d.keys[resource], d.ending.Free(i, resource)
	if d.isCount(resource) {
		d.addHolders(d.obstacle("count of "+key, i, reason.Obstacle{Key: key}), i, key)
		return
	}
	found := d.obstacle(key, i, reason.Obstacle{Key: key, Asked: d.Sets[d.set].Request[resource], Room: left})
	found.Room = max(found.Room, left)
	d.addHolders(found, i, key)
}

// mostHolders is more than a message names.
const mostHolders = 200

func addHolder(to *reason.Obstacle, name string) {
	if len(to.Holders) < mostHolders && !slices.Contains(to.Holders, name) {
		to.Holders = append(to.Holders, name)
	}
}

func (d stuckDescriber) addHolders(to *reason.Obstacle, i int, key string) {
	for _, set := range d.placed[i] {
		if d.shares[set][0].Requests[key] > 0 || key == spec.Pods {
			d.addRival(to, set)
		}
	}
	for _, pod := range d.cluster.Nodes[d.nodes[i]].Pods {
		if d.runs(podOnNode{pod, d.nodes[i]}) && pod.Lifetime != System && (pod.Takes(key) > 0 || pod.SharedCards != "") {
			d.addRunning(to, pod)
		}
	}
}

func (d stuckDescriber) addRival(to *reason.Obstacle, set int) {
	if set == d.set {
		return
	}
	for _, rival := range d.shares[set][:min(len(d.shares[set]), wording.MostListed)] {
		addHolder(to, rival.Set.Title())
		if !slices.Contains(d.Rivals, rival.Set) {
			d.Rivals = append(d.Rivals, rival.Set)
		}
	}
}

func (d stuckDescriber) addRunning(to *reason.Obstacle, pod *RunningPod) {
	addHolder(to, pod.Title())
	if !d.named[pod] {
		d.named[pod] = true
		d.Running = append(d.Running, pod)
	}
}

func (d stuckDescriber) addConstraint(i, rule int) {
	constraint, counter := d.constraints[d.set][rule], d.Sets[d.set].Rules[rule].Counter
	_, isLabelled := d.cluster.Nodes[d.nodes[i]].Labels[constraint.TopologyKey]
	constraint.About.IsUnlabelled = !isLabelled && (constraint.Rule == search.Follow || constraint.Rule == search.Spread)
	id := fmt.Sprint(constraint.About)
	_, known := d.index[id]
	found := d.obstacle(id, i, reason.Obstacle{Constraint: &constraint.About})
	if known || constraint.Rule == search.Follow || constraint.Rule == search.Spread {
		return
	}
	for other, node := range d.nodes {
		for _, set := range d.placed[other] {
			if slices.Contains(d.Sets[set].Raises, counter) {
				d.addRival(found, set)
			}
		}
		for _, pod := range d.cluster.Nodes[node].Pods {
			if d.Sets[d.set].Access[other] != search.Barred || !d.Counters[counter].PerNode || constraint.Rule == search.Join {
				if d.counts(d.counted[counter], podOnNode{pod, node}) {
					d.addRunning(found, pod)
				}
			}
		}
	}
}

// shortSum is nil unless the pods together ask for more of a resource than their nodes have.
func (l *layout) shortSum() reason.Cause {
	short := search.FindShortage(&l.Problem)
	if short == nil || short.Resource < 0 || l.isCount(short.Resource) {
		return nil
	}
	found := reason.ShortSum{Key: l.keys[short.Resource], Asked: short.Asked, Room: short.Room, Nodes: short.Nodes}
	for _, set := range short.Sets {
		for _, s := range l.shares[set] {
			found.Sets = append(found.Sets, s.Set.Title())
		}
	}
	found.Sets = slices.Compact(found.Sets)
	for _, i := range l.nodesThatHold(short.Sets[0]) {
		for _, pod := range l.cluster.Nodes[l.nodes[i]].Pods {
			if l.runs(podOnNode{pod, l.nodes[i]}) && pod.Lifetime != System && pod.Takes(found.Key) > 0 {
				found.Holders = append(found.Holders, pod.Title())
			}
		}
	}
	return found
}

// Obstacles is what keeps a pod of the simulation's first set off each node that its selector and taints allow, beside the jobs that run now.
func (m *Simulation) Obstacles() *Stuck {
	first := m.members[0]
	l := m.Cluster.newLayout([]share{{member: first, filters: first.on.Filters, count: 1}}, NowAtMost, nil)
	var nodes []int
	for i, node := range l.nodes {
		if first.on.Filters[node].Usable() {
			nodes = append(nodes, i)
		}
	}
	return l.describeStuck(0, nil, nodes)
}
