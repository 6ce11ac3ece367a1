package fit

import (
	"slices"
	"sort"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// mostNewNodes has each pool once for each node that it can add, and that the pods could use.
func (m *Simulation) mostNewNodes() (nodes Nodes) {
	for node := range m.Cluster.Nodes {
		pool := m.Cluster.Nodes[node].Pool
		if pool == nil {
			continue
		}
		var useful int64
		for _, each := range m.members {
			if _, grows := each.on.newNodes[node]; grows {
				useful += each.Set.Count
			}
		}
		nodes = append(nodes, slices.Repeat([]int{node}, int(min(useful, max(pool.MostNew()-pool.Coming, 0))))...)
	}
	return nodes
}

// affordableNewNodes is mostNewNodes, as far as shared budgets pay for them.
func (m *Simulation) affordableNewNodes() Nodes {
	most := m.mostNewNodes()
	if len(most) == 0 {
		return nil
	}
	return m.withinBudgets(most, most[0])
}

// withinBudgets drops the nodes that a budget which pools share cannot pay for. The pool first spends before the others.
func (m *Simulation) withinBudgets(nodes Nodes, first int) Nodes {
	left := map[*PoolBudget]spec.Amounts{}
	ordered := slices.Concat(
		nodes.Where(func(node int) bool { return node == first }),
		nodes.Where(func(node int) bool { return node != first }),
	)
	return ordered.Where(func(node int) bool {
		pool := m.Cluster.Nodes[node].Pool
		if pool.Budget == nil {
			return true
		}
		if left[pool.Budget] == nil {
			left[pool.Budget] = m.leftBesideComing(pool.Budget)

		}
		if pool.NewNodes(left[pool.Budget]) == 0 {
			return false
		}
		for key := range left[pool.Budget] {
			left[pool.Budget][key] -= pool.Cost[key]
		}
		return true
	})
}

// canGrowPast reports whether one of some pools can add a node to these.
func (m *Simulation) canGrowPast(nodes, pools Nodes) bool {
	return slices.ContainsFunc(slices.Compact(slices.Clone(pools)), func(next int) bool {
		pool, more := m.Cluster.Nodes[next].Pool, append(slices.Clip(nodes), next)
		count := len(more.Where(func(node int) bool { return node == next }))
		return int64(count) <= pool.MostNew()-pool.Coming && len(m.withinBudgets(more, next)) == len(more)
	})
}

// grow looks for the fewest new nodes with which a run is complete. It is nil where it finds none that do.
func (m *Simulation) grow(scenario Scenario, most Nodes) (best *attempt, added map[string]int64) {
	quick := *m
	quick.Steps /= 10
	var fewest Nodes
	pools := slices.Compact(slices.Clone(most))
	for _, first := range pools {
		nodes := m.withinBudgets(most, first)
		found := m.attempt(scenario, nodes, onlyComplete)
		if found.complete != search.Exists {
			continue
		}
		// The other pools give up their nodes before the first does.
		for _, pool := range slices.Backward(slices.Compact(slices.Clone(nodes))) {
			start := slices.Index(nodes, pool)
			count := len(nodes.Where(func(node int) bool { return node == pool }))
			keeping := func(kept int) Nodes { return slices.Delete(slices.Clone(nodes), start+kept, start+count) }
			nodes = keeping(sort.Search(count, func(kept int) bool {
				fewer := quick.attempt(scenario, keeping(kept), onlyComplete)
				if fewer.complete == search.Exists {
					found = fewer
				}
				return fewer.complete == search.Exists
			}))
		}
		if best == nil || len(nodes) < len(fewest) {
			best, fewest = found, nodes
		}
	}
	added = map[string]int64{}
	for _, node := range fewest {
		added[m.Cluster.Nodes[node].Name]++
	}
	return best, added
}

func (m *Simulation) leftBesideComing(budget *PoolBudget) spec.Amounts {
	left := budget.Left.Clone()
	for _, node := range m.coming {
		if pool := m.Cluster.Nodes[node].Pool; pool.Budget == budget {
			for key := range left {
				left[key] -= pool.Cost[key]
			}
		}
	}
	return left
}
