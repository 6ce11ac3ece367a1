package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// faultOf is what the API server would refuse of the fields that bear on placement, or empty.
func faultOf(pod *corev1.PodSpec) string {
	return cmp.Or(
		faultOfResources(pod),
		faultOfPodResources(pod),
		faultOfClaims(pod),
		faultOfPorts(pod),
		faultOfLabels("nodeSelector", pod.NodeSelector),
		faultOfTolerations(pod),
		faultOfNodeAffinity(pod),
		faultOfConstraints(pod),
		faultOfSpread(pod),
	)
}

func faultOfLabels(field string, all map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if faults := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(all[key])); len(faults) > 0 {
			return fmt.Sprintf("in its %s, the label %q is not valid: %s", field, key, faults[0])
		}
	}
	return ""
}

// faultOfBytes catches 512m for 512Mi. The server takes it as half a byte, and the container never starts.
func faultOfBytes(subject, key string, quantities ...resource.Quantity) string {
	for _, quantity := range quantities {
		if spec.IsBytes(key) && quantity.Sign() > 0 && quantity.CmpInt64(1024) < 0 {
			return fmt.Sprintf("%s asks for %s of %s, which is less than a kilobyte; write Mi or Gi", subject, quantity.String(), key)
		}
	}
	return ""
}

func faultOfPodResources(pod *corev1.PodSpec) string {
	if pod.Resources == nil {
		return ""
	}
	requests, limits := spec.AmountsOf(pod.Resources.Requests), spec.AmountsOf(pod.Resources.Limits)
	together := spec.AmountsOf(podresource.AggregateContainerRequests(&corev1.Pod{Spec: *pod}, podresource.PodResourcesOptions{}))
	for _, key := range requests.Plus(limits).Keys() {
		request, isRequested := requests[key]
		limit, isLimited := limits[key]
		switch {
		case !podresource.IsSupportedPodLevelResource(corev1.ResourceName(key)):
			return fmt.Sprintf("the pod's own resources have %s, and take only cpu, memory and huge pages; move it to a container", key)
		case isRequested && request < together[key], isLimited && limit < max(request, together[key]):
			return fmt.Sprintf("the pod's own resources give less %s than is requested", key)
		}
		name := corev1.ResourceName(key)
		if fault := faultOfBytes("the pod", key, pod.Resources.Requests[name], pod.Resources.Limits[name]); fault != "" {
			return fault
		}
	}
	return ""
}

func faultOfClaims(pod *corev1.PodSpec) string {
	for container := range fit.Containers(pod) {
		for _, used := range container.Resources.Claims {
			if !slices.ContainsFunc(pod.ResourceClaims, func(claim corev1.PodResourceClaim) bool { return claim.Name == used.Name }) {
				return fmt.Sprintf(
					"the container %s uses the claim %s, which is not in the pod's resourceClaims",
					container.Name,
					used.Name,
				)
			}
		}
	}
	return ""
}

func faultOfPorts(pod *corev1.PodSpec) string {
	taken := map[corev1.ContainerPort]bool{}
	for _, container := range pod.Containers {
		for _, port := range container.Ports {
			if pod.HostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort {
				return fmt.Sprintf("under hostNetwork, the hostPort %d must equal its containerPort", port.HostPort)
			}
			held := corev1.ContainerPort{HostPort: port.HostPort, HostIP: port.HostIP, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
			if pod.HostNetwork {
				held.HostPort = port.ContainerPort
			}
			if held.HostPort != 0 && taken[held] {
				return fmt.Sprintf("it takes the host port %d twice", held.HostPort)
			}
			taken[held] = true
		}
	}
	return ""
}

func faultOfSpread(pod *corev1.PodSpec) string {
	seen := map[[2]string]bool{}
	for _, constraint := range pod.TopologySpreadConstraints {
		key := [2]string{constraint.TopologyKey, string(constraint.WhenUnsatisfiable)}
		switch {
		case constraint.MaxSkew < 1:
			return "maxSkew must be 1 or more"
		case constraint.WhenUnsatisfiable == "":
			return "one of its topologySpreadConstraints has no whenUnsatisfiable; write DoNotSchedule or ScheduleAnyway"
		case constraint.MinDomains != nil && constraint.WhenUnsatisfiable != corev1.DoNotSchedule:
			return "minDomains goes only with whenUnsatisfiable: DoNotSchedule"
		case seen[key]:
			return "two of its topologySpreadConstraints have the topologyKey " + constraint.TopologyKey
		}
		if fault := faultOfWord("whenUnsatisfiable", constraint.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway"); fault != "" {
			return fault
		}
		seen[key] = true
	}
	return ""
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
			if fault := faultOfBytes(subject, key, request, limit); fault != "" {
				return fault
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

	}
	return fault
}
