package fit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// barrier is what keeps a pod off a node, whatever its size.
type barrier struct {
	unselected bool
	// taints are there to stay: only a toleration gets past them.
	taints []corev1.Taint
	// ailment passes with a repair, as in "is cordoned".
	ailment string
}

func (b barrier) open() bool   { return !b.unselected && len(b.taints) == 0 }
func (b barrier) usable() bool { return b.open() && b.ailment == "" }

// passingTaints mirror a node's condition. Tolerating one is never the fix.
var passingTaints = map[string]string{
	corev1.TaintNodeNotReady:                         "is not Ready",
	corev1.TaintNodeUnreachable:                      "is not Ready",
	corev1.TaintNodeUnschedulable:                    "is cordoned",
	corev1.TaintNodeMemoryPressure:                   "is under memory pressure",
	corev1.TaintNodeDiskPressure:                     "is under disk pressure",
	corev1.TaintNodePIDPressure:                      "is under PID pressure",
	corev1.TaintNodeNetworkUnavailable:               "has no network",
	corev1.TaintNodeOutOfService:                     "is out of service",
	"node.cloudprovider.kubernetes.io/shutdown":      "is shut down",
	"node.cloudprovider.kubernetes.io/uninitialized": "is still starting",
	"ToBeDeletedByClusterAutoscaler":                 "is being removed by the autoscaler",
	"karpenter.sh/disrupted":                         "is being removed by the autoscaler",
}

func (c *Cluster) barriersFor(demand spec.Demand) []barrier {
	tolerations := slices.Clone(demand.Tolerations)
	if c.options.TolerateExtendedResources {
		for _, key := range slices.Sorted(maps.Keys(demand.Requests)) {
			if spec.IsExtended(key) {
				tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
			}
		}
	}
	identity := fmt.Sprintf("%q %q %q %v", demand.CardLabel, demand.CardModels, demand.NodeSelector, tolerations)
	return c.barriers.get(identity, func() []barrier {
		selects := c.selector(demand)
		barriers := make([]barrier, len(c.nodes))
		for i := range c.nodes {
			barriers[i] = taintBarrier(&c.nodes[i], tolerations)
			barriers[i].unselected = !selects(&c.nodes[i])
		}
		return barriers
	})
}

func (c *Cluster) selector(demand spec.Demand) func(*Node) bool {
	if c.inventory.CardsOnly {
		return func(node *Node) bool {
			return len(demand.CardModels) == 0 || slices.Contains(demand.CardModels, node.CardModel)
		}
	}
	required := nodeaffinity.NewRequiredNodeAffinity(demand.NodeSelector, demand.Affinity())
	var labelled corev1.Node
	return func(node *Node) bool {
		labelled.Labels = node.Labels
		matches, err := required.Match(&labelled)
		return matches && err == nil
	}
}

func taintBarrier(node *Node, tolerations []corev1.Toleration) barrier {
	taints := node.Taints
	if node.Cordoned {
		taints = append(slices.Clone(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	var found barrier
	for _, taint := range taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule || scheduling.TolerationsTolerateTaint(klog.Background(), tolerations, &taint, false) {
			continue
		}
		if ailment := passingTaints[taint.Key]; ailment != "" {
			found.ailment = ailment
		} else {
			found.taints = append(found.taints, taint)
		}
	}
	// A toleration could bind a pod to a node that is down, but it would not run there.
	if node.NotReady {
		found.ailment = passingTaints[corev1.TaintNodeNotReady]
	}
	return found
}
