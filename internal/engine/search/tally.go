package search

import "math"

// tally is the present value of a counter.
type tally struct {
	// A counter over every node of a fleet counts a few pods, so only one over few domains has a slice.
	dense   []int64
	sparse  map[int32]int64
	domains int
	total   int64
	// least is the lowest count, which atLeast domains have. It has to be worked out again where that is 0.
	least   int64
	atLeast int
}

const mostDenseDomains = 64

func newTally(counter Counter) tally {
	t := tally{domains: counter.Domains}
	if counter.Domains <= mostDenseDomains {
		t.dense = make([]int64, counter.Domains)
	} else {
		t.sparse = make(map[int32]int64, len(counter.Base))
	}
	for domain, count := range counter.Base {
		t.add(domain, count)
	}
	return t
}

func (t *tally) in(domain int32) int64 {
	if t.sparse != nil {
		return t.sparse[domain]
	}
	return t.dense[domain]
}

func (t *tally) add(domain int32, delta int64) {
	before := t.in(domain)
	switch {
	case t.sparse == nil:
		t.dense[domain] += delta
	case before+delta == 0:
		delete(t.sparse, domain)
	default:
		t.sparse[domain] += delta
	}
	t.total += delta
	if delta < 0 {
		t.atLeast = 0
	} else if t.atLeast > 0 && before == t.least {
		t.atLeast--
	}
}

func (t *tally) lowest() int64 {
	if t.sparse != nil && len(t.sparse) < t.domains {
		t.least, t.atLeast = 0, t.domains-len(t.sparse)
	}
	if t.atLeast > 0 {
		return t.least
	}
	t.least = math.MaxInt64
	for domain := range int32(t.domains) {
		if count := t.in(domain); count < t.least {
			t.least, t.atLeast = count, 1
		} else if count == t.least {
			t.atLeast++
		}
	}
	return t.least
}
