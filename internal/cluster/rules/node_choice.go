package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// windows keeps a pod off Windows nodes, where a Linux job is bound and then cannot start.
func windows(nodes []fit.Node, pools []fit.Pool) fit.Rule {
	isWindows := func(node fit.Node) bool { return node.Labels[corev1.LabelOSStable] == string(corev1.Windows) }
	hasAny := slices.ContainsFunc(nodes, isWindows) || slices.ContainsFunc(pools, func(pool fit.Pool) bool { return isWindows(pool.Node) })
	return func(pod *fit.Pod) {
		if !hasAny || pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows {
			return
		}
		pod.Restrict(fit.Restriction{
			ID: "linux", IsUnseen: true,
			// A pod that selects a node by either label means to run there.
			Allows: func(node *fit.Node) bool {
				return !isWindows(*node) || pod.Selects(node, corev1.LabelOSStable) || pod.Selects(node, corev1.LabelWindowsBuild)
			},
			Cause: func(nodes []string) reason.Cause { return reason.RunsWindows{Nodes: nodes} },
		})
	}
}

// nodeName keeps a pod to the node that it names. No scheduler sees it, so no taint of the effect NoSchedule stops it.
func nodeName(pod *fit.Pod) {
	name := pod.Spec.NodeName
	if name == "" {
		return
	}
	pod.Spec.Tolerations = append(
		pod.Spec.Tolerations,
		corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	)
	pod.Restrict(fit.Restriction{
		ID:     "node " + name,
		Allows: func(node *fit.Node) bool { return node.Name == name && node.Pool == nil },
		Cause:  func([]string) reason.Cause { return reason.NamesANode{Node: name} },
	})
}

// onePerNode gives each of a DaemonSet's nodes one pod.
func onePerNode(pod *fit.Pod) {
	const label = "(DaemonSet)"
	if pod.Set.OnePerNode == nil {
		return
	}
	id, own := fmt.Sprintf("%p", pod.Set), sets.New(pod.Set.OnePerNode...)
	pod.Restrict(fit.Restriction{
		ID:     label + id,
		Allows: func(node *fit.Node) bool { return node.Pool == nil && own.Has(node.Name) },
		Cause: func(nodes []string) reason.Cause {
			return reason.Remark{Finding: "It needs no new pod on " + wording.Few(nodes) + "."}
		},
	})
	pod.Labels = labels.Merge(pod.Labels, labels.Set{label: id})
	pod.Constraints = append(pod.Constraints, fit.Constraint{
		Rule:        search.Avoid,
		TopologyKey: fit.EachNode,
		ID:          label + id,
		About:       reason.Constraint{Kind: reason.OnEveryNode},
		Lookup:      fit.LookupByLabel(label, id),
		Counts:      func(other *fit.PodInfo) bool { return other.Labels.Get(label) == id },
	})
}

// notOn keeps a pod off the nodes that its set names.
func notOn(pod *fit.Pod) {
	if pod.Set.NotOn == nil {
		return
	}
	barred := sets.New(pod.Set.NotOn...)
	pod.Restrict(fit.Restriction{
		ID:     fmt.Sprintf("not on %p", pod.Set.NotOn),
		Allows: func(node *fit.Node) bool { return !barred.Has(node.Name) },
		Cause:  func(nodes []string) reason.Cause { return reason.Drained{Nodes: nodes} },
	})
}
