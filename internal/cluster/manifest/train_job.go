package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const trainerStepLabel = "trainer.kubeflow.org/trainjob-ancestor-step"

// jobSetTemplate is a runtime's, or a patch of it.
type jobSetTemplate struct {
	Metadata metadata   `json:"metadata"`
	Spec     jobSetSpec `json:"spec"`
}

type trainJobSpec struct {
	RuntimeRef struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
	} `json:"runtimeRef"`
	Trainer struct {
		NumNodes         *int32                       `json:"numNodes"`
		ResourcesPerNode *corev1.ResourceRequirements `json:"resourcesPerNode"`
	} `json:"trainer"`
	RuntimePatches []struct {
		Runtime struct {
			Template jobSetTemplate `json:"template"`
		} `json:"trainingRuntimeSpec"`
	} `json:"runtimePatches"`
	PodTemplateOverrides []struct{} `json:"podTemplateOverrides"`
	PodSpecOverrides     []struct{} `json:"podSpecOverrides"`
}

// readTrainJob follows Kubeflow Trainer v2.3.
func readTrainJob(b *builder) error {
	job, err := parse[trainJobSpec](b)
	if err != nil {
		return err
	}
	runtime := b.findRuntime(job)
	if runtime == nil {
		return nil
	}
	var template jobSetTemplate
	if err := json.Unmarshal(mustEncode(runtime.Spec.Template), &template); err != nil {
		return err
	}
	for _, patch := range job.RuntimePatches {
		if err := template.patch(patch.Runtime.Template); err != nil {
			return b.fault("/spec/runtimePatches", "a patch cannot be applied: "+err.Error())
		}
	}
	if len(job.PodTemplateOverrides)+len(job.PodSpecOverrides) > 0 {
		b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: "the overrides of Trainer v2.0 or v2.1"})
	}
	if runtime.Spec.PodGroupPolicy.Volcano != nil {
		b.volcanoQueue = template.Metadata.Annotations[spec.VolcanoQueueAnnotation]
	}
	for i := range template.Spec.ReplicatedJobs {
		sizeEntry(&template.Spec.ReplicatedJobs[i], job, runtime)
	}
	b.addJobSet(template.Spec, template.Metadata.Annotations, "/spec/trainer")
	return nil
}

func mustEncode[T any](value T) []byte {
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return text
}

func (b *builder) findRuntime(job *trainJobSpec) *inventory.TrainingRuntime {
	object := reason.Ref{Name: job.RuntimeRef.Name}
	kind := inventory.ClusterRuntimeKind
	list := &b.Objects.ClusterRuntimes
	if job.RuntimeRef.Kind == inventory.RuntimeKind.Name {
		object.Namespace, kind, list = b.job.Object.Namespace, inventory.RuntimeKind, &b.Objects.Runtimes
	}
	object.Kind = kind.Name
	need := inventory.Need{Step: fit.StepNamespace, Object: object, NamedBy: b.job.Object}
	return inventory.IndexOf(b.Objects, kind, list).Require(&b.job.Findings, need)
}

// patch merges each entry's pod template, by its name, as a strategic merge patch does.
func (t *jobSetTemplate) patch(with jobSetTemplate) error {
	t.Metadata.Annotations = labels.Merge(t.Metadata.Annotations, with.Metadata.Annotations)
	for _, patch := range with.Spec.ReplicatedJobs {
		i := slices.IndexFunc(t.Spec.ReplicatedJobs, func(entry replicatedJob) bool { return entry.Name == patch.Name })
		if i < 0 {
			return fmt.Errorf("the runtime has no replicated job %q", patch.Name)
		}
		pod, changes := &t.Spec.ReplicatedJobs[i].Template.Spec.Template, patch.Template.Spec.Template
		pod.Labels, pod.Annotations = labels.Merge(pod.Labels, changes.Labels), labels.Merge(pod.Annotations, changes.Annotations)
		merged, err := mergePods(pod.Spec, changes.Spec)
		if err != nil {
			return err
		}
		pod.Spec = merged
	}
	return nil
}

// sizeEntry gives an entry of the runtime the TrainJob's nodes and resources, if it is to have them.
func sizeEntry(entry *replicatedJob, job *trainJobSpec, runtime *inventory.TrainingRuntime) {
	policy, own, step := runtime.Spec.MLPolicy, &entry.Template.Spec, entry.Template.Metadata.Labels[trainerStepLabel]
	count := countOr(own.Parallelism, 1)
	getsNodes, getsResources := step == "trainer", step == "trainer" && policy != nil
	nodes := countOr(job.Trainer.NumNodes, count)
	if policy != nil {
		nodes = countOr(job.Trainer.NumNodes, ptr.Deref(policy.NumNodes, 1))
	}
	if policy != nil && policy.MPI != nil {
		getsNodes = entry.Name == "node"
		getsResources = getsNodes || getsResources && policy.MPI.RunLauncherAsNode
		if policy.MPI.RunLauncherAsNode {
			nodes = max(nodes-1, 1)
		}
	}
	if getsNodes {
		count = nodes
	}
	if step != "" || getsNodes {
		entry.Replicas = nil
	}
	own.Parallelism = new(int32(min(count, math.MaxInt32)))
	own.Completions = own.Parallelism
	for i, container := range own.Template.Spec.Containers {
		if asked := job.Trainer.ResourcesPerNode; getsResources && asked != nil && container.Name == "node" {
			requests := spec.AmountsOf(container.Resources.Requests)
			limits := spec.AmountsOf(container.Resources.Limits)
			maps.Copy(requests, spec.AmountsOf(asked.Requests))
			maps.Copy(limits, spec.AmountsOf(asked.Limits))
			own.Template.Spec.Containers[i].Resources = sized("", requests, limits).Resources
		}
	}
}
