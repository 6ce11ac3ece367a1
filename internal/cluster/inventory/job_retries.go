package inventory

import (
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Retries is how many more pods each Job can lose. One more makes it fail, and it then makes none.
type Retries map[reason.Ref]int64

// Retries has the Jobs that the source shows.
func (i *Inventory) Retries() Retries {
	retries := Retries{}
	for _, job := range i.controllersOf(i.Registry.Titled(kinds.Job)).Items {
		if job.Spec.Retries != nil {
			retries[job.Ref(kinds.Job)] = *job.Spec.Retries
		}
	}
	return retries
}

// UsedUpBy reports whether some Job fails if these pods are stopped.
func (r Retries) UsedUpBy(pods ...*Pod) bool {
	stopped := map[reason.Ref]int64{}
	return slices.ContainsFunc(pods, func(pod *Pod) bool {
		job := pod.Controller()
		left, isLimited := r[job]
		stopped[job]++
		return isLimited && stopped[job] > left
	})
}

// retriesOf takes a Job as JSON. A snapshot saves the result as its backoffLimit, which gives the same again.
func retriesOf(object []byte) (*int64, error) {
	const defaultLimit, unlimited = 6, math.MaxInt32
	var job struct {
		Spec struct {
			Limit         *int64                   `json:"backoffLimit"`
			LimitPerIndex *int64                   `json:"backoffLimitPerIndex"`
			Policy        batchv1.PodFailurePolicy `json:"podFailurePolicy"`
		} `json:"spec"`
		Status struct {
			Failed int64 `json:"failed"`
		} `json:"status"`
	}
	if err := Unmarshal(object, &job); err != nil {
		return nil, err
	}
	action := batchv1.PodFailurePolicyActionCount
	if i := slices.IndexFunc(job.Spec.Policy.Rules, matchesStoppedPod); i >= 0 {
		action = job.Spec.Policy.Rules[i].Action
	}
	limit := ptr.Deref(job.Spec.Limit, defaultLimit)
	switch perIndex := job.Spec.LimitPerIndex; {
	case action == batchv1.PodFailurePolicyActionIgnore:
		limit = unlimited
	case action != batchv1.PodFailurePolicyActionCount, perIndex != nil && *perIndex == 0:
		limit = 0
	case perIndex != nil:
		limit = ptr.Deref(job.Spec.Limit, unlimited)
	}
	return new(max(limit-job.Status.Failed, 0)), nil
}

// matchesStoppedPod takes the pod's containers to end as SIGTERM ends them.
func matchesStoppedPod(rule batchv1.PodFailurePolicyRule) bool {
	const terminated = 143
	if codes := rule.OnExitCodes; codes != nil {
		return slices.Contains(codes.Values, terminated) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
	}
	return slices.ContainsFunc(rule.OnPodConditions, func(pattern batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return pattern.Type == corev1.DisruptionTarget && pattern.Status != corev1.ConditionFalse
	})
}
