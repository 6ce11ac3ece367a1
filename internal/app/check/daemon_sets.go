package check

import (
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// makeRoomForDaemonSets stops the pods that theirs would preempt for more than room, such as a port. A DaemonSet has no other node to go to, so those have to move.
func (v *verdict) makeRoomForDaemonSets() (stops []inventory.Stop) {
	var earlier []*fit.Job
	for _, job := range v.submitted {
		if !job.IsDaemonSet() {
			continue
		}
		jobs := append(slices.Clip(earlier), job)
		if v.try(0, jobs, fit.Now).Placement == nil {
			victims, isFound := v.victimsOf(jobs, v.tierOf(job), fit.Now)
			if !isFound {
				victims, _ = v.victimsOf(jobs, v.tierOf(job), fit.Empty)
			}
			var edits []inventory.Edit
			for _, pod := range victims {
				edits = append(edits, inventory.Interrupt(pod, inventory.Killed, v.causeOf(job)))
			}
			var stopped []inventory.Stop
			v.state, stopped = v.after(edits)
			stops = append(stops, stopped...)
		}
		earlier = append(earlier, onItsNodes(job))
	}
	return stops
}

func onItsNodes(daemonSet *fit.Job) *fit.Job {
	set, bound := *daemonSet.PodSets[0], *daemonSet
	set.BoundTo = set.OnePerNode
	bound.PodSets = []*fit.PodSet{&set}
	return &bound
}

// bindDaemonSets puts each on its nodes before a run starts, if it fits there, and would preempt any other pod of the run that came first.
func (v *verdict) bindDaemonSets() {
	highest := int32(math.MinInt32)
	for _, job := range slices.Concat(v.submitted, v.stopped.jobs) {
		for _, set := range job.PodSets {
			if set.OnePerNode == nil {
				highest = max(highest, v.objects.PriorityOf(&set.Template.Spec))
			}
		}
	}
	var bound []*fit.Job
	for i, job := range v.submitted {
		if !job.IsDaemonSet() {
			continue
		}
		pod := &job.PodSets[0].Template.Spec
		outranks := v.objects.MayPreempt(pod) && v.objects.PriorityOf(pod) > highest
		if outranks && v.try(0, append(slices.Clip(bound), job), fit.Now).Placement != nil {
			v.submitted[i] = onItsNodes(job)
			bound = append(bound, v.submitted[i])
		}
	}
}

// addLeavingRow is for the pods of one DaemonSet that are not started again on their nodes.
func (v *verdict) addLeavingRow(object reason.Ref, stops []inventory.Stop) {
	var leaves reason.DaemonLeaves
	supplied := sets.New[string]()
	for _, stop := range stops {
		leaves.Nodes = append(leaves.Nodes, stop.Node)
		supplied.Insert(stop.Supplied...)
	}
	leaves.Supplied = slices.Sorted(maps.Keys(supplied))
	for _, daemon := range v.objects.Daemons() {
		if daemon.Ref(object.Kind) == object {
			leaves.Needs = reason.DescribeSelection(daemon.Selection())
			if node := v.objects.Nodes.ByID()[stops[0].Node]; node != nil {
				leaves.Taint = daemon.Untolerated(node.Spec.Taints.Typed())
			}
			leaves.RunsNowhere = !slices.ContainsFunc(v.objects.Nodes.Items, daemon.Reaches)
		}
	}
	found := v.row(object, Leaves, stops[0].Cause)
	found.Pods = int64(len(stops))
	if leaves.RunsNowhere || leaves.Supplied != nil {
		found.fail(fit.NoFit, leaves)
	}
}
