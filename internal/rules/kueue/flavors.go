package kueue

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// choice is a flavor that a pod may take for one resource group.
type choice struct {
	flavor *inventory.ResourceFlavor
	// room has all that the queue may borrow, and nominal only its own quota.
	room, nominal allowance.List
}

// admission is how one ClusterQueue takes one pod.
type admission struct {
	queue *inventory.ClusterQueue
	// groups has the choices in each resource group that the pod draws on, in Kueue's order.
	groups [][]choice
	// routes has each way to take one flavor from every group. The last group's choice changes fastest.
	routes []route
}

type route struct {
	flavors   []*inventory.ResourceFlavor
	selection spec.Selection
}

func (r route) String() string {
	names := make([]string, len(r.flavors))
	for i, flavor := range r.flavors {
		names[i] = flavor.Name
	}
	return wording.Agree(len(names), "flavor ", "flavors ") + wording.Listed(names)
}

// admit is nil where the verdicts say it all.
func (q *Queues) admit(request *fit.Request) (*admission, []fit.Verdict) {
	queue, verdicts := q.find(request)
	if queue == nil {
		return nil, verdicts
	}
	a := &admission{queue: queue, routes: []route{{selection: request.Selection}}}
	uncovered := request.Total().Minus(request.Injected)
	charges := uncovered.Plus(spec.Amounts{spec.Pods: 1})
	for _, group := range queue.Spec.ResourceGroups {
		keys := slices.DeleteFunc(fit.CardsFirst(charges, request.CardKey), func(key string) bool { return !slices.Contains(group.CoveredResources, key) })
		if len(keys) == 0 {
			continue
		}
		maps.DeleteFunc(uncovered, func(key string, _ int64) bool { return slices.Contains(keys, key) })
		var choices []choice
		var passedOver []string
		for _, listed := range group.Flavors {
			if reason := passesOver(q.flavors[listed.Name], request.Submitted); reason != "" {
				passedOver = append(passedOver, reason)
			} else {
				choices = append(choices, q.newChoice(queue, q.flavors[listed.Name], keys, charges, request))
			}
		}
		if choices == nil {
			return nil, append(verdicts, fit.Refusal(fit.StepQueue, "The ClusterQueue %s has no flavor of %s for this pod:\n%sChange the spec's tolerations or selectors, or add a flavor.",
				queue.Name, wording.Listed(keys), wording.Indented(passedOver)))
		}
		if a.groups = append(a.groups, choices); len(a.routes)*len(choices) > fit.MaxAlternatives {
			return nil, append(verdicts, fit.NotChecked("The ClusterQueue %s was not checked: its flavors combine in more than %d ways.", queue.Name, fit.MaxAlternatives))
		}
		a.routes = extended(a.routes, choices)
	}
	if len(uncovered) > 0 {
		return nil, append(verdicts, fit.Refusal(fit.StepQueue, "The ClusterQueue %s does not cover %s, so it never admits a pod that asks for it. "+
			"Add it to the coveredResources of a resource group, with a quota. %s", queue.Name, wording.Listed(uncovered.Keys()), assumed))
	}
	return a, append(verdicts, a.unmodelled()...)
}

// passesOver says why Kueue would not give the pod a flavor, or is empty.
func passesOver(flavor *inventory.ResourceFlavor, submitted spec.Selection) string {
	for _, taint := range flavor.Spec.NodeTaints.Typed() {
		if !fit.Tolerates(slices.Concat(submitted.Tolerations, flavor.Spec.Tolerations), taint) {
			return fmt.Sprintf("%s has the taint %s", flavor.Name, taint.ToString())
		}
	}
	// Keys that the flavor lacks are ignored.
	own := flavor.Spec.NodeLabels
	lacks := func(key string) bool { _, has := own[key]; return !has }
	selector, affinity := maps.Clone(submitted.NodeSelector), submitted.Affinity().DeepCopy()
	maps.DeleteFunc(selector, func(key, _ string) bool { return lacks(key) })
	if affinity != nil {
		terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for i, term := range terms {
			terms[i] = corev1.NodeSelectorTerm{MatchExpressions: slices.DeleteFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return lacks(r.Key) })}
			if len(terms[i].MatchExpressions) == 0 {
				affinity = nil
			}
		}
	}
	if matches, _ := nodeaffinity.NewRequiredNodeAffinity(selector, affinity).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: own}}); !matches {
		return fmt.Sprintf("%s has the labels %s, which the pod does not select", flavor.Name, labels.Set(own))
	}
	return ""
}

