package rules

import (
	"cmp"
	"fmt"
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
	// running has each different anti-affinity term of the pods on nodes, with the holdings that have it.
	running func() []heldTerm
	// labelKeys has those that any node has, or any new node will.
	labelKeys func() map[string]bool
}

type heldTerm struct {
	affinityTerm
	holders map[*fit.Exclusions]bool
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
			Rule: search.Follow, TopologyKey: term.topologyKey, ID: id, Counts: matchesAll, LabelKeys: keysOf(term.selector),
			About: reason.Constraint{Kind: reason.Affinity, TopologyKey: term.topologyKey, Subject: term.selector.String()},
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

func (a *affinities) runningTerms() (terms []heldTerm) {
	index := map[string]int{}
	for _, pod := range a.objects.Pods.Items {
		if pod.Exclusions == nil {
			continue
		}
		for _, required := range pod.Exclusions.AntiAffinity {
			encoded, _ := required.Marshal()
			key := pod.Namespace + " " + string(encoded)
			if _, known := index[key]; !known {
				// The API server has put the pod's own labels into the selector already.
				index[key] = len(terms)
				terms = append(terms, heldTerm{newTerm(required, pod.Namespace, labels.Set{}), map[*fit.Exclusions]bool{}})
			}
			terms[index[key]].holders[pod.Exclusions] = true
		}
	}
	return terms
}

func (a *affinities) avoidRunning(pod *fit.Pod) {
	if gap := a.objects.MissingPodTraits(); gap != nil && pod.Set.Origin != nil && pod.Constraints == nil {
		pod.Note(fit.Always, reason.NotRead{Object: reason.Ref{Kind: "anti-affinity terms of running pods"}, Gap: gap})
	}
	own := fit.PodInfoOf(&pod.Pod)
	for _, term := range a.running() {
		if a.matches(&term.affinityTerm, &own) {
			pod.Constraints = append(pod.Constraints, fit.Constraint{
				Rule: search.Avoid, TopologyKey: term.topologyKey, ID: "running with " + term.id,
				Counts: func(other *fit.PodInfo) bool { return other.Exclusions != nil && term.holders[other.Exclusions] },
				About:  reason.Constraint{Kind: reason.OthersAntiAffinity, TopologyKey: term.topologyKey},
			})
		}
	}
}
