package fit

import (
	"fmt"
	"slices"
	"strconv"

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
	byID       map[string]int
	topologies map[string]*search.Topology
}

// addConstraints gives the problem a counter for each constraint, and says how each share stands to them.
func (l *layout) addConstraints(shares []share) []constrainedShare {
	constrained := make([]constrainedShare, len(shares))
	if !slices.ContainsFunc(shares, func(s share) bool { return s.Constraints != nil }) {
		return constrained
	}
	maker := counterMaker{layout: l, byID: map[string]int{}, topologies: map[string]*search.Topology{}}
	traits := make([]PodInfo, len(shares))
	for i, s := range shares {
		traits[i] = PodInfoOf(&s.Pod.Pod)
	}
	// counts has the shares that each counter's constraint picks.
	counts := map[int][]int{}
	for i, s := range shares {
		for _, constraint := range s.Constraints {
			counter, isNew := maker.counterOf(constraint, s)
			for j := 0; isNew && j < len(shares); j++ {
				l.checkVaryingLabels(constraint, shares[j].Set)
				if constraint.Counts(&traits[j]) {
					counts[counter] = append(counts[counter], j)
					constrained[j].raise(counter)
				}
			}
			rule := search.Rule{Kind: constraint.Rule, Counter: counter, MayLead: constraint.Rule == search.Follow && constraint.Counts(&traits[i])}
			if constraint.Spread != nil {
				rule.MaxSkew, rule.MinDomains = constraint.Spread.MaxSkew, constraint.Spread.MinDomains
			}
			constrained[i].follow(constraint, rule)
			if constraint.IsMutual {
				maker.repel(constraint, i, counts[counter], constrained)
			}
		}
	}
	return constrained
}

// repel keeps the shares that a constraint counts away from the share that has it.
func (m counterMaker) repel(constraint Constraint, holder int, counted []int, constrained []constrainedShare) {
	back := Constraint{
		Rule: search.Avoid, TopologyKey: constraint.TopologyKey, ID: "holders of " + constraint.ID, Counts: func(*PodInfo) bool { return false },
		About: reason.Constraint{Kind: reason.OthersAntiAffinity, TopologyKey: constraint.TopologyKey},
	}
	counter, _ := m.counterOf(back, share{})
	constrained[holder].raise(counter)
	for _, other := range counted {
		if other != holder {
			constrained[other].follow(back, search.Rule{Kind: search.Avoid, Counter: counter})
		}
	}
}

func (l *layout) checkVaryingLabels(constraint Constraint, set *PodSet) {
	for _, key := range constraint.LabelKeys {
		if slices.Contains(set.VaryingLabels, key) {
			l.unchecked = append(l.unchecked, reason.LabelVaries{Key: key})
		}
	}
}

func (m counterMaker) counterOf(constraint Constraint, s share) (counter int, isNew bool) {
	id := constraint.TopologyKey + " " + constraint.ID
	if constraint.Spread != nil {
		id += fmt.Sprintf(" %p", s.filters)
	}
	if counter, known := m.byID[id]; known {
		return counter, false
	}
	topology := m.topologies[constraint.TopologyKey]
	if constraint.Spread != nil {
		topology = m.newTopology(constraint.TopologyKey, func(node int) bool {
			return constraint.Spread.Includes(&m.cluster.Nodes[node], &s.filters[node])
		})
	} else if topology == nil {
		topology = m.newTopology(constraint.TopologyKey, func(int) bool { return true })
		m.topologies[constraint.TopologyKey] = topology
	}
	base := make([]int64, topology.Domains)
	for i, domain := range topology.Domain {
		for _, pod := range m.cluster.Nodes[m.nodes[i]].Pods {
			if domain >= 0 && m.counts(constraint, pod) {
				base[domain]++
			}
		}
	}
	m.byID[id] = len(m.Counters)
	m.Counters = append(m.Counters, search.Counter{Topology: topology, Base: base})
	m.counted = append(m.counted, constraint)
	return m.byID[id], true
}

// runs reports whether a pod is there in the scenario.
func (l *layout) runs(pod *RunningPod) bool { return pod.Permanent || l.scenario.onNodes() == Now }

func (l *layout) counts(constraint Constraint, pod *RunningPod) bool {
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
