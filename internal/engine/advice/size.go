package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// explainSize explains why nodes that the pod may use hold too few of it.
func (r explainer) explainSize(nodes fit.Nodes) Paragraph {
	if slices.ContainsFunc(nodes, func(node int) bool { return r.Resources.PodsThatFit(node, fit.IfHealthy) > 0 }) {
		return r.explainTooFew(nodes)
	}
	node := r.closest(nodes)
	short := slices.DeleteFunc(slices.Clone(r.Resources), func(resource fit.ResourceRequest) bool {
		return resource.PodsThatFit(node, fit.IfHealthy) > 0
	})
	text := r.describeCandidates(nodes)
	if !slices.ContainsFunc(short, func(resource fit.ResourceRequest) bool {
		return !slices.ContainsFunc(nodes, func(other int) bool { return resource.PodsThatFit(other, fit.IfHealthy) > 0 })
	}) {
		text += " Each resource is there in full on some node, but never all on the same one, and a pod cannot span nodes."
	}
	text += fmt.Sprintf(" The closest is %s:\n%s", r.nodeName(node), r.table(node, short))
	otherwise := "Ask for less, or add a larger node."
	hasCapacity := func(resource fit.ResourceRequest) bool { return resource.Supply[node].Capacity >= resource.Amount }
	if slices.ContainsFunc(short, hasCapacity) && !r.Cluster.Nodes[node].KeepsServices() {
		text += "The system takes the rest. "
	}
	var taken []string
	for _, resource := range short {
		if r.holders(node, true, resource.Key) != "" {
			taken = append(taken, resource.Key)
			if resource.Supply[node].Room <= 0 {
				otherwise = r.Say("No smaller {spec} would help: remove those pods, or keep them off these nodes.")
			}
		}
	}
	if taken != nil {
		names := make([]string, len(taken))
		for i, key := range taken {
			names[i] = describeKey(key)
		}
		text += fmt.Sprintf("Pods that always run there take %s: %s. ", wording.Listed(names), r.holders(node, true, taken...))
	}
	return plain(strings.TrimRight(text, " ")).and(r.smallerSizes(node).or(advice(otherwise)))
}

func (r explainer) explainTooFew(nodes fit.Nodes) Paragraph {
	if pools := r.GrowingPools(); len(pools) > 0 {
		return r.explainBoundPools(pools)
	}
	found := plain(r.Say("%s Usable nodes hold %s, and {min_instances} is %d: %s runs out first.",
		r.describeCandidates(nodes), r.instancesHeld(), r.Wanted, describeKey(r.LimitingOnNodes())))
	if ifHealthy := r.OnNodes()[fit.IfHealthy]; ifHealthy > r.OnNodes()[fit.EmptyAtMost] {
		found = found.and(plain(fmt.Sprintf("Even with every node Ready, uncordoned and healthy they would hold only %d.", ifHealthy)))
	}
	if size, ok := suggest.LargestShare(r.Result); ok {
		found = found.and(r.resized(size).describeFix())
	}
	if fewer := r.fewer(max(r.MaxInstances, 1)); r.MaxInstances > 0 && fewer.Text != "" {
		return found.and(plain("As it is,"), fewer, plain("For more, add nodes."))
	}
	return found.and(advice(r.Say("Lower {min_instances}, or add nodes.")))
}

// smallerSizes offers a size that fits, starting from what the closest node has of all but CPU and memory.
func (r explainer) smallerSizes(closest int) Paragraph {
	trimmed := r.retry(func(d *spec.Demand) {
		for _, resource := range r.Resources {
			room := resource.Supply[closest].Room - r.Pod.Overhead(resource.Key)
			if resource.Owner(closest) != nil {
				continue
			}
			room = spec.RoundedDown(resource.Key, room)
			if resource.Key != spec.CPU && resource.Key != spec.Memory && room > 0 && room < d.Requests[resource.Key] {
				d.Requests[resource.Key] = room
			}
		}
	})
	largest, ok := suggest.LargestShare(trimmed.Result)
	if !ok {
		return Paragraph{}
	}
	nearest := trimmed.resized(largest)
	even, ok := suggest.EvenShare(trimmed.Result)
	if !ok || trimmed.Cards() == nil {
		return nearest.describeFix()
	}
	frugal := trimmed.resized(even)
	// On nodes of very different sizes, stranding nothing costs more than the author may want to give up.
	for _, key := range []string{spec.CPU, spec.Memory} {
		if kept := frugal.Demand.Requests[key]; nearest.Demand.Requests[key] > kept+kept/4 && frugal.Status.Passes() {
			return nearest.describeFix().and(frugal.describeFix(), plain("That size gives every card its share of a node."))
		}
	}
	return frugal.describeFix().or(nearest.describeFix())
}

