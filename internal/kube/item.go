package kube

import (
	"fmt"
	"maps"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const (
	kindNode        = "Node"
	kindPod         = "Pod"
	kindDeviceClass = "DeviceClass"
	kindDaemonSet   = "DaemonSet"
)

// item is all that the check reads of a Node, a Pod or a DeviceClass. The decoder skips the rest,
// so environment values never reach memory that a snapshot could print.
type item struct {
	APIVersion string `json:"apiVersion,omitzero"`
	Kind       string `json:"kind,omitzero"`
	Metadata   struct {
		Name        string            `json:"name,omitzero"`
		Namespace   string            `json:"namespace,omitzero"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations struct {
			Mirror *string `json:"kubernetes.io/config.mirror,omitzero"`
		} `json:"annotations,omitzero"`
		OwnerReferences []owner `json:"ownerReferences,omitempty"`
		Continue        string  `json:"continue,omitzero"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable        bool          `json:"unschedulable,omitzero"`
		Taints               []taint       `json:"taints,omitempty"`
		NodeName             string        `json:"nodeName,omitzero"`
		Containers           []container   `json:"containers,omitempty"`
		InitContainers       []container   `json:"initContainers,omitempty"`
		Overhead             resourceList  `json:"overhead,omitempty"`
		Resources            *requirements `json:"resources,omitzero"`
		ExtendedResourceName string        `json:"extendedResourceName,omitzero"`
	} `json:"spec,omitzero"`
	Status struct {
		Capacity              resourceList      `json:"capacity,omitempty"`
		Allocatable           resourceList      `json:"allocatable,omitempty"`
		Conditions            []condition       `json:"conditions,omitempty"`
		Phase                 corev1.PodPhase   `json:"phase,omitzero"`
		ContainerStatuses     []containerStatus `json:"containerStatuses,omitempty"`
		InitContainerStatuses []containerStatus `json:"initContainerStatuses,omitempty"`
	} `json:"status,omitzero"`
}

type owner struct {
	Kind string `json:"kind"`
}

type taint struct {
	Key    string             `json:"key"`
	Value  string             `json:"value,omitzero"`
	Effect corev1.TaintEffect `json:"effect"`
}

type condition struct {
	Type   string                 `json:"type"`
	Status corev1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason,omitzero"`
}

type container struct {
	Name          string                         `json:"name"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy,omitzero"`
	Resources     requirements                   `json:"resources,omitzero"`
}

type containerStatus struct {
	Name               string        `json:"name"`
	Resources          *requirements `json:"resources"`
	AllocatedResources resourceList  `json:"allocatedResources"`
}

type requirements struct {
	Requests resourceList `json:"requests,omitempty"`
	Limits   resourceList `json:"limits,omitempty"`
}

type resourceList map[string]quantity

// quantity guards resource.Quantity, whose own decoder takes minutes over a huge exponent.
type quantity struct{ value resource.Quantity }

func (q *quantity) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	text := token.String()
	if q.value, err = spec.ParseReported(text); err != nil && vastQuantity.MatchString(text) {
		q.value, err = largestQuantity(), nil
	}
	return err
}

// The API server lets anyone ask for 1e200 cores. Such a pod must not make the cluster unreadable.
var vastQuantity = regexp.MustCompile(`^[1-9]\d*e[1-9]\d{2,}$`)

func (q quantity) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return encoder.WriteToken(jsontext.String(q.value.String()))
}

func (l resourceList) typed() corev1.ResourceList {
	if len(l) == 0 {
		return nil
	}
	list := make(corev1.ResourceList, len(l))
	for key, q := range l {
		list[corev1.ResourceName(key)] = q.value
	}
	return list
}

// typed lets a limit stand for a missing request, as the API server does.
func (r *requirements) typed() *corev1.ResourceRequirements {
	if r == nil {
		return nil
	}
	requests := r.Requests
	if len(r.Limits) > 0 {
		requests = maps.Clone(r.Limits)
		maps.Copy(requests, r.Requests)
	}
	return &corev1.ResourceRequirements{Requests: requests.typed()}
}

// kind falls back on the item's shape, since the API server leaves kind out of a typed list's items.
func (i *item) kind() string {
	switch {
	case i.Kind != "":
		return i.Kind
	case len(i.Spec.Containers) > 0:
		return kindPod
	case i.Status.Phase == "" && (i.Status.Allocatable != nil || i.Status.Capacity != nil):
		return kindNode
	case i.Spec.ExtendedResourceName != "":
		return kindDeviceClass
	}
	return ""
}

// asPod has all that decides what a pod takes from its node.
func (i *item) asPod() *corev1.Pod {
	typed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: i.Metadata.Name, Namespace: i.Metadata.Namespace},
		Spec: corev1.PodSpec{
			Containers: typedContainers(i.Spec.Containers), InitContainers: typedContainers(i.Spec.InitContainers),
			NodeName: i.Spec.NodeName, Overhead: i.Spec.Overhead.typed(),
		},
		Status: corev1.PodStatus{
			ContainerStatuses: typedStatuses(i.Status.ContainerStatuses), InitContainerStatuses: typedStatuses(i.Status.InitContainerStatuses),
			Phase: i.Status.Phase,
		},
	}
	if mirror := i.Metadata.Annotations.Mirror; mirror != nil {
		typed.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: *mirror}
	}
	for _, o := range i.Metadata.OwnerReferences {
		typed.OwnerReferences = append(typed.OwnerReferences, metav1.OwnerReference{Kind: o.Kind})
	}
	if i.Spec.Resources != nil {
		typed.Spec.Resources = &corev1.ResourceRequirements{Requests: i.Spec.Resources.Requests.typed()}
	}
	for _, c := range i.Status.Conditions {
		if c.Type == string(corev1.PodResizePending) {
			typed.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: c.Status, Reason: c.Reason}}
		}
	}
	return typed
}

func typedContainers(containers []container) []corev1.Container {
	typed := make([]corev1.Container, len(containers))
	for i, c := range containers {
		typed[i] = corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy, Resources: *c.Resources.typed()}
	}
	return typed
}

func typedStatuses(statuses []containerStatus) []corev1.ContainerStatus {
	typed := make([]corev1.ContainerStatus, len(statuses))
	for i, s := range statuses {
		typed[i] = corev1.ContainerStatus{Name: s.Name, Resources: s.Resources.typed(), AllocatedResources: s.AllocatedResources.typed()}
	}
	return typed
}

// Past these a cluster is refused. They are four times what Kubernetes itself supports.
const (
	maxNodes = 20_000
	maxPods  = 600_000
)

// objects gathers the items of a dump, or of the pages of a list.
type objects struct {
	nodes         []*item
	pods          []pod
	deviceClasses []*item
	sawPods       bool
	otherKind     string
}

func (o *objects) add(i *item, kind string) error {
	switch kind {
	case kindNode:
		o.nodes = append(o.nodes, i)
	case kindPod:
		return o.addPod(i.asPod())
	case kindDeviceClass:
		o.deviceClasses = append(o.deviceClasses, i)
	default:
		o.otherKind = kind
	}
	return o.checkLimits()
}

func (o *objects) addPod(p *corev1.Pod) error {
	o.sawPods = true
	if holdsResources(p) {
		o.pods = append(o.pods, newPod(p))
	}
	return o.checkLimits()
}

func (o *objects) checkLimits() error {
	if len(o.nodes) > maxNodes || len(o.pods) > maxPods {
		return fmt.Errorf("it is past the limit of %d nodes or %d running pods", maxNodes, maxPods)
	}
	return nil
}
