package rules

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

const volcanoAssumed = "That assumes Volcano's default plugin, proportion."

// volcanoQueue is the ceiling that Volcano's scheduler gives a queue.
func volcanoQueue(objects *inventory.Inventory, pools []fit.Pool) fit.Limit {
	queues, namespaces, missing := objects.VolcanoQueues.ByName(), objects.Namespaces.ByName(), objects.Missing(inventory.VolcanoQueueKind)
	total, guaranteed := spec.Amounts{}, spec.Amounts{}
	var unreadable []fit.Verdict
	for _, queue := range objects.VolcanoQueues.Items {
		if guaranteed = guaranteed.Plus(spec.AmountsOf(queue.Spec.Guarantee.Resource)); queue.Unreadable != "" {
			unreadable = append(unreadable, queue.NotRead("Volcano queue"))
		}
	}
	if len(guaranteed) > 0 {
		for _, node := range objects.Nodes.Items {
			total = total.Plus(spec.AmountsOf(node.Allocatable()))
		}
	}
	scaledTotal := total.Plus(nil)
	for _, pool := range pools {
		for key, supply := range pool.Node.Resources {
			scaledTotal[key] = spec.Add(scaledTotal[key], spec.Times(pool.MostNew(), supply.Allocatable))
		}
	}
	return func(placement *fit.Placement) []fit.Verdict {
		request := &placement.Request
		name := request.VolcanoQueue
		if namespace := namespaces[request.Namespace]; namespace != nil {
			name = cmp.Or(name, namespace.Annotations.VolcanoQueue)
		}
		name = cmp.Or(name, "default")
		queue := queues[name]
		switch {
		case request.VolcanoQueue == "" && request.SchedulerName != spec.VolcanoScheduler:
			return nil
		case request.SchedulerName != spec.VolcanoScheduler:
			return []fit.Verdict{fit.NotChecked("The Volcano queue %s was not checked: scheduler_name is %s, and a queue holds only the pods that Volcano places.", name, request.SchedulerName)}
		case request.VolcanoQueue == "" && len(queues) == 0:
			return []fit.Verdict{fit.Remark(fit.AsWarning, "The pod is for the scheduler volcano, and no Volcano queue was seen. %s", cmp.Or(missing.String(), "Check that Volcano is installed."))}
		case queue == nil && missing != nil:
			return []fit.Verdict{missing.Unseen("The Volcano queue %s was not checked.", name)}
		case queue == nil:
			return []fit.Verdict{fit.Refusal(fit.StepQueue, "There is no Volcano queue %s. %s Correct volcano_queue, or create it.", name, wording.Nearest(name, inventory.Names(objects.VolcanoQueues.Items)))}
		case queue.Unreadable != "":
			return unreadable
		}
		verdicts := slices.Clone(unreadable)
		if queue.Status.State != "Open" {
			verdicts = append(verdicts, fit.Held(fit.StepQueue, "The Volcano queue %s is %s, so it starts no pod. Open it with `vcctl queue operate -a open -n %[1]s`.",
				name, cmp.Or(queue.Status.State, "not yet open")))
		}
		if parent := queue.Spec.Parent; parent != "" && parent != "root" {
			verdicts = append(verdicts, fit.Remark(fit.Always, "The Volcano queue %s has the parent %s, whose limits were left out. %s", name, parent, volcanoAssumed))
		}
		others := guaranteed.Minus(spec.AmountsOf(queue.Spec.Guarantee.Resource))
		asItIs, scaled := volcanoAllowances(queue, request, total, others), volcanoAllowances(queue, request, scaledTotal, others)
		worded, byCapability := asItIs, volcanoAllowances(queue, request, nil, nil)
		if asItIs == nil || scaled.Ceiling()[fit.Empty] < request.MinInstances {
			worded = scaled
		}
		if worded == nil {
			return verdicts
		}
		verdict := worded.Verdict(fit.StepQueue, "The Volcano queue "+name, request.MinInstances, func(a allowance.Allowance) string {
			if i := slices.IndexFunc(byCapability, func(b allowance.Allowance) bool { return b.Key == a.Key }); i >= 0 && byCapability[i].Empty == a.Empty {
				return fmt.Sprintf("spec.capability[%q]", a.Key)
			}
			return fmt.Sprintf("what the other queues' guarantees leave of %s", a.Key)
		})
		verdict.Advice, verdict.Allows = verdict.Advice+" "+volcanoAssumed, asItIs.Ceiling()
		for _, scenario := range []fit.Scenario{fit.Scaled, fit.ScaledAtMost, fit.IfHealthy} {
			verdict.Allows[scenario] = scaled.Ceiling()[scenario]
		}
		return append(verdicts, verdict)
	}
}

// volcanoAllowances takes the lesser of the queue's capability and what the others' guarantees leave of the total.
func volcanoAllowances(queue *inventory.VolcanoQueue, request *fit.Request, total, guaranteed spec.Amounts) (allowances allowance.List) {
	charges, capability := request.Total().Plus(spec.Amounts{spec.Pods: 1}).Minus(nil), spec.AmountsOf(queue.Spec.Capability)
	for _, key := range fit.CardsFirst(charges, request.CardKey) {
		ceiling, capped := capability[key]
		if !capped || ceiling == 0 && (key == spec.CPU || key == spec.Memory) {
			ceiling = fit.Unbounded
		}
		if guaranteed[key] > 0 && total[key] > 0 && total[key] < fit.Unbounded {
			ceiling = min(ceiling, total[key]-guaranteed[key])
		}
		if ceiling < fit.Unbounded {
			allowances = append(allowances, allowance.Allowance{
				Name: key, Key: key, Charge: charges[key], Fixed: charges[key] - request.Requests[key],
				Empty: ceiling, Now: ceiling - spec.AmountOf(key, queue.Status.Allocated[corev1.ResourceName(key)]),
			})
		}
	}
	return allowances
}
