package inventory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// PodTemplate is what decides where a pod that has no node can go.
type PodTemplate struct {
	Metadata struct {
		Labels      JobLabels `json:"labels,omitzero"`
		Annotations struct {
			VolcanoQueue string `json:"scheduling.volcano.sh/queue-name,omitzero"`
		} `json:"annotations,omitzero"`
	} `json:"metadata,omitzero"`
	Spec PodSpec `json:"spec"`
}

// JobLabels are the labels that the check reads.
type JobLabels struct {
	Spec       string `json:"aiinfra.internal/spec,omitzero"`
	KueueQueue string `json:"kueue.x-k8s.io/queue-name,omitzero"`
}

// PodSpec has, of what the check does not look into, only that it is there.
type PodSpec struct {
	podResources
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	Affinity     struct {
		NodeAffinity struct {
			Required *corev1.NodeSelector `json:"requiredDuringSchedulingIgnoredDuringExecution,omitzero"`
		} `json:"nodeAffinity,omitzero"`
		PodAffinity     podAffinity `json:"podAffinity,omitzero"`
		PodAntiAffinity podAffinity `json:"podAntiAffinity,omitzero"`
	} `json:"affinity,omitzero"`
	Tolerations           []corev1.Toleration        `json:"tolerations,omitempty"`
	RuntimeClassName      string                     `json:"runtimeClassName,omitzero"`
	SchedulerName         string                     `json:"schedulerName,omitzero"`
	ActiveDeadlineSeconds *int64                     `json:"activeDeadlineSeconds,omitzero"`
	SchedulingGates       []corev1.PodSchedulingGate `json:"schedulingGates,omitempty"`
	ResourceClaims        []struct{}                 `json:"resourceClaims,omitempty"`
	Volumes               []struct {
		Claim     *struct{} `json:"persistentVolumeClaim,omitzero"`
		Ephemeral *struct{} `json:"ephemeral,omitzero"`
	} `json:"volumes,omitempty"`
	TopologySpreadConstraints []struct {
		WhenUnsatisfiable corev1.UnsatisfiableConstraintAction `json:"whenUnsatisfiable"`
	} `json:"topologySpreadConstraints,omitempty"`
}

type podAffinity struct {
	Required []struct{} `json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

// Selection is the part of the pod that picks nodes.
func (s *PodSpec) Selection() spec.Selection {
	return spec.Selection{NodeSelector: s.NodeSelector, Tolerations: s.Tolerations, NodeAffinity: s.Affinity.NodeAffinity.Required}
}

// AsPod is what the pod would take from a node.
func (s *PodSpec) AsPod() fit.Pod { return newPod(&corev1.Pod{Spec: s.typed()}).Pod }

// AllContainers lists the containers, then the init containers.
func (s *PodSpec) AllContainers() []fit.Container {
	typed := s.typed()
	return ContainersOf(&typed)
}

// ContainersOf lists a pod's containers, then its init containers.
func ContainersOf(pod *corev1.PodSpec) (containers []fit.Container) {
	for i, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		containers = append(containers, fit.Container{
			Name: c.Name, Requests: spec.AmountsOf(c.Resources.Requests), Limits: spec.AmountsOf(c.Resources.Limits),
			RunsFirst: i >= len(pod.Containers) && c.RestartPolicy == nil, Sidecar: i >= len(pod.Containers) && c.RestartPolicy != nil,
		})
	}
	return containers
}

// Unchecked names what else can keep the pod from being scheduled.
func (s *PodSpec) Unchecked() (parts []string) {
	found := map[string]bool{
		"affinity to other pods": len(s.Affinity.PodAffinity.Required)+len(s.Affinity.PodAntiAffinity.Required) > 0,
		"resource claims":        len(s.ResourceClaims) > 0,
	}
	for _, volume := range s.Volumes {
		found["volumes"] = found["volumes"] || volume.Claim != nil || volume.Ephemeral != nil
	}
	for _, constraint := range s.TopologySpreadConstraints {
		found["topology spread constraints"] = found["topology spread constraints"] || constraint.WhenUnsatisfiable != corev1.ScheduleAnyway
	}
	for _, c := range s.Containers {
		for _, port := range c.Ports {
			found["host ports"] = found["host ports"] || port.HostPort != 0
		}
	}
	maps.DeleteFunc(found, func(_ string, there bool) bool { return !there })
	return slices.Sorted(maps.Keys(found))
}

// WorkloadMeta is what is kept of a Job's or a waiting pod's metadata.
type WorkloadMeta struct {
	Meta
	Labels      JobLabels `json:"labels,omitzero"`
	Annotations struct {
		VolcanoQueue string `json:"scheduling.volcano.sh/queue-name,omitzero"`
	} `json:"annotations,omitzero"`
	OwnerReferences []Owner `json:"ownerReferences,omitempty"`
}

// WaitingPod is a pod that has no node yet.
type WaitingPod struct {
	WorkloadMeta `json:"metadata"`
	Spec         PodSpec `json:"spec"`
	Status       struct {
		NominatedNodeName string `json:"nominatedNodeName,omitzero"`
	} `json:"status,omitzero"`
}

// DaemonSet is what the check reads of one.
type DaemonSet struct {
	Meta `json:"metadata"`
	Spec struct {
		Template PodTemplate `json:"template"`
	} `json:"spec"`
}

// Job is what the command explain reads of one.
type Job struct {
	WorkloadMeta `json:"metadata"`
	Spec         struct {
		Parallelism *int64      `json:"parallelism"`
		Completions *int64      `json:"completions"`
		Suspend     bool        `json:"suspend"`
		Template    PodTemplate `json:"template"`
	} `json:"spec"`
	Status struct {
		Conditions []Condition `json:"conditions"`
	} `json:"status"`
}
