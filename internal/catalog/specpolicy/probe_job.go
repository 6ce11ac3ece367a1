package specpolicy

import (
	"encoding/json"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/testjob"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

const (
	probeName = "aiinfra-probe"
	probeKey  = kube.Group + "/probe"
)

// probeOffer has every kind of setting. A Job's template may name classes and queues that do not exist.
var probeOffer = spec.Offer{
	Accepted: spec.Spec{
		Name: probeName, Description: "Shows that the admission policy is in force. Removed when it is.",
		CPU: "1m", CPULimit: "2m", Memory: "32Mi", SharedMemory: "16Mi",
		PerCluster: spec.PerCluster{
			Accelerator:  &spec.Metric{K8sKey: probeKey, SelectorKey: probeKey, SelectorValues: []string{"a", "b"}},
			NodeSelector: map[string]string{probeKey: "a"}, Tolerations: []string{probeKey + "=a:NoSchedule"},
			RuntimeClass: new(probeName), PriorityClass: new(probeName), SchedulerName: new(probeName),
		},
	},
	Scope: spec.Scope{KueueQueue: probeName, VolcanoQueue: probeName},
}

// probeJob has a volume, a toleration and an affinity of its own, for the policy to add to.
func probeJob(specName string) batchv1.Job {
	pod := testjob.HarmlessPod(spec.Demand{Selection: spec.Selection{CardLabel: "own"}}, testjob.DefaultImage)
	pod.Volumes = []corev1.Volume{{Name: "own", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	pod.Tolerations = []corev1.Toleration{{Key: "own", Operator: corev1.TolerationOpExists}}
	job := batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: kube.UniqueName(probeName)}}
	job.Spec.Template = corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{spec.NameLabel: specName}},
		Spec:       pod,
	}
	return job
}

// hasEverySetting does not trust the stamp. It overlooks what the cluster's other policies add.
func hasEverySetting(admitted []byte) bool {
	demand := probeOffer.Demand()
	wanted := probeJob(probeName).Spec.Template
	own, given := wanted.Spec, demand.PodSpec(corev1.Container{})
	wanted.Annotations = demand.QueueMetadata().Annotations
	wanted.Spec = given
	wanted.Spec.Volumes = slices.Concat(own.Volumes, given.Volumes)
	wanted.Spec.Tolerations = slices.Concat(own.Tolerations, given.Tolerations)
	wanted.Spec.Affinity = own.Affinity
	term := &own.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
	term.MatchExpressions = append(term.MatchExpressions, demand.NodeRequirements()...)

	var job batchv1.Job
	return json.Unmarshal(admitted, &job) == nil && job.Labels[spec.KueueQueueLabel] != "" &&
		equality.Semantic.DeepDerivative(wanted, job.Spec.Template)
}
