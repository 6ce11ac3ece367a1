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
	unassigned := map[queueLine]int64{}
	for _, queue := range q.objects.ClusterQueues.Items {
		for line, amount := range reservedBy(queue) {
			unassigned[queueLine{queue.Name, line}] = amount
		}
	}
	return inventory.UseBy(q.objects.Horizon, q.objects.Pods.All(), released, func(pod *inventory.Pod, charge func(queueLine, int64)) {
		if !q.hasLocal[pod.Namespace] || nodes[pod.Node] == nil {
			return
		}
		local := q.local.Get(pod.Namespace + "/" + queueOf(pod))
		if local == nil || q.cluster.Get(local.Spec.ClusterQueue) == nil {
			return
		}
		queue := q.cluster.Get(local.Spec.ClusterQueue)
		for _, group := range queue.Spec.ResourceGroups {
			lineOf := func(flavor, key string) queueLine { return queueLine{queue.Name, flavorResource{flavor, key}} }
			// Where several flavors have the node, the queue's status shows in which of them the pod can have been admitted.
			flavors := q.flavorsOn(group, nodes[pod.Node])
			chosen := slices.IndexFunc(flavors, func(flavor string) bool {
				isShort := func(key string) bool { return unassigned[lineOf(flavor, key)] < pod.Takes(key) }
				return !slices.ContainsFunc(group.CoveredResources, isShort)
			})
			flavor := append(flavors, "")[max(chosen, 0)]
			for _, key := range group.CoveredResources {
				unassigned[lineOf(flavor, key)] -= pod.Takes(key)
				charge(lineOf(flavor, key), pod.Takes(key))
			}
		}
	})
}

// reservedBy is what a queue's status says that it has admitted.
func reservedBy(queue *inventory.ClusterQueue) map[flavorResource]int64 {
	reserved := map[flavorResource]int64{}
	for _, flavor := range queue.Status.FlavorsReservation {
		for _, resource := range flavor.Resources {
			reserved[flavorResource{flavor.Name, resource.Name}] = spec.AmountOf(resource.Name, resource.Total)
		}
	}
	return reserved
}

// flavorsOn lists those of a group whose labels the node has.
func (q *Queues) flavorsOn(group inventory.ResourceGroup, node *inventory.Node) (names []string) {
	for _, listed := range group.Flavors {
		flavor := q.flavors.Get(listed.Name)
		if flavor != nil && labels.SelectorFromValidatedSet(flavor.Spec.NodeLabels).Matches(labels.Set(node.Labels)) {
			names = append(names, flavor.Name)
		}
	}
	return names
}
