package fit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// TopologyRequest is what a pod set asks of a queue that chooses its nodes. The zero request takes any nodes.
type TopologyRequest struct {
	// Level is one whose domain is to hold all the pods. Unless it IsRequired, several will do.
	Level      string
	IsRequired bool
	// Each slice of SliceSize pods must be in one domain of SliceLevel.
	SliceLevel string
	SliceSize  int64
	// Group is equal for a leader and its workers, which share their domain.
	Group string
}

// domain is the nodes that have the same values of a topology's labels, from the widest down to one level.
type domain struct {
	value    string
	children []*domain
	// node is the problem's index, in a domain that has no children.
	node int
	// pods is how many it holds. Above the level of slices, that is only whole slices.
	pods int64
}

// topologyTree has the domains of each level, and last the nodes.
type topologyTree [][]*domain

func (l *layout) newTopologyTree(set int, levels []string) topologyTree {
	tree := make(topologyTree, len(levels)+1)
	byPath := map[string]*domain{}
	for i, node := range l.nodes {
		if l.Sets[set].Access[i] != search.Open {
			continue
		}
		var parent *domain
		path := ""
		for level := range tree {
			value := strconv.Itoa(i)
			if level < len(levels) && l.cluster.Nodes[node].Labels[levels[level]] != NewHostname {
				value = l.cluster.Nodes[node].Labels[levels[level]]
			}
			path += "," + value
			if byPath[path] == nil {
				byPath[path] = &domain{value: path[1:], node: i}
				tree[level] = append(tree[level], byPath[path])
				if parent != nil {
					parent.children = append(parent.children, byPath[path])
				}
			}
			parent = byPath[path]
		}
	}
	return tree
}

// count fills in what each domain holds, from the nodes up. sliceLevel is negative where there are no slices.
func (t topologyTree) count(onNode func(node int) int64, sliceLevel int, sliceSize int64) {
	for level, domains := range slices.Backward(t) {
		for _, d := range domains {
			d.pods = 0
			if d.children == nil {
				d.pods = onNode(d.node)
			}
			for _, child := range d.children {
				d.pods = spec.Add(d.pods, child.pods)
			}
			if level == sliceLevel {
				d.pods -= d.pods % sliceSize
			}
		}
	}
}

func podsIn(domains []*domain) (pods int64) {
	for _, d := range domains {
		pods = spec.Add(pods, d.pods)
	}
	return pods
}

// bestFit is the smallest domain that holds so many pods, or nil.
func bestFit(domains []*domain, pods int64) (best *domain) {
	for _, d := range domains {
		if d.pods >= pods && (best == nil || d.pods < best.pods || d.pods == best.pods && d.value < best.value) {
			best = d
		}
	}
	return best
}

// spreadOver deals pods out as Kueue does: to the best fit, or else first to the largest domain, or to the smallest.
func spreadOver(domains []*domain, pods int64, smallestFirst bool, place func(node int, pods int64)) {
	left := slices.SortedFunc(slices.Values(domains), func(a, b *domain) int {
		bySize := cmp.Compare(b.pods, a.pods)
		if smallestFirst {
			bySize = -bySize
		}
		return cmp.Or(bySize, cmp.Compare(a.value, b.value))
	})
	for i := 0; pods > 0; i++ {
		next := left[i]
		if smallestFirst && i == 0 || !smallestFirst && next.pods >= pods {
			next = cmp.Or(bestFit(left[i:], pods), next)
		}
		taken := min(pods, next.pods)
		pods -= taken
		if next.children == nil {
			place(next.node, taken)
		} else {
			spreadOver(next.children, taken, smallestFirst, place)
		}
	}
}

// copiesOn is how many more pods of a set a node holds.
func (l *layout) copiesOn(set, node int) int64 {
	pods := Unbounded
	for resource, amount := range l.Sets[set].Request {
		if amount > 0 {
			pods = min(pods, max(l.Nodes[node].Free[resource], 0)/amount)
		}
	}
	return pods
}

// reserve takes the room of some pods off a node, and takes them out of the problem. A negative number gives both back.
func (l *layout) reserve(set, node int, pods int64) {
	l.Sets[set].Count -= pods
	for resource, amount := range l.Sets[set].Request {
		l.Nodes[node].Free[resource] -= amount * pods
	}
}

