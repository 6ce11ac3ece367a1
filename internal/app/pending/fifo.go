package pending

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// aheadInQueue is the job that a StrictFIFO queue takes before that of some owners. It is nil where there is none.
func aheadInQueue(objects *inventory.Inventory, owners []reason.Ref) reason.Cause {
	localQueues := objects.LocalQueues.ByID()
	queueOf := func(workload *inventory.Workload) string {
		return cmp.Or(localQueues[workload.Namespace+"/"+workload.Spec.QueueName], &inventory.LocalQueue{}).Spec.ClusterQueue
	}
	isAdmitted := func(workload *inventory.Workload) bool { return !workload.IsWaiting() }
	waiting := slices.DeleteFunc(slices.Clone(objects.Workloads.Items), isAdmitted)
	own := slices.IndexFunc(waiting, func(workload *inventory.Workload) bool { return objects.IsOwnedBy(workload.OwnedMeta, owners) })
	if own < 0 {
		return nil
	}
	queue := objects.ClusterQueues.ByID()[queueOf(waiting[own])]
	if queue == nil || queue.Spec.QueueingStrategy != "StrictFIFO" {
		return nil
	}
	head := waiting[own]
	for _, other := range waiting {
		isEarlier := cmp.Or(cmp.Compare(head.Spec.Priority, other.Spec.Priority), cmp.Compare(other.Created, head.Created)) < 0
		if queueOf(other) == queue.Name && isEarlier {
			head = other
		}
	}
	if head == waiting[own] {
		return nil
	}
	ahead := head.Ref(inventory.WorkloadKind.Name)
	if len(head.OwnerReferences) > 0 {
		ahead = objects.RefOf(head.Namespace, head.OwnerReferences[0])
	}
	return reason.BehindInQueue{Queue: queue.Ref(inventory.ClusterQueueKind.Name), Ahead: ahead}
}
