package spec

import (
	"cmp"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Where a pod of a spec gets its shared memory.
const (
	SharedMemoryVolume = "aiinfra-shm"
	SharedMemoryPath   = "/dev/shm"
)

// PodSpec is a pod that gives the demand to container.
func (d Demand) PodSpec(container corev1.Container) corev1.PodSpec {
	container.Resources = corev1.ResourceRequirements{Requests: d.Requests.ResourceList(), Limits: d.ContainerLimits().ResourceList()}
	pod := corev1.PodSpec{
		NodeSelector:      d.NodeSelector,
		Affinity:          d.Affinity(),
		Tolerations:       d.Tolerations,
		PriorityClassName: d.PriorityClass,
		SchedulerName:     d.SchedulerName,
	}
	if d.RuntimeClass != "" {
		pod.RuntimeClassName = &d.RuntimeClass
	}
	if d.SharedMemory > 0 {
		size := resource.MustParse(Format(Memory, d.SharedMemory))
		pod.Volumes = []corev1.Volume{{Name: SharedMemoryVolume, VolumeSource: corev1.VolumeSource{
			EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: &size},
		}}}
		container.VolumeMounts = []corev1.VolumeMount{{Name: SharedMemoryVolume, MountPath: SharedMemoryPath}}
	}
	pod.Containers = []corev1.Container{container}
	return pod
}

// How a job names its spec and its queue.
const (
	NameLabel              = "aiinfra.internal/spec"
	KueueQueueLabel        = "kueue.x-k8s.io/queue-name"
	KAIQueueLabel          = "kai.scheduler/queue"
	VolcanoQueueAnnotation = "scheduling.volcano.sh/queue-name"
)

// QueueMetadata has the label, for the job, or the annotation, for its pods, that names the demand's queue.
func (d Demand) QueueMetadata() (metadata metav1.ObjectMeta) {
	if d.KueueQueue != "" {
		metav1.SetMetaDataLabel(&metadata, KueueQueueLabel, d.KueueQueue)
	}
	if d.KAIQueue != "" {
		metav1.SetMetaDataLabel(&metadata, KAIQueueLabel, d.KAIQueue)
	}
	if d.VolcanoQueue != "" {
		metav1.SetMetaDataAnnotation(&metadata, VolcanoQueueAnnotation, d.VolcanoQueue)
	}
	return metadata
}

// PodSettingsJSON is PodSpec for a launcher to merge into a pod of its own. The first six keys are there even when empty.
func (d Demand) PodSettingsJSON() string {
	pod := d.PodSpec(corev1.Container{})
	nodeSelector := map[string]string{}
	maps.Copy(nodeSelector, pod.NodeSelector)
	settings, _ := json.Marshal(struct {
		Resources     corev1.ResourceRequirements `json:"resources"`
		VolumeMounts  []corev1.VolumeMount        `json:"volumeMounts"`
		NodeSelector  map[string]string           `json:"nodeSelector"`
		Affinity      *corev1.Affinity            `json:"affinity"`
		Tolerations   []corev1.Toleration         `json:"tolerations"`
		Volumes       []corev1.Volume             `json:"volumes"`
		RuntimeClass  string                      `json:"runtimeClassName,omitempty"`
		PriorityClass string                      `json:"priorityClassName,omitempty"`
		Scheduler     string                      `json:"schedulerName,omitempty"`
		Labels        map[string]string           `json:"labels,omitempty"`
		Annotations   map[string]string           `json:"annotations,omitempty"`
	}{
		pod.Containers[0].Resources,
		append([]corev1.VolumeMount{}, pod.Containers[0].VolumeMounts...),
		nodeSelector,
		cmp.Or(
			pod.Affinity,
			&corev1.Affinity{},
		),
		append([]corev1.Toleration{}, pod.Tolerations...),
		append([]corev1.Volume{}, pod.Volumes...),
		d.RuntimeClass,
		d.PriorityClass,
		d.SchedulerName,
		d.QueueMetadata().Labels,
		d.QueueMetadata().Annotations,
	})
	return string(settings)
}
