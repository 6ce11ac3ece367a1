package fit

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Placed is some pods of one set on one node.
type Placed struct {
	Workload string
	Set      *PodSet
	Node     string
	Count    int64
	// IsNew is set for a node that is not there yet.
	IsNew bool
}

// placement deals the pods of each of the problem's sets out to its shares.
func (t *trial) placement(m *Simulation) []Placed {
	if t == nil || t.layout == nil {
		return nil
	}
	l, placed := t.layout, []Placed{}
	type place struct {
		set  *PodSet
		node int
	}
	index := map[place]int{}
	dealt := make([]int64, len(l.Sets))
	inTurn := make([]int, len(l.Sets))
	for _, move := range slices.Concat(l.bound, t.moves) {
		if dealt[move.Set] == l.shares[move.Set][inTurn[move.Set]].count {
			dealt[move.Set], inTurn[move.Set] = 0, inTurn[move.Set]+1
		}
		dealt[move.Set]++
		s := l.shares[move.Set][inTurn[move.Set]]
		key := place{s.Set, move.Node}
		// Where the order matters, the list keeps it.
		if i, known := index[key]; !known || len(l.Counters) > 0 && i < len(placed)-1 {
			index[key] = len(placed)
			placed = append(placed, Placed{Workload: m.Jobs[s.job].Workload, Set: s.Set, Node: l.nodeName(move.Node)})
			placed[index[key]].IsNew = l.cluster.Nodes[l.nodes[move.Node]].Pool != nil
		}
		placed[index[key]].Count++
	}
	return placed
}

// nodeName numbers the new nodes of the pools that have one name.
func (l *layout) nodeName(i int) string {
	node := &l.cluster.Nodes[l.nodes[i]]
	if node.Pool == nil {
		return node.Name
	}
	number := 0
	for ; i >= 0 && l.cluster.Nodes[l.nodes[i]].Pool != nil; i-- {
		if l.cluster.Nodes[l.nodes[i]].Name == node.Name {
			number++
		}
	}
	return fmt.Sprintf("%s (new node %d)", node.Name, number)
}

// Fill places as many of the pods as it can beside the jobs that run now, on the nodes that exist. It asks no quota.
func (m *Simulation) Fill() []Placed {
	shares := m.unqueuedShares(func(*member) {})
	for _, each := range m.members {
		if each.Queue != nil {
			shares = append(shares, share{member: each, filters: each.on.Filters, count: each.Set.Count})
		}
	}
	l := m.Cluster.newLayout(shares, NowAtMost, nil)
	run := search.FindComplete(&l.Problem, m.Steps)
	if run.Proof != search.Exists {
		run.Moves = search.Pack(&l.Problem)
	}
	return (&trial{layout: l, moves: run.Moves}).placement(m)
}
