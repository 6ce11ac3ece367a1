package spec

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
)

// Demand is what one pod of a spec asks of a cluster, by value. The fit check, the published copy and
// the exported pod settings all start from it, so they cannot disagree.
type Demand struct {
	Requests     Amounts
	SharedMemory int64
	// CardKey is the key in Requests that counts accelerators, if any does.
	CardKey   string
	MaxPerPod int64
	Selection
}

// Selection is the part of a demand that picks nodes, whatever the pod's size.
type Selection struct {
	// CardLabel and CardModels are the metric's selector. Either can stand alone.
	CardLabel    string
	CardModels   []string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// Clone is a copy whose maps and tolerations can be changed. Its maps are never nil.
func (d Demand) Clone() Demand {
	d.Requests, d.Tolerations = d.Requests.Plus(nil), slices.Clone(d.Tolerations)
	d.NodeSelector = labels.Merge(d.NodeSelector, nil)
	return d
}

// Requests is what one pod of a valid spec requests.
func (s Spec) Requests() Amounts {
	quantities := map[string]Quantity{CPU: s.CPU, Memory: s.Memory, EphemeralStorage: s.EphemeralStorage}
	maps.Copy(quantities, s.ExtraResources)
	requests := Amounts{}
	for key, quantity := range quantities {
		if quantity != "" {
			requests[key], _ = quantity.Amount(key)
		}
	}
	if s.Accelerator != nil {
		requests[s.Accelerator.K8sKey] = s.Cards()
	}
	return requests
}

// Demand parses a valid spec.
func (s Spec) Demand() Demand {
	demand := Demand{Requests: s.Requests(), Selection: Selection{NodeSelector: s.NodeSelector}}
	if s.SharedMemory != "" {
		demand.SharedMemory, _ = s.SharedMemory.Amount(Memory)
	}
	if metric := s.Accelerator; metric != nil {
		demand.CardKey, demand.MaxPerPod = metric.K8sKey, metric.MaxPerPod
		demand.CardLabel, demand.CardModels = metric.SelectorKey, sortedSet(metric.SelectorValues)
	}
	for _, text := range sortedSet(s.Tolerations) {
		toleration, _ := ParseToleration(text)
		demand.Tolerations = append(demand.Tolerations, toleration)
	}
	return demand
}

// Equal compares by value, so an empty map or list equals none.
func (d Demand) Equal(other Demand) bool { return equality.Semantic.DeepEqual(d, other) }

// FitsLike reports whether two demands fit the same clusters. Shared memory is inside memory, so it has no part in that.
func (d Demand) FitsLike(other Demand) bool {
	d.SharedMemory = other.SharedMemory
	return d.Equal(other)
}

// NodeRequirements is the metric's selector as node affinity.
func (d Selection) NodeRequirements() []corev1.NodeSelectorRequirement {
	switch {
	case d.CardLabel == "":
		return nil
	case len(d.CardModels) == 0:
		return []corev1.NodeSelectorRequirement{{Key: d.CardLabel, Operator: corev1.NodeSelectorOpExists}}
	}
	return []corev1.NodeSelectorRequirement{{Key: d.CardLabel, Operator: corev1.NodeSelectorOpIn, Values: d.CardModels}}
}

// Affinity is NodeRequirements as a pod holds it.
func (d Selection) Affinity() *corev1.Affinity {
	requirements := d.NodeRequirements()
	if requirements == nil {
		return nil
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}},
		},
	}}
}

// Where a pod of a spec gets its shared memory.
const (
	SharedMemoryVolume = "aiinfra-shm"
	SharedMemoryPath   = "/dev/shm"
)

// PodSpec is a pod that gives the demand to container. Limits equal requests, as Kubernetes
// requires for cards and huge pages.
func (d Demand) PodSpec(container corev1.Container) corev1.PodSpec {
	resources := d.Requests.ResourceList()
	container.Resources = corev1.ResourceRequirements{Requests: resources, Limits: resources.DeepCopy()}
	pod := corev1.PodSpec{NodeSelector: d.NodeSelector, Affinity: d.Affinity(), Tolerations: d.Tolerations}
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

// PodSettingsJSON is PodSpec for a launcher to merge into a pod of its own. It has every key, empty or not.
func (d Demand) PodSettingsJSON() string {
	pod := d.PodSpec(corev1.Container{})
	nodeSelector := map[string]string{}
	maps.Copy(nodeSelector, pod.NodeSelector)
	settings, _ := json.Marshal(struct {
		Resources    corev1.ResourceRequirements `json:"resources"`
		VolumeMounts []corev1.VolumeMount        `json:"volumeMounts"`
		NodeSelector map[string]string           `json:"nodeSelector"`
		Affinity     *corev1.Affinity            `json:"affinity"`
		Tolerations  []corev1.Toleration         `json:"tolerations"`
		Volumes      []corev1.Volume             `json:"volumes"`
	}{
		pod.Containers[0].Resources, append([]corev1.VolumeMount{}, pod.Containers[0].VolumeMounts...), nodeSelector,
		cmp.Or(pod.Affinity, &corev1.Affinity{}), append([]corev1.Toleration{}, pod.Tolerations...), append([]corev1.Volume{}, pod.Volumes...),
	})
	return string(settings)
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
