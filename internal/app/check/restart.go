package check

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// addRestartRows is for the pods that keep running and do not end, and that their node, namespace or queue would no longer take.
func (v *verdict) addRestartRows() {
	touched := v.touched()
	if !touched.IsAny() {
		return
	}
	var pods []*inventory.Pod
	for _, pod := range v.objects.Pods.Items {
		if keepsRunning(pod) && touched.Causes(pod) != nil {
			pods = append(pods, pod)
		}
	}
	if gap := v.objects.MissingDetail(inventory.PodTemplates); gap != nil && pods != nil {
		v.findings.CannotRead(reason.Ref{Kind: "restarts of the running pods"}, gap)
	}
	alike, members := v.successors.SetsOf(pods)
	slices.SortStableFunc(alike, func(a, b *fit.PodSet) int { return cmp.Compare(change.Title(a.Job), change.Title(b.Job)) })
	before := sync.OnceValue(func() *fit.Simulation { return v.before().Simulate(nil) })
	var stranded []*inventory.Pod
	for _, set := range alike {
		is := restartOf(v.simulation, set, members[set])
		if is.isPlain() && !is.outgrows(members[set][0]) {
			v.checkAddedSettings(members[set], before)
			continue
		}
		was := restartOf(before(), set, members[set])
		cause := touched.Likeliest(members[set][0], is.objects())
		switch {
		case is.refusal != nil && was.refusal == nil:
			v.addRestartRow(set, cause).fail(v.judgeRefusal(members[set], is.refusal))
		case is.overdraft != nil && (was.overdraft == nil || is.overdraft.Line.Room < was.overdraft.Line.Room):
			v.addRestartRow(set, cause).fail(fit.NoFit, *is.overdraft)
		case len(is.unchecked) > len(was.unchecked):
			v.addRestartRow(set, cause).fail(fit.Unverified, is.unchecked[len(is.unchecked)-1])
		case members[set][0].IsNodeBound():
			v.checkRoomToGrow(set, members[set], is.requests.Minus(was.requests), cause)
		case is.asksMoreThan(was):
			stranded = append(stranded, slices.DeleteFunc(members[set], sets.New(was.stranded...).Has)...)
		default:
			stranded = append(stranded, slices.DeleteFunc(is.stranded, sets.New(was.stranded...).Has)...)
		}
	}
	v.placeStranded(stranded, touched)
}

// checkRoomToGrow is for a DaemonSet whose pods admission would make larger. Whom they would preempt is not worked out.
func (v *verdict) checkRoomToGrow(set *fit.PodSet, pods []*inventory.Pod, added spec.Amounts, cause string) {
	for _, pod := range pods {
		for _, key := range added.Keys() {
			if node, isThere := v.cluster.IndexOf(pod.Node); isThere && added[key] > v.cluster.Nodes[node].Resources[key].Free {
				v.addRestartRow(set, cause).fail(fit.Unverified, reason.OutgrowsNode{Node: pod.Node, Key: key})
				return
			}
		}
	}
}

// keepsRunning is for a pod that does not end, and that a controller would make again.
func keepsRunning(pod *inventory.Pod) bool {
	hasController := pod.Owners != nil && pod.Controller().Kind != inventory.NodeKind.Name
	return hasController && pod.Lifetime != fit.UntilDone && pod.IsRunning() && !pod.IsPlanned
}

func (v *verdict) addRestartRow(set *fit.PodSet, cause string) *row {
	found := v.row(set.Job, CannotRestart, cause)
	found.Pods += set.Count
	return found
}

// restart is what would stand in the way of some running pods, were they made again.
type restart struct {
	refusal   reason.Cause
	overdraft *reason.OverdrawnBy
	unchecked []reason.Cause
	// stranded has those whose own node would not take them.
	stranded []*inventory.Pod
	// class and requests are as admission would leave them.
	class    string
	requests spec.Amounts
}

func (r restart) asksMoreThan(earlier restart) bool {
	return r.class != earlier.class || len(r.requests.Minus(earlier.requests)) > 0
}

// outgrows reports whether the room and the quota that a running pod gives up may not serve its successor.
func (r restart) outgrows(pod *inventory.Pod) bool {
	asked := r.requests.Minus(pod.Amounts())
	delete(asked, spec.Pods)
	return len(asked) > 0 || r.class != pod.Template.Typed().Spec.PriorityClassName
}

func (r restart) isPlain() bool {
	return r.refusal == nil && r.overdraft == nil && r.unchecked == nil && r.stranded == nil
}

// objects has the text in which the objects that stand in the way are named.
func (r restart) objects() string {
	if r.overdraft != nil {
		return r.overdraft.Object.String()
	}
	if r.refusal != nil {
		return r.refusal.Words(reason.Voice{}).Finding
	}
	return ""
}

func restartOf(simulation *fit.Simulation, set *fit.PodSet, pods []*inventory.Pod) (found restart) {
	for pod, on := range simulation.Of([]*fit.Job{fit.JobOf(set)}).Pods() {
		found = restart{refusal: pod.Refusal(), overdraft: pod.Overdraft(), unchecked: pod.Unchecked}
		found.class, found.requests = pod.Spec.PriorityClassName, pod.Requests
		for _, running := range pods {
			if node, isThere := on.Cluster.IndexOf(running.Node); isThere && !on.Takes(node) {
				found.stranded = append(found.stranded, running)
			}
		}
	}
	return found
}
