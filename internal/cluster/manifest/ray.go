package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const rayPrefix = "ray.io/"

// rayGroup has what a group tells Ray itself. It requests nothing of Kubernetes.
type rayGroup struct {
	Resources map[string]intstr.IntOrString `json:"resources"`
}

type rayClusterSpec struct {
	Autoscaling       bool `json:"enableInTreeAutoscaling"`
	AutoscalerOptions struct {
		Resources *corev1.ResourceRequirements `json:"resources"`
	} `json:"autoscalerOptions"`
	Head struct {
		rayGroup
		// KubeRay once took Replicas here, and ignores it.
		Replicas *int32                 `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"headGroupSpec"`
	Workers []struct {
		rayGroup
		Name        string                 `json:"groupName"`
		Replicas    *int32                 `json:"replicas"`
		MinReplicas *int32                 `json:"minReplicas"`
		MaxReplicas *int32                 `json:"maxReplicas"`
		Hosts       *int32                 `json:"numOfHosts"`
		Suspend     bool                   `json:"suspend"`
		Template    corev1.PodTemplateSpec `json:"template"`
	} `json:"workerGroupSpecs"`
}

func readRayCluster(b *builder) error {
	cluster, err := parse[rayClusterSpec](b)
	if err == nil {
		b.addRayCluster(cluster, "/spec")
	}
	return err
}

func (b *builder) addRayCluster(cluster *rayClusterSpec, at string) {
	b.takeVolcanoQueue(b.meta.Labels["volcano.sh/queue-name"], "KubeRay's --batch-scheduler=volcano")
	b.checkQueuedSets(1 + len(cluster.Workers))
	head := pods{name: "head", count: 1, at: at + "/headGroupSpec/template", template: b.withVolcano(cluster.Head.Template)}
	head.labels = prefixed(rayPrefix, "cluster", b.name, "node-type", "head", "group", "headgroup", "is-ray-node", "yes")
	if cluster.Autoscaling {
		size := spec.Amounts{spec.CPU: 500, spec.Memory: 512 * spec.Mi}
		autoscaler := sized("autoscaler", size, size)
		autoscaler.Resources = *cmp.Or(cluster.AutoscalerOptions.Resources, &autoscaler.Resources)
		head.template.Spec.Containers = append(slices.Clip(head.template.Spec.Containers), autoscaler)
		b.job.Note(fit.Always, reason.MayGrow{Object: b.job.Object, Setting: "enableInTreeAutoscaling"})
		if b.isQueued() && b.meta.Annotations["kueue.x-k8s.io/elastic-job"] != "true" {
			b.refuse("Kueue takes Ray's autoscaler only in an elastic job")
		}
	}
	b.add(head)
	for i, group := range cluster.Workers {
		if group.Suspend {
			continue
		}
		replicas := countOr(group.Replicas, 0)
		hosts := max(countOr(group.Hosts, 1), 1)
		clamped := min(max(replicas, countOr(group.MinReplicas, 0)), countOr(group.MaxReplicas, math.MaxInt32))
		p := pods{
			name:     group.Name,
			count:    clamped * hosts,
			at:       fmt.Sprint(at, "/workerGroupSpecs/", i, "/template"),
			template: b.withVolcano(group.Template),
		}
		p.labels = prefixed(rayPrefix, "cluster", b.name, "node-type", "worker", "group", group.Name, "is-ray-node", "yes")
		p.varying = []string{rayPrefix + "worker-group-replica-index"}
		if hosts > 1 {
			p.varying = append(p.varying, rayPrefix+"worker-group-replica-name", rayPrefix+"replica-host-index")
		}
		size := spec.Amounts{spec.CPU: 200, spec.Memory: 256 * spec.Mi}
		p.template.Spec.InitContainers = append(slices.Clip(p.template.Spec.InitContainers), sized("wait-gcs-ready", size, size))
		set := b.add(p)
		if replicas*hosts != set.Count {
			set.QueuedCount = replicas * hosts
		}
		if set.Count == 0 && countOr(group.MaxReplicas, 1) > 0 {
			b.job.OnDemand = append(b.job.OnDemand, b.firstOf(p, hosts))
		}
	}
}

func readRayJob(b *builder) error {
	job, err := parse[struct {
		Cluster   *rayClusterSpec         `json:"rayClusterSpec"`
		Selector  map[string]string       `json:"clusterSelector"`
		Mode      string                  `json:"submissionMode"`
		Submitter *corev1.PodTemplateSpec `json:"submitterPodTemplate"`
		ShutsDown bool                    `json:"shutdownAfterJobFinishes"`
	}](b)
	if err != nil {
		return err
	}
	submitter := sized(
		"ray-job-submitter",
		spec.Amounts{spec.CPU: 500, spec.Memory: 200 * spec.Mi},
		spec.Amounts{spec.CPU: 1000, spec.Memory: spec.Gi},
	)
	switch {
	case len(job.Selector) > 0:
		b.meta.Labels = nil // Kueue ignores such a job.
	case job.Cluster == nil:
		b.refuse("it has neither a rayClusterSpec nor a clusterSelector")
	default:
		if b.isQueued() && !job.ShutsDown {
			b.refuse("Kueue takes a RayJob only with shutdownAfterJobFinishes")
		}
		if head := &job.Cluster.Head.Template.Spec; job.Mode == "SidecarMode" {
			head.Containers = append(head.Containers, submitter)
		}
		b.addRayCluster(job.Cluster, "/spec/rayClusterSpec")
	}
	if cmp.Or(job.Mode, "K8sJobMode") == "K8sJobMode" {
		template := cmp.Or(job.Submitter, &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{submitter}}})
		p := b.podsOf(jobSpec{Template: b.withVolcano(*template)}, b.name, "")
		p.name, p.at = "submitter", "/spec/submitterPodTemplate"
		if set := b.add(p); job.Submitter == nil {
			set.Origin.DefaultOf = "submitterPodTemplate"
		}
	}
	return nil
}
