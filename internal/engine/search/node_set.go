package search

import (
	"math/bits"
	"slices"
)

// nodeSet has a bit for each node.
type nodeSet []uint64

func nodeSetOf(slots []int64) nodeSet {
	nodes := make(nodeSet, len(slots)/64+1)
	for node, count := range slots {
		if count > 0 {
			nodes.add(node)
		}
	}
	return nodes
}

func (n nodeSet) has(node int) bool         { return n[node/64]&(1<<(node%64)) != 0 }
func (n nodeSet) equals(other nodeSet) bool { return slices.Equal(n, other) }

func (n nodeSet) include(other nodeSet) {
	for i, word := range other {
		n[i] |= word
	}
}

func (n nodeSet) contains(other nodeSet) bool {
	for i, word := range other {
		if word&^n[i] != 0 {
			return false
		}
	}
	return true
}

func (n nodeSet) size() (count int) {
	for _, word := range n {
		count += bits.OnesCount64(word)
	}
	return count
}

func (n nodeSet) add(node int) { n[node/64] |= 1 << (node % 64) }

func (n nodeSet) overlaps(other nodeSet) bool {
	for i, word := range other {
		if word&n[i] != 0 {
			return true
		}
	}
	return false
}
