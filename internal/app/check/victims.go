package check

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// victimChoices has, for each node on which the pods of some DaemonSets lack room, the sets of pods that the scheduler may preempt there.
// It spares pods by priority and then by age, for as long as the new pod still fits. So any set with no pod to spare can be its choice.
func (v *verdict) victimChoices() (choices []change.Choice) {
	type arrival struct {
		requests spec.Amounts
		job      *fit.Job
	}
	arrivals, candidates := map[string]arrival{}, map[string][]*inventory.Pod{}
	for _, job := range v.submitted {
		if !job.IsDaemonSet() || v.tierOf(job) <= 0 {
			continue
		}
		for pod := range v.simulation.Of([]*fit.Job{job}).Pods() {
			for _, node := range pod.Set.OnePerNode {
				arrivals[node] = arrival{arrivals[node].requests.Plus(pod.Requests), cmp.Or(arrivals[node].job, job)}
			}
		}
	}
	if len(arrivals) == 0 {
		return nil
	}
	tiers := map[*fit.Job]int{}
	for _, pod := range v.objects.Pods.Items {
		job := arrivals[pod.Node].job
		if job != nil && tiers[job] == 0 {
			tiers[job] = v.tierOf(job)
		}
		if v.givesWay(pod, tiers[job]) {
			candidates[pod.Node] = append(candidates[pod.Node], pod)
		}
	}
	for _, node := range v.cluster.Nodes {
		short := spec.Amounts{}
		for key, amount := range arrivals[node.Name].requests.Positive() {
			short[key] = amount - node.Resources[key].Free
		}
		if ways := irreducible(v.lowestThatFree(candidates[node.Name], short.Positive()), short.Positive()); ways != nil {
			choices = append(choices, change.ChoiceOfVictims(ways, v.causeOf(arrivals[node.Name].job)))
		}
	}
	return choices
}

func freesAll(pods []*inventory.Pod, short spec.Amounts) bool {
	freed := spec.Amounts{}
	for _, pod := range pods {
		freed = freed.Plus(pod.Amounts())
	}
	return len(short.Minus(freed)) == 0
}

// lowestThatFree has the pods up to the first priority that is enough, with those that are alike side by side. It is nil where none is.
func (s *state) lowestThatFree(pods []*inventory.Pod, short spec.Amounts) []*inventory.Pod {
	pods = slices.DeleteFunc(pods, func(pod *inventory.Pod) bool {
		return !slices.ContainsFunc(pod.Requests, func(request fit.Amount) bool { return min(request.Amount, short[request.Key]) > 0 })
	})
	slices.SortFunc(pods, func(a, b *inventory.Pod) int {
		return cmp.Or(cmp.Compare(s.priorityOf(a), s.priorityOf(b)), cmp.Compare(change.Title(a.Owner()), change.Title(b.Owner())))
	})
	for i, pod := range pods {
		isLastOfPriority := i == len(pods)-1 || s.priorityOf(pods[i+1]) > s.priorityOf(pod)
		if isLastOfPriority && freesAll(pods[:i+1], short) {
			return pods[:i+1]
		}
	}
	return nil
}

// mostVictimSteps bounds the sets that are tried on one node.
const mostVictimSteps = 500

// irreducible lists the sets of pods that free enough, and that would not without any one of them.
// Where there are too many to try, all the pods together stand for the rest.
func irreducible(pods []*inventory.Pod, short spec.Amounts) (ways [][]*inventory.Pod) {
	steps := 0
	var extend func(taken []*inventory.Pod, from int)
	extend = func(taken []*inventory.Pod, from int) {
		for i := from; i < len(pods) && steps <= mostVictimSteps; i++ {
			if i > from && pods[i].Template == pods[i-1].Template && pods[i].Owner() == pods[i-1].Owner() {
				continue
			}
			steps++
			more := append(slices.Clip(taken), pods[i])
			canBeSpared := func(pod *inventory.Pod) bool {
				return freesAll(slices.DeleteFunc(slices.Clone(more), func(other *inventory.Pod) bool { return other == pod }), short)
			}
			if !freesAll(more, short) {
				extend(more, i+1)
			} else if !slices.ContainsFunc(more, canBeSpared) {
				ways = append(ways, more)
			}
		}
	}
	extend(nil, 0)
	if steps > mostVictimSteps {
		ways = append(ways, pods)
	}
	return ways
}
