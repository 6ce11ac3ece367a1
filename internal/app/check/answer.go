package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Answer is the attributes of aiinfra_workload_fit, and the JSON of check.
type Answer struct {
	Status    fit.Status `json:"status" tfsdk:"status"`
	StatusNow fit.Status `json:"status_now" tfsdk:"status_now"`
	Reasons   []string   `json:"reasons" tfsdk:"reasons"`
	Size
	// Placement is nil where no run was found that places everything.
	Placement  []Placed          `json:"placement" tfsdk:"placement"`
	NodesToAdd map[string]int64  `json:"nodes_to_add" tfsdk:"nodes_to_add"`
	Results    map[string]Result `json:"results" tfsdk:"results"`
}

// Size is the most pods that run at once as submitted, and their cards.
type Size struct {
	Pods         int64 `json:"pods" tfsdk:"pods"`
	Accelerators int64 `json:"accelerators" tfsdk:"accelerators"`
}

// Placed is some pods of one set on one node.
type Placed struct {
	Workload string `json:"workload" tfsdk:"workload"`
	PodSet   string `json:"pod_set" tfsdk:"pod_set"`
	Node     string `json:"node" tfsdk:"node"`
	Count    int64  `json:"count" tfsdk:"count"`
}

// Result is one workload on its own.
type Result struct {
	Status fit.Status `json:"status" tfsdk:"status"`
	Size
	// Specs has, by pod set, the smallest offered spec that holds it, or nil.
	Specs map[string]*string `json:"specs" tfsdk:"specs"`
}

// Check answers a question.
func Check(ctx context.Context, client *session.Client, question Question) (*Answer, error) {
	simulation, err := Simulate(ctx, client, question)
	if err != nil {
		return nil, err
	}
	empty := simulation.Answer(false)
	now := empty
	if simulation.MayDifferNow() {
		now = simulation.Answer(true)
	}
	if (empty.Status != fit.Fits || now.Status != fit.Fits) && client.HasUnknownPools(question.Cluster) {
		return nil, session.ErrUnknown
	}
	answer := &Answer{
		Status: empty.Status, StatusNow: now.Status, Reasons: advice.Jobs(simulation, empty, now).Texts(), Size: sizeOf(simulation),
		NodesToAdd: map[string]int64{}, Results: map[string]Result{},
	}
	if empty.Status == fit.Declared {
		maps.Copy(answer.NodesToAdd, empty.NewNodes)
	}
	names := answer.addResults(simulation, question)
	if empty.Placement != nil {
		answer.Placement = make([]Placed, len(empty.Placement))
	}
	for i, placed := range empty.Placement {
		answer.Placement[i] = Placed{placed.Workload, names[placed.Set], placed.Node, placed.Count}
	}
	return answer, ctx.Err()
}

func sizeOf(simulation *fit.Simulation) Size {
	size := simulation.Size()
	return Size{size.Pods, size.Cards}
}

// addResults returns what each pod set is called within its workload.
func (a *Answer) addResults(simulation *fit.Simulation, question Question) map[*fit.PodSet]string {
	names := map[*fit.PodSet]string{}
	byWorkload := simulation.ByWorkload()
	known := map[string]fit.Status{}
	bySize := slices.SortedFunc(maps.Keys(question.Offered), func(a, b string) int {
		return cmp.Or(compareSizes(question.Offered[a], question.Offered[b]), cmp.Compare(a, b))
	})
	for _, workload := range question.Workloads {
		alone := byWorkload[workload.Name]
		if alone == nil {
			// One with no name only brings claims and the like.
			if workload.Name != "" {
				a.Results[workload.Name] = Result{Status: fit.Fits, Specs: map[string]*string{}}
			}
			continue
		}
		likeness := alone.Likeness()
		status, isKnown := known[likeness]
		if len(byWorkload) == 1 {
			status = a.Status
		} else if !isKnown || likeness == "" {
			status = alone.Answer(false).Status
			known[likeness] = status
		}
		result := Result{Status: status, Size: sizeOf(alone), Specs: map[string]*string{}}
		hasSeveral := slices.ContainsFunc(alone.Jobs, func(job *fit.Job) bool { return job.Object != alone.Jobs[0].Object })
		for pod := range alone.Pods() {
			name := pod.Set.Name
			if pod.Set.Origin == nil {
				name = fit.MainSet
			} else if hasSeveral {
				name = strings.ToLower(pod.Set.Job.Kind) + "/" + pod.Set.Job.Name + "/" + name
			}
			names[pod.Set], result.Specs[name] = name, nil
			if i := slices.IndexFunc(bySize, func(offered string) bool { return holds(question.Offered[offered], pod) }); i >= 0 {
				result.Specs[name] = &bySize[i]
			}
		}
		a.Results[workload.Name] = result
	}
	return names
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
	return len(pod.Own.Minus(offered.Requests)) == 0 && (offered.CardKey == "" || pod.Own[offered.CardKey] > 0) &&
		(!selects || len(offered.CardModels) == 0 || slices.Contains(offered.CardModels, model))
}
