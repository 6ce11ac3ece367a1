package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Summary is one line that names the spec and the cluster, since Terraform folds equal summaries.
func (r *Result) Summary(specName string) string {
	subject, cluster := fmt.Sprintf("Spec %q", specName), fmt.Sprintf("cluster %q", r.cluster.name)
	switch {
	case r.Status == NoFit && r.MaxInstances == 0:
		return fmt.Sprintf("%s fits no node of %s", subject, cluster)
	case r.Status == NoFit:
		return fmt.Sprintf("%s fits only %d of %d instances on %s", subject, r.MaxInstances, r.minInstances, cluster)
	case r.Status == Degraded:
		return fmt.Sprintf("%s fits %s only if its nodes recover", subject, cluster)
	case r.Status == Unverified:
		return fmt.Sprintf("%s could not be fully checked on %s", subject, cluster)
	case r.StrandedCards > 0:
		return fmt.Sprintf("%s strands %s on %s", subject, counted(r.StrandedCards, "card"), cluster)
	case r.cluster.inventory.Incomplete:
		return fmt.Sprintf("%s was checked on %s without its pods", subject, cluster)
	}
	return fmt.Sprintf("%s fits %s", subject, cluster)
}

// DeservesWarning reports whether a spec that fits still has something that its author should know.
func (r *Result) DeservesWarning() bool { return r.StrandedCards > 0 || r.cluster.inventory.Incomplete }

// Reasons gives a paragraph for each cause with its fix, then what the source left out.
// A value that a paragraph says fits has been checked.
func (r *Result) Reasons() []string {
	var reasons []string
	switch r.Status {
	case Fits:
		reasons = slices.Concat(r.explainStranded(), r.explainBusy())
	case Declared:
		reasons = []string{fmt.Sprintf("The nodes that exist hold %s. It fits a node of node_templates, "+
			"so jobs will wait for the autoscaler.", counted(r.MaxInstances, "instance"))}
	case Unverified:
		reasons = slices.Concat(r.explainUnverified(), r.explainStranded())
	case Degraded:
		reasons = r.explainDegraded()
	case NoFit:
		reasons = r.explainNoFit()
	}
	return slices.Concat(reasons, r.cluster.inventory.Caveats)
}

func (r *Result) explainBusy() []string {
	var reasons []string
	if r.AvailableInstances < r.minInstances {
		reasons = append(reasons, fmt.Sprintf("Running jobs leave room for %s now, of %d when they end. New jobs will queue.",
			counted(r.AvailableInstances, "instance"), r.MaxInstances))
	}
	if unplaced := r.cluster.inventory.UnplacedCards; unplaced > 0 && r.demand.CardKey != "" {
		reasons = append(reasons, fmt.Sprintf("The pool has %s in use on nodes that it does not name, "+
			"so what is available now is a lower bound.", counted(unplaced, "card")))
	}
	return reasons
}

func (r *Result) explainStranded() []string {
	if r.StrandedCards == 0 {
		return nil
	}
	cards := r.cards()
	used := r.MaxInstances * cards.amount
	stranding := r.where(func(node int) bool {
		return r.barriers[node].usable() && !r.cluster.nodes[node].template && r.strandedOn(node, holds(r.asks, node, (*ask).room)) > 0
	})
	node := stranding[0]
	var short []ask
	for i, a := range r.asks {
		if r.limits(i, node) {
			short = append(short, a)
		}
	}
	text := fmt.Sprintf("Only %d of %d cards can be used: %s out first on %s. %s has cards for %s, and room for %d:\n%s",
		used, used+r.StrandedCards, keysOf(short)+agree(len(short), " runs", " run"), counted(len(stranding), "node"),
		r.nodeName(node), counted(cards.room(node)/cards.amount, "instance"), holds(r.asks, node, (*ask).room), r.table(node, short))

	size, _ := r.evenShare()
	resized := r.retry(func(d *spec.Demand) { shrink(d, size) })
	changes := r.changesTo(resized.demand)
	switch {
	case len(changes) > 0 && resized.passes() && resized.StrandedCards == 0:
		text += fmt.Sprintf("%s %s all %d.", listed(changes), agree(len(changes), "uses", "use"), used+r.StrandedCards)
	case len(changes) > 0 && resized.passes() && resized.StrandedCards < r.StrandedCards:
		text += fmt.Sprintf("%s %s %d; then %s runs out.", listed(changes), agree(len(changes), "uses", "use"),
			resized.MaxInstances*cards.amount, describeKey(resized.LimitingResource()))
	default:
		text += fmt.Sprintf("Less CPU or memory would not help. Ask for more cards in each pod, or give the nodes more %s.", keysOf(short))
	}
	return []string{text}
}

func (r *Result) explainUnverified() []string {
	reasons := slices.Clone(r.unchecked)
	for _, a := range r.asks {
		if nodes := r.where(func(node int) bool { return r.barriers[node].usable() && a.delegated(node) }); len(nodes) > 0 {
			reasons = append(reasons, fmt.Sprintf("A DRA DeviceClass serves %s on nodes that do not report it (%d here), "+
				"and its devices were not counted.", a.key, len(nodes)))
		}
	}
	if r.unlistedBound() > 0 {
		reasons = append(reasons, fmt.Sprintf("The pool gives only totals for %s. They do not rule the spec out, "+
			"but one pod must fit on one node.", counted(r.cluster.inventory.Unlisted.Nodes, "node")))
	}
	conclusion := "Nothing that could be checked rules it out"
	if r.Counted && r.MaxInstances > 0 {
		conclusion = "What could be checked allows at most " + counted(r.MaxInstances, "instance")
	}
	return append(reasons, conclusion+". Run a job of this spec to be sure.")
}

func (r *Result) explainDegraded() []string {
	var lines []string
	for node, barrier := range r.barriers {
		healed := holds(r.asks, node, (*ask).healed)
		if !barrier.open() || healed == 0 || barrier.usable() && healed == holds(r.asks, node, (*ask).room) {
			continue
		}
		var ailments []string
		if barrier.ailment != "" {
			ailments = append(ailments, barrier.ailment)
		}
		for _, a := range r.asks {
			if a.sick(node) > 0 {
				ailments = append(ailments, fmt.Sprintf("has only %d of its %d %s healthy", a.supply[node].Allocatable, a.supply[node].Capacity, a.key))
			}
		}
		lines = append(lines, r.nodeName(node)+" "+listed(ailments))
	}
	return []string{fmt.Sprintf("Usable nodes hold %s, and min_instances is %d. These would make up the rest:\n%s"+
		"The spec is not at fault. Repair or uncordon %s; until then jobs will wait.",
		counted(r.MaxInstances, "instance"), r.minInstances, indented(lines), agree(len(lines), "the node", "the nodes"))}
}

// changesTo spells, as spec arguments, how another demand's amounts differ from this one's.
func (r *Result) changesTo(other spec.Demand) []string {
	var changes []string
	for _, a := range r.asks {
		amount := other.Requests[a.key]
		if amount == r.demand.Requests[a.key] {
			continue
		}
		argument := fmt.Sprintf("extra_resources[%q]", a.key)
		switch a.key {
		case r.demand.CardKey:
			argument = "accelerator_count"
		case spec.CPU, spec.Memory, spec.EphemeralStorage:
			argument = strings.ReplaceAll(a.key, "-", "_")
		}
		changes = append(changes, argument+" = "+literal(a.key, amount))
	}
	if other.SharedMemory != r.demand.SharedMemory {
		changes = append(changes, "shared_memory = "+literal(spec.Memory, other.SharedMemory))
	}
	return changes
}
