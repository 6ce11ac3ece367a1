package inventory

import (
	"cmp"
	"encoding/json"
	"iter"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// The annotations in which HAMi and Volcano list the parts of cards that a pod holds.
const (
	hamiAnnotation    = "hami.io/vgpu-devices-allocated"
	volcanoAnnotation = "volcano.sh/vgpu-ids-new"
)

// criticalPriority is that of system-cluster-critical. No other class can be as high.
const criticalPriority = 2_000_000_000

// Pod is a pod that holds resources on a node.
type Pod struct {
	fit.Pod
	Node string
	// Spec is the one that its label names.
	Spec string
	// Charge is set for a permanent pod, which takes from its namespace's quota whatever jobs run.
	Charge *Charge
	// nominated marks a waiting pod that the scheduler holds room for.
	nominated bool
}

// Charge is what a quota counts of a pod, beside its requests.
type Charge struct {
	Limits        spec.Amounts
	PriorityClass string
}

func (p Pod) meta() Meta { return Meta{Name: p.Name, Namespace: p.Namespace} }

// PodList keeps only the pods that have not finished.
type PodList struct {
	List[Pod]
	Waiting List[WaitingPod]
}

// Add decodes a pod from JSON.
func (l *PodList) Add(object []byte) error {
	var decoded podJSON
	if err := Unmarshal(object, &decoded); err != nil {
		return err
	}
	return l.add(decoded.typed(), func() ([]byte, error) { return object, nil })
}

// AddTyped may change its argument.
func (l *PodList) AddTyped(p *corev1.Pod) error {
	return l.add(p, func() ([]byte, error) { return json.Marshal(p) })
}

func (l *PodList) add(p *corev1.Pod, asJSON func() ([]byte, error)) error {
	if p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return nil
	}
	if boundRequests(p); p.Spec.NodeName != "" {
		return l.append(newPod(p), maxPods)
	}
	if p.Status.NominatedNodeName != "" {
		held := newPod(p)
		held.Node, held.nominated = p.Status.NominatedNodeName, true
		l.Items = append(l.Items, held)
	}
	object, err := asJSON()
	if err != nil {
		return err
	}
	return l.Waiting.Add(object)
}

// Clear forgets the pods.
func (l *PodList) Clear() { *l = PodList{} }

// Sorted is by node first. The pods that have none come last.
func (l *PodList) Sorted() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for pod := range sorted(l.Items, ComparePods) {
			if !pod.(Pod).nominated && !yield(pod) {
				return
			}
		}
		l.Waiting.Sorted()(yield)
	}
}

// IsRunning is false for a pod that only has room held for it.
func (p Pod) IsRunning() bool { return !p.nominated }

// ComparePods orders by node, namespace and name.
func ComparePods(a, b Pod) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func newPod(p *corev1.Pod) Pod {
	options := podresource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	effective := podresource.PodRequests(p, options)
	pod := Pod{Node: p.Spec.NodeName, Spec: p.Labels[spec.NameLabel], Pod: fit.Pod{
		Name: p.Name, Namespace: p.Namespace, Requests: make([]fit.Amount, 0, len(effective)),
		SharedCards: cmp.Or(p.Annotations[hamiAnnotation], p.Annotations[volcanoAnnotation]),
	}}
	for _, owner := range p.OwnerReferences {
		if !pod.Permanent {
			pod.OwnerKind, pod.OwnerName, pod.Permanent = owner.Kind, owner.Name, owner.Kind == DaemonSetKind.Name || owner.Kind == NodeKind.Name
		}
	}
	if _, isStatic := p.Annotations[corev1.MirrorPodAnnotationKey]; isStatic {
		pod.OwnerKind, pod.Permanent = NodeKind.Name, true
	}
	if pod.Permanent = pod.Permanent || IsCriticalClass(p.Spec.PriorityClassName) || p.Spec.Priority != nil && *p.Spec.Priority >= criticalPriority; pod.Permanent {
		pod.Charge = &Charge{spec.AmountsOf(podresource.PodLimits(p, options)), p.Spec.PriorityClassName}
	}
	for key, quantity := range effective {
		if quantity.Sign() >= 0 {
			pod.Requests = append(pod.Requests, fit.Amount{Key: string(key), Amount: spec.AmountOf(string(key), quantity)})
		}
	}
	return pod
}

// IsCriticalClass reports whether a PriorityClass is one of the two that every cluster has.
func IsCriticalClass(name string) bool {
	return name == "system-cluster-critical" || name == "system-node-critical"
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
			bound(containers[i].Resources.Limits)
		}
	}
	if bound(p.Spec.Overhead); p.Spec.Resources != nil {
		bound(p.Spec.Resources.Requests)
		bound(p.Spec.Resources.Limits)
	}
}

// Deduplicate also tells pods apart by their node, since dumps written by hand repeat a DaemonSet's name on each.
func (l *PodList) Deduplicate() {
	l.Items = keepLast(l.Items, func(p Pod) [3]string { return [3]string{p.Name, p.Namespace, p.Node} })
	l.Waiting.Deduplicate()
}
