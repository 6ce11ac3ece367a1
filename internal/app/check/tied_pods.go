package check

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// tiedWorkload is one whose affinity or spread a change can bear on. Its first pod stands for the rest.
type tiedWorkload struct {
	*inventory.Pod
	pods  int64
	cause string
}

// addTiedRows is for the pods that keep running, and whose affinity or spread would no longer let one of them start again.
// Such a pod depends on other nodes and pods, so its own node does not show that.
func (v *verdict) addTiedRows() {
	tied := v.tiedWorkloads()
	if tied == nil || v.now.Placement == nil && v.now.Size().Pods > 0 {
		return
	}
	// Building a cluster is the costly part, so those that no other follows are taken off their nodes at once.
	var together []*tiedWorkload
	for _, workload := range tied {
		follows := func(other *tiedWorkload) bool { return other != workload && other.Template.MayFollow(workload.Pod) }
		if slices.ContainsFunc(tied, follows) {
			v.restartEach(workload)
		} else {
			together = append(together, workload)
		}
	}
	if together != nil {
		v.restartEach(together...)
	}
}

// tiedWorkloads leaves out those that are known not to restart.
func (v *verdict) tiedWorkloads() (tied []*tiedWorkload) {
	isNamed := sets.New[string]()
	for _, known := range v.rows {
		if known.Effect == CannotRestart {
			isNamed.Insert(known.Object)
		}
	}
	causes, byOwner := map[*inventory.Template]string{}, map[reason.Ref]*tiedWorkload{}
	for _, pod := range v.objects.Pods.Items {
		cause, isKnown := causes[pod.Template]
		if !isKnown {
			cause = v.touched().CauseOfTies(pod.Template)
			causes[pod.Template] = cause
		}
		if cause == "" || !keepsRunning(pod) || pod.IsNodeBound() || isNamed.Has(change.Title(pod.Owner())) {
			continue
		}
		if byOwner[pod.Owner()] == nil {
			byOwner[pod.Owner()] = &tiedWorkload{Pod: pod, cause: cause}
			tied = append(tied, byOwner[pod.Owner()])
		}
		byOwner[pod.Owner()].pods++
	}
	return tied
}

// restartEach takes a pod of each workload off its node, and places each of those alone.
func (v *verdict) restartEach(tied ...*tiedWorkload) {
	var edits []inventory.Edit
	for _, workload := range tied {
		edits = append(edits, inventory.Interrupt(workload.Pod, inventory.Killed, ""))
	}
	after, _ := v.after(edits)
	before := sync.OnceValue(func() *state {
		objects, _ := v.Objects.Apply(edits)
		return newState(objects, v.change.PoolsBefore, v.Build)
	})
	for _, workload := range tied {
		jobs := []*fit.Job{fit.JobOf(v.successors.SetOf(workload.Pod, 1))}
		if after.place(jobs, fit.Now).Placement != nil || before().place(jobs, fit.Now).Placement == nil {
			continue
		}
		// The pods that it follows may be among those that the change starts.
		withTheRest := after.place(slices.Concat(jobs, v.now.Jobs), fit.Now)
		if withTheRest.Placement != nil {
			continue
		}
		found := v.row(workload.Owner(), CannotRestart, workload.cause)
		found.Pods, found.Status = workload.pods, failureOf(withTheRest)
		found.explain = func() advice.Paragraphs { return after.explainAlone(jobs).Prefixed(onceRestarted) }
	}
}
