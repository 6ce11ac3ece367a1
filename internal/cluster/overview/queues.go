package overview

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
)

// queues is nil where the source gave neither kind.
func queues(objects *inventory.Inventory) []pool.Queue {
	if objects.ClusterQueues.Coverage() != inventory.Given && objects.VolcanoQueues.Coverage() != inventory.Given {
		return nil
	}
	all := []pool.Queue{}
	for _, queue := range objects.ClusterQueues.ByNamespace()[""] {
		all = append(all, describeClusterQueue(queue))
	}
	for _, queue := range objects.VolcanoQueues.ByNamespace()[""] {
		all = append(all, describeVolcanoQueue(queue))
	}
	return all
}

func plain(key string, quantity resource.Quantity) *float64 {
	return inPlainUnits(key, spec.AmountOf(key, quantity))
}

func describeClusterQueue(queue *inventory.ClusterQueue) pool.Queue {
	described := pool.Queue{Name: queue.Name, Type: "kueue"}
	if queue.Unreadable != "" {
		return described
	}
	inactive := slices.ContainsFunc(queue.Status.Conditions, func(c inventory.Condition) bool {
		return c.Type == "Active" && c.Status == corev1.ConditionFalse
	})
	described.Open = new(!inactive && !strings.HasPrefix(queue.Spec.StopPolicy, "Hold"))
	described.Quotas = []pool.QueueQuota{}
	used := map[[2]string]float64{}
	for _, flavor := range queue.Status.FlavorsReservation {
		for _, r := range flavor.Resources {
			used[[2]string{flavor.Name, r.Name}] = *plain(r.Name, r.Total)
		}
	}
	for _, group := range queue.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, r := range flavor.Resources {
				described.Quotas = append(
					described.Quotas,
					pool.QueueQuota{
						Resource: r.Name,
						Flavor:   &flavor.Name,
						Quota:    plain(r.Name, r.NominalQuota),
						Used:     used[[2]string{flavor.Name, r.Name}],
					},
				)
			}
		}
	}
	return described
}

func describeVolcanoQueue(queue *inventory.VolcanoQueue) pool.Queue {
	described := pool.Queue{Name: queue.Name, Type: "volcano"}
	if queue.Unreadable != "" {
		return described
	}
	described.Open = new(cmp.Or(queue.Status.State, "Open") == "Open")
	described.Quotas = []pool.QueueQuota{}
	for _, key := range spec.AmountsOf(queue.Spec.Capability).Plus(spec.AmountsOf(queue.Status.Allocated)).Keys() {
		quota := pool.QueueQuota{Resource: key, Used: *plain(key, queue.Status.Allocated[corev1.ResourceName(key)])}
		if capability, set := queue.Spec.Capability[corev1.ResourceName(key)]; set &&
			(!capability.IsZero() || key != spec.CPU && key != spec.Memory) {
			quota.Quota = plain(key, capability)
		}
		described.Quotas = append(described.Quotas, quota)
	}
	return described
}