func (q *Queues) newChoice(queue *inventory.ClusterQueue, flavor *inventory.ResourceFlavor, keys []string, charges spec.Amounts, request *fit.Request) choice {
	c, member := choice{flavor: flavor}, q.tree[queue.Name]
	for _, key := range keys {
		of := flavorResource{flavor.Name, key}
		a := allowance.Allowance{Name: key + " in the flavor " + flavor.Name, Key: key, Charge: charges[key], Fixed: charges[key] - request.Requests[key]}
		if _, listed := member.quotas[of]; listed {
			a.Empty, a.Now = member.room(of)
		}
		c.room = append(c.room, a)
		a.Empty, a.Now = min(a.Empty, member.quotas[of].nominal), min(a.Now, member.quotas[of].nominal-member.used[of])
		c.nominal = append(c.nominal, a)
	}
	return c
}

func extended(routes []route, choices []choice) (longer []route) {
	for _, r := range routes {
		for _, c := range choices {
			next := r
			next.flavors, next.selection.Tolerations = append(slices.Clip(r.flavors), c.flavor), slices.Concat(r.selection.Tolerations, c.flavor.Spec.Tolerations)
			if key := fit.Select(&next.selection, c.flavor.Spec.NodeLabels); key != "" {
				// The pod is never made, so no node may match.
				next.selection.NodeSelector = labels.Merge(next.selection.NodeSelector, labels.Set{key: next.selection.NodeSelector[key] + " and " + c.flavor.Spec.NodeLabels[key]})
			}
			longer = append(longer, next)
		}
	}
	return longer
}

// unmodelled names the features that can hold a job back on grounds that no queue shows.
func (a *admission) unmodelled() (verdicts []fit.Verdict) {
	checks := slices.Clone(a.queue.Spec.AdmissionChecks)
	for _, c := range slices.Concat(a.groups...) {
		if topology := c.flavor.Spec.TopologyName; topology != "" {
			verdicts = append(verdicts, fit.NotChecked("The ResourceFlavor %s has the topology %s, whose placement was not checked.", c.flavor.Name, topology))
		}
		for _, check := range a.queue.Spec.AdmissionChecksStrategy.AdmissionChecks {
			if (len(check.OnFlavors) == 0 || slices.Contains(check.OnFlavors, c.flavor.Name)) && !slices.Contains(checks, check.Name) {
				checks = append(checks, check.Name)
			}
		}
	}
	if checks != nil {
		verdicts = append(verdicts, fit.NotChecked("The ClusterQueue %s has the admission %s %s, which can still hold a job back.",
			a.queue.Name, wording.Agree(len(checks), "check", "checks"), wording.Listed(checks)))
	}
	return verdicts
}

// ChooseFlavors gives the pod its flavors' node labels and tolerations. It has to be the last adjuster.
func (q *Queues) ChooseFlavors(request fit.Request) (fit.Request, []fit.Verdict) {
	a, verdicts := q.admit(&request)
	if a == nil {
		return request, verdicts
	}
	for _, c := range slices.Concat(a.groups...) {
		if selector := labels.Set(c.flavor.Spec.NodeLabels); len(selector) > 0 {
			verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The flavor %s of the ClusterQueue %s adds the node selector %s.", c.flavor.Name, a.queue.Name, selector))
		}
	}
	for _, r := range a.routes {
		request.Alternatives = append(request.Alternatives, r.selection)
	}
	if len(a.routes) == 1 {
		request.Selection, request.Alternatives = a.routes[0].selection, nil
	}
	return request, verdicts
}