// assignUnit chooses nodes for one of a job's equal parts, set by set. No choice is undone.
func (l *layout) assignUnit(sets []int, units int64) (moves []search.Move, refusal reason.Cause) {
	podsOf := func(set int) int64 { return l.shares[set][0].count / units }
	leaders := map[int]int{}
	for _, set := range sets {
		for _, other := range sets {
			group := l.shares[set][0].Queue.Topology.Group
			_, isLed := leaders[set]
			_, leads := leaders[other]
			if group != "" && other != set && group == l.shares[other][0].Queue.Topology.Group && podsOf(other) == 1 && !isLed && !leads {
				leaders[set] = other
			}
		}
	}
	for _, set := range sets {
		if slices.Contains(slices.Collect(maps.Values(leaders)), set) {
			continue
		}
		leader, isLed := leaders[set]
		if !isLed {
			leader = -1
		}
		placed, refusal := l.assignSet(set, leader, podsOf(set))
		moves = append(moves, placed...)
		if refusal != nil {
			return nil, refusal
		}
	}
	return moves, nil
}

// assignment is the pods of one set on their way to the nodes that their queue chooses.
type assignment struct {
	*layout
	TopologyRequest
	// leader is a set of one pod that shares their domain, or negative.
	set, leader int
	pods        int64
	levels      []string
	tree        topologyTree
	moves       []search.Move
}

// assignSet follows Kueue: the smallest domain of the level that was asked for, then of each wider one, and last several domains.
func (l *layout) assignSet(set, leader int, pods int64) (moves []search.Move, refusal reason.Cause) {
	s := l.shares[set][0]
	a := &assignment{layout: l, TopologyRequest: s.Queue.Topology, set: set, leader: leader, pods: pods, levels: s.levels}
	a.tree = l.newTopologyTree(set, s.levels)
	a.recount()
	asked := slices.Index(a.levels, a.Level)
	for level := asked; level >= 0 && (level == asked || !a.IsRequired); level-- {
		if a.fillOneOf(a.tree[level]) {
			return a.moves, nil
		}
	}
	widest := a.tree[0]
	if a.Level == "" && a.SliceLevel == "" {
		widest = a.tree[len(a.levels)]
	}
	if !a.IsRequired && a.fill(widest) {
		return a.moves, nil
	}
	return nil, a.refusal()
}

func (a *assignment) recount() {
	a.tree.count(func(node int) int64 { return a.copiesOn(a.set, node) }, slices.Index(a.levels, a.SliceLevel), a.SliceSize)
}

func (a *assignment) place(set, node int, pods int64) {
	a.reserve(set, node, pods)
	a.moves = append(a.moves, slices.Repeat([]search.Move{{Set: set, Node: node}}, int(pods))...)
}

// fillOneOf tries the domains that hold the pods, the smallest first.
func (a *assignment) fillOneOf(domains []*domain) bool {
	left := slices.Clone(domains)
	for best := bestFit(left, a.pods); best != nil; best = bestFit(left, a.pods) {
		if a.fill([]*domain{best}) {
			return true
		}
		left = slices.DeleteFunc(left, func(d *domain) bool { return d == best })
	}
	return false
}

// fill places the pods and their leader, if the domains hold them.
func (a *assignment) fill(domains []*domain) bool {
	leaderNode := -1
	if a.leader >= 0 {
		leaderNode = a.cheapestNode(a.leader, a.set, domains)
		if leaderNode < 0 {
			return false
		}
		a.reserve(a.leader, leaderNode, 1)
		a.recount()
		a.reserve(a.leader, leaderNode, -1)
	}
	if podsIn(domains) < a.pods {
		a.recount()
		return false
	}
	if a.leader >= 0 {
		a.place(a.leader, leaderNode, 1)
	}
	spreadOver(domains, a.pods, a.Level == "", func(node int, pods int64) { a.place(a.set, node, pods) })
	return true
}

func (a *assignment) refusal() reason.Cause {
	found := reason.NoDomain{
		Set: a.shares[a.set][0].Set.Title(), Pods: a.pods, Held: podsIn(a.tree[0]), Levels: a.levels,
		SliceLevel: a.SliceLevel, SliceSize: a.SliceSize, HasLeader: a.leader >= 0,
	}
	if a.IsRequired {
		found.Level, found.Held = a.Level, 0
		for _, d := range a.tree[slices.Index(a.levels, a.Level)] {
			found.Held = max(found.Held, d.pods)
		}
	}
	return found
}

// cheapestNode is the one of some domains where a leader takes the room of the fewest workers. It is negative where none holds it.
func (l *layout) cheapestNode(leader, workers int, domains []*domain) (best int) {
	best, least := -1, Unbounded
	for left := slices.Clone(domains); len(left) > 0; left = append(left[1:], left[0].children...) {
		if node := left[0].node; left[0].children == nil && l.copiesOn(leader, node) > 0 {
			before := l.copiesOn(workers, node)
			l.reserve(leader, node, 1)
			if lost := before - l.copiesOn(workers, node); lost < least {
				best, least = node, lost
			}
			l.reserve(leader, node, -1)
		}
	}
	return best
}
