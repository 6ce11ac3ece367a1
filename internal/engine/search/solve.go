package search

import (
	"math"
	"slices"
	"sort"
)

// Proof is the answer to a question of existence.
type Proof uint8

// The zero Proof is Unknown: the steps ran out.
const (
	Unknown Proof = iota
	Exists
	None
)

// Run is the answer to whether a kind of run exists, with one that does.
type Run struct {
	Proof Proof
	Moves []Move
}

// DefaultSteps is the budget of one question. It takes a fraction of a second to spend.
const DefaultSteps = 30_000_000

// FindComplete looks for a run that places every pod. Most problems fall to a bound or a greedy pass.
func FindComplete(p *Problem, steps int64) Run {
	s := newState(p, steps)
	// Every other method looks at each node for each set.
	if len(p.Sets) > mostSetsInPatterns && s.packNextFit() {
		return Run{Proof: Exists, Moves: s.moves}
	}
	if s.findShortage() != nil {
		return Run{Proof: None}
	}
	return s.tryInTurn(s.packGreedily, s.packByPatterns, s.packExhaustively)
}

// FindDeadEnd looks for a run that leaves a pod with no node, or on one where it fails.
func FindDeadEnd(p *Problem, steps int64) Run {
	b := newBlocker(p, steps)
	return b.tryInTurn(b.proveByBounds, b.blockGreedily, b.blockByPatterns, b.blockExhaustively)
}

// FindLeft says, for each set, whether some run leaves one of its own pods.
func FindLeft(p *Problem, steps int64) []Proof {
	b := newBlocker(p, steps/2)
	b.proveByBounds()
	isSafe := slices.Clone(b.isSafe)
	proofs := make([]Proof, len(p.Sets))
	spare := steps/2 + max(b.steps, 0)
	for set := range p.Sets {
		if isSafe[set] {
			proofs[set] = None
		}
		if proofs[set] != Unknown || spare <= 0 {
			continue
		}
		given := max(spare/8, min(spare, steps/16))
		b.steps, b.only = given, set
		proofs[set] = b.tryInTurn(b.blockGreedily, b.blockByPatterns, b.blockExhaustively).Proof
		spare -= given - b.steps
		// One dead end speaks for every set that it leaves.
		for other := 0; proofs[set] == Exists && other < len(p.Sets); other++ {
			if b.hasLeft(other) {
				proofs[other] = Exists
			}
		}
		b.rewind(0)
	}
	return proofs
}

// tryInTurn gives each method an even part of the steps that are left. One that finds a run leaves the state at its end.
func (s *state) tryInTurn(methods ...func() Proof) Run {
	for i, method := range methods {
		kept := s.steps - s.steps/int64(len(methods)-i)
		s.steps -= kept
		proof := Unknown
		if !s.isSpent() {
			proof = method()
		}
		s.steps = max(s.steps, 0) + kept
		switch proof {
		case Exists:
			return Run{Proof: Exists, Moves: s.moves}
		case None:
			return Run{Proof: None}
		}
		s.rewind(0)
	}
	return Run{}
}

// Obstacle is all that keeps a pod off one node that it has access to.
type Obstacle struct {
	// Resources and Rules are indexes.
	Resources, Rules []int
	Bins             bool
}

// Ending is the state in which some moves leave a problem.
type Ending struct{ s *state }

// After replays moves.
func After(p *Problem, moves []Move) Ending {
	s := newState(p, math.MaxInt64)
	for _, move := range moves {
		s.placeIn(move.Set, move.Node, move.bins)
	}
	return Ending{s}
}

// Left is the number of a set's pods that have no node.
func (e Ending) Left(set int) int64 { return e.s.left[set] }

// Free is what a node has left of a resource.
func (e Ending) Free(node, resource int) int64 { return e.s.free[node][resource] }

// Obstacle is zero where the node would take a further pod of the set, and the pod would work.
func (e Ending) Obstacle(set, node int) (found Obstacle) {
	pods := &e.s.Sets[set]
	for r, amount := range pods.Request {
		if amount > 0 && amount > e.s.free[node][r] {
			found.Resources = append(found.Resources, r)
		}
	}
	for i, rule := range pods.Rules {
		if !e.s.passes(set, rule, node) || e.s.parts(rule, node) {
			found.Rules = append(found.Rules, i)
		}
	}
	request := pods.binsOn(node)
	found.Bins = request != nil && !e.s.binsServe(request, node)
	return found
}

// Pack places greedily as many pods as will work.
func Pack(p *Problem) []Move {
	s := newState(p, DefaultSteps)
	if len(p.Sets) > mostSetsInPatterns {
		s.placeNextFit()
		return s.moves
	}
	packer := s.newPacker()
	packer.pack(packer.byFewestSlots(), math.MaxInt64)
	return s.moves
}

// CountCopies bounds the pods of a problem's only set, up to its Count: those that every run places, and the most that any does.
func CountCopies(p *Problem) (sure, most int64) {
	s := newState(p, math.MaxInt64)
	asked := p.Sets[0].Count
	most = min(s.mostOf(0, s.byNode(0, s.usefulSlots)), asked)
	sure = int64(sort.Search(int(most), func(count int) bool {
		p.Sets[0].Count = int64(count) + 1
		return newBlocker(p, math.MaxInt64).proveByCounting() != None
	}))
	p.Sets[0].Count = asked
	return sure, most
}
