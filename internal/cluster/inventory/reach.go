package inventory

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Reach is the nodes that a pod's selectors and tolerations let it onto.
type Reach struct {
	spec     corev1.PodSpec
	required nodeaffinity.RequiredNodeAffinity
}

// ReachOf is that of a pod.
func ReachOf(pod corev1.PodSpec) Reach {
	return Reach{spec: pod, required: nodeaffinity.NewRequiredNodeAffinity(pod.NodeSelector, pod.Affinity)}
}

// Selection is the part of the pod that picks nodes.
func (r *Reach) Selection() spec.Selection { return fit.SelectionOf(&r.spec) }

// Selects reports whether it has a node of that name and those labels, whatever its taints.
func (r *Reach) Selects(name string, nodeLabels map[string]string) bool {
	matches, _ := r.required.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: nodeLabels}})
	return matches && (r.spec.NodeName == "" || r.spec.NodeName == name)
}

// Untolerated is the first of some taints that keeps the pod off, or nil.
func (r *Reach) Untolerated(taints []corev1.Taint) *corev1.Taint {
	for _, taint := range taints {
		if !fit.Tolerates(r.spec.Tolerations, taint) {
			return &taint
		}
	}
	return nil
}

// Reaches reports whether it has the node.
func (r *Reach) Reaches(node *Node) bool {
	return r.Selects(node.Name, node.Labels) && r.Untolerated(node.Spec.Taints.Typed()) == nil
}
