package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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
