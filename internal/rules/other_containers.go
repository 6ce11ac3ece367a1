package rules

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/dra"
)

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

// cardsOfOtherContainers names a further container with cards whose rules go container by container. Only DRA adds them up.
func cardsOfOtherContainers(devices *dra.Devices) fit.Limit {
	return func(placement *fit.Placement) (verdicts []fit.Verdict) {
		for _, container := range placement.Request.Others {
			if i := slices.IndexFunc(placement.Resources, func(resource fit.ResourceRequest) bool {
				return container.Requests[resource.Key] > 0 && slices.ContainsFunc(resource.Owners(), func(owner fit.Allocator) bool { return owner != devices })
			}); i >= 0 {
				verdicts = append(verdicts, fit.NotChecked("The container %s asks for %s too. The rules of those cards were checked only for the pod's main container.", container.Name, placement.Resources[i].Key))
			}
		}
		return verdicts
	}
}
