package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// holdAndDrain is the stopPolicy under which Kueue evicts what a queue has admitted, and admits nothing.
const holdAndDrain = "HoldAndDrain"

// addDrainedQueueRows is for the running jobs of such a queue. Pods that do not end have a row of addRestartRows.
func (v *verdict) addDrainedQueueRows() {
	for _, edit := range v.outcome.Edits {
		localQueues := v.drainedBy(edit)
		if localQueues == nil {
			continue
		}
		queueOf := v.Objects.KueueQueues()
		pods := slices.DeleteFunc(slices.Clone(v.objects.Pods.Items), func(pod *inventory.Pod) bool {
			return pod.Lifetime != fit.UntilDone || !slices.Contains(localQueues, pod.Namespace+"/"+queueOf(pod))
		})
		slices.SortFunc(pods, inventory.ComparePods)
		for _, pod := range pods {
			found := v.row(pod.Owner(), Pending, edit.Cause)
			found.Pods++
			found.fail(fit.NoFit, reason.Closed{Object: edit.Object.Ref(edit.Kind.Name), StopPolicy: holdAndDrain})
		}
	}
}

// drainedBy has the IDs of the LocalQueues that an edit drains.
func (v *verdict) drainedBy(edit inventory.Edit) (ids []string) {
	switch queue := edit.After.(type) {
	case *inventory.LocalQueue:
		if queue.Spec.StopPolicy == holdAndDrain {
			ids = append(ids, queue.ID())
		}
	case *inventory.ClusterQueue:
		for _, local := range v.Objects.LocalQueues.Items {
			if queue.Spec.StopPolicy == holdAndDrain && local.Spec.ClusterQueue == queue.Name {
				ids = append(ids, local.ID())
			}
		}
	}
	return ids
}
