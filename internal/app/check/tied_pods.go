package check

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// addTiedRows is for the pods that keep running, and whose affinity or spread would no longer let one of them start again.
// Such a pod depends on other nodes and pods, so its own node does not show that.
func (v *verdict) addTiedRows() {
	touched := v.touched()
	isNamed := sets.New[string]()
	for _, known := range v.rows {
		if known.Effect == CannotRestart {
			isNamed.Insert(known.Object)
		}
	}
	var tied []*inventory.Pod
	for _, pod := range v.objects.Pods.Items {
		if touched.CauseOfTies(pod) != "" && keepsRunning(pod) && !pod.IsNodeBound() && !isNamed.Has(change.Title(pod.Owner())) {
			tied = append(tied, pod)
		}
	}
	if tied == nil || v.now.Placement == nil && v.now.Size().Pods > 0 {
		return
	}
	alike, members := v.successors.SetsOf(tied)
	var edits []inventory.Edit
	var restarted []*fit.PodSet
	for _, set := range alike {
		// One pod of each workload is taken off, all at once, so that the cluster is built only twice.
		if title := change.Title(set.Job); !isNamed.Has(title) {
			isNamed.Insert(title)
			edits = append(edits, inventory.Interrupt(members[set][0], inventory.Killed, ""))
			restarted, set.Count = append(restarted, set), 1
		}
	}
	after, _ := v.after(edits)
	before := sync.OnceValue(func() *state {
		objects, _ := v.Objects.Apply(edits)
		return newState(objects, v.change.PoolsBefore, v.Build)
	})
	for _, set := range restarted {
		jobs := []*fit.Job{fit.JobOf(set)}
		if after.place(jobs, fit.Now).Placement != nil || before().place(jobs, fit.Now).Placement == nil {
			continue
		}
		// The pods that it follows may be among those that the change starts.
		together := after.place(slices.Concat(jobs, v.now.Jobs), fit.Now)
		if together.Placement != nil {
			continue
		}
		found := v.row(set.Job, CannotRestart, touched.CauseOfTies(members[set][0]))
		found.Pods, found.Status = int64(len(members[set])), failureOf(together)
		found.explain = func() advice.Paragraphs { return after.explainAlone(jobs).Prefixed(onceRestarted) }
	}
}
