package fit

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Unbounded is the count where nothing that was checked sets a limit.
const Unbounded = spec.MaxAmount

// A Scenario is a state of the cluster that pods are counted in.
type Scenario int

// The first three leave out the nodes that could not be fully checked, and the next three include them.
const (
	// Empty is the usable nodes with no jobs running.
	Empty Scenario = iota
	// Now is the usable nodes beside the jobs that run.
	Now
	// Scaled is Empty with every pool at its maximum.
	Scaled
	EmptyAtMost
	NowAtMost
	ScaledAtMost
	// IfHealthy is ScaledAtMost with every node Ready and uncordoned, every device healthy, and every queue open.
	IfHealthy
	// CardsAlone is EmptyAtMost if nothing but cards ran out.
	CardsAlone

	scenarios
)

// Counts is a number of pods in each scenario.
type Counts [scenarios]int64

// Ceiling is a limit that does not depend on the nodes.
func Ceiling(empty, now int64) Counts {
	var counts Counts
	for scenario := range counts {
		counts[scenario] = empty
	}
	counts[Now], counts[NowAtMost] = min(empty, now), min(empty, now)
	return counts
}

// Add counts the pods of more nodes.
func (c *Counts) Add(more Counts) {
	for scenario := range c {
		c[scenario] = spec.Add(c[scenario], more[scenario])
	}
}

// Cap lowers each count to that of limit.
func (c *Counts) Cap(limit Counts) {
	for scenario := range c {
		c[scenario] = min(c[scenario], limit[scenario])
	}
}

// Raise lifts each count to that of other.
func (c *Counts) Raise(other Counts) {
	for scenario := range c {
		c[scenario] = max(c[scenario], other[scenario])
	}
}

// isSure reports whether the scenario leaves out the nodes that could not be fully checked.
func (s Scenario) isSure() bool { return s <= Scaled }

// onNodes is the state of each node in the scenario: Empty, Now or IfHealthy.
func (s Scenario) onNodes() Scenario {
	switch s {
	case Now, NowAtMost:
		return Now
	case IfHealthy:
		return IfHealthy
	}
	return Empty
}

// HasShrunk reports whether a count has lost more than a tenth.
func HasShrunk(was, is int64) bool { return spec.Times(max(was-is, 0), 10) > was }

// withNewNodes gives, for Empty or Now, the scenarios in which pools have grown.
func (s Scenario) withNewNodes() (sure, atMost Scenario) {
	if s == Now {
		return Now, NowAtMost
	}
	return Scaled, ScaledAtMost
}
