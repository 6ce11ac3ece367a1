package inventory

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const daemonSetKind = "DaemonSet"

// Pod is what a running pod takes from its node.
type Pod struct {
	Name, Namespace, Node string
	// Permanent marks DaemonSet and static pods, which are there whatever jobs run.
	Permanent bool
	Requests  []Request
}

func (p Pod) meta() Meta { return Meta{Name: p.Name, Namespace: p.Namespace} }

// Request is an amount of one resource. A slice of them takes a fraction of a map's memory.
type Request struct {
	Key    string
	Amount int64
}

// PodList keeps only the pods that hold resources.
type PodList struct{ List[Pod] }

// Add decodes a pod from JSON.
func (l *PodList) Add(object []byte) error {
	var decoded podJSON
	if err := Unmarshal(object, &decoded); err != nil {
		return err
	}
	return l.AddTyped(decoded.typed())
}

// AddTyped may change its argument.
func (l *PodList) AddTyped(p *corev1.Pod) error {
	if p.Spec.NodeName == "" || p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return nil
	}
	if l.Items = append(l.Items, newPod(p)); len(l.Items) > maxPods {
		return errTooMany
	}
	return nil
}

// Sorted is by node first.
func (l *PodList) Sorted() iter.Seq[Object] { return sorted(l.Items, comparePods) }

func comparePods(a, b Pod) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func newPod(p *corev1.Pod) Pod {
	boundRequests(p)
	effective := podresource.PodRequests(p, podresource.PodResourcesOptions{UseStatusResources: true})
	running := Pod{Name: p.Name, Namespace: p.Namespace, Node: p.Spec.NodeName, Requests: make([]Request, 0, len(effective))}
	_, isStatic := p.Annotations[corev1.MirrorPodAnnotationKey]
	running.Permanent = isStatic ||
		slices.ContainsFunc(p.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == daemonSetKind || o.Kind == "Node" })
	for key, quantity := range effective {
		if quantity.Sign() >= 0 {
			running.Requests = append(running.Requests, Request{string(key), spec.AmountOf(string(key), quantity)})
		}
	}
	return running
}

// boundRequests keeps the sums quick. The API server stores a request of 1e9999999, which takes seconds to compare with another.
func boundRequests(p *corev1.Pod) {
	bound := func(requests corev1.ResourceList) {
		for key, quantity := range requests {
			if quantity.AsApproximateFloat64() > float64(spec.MaxAmount) {
				requests[key] = largestQuantity()
			}
		}
	}
	for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
		for i := range containers {
			bound(containers[i].Resources.Requests)
		}
	}
	if bound(p.Spec.Overhead); p.Spec.Resources != nil {
		bound(p.Spec.Resources.Requests)
	}
}

// Deduplicate also tells pods apart by their node, since dumps written by hand repeat a DaemonSet's name on each.
func (l *PodList) Deduplicate() {
	l.Items = keepLast(l.Items, func(p Pod) [3]string { return [3]string{p.Name, p.Namespace, p.Node} })
}
