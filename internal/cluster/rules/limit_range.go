package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// limitRanges is the admission plugin LimitRanger: it fills in what a container leaves out, and then checks the bounds.
func limitRanges(objects *inventory.Inventory) fit.Rule {
	byNamespace := objects.LimitRanges.ByNamespace()
	return func(pod *fit.Pod) {
		ranges := byNamespace[pod.Namespace]
		if pod.Namespace == "" || pod.Set.Exists || ranges == nil {
			return
		}
		var containers []bounded
		for container := range fit.Containers(&pod.Spec) {
			containers = append(containers, addDefaults(pod, ranges, container))
		}
		for _, limitRange := range ranges {
			if limitRange.Unreadable != "" {
				pod.CannotCheck(limitRange.NotRead("LimitRange"))
			}
			for _, item := range limitRange.Spec.Limits {
				switch object := limitRange.Ref("LimitRange"); item.Type {
				case corev1.LimitTypeContainer:
					for _, container := range containers {
						checkBounds(pod, object, item, container)
					}
				case corev1.LimitTypePod:
					checkBounds(pod, object, item, wholePod(pod))
				}
			}
		}
	}
}

// bounded is a container, or a pod as a whole.
type bounded struct {
	name             string
	requests, limits spec.Amounts
}

func wholePod(pod *fit.Pod) bounded {
	options := podresource.PodResourcesOptions{ExcludeOverhead: true}
	return bounded{
		requests: spec.AmountsOf(podresource.PodRequests(&pod.Pod, options)),
		limits:   spec.AmountsOf(podresource.PodLimits(&pod.Pod, options)),
	}
}

// addDefaults returns the container as it then is.
func addDefaults(pod *fit.Pod, ranges []*inventory.LimitRange, container *corev1.Container) bounded {
	own := bounded{container.Name, spec.AmountsOf(container.Resources.Requests), spec.AmountsOf(container.Resources.Limits)}
	filled := bounded{own.name, own.requests.Clone(), own.limits.Clone()}
	for _, limitRange := range ranges {
		object := limitRange.Ref("LimitRange")
		defaultRequests, defaultLimits := limitRange.Defaults()
		fill := func(side string, own, filled, defaults spec.Amounts) (added []string) {
			for _, key := range defaults.Keys() {
				_, isOwn := own[key]
				if earlier, isSet := filled[key]; !isSet {
					filled[key] = defaults[key]
					added = append(added, key)
					pod.Note(fit.WithRefusal, reason.AddsDefault{Object: object, Side: side, Key: key, Amount: defaults[key]})
				} else if !isOwn && earlier != defaults[key] {
					pod.CannotCheck(reason.DefaultsDiffer{Object: object, Side: side, Key: key})
				}
			}
			return added
		}
		added := slices.Concat(
			fill("request", own.requests, filled.requests, defaultRequests),
			fill("limit", own.limits, filled.limits, defaultLimits),
		)
		for _, key := range slices.Compact(slices.Sorted(slices.Values(added))) {
			limit, limited := filled.limits[key]
			invalid := reason.InvalidDefault{Object: object, Key: key, Request: filled.requests[key], Limit: limit}
			if limited && limit < invalid.Request {
				pod.Refuse(fit.StepLimitRange, invalid).Largest = spec.Amounts{key: limit}
			} else if !spec.CanOvercommit(key) && (!limited || limit != invalid.Request) {
				invalid.Limit = -1
				pod.Refuse(fit.StepLimitRange, invalid)
			}
		}
	}
	container.Resources.Requests = filled.requests.ResourceList()
	container.Resources.Limits = filled.limits.ResourceList()
	return filled
}

func checkBounds(pod *fit.Pod, object reason.Ref, item corev1.LimitRangeItem, subject bounded) {
	refuse := func(bound reason.Bound, key string, allowed int64) *fit.Limit {
		limit := pod.Refuse(fit.StepLimitRange, reason.OutOfBounds{
			Object: object, Type: item.Type, Bound: bound, Container: subject.name, Key: key,
			Allowed: allowed, Request: subject.requests[key], Limit: subject.limits[key],
		})
		limit.Key = key
		return limit
	}
	least, most := spec.AmountsOf(item.Min), spec.AmountsOf(item.Max)
	for _, key := range least.Keys() {
		request, requested := subject.requests[key]
		if limit, limited := subject.limits[key]; !requested || request < least[key] || limited && limit < least[key] {
			refuse(reason.Min, key, least[key])
		}
	}
	for _, key := range most.Keys() {
		if limit, limited := subject.limits[key]; !limited {
			refuse(reason.Max, key, most[key])
		} else if max(limit, subject.requests[key]) > most[key] {
			refuse(reason.Max, key, most[key]).Largest = spec.Amounts{key: most[key]}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
		key := string(name)
		thousandths := spec.AmountOf(spec.CPU, item.MaxLimitRequestRatio[name])
		request, limit := subject.requests[key], subject.limits[key]
		if request == 0 || limit == 0 || float64(limit)/float64(request)*1000 > float64(thousandths) {
			refuse(reason.Ratio, key, thousandths)
		}
	}
}

// checkClaimBounds is for a claim that asker makes, or is.
func checkClaimBounds(findings *fit.Findings, ranges []*inventory.LimitRange, asker reason.Ref, claim corev1.PersistentVolumeClaimSpec) {
	asked := claim.Resources.Requests.Storage()
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type != corev1.LimitTypePersistentVolumeClaim {
				continue
			}
			cause := reason.ClaimOutOfBounds{Object: asker, LimitRange: limitRange.Ref("LimitRange"), Asked: asked.String()}
			if least := item.Min.Storage(); asked.Cmp(*least) < 0 {
				cause.Allowed = "at least " + least.String()
			} else if most, has := item.Max[corev1.ResourceStorage]; has && asked.Cmp(most) > 0 {
				cause.Allowed = "at most " + most.String()
			}
			if cause.Allowed != "" {
				findings.Refuse(fit.StepLimitRange, cause)
			}
		}
	}
}
