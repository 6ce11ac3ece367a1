package manifest

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// llmSpec has whole pod specs, so that their misspelt fields are seen. It is laid over inventory.LLMSpec, which is a config's.
type llmSpec struct {
	inventory.LLMSpec[corev1.PodSpec]
	BaseRefs []corev1.LocalObjectReference `json:"baseRefs"`
}

func readLLMInferenceService(b *builder) error {
	own, err := parse[llmSpec](b)
	if err != nil || b.meta.Annotations[kservePrefix+"stop"] == "true" {
		return err
	}
	b.isPodByPod = true
	var layers [][]byte
	for _, reference := range own.BaseRefs {
		layers = append(layers, b.findLLMConfig(func(name string) bool { return name == reference.Name }, reference.Name))
	}
	stated, _ := inventory.Marshal(own.LLMSpec) // It was decoded from JSON.
	merged, err := mergeLLMSpecs(append(layers, stated))
	if err == nil {
		merged, err = mergeLLMSpecs(slices.Concat(b.presetsOf(merged), layers, [][]byte{stated}))
	}
	if err != nil {
		return b.fault("/spec", "it cannot be merged with its configs: "+err.Error())
	}
	b.addLLMWorkload(fit.MainSet, "/spec", merged.LLMWorkload, merged.Model.URI)
	if merged.Prefill != nil {
		b.addLLMWorkload("prefill", "/spec/prefill", *merged.Prefill, merged.Model.URI)
	}
	if scheduler := merged.Router.Scheduler; scheduler != nil && scheduler.Pool.Ref == nil {
		b.addLLMPod("scheduler", "/spec/router/scheduler", scheduler.Template, countOr(scheduler.Replicas, 1), "")
		if scheduler.Tokenizer != nil {
			b.addLLMPod("tokenizer", "/spec/router/scheduler/tokenizer", scheduler.Tokenizer.Template, 1, "")
		}
	}
	for key := range b.meta.Annotations {
		if strings.HasPrefix(key, kservePrefix+"exp-dra-device-class") {
			b.job.CannotCheck(reason.PartlyRead{Object: b.job.Object, Because: "its controller makes claims for devices"})
		}
	}
	b.job.Rollout = fit.AllAtOnce()
	b.job.Rollout.IsAtWorst = true
	if len(b.job.PodSets) == 1 && merged.Worker == nil {
		b.job.Rollout = new(updateStrategy).rollout(b.job.PodSets[0].Count)
	}
	return nil
}

// presetsOf has the configs that KServe installs, and that it lays under a service of this shape.
func (b *builder) presetsOf(service inventory.LLMSpec[corev1.PodSpec]) (layers [][]byte) {
	nameOf := func(role string, workload inventory.LLMWorkload[corev1.PodSpec]) string {
		switch {
		case workload.Worker == nil:
			return role + "template"
		case workload.Parallelism.Data+workload.Parallelism.DataLocal > 0:
			return role + "worker-data-parallel"
		}
		return role + "worker-pipeline-parallel"
	}
	names := []string{nameOf("", service.LLMWorkload)}
	if service.Prefill != nil {
		names = []string{nameOf("prefill-", *service.Prefill), nameOf("decode-", service.LLMWorkload)}
	}
	if scheduler := service.Router.Scheduler; scheduler != nil && scheduler.Pool.Ref == nil {
		names = append(names, "scheduler")
		if scheduler.Tokenizer != nil {
			names = append(names, "tokenizer")
		}
	}
	for _, name := range names {
		// An installation may start them with its version.
		isPreset := func(own string) bool { return strings.HasSuffix(own, "config-llm-"+name) }
		layers = append(layers, b.findLLMConfig(isPreset, "kserve-config-llm-"+name))
	}
	return layers
}

// findLLMConfig prefers one of the service's own namespace to KServe's. What it does not find is empty, so the rest is a lower bound.
func (b *builder) findLLMConfig(isWanted func(name string) bool, name string) []byte {
	var found *inventory.LLMConfig
	for _, config := range b.Objects.LLMConfigs.Items {
		if isWanted(config.Name) && (found == nil || config.Namespace == b.job.Object.Namespace) {
			found = config
		}
	}
	switch wanted := (reason.Ref{Kind: inventory.LLMConfigKind.Name, Name: name}); {
	case found == nil && b.Objects.Missing(inventory.LLMConfigKind) != nil:
		b.job.CannotRead(wanted, b.Objects.Missing(inventory.LLMConfigKind))
	case found == nil:
		b.job.CannotCheck(reason.NotFound{Object: wanted, NamedBy: b.job.Object, Existing: inventory.Names(b.Objects.LLMConfigs.Items)})
	case found.Unreadable != "":
		b.job.CannotCheck(found.NotRead(wanted.Kind))
	default:
		text, _ := inventory.Marshal(found.Spec) // It was decoded from JSON.
		return text
	}
	return []byte("{}")
}

func mergeLLMSpecs(layers [][]byte) (merged inventory.LLMSpec[corev1.PodSpec], err error) {
	text := []byte("{}")
	for _, layer := range layers {
		if text, err = strategicpatch.StrategicMergePatch(text, layer, merged); err != nil {
			return merged, err
		}
	}
	return merged, inventory.Unmarshal(text, &merged)
}

func (b *builder) addLLMWorkload(name, at string, workload inventory.LLMWorkload[corev1.PodSpec], uri string) {
	replicas := countOr(cmp.Or(workload.Replicas, workload.Scaling.MinReplicas), 1)
	if workload.Worker == nil {
		b.addLLMPod(name, at, workload.Template, replicas, uri)
		return
	}
	sizes := workload.Parallelism
	size := max(sizes.Pipeline, 1)
	if sizes.Data+sizes.DataLocal > 0 {
		size = max(sizes.Data/max(sizes.DataLocal, 1), 1)
	}
	b.addLLMPod(name, at, cmp.Or(workload.Template, workload.Worker), replicas, uri)
	b.addLLMPod(strings.TrimPrefix(name+"-worker", fit.MainSet+"-"), at+"/worker", workload.Worker, replicas*(size-1), uri)
}

func (b *builder) addLLMPod(name, at string, stated *corev1.PodSpec, count int64, uri string) {
	p := pods{name: name, count: count, at: at, labels: labels.Set{"app.kubernetes.io/name": b.name}}
	p.template.Spec = *cmp.Or(stated, &corev1.PodSpec{})
	if len(p.template.Spec.Containers) == 0 {
		p.template.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	addModelStorage(&p.template.Spec, uri)
	b.add(p)
}
