package fit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// tiedShare is a share's part in the counters.
type tiedShare struct {
	raises []int
	rules  []search.Rule
	ties   []Tie
}

func (t *tiedShare) raise(counter int) {
	if !slices.Contains(t.raises, counter) {
		t.raises = append(t.raises, counter)
	}
}

func (t *tiedShare) follow(tie Tie, rule search.Rule) {
	if !slices.Contains(t.rules, rule) {
		t.rules = append(t.rules, rule)
		t.ties = append(t.ties, tie)
	}
}

// counterMaker gives each different tie one counter.
type counterMaker struct {
	*layout
	byID       map[string]int
	topologies map[string]*search.Topology
}

// addTies gives the problem a counter for each tie, and says how each share stands to them.
func (l *layout) addTies(shares []share) []tiedShare {
	tied := make([]tiedShare, len(shares))
	if !slices.ContainsFunc(shares, func(s share) bool { return s.Ties != nil }) {
		return tied
	}
	maker := counterMaker{layout: l, byID: map[string]int{}, topologies: map[string]*search.Topology{}}
	traits := make([]Traits, len(shares))
	for i, s := range shares {
		traits[i] = TraitsOf(&s.Pod.Pod)
	}
	// counts has the shares that each counter's tie picks.
	counts := map[int][]int{}
	for i, s := range shares {
		for _, tie := range s.Ties {
			counter, isNew := maker.counterOf(tie, s)
			for j := 0; isNew && j < len(shares); j++ {
				l.doubtVarying(tie, shares[j].Set)
				if tie.Counts(&traits[j]) {
					counts[counter] = append(counts[counter], j)
					tied[j].raise(counter)
				}
			}
			rule := search.Rule{Kind: tie.Rule, Counter: counter, MayLead: tie.Rule == search.Follow && tie.Counts(&traits[i])}
			if tie.Spread != nil {
				rule.MaxSkew, rule.MinDomains = tie.Spread.MaxSkew, tie.Spread.MinDomains
			}
			tied[i].follow(tie, rule)
			if tie.IsMutual {
				maker.repel(tie, i, counts[counter], tied)
			}
		}
	}
	return tied
}

// repel keeps the shares that a tie counts away from the share that has it.
func (m counterMaker) repel(tie Tie, holder int, counted []int, tied []tiedShare) {
	back := Tie{
		Rule: search.Avoid, TopologyKey: tie.TopologyKey, ID: "holders of " + tie.ID, Counts: func(*Traits) bool { return false },
		About: reason.Tie{Kind: reason.OthersAntiAffinity, TopologyKey: tie.TopologyKey},
	}
	counter, _ := m.counterOf(back, share{})
	tied[holder].raise(counter)
	for _, other := range counted {
		if other != holder {
			tied[other].follow(back, search.Rule{Kind: search.Avoid, Counter: counter})
		}
	}
}

func (l *layout) doubtVarying(tie Tie, set *PodSet) {
	for _, key := range tie.LabelKeys {
		if slices.Contains(set.VaryingLabels, key) {
			l.doubts = append(l.doubts, reason.LabelVaries{Key: key})
		}
	}
}

func (m counterMaker) counterOf(tie Tie, s share) (counter int, isNew bool) {
	id := tie.TopologyKey + " " + tie.ID
	if tie.Spread != nil {
		id += fmt.Sprintf(" %p", s.filters)
	}
	if counter, known := m.byID[id]; known {
		return counter, false
	}
	topology := m.topologies[tie.TopologyKey]
	if tie.Spread != nil {
		topology = m.newTopology(tie.TopologyKey, func(node int) bool {
			return tie.Spread.Includes(&m.cluster.Nodes[node], &s.filters[node])
		})
	} else if topology == nil {
		topology = m.newTopology(tie.TopologyKey, func(int) bool { return true })
		m.topologies[tie.TopologyKey] = topology
	}
	base := make([]int64, topology.Domains)
	for i, domain := range topology.Domain {
		for _, pod := range m.cluster.Nodes[m.nodes[i]].Pods {
			if domain >= 0 && m.counts(tie, pod) {
				base[domain]++
			}
		}
	}
	m.byID[id] = len(m.Counters)
	m.Counters = append(m.Counters, search.Counter{Topology: topology, Base: base})
	m.counted = append(m.counted, tie)
	return m.byID[id], true
}

// runs reports whether a pod is there in the scenario.
func (l *layout) runs(pod *RunningPod) bool { return pod.Permanent || l.scenario.onNodes() == Now }

func (l *layout) counts(tie Tie, pod *RunningPod) bool {
	return l.runs(pod) && (tie.Spread == nil || !pod.Terminating) && tie.Counts(&pod.Traits)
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
