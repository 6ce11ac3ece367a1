package fit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// NodeFilter is what keeps a pod off a node, whatever its size.
type NodeFilter struct {
	Unselected bool
	// Taints are there to stay: only a toleration gets past them.
	Taints []corev1.Taint
	// Restriction is the first of the pod's that does not allow the node.
	Restriction *Restriction
	// UnhealthyReason passes with a repair, as in "is cordoned".
	UnhealthyReason string
	// OpenLabel is one that the pod selects by, and that a new node may or may not have.
	OpenLabel string
}

// Eligible reports whether the pod could use the node, were the node healthy.
func (f *NodeFilter) Eligible() bool {
	return !f.Unselected && len(f.Taints) == 0 && f.Restriction == nil
}

// Usable reports whether the pod can use the node as it is.
func (f *NodeFilter) Usable() bool { return f.Eligible() && f.UnhealthyReason == "" }

// conditionTaints mirror a node's condition. Tolerating one is never the fix.
var conditionTaints = map[string]string{
	corev1.TaintNodeNotReady:                         "is not Ready",
	corev1.TaintNodeUnreachable:                      "is not Ready",
	corev1.TaintNodeUnschedulable:                    "is cordoned",
	corev1.TaintNodeMemoryPressure:                   "is under memory pressure",
	corev1.TaintNodeDiskPressure:                     "is under disk pressure",
	corev1.TaintNodePIDPressure:                      "is under PID pressure",
	corev1.TaintNodeNetworkUnavailable:               "has no network",
	corev1.TaintNodeOutOfService:                     "is out of service",
	"node.cloudprovider.kubernetes.io/shutdown":      "is shut down",
	"node.cloudprovider.kubernetes.io/uninitialized": starting,
	"ToBeDeletedByClusterAutoscaler":                 "is being removed by the autoscaler",
	"karpenter.sh/disrupted":                         "is being removed by the autoscaler",
	"karpenter.sh/unregistered":                      starting,
	"cloud.google.com/impending-node-termination":    "is about to be removed",
}

const starting = "is still starting"

// conditionOf is empty for a taint that is there to stay.
func (n *Node) conditionOf(taint corev1.Taint) string {
	atStartup := slices.ContainsFunc(n.StartupTaints, func(startup corev1.Taint) bool { return startup.MatchTaint(&taint) })
	if strings.HasSuffix(taint.Key, "/agent-not-ready") || strings.HasPrefix(taint.Key, "readiness.k8s.io/") || atStartup {
		return starting + " (it has the taint " + taint.Key + ")"
	}
	return conditionTaints[taint.Key]
}

// mostOpen gives each node the filter of whichever alternative gets furthest with it. It is nil where there are none.
func mostOpen(alternatives [][]NodeFilter) []NodeFilter {
	switch len(alternatives) {
	case 0:
		return nil
	case 1:
		return alternatives[0]
	}
	progress := func(f *NodeFilter) int {
		return slices.Index([]bool{f.Unselected, !f.Eligible(), !f.Usable(), true}, true)
	}
	best := slices.Clone(alternatives[0])
	for _, filters := range alternatives[1:] {
		for node := range filters {
			if progress(&filters[node]) > progress(&best[node]) {
				best[node] = filters[node]
			}
		}
	}
	return best
}

// filter is shared by all selections that differ only in tolerations which no node needs.
func (c *Cluster) filter(selection spec.Selection) []NodeFilter {
	return c.filters.Get(c.keyOf(selection), func() []NodeFilter {
		selects := c.selector(selection)
		filters := make([]NodeFilter, len(c.Nodes))
		for i := range c.Nodes {
			filters[i] = filterByTaints(&c.Nodes[i], selection.Tolerations)
			filters[i].Unselected = !selects(&c.Nodes[i])
			filters[i].OpenLabel = c.Nodes[i].openLabelOf(selection)
		}
		return filters
	})
}

