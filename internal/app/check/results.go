package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Result is one workload on its own.
type Result struct {
	Status fit.Status `json:"status" tfsdk:"status"`
	Size
	// Specs has, by pod set, the smallest offered spec that holds it, or nil.
	Specs map[string]*string `json:"specs" tfsdk:"specs"`
}

// setNames gives what a pod set is called within its workload. One of several objects has the object's name too.
func (v *verdict) setNames() func(workload string, set *fit.PodSet) string {
	first, hasSeveral := map[string]reason.Ref{}, map[string]bool{}
	for _, update := range v.outcome.Updates {
		first[update.Workload] = cmp.Or(first[update.Workload], update.Object)
		hasSeveral[update.Workload] = hasSeveral[update.Workload] || first[update.Workload] != update.Object
	}
	return func(workload string, set *fit.PodSet) string {
		switch {
		case set.Origin == nil:
			return fit.MainSet
		case hasSeveral[workload]:
			return strings.ToLower(set.Job.Kind) + "/" + set.Job.Name + "/" + set.Name
		}
		return set.Name
	}
}

func (v *verdict) results(nameOf func(string, *fit.PodSet) string) map[string]Result {
	toPlace, submitted := map[string][]*fit.Job{}, map[string][]*fit.Job{}
	for _, job := range v.submitted {
		toPlace[job.Workload] = append(toPlace[job.Workload], job)
	}
	for _, asked := range v.Specs {
		submitted[asked.Name] = toPlace[asked.Name]
	}
	for _, update := range v.outcome.Updates {
		if update.Submitted != nil {
			submitted[update.Workload] = append(submitted[update.Workload], update.Submitted...)
		}
	}
	results := map[string]Result{}
	for _, workload := range v.change.Workloads {
		// Such a one brings only claims, quotas and the like.
		if workload.Name != "" && !slices.ContainsFunc(workload.Objects, (*manifest.Object).MayMakePods) {
			results[workload.Name] = Result{Status: fit.Fits, Specs: map[string]*string{}}
		}
	}
	offers := v.Offers
	bySize := slices.SortedFunc(maps.Keys(offers), func(a, b string) int {
		return cmp.Or(compareSizes(offers[a].Demand, offers[b].Demand), cmp.Compare(a, b))
	})
	statusOf := v.statusesAlone()
	for name, jobs := range submitted {
		alone := v.simulation.Of(jobs)
		size := alone.Size()
		result := Result{Status: statusOf(toPlace[name]), Size: Size{size.Pods, size.Cards}, Specs: map[string]*string{}}
		for pod := range alone.Pods() {
			result.Specs[nameOf(name, pod.Set)] = nil
			if i := slices.IndexFunc(bySize, func(offered string) bool { return holds(offers[offered].Demand, pod) }); i >= 0 {
				result.Specs[nameOf(name, pod.Set)] = &bySize[i]
			}
		}
		results[name] = result
	}
	for _, stalled := range v.empty.stalls {
		result := results[stalled.Workload]
		result.Status = fit.Worst(result.Status, stalled.status)
		results[stalled.Workload] = result
	}
	return results
}

// statusesAlone searches again only where the answer for all the jobs does not show it.
// Where every run is complete, so is each that starts with one workload, unless a pod needs the pods of another.
func (v *verdict) statusesAlone() func([]*fit.Job) fit.Status {
	areAllSure := v.empty.Status == fit.Fits && len(v.turns) == 1 && !v.empty.NeedsOthers()
	return func(jobs []*fit.Job) fit.Status {
		switch {
		case len(jobs) == len(v.empty.Jobs) && len(v.turns) == 1:
			return v.empty.Status
		case areAllSure || v.simulation.Of(jobs).PlainlyFits(fit.Empty):
			return fit.Fits
		}
		return v.place(jobs, fit.Empty).Status
	}
}

func compareSizes(a, b spec.Demand) int {
	return cmp.Or(
		cmp.Compare(a.Requests[a.CardKey], b.Requests[b.CardKey]),
		cmp.Compare(a.Requests[spec.CPU], b.Requests[spec.CPU]),
		cmp.Compare(a.Requests[spec.Memory], b.Requests[spec.Memory]),
	)
}

// holds compares a spec with the container that it would size. Pods with and without cards never share one.
func holds(offered spec.Demand, pod *fit.Pod) bool {
	model, selects := pod.Spec.NodeSelector[offered.CardLabel]
	isOfModel := !selects || len(offered.CardModels) == 0 || slices.Contains(offered.CardModels, model)
	return len(pod.Own.Minus(offered.Requests)) == 0 && (offered.CardKey == "" || pod.Own[offered.CardKey] > 0) && isOfModel
}
