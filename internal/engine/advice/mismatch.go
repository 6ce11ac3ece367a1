package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// explainKeys explains why no node has every resource that the pod asks for.
func (r explainer) explainKeys() (reasons Paragraphs) {
	var lines []string
	for _, resource := range r.Resources {
		having := r.Cluster.Where(func(node int) bool { return resource.Supply[node].Exists() })
		switch {
		case r.isAllocated(&resource):
		case len(having) == 0:
			reasons = append(reasons, r.explainAbsentKey(resource.Key))
		case len(having) < len(r.Cluster.Nodes):
			lines = append(
				lines,
				fmt.Sprintf("%s is on %s, such as %s", resource.Key, wording.Counted(len(having), "node"), r.nodeName(having[0])),
			)
		}
	}
	if len(reasons) > 0 {
		return reasons
	}
	return Paragraphs{
		plain("The cluster has each resource, but never all on the same node, and a pod cannot span nodes:\n" + wording.Indented(lines)).
			and(advice(r.Say("Drop one from the {spec}, or install its device plugin on the other nodes."))),
	}
}

func (r explainer) explainAbsentKey(key string) Paragraph {
	finding := plain("No node has " + key + ".")
	switch {
	case key == spec.Pods:
		fix := advice("In a dump written by hand, add pods, usually 110, to each node's allocatable.")
		return plain("No node has room for any pod.").and(fix)
	case r.Demand.Requests[key] == 0 && r.Origin == nil:
		return finding.and(advice("The spec does not ask for it, so correct the setting that adds it."))
	case r.Pod.Set.IsMadeAgain:
		return plain("After this change, no node has " + key + ".").and(advice("Move the workload first, or keep such nodes."))
	case !spec.IsExtended(key):
		return finding.and(advice(r.Say("Give the nodes some, or drop it from the {spec}.")))
	}
	reported := map[string]int{}
	for _, node := range r.Cluster.Nodes {
		for other, supply := range node.Resources {
			if spec.IsExtended(other) && supply.Exists() {
				reported[other]++
			}
		}
	}
	if len(reported) == 0 {
		return finding.and(advice("The nodes report no devices at all: check that the device plugin runs."), r.scaledToZeroHint())
	}
	finding = finding.and(plain("The nodes report:\n" + nearestFirst(key, reported)))
	unasked := slices.DeleteFunc(spec.Nearest(key, slices.Collect(maps.Keys(reported))), func(other string) bool {
		return r.Demand.Requests[other] > 0
	})
	likely, cause := likelyKey(key, unasked)
	chooseOne := advice(r.Say("Set {k8s_key} to one of those."))
	switch {
	case likely == "" && key != r.Demand.CardKey:
		return finding.and(advice("Correct the key, or drop it."), plain(r.Either(
			"If another scheduler handles it, as HAMi does nvidia.com/gpumem, list it in the cluster's unreported_keys.", "")))
	case likely == "":
		return finding.and(chooseOne, r.scaledToZeroHint())
	case key != r.Demand.CardKey:
		return finding.and(plain(cause), advice(r.Say("Check whether {extra_resources} should name %s.", likely)))
	}
	renamed := r.retry(func(d *spec.Demand) {
		d.Requests[likely], d.CardKey = d.Requests[key], likely
		delete(d.Requests, key)
	})
	return finding.and(plain(cause), renamed.promise("").or(chooseOne))
}

// likelyKey picks from reported, which is nearest first, the key that was probably meant.
func likelyKey(key string, reported []string) (likely, cause string) {
	for _, other := range reported {
		switch {
		case strings.EqualFold(key, other):
			return other, "Keys are case-sensitive."
		case other == key+fit.SharedSuffix:
			return other, "Time-slicing or MPS shares the cards, and has renamed the key."
		case key == other+fit.SharedSuffix:
			return other, "These nodes do not rename shared cards."
		case key == fit.NVIDIACard && strings.HasPrefix(other, fit.MIGPrefix):
			return other, "The cards are split with MIG, and each size of slice has a key of its own."
		case strings.HasPrefix(key, fit.MIGPrefix) && strings.HasPrefix(other, fit.MIGPrefix):
			return other, "The cards are split into other MIG sizes."
		case strings.HasPrefix(key, fit.MIGPrefix) && other == fit.NVIDIACard:
			return other, "MIG is off, or uses the single strategy, which reports slices as whole cards."
		}
	}
	if nearest, ok := spec.Misspelt(key, reported); ok {
		return nearest, ""
	}
	return "", ""
}

// scaledToZeroHint is for those who have a cluster block to put a pool in.
func (r explainer) scaledToZeroHint() Paragraph {
	if r.Cluster.CardsOnly || r.Origin != nil {
		return Paragraph{}
	}
	return plain("If the nodes are in a pool that is scaled to zero, give the cluster a node_pool, or a saved node in node_templates.")
}

