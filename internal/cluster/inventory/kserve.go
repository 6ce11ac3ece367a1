package inventory

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// ServingRuntime is what the check reads of one of KServe's, in a namespace or for the cluster.
type ServingRuntime struct {
	Meta `json:"metadata"`
	Spec RuntimeSpec `json:"spec"`
}

// RuntimeSpec has a pod's fields beside its own.
type RuntimeSpec struct {
	PodSpec PodSpec
	runtimeFields
}

type runtimeFields struct {
	Formats []struct {
		Name       string `json:"name"`
		Version    string `json:"version,omitzero"`
		AutoSelect bool   `json:"autoSelect,omitzero"`
		Priority   int64  `json:"priority,omitzero"`
	} `json:"supportedModelFormats,omitempty"`
	Protocols    []string        `json:"protocolVersions,omitempty"`
	IsDisabled   bool            `json:"disabled,omitzero"`
	IsMultiModel bool            `json:"multiModel,omitzero"`
	Workers      *ServingWorkers `json:"workerSpec,omitzero"`
	Annotations  struct {
		Backend string `json:"multinode/executor-backend,omitzero"`
	} `json:"annotations,omitzero"`
}

// ServingWorkers is the further pods of a model that spans nodes.
type ServingWorkers struct {
	PodSpec PodSpec
	ParallelSizes
}

// ParallelSizes are 0 where they are left out.
type ParallelSizes struct {
	Tensor   int64 `json:"tensorParallelSize,omitzero"`
	Pipeline int64 `json:"pipelineParallelSize,omitzero"`
}

// UnmarshalJSON reads the same object twice, since a PodSpec drops what is not its own.
func (s *RuntimeSpec) UnmarshalJSON(text []byte) error {
	return errors.Join(Unmarshal(text, &s.PodSpec), Unmarshal(text, &s.runtimeFields))
}

// MarshalJSON is the reverse.
func (s RuntimeSpec) MarshalJSON() ([]byte, error) {
	return Marshal(struct {
		corev1.PodSpec
		runtimeFields
	}{corev1.PodSpec(s.PodSpec), s.runtimeFields})
}

// UnmarshalJSON reads the same object twice, since a PodSpec drops what is not its own.
func (w *ServingWorkers) UnmarshalJSON(text []byte) error {
	return errors.Join(Unmarshal(text, &w.PodSpec), Unmarshal(text, &w.ParallelSizes))
}

// MarshalJSON is the reverse.
func (w ServingWorkers) MarshalJSON() ([]byte, error) {
	return Marshal(struct {
		corev1.PodSpec
		ParallelSizes
	}{corev1.PodSpec(w.PodSpec), w.ParallelSizes})
}

// PriorityFor is above 0 where KServe may pick the runtime for a model that names none. version and protocol may be empty.
func (r *ServingRuntime) PriorityFor(format, version, protocol string) int64 {
	speaks := r.Spec.Protocols == nil || protocol == "" || slices.Contains(r.Spec.Protocols, protocol)
	for _, own := range r.Spec.Formats {
		isOfFormat := own.Name == format && (version == "" || own.Version == version)
		if isOfFormat && own.AutoSelect && speaks && !r.Spec.IsDisabled && !r.Spec.IsMultiModel {
			return own.Priority + 1
		}
	}
	return 0
}

// LLMConfig is what the check reads of an LLMInferenceServiceConfig.
type LLMConfig struct {
	Meta `json:"metadata"`
	Spec LLMSpec[PodSpec] `json:"spec"`
}

// LLMSpec is that of a config or of a service. Pod is a corev1.PodSpec, or the part of one that a snapshot keeps.
type LLMSpec[Pod any] struct {
	LLMWorkload[Pod] `json:",inline"`
	Model            struct {
		URI string `json:"uri,omitzero"`
	} `json:"model,omitzero"`
	Prefill *LLMWorkload[Pod] `json:"prefill,omitzero"`
	Router  struct {
		Scheduler *struct {
			Replicas *int32 `json:"replicas,omitzero"`
			Template *Pod   `json:"template,omitzero"`
			Pool     struct {
				Ref *struct{} `json:"ref,omitzero"`
			} `json:"pool,omitzero"`
			Tokenizer *struct {
				Template *Pod `json:"template,omitzero"`
			} `json:"tokenizer,omitzero"`
		} `json:"scheduler,omitzero"`
	} `json:"router,omitzero"`
}

// LLMWorkload is the pods that decode, or those that prefill.
type LLMWorkload[Pod any] struct {
	Replicas *int32 `json:"replicas,omitzero"`
	Scaling  struct {
		MinReplicas *int32 `json:"minReplicas,omitzero"`
	} `json:"scaling,omitzero"`
	Parallelism struct {
		Pipeline  int64 `json:"pipeline,omitzero"`
		Data      int64 `json:"data,omitzero"`
		DataLocal int64 `json:"dataLocal,omitzero"`
	} `json:"parallelism,omitzero"`
	Template *Pod `json:"template,omitzero"`
	Worker   *Pod `json:"worker,omitzero"`
}
