package inventory

import (
	"cmp"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// podJSON is all that decides what a pod takes from its node. Decoding a whole corev1.Pod takes several times as long.
type podJSON struct {
	Metadata struct {
		Name      string `json:"name,omitzero"`
		Namespace string `json:"namespace,omitzero"`
		Labels    struct {
			Spec string `json:"aiinfra.internal/spec,omitzero"`
		} `json:"labels,omitzero"`
		Annotations struct {
			Mirror  *string `json:"kubernetes.io/config.mirror,omitzero"`
			HAMi    string  `json:"hami.io/vgpu-devices-allocated,omitzero"`
			Volcano string  `json:"volcano.sh/vgpu-ids-new,omitzero"`
		} `json:"annotations,omitzero"`
		OwnerReferences []Owner `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec   podResources `json:"spec"`
	Status struct {
		Phase                 corev1.PodPhase     `json:"phase,omitzero"`
		Conditions            []Condition         `json:"conditions,omitempty"`
		ContainerStatuses     []containerStatus   `json:"containerStatuses,omitempty"`
		InitContainerStatuses []containerStatus   `json:"initContainerStatuses,omitempty"`
		NominatedNodeName     string              `json:"nominatedNodeName,omitzero"`
		Resources             *requirements       `json:"resources,omitzero"`
		AllocatedResources    corev1.ResourceList `json:"allocatedResources,omitempty"`
	} `json:"status,omitzero"`
}

type podResources struct {
	NodeName          string              `json:"nodeName,omitzero"`
	Containers        []container         `json:"containers,omitempty"`
	InitContainers    []container         `json:"initContainers,omitempty"`
	Overhead          corev1.ResourceList `json:"overhead,omitempty"`
	Resources         *requirements       `json:"resources,omitzero"`
	Priority          *int32              `json:"priority,omitzero"`
	PriorityClassName string              `json:"priorityClassName,omitzero"`
}

func (s *podResources) typed() corev1.PodSpec {
	typed := corev1.PodSpec{
		Containers: typedContainers(s.Containers), InitContainers: typedContainers(s.InitContainers),
		NodeName: s.NodeName, Overhead: s.Overhead, Priority: s.Priority, PriorityClassName: s.PriorityClassName,
	}
	if s.Resources != nil {
		typed.Resources = &corev1.ResourceRequirements{Requests: s.Resources.Requests, Limits: s.Resources.Limits}
	}
	return typed
}

// Owner is the object that made another.
type Owner struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitzero"`
}

type container struct {
	Name          string                         `json:"name"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy,omitzero"`
	Resources     requirements                   `json:"resources,omitzero"`
	Ports         []struct {
		HostPort int32 `json:"hostPort,omitzero"`
	} `json:"ports,omitempty"`
}

type containerStatus struct {
	Name               string              `json:"name"`
	Resources          *requirements       `json:"resources"`
	AllocatedResources corev1.ResourceList `json:"allocatedResources"`
}

type requirements struct {
	Requests corev1.ResourceList `json:"requests,omitempty"`
	Limits   corev1.ResourceList `json:"limits,omitempty"`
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
	return &corev1.ResourceRequirements{Requests: requests, Limits: r.Limits}
}

func (p *podJSON) typed() *corev1.Pod {
	typed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: p.Metadata.Name, Namespace: p.Metadata.Namespace},
		Spec:       p.Spec.typed(),
		Status: corev1.PodStatus{
			ContainerStatuses: typedStatuses(p.Status.ContainerStatuses), InitContainerStatuses: typedStatuses(p.Status.InitContainerStatuses),
			Phase: p.Status.Phase, NominatedNodeName: p.Status.NominatedNodeName,
			Resources: p.Status.Resources.typed(), AllocatedResources: p.Status.AllocatedResources,
		},
	}
	if mirror := p.Metadata.Annotations.Mirror; mirror != nil {
		metav1.SetMetaDataAnnotation(&typed.ObjectMeta, corev1.MirrorPodAnnotationKey, *mirror)
	}
	if cards := cmp.Or(p.Metadata.Annotations.HAMi, p.Metadata.Annotations.Volcano); cards != "" {
		metav1.SetMetaDataAnnotation(&typed.ObjectMeta, hamiAnnotation, cards)
	}
	if name := p.Metadata.Labels.Spec; name != "" {
		metav1.SetMetaDataLabel(&typed.ObjectMeta, spec.NameLabel, name)
	}
	for _, o := range p.Metadata.OwnerReferences {
		typed.OwnerReferences = append(typed.OwnerReferences, metav1.OwnerReference{Kind: o.Kind, Name: o.Name})
	}
	for _, c := range p.Status.Conditions {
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
		typed[i] = corev1.ContainerStatus{Name: s.Name, Resources: s.Resources.typed(), AllocatedResources: s.AllocatedResources}
	}
	return typed
}

// MarshalJSON folds the pod's containers into one that has its effective requests.
func (p Pod) MarshalJSON() ([]byte, error) {
	var saved podJSON
	saved.Metadata.Name, saved.Metadata.Namespace, saved.Spec.NodeName = p.Name, p.Namespace, p.Node
	saved.Metadata.Labels.Spec, saved.Metadata.Annotations.HAMi = p.Spec, p.SharedCards
	if p.OwnerKind != "" {
		saved.Metadata.OwnerReferences = []Owner{{p.OwnerKind, p.OwnerName}}
	}
	requests := spec.Amounts{}
	for _, request := range p.Requests {
		requests[request.Key] = request.Amount
	}
	saved.Spec.Containers = []container{{Name: "all", Resources: requirements{Requests: requests.ResourceList()}}}
	if p.Permanent {
		saved.Spec.PriorityClassName, saved.Spec.Containers[0].Resources.Limits = p.Charge.PriorityClass, p.Charge.Limits.ResourceList()
		if p.OwnerKind != DaemonSetKind.Name && p.OwnerKind != NodeKind.Name {
			saved.Spec.Priority = new(int32(criticalPriority))
		}
	}
	return json.Marshal(saved)
}
