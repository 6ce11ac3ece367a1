package change

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Builder gives the cluster of some objects, with more pools than its own.
type Builder func(*inventory.Inventory, []fit.Pool) *fit.Cluster

// Settled is a cluster some time after a change, for the questions that are not about the change itself.
type Settled struct {
	*inventory.Inventory
	fit.Findings
	// Caveats say what was taken as done.
	Caveats []string
}

// Settle applies the change, takes the first way of each choice, and places as many pods as it can.
func (c Change) Settle(before *inventory.Inventory, build Builder) (*Settled, error) {
	outcome, err := c.FirstWay().Apply(before, nil)
	if err != nil {
		return nil, err
	}
	settled := &Settled{Inventory: outcome.After, Findings: outcome.Findings}
	for _, cause := range slices.Sorted(maps.Keys(c.Summaries)) {
		settled.Caveats = append(settled.Caveats, "With "+cause+", "+c.Summaries[cause]+".")
	}
	var stopped []*inventory.Pod

	for _, stop := range outcome.Stopped {
		if outcome.IsMadeAgain(stop) {
			stopped = append(stopped, stop.Pod)
		}
	}
	again, members := before.Successors().SetsOf(stopped)
	jobs := []*fit.Job{{PodSets: again}}
	var edits []inventory.Edit
	for _, job := range outcome.Jobs() {
		switch {
		case job.PodSets == nil:
			settled.Unchecked = append(settled.Unchecked, job.Unchecked...)
		case job.IsDaemonSet():
			edits = append(edits, settled.put(job.PodSets[0], job.PodSets[0].OnePerNode...)...)
		default:
			jobs = append(jobs, job)
		}
	}
	settled.Inventory, _ = settled.Apply(edits)
	if len(jobs) == 1 && again == nil {
		return settled, nil
	}
	edits = nil
	left := int64(len(stopped))

	for _, placed := range build(settled.Inventory, c.PoolsAfter).Simulate(jobs).Fill() {
		if members[placed.Set] == nil {
			edits = append(edits, settled.put(placed.Set, slices.Repeat([]string{placed.Node}, int(placed.Count))...)...)
			continue
		}
		for _, pod := range members[placed.Set][:placed.Count] {
			edits = append(edits, inventory.Put(inventory.PodKind, pod.On(placed.Node), ""))
		}
		members[placed.Set] = members[placed.Set][placed.Count:]
		left -= placed.Count
	}
	settled.describeMoves(int64(len(stopped)), left)

	settled.Inventory, _ = settled.Apply(edits)
	return settled, nil
}

// put gives each of some nodes a pod of the set.
func (s *Settled) put(set *fit.PodSet, nodes ...string) (edits []inventory.Edit) {
	first := s.PodOf(set.Job, set.Template)
	for i, node := range nodes {
		pod := first.On(node)
		pod.Name = fmt.Sprint(pod.Name, "-", set.Name, "-", node, "-", i)
		edits = append(edits, inventory.Put(inventory.PodKind, pod, ""))
	}
	return edits
}

func (s *Settled) describeMoves(stopped, left int64) {
	if left > 0 {
		s.Note(fit.AsWarning, reason.Remark{
			Finding: fmt.Sprintf(
				"The change stops %s, and %d %s no other node.",
				wording.Counted(stopped, "pod"),
				left,
				wording.Agree(left, "finds", "find"),
			),
			Fix: "aiinfra_workload_fit and the command check say which, and why.",
		})
	} else if stopped > 0 {
		s.Caveats = append(s.Caveats, "The counts of now have the "+wording.Counted(stopped, "stopped pod")+" on other nodes.")
	}
}
