package inventory

import (
	"maps"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// PodSpec is a pod's, less all that has no part in where it goes. So no command or environment value reaches a snapshot.
type PodSpec corev1.PodSpec

// UnmarshalJSONFrom keeps only the fields that it lists.
func (s *PodSpec) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var whole corev1.PodSpec
	if err := json.UnmarshalDecode(decoder, &whole); err != nil {
		return err
	}
	*s = PodSpec{
		Containers:                placedContainers(whole.Containers),
		InitContainers:            placedContainers(whole.InitContainers),
		Resources:                 whole.Resources,
		Overhead:                  whole.Overhead,
		ResourceClaims:            whole.ResourceClaims,
		NodeName:                  whole.NodeName,
		NodeSelector:              whole.NodeSelector,
		Affinity:                  whole.Affinity,
		Tolerations:               whole.Tolerations,
		TopologySpreadConstraints: whole.TopologySpreadConstraints,
		HostNetwork:               whole.HostNetwork,
		Priority:                  whole.Priority,
		PriorityClassName:         whole.PriorityClassName,
		RuntimeClassName:          whole.RuntimeClassName,
		SchedulerName:             whole.SchedulerName,
		SchedulingGates:           whole.SchedulingGates,
		ActiveDeadlineSeconds:     whole.ActiveDeadlineSeconds,
	}
	for _, volume := range whole.Volumes {
		if volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
				volume.Ephemeral.VolumeClaimTemplate.ObjectMeta = metav1.ObjectMeta{}
			}
			source := corev1.VolumeSource{PersistentVolumeClaim: volume.PersistentVolumeClaim, Ephemeral: volume.Ephemeral}
			s.Volumes = append(s.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: source})
		}
	}
	return nil
}

func placedContainers(containers []corev1.Container) (kept []corev1.Container) {
	for _, whole := range containers {
		container := corev1.Container{Name: whole.Name, Resources: whole.Resources, Ports: whole.Ports, RestartPolicy: whole.RestartPolicy}
		if context := whole.SecurityContext; context != nil && context.Privileged != nil {
			container.SecurityContext = &corev1.SecurityContext{Privileged: context.Privileged}
		}
		kept = append(kept, container)
	}
	return kept
}

// Annotations has only those that a scheduler or a queue reads.
type Annotations map[string]string

var schedulingAnnotation = regexp.MustCompile(
	`^((kueue\.x-k8s\.io|scheduling\.volcano\.sh|scheduling\.k8s\.io|alpha\.jobset\.sigs\.k8s\.io)/.*|` +
		`volcano\.sh/queue-name|nvidia\.com/(no)?use-gputype|gpu-fraction|gpu-memory)$`)

// UnmarshalJSONFrom drops the rest.
func (a *Annotations) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	err := json.UnmarshalDecode(decoder, (*map[string]string)(a))
	maps.DeleteFunc(*a, func(key, _ string) bool { return !schedulingAnnotation.MatchString(key) })
	return err
}

// TemplateMeta is what is kept of a template's metadata.
type TemplateMeta struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations Annotations       `json:"annotations,omitempty"`
}

// PodTemplate is what decides where a pod that has no node can go.
type PodTemplate struct {
	Metadata TemplateMeta `json:"metadata,omitzero"`
	Spec     PodSpec      `json:"spec"`
}

// Typed is a copy in Kubernetes' own type.
func (t PodTemplate) Typed() corev1.PodTemplateSpec {
	metadata := metav1.ObjectMeta{Labels: t.Metadata.Labels, Annotations: t.Metadata.Annotations}
	typed := corev1.Pod{ObjectMeta: *metadata.DeepCopy(), Spec: *(*corev1.PodSpec)(&t.Spec).DeepCopy()}
	boundRequests(&typed)
	return corev1.PodTemplateSpec{ObjectMeta: typed.ObjectMeta, Spec: typed.Spec}
}

// AsPod is what a pod of the template would take from a node.
func (t PodTemplate) AsPod() fit.RunningPod {
	typed := t.Typed()
	pod := &corev1.Pod{ObjectMeta: typed.ObjectMeta, Spec: typed.Spec}
	fit.SetDefaults(pod)
	return newPod(pod, fit.LabelsOf(pod.Labels)).RunningPod
}

// DaemonSet is what the check reads of one.
type DaemonSet struct {
	Meta `json:"metadata"`
	Spec struct {
		Template PodTemplate `json:"template"`
	} `json:"spec"`
}

// TrainingRuntime is the JobSet that a TrainJob starts from.
type TrainingRuntime struct {
	Meta `json:"metadata"`
	Spec struct {
		MLPolicy *struct {
			NumNodes *int64 `json:"numNodes,omitzero"`
			MPI      *struct {
				RunLauncherAsNode bool `json:"runLauncherAsNode,omitzero"`
			} `json:"mpi,omitzero"`
		} `json:"mlPolicy,omitzero"`
		PodGroupPolicy struct {
			Volcano *struct{} `json:"volcano,omitzero"`
		} `json:"podGroupPolicy,omitzero"`
		Template JobSetTemplate `json:"template"`
	} `json:"spec"`
}

// JobSetTemplate is what is kept of a runtime's.
type JobSetTemplate struct {
	Metadata TemplateMeta `json:"metadata,omitzero"`
	Spec     struct {
		ReplicatedJobs []struct {
			Name      string `json:"name"`
			Replicas  *int64 `json:"replicas,omitzero"`
			DependsOn []struct {
				Name   string `json:"name"`
				Status string `json:"status"`
			} `json:"dependsOn,omitempty"`
			Template struct {
				Metadata TemplateMeta `json:"metadata,omitzero"`
				Spec     struct {
					Parallelism *int64      `json:"parallelism,omitzero"`
					Template    PodTemplate `json:"template"`
				} `json:"spec"`
			} `json:"template"`
		} `json:"replicatedJobs"`
	} `json:"spec"`
}
