package inventory

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// OwnedMeta is the metadata of an object that a controller made.
type OwnedMeta struct {
	Meta
	OwnerReferences []Owner `json:"ownerReferences,omitempty"`
}

// DeletableMeta is the metadata of an object that counts for nothing once it is being deleted.
type DeletableMeta struct {
	Meta
	Deleted string `json:"deletionTimestamp,omitzero"`
}

// StoppedPod is a pod that has no node yet, or that its node rejected.
type StoppedPod struct {
	StoppedPodMeta `json:"metadata"`
	Spec           PodSpec `json:"spec"`
	Status         struct {
		Phase             corev1.PodPhase `json:"phase,omitzero"`
		Reason            string          `json:"reason,omitzero"`
		Message           string          `json:"message,omitzero"`
		Conditions        Conditions      `json:"conditions,omitempty"`
		NominatedNodeName string          `json:"nominatedNodeName,omitzero"`
	} `json:"status,omitzero"`
}

// StoppedPodMeta is what is kept of its metadata.
type StoppedPodMeta struct {
	OwnedMeta
	TemplateMeta
}

// Template is the pod as a template of itself.
func (p *StoppedPod) Template() PodTemplate {
	return PodTemplate{Metadata: p.TemplateMeta, Spec: p.Spec}
}

// AsPod is what the pod would take from a node.
func (p *StoppedPod) AsPod() *fit.RunningPod {
	pod := p.Template().AsPod()
	pod.Name, pod.Namespace = p.Name, p.Namespace
	for _, owner := range p.OwnerReferences {
		pod.OwnerKind, pod.OwnerName = owner.Kind, owner.Name
	}
	return &pod
}

// Event is something that a controller has said of an object.
type Event struct {
	Meta    `json:"metadata"`
	About   Owner  `json:"involvedObject"`
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Last    string `json:"lastTimestamp"`
}
