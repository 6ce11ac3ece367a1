package inventory

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// addedKeys start the labels and annotations that controllers, kubectl and the admission policy put on a stored template.
var addedKeys = []string{
	"controller-uid",
	"job-name",
	"batch.kubernetes.io/",
	"kueue.x-k8s.io/",
	"kubectl.kubernetes.io/restartedAt",
	"aiinfra.internal/settings",
}

// dropWhatTheClusterAdds leaves a stored template as a manifest would have it, and the reverse.
// queue is the one that its owner names, which Kueue copies to it.
func dropWhatTheClusterAdds(template *corev1.PodTemplateSpec, queue string, ends bool) {
	isAdded := func(key, _ string) bool {
		isUsers := key == spec.KueueQueueLabel && queue == "" || key == "kueue.x-k8s.io/podset-required-topology"
		return !isUsers && slices.ContainsFunc(addedKeys, func(start string) bool { return strings.HasPrefix(key, start) })
	}
	pod := &template.Spec

	maps.DeleteFunc(template.Labels, isAdded)
	maps.DeleteFunc(template.Annotations, isAdded)
	template.ObjectMeta = metav1.ObjectMeta{Labels: template.Labels, Annotations: template.Annotations}
	if template.Labels[spec.NameLabel] != "" {
		dropSpec(pod)
	}
	if ends && queue != "" {
		pod.NodeSelector, pod.Tolerations, pod.SchedulingGates = nil, nil, nil // Kueue adds those of a flavor.
	}
	dropIf(&pod.DNSPolicy, corev1.DNSClusterFirst)
	dropIf(&pod.RestartPolicy, corev1.RestartPolicyAlways)
	dropIf(&pod.SchedulerName, corev1.DefaultSchedulerName)
	dropPointerIf(&pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	dropPointerIf(&pod.EnableServiceLinks, true)
	pod.SecurityContext = cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), ""
	for container := range fit.Containers(pod) {
		dropContainerDefaults(container, pod.HostNetwork)
	}
	for i := range pod.Volumes {
		dropVolumeDefaults(&pod.Volumes[i].VolumeSource)
	}
}

func dropIf[T comparable](field *T, byDefault T) {
	if *field == byDefault {
		*field = *new(T)
	}
}

func dropPointerIf[T comparable](field **T, byDefault T) {
	if *field != nil && **field == byDefault {
		*field = nil
	}
}

// dropSpec leaves out all that the admission policy may fill in.
func dropSpec(pod *corev1.PodSpec) {
	pod.NodeSelector, pod.Tolerations, pod.Affinity, pod.RuntimeClassName, pod.SchedulingGates = nil, nil, nil, nil, nil
	pod.PriorityClassName, pod.SchedulerName = "", ""
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
	for i := range pod.Containers {
		pod.Containers[i].Resources, pod.Containers[i].VolumeMounts = corev1.ResourceRequirements{}, nil
	}
}

func dropContainerDefaults(container *corev1.Container, hasHostNetwork bool) {
	dropIf(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	dropIf(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	if name := path.Base(container.Image); strings.Contains(name, ":") && !strings.HasSuffix(name, ":latest") {
		dropIf(&container.ImagePullPolicy, corev1.PullIfNotPresent)
	} else {
		dropIf(&container.ImagePullPolicy, corev1.PullAlways)
	}
	for _, list := range []corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
		for key, quantity := range list {
			list[key] = *resource.NewQuantity(spec.AmountOf(string(key), quantity), resource.DecimalSI)
		}
	}
	for i := range container.Ports {
		dropIf(&container.Ports[i].Protocol, corev1.ProtocolTCP)
		if hasHostNetwork {
			container.Ports[i].HostPort = 0
		}
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			dropFieldDefaults(from.FieldRef)
		}
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe != nil {
			dropProbeDefaults(probe)
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		dropHTTPDefaults(cmp.Or(hooks.PostStart, &corev1.LifecycleHandler{}).HTTPGet)
		dropHTTPDefaults(cmp.Or(hooks.PreStop, &corev1.LifecycleHandler{}).HTTPGet)
	}
}

func dropFieldDefaults(field *corev1.ObjectFieldSelector) {
	if field != nil {
		dropIf(&field.APIVersion, "v1")
	}
}

func dropProbeDefaults(probe *corev1.Probe) {
	dropIf(&probe.TimeoutSeconds, 1)
	dropIf(&probe.PeriodSeconds, 10)
	dropIf(&probe.SuccessThreshold, 1)
	dropIf(&probe.FailureThreshold, 3)
	dropHTTPDefaults(probe.HTTPGet)
	if probe.GRPC != nil {
		dropPointerIf(&probe.GRPC.Service, "")
	}
}

func dropHTTPDefaults(get *corev1.HTTPGetAction) {
	if get != nil {
		dropIf(&get.Scheme, corev1.URISchemeHTTP)
		dropIf(&get.Path, "/")
	}
}

func dropVolumeDefaults(volume *corev1.VolumeSource) {
	const fileMode, tokenSeconds = 0o644, 3600
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case *volume == corev1.VolumeSource{}:
		volume.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case volume.ConfigMap != nil:
		dropPointerIf(&volume.ConfigMap.DefaultMode, fileMode)
	case volume.Secret != nil:
		dropPointerIf(&volume.Secret.DefaultMode, fileMode)
	case volume.HostPath != nil:
		dropPointerIf(&volume.HostPath.Type, "")
	case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
		dropPointerIf(&volume.Ephemeral.VolumeClaimTemplate.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case volume.DownwardAPI != nil:
		dropPointerIf(&volume.DownwardAPI.DefaultMode, fileMode)
		files = volume.DownwardAPI.Items
	case volume.Projected != nil:
		dropPointerIf(&volume.Projected.DefaultMode, fileMode)
		for _, source := range volume.Projected.Sources {
			files = append(files, cmp.Or(source.DownwardAPI, &corev1.DownwardAPIProjection{}).Items...)
			dropPointerIf(&cmp.Or(source.ServiceAccountToken, &corev1.ServiceAccountTokenProjection{}).ExpirationSeconds, tokenSeconds)
		}
	}
	for _, file := range files {
		dropFieldDefaults(file.FieldRef)
	}
}
