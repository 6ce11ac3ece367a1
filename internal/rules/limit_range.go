package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// limitRanges is the admission plugin LimitRanger: it fills in what a container leaves out, and then checks the bounds.
func limitRanges(objects *inventory.Inventory) fit.Adjuster {
	byNamespace := objects.LimitRanges.ByNamespace()
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		ranges := byNamespace[request.Namespace]
		if request.Namespace == "" || request.Admitted || ranges == nil {
			return request, nil
		}
		own, containers := request.Demand, request.Containers()
		for i := range containers {
			verdicts = append(verdicts, addDefaults(ranges, &containers[i])...)
		}
		var pod fit.Container
		pod.Requests, pod.Limits = fit.PodAmounts(containers)
		for _, limitRange := range ranges {
			if limitRange.Unreadable != "" {
				verdicts = append(verdicts, limitRange.NotRead("LimitRange"))
			}
			for _, item := range limitRange.Spec.Limits {
				for _, bounded := range map[corev1.LimitType][]fit.Container{corev1.LimitTypeContainer: containers, corev1.LimitTypePod: {pod}}[item.Type] {
					verdicts = append(verdicts, checkBounds(limitRange.ID(), item, bounded, own)...)
				}
			}
		}
		request.Requests, request.Limits, request.Others = containers[0].Requests, containers[0].Limits, append([]fit.Container(nil), containers[1:]...)
		for key := range request.Requests {
			request.Limits[key] += 0 // In a demand, a limit of zero means none.
		}
		return request, verdicts
	}
}

// defaultsOf completes the defaults as the API server does when it stores a LimitRange.
func defaultsOf(limitRange inventory.LimitRange) fit.Container {
	defaults := fit.Container{Requests: spec.Amounts{}, Limits: spec.Amounts{}}
	for _, item := range limitRange.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			for _, list := range []corev1.ResourceList{item.Min, item.Max, item.Default, item.DefaultRequest} {
				maps.Copy(defaults.Requests, spec.AmountsOf(list))
			}
			for _, list := range []corev1.ResourceList{item.Max, item.Default} {
				maps.Copy(defaults.Limits, spec.AmountsOf(list))
			}
		}
	}
	return defaults
}

func addDefaults(ranges []inventory.LimitRange, container *fit.Container) (verdicts []fit.Verdict) {
	own := *container
	container.Requests, container.Limits = own.Requests.Plus(nil), own.Limits.Plus(nil)
	for _, limitRange := range ranges {
		defaults := defaultsOf(limitRange)
		fill := func(side string, own, filled, defaults spec.Amounts) (added []string) {
			for _, key := range defaults.Keys() {
				_, isOwn := own[key]
				if earlier, isSet := filled[key]; !isSet {
					filled[key], added = defaults[key], append(added, key)
					verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The LimitRange %s adds a %s of %s for %s.", limitRange.ID(), side, wording.Exactly(key, defaults[key]), key))
				} else if !isOwn && earlier != defaults[key] {
					verdicts = append(verdicts, fit.NotChecked("The LimitRange %s and another give different default %ss for %s, and Kubernetes may take either. "+
						"Set it in the spec, or keep one default.", limitRange.ID(), side, key))
				}
			}
			return added
		}
		added := slices.Concat(fill("request", own.Requests, container.Requests, defaults.Requests), fill("limit", own.Limits, container.Limits, defaults.Limits))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(added))) {
			limit, limited := container.Limits[key]
			if request := container.Requests[key]; limited && limit < request {
				verdict := fit.Refusal(fit.StepLimitRange, "The LimitRange %s gives the pod a limit of %s for %s, below its request of %s, which makes it invalid.",
					limitRange.ID(), wording.Exactly(key, limit), key, wording.Exactly(key, request))
				verdict.Largest, verdict.Advice = spec.Amounts{key: limit}, "To keep the size, set a limit in the spec, or raise the default."
				verdicts = append(verdicts, verdict)
			} else if !spec.CanOvercommit(key) && (!limited || limit != request) {
				verdicts = append(verdicts, fit.Refusal(fit.StepLimitRange, "The LimitRange %s gives the pod a request for %s with no equal limit, which makes it invalid. "+
					"Ask for it in the spec, or give the LimitRange a default that equals its defaultRequest.", limitRange.ID(), key))
			}
		}
	}
	return verdicts
}

func checkBounds(id string, item corev1.LimitRangeItem, bounded fit.Container, own spec.Demand) (verdicts []fit.Verdict) {
	subject := strings.ToLower(string(item.Type))
	refuse := func(key, bound, amount, found, advice string) *fit.Verdict {
		verdict := fit.Refusal(fit.StepLimitRange, "The LimitRange %s sets the %s of %s for each %s to %s, and %s.", id, bound, key, subject, amount, found)
		verdict.Key, verdict.Advice = key, advice
		verdicts = append(verdicts, verdict)
		return &verdicts[len(verdicts)-1]
	}
	which := cmp.Or(bounded.Name, "this one")
	least, most := spec.AmountsOf(item.Min), spec.AmountsOf(item.Max)
	for _, key := range least.Keys() {
		request, requested := bounded.Requests[key]
		if limit, limited := bounded.Limits[key]; !requested || request < least[key] || limited && limit < least[key] {
			refuse(key, "min", wording.Exactly(key, least[key]), which+" asks for "+wording.Exactly(key, request), "Ask for at least that much, or lower the min.")
		}
	}
	for _, key := range most.Keys() {
		limit, limited := bounded.Limits[key]
		if !limited {
			refuse(key, "max", wording.Exactly(key, most[key]), which+" sets no limit", "Give the spec a request and a limit for it, or give the LimitRange a default for containers.")
		} else if amount := max(limit, bounded.Requests[key]); amount > most[key] {
			verdict := refuse(key, "max", wording.Exactly(key, most[key]), which+" may use "+wording.Exactly(key, amount), "To admit the spec as it is, raise that max.")
			if own.Limits[key] > most[key] {
				verdict.Advice = fmt.Sprintf("Lower %s_limit, or raise that max.", key)
			}
			verdict.Largest = spec.Amounts{key: most[key]}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
		key, ratio := string(name), item.MaxLimitRequestRatio[name]
		request, limit := bounded.Requests[key], bounded.Limits[key]
		if request == 0 || limit == 0 {
			refuse(key, "maxLimitRequestRatio", ratio.String(), which+" lacks a request or a limit", "Give the spec both.")
		} else if float64(limit)/float64(request)*1000 > float64(spec.AmountOf(spec.CPU, ratio)) {
			refuse(key, "maxLimitRequestRatio", ratio.String(), fmt.Sprintf("%s has a limit of %s for a request of %s", which, wording.Exactly(key, limit), wording.Exactly(key, request)),
				"Lower the limit, or raise the ratio.")
		}
	}
	return verdicts
}