// describeCandidates says how many nodes are left once keys, labels and taints have had their say.
func (r explainer) describeCandidates(nodes fit.Nodes) string {
	var traits []string
	for _, resource := range r.Resources {
		if spec.IsExtended(resource.Key) && !r.isAllocated(&resource) {
			traits = append(traits, resource.Key)
		}
	}
	if len(r.Pod.Spec.NodeSelector) > 0 && !r.Cluster.CardsOnly || r.selectorNarrows() {
		traits = append(traits, "the selected labels")
	}
	selected := r.Cluster.Where(func(node int) bool { return r.Resources.Exist(node) && !r.Filters[node].Unselected })
	allowed := selected.Where(func(node int) bool { return r.Filters[node].Restriction == nil })
	if len(allowed.Where(func(node int) bool { return !r.Resources.Refused(node) })) > len(nodes) {
		traits = append(traits, "no taint in the way")
	}
	if len(allowed) < len(selected) {
		traits = append(traits, "nothing else that rules the pod out")
	}
	total := len(r.Cluster.Where(r.exists))
	if len(traits) == 0 {
		return fmt.Sprintf("The cluster has %s.", wording.Counted(total, "node"))
	}
	subject := fmt.Sprintf("%d of %s", len(nodes), wording.Counted(total, "node"))
	switch existing := len(nodes.Where(r.exists)); {
	case existing == 0:
		return "Only nodes that are not there yet have " + wording.Listed(traits) + "."
	case existing < len(nodes):
		subject = fmt.Sprintf("%d of %s, and some that are not there yet,", existing, wording.Counted(total, "node"))
	}
	text := fmt.Sprintf("%s %s %s.", subject, wording.Agree(len(nodes), "has", "have"), wording.Listed(traits))
	if r.Cluster.CardsOnly {
		return strings.Replace(text, "the selected labels", "the selected model", 1)
	}
	return text
}

// exists is false of a pool's node, which stands for any number and so cannot be counted.
func (r explainer) exists(node int) bool { return r.Cluster.Nodes[node].Pool == nil }

func (r explainer) selectorNarrows() bool {
	return len(r.Cluster.Where(func(node int) bool { return r.Resources.Exist(node) && r.Filters[node].Unselected })) > 0
}

// closest is the node that comes nearest to holding one pod, by the resource that it lacks most.
func (r explainer) closest(nodes fit.Nodes) int {
	coverage := func(node int) (least, sum float64) {
		least = 1
		for _, resource := range r.Resources {
			if resource.Owner(node) == nil {
				share := min(float64(resource.RoomIfHealthy(node))/float64(resource.Amount), 1)
				least, sum = min(least, share), sum+share
			}
		}
		return least, sum
	}
	return slices.MaxFunc(nodes, func(a, b int) int {
		leastA, sumA := coverage(a)
		leastB, sumB := coverage(b)
		return cmp.Or(cmp.Compare(leastA, leastB), cmp.Compare(sumA, sumB))
	})
}

func (r explainer) nodeName(node int) string { return r.Cluster.Nodes[node].Title() }

// table sets some of what a pod asks for beside what one node has.
func (r explainer) table(node int, resources fit.ResourceRequests) string {
	rows := [][]string{{"", "asked", "room", "capacity"}}
	for _, resource := range resources {
		supply := resource.Supply[node]
		overhead := r.Pod.Overhead(resource.Key)
		row := wording.Apart(resource.Key, resource.Amount-overhead, max(supply.Room, 0), supply.Capacity)
		if overhead > 0 {
			row[0] += " + " + wording.Exactly(resource.Key, overhead) + r.Either(" overhead", " for the rest of the pod")
		}
		rows = append(rows, append([]string{resource.Key}, row...))
	}
	return wording.Aligned(rows)
}

// resized is the result at a smaller size, lowered further where a quota or a queue needs that.
func (r explainer) resized(size suggest.Size) explainer {
	return r.of(suggest.WithinLimits(r.Retry(func(d *spec.Demand) { suggest.Shrink(d, size) })))
}

func describeKey(key string) string {
	if key == spec.Pods {
		return "room for pods"
	}
	return key
}

func keysOf(resources fit.ResourceRequests) string {
	keys := make([]string, len(resources))
	for i, resource := range resources {
		keys[i] = describeKey(resource.Key)
	}
	return wording.Listed(keys)
}

// instancesHeld says where the count is only an upper bound.
func (r explainer) instancesHeld() string {
	held := r.Pods(r.OnNodes()[fit.EmptyAtMost])
	if r.OnNodes()[fit.Empty] < r.OnNodes()[fit.EmptyAtMost] {
		return "at most " + held
	}
	return held
}
