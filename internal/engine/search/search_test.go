package search

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// generate makes a small problem with every feature of the package.
func generate(seed uint64) *Problem {
	random := rand.New(rand.NewPCG(seed, 23))
	chance := func(oneIn int) bool { return random.IntN(oneIn) == 0 }
	p := &Problem{Nodes: make([]Node, 1+random.IntN(4)), Sets: make([]Set, 1+random.IntN(3))}
	hosts := &Topology{Domains: len(p.Nodes), PerNode: true}
	zones := &Topology{Domains: 2}
	hasBins, joined := chance(5), random.IntN(12)
	for n := range p.Nodes {
		p.Nodes[n].Free = []int64{4 + 4*random.Int64N(3), 4 * random.Int64N(3)}
		hosts.Domain = append(hosts.Domain, int32(n))
		zones.Domain = append(zones.Domain, []int32{0, 0, 1, 1, 1, -1}[random.IntN(6)])
		if hasBins {
			p.Nodes[n].Bins = [][]int64{{4}, {4}, {2 + random.Int64N(3)}}
		}
	}
	for range 3 {
		counter := Counter{Topology: []*Topology{hosts, zones}[random.IntN(2)]}
		if chance(4) {
			counter.Base = map[int32]int64{int32(random.IntN(counter.Domains)): 1}
		}
		p.Counters = append(p.Counters, counter)
	}
	for i := range p.Sets {
		set := Set{Count: 1 + random.Int64N(3), Request: []int64{1 + random.Int64N(4), random.Int64N(4)}}
		request := &BinRequest{Count: 1 + random.IntN(2), Takes: slices.Repeat([][]int64{{1 + random.Int64N(3)}}, 3), Unseen: chance(4)}
		for range p.Nodes {
			set.Access = append(set.Access, slices.Concat(slices.Repeat([]Access{Open}, 25), []Access{Barred, Barred, Barred, Fails})[random.IntN(29)])
			if hasBins && i != 1 {
				set.Bins = append(set.Bins, request)
			}
		}
		for counter := range p.Counters {
			rule := Rule{Kind: RuleKind(random.IntN(3)), Counter: counter, MaxSkew: 1 + random.Int64N(2), MinDomains: random.Int64N(4)}
			hasRule := chance(5)
			if chance(3) || hasRule && !chance(3) {
				set.Raises = append(set.Raises, counter)
			}
			if counter == joined {
				rule.Kind, hasRule = Join, set.raises(counter)
			}
			rule.MayLead = rule.Kind == Follow && set.raises(counter)
			if hasRule {
				set.Rules = append(set.Rules, rule)
			}
		}
		if i > 0 && seed%3 == 0 {
			set.Access = p.Sets[0].Access
		}
		p.Sets[i] = set
	}
	return p
}

// everyRun tries every move in every order, and knows no bound and no symmetry.
func everyRun(s *state, seen map[string]bool) (complete, deadEnd bool) {
	var placed []string
	for _, move := range s.moves {
		placed = append(placed, fmt.Sprint(move))
	}
	slices.Sort(placed)
	key := strings.Join(placed, "")
	if seen[key] || s.failures > 0 {
		return false, s.failures > 0
	}
	seen[key] = true
	isStuck := s.remaining > 0
	for set := range s.Sets {
		for node := 0; node < len(s.Nodes) && s.left[set] > 0; node++ {
			if !s.allows(set, node) {
				continue
			}
			isStuck = false
			for _, bins := range s.binChoices(set, node) {
				s.placeIn(set, node, bins)
				completes, sticks := everyRun(s, seen)
				complete, deadEnd = complete || completes, deadEnd || sticks
				s.rewind(len(s.moves) - 1)
			}
		}
	}
	return complete || s.isComplete(), deadEnd || isStuck
}

