package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const scaledToZero = "If the nodes are in a pool that is scaled to zero, give the cluster a saved node in node_templates."

// explainNoFit narrows the nodes as the scheduler would, and explains the step that leaves too few.
func (r *Result) explainNoFit() []string {
	inventory := r.cluster.inventory
	switch {
	case r.overMaxPerPod():
		return []string{r.explainMaxPerPod()}
	case len(r.cluster.nodes) == 0 && inventory.Unlisted.Nodes > 0:
		return []string{r.explainTotals()}
	case len(r.cluster.nodes) == 0 && inventory.CardsOnly:
		return []string{`The pool has no nodes. Add some, or set on_mismatch = "warn" until they arrive.`}
	case len(r.cluster.nodes) == 0:
		return []string{"The cluster has no nodes. Check that it is the right one. " + scaledToZero}
	}
	equipped := r.where(r.hasAllKeys)
	if len(equipped) == 0 {
		return r.explainKeys()
	}
	selected := filter(equipped, func(node int) bool { return !r.barriers[node].unselected })
	if len(selected) == 0 {
		return r.explainSelectors(equipped)
	}
	open := filter(selected, func(node int) bool { return r.barriers[node].open() })
	taints, tolerating := r.bestTolerations(selected)
	switch {
	case len(open) == 0 && tolerating.Status == NoFit:
		reachable := filter(selected, func(node int) bool { return tolerating.barriers[node].open() })
		return []string{r.explainTaints(selected, taints, tolerating), tolerating.explainSize(reachable)}
	case len(open) == 0:
		return []string{r.explainTaints(selected, taints, tolerating)}
	case tolerating != nil && tolerating.Status != NoFit:
		return []string{r.explainSize(open), r.explainTaints(selected, taints, tolerating)}
	}
	return []string{r.explainSize(open)}
}

func (r *Result) explainMaxPerPod() string {
	key := r.demand.CardKey
	text := fmt.Sprintf("It asks for %d of %s, and the metric's max_per_pod is %d: nodes advertise each shared card "+
		"many times, but a pod gets each only once.", r.demand.Requests[key], key, r.demand.MaxPerPod)
	if r.retry(func(d *spec.Demand) { d.Requests[key] = d.MaxPerPod }).passes() {
		return text + fmt.Sprintf(" accelerator_count = %d fits.", r.demand.MaxPerPod)
	}
	return text + " Lower accelerator_count."
}

func (r *Result) explainTotals() string {
	rows := [][]string{{"", "asked", "whole pool"}}
	for _, a := range r.asks {
		if total, reported := r.unlistedTotal(a.key); reported && total/a.amount < r.minInstances {
			rows = append(rows, []string{a.key, exactly(a.key, a.amount), roughly(a.key, total)})
		}
	}
	return fmt.Sprintf("The pool gives only totals for its %s, and they are too small for %s:\n%sAsk for less, or choose another pool.",
		counted(r.cluster.inventory.Unlisted.Nodes, "node"), counted(r.minInstances, "instance"), aligned(rows))
}

// bestTolerations finds the fewest taints whose toleration helps most. It is nil where no node is tainted.
func (r *Result) bestTolerations(nodes []int) ([]corev1.Taint, *Result) {
	tolerate := func(taints []corev1.Taint) *Result {
		return r.retry(func(d *spec.Demand) {
			for _, taint := range taints {
				d.Tolerations = append(d.Tolerations, tolerationOf(taint))
			}
		})
	}
	type group struct {
		taints []corev1.Taint
		pods   int64
	}
	groups := map[string]group{}
	for _, node := range nodes {
		if taints := r.barriers[node].taints; len(taints) > 0 {
			key := quotedList(tolerationTexts(taints))
			groups[key] = group{taints, spec.Add(groups[key].pods, holds(r.asks, node, (*ask).healed))}
		}
	}
	order := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(groups[b].pods, groups[a].pods), cmp.Compare(len(groups[a].taints), len(groups[b].taints)), cmp.Compare(a, b))
	})
	if len(order) == 0 {
		return nil, nil
	}
	var taints []corev1.Taint
	for _, key := range order[:min(len(order), mostListed)] {
		taints = append(taints, groups[key].taints...)
		if result := tolerate(taints); result.Status != NoFit {
			return taints, result
		}
	}
	return groups[order[0]].taints, tolerate(groups[order[0]].taints)
}

