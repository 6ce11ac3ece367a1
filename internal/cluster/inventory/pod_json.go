package inventory

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// podJSON is all that is kept of a pod. Decoding a whole corev1.Pod takes several times as long.
type podJSON struct {
	Metadata podMetadata `json:"metadata"`
	Spec     podSpecJSON `json:"spec"`
	Status   podStatus   `json:"status"`
}

type podMetadata struct {
	Name            string            `json:"name,omitzero"`
	Namespace       string            `json:"namespace,omitzero"`
	Labels          labelsJSON        `json:"labels,omitzero"`
	Created         string            `json:"creationTimestamp,omitzero"`
	Deleted         string            `json:"deletionTimestamp,omitzero"`
	Annotations     map[string]string `json:"annotations,omitempty"`
	OwnerReferences []OwnerReference  `json:"ownerReferences,omitempty"`
}

// podSpecJSON has lighter types for the lists that hold most of a pod's text.
type podSpecJSON struct {
	corev1.PodSpec
	Containers          []container `json:"containers"`
	InitContainers      []container `json:"initContainers"`
	EphemeralContainers []struct{}  `json:"ephemeralContainers"`
	SecurityContext     struct{}    `json:"securityContext"`
	Volumes             []struct {
		Name      string                                    `json:"name"`
		Claim     *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim"`
		Ephemeral *corev1.EphemeralVolumeSource             `json:"ephemeral"`
	} `json:"volumes"`
}

type container struct {
	Name            string                         `json:"name"`
	RestartPolicy   *corev1.ContainerRestartPolicy `json:"restartPolicy"`
	Resources       corev1.ResourceRequirements    `json:"resources"`
	Ports           []corev1.ContainerPort         `json:"ports"`
	SecurityContext struct {
		Privileged *bool `json:"privileged"`
	} `json:"securityContext"`
}

type podStatus struct {
	Phase                 corev1.PodPhase              `json:"phase,omitzero"`
	Reason                string                       `json:"reason,omitzero"`
	Message               string                       `json:"message,omitzero"`
	Conditions            Conditions                   `json:"conditions,omitempty"`
	ContainerStatuses     []containerStatus            `json:"containerStatuses,omitempty"`
	InitContainerStatuses []containerStatus            `json:"initContainerStatuses,omitempty"`
	NominatedNodeName     string                       `json:"nominatedNodeName,omitzero"`
	Resources             *corev1.ResourceRequirements `json:"resources,omitzero"`
	AllocatedResources    corev1.ResourceList          `json:"allocatedResources,omitempty"`
}

// labelsJSON is fit.Labels, read with no map in between. No valid label has a character that JSON escapes.
type labelsJSON fit.Labels

func (l *labelsJSON) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return decoder.SkipValue()
	}
	text := make([]byte, 0, 256)
	_, err := decoder.ReadToken()
	for i := 0; err == nil && decoder.PeekKind() != '}'; i++ {
		var value jsontext.Value
		value, err = decoder.ReadValue()
		text = append(append(text, ",="[i%2]), bytes.Trim(value, `"`)...)
	}
	*l = labelsJSON(text)
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (l labelsJSON) MarshalJSON() ([]byte, error) { return Marshal(fit.Labels(l).Map()) }

type containerStatus struct {
	Name               string                       `json:"name"`
	Resources          *corev1.ResourceRequirements `json:"resources,omitzero"`
	AllocatedResources corev1.ResourceList          `json:"allocatedResources,omitempty"`
	// The message is not kept, since it can name an image.
	State struct {
		Waiting struct {
			Reason string `json:"reason,omitzero"`
		} `json:"waiting,omitzero"`
	} `json:"state,omitzero"`
}

