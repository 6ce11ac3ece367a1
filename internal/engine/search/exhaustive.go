package search

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// fingerprint stands for a state. With 128 bits, two states never share one in practice.
type fingerprint [2]uint64

func (f fingerprint) plus(other fingerprint) fingerprint {
	return fingerprint{f[0] + other[0], f[1] + other[1]}
}

func (f fingerprint) minus(other fingerprint) fingerprint {
	return fingerprint{f[0] - other[0], f[1] - other[1]}
}

// scrambled is SplitMix64's finalizer, on both halves.
func (f fingerprint) scrambled() fingerprint {
	mix := func(x uint64) uint64 {
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		return x ^ x>>31
	}
	first := mix(f[0] + 0x9e3779b97f4a7c15)
	return fingerprint{first + mix(f[1]), mix(f[1] ^ first)}
}

func fingerprintOf(move Move) fingerprint {
	own := fingerprint{uint64(move.Set), 1}.scrambled()
	for _, bin := range move.bins {
		own = own.plus(fingerprint{uint64(move.Set), uint64(bin) + 2}.scrambled())
	}
	return own
}

// explorer visits every state that a run can reach, once. Nodes that are alike, and hold the same, count as one.
type explorer struct {
	*state
	// contents stands for each node's class and the pods on it, and whole for all the nodes in any order.
	contents []fingerprint
	whole    fingerprint
	seen     map[fingerprint]bool
}

// stepsOfAVisit is what remembering a state costs, beside looking at a node.
const stepsOfAVisit = 40

func (s *state) newExplorer() *explorer {
	e := &explorer{state: s, seen: map[fingerprint]bool{}}
	classes := map[string]uint64{}
	for node := 0; node < len(s.Nodes) && !s.isSpent(); node++ {
		key := s.describeNode(node)
		if classes[key] == 0 {
			classes[key] = uint64(len(classes) + 1)
		}
		e.contents = append(e.contents, fingerprint{classes[key], 0}.scrambled())
	}
	return e
}

// describeNode is equal for two nodes that no pod and no rule can tell apart.
func (s *state) describeNode(node int) string {
	key := appendAll(nil, s.free[node]...)
	for _, pods := range s.Sets {
		key = append(key, byte(pods.Access[node]))
		if request := pods.binsOn(node); request != nil {
			key = fmt.Append(key, *request, s.bins[node])
		}
	}
	for c, counter := range s.Counters {
		if domain := counter.Domain[node]; counter.PerNode && domain >= 0 {
			key = appendAll(key, s.tallies[c].in(domain))
		} else {
			key = appendAll(key, int64(domain))
		}
	}
	s.steps -= int64(len(key))
	return string(key)
}

func appendAll(key []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, number)
	}
	return key
}

// eachMove makes each different move of a set, and takes it back unless visit returns true. It skips states that it has seen.
func (e *explorer) eachMove(set int, usable func(set, node int) bool, visit func() bool) (found, hasMove bool) {
	var tried []fingerprint
	for node := 0; node < len(e.Nodes) && !e.isSpent(); node++ {
		before := e.contents[node]
		if !usable(set, node) || slices.Contains(tried, before) {
			continue
		}
		e.steps -= int64(len(tried))
		tried = append(tried, before)
		hasMove = true
		for _, bins := range e.binChoices(set, node) {
			e.steps -= stepsOfAVisit
			e.placeIn(set, node, bins)
			e.setContents(node, before.plus(fingerprintOf(e.moves[len(e.moves)-1])))
			if e.moves[len(e.moves)-1].Fails || !e.seen[e.whole] {
				e.seen[e.whole] = true
				if visit() {
					return true, true
				}
			}
			e.setContents(node, before)
			e.rewind(len(e.moves) - 1)
		}
	}
	return false, hasMove
}

func (e *explorer) setContents(node int, contents fingerprint) {
	e.whole = e.whole.minus(e.contents[node].scrambled()).plus(contents.scrambled())
	e.contents[node] = contents
}

// proofOf is the outcome of a whole search.
func (e *explorer) proofOf(found bool) Proof {
	switch {
	case found:
		return Exists
	case e.isSpent():
		return Unknown
	}
	return None
}

// dependsOnOrder reports whether pods that can all be together may still be placeable in only some orders.
func (p *Problem) dependsOnOrder() bool {
	for set, pods := range p.Sets {
		if pods.has(Follow, Spread, Join) || pods.Bins != nil {
			return true
		}
		for other := range p.Sets {
			for _, rule := range pods.Rules {
				mutual := func(back Rule) bool {
					return pods.raises(back.Counter) && p.Counters[back.Counter].Topology == p.Counters[rule.Counter].Topology
				}
				if other != set && p.Sets[other].raises(rule.Counter) && !slices.ContainsFunc(p.Sets[other].Rules, mutual) {
					return true
				}
			}
		}
	}
	return false
}

func (s *state) packExhaustively() Proof {
	e := s.newExplorer()
	s.steps -= int64(len(s.Sets) * len(s.Sets))
	if s.isSpent() {
		return Unknown
	}
	everyOrder := s.dependsOnOrder()
	order := s.newPacker().byFewestSlots()
	var visit func() bool
	visit = func() bool {
		if s.remaining == 0 {
			return true
		}
		if slices.ContainsFunc(order, func(set int) bool { return s.left[set] > 0 && !s.hasSlotsFor(set) }) {
			return false
		}
		for _, set := range order {
			if s.left[set] == 0 {
				continue
			}
			if found, _ := e.eachMove(set, s.works, visit); found || !everyOrder {
				return found
			}
		}
		return false
	}
	return e.proofOf(visit())
}

func (s *state) hasSlotsFor(set int) bool {
	wanted := s.left[set]
	for node := 0; node < len(s.Nodes) && wanted > 0; node++ {
		wanted -= s.usefulSlots(set, node)
	}
	return wanted <= 0
}

func (b *blocker) blockExhaustively() Proof {
	e := b.newExplorer()
	var visit func() bool
	visit = func() bool {
		if b.hasFailed() {
			return true
		}
		if !b.isShort() {
			return false
		}
		isStuck := true
		for set := range b.Sets {
			if b.left[set] == 0 {
				continue
			}
			found, hasMove := e.eachMove(set, b.allows, visit)
			if found {
				return true
			}
			isStuck = isStuck && !hasMove
		}
		return isStuck && !b.isSpent()
	}
	return e.proofOf(visit())
}