// keyOf is equal for selections that pick the same nodes.
func (c *Cluster) keyOf(selection spec.Selection) string {
	tolerations := selection.Tolerations
	selection.Tolerations = nil
	key, _ := json.Marshal(selection)
	for i, taint := range c.taints() {
		if Tolerates(tolerations, taint) {
			key = fmt.Append(key, " ", i)
		}
	}
	return string(key)
}

var cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// taints has each of the nodes' once.
func (c *Cluster) taints() []corev1.Taint {
	return c.distinctTaints.Get(struct{}{}, func() []corev1.Taint {
		taints, seen := []corev1.Taint{cordon}, map[corev1.Taint]bool{cordon: true}
		for i := range c.Nodes {
			for _, taint := range c.Nodes[i].Taints {
				if !seen[taint] {
					seen[taint] = true
					taints = append(taints, taint)
				}
			}
		}
		return taints
	})
}

func (c *Cluster) selector(selection spec.Selection) func(*Node) bool {
	if c.CardsOnly {
		return func(node *Node) bool {
			return len(selection.CardModels) == 0 || slices.Contains(selection.CardModels, node.CardModel)
		}
	}
	required := nodeaffinity.NewRequiredNodeAffinity(selection.NodeSelector, selection.Affinity())
	var labelled corev1.Node
	return func(node *Node) bool {
		labelled.Name = node.Name
		labelled.Labels = node.LabelsFor(selection)
		matches, err := required.Match(&labelled)
		return matches && err == nil
	}
}

func filterByTaints(node *Node, tolerations []corev1.Toleration) NodeFilter {
	taints := node.Taints
	if node.Cordoned {
		taints = append(slices.Clone(taints), cordon)
	}
	var found NodeFilter
	for _, taint := range taints {
		if Tolerates(tolerations, taint) {
			continue
		}
		if reason := node.conditionOf(taint); reason != "" {
			found.UnhealthyReason = reason
		} else {
			found.Taints = append(found.Taints, taint)
		}
	}
	if node.IsDrained && !ToleratesCordon(tolerations) {
		found.Restriction = drained
	}
	// A toleration could bind a pod to a node that is down, but it would not run there.
	if node.NotReady {
		found.UnhealthyReason = conditionTaints[corev1.TaintNodeNotReady]
	}
	return found
}

// Tolerates reports whether a pod with these tolerations can be scheduled in spite of a taint.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectPreferNoSchedule ||
		scheduling.TolerationsTolerateTaint(klog.Background(), tolerations, &taint, false)
}

// Misleads reports whether the scheduler may pick the node, though a restriction makes the pod fail there.
func (f *NodeFilter) Misleads() bool {
	return f.Restriction != nil && f.Restriction.IsUnseen && !f.Unselected && len(f.Taints) == 0 && f.UnhealthyReason == ""
}

// restricted is the filters of a selection, with a pod's restrictions. One that the scheduler knows of comes before one that it does not.
func (c *Cluster) restricted(selection spec.Selection, restrictions []*Restriction) []NodeFilter {
	filters := c.filter(selection)
	if len(restrictions) == 0 {
		return filters
	}
	filters = slices.Clone(filters)
	for node := range filters {
		for _, restriction := range restrictions {
			if found := filters[node].Restriction; (found == nil || found.IsUnseen && !restriction.IsUnseen) &&
				!restriction.Allows(&c.Nodes[node]) {
				filters[node].Restriction = restriction
			}
			filters[node].OpenLabel = cmp.Or(filters[node].OpenLabel, c.Nodes[node].openLabelOf(restriction.Selects))
		}
	}
	return filters
}

var drained = &Restriction{Cause: func(nodes []string) reason.Cause { return reason.Drained{Nodes: nodes} }}

// ToleratesCordon reports whether a pod with these tolerations can be scheduled on a cordoned node.
func ToleratesCordon(tolerations []corev1.Toleration) bool { return Tolerates(tolerations, cordon) }
