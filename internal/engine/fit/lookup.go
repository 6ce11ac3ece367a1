package fit

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Lookup finds some pods without a look at the others.
type Lookup struct {
	// Index names KeysOf, which gives the keys that a pod is filed under.
	Index  string
	KeysOf func(*PodInfo) []string
	// Keys are those to look under. No pod that is wanted is filed under none of them.
	Keys []string
	// Label is the one whose values the keys are, if they are any.
	Label string
}

// LookupOf goes by one label of which a selector needs certain values. It is zero where there is none.
func LookupOf(selector labels.Selector) (best Lookup) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		operator := requirement.Operator()
		if operator != selection.In && operator != selection.Equals && operator != selection.DoubleEquals {
			continue
		}
		best = LookupByLabel(requirement.Key(), requirement.ValuesUnsorted()...)
		// Of the usual labels, this one's values are shared by many workloads.
		if !strings.HasSuffix(requirement.Key(), "component") {
			break
		}
	}
	return best
}

// LookupByLabel finds the pods that have one of some values of a label.
func LookupByLabel(key string, values ...string) Lookup {
	return Lookup{Index: "label " + key, Label: key, Keys: values, KeysOf: func(pod *PodInfo) []string {
		if value, has := pod.Labels.Lookup(key); has {
			return []string{value}
		}
		return nil
	}}
}

func (l Lookup) keysOf(pod *PodInfo) []string {
	if l.KeysOf == nil {
		return []string{""}
	}
	return l.KeysOf(pod)
}

// find gives each item under the lookup's keys once.
func find[T comparable](l Lookup, index map[string][]T) []T {
	if len(l.Keys) <= 1 {
		return index[cmp.Or(l.Keys...)]
	}
	var found []T
	seen := map[T]bool{}
	for _, key := range l.Keys {
		for _, item := range index[key] {
			if !seen[item] {
				seen[item] = true
				found = append(found, item)
			}
		}
	}
	return found
}

type podOnNode struct {
	*RunningPod
	node int
}

// podsUnder gives the running pods that a lookup finds.
func (c *Cluster) podsUnder(lookup Lookup) []podOnNode {
	return find(lookup, c.podIndexes.Get(lookup.Index, func() map[string][]podOnNode {
		index := map[string][]podOnNode{}
		for node := range c.Nodes {
			for _, pod := range c.Nodes[node].Pods {
				for _, key := range slices.Compact(lookup.keysOf(&pod.PodInfo)) {
					index[key] = append(index[key], podOnNode{pod, node})
				}
			}
		}
		return index
	}))
}
