package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// pod is what a running pod takes from its node.
type pod struct {
	name, namespace, node string
	// permanent marks DaemonSet and static pods, which are there whatever jobs run.
	permanent bool
	requests  []request
}

type request struct {
	key    string
	amount int64
}

func holdsResources(p *corev1.Pod) bool {
	return p.Spec.NodeName != "" && p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed
}

func newPod(p *corev1.Pod) pod {
	boundRequests(p)
	effective := podresource.PodRequests(p, podresource.PodResourcesOptions{UseStatusResources: true})
	running := pod{name: p.Name, namespace: p.Namespace, node: p.Spec.NodeName, requests: make([]request, 0, len(effective))}
	_, isStatic := p.Annotations[corev1.MirrorPodAnnotationKey]
	running.permanent = isStatic ||
		slices.ContainsFunc(p.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == kindDaemonSet || o.Kind == kindNode })
	for key, quantity := range effective {
		if quantity.Sign() >= 0 {
			running.requests = append(running.requests, request{string(key), spec.AmountOf(string(key), quantity)})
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

func largestQuantity() resource.Quantity {
	return *resource.NewQuantity(spec.MaxAmount, resource.DecimalSI)
}
