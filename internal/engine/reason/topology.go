package reason

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// OutsideTopology is nodes that lack the label of one of a topology's levels.
type OutsideTopology struct{ Nodes, Levels []string }

func (c OutsideTopology) Words(v Voice) Words {
	return v.found("Kueue uses only nodes that have every label of the flavor's topology: %s. That leaves out %s.",
		wording.Listed(c.Levels), wording.Few(c.Nodes)).fix("Label them.")
}

// NoDomain is pods that Kueue finds no place for in a topology. Level is empty where any nodes would do.
type NoDomain struct {
	Set, Level string
	Levels     []string
	Pods, Held int64
	SliceLevel string
	SliceSize  int64
	HasLeader  bool
}

func (c NoDomain) Words(v Voice) Words {
	where, best := "its topology", "Its nodes hold"
	if c.Level != "" {
		where, best = "one value of "+c.Level, "The best holds"
	}
	pods := wording.Counted(c.Pods, "pod") + " of " + c.Set
	if c.HasLeader {
		pods += ", and their leader,"
	}
	words := v.found("Kueue must place %s within %s. %s %d", pods, where, best, c.Held)
	if c.SliceLevel != "" {
		words.Finding += fmt.Sprintf(", in slices of %d that each share one value of %s", c.SliceSize, c.SliceLevel)
	}
	words.Finding += ". Only nodes with the labels " + wording.Listed(c.Levels) + " count."
	if c.Level != "" {
		return words.fix("Require a wider level, make it podset-preferred-topology, or run fewer pods.")
	}
	return words.fix("Run fewer pods at once, or add nodes.")
}

// BesideTopology is something that Kueue does not see when it chooses the nodes of a set: other pods, or else its own rules.
type BesideTopology struct{ Set, Other string }

func (c BesideTopology) Words(v Voice) Words {
	if c.Other != "" {
		return v.found("Kueue chooses the nodes of %s, and the scheduler may first give the same nodes to %s. "+
			"Which comes first was not worked out.", c.Set, c.Other).fix("Send both through the queue, or keep them to different nodes.")
	}
	return v.found("Kueue chooses the nodes of %s by their room alone. Whether its choice also meets the pods' ports, "+
		"affinity, volumes and zones was not worked out.", c.Set)
}

// NotAligned is nodes whose kubelet would reject the pod, for the way its resources lie across NUMA zones.
type NotAligned struct {
	Nodes  []string
	Policy string
	// Asked has the resources that must be aligned, and InZone the most of each that one zone has.
	Asked, InZone spec.Amounts
}

func (c NotAligned) Words(v Voice) Words {
	rule, fix := "must all come from one NUMA zone", "Ask for no more than a zone has, or set the policy to best-effort."
	if c.Policy == "restricted" {
		rule = "must each need the same number of NUMA zones"
		fix = "Ask for a share of CPU and memory that matches the cards, or raise the CPU limit above the request."
	}
	return v.found("%s %s the topology manager policy %s, so %s %s. One zone has %s. The kubelet rejects the pod with TopologyAffinityError.",
		wording.Few(c.Nodes),
		wording.Agree(len(c.Nodes), "has", "have"), c.Policy, wording.Amounts(c.Asked), rule, wording.Amounts(c.InZone)).
		fix(fix)
}
