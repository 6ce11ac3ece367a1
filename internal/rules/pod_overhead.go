package rules

import (
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// podOverhead adds what the cluster's sidecars take to each pod.
func podOverhead(overhead spec.Amounts) fit.Adjuster {
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		// A message's table shows the overhead beside each amount that the spec asks for itself.
		for _, key := range slices.Sorted(maps.Keys(overhead)) {
			if request.Requests[key] == 0 {
				verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The cluster's pod_overhead adds %s of %s to each pod.", wording.Exactly(key, overhead[key]), key))
			}
		}
		// A dry run may have seen the same sidecars.
		added := overhead.Minus(request.Injected)
		request.Overhead, request.Injected = request.Overhead.Plus(added), request.Injected.Plus(added)
		return request, verdicts
	}
}
