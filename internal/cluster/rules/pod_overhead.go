package rules

import (
	"maps"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// podOverhead adds what the cluster's sidecars take to each pod that does not have them yet.
func podOverhead(overhead spec.Amounts) fit.Rule {
	return func(pod *fit.Pod) {
		if len(overhead) == 0 || pod.Set.Exists || pod.Set.IsMadeAgain {
			return
		}
		// A dry run may have seen the same sidecars.
		pod.Injected = pod.Injected.Max(overhead)
		// A message's table shows the overhead beside each amount that the pod asks for itself.
		unasked := overhead.Clone()
		maps.DeleteFunc(unasked, func(key string, _ int64) bool { return pod.Set.Demand.Requests[key] > 0 })
		if len(unasked) > 0 {
			pod.Note(fit.WithRefusal, reason.SidecarOverhead{Amounts: unasked})
		}
	}
}
