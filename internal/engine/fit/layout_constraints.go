package fit

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// constrainedShare is a share's part in the counters.
type constrainedShare struct {
	raises      []int
	rules       []search.Rule
	constraints []Constraint
}

func (t *constrainedShare) raise(counter int) {
	if !slices.Contains(t.raises, counter) {
		t.raises = append(t.raises, counter)
	}
}

func (t *constrainedShare) follow(constraint Constraint, rule search.Rule) {
	if !slices.Contains(t.rules, rule) {
		t.rules = append(t.rules, rule)
		t.constraints = append(t.constraints, constraint)
	}
}

// counterMaker gives each different constraint one counter.
type counterMaker struct {
	*layout
	shares     []share
	infos      []PodInfo
	byID       map[string]int
	topologies map[string]*search.Topology
	// shareIndexes is by Lookup.Index.
	shareIndexes map[string]map[string][]int
	// places has where each of the cluster's nodes is among the problem's. A pool is there once for each new node.
	places [][]int
}

// addConstraints gives the problem a counter for each constraint, and says how each share stands to them.
func (l *layout) addConstraints(shares []share) []constrainedShare {
	constrained := make([]constrainedShare, len(shares))
	if !slices.ContainsFunc(shares, func(s share) bool { return s.Constraints != nil }) {
		return constrained
	}
	maker := l.newCounterMaker(shares)
	// counted has the shares that each counter's constraint picks.
	counted := map[int][]int{}
	for i, s := range shares {
		for _, constraint := range s.Constraints {
			counter, isNew := maker.counterOf(constraint, s)
			if isNew {
				counted[counter] = maker.sharesOf(constraint)
				for _, other := range counted[counter] {
					constrained[other].raise(counter)
				}
			}
			rule := search.Rule{Kind: constraint.Rule, Counter: counter}
			rule.MayLead = constraint.Rule == search.Follow && constraint.Counts(&maker.infos[i])
			if constraint.Spread != nil {
				rule.MaxSkew, rule.MinDomains = constraint.Spread.MaxSkew, constraint.Spread.MinDomains
			}
			constrained[i].follow(constraint, rule)
			if constraint.IsMutual {
				maker.repel(constraint, i, counted[counter], constrained)
			}
		}
	}
	l.checkVaryingLabels(shares)
	return constrained
}

func (l *layout) newCounterMaker(shares []share) counterMaker {
	maker := counterMaker{
		layout:       l,
		shares:       shares,
		byID:         map[string]int{},
		topologies:   map[string]*search.Topology{},
		shareIndexes: map[string]map[string][]int{},
		places:       make([][]int, len(l.cluster.Nodes)),
	}
	for _, s := range shares {
		maker.infos = append(maker.infos, PodInfoOf(&s.Pod.Pod))
	}
	for i, node := range l.nodes {
		maker.places[node] = append(maker.places[node], i)
	}
	return maker
}

// sharesOf lists the shares whose pods a constraint counts.
func (m counterMaker) sharesOf(constraint Constraint) []int {
	lookup := constraint.Lookup
	if m.shareIndexes[lookup.Index] == nil {
		index := map[string][]int{}
		for i := range m.shares {
			for _, key := range slices.Compact(lookup.keysOf(&m.infos[i])) {
				index[key] = append(index[key], i)
			}
		}
		m.shareIndexes[lookup.Index] = index
	}
	found := slices.Clone(find(lookup, m.shareIndexes[lookup.Index]))
	return slices.DeleteFunc(found, func(i int) bool { return !constraint.Counts(&m.infos[i]) })
}

// repel keeps the shares that a constraint counts away from the share that has it.
func (m counterMaker) repel(constraint Constraint, holder int, counted []int, constrained []constrainedShare) {
	if len(counted) == 0 || len(counted) == 1 && counted[0] == holder {
		return
	}
	back := Constraint{
		Rule:        search.Avoid,
		TopologyKey: constraint.TopologyKey,
		ID:          "holders of " + constraint.ID,
		Lookup:      Lookup{Index: "none", KeysOf: func(*PodInfo) []string { return nil }},
		Counts:      func(*PodInfo) bool { return false },
		About:       reason.Constraint{Kind: reason.OthersAntiAffinity, TopologyKey: constraint.TopologyKey},
	}
	counter, _ := m.counterOf(back, share{})
	constrained[holder].raise(counter)
	for _, other := range counted {
		if other != holder {
			constrained[other].follow(back, search.Rule{Kind: search.Avoid, Counter: counter})
		}
	}
}

// checkVaryingLabels names each label that a constraint reads, and that differs from pod to pod of a set.
func (l *layout) checkVaryingLabels(shares []share) {
	varying := sets.New[string]()
	for _, s := range shares {
		varying.Insert(s.Set.VaryingLabels...)
	}
	for _, constraint := range l.counted {
		for _, key := range constraint.LabelKeys {
			if varying.Has(key) {
				l.unchecked = append(l.unchecked, reason.LabelVaries{Key: key})
			}
		}
	}
}

func (m counterMaker) counterOf(constraint Constraint, s share) (counter int, isNew bool) {
	over := constraint.TopologyKey
	includes := func(int) bool { return true }
	if spread := constraint.Spread; spread != nil {
		over += fmt.Sprintf(" %s %p", spread.ID, s.filters)
		includes = func(node int) bool { return spread.Includes(&m.cluster.Nodes[node], &s.filters[node]) }
	}
	id := over + " " + constraint.ID
	if counter, known := m.byID[id]; known {
		return counter, false
	}
	if m.topologies[over] == nil {
		m.topologies[over] = m.newTopology(constraint.TopologyKey, includes)
	}
	made := search.Counter{Topology: m.topologies[over], Base: map[int32]int64{}}
	for _, pod := range m.cluster.podsUnder(constraint.Lookup) {
		for _, place := range m.places[pod.node] {
			if domain := made.Domain[place]; domain >= 0 && m.counts(constraint, pod) {
				made.Base[domain]++
			}
		}
	}
	m.byID[id] = len(m.Counters)
	m.Counters = append(m.Counters, made)
	m.counted = append(m.counted, constraint)
	return m.byID[id], true
}

// runs reports whether a pod is there in the scenario.
func (l *layout) runs(pod podOnNode) bool {
	return l.scenario.onNodes() == Now || l.cluster.Nodes[pod.node].Horizon.Keeps(pod.RunningPod)
}

func (l *layout) counts(constraint Constraint, pod podOnNode) bool {
	return l.runs(pod) && (constraint.Spread == nil || !pod.Terminating) && constraint.Counts(&pod.PodInfo)
}

func (l *layout) newTopology(key string, includes func(node int) bool) *search.Topology {
	topology := &search.Topology{Domain: make([]int32, len(l.nodes)), PerNode: true}
	domains := map[string]int32{}
	for i, node := range l.nodes {
		value, labelled := l.cluster.Nodes[node].Labels[key]
		if key == EachNode || value == NewHostname {
			value, labelled = strconv.Itoa(i), true
		}
		if !labelled && l.cluster.Nodes[node].hasOpen(key) && includes(node) {
			l.unchecked = append(l.unchecked, reason.LabelOpen{Key: key})
			value, labelled = NewHostname, true
		}
		if !labelled && key != WholeCluster || !includes(node) {
			topology.Domain[i] = -1
			continue
		}
		if _, known := domains[value]; known {
			topology.PerNode = false
		} else {
			domains[value] = int32(len(domains))
		}
		topology.Domain[i] = domains[value]
	}
	topology.Domains = len(domains)
	return topology
}
