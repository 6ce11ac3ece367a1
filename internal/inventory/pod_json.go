package inventory

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// podJSON is all that decides what a pod takes from its node. Decoding a whole corev1.Pod takes several times as long.
type podJSON struct {
	Metadata struct {
		Name        string `json:"name,omitzero"`
		Namespace   string `json:"namespace,omitzero"`
		Annotations struct {
			Mirror *string `json:"kubernetes.io/config.mirror,omitzero"`
		} `json:"annotations,omitzero"`
		OwnerReferences []owner `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec struct {
		NodeName       string              `json:"nodeName,omitzero"`
		Containers     []container         `json:"containers,omitempty"`
		InitContainers []container         `json:"initContainers,omitempty"`
		Overhead       corev1.ResourceList `json:"overhead,omitempty"`
		Resources      *requirements       `json:"resources,omitzero"`
	} `json:"spec"`
	Status struct {
		Phase                 corev1.PodPhase   `json:"phase,omitzero"`
		Conditions            []condition       `json:"conditions,omitempty"`
		ContainerStatuses     []containerStatus `json:"containerStatuses,omitempty"`
		InitContainerStatuses []containerStatus `json:"initContainerStatuses,omitempty"`
	} `json:"status,omitzero"`
}

type owner struct {
	Kind string `json:"kind"`
}

type container struct {
	Name          string                         `json:"name"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy,omitzero"`
	Resources     requirements                   `json:"resources,omitzero"`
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
	return &corev1.ResourceRequirements{Requests: requests}
}

func (p *podJSON) typed() *corev1.Pod {
	typed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: p.Metadata.Name, Namespace: p.Metadata.Namespace},
		Spec: corev1.PodSpec{
			Containers: typedContainers(p.Spec.Containers), InitContainers: typedContainers(p.Spec.InitContainers),
			NodeName: p.Spec.NodeName, Overhead: p.Spec.Overhead,
		},
		Status: corev1.PodStatus{
			ContainerStatuses: typedStatuses(p.Status.ContainerStatuses), InitContainerStatuses: typedStatuses(p.Status.InitContainerStatuses),
			Phase: p.Status.Phase,
		},
	}
	if mirror := p.Metadata.Annotations.Mirror; mirror != nil {
		typed.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: *mirror}
	}
	for _, o := range p.Metadata.OwnerReferences {
		typed.OwnerReferences = append(typed.OwnerReferences, metav1.OwnerReference{Kind: o.Kind})
	}
	if p.Spec.Resources != nil {
		typed.Spec.Resources = &corev1.ResourceRequirements{Requests: p.Spec.Resources.Requests}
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
	if p.Permanent {
		saved.Metadata.OwnerReferences = []owner{{Kind: daemonSetKind}}
	}
	requests := spec.Amounts{}
	for _, request := range p.Requests {
		requests[request.Key] = request.Amount
	}
	saved.Spec.Containers = []container{{Name: "all", Resources: requirements{Requests: requests.ResourceList()}}}
	return json.Marshal(saved)
}
