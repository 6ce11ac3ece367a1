package kueue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// offerFlavors lists the flavors that suit the pod in each resource group. It is nil where the queue admits no such pod.
func (q *Queues) offerFlavors(pod *fit.Pod, from *inventory.ClusterQueue) *fit.Queue {
	queue := &fit.Queue{Object: from.Ref(clusterKind), OwnQuotaFirst: from.Spec.FlavorFungibility.WhenCanBorrow == "TryNextFlavor"}
	topology, passes := q.topologyOf(pod, from)
	if !passes {
		return nil
	}
	queue.Topology = topology.TopologyRequest
	// Kueue sees the template, and so no sidecar that a webhook adds.
	uncovered := pod.Requests.Minus(pod.Injected).Minus(pod.Claimed)
	amounts, routes := uncovered.Plus(spec.Amounts{spec.Pods: 1}), 1
	for _, group := range from.Spec.ResourceGroups {
		keys := slices.DeleteFunc(fit.CardsFirst(amounts, pod.CardKey()), func(key string) bool {
			return !slices.Contains(group.CoveredResources, key)
		})
		if len(keys) == 0 {
			continue
		}
		maps.DeleteFunc(uncovered, func(key string, _ int64) bool { return slices.Contains(keys, key) })
		var flavors []fit.Flavor
		refusal := reason.NoFlavor{Object: queue.Object, Keys: keys}
		for _, listed := range group.Flavors {
			flavor := q.flavors.Get(listed.Name)
			if cause := cmp.Or(passesOver(flavor, pod.Set.Demand.Selection), topology.passesOver(flavor)); cause != nil {
				refusal.Flavors = append(refusal.Flavors, *cause)
			} else {
				flavors = append(flavors, q.newFlavor(pod, q.tree[from.Name], flavor, keys, amounts))
				flavors[len(flavors)-1].Levels = topology.levelsOf(pod, flavor)
			}
		}
		if flavors == nil {
			pod.Refuse(fit.StepQueue, refusal)
			return nil
		}
		queue.Groups = append(queue.Groups, flavors)
		routes *= len(flavors)
		if routes > fit.MaxRoutes {
			pod.CannotCheck(
				reason.Unsupported{Object: queue.Object, Setting: fmt.Sprintf("flavors that combine in more than %d ways", fit.MaxRoutes)},
			)
			return nil
		}
	}
	if len(uncovered) > 0 {
		pod.Refuse(fit.StepQueue, reason.NotCovered{Object: queue.Object, Keys: uncovered.Keys()})
		return nil
	}
	checks := admissionChecks(from, queue)
	if checks != nil {
		pod.CannotCheck(reason.AdmissionChecks{Object: queue.Object, Names: checks})
	}
	queue.MindsNodes = checks != nil || topology.isAsked
	return queue
}

// passesOver says why Kueue would not give the pod a flavor, or is nil.
func passesOver(flavor *inventory.ResourceFlavor, submitted spec.Selection) *reason.PassedOver {
	for _, taint := range flavor.Spec.NodeTaints.Typed() {
		if !fit.Tolerates(slices.Concat(submitted.Tolerations, flavor.Spec.Tolerations), taint) {
			return &reason.PassedOver{Flavor: flavor.Name, Taint: &taint}
		}
	}
	// Keys that the flavor lacks are ignored.
	own := flavor.Spec.NodeLabels
	lacks := func(key string) bool { _, has := own[key]; return !has }
	selector := maps.Clone(submitted.NodeSelector)
	affinity := submitted.Affinity().DeepCopy()
	maps.DeleteFunc(selector, func(key, _ string) bool { return lacks(key) })
	if affinity != nil {
		terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for i, term := range terms {
			terms[i] = corev1.NodeSelectorTerm{
				MatchExpressions: slices.DeleteFunc(
					term.MatchExpressions,
					func(r corev1.NodeSelectorRequirement) bool { return lacks(r.Key) },
				),
			}
			if len(terms[i].MatchExpressions) == 0 {
				affinity = nil
			}
		}
	}
	if matches, _ := nodeaffinity.NewRequiredNodeAffinity(selector, affinity).
		Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: own}}); !matches {
		return &reason.PassedOver{Flavor: flavor.Name, Labels: own}
	}
	return nil
}

func (q *Queues) newFlavor(pod *fit.Pod, queue *member, from *inventory.ResourceFlavor, keys []string, amounts spec.Amounts) fit.Flavor {
	flavor := fit.Flavor{Name: from.Name, Labels: from.Spec.NodeLabels, Tolerations: from.Spec.Tolerations}
	for _, key := range keys {
		of := flavorResource{from.Name, key}
		charge := fit.Charge{Budget: queue.budget(of), Amount: amounts[key], Fixed: amounts[key] - pod.Own[key]}
		flavor.Charges = append(flavor.Charges, charge)
		charge.Budget = queue.ownBudget(of)
		flavor.OwnCharges = append(flavor.OwnCharges, charge)
	}
	if len(flavor.Labels) > 0 {
		object := reason.Ref{Kind: "flavor " + from.Name + " of the " + clusterKind, Name: queue.name}
		pod.Note(fit.WithRefusal, reason.AddsSelector{Object: object, Selector: flavor.Labels})
	}
	return flavor
}

// admissionChecks names those that apply to any of the pod's flavors.
func admissionChecks(from *inventory.ClusterQueue, queue *fit.Queue) []string {
	checks := slices.Clone(from.Spec.AdmissionChecks)
	for _, flavor := range slices.Concat(queue.Groups...) {
		for _, check := range from.Spec.AdmissionChecksStrategy.AdmissionChecks {
			if (len(check.OnFlavors) == 0 || slices.Contains(check.OnFlavors, flavor.Name)) && !slices.Contains(checks, check.Name) {
				checks = append(checks, check.Name)
			}
		}
	}
	return checks
}
