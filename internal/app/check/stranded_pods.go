package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// placeStranded takes some pods off their nodes, and names the workloads whose pods cannot all be placed again.
func (v *verdict) placeStranded(pods []*inventory.Pod, touched change.Touched) {
	if pods == nil {
		return
	}
	var edits []inventory.Edit
	for _, pod := range pods {
		edits = append(edits, inventory.Interrupt(pod, inventory.Killed, ""))
	}
	without, _ := v.after(edits)
	stranded := v.noStoppedPods()
	for rest := pods; len(rest) > 0; {
		owner := rest[0].Owner()
		end := slices.IndexFunc(rest, func(pod *inventory.Pod) bool { return pod.Owner() != owner })
		if end < 0 {
			end = len(rest)
		}
		stranded.add(owner, touched.Likeliest(rest[0], ""), rest[:end], false)
		rest = rest[end:]
	}
	jobs := stranded.jobs
	if v.now.Placement != nil {
		jobs = slices.Concat(jobs, v.now.Jobs)
	}
	together := without.place(jobs, fit.Now)
	if together.Placement != nil {
		return
	}
	mayBeLeft := together.MayLeave(fit.Now)
	for _, first := range stranded.jobs {
		workload := stranded.byOwner[first.Object]
		mayWait := func(job *fit.Job) bool { return mayBeLeft[job] != search.None }
		if workload.jobs[0] != first || !slices.ContainsFunc(workload.jobs, mayWait) {
			continue
		}
		found := v.row(first.Object, CannotRestart, workload.cause)
		found.Pods, found.Status = workload.pods, failureOf(together)
		found.explain = func() advice.Paragraphs {
			if without.place(workload.jobs, fit.Now).Placement == nil {
				return without.explainAlone(workload.jobs).Prefixed(onceRestarted)
			}
			return advice.Now(together.Simulation, together.Answer).Prefixed(onceRestarted)
		}
	}
}

const onceRestarted = "Once restarted:"

// failureOf is for pods that have no placement.
func failureOf(found placing) fit.Status {
	if found.Status == fit.Unverified {
		return fit.Unverified
	}
	return fit.NoFit
}