func (r *Result) explainTaints(selected []int, taints []corev1.Taint, tolerating *Result) string {
	freed := filter(selected, func(node int) bool { return !r.barriers[node].open() && tolerating.barriers[node].open() })
	texts := tolerationTexts(taints)
	text := fmt.Sprintf("%s that it could use %s tainted %s, which it does not tolerate.",
		counted(len(freed), "node"), agree(len(freed), "is", "are"), listed(texts))
	all := make([]string, len(tolerating.demand.Tolerations))
	for i, toleration := range tolerating.demand.Tolerations {
		all[i] = spec.FormatToleration(toleration)
	}
	setting := "tolerations = " + quotedList(slices.Compact(slices.Sorted(slices.Values(all))))
	if !tolerating.passes() {
		return text + " It needs " + setting + ", and that alone is not enough."
	}
	text += " " + setting + " fits."
	if !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return r.demand.Requests[taint.Key] == 0 || !spec.IsExtended(taint.Key) || taint.Effect != corev1.TaintEffectNoSchedule
	}) {
		text += " If the cluster adds that toleration itself, as EKS and AKS do, set its tolerate_extended_resources instead."
	}
	return text
}

func tolerationOf(taint corev1.Taint) corev1.Toleration {
	toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = corev1.TolerationOpEqual, taint.Value
	}
	return toleration
}