// explainSelectors explains why none of the nodes that have the resources has the labels.
func (r explainer) explainSelectors(nodes fit.Nodes) (reasons Paragraphs) {
	demand, selector := r.Demand, r.Pod.Spec.NodeSelector
	subject := "No node"
	if demand.CardKey != "" {
		subject += " with " + demand.CardKey
	}
	chooseModel := func(d *spec.Demand, value string) { d.CardModels = []string{value} }
	if r.Cluster.CardsOnly {
		models := map[string]int{}
		for _, node := range nodes {
			models[r.Cluster.Nodes[node].CardModel]++
		}
		return Paragraphs{
			r.explainValues(subject+" has the model "+strings.Join(demand.CardModels, " or "), demand.CardModels[0], models, chooseModel),
		}
	}
	explainLabel := func(key string, wanted []string, choose func(*spec.Demand, string)) {
		values := map[string]int{}
		for _, node := range nodes {
			if value, ok := r.Cluster.Nodes[node].LabelsFor(r.Pod.Selection())[key]; ok {
				values[value]++
			}
		}
		_, isOwn := demand.NodeSelector[key]
		switch {
		case !isOwn && key != demand.CardLabel && values[wanted[0]] == 0:
			reasons = append(reasons, plain(fmt.Sprintf("%s has the label %s=%s.", subject, key, wanted[0])).
				and(advice(r.Say("The {spec} does not select it, so label the nodes, or correct the object that adds it."))))
		case len(values) == 0:
			reasons = append(reasons, r.explainAbsentLabel(subject, key, nodes))
		case len(wanted) > 0 && !slices.ContainsFunc(wanted, func(value string) bool { return values[value] > 0 }):
			reasons = append(
				reasons,
				r.explainValues(
					fmt.Sprintf("%s has the label %s=%s", subject, key, strings.Join(wanted, " or ")),
					wanted[0],
					values,
					choose,
				),
			)
		}
	}
	if demand.CardLabel != "" {
		explainLabel(demand.CardLabel, demand.CardModels, chooseModel)
	}
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		explainLabel(key, []string{selector[key]}, func(d *spec.Demand, value string) { d.NodeSelector[key] = value })
	}
	switch affinity := r.Pod.Selection().NodeAffinity; {
	case len(reasons) > 0:
		return reasons
	case affinity != nil && !equality.Semantic.DeepEqual(r.Pod.Spec.Affinity, spec.Selection{CardLabel: demand.CardLabel, CardModels: demand.CardModels}.Affinity()):
		finding := fmt.Sprintf(
			"%s matches the pod's node affinity (%s) together with its selector.",
			subject,
			reason.DescribeSelector(affinity),
		)
		return Paragraphs{plain(finding).and(advice("Correct them, or label a node."))}
	case r.Pod.HasChoiceOfFlavors():
		return Paragraphs{plain(subject + " has both the selected labels and those of one of the queue's flavors.").
			and(advice("Correct the flavors' nodeLabels, or label the nodes."))}
	}
	return Paragraphs{
		plain(subject + " has all the selected labels at once, though each is on some node.").
			and(advice("Drop one from " + r.Either("node_selector or the metric's selector", "nodeSelector") + ", or label a node with all of them.")),
	}
}

func (r explainer) explainValues(finding, wanted string, values map[string]int, choose func(*spec.Demand, string)) Paragraph {
	var fix Paragraph
	nearest := spec.Nearest(wanted, slices.Collect(maps.Keys(values)))
	for _, value := range nearest[:min(len(nearest), wording.MostListed)] {
		if fix.Text == "" && value != fit.NewHostname {
			fix = r.retry(func(d *spec.Demand) { choose(d, value) }).promise("")
		}
	}
	finding += ". Those nodes have:\n" + nearestFirst(wanted, values)
	return plain(finding).and(fix.or(advice("Select one of those.")), r.scaledToZeroHint())
}

func (r explainer) explainAbsentLabel(subject, key string, nodes fit.Nodes) Paragraph {
	labels := map[string]int{}
	for _, node := range nodes {
		for label := range r.Cluster.Nodes[node].Labels {
			labels[label]++
		}
	}
	finding := plain(fmt.Sprintf("%s has a label %s.", subject, key))
	if len(labels) == 0 {
		return finding.and(plain("They have no labels at all."), advice("Label them, or drop the selector."))
	}
	return finding.and(
		plain("Their nearest labels are:\n"+nearestFirst(key, labels)),
		advice("Select by one of those, or label the nodes."),
		r.scaledToZeroHint(),
	)
}

// nearestFirst lists what nodes report, with the number of nodes that report each.
func nearestFirst(wanted string, nodeCounts map[string]int) string {
	var rows [][]string
	for _, name := range spec.Nearest(wanted, slices.Collect(maps.Keys(nodeCounts))) {
		rows = append(rows, []string{name, "on " + wording.Counted(nodeCounts[name], "node")})
	}
	return wording.Aligned(rows)
}
