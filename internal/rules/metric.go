package rules

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// modelWithoutLabel catches a metric that was written for AIHC, whose nodes report their model.
func modelWithoutLabel(request fit.Request) (fit.Request, []fit.Verdict) {
	if request.CardLabel != "" || len(request.CardModels) == 0 {
		return request, nil
	}
	return request, []fit.Verdict{fit.NotChecked("Kubernetes nodes name their card model only in labels, and the metric has selector_values " +
		"but no selector_key. Jobs will take any model; set selector_key.")}
}

// maxPerPod refuses more shares than the metric says that a pod can get.
func maxPerPod(placement *fit.Placement) []fit.Verdict {
	request := placement.Request
	asked := request.Requests[request.CardKey]
	if request.MaxPerPod == 0 || asked <= request.MaxPerPod {
		return nil
	}
	return []fit.Verdict{{
		Allows: fit.Ceiling(0, 0), Largest: spec.Amounts{request.CardKey: request.MaxPerPod}, Advice: "Lower accelerator_count.",
		Reason: fmt.Sprintf("It asks for %d of %s, and the metric's max_per_pod is %d: nodes advertise each shared card "+
			"many times, but a pod gets each only once.", asked, request.CardKey, request.MaxPerPod),
	}}
}