// Each method is held to the truth on its own, since on a small problem an earlier one would hide it.
func TestEveryMethodAgreesWithEveryRun(t *testing.T) {
	decided := map[string]int{}
	for seed := range uint64(*seeds) {
		p := generate(seed)
		complete, deadEnd := everyRun(newState(p, math.MaxInt64), map[string]bool{})
		b := newBlocker(p, 0)
		s := b.state
		for name, method := range map[string]struct {
			run   func() Proof
			truth bool
		}{
			"shortage":           {func() Proof { return map[bool]Proof{true: None}[s.findShortage() != nil] }, complete},
			"pack greedily":      {s.packGreedily, complete},
			"pack by patterns":   {s.packByPatterns, complete},
			"pack exhaustively":  {s.packExhaustively, complete},
			"prove by counting":  {b.proveByCounting, deadEnd},
			"block greedily":     {b.blockGreedily, deadEnd},
			"block by patterns":  {b.blockByPatterns, deadEnd},
			"block exhaustively": {b.blockExhaustively, deadEnd},
			"next fit":           {func() Proof { return map[bool]Proof{true: Exists}[s.packNextFit()] }, complete},
			"prove by volume": {func() Proof {
				b.proveByVolume()
				return b.prove(func(region) bool { return false })
			}, deadEnd},
		} {
			s.rewind(0)
			s.steps, b.isSafe = DefaultSteps, make([]bool, len(p.Sets))
			proof := method.run()
			if proof != Unknown && (proof == Exists) != method.truth || proof == Unknown && strings.HasSuffix(name, "exhaustively") {
				t.Fatalf("seed %d: %s gives %d, and the truth is %t\n%+v", seed, name, proof, method.truth, p)
			}
			decided[fmt.Sprint(name, proof)]++
		}
	}
	for _, outcome := range []string{"shortage2", "next fit1", "prove by volume2", "pack greedily1", "pack by patterns1", "pack by patterns2", "prove by counting2", "block greedily1", "block by patterns1", "block by patterns2"} {
		Equal(t, outcome+" occurs often enough to mean something", decided[outcome] > *seeds/20, true)
	}
}

var seeds = flag.Int("seeds", 3000, "how many problems to generate")

func TestTheStepsRunOutAlikeEachTime(t *testing.T) {
	p := &Problem{}
	for _, size := range []int64{5, 6, 7} {
		p.Sets = append(p.Sets, Set{Count: 20, Request: []int64{size}, Access: slices.Repeat([]Access{Open}, 20)})
	}
	p.Nodes = slices.Repeat([]Node{{Free: []int64{18}}}, 20)
	Equal(t, "with few steps", FindComplete(p, 100).Proof, Unknown)
	first := FindComplete(p, DefaultSteps)
	second := FindComplete(p, DefaultSteps)
	Equal(t, "with enough", first.Proof, Exists)
	Equal(t, "the moves", fmt.Sprint(first), fmt.Sprint(second))
}

// leftInSomeRun marks each set that some run leaves a pod of, with no node or on one where it fails.
func leftInSomeRun(s *state, seen map[string]bool, left []bool) {
	var placed []string
	for _, move := range s.moves {
		placed = append(placed, fmt.Sprint(move))
		left[move.Set] = left[move.Set] || move.Fails
	}
	slices.Sort(placed)
	key := strings.Join(placed, "")
	if seen[key] {
		return
	}
	seen[key] = true
	isStuck := true
	for set := range s.Sets {
		for node := 0; node < len(s.Nodes) && s.left[set] > 0; node++ {
			if !s.allows(set, node) {
				continue
			}
			isStuck = false
			for _, bins := range s.binChoices(set, node) {
				s.placeIn(set, node, bins)
				leftInSomeRun(s, seen, left)
				s.rewind(len(s.moves) - 1)
			}
		}
	}
	for set := range s.Sets {
		left[set] = left[set] || isStuck && s.left[set] > 0
	}
}

func TestTheSetsThatARunLeaves(t *testing.T) {
	undecided := 0
	defer func() { Equal(t, "few are undecided", undecided <= *seeds/1000, true) }()
	for seed := range uint64(*seeds / 2) {
		p := generate(seed)
		left := make([]bool, len(p.Sets))
		leftInSomeRun(newState(p, math.MaxInt64), map[string]bool{}, left)
		for set, proof := range FindLeft(p, DefaultSteps) {
			if proof == Unknown {
				undecided++
			} else if (proof == Exists) != left[set] {
				t.Fatalf("seed %d: the set %d gives %d, and the truth is %t\n%+v", seed, set, proof, left[set], p)
			}
		}
	}
}

func TestATallyOverManyDomainsKnowsItsLowest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	counts := make([]int64, mostDenseDomains+6)
	counted := newTally(Counter{Topology: &Topology{Domains: len(counts)}})
	for range 5000 {
		domain, delta := random.IntN(len(counts)), int64(1)
		if counts[domain] > 0 && random.IntN(3) == 0 {
			delta = -1
		}
		counts[domain] += delta
		counted.add(int32(domain), delta)
		Equal(t, "the lowest", counted.lowest(), slices.Min(counts))
	}
}
