package inventory

import (
	"cmp"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Status is what an object's controller has said of it.
type Status struct {
	Succeeded  int64      `json:"succeeded"`
	Conditions Conditions `json:"conditions"`
	Phase      string     `json:"phase"`
	// Replicas counts a Deployment's old pods too.
	Replicas       int64  `json:"replicas"`
	Updated        int64  `json:"updatedReplicas"`
	UpdateRevision string `json:"updateRevision"`
	// JobState is a RayJob's, and State a Volcano Job's or a SparkApplication's.
	JobState string `json:"jobDeploymentStatus"`
	State    struct {
		Phase string `json:"phase"`
	} `json:"state"`
	Application struct {
		State string `json:"state"`
	} `json:"applicationState"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// These are from its spec.
	IsSuspended bool `json:"-"`
	Hold        `json:"-"`
}

// Hold is the settings that keep a workload's pods on an earlier template.
type Hold struct {
	IsPaused   bool `json:"paused,omitzero"`
	IsOnDelete bool `json:"onDelete,omitzero"`
	// Partition is the number of replicas that a StatefulSet leaves alone, from its first ordinal on.
	Partition    int64 `json:"partition,omitzero"`
	FirstOrdinal int64 `json:"firstOrdinal,omitzero"`
}

// Keeps reports whether a StatefulSet's pod is below its partition.
func (h Hold) Keeps(pod *Pod) bool {
	return pod.Ordinal(appsv1.PodIndexLabel)-h.FirstOrdinal < h.Partition
}

// IsEasedBy reports whether later settings let pods be updated that these do not.
func (h Hold) IsEasedBy(later Hold) bool {
	return !later.IsPaused && !later.IsOnDelete && (h.IsPaused || h.IsOnDelete || later.Partition < h.Partition)
}

// StatusOf has what it can read. The status of some kinds has another shape.
func StatusOf(object []byte) Status {
	var whole struct {
		Spec struct {
			Suspend   bool `json:"suspend"`
			Paused    bool `json:"paused"`
			RunPolicy struct {
				Suspend bool `json:"suspend"`
			} `json:"runPolicy"`
			Strategy struct {
				Type    string `json:"type"`
				Rolling struct {
					Partition int64 `json:"partition"`
				} `json:"rollingUpdate"`
			} `json:"updateStrategy"`
			Ordinals struct {
				Start int64 `json:"start"`
			} `json:"ordinals"`
		} `json:"spec"`
		Status Status `json:"status"`
	}
	_ = json.Unmarshal(object, &whole, Decoding, jsonv1.ReportErrorsWithLegacySemantics(true)) // That goes on past a field of another type.
	whole.Status.IsSuspended = whole.Spec.Suspend || whole.Spec.RunPolicy.Suspend
	whole.Status.IsPaused = whole.Spec.Paused
	whole.Status.IsOnDelete = whole.Spec.Strategy.Type == "OnDelete"
	whole.Status.Partition = whole.Spec.Strategy.Rolling.Partition
	whole.Status.FirstOrdinal = whole.Spec.Ordinals.Start
	return whole.Status
}

func (s Status) isIn(states ...string) bool {
	return slices.ContainsFunc(states, func(state string) bool {
		isState := func(own string) bool { return strings.EqualFold(own, state) }
		return slices.ContainsFunc([]string{s.Phase, s.JobState, s.State.Phase, s.Application.State}, isState) ||
			s.Conditions.Find(state, corev1.ConditionTrue) != nil
	})
}

// HasFailed is for an object that has given up.
func (s Status) HasFailed() bool {
	return s.isIn("Failed", "ValidationFailed", "Aborted", "Terminated")
}

// HasEnded is for one that makes no more pods.
func (s Status) HasEnded() bool { return s.HasFailed() || s.isIn("Complete", "Completed", "Succeeded") }

// Failure is what the controller says of that, or of pods that it could not make. It is nil where it says nothing.
func (s Status) Failure() *Condition {
	found := cmp.Or(s.Conditions.Find("Failed", corev1.ConditionTrue), s.Conditions.Find("ReplicaFailure", corev1.ConditionTrue))
	if found == nil && s.HasFailed() && s.Reason+s.Message != "" {
		return &Condition{Reason: s.Reason, Message: s.Message}
	}
	return found
}

// IsUpdating reports whether some of the pods are still those of an earlier template.
func (s Status) IsUpdating() bool {
	return s.Updated < s.Replicas && (s.Updated > 0 || s.Failure() != nil)
}
