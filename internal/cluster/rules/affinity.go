package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// affinityTerm is one of a pod's required terms, ready to be matched.
type affinityTerm struct {
	id, topologyKey string
	selector        labels.Selector
	namespaces      []string
	// byLabels is nil where the term selects no namespace by its labels.
	byLabels labels.Selector
}

// affinities matches terms with pods, as the scheduler's plugin InterPodAffinity does.
type affinities struct {
	objects    *inventory.Inventory
	namespaces map[string]*inventory.Namespace
	running    func() heldTerms
	// labelKeys has those that any node has, or any new node will.
	labelKeys func() map[string]bool
}

// heldTerms has each different anti-affinity term of the pods on nodes.
type heldTerms struct {
	// byLabel has each under a key and a value that it needs, or under neither.
	byLabel map[[2]string][]affinityTerm
	// ids has the terms of each holder, in each namespace.
	ids map[holder][]string
}

type holder struct {
	*fit.Exclusions
	namespace string
}

func (h heldTerms) idsOf(pod *fit.PodInfo) []string {
	if pod.Exclusions == nil {
		return nil
	}
	return h.ids[holder{pod.Exclusions, pod.Namespace}]
}

// podAffinity ties a pod to others by its own required terms, and by those of the pods that run.
func podAffinity(objects *inventory.Inventory, nodes []fit.Node, pools []fit.Pool) fit.Rule {
	a := &affinities{objects: objects, namespaces: objects.Namespaces.ByID()}
	a.running = sync.OnceValue(a.runningTerms)
	a.labelKeys = sync.OnceValue(func() map[string]bool { return labelKeysOf(nodes, pools) })
	return func(pod *fit.Pod) {
		affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
		if affinity.PodAffinity != nil {
			a.follow(pod, a.termsOf(pod, affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution))
		}
		if affinity.PodAntiAffinity != nil {
			a.avoid(pod, a.termsOf(pod, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution))
		}
		if pod.Namespace != "" {
			a.avoidRunning(pod)
		}
	}
}

func labelKeysOf(nodes []fit.Node, pools []fit.Pool) map[string]bool {
	keys := map[string]bool{}
	add := func(node *fit.Node) {
		for key := range node.Labels {
			keys[key] = true
		}
	}
	for i := range nodes {
		add(&nodes[i])
	}
	for i := range pools {
		add(&pools[i].Node)
	}
	return keys
}

// selectorOf adds to a selector the pod's own value of some labels. One that is nil or not valid selects nothing.
func selectorOf(selector *metav1.LabelSelector, own labels.Labels, match, mismatch []string) labels.Selector {
	selector = selector.DeepCopy()
	for operator, keys := range map[metav1.LabelSelectorOperator][]string{metav1.LabelSelectorOpIn: match, metav1.LabelSelectorOpNotIn: mismatch} {
		for _, key := range keys {
			if value, has := own.Lookup(key); has && selector != nil {
				requirement := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
				selector.MatchExpressions = append(selector.MatchExpressions, requirement)
			}
		}
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

func keysOf(selector labels.Selector) (keys []string) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		// Every pod of a set has such a label, whatever its value.
		if requirement.Values().Len() > 0 {
			keys = append(keys, requirement.Key())
		}
	}
	return keys
}

func newTerm(term corev1.PodAffinityTerm, namespace string, own labels.Labels) affinityTerm {
	t := affinityTerm{topologyKey: term.TopologyKey, namespaces: term.Namespaces}
	t.selector = selectorOf(term.LabelSelector, own, term.MatchLabelKeys, term.MismatchLabelKeys)
	if term.NamespaceSelector != nil {
		t.byLabels = selectorOf(term.NamespaceSelector, own, nil, nil)
	} else if len(term.Namespaces) == 0 {
		t.namespaces = []string{namespace}
	}
	t.id = fmt.Sprint(t.topologyKey, " ", t.selector, term.LabelSelector == nil, t.namespaces, t.byLabels)
	return t
}

func (a *affinities) termsOf(pod *fit.Pod, required []corev1.PodAffinityTerm) (terms []affinityTerm) {
	for _, term := range required {
		t := newTerm(term, pod.Namespace, labels.Set(pod.Labels))
		if gap := a.objects.Missing(inventory.NamespaceKind); gap != nil && t.byLabels != nil && !t.byLabels.Empty() {
			pod.CannotRead(reason.Ref{Kind: "namespaces that its affinity selects"}, gap)
		}
		for _, key := range slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys) {
			if slices.Contains(pod.Set.VaryingLabels, key) {
				pod.CannotCheck(reason.LabelVaries{Key: key})
			}
		}
		terms = append(terms, t)
	}
	return terms
}

