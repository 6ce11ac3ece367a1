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

// assignSet takes a negative leader for a set that has none.
func (l *layout) assignSet(set, leader int, pods int64) (moves []search.Move, refusal reason.Cause) {
	s := l.shares[set][0]
	request, tree := s.Queue.Topology, l.newTopologyTree(set, s.levels)
	recount := func() {
		tree.count(func(node int) int64 { return l.copiesOn(set, node) }, slices.Index(s.levels, request.SliceLevel), request.SliceSize)
	}
	place := func(set, node int, pods int64) {
		l.reserve(set, node, pods)
		moves = append(moves, slices.Repeat([]search.Move{{Set: set, Node: node}}, int(pods))...)
	}
	// fill reports whether the domains hold the pods, and their leader.
	fill := func(domains []*domain) bool {
		node := -1
		if leader >= 0 {
			node = l.cheapestNode(leader, set, domains)
			if node < 0 {
				return false
			}
			l.reserve(leader, node, 1)
			recount()
			l.reserve(leader, node, -1)
		}
		if podsIn(domains) < pods {
			recount()
			return false
		}
		if leader >= 0 {
			place(leader, node, 1)
		}
		spreadOver(domains, pods, request.Level == "", func(node int, pods int64) { place(set, node, pods) })
		return true
	}
	recount()
	asked := slices.Index(s.levels, request.Level)
	for level := asked; level >= 0 && (level == asked || !request.IsRequired); level-- {
		candidates := slices.Clone(tree[level])
		for best := bestFit(candidates, pods); best != nil; best = bestFit(candidates, pods) {
			if fill([]*domain{best}) {
				return moves, nil
			}
			candidates = slices.DeleteFunc(candidates, func(d *domain) bool { return d == best })
		}
	}
	widest := tree[0]
	if request.Level == "" && request.SliceLevel == "" {
		widest = tree[len(s.levels)]
	}
	if !request.IsRequired && fill(widest) {
		return moves, nil
	}
	found := reason.NoDomain{
		Set: s.Set.Title(), Pods: pods, Held: podsIn(tree[0]), Levels: s.levels,
		SliceLevel: request.SliceLevel, SliceSize: request.SliceSize, HasLeader: leader >= 0,
	}
	if request.IsRequired {
		found.Level, found.Held = request.Level, 0
		for _, d := range tree[asked] {
			found.Held = max(found.Held, d.pods)
		}
	}
	return nil, found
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
