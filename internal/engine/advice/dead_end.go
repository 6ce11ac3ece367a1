package advice

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// change is one that may rule a dead end out.
type change struct {
	sets  []*fit.PodSet
	apply func(*spec.Demand)
}

// mostChangedSets is the most that a fix asks its reader to edit.
const mostChangedSets = 4

// ruleOut promises the first change with which every run places every pod. It is empty where none does.
func (m jobsExplainer) ruleOut(stuck *fit.Stuck, scenario fit.Scenario) Paragraph {
	for _, c := range slices.Concat(m.selectors(stuck), smallerSize(stuck)) {
		if len(c.sets) > mostChangedSets || m.Changing(c.sets, c.apply).Answer(scenario).Status != fit.Fits {
			continue
		}
		var titles []string
		for _, set := range c.sets {
			title := cmp.Or(set.Title(), "the spec")
			if source := set.Origin; source != nil && source.File != "" {
				title += " at " + source.String()
			}
			if source := set.Origin; source != nil && source.DefaultOf != "" {
				title += ", in a " + source.DefaultOf + " of your own"
			}
			titles = append(titles, title)
		}
		edits := editsBetween(c.sets[0].Demand, c.sets[0].With(c.apply).Demand)
		text := fmt.Sprintf(
			"With %s on %s, every order fits.",
			c.sets[0].Voice().Settings(edits...),
			wording.Listed(slices.Compact(titles)),
		)
		return Paragraph{Text: text, Fix: text, Edits: edits}
	}
	return Paragraph{}
}

// selectors keeps the rivals to other nodes, or the stuck pods to the nodes that a complete run gives them.
func (m jobsExplainer) selectors(stuck *fit.Stuck) (changes []change) {
	selecting := func(sets []*fit.PodSet, nodes, others fit.Nodes) {
		for _, label := range labelsApart(m.Cluster, nodes, others) {
			changes = append(changes, change{sets, func(d *spec.Demand) { d.NodeSelector[label.key] = label.value }})
		}
	}
	nodesOf := func(placement []fit.Placed, sets ...*fit.PodSet) fit.Nodes {
		names := map[string]bool{}
		for _, placed := range placement {
			names[placed.Node] = names[placed.Node] || slices.Contains(sets, placed.Set)
		}
		return m.Cluster.Where(func(node int) bool { return names[m.Cluster.Nodes[node].Name] })
	}
	if stuck.Rivals != nil {
		selecting(stuck.Rivals, nodesOf(m.answer.Placement, stuck.Rivals...), nodesOf(m.answer.Placement, stuck.Set))
	}
	good := nodesOf(m.answer.Placement, stuck.Set)
	bad := nodesOf(m.answer.DeadEnd, stuck.Set).Where(func(node int) bool { return !slices.Contains(good, node) })
	if len(bad) == 0 && stuck.Rivals == nil {
		bad = stuck.Nodes.Where(func(node int) bool { return !slices.Contains(good, node) })
	}
	if len(bad) > 0 {
		selecting([]*fit.PodSet{stuck.Set}, good, bad)
	}
	return changes
}

// smallerSize lowers CPU and memory to what the dead end leaves. It does not take cards away.
func smallerSize(stuck *fit.Stuck) []change {
	largest := spec.Amounts{}
	for _, obstacle := range stuck.Obstacles {
		if obstacle.Key != spec.CPU && obstacle.Key != spec.Memory {
			return nil
		}
		overhead := obstacle.Asked - stuck.Set.Demand.Requests[obstacle.Key]
		largest[obstacle.Key] = spec.RoundedDown(obstacle.Key, obstacle.Room-overhead)
		if largest[obstacle.Key] <= 0 {
			return nil
		}
	}
	return []change{{[]*fit.PodSet{stuck.Set}, func(d *spec.Demand) { suggest.ShrinkTo(d, largest) }}}
}