func (a *affinities) matches(term *affinityTerm, other *fit.PodInfo) bool {
	inNamespace := slices.Contains(term.namespaces, other.Namespace)
	if !inNamespace && term.byLabels != nil {
		own := labels.Set{corev1.LabelMetadataName: other.Namespace}
		if namespace := a.namespaces[other.Namespace]; namespace != nil && namespace.Labels != nil {
			own = namespace.Labels
		}
		inNamespace = term.byLabels.Matches(own)
	}
	return inNamespace && term.selector.Matches(other.Labels)
}

// follow counts, for each term, only the pods that match all the terms.
func (a *affinities) follow(pod *fit.Pod, terms []affinityTerm) {
	id := "all of"
	for _, term := range terms {
		id += " " + term.id
	}
	matchesAll := func(other *fit.PodInfo) bool {
		return !slices.ContainsFunc(terms, func(term affinityTerm) bool { return !a.matches(&term, other) })
	}
	for _, term := range terms {
		addConstraint(pod, a.objects, fit.Constraint{
			Rule: search.Follow, TopologyKey: term.topologyKey, ID: id, Counts: matchesAll, Lookup: fit.LookupOf(term.selector),
			LabelKeys: keysOf(term.selector),
			About:     reason.Constraint{Kind: reason.Affinity, TopologyKey: term.topologyKey, Subject: term.selector.String()},
		})
	}
}

func (a *affinities) avoid(pod *fit.Pod, terms []affinityTerm) {
	for _, term := range terms {
		if !a.labelKeys()[term.topologyKey] {
			pod.Note(fit.Always, reason.TopologyOnNoNode{Key: term.topologyKey})
		}
		addConstraint(pod, a.objects, fit.Constraint{
			Rule:        search.Avoid,
			TopologyKey: term.topologyKey,
			ID:          term.id,
			IsMutual:    true,
			Lookup:      fit.LookupOf(term.selector),
			LabelKeys:   keysOf(term.selector),
			Counts:      func(other *fit.PodInfo) bool { return a.matches(&term, other) },
			About: reason.Constraint{
				Kind:        reason.AntiAffinity,
				TopologyKey: term.topologyKey,
				Subject:     cmp.Or(term.selector.String(), "any labels"),
			},
		})
	}
}

func (a *affinities) runningTerms() heldTerms {
	held, seen := heldTerms{byLabel: map[[2]string][]affinityTerm{}, ids: map[holder][]string{}}, map[string]bool{}
	for _, pod := range a.objects.Pods.Items {
		if pod.Exclusions == nil || held.idsOf(&pod.PodInfo) != nil {
			continue
		}
		own := holder{pod.Exclusions, pod.Namespace}
		for _, required := range pod.Exclusions.AntiAffinity {
			// The API server has put the pod's own labels into the selector already.
			term := newTerm(required, pod.Namespace, labels.Set{})
			held.ids[own] = append(held.ids[own], term.id)
			if !seen[term.id] {
				seen[term.id] = true
				held.file(term)
			}
		}
	}
	return held
}

func (h heldTerms) file(term affinityTerm) {
	lookup := fit.LookupOf(term.selector)
	if lookup.Keys == nil {
		h.byLabel[[2]string{}] = append(h.byLabel[[2]string{}], term)
	}
	for _, value := range lookup.Keys {
		label := [2]string{lookup.Label, value}
		h.byLabel[label] = append(h.byLabel[label], term)
	}
}

func (a *affinities) avoidRunning(pod *fit.Pod) {
	if gap := a.objects.MissingDetail(inventory.PodExclusions); gap != nil && pod.Set.Origin != nil && pod.Constraints == nil {
		pod.CannotRead(reason.Ref{Kind: "anti-affinity terms of running pods"}, gap)
	}
	held := a.running()
	if len(held.ids) == 0 {
		return
	}
	own, terms := fit.PodInfoOf(&pod.Pod), slices.Clip(held.byLabel[[2]string{}])
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		terms = append(terms, held.byLabel[[2]string{key, pod.Labels[key]}]...)
	}
	for _, term := range terms {
		if a.matches(&term, &own) {
			pod.Constraints = append(pod.Constraints, fit.Constraint{
				Rule: search.Avoid, TopologyKey: term.topologyKey, ID: "running with " + term.id,
				Lookup: fit.Lookup{Index: "anti-affinity", KeysOf: held.idsOf, Keys: []string{term.id}},
				Counts: func(other *fit.PodInfo) bool { return slices.Contains(held.idsOf(other), term.id) },
				About:  reason.Constraint{Kind: reason.OthersAntiAffinity, TopologyKey: term.topologyKey},
			})
		}
	}
}
