package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// podJSON is all that decides what a pod takes from its node. Decoding a whole corev1.Pod takes several times as long.
type podJSON struct {
	Metadata struct {
		Name        string       `json:"name,omitzero"`
		Namespace   string       `json:"namespace,omitzero"`
		Labels      labelsJSON   `json:"labels,omitzero"`
		Deleted     *metav1.Time `json:"deletionTimestamp,omitzero"`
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
		Reason                string              `json:"reason,omitzero"`
		Message               string              `json:"message,omitzero"`
		Conditions            []Condition         `json:"conditions,omitempty"`
		ContainerStatuses     []containerStatus   `json:"containerStatuses,omitempty"`
		InitContainerStatuses []containerStatus   `json:"initContainerStatuses,omitempty"`
		NominatedNodeName     string              `json:"nominatedNodeName,omitzero"`
		Resources             *requirements       `json:"resources,omitzero"`
		AllocatedResources    corev1.ResourceList `json:"allocatedResources,omitempty"`
	} `json:"status,omitzero"`
}

type podResources struct {
	NodeName          string               `json:"nodeName,omitzero"`
	Containers        []container          `json:"containers,omitempty"`
	InitContainers    []container          `json:"initContainers,omitempty"`
	Overhead          corev1.ResourceList  `json:"overhead,omitempty"`
	Resources         *requirements        `json:"resources,omitzero"`
	Priority          *int32               `json:"priority,omitzero"`
	PriorityClassName string               `json:"priorityClassName,omitzero"`
	RestartPolicy     corev1.RestartPolicy `json:"restartPolicy,omitzero"`
	Volumes           []claimVolume        `json:"volumes,omitempty"`
	Affinity          struct {
		PodAntiAffinity struct {
			Required []corev1.PodAffinityTerm `json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
		} `json:"podAntiAffinity,omitzero"`
	} `json:"affinity,omitzero"`
}

type claimVolume struct {
	Claim *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim,omitzero"`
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

func (l labelsJSON) MarshalJSON() ([]byte, error) { return json.Marshal(fit.Labels(l).Map()) }

func (s *podResources) typed() corev1.PodSpec {
	typed := corev1.PodSpec{
		Containers:        typedContainers(s.Containers),
		InitContainers:    typedContainers(s.InitContainers),
		RestartPolicy:     s.RestartPolicy,
		NodeName:          s.NodeName,
		Overhead:          s.Overhead,
		Priority:          s.Priority,
		PriorityClassName: s.PriorityClassName,
	}
	if s.Resources != nil {
		typed.Resources = &corev1.ResourceRequirements{Requests: s.Resources.Requests, Limits: s.Resources.Limits}
	}
	for _, volume := range s.Volumes {
		if volume.Claim != nil {
			typed.Volumes = append(typed.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: volume.Claim}})
		}
	}
	if terms := s.Affinity.PodAntiAffinity.Required; terms != nil {
		typed.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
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
	Ports         []corev1.ContainerPort         `json:"ports,omitempty"`
}

type containerStatus struct {
	Name               string              `json:"name"`
	Resources          *requirements       `json:"resources,omitzero"`
	AllocatedResources corev1.ResourceList `json:"allocatedResources,omitempty"`
	// The message is not kept, since it can name an image.
	State struct {
		Waiting struct {
			Reason string `json:"reason,omitzero"`
		} `json:"waiting,omitzero"`
	} `json:"state,omitzero"`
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
		ObjectMeta: metav1.ObjectMeta{Name: p.Metadata.Name, Namespace: p.Metadata.Namespace, DeletionTimestamp: p.Metadata.Deleted},
		Spec:       p.Spec.typed(),
		Status: corev1.PodStatus{
			ContainerStatuses: typedStatuses(
				p.Status.ContainerStatuses,
			),
			InitContainerStatuses: typedStatuses(p.Status.InitContainerStatuses),
			Phase:                 p.Status.Phase,
			Reason:                p.Status.Reason,
			Message:               p.Status.Message,
			NominatedNodeName:     p.Status.NominatedNodeName,
			Resources:             p.Status.Resources.typed(),
			AllocatedResources:    p.Status.AllocatedResources,
		},
	}
	if mirror := p.Metadata.Annotations.Mirror; mirror != nil {
		metav1.SetMetaDataAnnotation(&typed.ObjectMeta, corev1.MirrorPodAnnotationKey, *mirror)
	}
	if cards := cmp.Or(p.Metadata.Annotations.HAMi, p.Metadata.Annotations.Volcano); cards != "" {
		metav1.SetMetaDataAnnotation(&typed.ObjectMeta, hamiAnnotation, cards)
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
		typed[i] = corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy, Ports: c.Ports, Resources: *c.Resources.typed()}
	}
	return typed
}

func typedStatuses(statuses []containerStatus) []corev1.ContainerStatus {
	typed := make([]corev1.ContainerStatus, len(statuses))
	for i, s := range statuses {
		typed[i] = corev1.ContainerStatus{Name: s.Name, Resources: s.Resources.typed(), AllocatedResources: s.AllocatedResources}
		if why := s.State.Waiting.Reason; why != "" {
			typed[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: why}
		}
	}
	return typed
}

// MarshalJSON folds the pod's containers into one that has its effective requests.
func (p *Pod) MarshalJSON() ([]byte, error) {
	var saved podJSON
	saved.Metadata.Name, saved.Metadata.Namespace, saved.Spec.NodeName = p.Name, p.Namespace, p.Node
	saved.Metadata.Labels = labelsJSON(p.Labels)
	saved.Metadata.Annotations.HAMi = p.SharedCards
	if p.Terminating {
		saved.Metadata.Deleted = new(metav1.Unix(0, 0)) // The time would change every snapshot.
	}
	if p.Restarts {
		saved.Spec.RestartPolicy = corev1.RestartPolicyAlways
	}
	if p.Priority != 0 {
		saved.Spec.Priority = &p.Priority
	}
	if p.OwnerKind != "" {
		saved.Metadata.OwnerReferences = []Owner{{p.OwnerKind, p.OwnerName}}
	}
	saved.Spec.Containers = []container{{Name: "all", Resources: requirements{Requests: p.Amounts().ResourceList()}}}
	if held := p.Exclusions; held != nil {
		saved.Spec.Containers[0].Ports, saved.Spec.Affinity.PodAntiAffinity.Required = held.Ports, held.AntiAffinity
		for _, claim := range held.Claims {
			saved.Spec.Volumes = append(saved.Spec.Volumes, claimVolume{&corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}})
		}
	}
	if p.NotRunning != "" {
		saved.Status.ContainerStatuses = []containerStatus{{Name: "all"}}
		saved.Status.ContainerStatuses[0].State.Waiting.Reason = p.NotRunning
	}
	if p.Permanent {
		saved.Spec.PriorityClassName = p.Charge.PriorityClass
		saved.Spec.Containers[0].Resources.Limits = p.Charge.Limits.ResourceList()
		if p.OwnerKind != DaemonSetKind.Name && p.OwnerKind != NodeKind.Name {
			saved.Spec.Priority = new(int32(criticalPriority))
		}
	}
	return json.Marshal(saved)
}
