package rules

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/pool"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// AIHCQueues is the queues of one pool, or why they could not be read.
type AIHCQueues struct {
	Queues  []pool.AIHCQueue
	Missing string
}

// limit takes a queue's capability as a ceiling, and what it deserves as certain. The vendor does not say
// which of the two binds, nor what an amount that is left out means, so anything between is unverified.
func (q AIHCQueues) limit(placement *fit.Placement) (verdicts []fit.Verdict) {
	name := placement.Request.AIHCQueue
	find := func(name string) int {
		return slices.IndexFunc(q.Queues, func(queue pool.AIHCQueue) bool { return name != "" && (queue.Name == name || queue.ID == name) })
	}
	switch {
	case name == "":
		return nil
	case find(name) < 0 && q.Missing != "":
		return []fit.Verdict{fit.NotChecked("The queue %s was not checked. %s", name, q.Missing)}
	case find(name) < 0:
		names := make([]string, len(q.Queues))
		for i, queue := range q.Queues {
			names[i] = queue.Name
		}
		return []fit.Verdict{fit.Refusal(fit.StepQueue, "The pool has no queue %s. %s Correct aihc_queue.", name, wording.Nearest(name, names))}
	}
	seen := map[int]bool{-1: true}
	for i := find(name); !seen[i]; i = find(q.Queues[i].Parent) {
		queue, isOwn := q.Queues[i], len(seen) == 1
		if seen[i] = true; queue.Opened != nil && !*queue.Opened {
			verdicts = append(verdicts, fit.Held(fit.StepQueue, "The AIHC queue %s is closed, so it starts no job. Open it in the console.", queue.Name))
		}
		if ceiling, _ := aihcAllowances(placement, queue.Capability, queue.Allocated); ceiling != nil {
			verdicts = append(verdicts, ceiling.Verdict(fit.StepQueue, "The AIHC queue "+queue.Name, placement.Request.MinInstances, func(a allowance.Allowance) string {
				return "its capability for " + a.Key
			}))
		}
		if isOwn {
			verdicts = append(verdicts, aihcDoubts(placement, queue)...)
		}
	}
	return verdicts
}

func aihcDoubts(placement *fit.Placement, queue pool.AIHCQueue) (verdicts []fit.Verdict) {
	deserved, notDeserved := aihcAllowances(placement, queue.Deserved, queue.Allocated)
	_, notCapped := aihcAllowances(placement, queue.Capability, queue.Allocated)
	if open := slices.DeleteFunc(notDeserved, func(key string) bool { return !slices.Contains(notCapped, key) }); len(open) > 0 {
		verdicts = append(verdicts, fit.NotChecked("The AIHC queue %s states no quota for %s. The vendor does not say whether that means none or no limit.", queue.Name, wording.Listed(open)))
	}
	if queue.BindsNodes {
		verdicts = append(verdicts, fit.NotChecked("The AIHC queue %s is bound to some nodes, and the pods were counted on all of the pool's.", queue.Name))
	}
	if deserved != nil {
		certain, allows := deserved.Ceiling(), fit.Ceiling(fit.Unbounded, fit.Unbounded)
		allows[fit.Empty], allows[fit.Now], allows[fit.Scaled] = certain[fit.Empty], certain[fit.Now], certain[fit.Scaled]
		verdicts = append(verdicts, fit.Verdict{Step: fit.StepQueue, Allows: allows, Reason: fmt.Sprintf(
			"What the AIHC queue %s deserves is enough for %s. The vendor does not say whether it may use more.", queue.Name, wording.Counted(certain[fit.Empty], "instance"))})
	}
	return verdicts
}

// aihcAllowances also lists the keys that the quota leaves out.
func aihcAllowances(placement *fit.Placement, quota, allocated pool.QueueAmounts) (allowances allowance.List, unstated []string) {
	request := &placement.Request
	models := map[string]bool{}
	for node, filter := range placement.Filters {
		if filter.Eligible() && placement.Resources.Exist(node) {
			models[placement.Cluster.Nodes[node].CardModel] = true
		}
	}
	amountOf := func(amounts pool.QueueAmounts, key string) (sum float64, stated bool) {
		for _, amount := range amounts {
			isCard := key == request.CardKey && amount.Model != "" && (models[amount.Model] || amount.Key == key && len(request.CardModels) == 0)
			if isCard || amount.Key == key && amount.Model == "" {
				sum, stated = sum+amount.Amount, true
			}
		}
		return min(sum, float64(spec.MaxAmount)), stated
	}
	for _, key := range fit.CardsFirst(request.Requests, request.CardKey) {
		room, stated := amountOf(quota, key)
		used, _ := amountOf(allocated, key)
		if stated {
			allowances = append(allowances, allowance.Allowance{Name: key, Key: key, Charge: request.Requests[key], Empty: int64(room), Now: int64(room - used)})
		} else if key == spec.CPU || key == spec.Memory || key == request.CardKey {
			unstated = append(unstated, key)
		}
	}
	return allowances, unstated
}
