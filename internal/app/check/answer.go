package check

import (
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Answer is the attributes of aiinfra_workload_fit, and the JSON of check.
type Answer struct {
	Status    fit.Status `json:"status"     tfsdk:"status"`
	StatusNow fit.Status `json:"status_now" tfsdk:"status_now"`
	Reasons   []string   `json:"reasons"    tfsdk:"reasons"`
	Size
	Affected []Affected `json:"affected" tfsdk:"affected"`
	// Placement is nil where no run was found that places everything.
	Placement     []Placed          `json:"placement"        tfsdk:"placement"`
	NodesToAdd    map[string]int64  `json:"nodes_to_add"     tfsdk:"nodes_to_add"`
	NodesToAddNow map[string]int64  `json:"nodes_to_add_now" tfsdk:"nodes_to_add_now"`
	Results       map[string]Result `json:"results"          tfsdk:"results"`
	Ignored       []string          `json:"ignored"          tfsdk:"ignored"`
	// Domains is nil unless each was lost in turn.
	Domains map[string]fit.Status `json:"domains,omitempty" tfsdk:"-"`

	// Headline is the answer in one sentence, and Summaries what each cause does.
	Headline  string            `json:"-" tfsdk:"-"`
	Summaries map[string]string `json:"-" tfsdk:"-"`
}

// Size is the most pods that run at once as submitted, and their cards.
type Size struct {
	Pods         int64 `json:"pods"         tfsdk:"pods"`
	Accelerators int64 `json:"accelerators" tfsdk:"accelerators"`
}

// Placed is some pods of one set on one node.
type Placed struct {
	Workload string `json:"workload" tfsdk:"workload"`
	PodSet   string `json:"pod_set"  tfsdk:"pod_set"`
	Node     string `json:"node"     tfsdk:"node"`
	Count    int64  `json:"count"    tfsdk:"count"`
}

func (v *verdict) answer() *Answer {
	slices.SortStableFunc(v.rows, func(a, b *row) int { return compareAffected(a.Affected, b.Affected) })
	answer := &Answer{
		Status:        v.status,
		StatusNow:     v.statusNow,
		Reasons:       v.reasons().Distinct().Texts(),
		Size:          v.size(),
		Affected:      make([]Affected, len(v.rows)),
		NodesToAdd:    v.empty.nodesToAdd(v.status),
		NodesToAddNow: v.now.nodesToAdd(v.statusNow),
		Ignored:       append([]string{}, v.change.Ignored...),
		Domains:       v.domains,
		Summaries:     v.change.Summaries,
	}
	for i, found := range v.rows {
		answer.Affected[i] = found.Affected
	}
	names := v.setNames()
	answer.Results = v.results(names)
	answer.Placement = v.placement(names)
	answer.Headline = v.headline(answer)
	return answer
}

func (p placing) nodesToAdd(status fit.Status) map[string]int64 {
	added := map[string]int64{}
	if status != fit.Declared {
		return added
	}
	maps.Copy(added, p.NewNodes)
	for _, update := range p.stalls {
		for pool, count := range update.at.NewNodes {
			added[pool] = max(added[pool], count)
		}
	}
	return added
}

// size is that of the largest turn, with the pods that run already.
func (v *verdict) size() (largest Size) {
	whole := map[*fit.Job][]*fit.Job{}
	for _, update := range v.outcome.Updates {
		for _, job := range update.Jobs {
			whole[job] = []*fit.Job{}
		}
		whole[update.Jobs[0]] = append(whole[update.Jobs[0]], update.Submitted...)
	}
	for _, turn := range v.turns {
		var jobs []*fit.Job
		for _, job := range turn {
			if submitted, isOfUpdate := whole[job]; isOfUpdate {
				jobs = append(jobs, submitted...)
			} else {
				jobs = append(jobs, job)
			}
		}
		size := v.simulation.Of(jobs).Size()
		largest = Size{max(largest.Pods, size.Pods), max(largest.Accelerators, size.Cards)}
	}
	return largest
}

// placement also has the pods of the manifests that stay where they are.
func (v *verdict) placement(nameOf func(workload string, set *fit.PodSet) string) []Placed {
	if v.empty.Placement == nil {
		return nil
	}
	all := []Placed{}
	for _, update := range v.outcome.Updates {
		onNode := map[string]int64{}
		for _, pod := range update.Kept {
			onNode[pod.Node]++
		}
		name := fit.MainSet
		if len(update.Submitted) == 1 && len(update.Submitted[0].PodSets) == 1 {
			name = nameOf(update.Workload, update.Submitted[0].PodSets[0])
		}
		for _, node := range slices.Sorted(maps.Keys(onNode)) {
			all = append(all, Placed{update.Workload, name, node, onNode[node]})
		}
	}
	for _, placed := range v.empty.Placement {
		all = append(all, Placed{placed.Workload, nameOf(placed.Workload, placed.Set), placed.Node, placed.Count})
	}
	return all
}