func tolerationTexts(taints []corev1.Taint) []string {
	texts := make([]string, len(taints))
	for i, taint := range taints {
		texts[i] = spec.FormatToleration(tolerationOf(taint))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// explainSize explains why nodes that the pod may use hold too few of it.
func (r *Result) explainSize(nodes []int) string {
	if slices.ContainsFunc(nodes, func(node int) bool { return holds(r.asks, node, (*ask).healed) > 0 }) {
		return r.explainTooFew(nodes)
	}
	node := r.closest(nodes)
	short := slices.DeleteFunc(slices.Clone(r.asks), func(a ask) bool { return a.delegated(node) || a.healed(node) >= a.amount })
	text := r.describeCandidates(nodes)
	if !slices.ContainsFunc(short, func(a ask) bool {
		return !slices.ContainsFunc(nodes, func(other int) bool { return a.healed(other) >= a.amount })
	}) {
		text += " Each resource is there in full on some node, but never all on the same one, and a pod cannot span nodes."
	}
	text += fmt.Sprintf(" The closest is %s:\n%s", r.nodeName(node), r.table(node, short))
	if slices.ContainsFunc(short, func(a ask) bool { return a.supply[node].Capacity >= a.amount }) {
		text += "The system takes the rest. "
	}
	return text + cmp.Or(r.smallerSizes(node), "Ask for less, or add a larger node.")
}

func (r *Result) explainTooFew(nodes []int) string {
	text := fmt.Sprintf("%s Usable nodes hold %s, and min_instances is %d: %s runs out first. ",
		r.describeCandidates(nodes), counted(r.MaxInstances, "instance"), r.minInstances, describeKey(r.LimitingResource()))
	if healed := r.onceHealed(); healed > r.MaxInstances {
		text += fmt.Sprintf("Even with every node Ready, uncordoned and healthy they would hold only %d. ", healed)
	}
	if size, ok := r.largestShare(); ok {
		text += r.describeFix(r.retry(func(d *spec.Demand) { shrink(d, size) }), " ")
	}
	if r.MaxInstances > 0 {
		return text + fmt.Sprintf("As it is, min_instances = %d fits; for more, add nodes.", r.MaxInstances)
	}
	return text + "Lower min_instances, or add nodes."
}

// smallerSizes offers a size that fits, starting from what the closest node has of all but CPU and memory.
func (r *Result) smallerSizes(closest int) string {
	trimmed := r.retry(func(d *spec.Demand) {
		for _, a := range r.asks {
			room := a.room(closest) - r.cluster.options.PodOverhead[a.key]
			if a.key == spec.EphemeralStorage {
				room = roundDown(room, spec.Gi, spec.Mi)
			}
			if a.key != spec.CPU && a.key != spec.Memory && room > 0 && room < d.Requests[a.key] {
				d.Requests[a.key] = room
			}
		}
	})
	largest, ok := trimmed.largestShare()
	if !ok {
		return ""
	}
	nearest := trimmed.retry(func(d *spec.Demand) { shrink(d, largest) })
	even, ok := trimmed.evenShare()
	if !ok || trimmed.cards() == nil {
		return r.describeFix(nearest, "")
	}
	frugal := trimmed.retry(func(d *spec.Demand) { shrink(d, even) })
	// On nodes of very different sizes, stranding nothing costs more than the author may want to give up.
	for _, key := range []string{spec.CPU, spec.Memory} {
		if kept := frugal.demand.Requests[key]; nearest.demand.Requests[key] > kept+kept/4 {
			return strings.TrimSpace(r.describeFix(nearest, " ") + r.describeFix(frugal, " That size gives every card its share of a node."))
		}
	}
	return cmp.Or(r.describeFix(frugal, ""), r.describeFix(nearest, ""))
}

// describeFix is a sentence and then suffix, or nothing where the other demand is no fix.
func (r *Result) describeFix(other *Result, suffix string) string {
	changes := r.changesTo(other.demand)
	if len(changes) == 0 || !other.passes() {
		return ""
	}
	candidates := other.where(func(node int) bool { return other.barriers[node].open() && other.hasAllKeys(node) })
	holding := len(filter(candidates, func(node int) bool {
		return other.barriers[node].usable() && holds(other.asks, node, (*ask).room) > 0
	}))
	where := fmt.Sprintf(" %d of those nodes", holding)
	switch {
	case r.minInstances > 1:
		where = " " + counted(r.minInstances, "instance")
	case len(candidates) == 1:
		where = ""
	case holding == 2 && len(candidates) == 2:
		where = " both nodes"
	case holding == len(candidates):
		where = fmt.Sprintf(" all %d nodes", holding)
	}
	return listed(changes) + agree(len(changes), " fits", " fit") + where + "." + suffix
}

// describeCandidates says how many nodes are left once keys, labels and taints have had their say.
func (r *Result) describeCandidates(nodes []int) string {
	var traits []string
	for _, a := range r.asks {
		if a.device && !a.dynamic {
			traits = append(traits, a.key)
		}
	}
	if len(r.demand.NodeSelector) > 0 && !r.cluster.inventory.CardsOnly || r.selectorNarrows() {
		traits = append(traits, "the selected labels")
	}
	if len(r.where(func(node int) bool { return r.hasAllKeys(node) && !r.barriers[node].unselected })) > len(nodes) {
		traits = append(traits, "no taint in the way")
	}
	total := len(r.cluster.nodes)
	if len(traits) == 0 {
		return fmt.Sprintf("The cluster has %s.", counted(total, "node"))
	}
	text := fmt.Sprintf("%d of %s %s %s.", len(nodes), counted(total, "node"), agree(len(nodes), "has", "have"), listed(traits))
	if r.cluster.inventory.CardsOnly {
		return strings.Replace(text, "the selected labels", "the selected model", 1)
	}
	return text
}

func (r *Result) selectorNarrows() bool {
	return len(r.where(func(node int) bool { return r.hasAllKeys(node) && r.barriers[node].unselected })) > 0
}
