package manifest

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// faultOf is what the API server would refuse of the fields that bear on placement, or empty.
func faultOf(pod *corev1.PodSpec) string {
	return cmp.Or(faultOfResources(pod), faultOfTolerations(pod), faultOfNodeAffinity(pod), faultOfConstraints(pod))
}

func faultOfResources(pod *corev1.PodSpec) string {
	for container := range fit.Containers(pod) {
		requests, limits := container.Resources.Requests, container.Resources.Limits
		for _, key := range spec.AmountsOf(requests).Plus(spec.AmountsOf(limits)).Keys() {
			request, requested := requests[corev1.ResourceName(key)]
			limit, limited := limits[corev1.ResourceName(key)]
			subject := "the container " + container.Name
			switch {
			case request.Sign() < 0 || limit.Sign() < 0:
				return fmt.Sprintf("%s asks for less than 0 of %s", subject, key)
			case spec.CheckResourceKey(key) != nil:
				return fmt.Sprintf("in %s, %v", subject, spec.CheckResourceKey(key))
			case spec.IsExtended(key) && limit.MilliValue()%1000 != 0:
				return fmt.Sprintf("%s asks for %s of %s, which must be a whole number", subject, limit.String(), key)
			case !spec.CanOvercommit(key) && requested && (!limited || !limit.Equal(request)):
				return fmt.Sprintf("%s requests %s with no equal limit; put it under limits", subject, key)
			case requested && limited && request.Cmp(limit) > 0:
				return fmt.Sprintf("%s requests more %s than its limit", subject, key)
			}
		}
	}
	return ""
}

// faultOfWord allows a field to be left out.
func faultOfWord[Word ~string](field string, word Word, allowed ...string) string {
	if word == "" || slices.Contains(allowed, string(word)) {
		return ""
	}
	return fmt.Sprintf("%s is %q, which is none of %s", field, word, wording.Listed(allowed))
}

func faultOfTolerations(pod *corev1.PodSpec) (fault string) {
	for i, toleration := range pod.Tolerations {
		field := fmt.Sprintf("tolerations[%d]", i)
		isExists := toleration.Operator == corev1.TolerationOpExists
		fault = cmp.Or(fault,
			faultOfWord(field+".operator", toleration.Operator, "Equal", "Exists", "Gt", "Lt"),
			faultOfWord(field+".effect", toleration.Effect, spec.TaintEffects...))
		if isExists && toleration.Value != "" {
			fault = cmp.Or(fault, field+" has both a value and the operator Exists; remove one")
		}
		if !isExists && toleration.Key == "" {
			fault = cmp.Or(fault, field+" has no key, which only the operator Exists allows")
		}
	}
	return fault
}

func faultOfNodeAffinity(pod *corev1.PodSpec) string {
	required := fit.SelectionOf(pod).NodeAffinity
	if required == nil {
		return ""
	}
	if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
		return "in its nodeAffinity, " + err.Error()
	}
	return ""
}

func faultOfConstraints(pod *corev1.PodSpec) (fault string) {
	check := func(field, topologyKey string, selector *metav1.LabelSelector) {
		if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
			fault = cmp.Or(fault, fmt.Sprintf("in its %s, %v", field, err))
		}
		if topologyKey == "" {
			fault = cmp.Or(fault, "a term of its "+field+" has no topologyKey")
		}
	}
	affinity := cmp.Or(pod.Affinity, &corev1.Affinity{})
	for _, term := range cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		check("podAffinity", term.TopologyKey, term.LabelSelector)
	}
	for _, term := range cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		check("podAntiAffinity", term.TopologyKey, term.LabelSelector)
	}
	for _, constraint := range pod.TopologySpreadConstraints {
		check("topologySpreadConstraints", constraint.TopologyKey, constraint.LabelSelector)
		fault = cmp.Or(fault, faultOfWord("whenUnsatisfiable", constraint.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway"))
		if constraint.MaxSkew < 1 {
			fault = cmp.Or(fault, "maxSkew must be 1 or more")
		}
	}
	return fault
}
