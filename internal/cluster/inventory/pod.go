package inventory

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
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
	fit.RunningPod
	Node string
	// Charge is set for a permanent pod, which takes from its namespace's quota whatever jobs run.
	Charge *Charge
	// NotRunning is the kubelet's reason for a container that it fails to start or to keep running, or empty.
	NotRunning string
	// nominated marks a waiting pod that the scheduler holds room for.
	nominated bool
}

// Charge is what a quota counts of a pod, beside its requests.
type Charge struct {
	Limits        spec.Amounts
	PriorityClass string
}

func (p *Pod) meta() Meta { return Meta{Name: p.Name, Namespace: p.Namespace} }

// Spec is the one that its label names.
func (p *Pod) Spec() string { return p.Labels.Get(spec.NameLabel) }

// PodList keeps the pods that have not finished, and those that their node rejected.
type PodList struct {
	List[*Pod]
	Waiting, Rejected List[*StoppedPod]
	// sizes lets pods of one size share their requests.
	sizes map[string][]fit.Amount
}

// Add decodes a pod from JSON.
func (l *PodList) Add(object []byte) error {
	var decoded podJSON
	if err := Unmarshal(object, &decoded); err != nil {
		return err
	}
	return l.add(decoded.typed(), fit.Labels(decoded.Metadata.Labels), func() ([]byte, error) { return object, nil })
}

// AddTyped may change its argument.
func (l *PodList) AddTyped(p *corev1.Pod) error {
	return l.add(p, fit.LabelsOf(p.Labels), func() ([]byte, error) { return json.Marshal(p) })
}

func (l *PodList) add(p *corev1.Pod, labels fit.Labels, asJSON func() ([]byte, error)) error {
	boundRequests(p)
	stopped := &l.Waiting
	switch {
	case p.Status.Phase == corev1.PodFailed && isRejection(&p.Status):
		stopped = &l.Rejected
	case p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed:
		return nil
	case p.Spec.NodeName != "":
		return l.append(l.sharingSize(newPod(p, labels)), maxPods)
	case p.Status.NominatedNodeName != "":
		held := newPod(p, labels)
		held.Node, held.nominated = p.Status.NominatedNodeName, true
		l.Items = append(l.Items, held)
	}
	object, err := asJSON()
	if err != nil {
		return err
	}
	return stopped.Add(object)
}

var rejectionReason = regexp.MustCompile(
	`^(OutOf.*|UnexpectedAdmissionError|TopologyAffinityError|SMTAlignmentError|NodeAffinity|NodePorts|PodOSNotSupported)$`)

// isRejection reports whether a kubelet failed the pod before it started it.
func isRejection(status *corev1.PodStatus) bool {
	return strings.HasPrefix(status.Message, "Pod was rejected") || rejectionReason.MatchString(status.Reason)
}

func (l *PodList) sharingSize(pod *Pod) *Pod {
	if l.sizes == nil {
		l.sizes = map[string][]fit.Amount{}
	}
	key := make([]byte, 0, 128)
	for _, request := range pod.Requests {
		key = strconv.AppendInt(append(append(key, request.Key...), '='), request.Amount, 10)
	}
	if known, ok := l.sizes[string(key)]; ok {
		pod.Requests = known
	} else {
		l.sizes[string(key)] = pod.Requests
	}
	return pod
}

// Clear forgets the pods.
func (l *PodList) Clear() { *l = PodList{} }

func (l *PodList) detach() {
	l.List.detach()
	l.Waiting.detach()
	l.Rejected.detach()
	l.sizes = nil
}

// Sorted is by node first. The pods that hold no room come last.
func (l *PodList) Sorted() (objects []Object) {
	for _, pod := range slices.SortedFunc(slices.Values(l.Items), ComparePods) {
		if !pod.nominated {
			objects = append(objects, pod)
		}
	}
	return slices.Concat(objects, l.Waiting.Sorted(), l.Rejected.Sorted())
}

// IsRunning is false for a pod that only has room held for it.
func (p *Pod) IsRunning() bool { return !p.nominated }

// ComparePods orders by node, namespace and name.
func ComparePods(a, b *Pod) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func newPod(p *corev1.Pod, labels fit.Labels) *Pod {
	options := podresource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	effective := podresource.PodRequests(p, options)
	pod := &Pod{Node: p.Spec.NodeName, NotRunning: whyNotRunning(&p.Status), RunningPod: fit.RunningPod{
		Name:        p.Name,
		PodInfo:     fit.PodInfo{Namespace: p.Namespace, Labels: labels, Exclusions: fit.ExclusionsOf(&p.Spec)},
		Terminating: p.DeletionTimestamp != nil,
		Restarts:    p.Spec.RestartPolicy == corev1.RestartPolicyAlways,
		Priority:    ptr.Deref(p.Spec.Priority, 0),
		Requests:    make([]fit.Amount, 0, len(effective)),
		SharedCards: sharedCardsOf(p),
	}}
	for _, owner := range p.OwnerReferences {
		if !pod.Permanent {
			pod.OwnerKind, pod.OwnerName = owner.Kind, owner.Name
			pod.Permanent = owner.Kind == DaemonSetKind.Name || owner.Kind == NodeKind.Name
		}
	}
	if _, isStatic := p.Annotations[corev1.MirrorPodAnnotationKey]; isStatic {
		pod.OwnerKind, pod.Permanent = NodeKind.Name, true
	}
	pod.Permanent = pod.Permanent || IsCriticalClass(p.Spec.PriorityClassName) || pod.Priority >= criticalPriority
	if pod.Permanent {
		pod.Charge = &Charge{spec.AmountsOf(podresource.PodLimits(p, options)), p.Spec.PriorityClassName}
	}
	for key, quantity := range effective {
		if quantity.Sign() >= 0 {
			pod.Requests = append(pod.Requests, fit.Amount{Key: string(key), Amount: spec.AmountOf(string(key), quantity)})
		}
	}
	slices.SortFunc(pod.Requests, func(a, b fit.Amount) int { return cmp.Compare(a.Key, b.Key) })
	return pod
}

// whyNotRunning leaves out the reasons that every pod has while it starts.
func whyNotRunning(status *corev1.PodStatus) string {
	for _, statuses := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range statuses {
			if waiting := statuses[i].State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" &&
				waiting.Reason != "PodInitializing" {
				return waiting.Reason
			}
		}
	}
	return ""
}

// sharedCardsOf leaves out the entries of init containers, which HAMi lists first since v2.9.
// It counts those only until the others start. Older releases do not list them.
func sharedCardsOf(p *corev1.Pod) string {
	text := p.Annotations[hamiAnnotation]
	if text == "" {
		return p.Annotations[volcanoAnnotation]
	}
	inits := len(p.Spec.InitContainers)
	if inits == 0 || strings.Count(text, ";") != inits+len(p.Spec.Containers) {
		return text
	}
	running := strings.Join(strings.SplitAfter(text, ";")[inits:], "")
	if p.Status.Phase == corev1.PodPending || !strings.Contains(running, ",") {
		return text
	}
	return running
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
	bound(p.Spec.Overhead)
	if p.Spec.Resources != nil {
		bound(p.Spec.Resources.Requests)
		bound(p.Spec.Resources.Limits)
	}
}

// Deduplicate also tells pods apart by their node, since dumps written by hand repeat a DaemonSet's name on each.
func (l *PodList) Deduplicate() {
	l.Items = keepLast(l.Items, func(p *Pod) [3]string { return [3]string{p.Name, p.Namespace, p.Node} })
	l.Waiting.Deduplicate()
	l.Rejected.Deduplicate()
}
