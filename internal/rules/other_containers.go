package rules

import "github.com/aiinfra/terraform-provider-aiinfra/internal/fit"

// otherContainers counts a real pod's further containers as overhead, so that a size is suggested for the main one.
func otherContainers(request fit.Request) (fit.Request, []fit.Verdict) {
	if request.Others == nil {
		return request, nil
	}
	requests, limits := fit.PodAmounts(request.Containers())
	added := requests.Minus(request.Requests)
	request.Overhead, request.ExtraLimits = request.Overhead.Plus(added), limits.Minus(request.ContainerLimits().Plus(added))
	return request, []fit.Verdict{fit.Remark(fit.WithRefusal, "The overhead includes the pod's other containers.")}
}
