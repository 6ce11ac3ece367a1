package rules

import (
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// AIHCQueues is the queues of one pool, or why they could not be read.
type AIHCQueues struct {
	Queues  []pool.AIHCQueue
	Missing string
}

// charge takes a queue's capability as a ceiling, and what it deserves as certain. The vendor does not say
// which of the two binds, nor what an amount that is left out means, so anything between is unverified.
func (q AIHCQueues) charge(pod *fit.Pod, on *fit.OnEachNode) {
	name := pod.Set.Demand.AIHCQueue
	find := func(name string) int {
		return slices.IndexFunc(q.Queues, func(queue pool.AIHCQueue) bool {
			return name != "" && (queue.Name == name || queue.ID == name)
		})
	}
	switch object := aihcQueue(name); {
	case name == "":
	case find(name) < 0 && q.Missing != "":
		pod.CannotCheck(reason.Unreadable{Object: object, Fault: strings.TrimSuffix(q.Missing, ".")})
	case find(name) < 0:
		names := make([]string, len(q.Queues))
		for i, queue := range q.Queues {
			names[i] = queue.Name
		}
		pod.Refuse(fit.StepQueue, reason.NotFound{Object: object, Existing: names})
	}
	seen := map[int]bool{-1: true}
	for i := find(name); !seen[i]; i = find(q.Queues[i].Parent) {
		queue, isOwn := q.Queues[i], len(seen) == 1
		seen[i] = true
		object := aihcQueue(queue.Name)
		if queue.Opened != nil && !*queue.Opened {
			pod.Hold(fit.StepQueue, reason.Closed{Object: object})
		}
		capability, notCapped := aihcCharges(pod, on, queue, "capability", queue.Capability)
		pod.Charge(fit.Account{Step: fit.StepQueue, Object: object, Charges: capability})
		if !isOwn {
			continue
		}
		deserved, unstated := aihcCharges(pod, on, queue, "deserved", queue.Deserved)
		pod.Charge(fit.Account{Step: fit.StepQueue, Object: object, Charges: deserved, Beyond: reason.BeyondDeserved{Object: object}})
		unstated = slices.DeleteFunc(unstated, func(key string) bool { return !slices.Contains(notCapped, key) })
		if len(unstated) > 0 {
			pod.CannotCheck(reason.QuotaUnstated{Object: object, Keys: unstated})
		}
		if queue.BindsNodes {
			pod.CannotCheck(reason.BoundToNodes{Object: object})
		}
	}
}

func aihcQueue(name string) reason.Ref { return reason.Ref{Kind: "AIHC queue", Name: name} }

// aihcCharges also lists the keys that the quota leaves out.
func aihcCharges(
	pod *fit.Pod,
	on *fit.OnEachNode,
	queue pool.AIHCQueue,
	setting string,
	quota pool.QueueAmounts,
) (charges fit.Charges, unstated []string) {
	cardKey, models := pod.CardKey(), map[string]bool{}
	for node, filter := range on.Filters {
		if filter.Eligible() && on.Resources.Exist(node) {
			models[on.Cluster.Nodes[node].CardModel] = true
		}
	}
	amountOf := func(amounts pool.QueueAmounts, key string) (sum float64, stated bool) {
		for _, amount := range amounts {
			isCard := key == cardKey && amount.Model != "" &&
				(models[amount.Model] || amount.Key == key && len(pod.Set.Demand.CardModels) == 0)
			if isCard || amount.Key == key && amount.Model == "" {
				sum, stated = sum+amount.Amount, true
			}
		}
		return min(sum, float64(spec.MaxAmount)), stated
	}
	for _, key := range fit.CardsFirst(pod.Requests.Positive(), cardKey) {
		room, stated := amountOf(quota, key)
		used, _ := amountOf(queue.Allocated, key)
		if stated {
			charges = append(charges, pod.ChargeOf(&fit.Budget{
				ID: queue.ID + queue.Name + setting + key, Name: key, Key: key, Setting: "its " + setting + " for " + key,
				Room: fit.RoomOf(int64(room), int64(room-used)),
			}))
		} else if key == spec.CPU || key == spec.Memory || key == cardKey {
			unstated = append(unstated, key)
		}
	}
	return charges, unstated
}
