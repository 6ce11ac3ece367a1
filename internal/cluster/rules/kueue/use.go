package kueue

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// queueLine is one ClusterQueue's quota for one resource of one flavor.
type queueLine struct {
	queue string
	flavorResource
}

// uses charges each running pod to the queue that admitted it, and to the flavor of its node.
func (q *Queues) uses() map[queueLine]inventory.Use {
	queueOf, nodes := q.objects.KueueQueues(), q.objects.Nodes.ByID()
	for _, node := range q.objects.RemovedNodes {
		nodes[node.Name] = node
	}
	// A job keeps its admission while one of its pods is made again.
	released := slices.DeleteFunc(slices.Clone(q.objects.Removed), func(stop inventory.Stop) bool {
		return stop.How != inventory.Deleted && !stop.Labels.Has(spec.KueueQueueLabel)
	})
	return inventory.UseBy(q.objects.Horizon, q.objects.Pods.All(), released, func(pod *inventory.Pod, charge func(queueLine, int64)) {
		if !q.hasLocal[pod.Namespace] || nodes[pod.Node] == nil {
			return
		}
		local := q.local.Get(pod.Namespace + "/" + queueOf(pod))
		if local == nil || q.cluster.Get(local.Spec.ClusterQueue) == nil {
			return
		}
		for _, group := range q.cluster.Get(local.Spec.ClusterQueue).Spec.ResourceGroups {
			flavor := q.flavorOn(group, nodes[pod.Node])
			for _, key := range group.CoveredResources {
				charge(queueLine{local.Spec.ClusterQueue, flavorResource{flavor, key}}, pod.Takes(key))
			}
		}
	})
}

// flavorOn is the first of a group whose labels the node has, or empty.
func (q *Queues) flavorOn(group inventory.ResourceGroup, node *inventory.Node) string {
	for _, listed := range group.Flavors {
		flavor := q.flavors.Get(listed.Name)
		if flavor != nil && labels.SelectorFromValidatedSet(flavor.Spec.NodeLabels).Matches(labels.Set(node.Labels)) {
			return flavor.Name
		}
	}
	return ""
}