func (p *podJSON) typed() *corev1.Pod {
	typed := &corev1.Pod{Spec: p.Spec.PodSpec, Status: p.Status.typed()}
	typed.Name, typed.Namespace, typed.Annotations = p.Metadata.Name, p.Metadata.Namespace, p.Metadata.Annotations
	typed.CreationTimestamp.Time, _ = time.Parse(time.RFC3339, p.Metadata.Created) // It is zero where there is none.
	if p.Metadata.Deleted != "" {
		typed.DeletionTimestamp = &metav1.Time{}
	}
	for _, o := range p.Metadata.OwnerReferences {
		reference := metav1.OwnerReference{
			APIVersion: o.APIVersion,
			Kind:       o.Kind,
			Name:       o.Name,
			UID:        types.UID(o.UID),
			Controller: &o.Controller,
		}
		typed.OwnerReferences = append(typed.OwnerReferences, reference)
	}
	typed.Spec.Containers = typedContainers(p.Spec.Containers)
	typed.Spec.InitContainers = typedContainers(p.Spec.InitContainers)
	for _, volume := range p.Spec.Volumes {
		if volume.Claim != nil || volume.Ephemeral != nil {
			source := corev1.VolumeSource{PersistentVolumeClaim: volume.Claim, Ephemeral: volume.Ephemeral}
			typed.Spec.Volumes = append(typed.Spec.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: source})
		}
	}
	return typed
}

func typedContainers(containers []container) []corev1.Container {
	typed := make([]corev1.Container, len(containers))
	for i, c := range containers {
		typed[i] = corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy, Ports: c.Ports, Resources: c.Resources}
		if privileged := c.SecurityContext.Privileged; privileged != nil {
			typed[i].SecurityContext = &corev1.SecurityContext{Privileged: privileged}
		}
	}
	return typed
}

func (s *podStatus) typed() corev1.PodStatus {
	typed := corev1.PodStatus{Phase: s.Phase, Reason: s.Reason, Message: s.Message, NominatedNodeName: s.NominatedNodeName}
	typed.Resources, typed.AllocatedResources = s.Resources, s.AllocatedResources
	typed.ContainerStatuses = typedStatuses(s.ContainerStatuses)
	typed.InitContainerStatuses = typedStatuses(s.InitContainerStatuses)
	typed.Conditions = make([]corev1.PodCondition, len(s.Conditions))
	for i, c := range s.Conditions {
		typed.Conditions[i] = corev1.PodCondition{
			Type:    corev1.PodConditionType(c.Type),
			Status:  c.Status,
			Reason:  c.Reason,
			Message: c.Message,
		}
	}
	return typed
}

func typedStatuses(statuses []containerStatus) []corev1.ContainerStatus {
	typed := make([]corev1.ContainerStatus, len(statuses))
	for i, s := range statuses {
		typed[i] = corev1.ContainerStatus{Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources}
		if why := s.State.Waiting.Reason; why != "" {
			typed[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: why}
		}
	}
	return typed
}

// MarshalJSON is the pod as Kubernetes would write it, had it only the fields that are kept.
func (p *Pod) MarshalJSON() ([]byte, error) {
	template := p.Template.Typed()
	saved := struct {
		Metadata podMetadata    `json:"metadata"`
		Spec     corev1.PodSpec `json:"spec"`
		Status   podStatus      `json:"status,omitzero"`
	}{Spec: template.Spec}
	saved.Metadata = podMetadata{Name: p.Name, Namespace: p.Namespace, Labels: labelsJSON(p.Labels), Annotations: template.Annotations}
	saved.Spec.NodeName = p.Node
	if p.SharedCards != "" {
		saved.Metadata.Annotations = labels.Merge(template.Annotations, labels.Set{hamiAnnotation: p.SharedCards})
	}
	if p.Terminating {
		saved.Metadata.Deleted = "1970-01-01T00:00:00Z" // The real time would change every snapshot.
	}
	if p.controller != nil {
		saved.Metadata.OwnerReferences = []OwnerReference{*p.controller}
	}
	if p.NotRunning != "" {
		saved.Status.ContainerStatuses = []containerStatus{{}}
		saved.Status.ContainerStatuses[0].State.Waiting.Reason = p.NotRunning
	}
	if p.isStarting {
		saved.Status.Phase = corev1.PodPending
	} else if p.IsUnready {
		saved.Status.Conditions = Conditions{{Type: string(corev1.PodReady), Status: corev1.ConditionFalse}}
	}
	if s := p.Status; s != nil {
		saved.Status = podStatus{
			Phase:             s.Phase,
			Reason:            s.Reason,
			Message:           s.Message,
			Conditions:        s.Conditions,
			NominatedNodeName: s.NominatedNodeName,
		}
		if !s.Created.IsZero() {
			saved.Metadata.Created = s.Created.Format(time.RFC3339)
		}
	}
	return Marshal(saved)
}
