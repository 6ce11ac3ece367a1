package rules

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// podOverhead adds what the cluster's sidecars take to each pod.
func podOverhead(overhead spec.Amounts) fit.Adjuster {
	return func(request fit.Request) (fit.Request, []fit.Verdict) {
		request.Overhead = request.Overhead.Plus(overhead)
		return request, nil
	}
}
