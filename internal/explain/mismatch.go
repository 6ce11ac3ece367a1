package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// explainKeys explains why no node has every resource that the pod asks for.
func (r explainer) explainKeys() []string {
	var reasons, lines []string
	for _, resource := range r.Resources {
		having := r.Cluster.Where(func(node int) bool { return resource.Supply[node].Exists() })
		switch {
		case r.isAllocated(&resource):
		case len(having) == 0:
			reasons = append(reasons, r.explainAbsentKey(resource.Key))
		case len(having) < len(r.Cluster.Nodes):
			lines = append(lines, fmt.Sprintf("%s is on %s, such as %s", resource.Key, wording.Counted(len(having), "node"), r.nodeName(having[0])))
		}
	}
	if len(reasons) > 0 {
		return reasons
	}
	return []string{"The cluster has each resource, but never all on the same node, and a pod cannot span nodes:\n" +
		wording.Indented(lines) + "Drop one from the spec, or install its device plugin on the other nodes."}
}

func (r explainer) explainAbsentKey(key string) string {
	text := "No node has " + key + "."
	if key == spec.Pods {
		return "No node has room for any pod. In a dump written by hand, add pods, usually 110, to each node's allocatable."
	}
	if r.Demand.Requests[key] == 0 {
		return text + " The spec does not ask for it, so correct the setting that adds it."
	}
	if !spec.IsExtended(key) {
		return text + " Give the nodes some, or drop it from the spec."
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
		return text + " The nodes report no devices at all: check that the device plugin runs." + r.scaledToZeroHint()
	}
	text += " The nodes report:\n" + nearestFirst(key, reported)

	unasked := slices.DeleteFunc(spec.Nearest(key, slices.Collect(maps.Keys(reported))), func(other string) bool { return r.Demand.Requests[other] > 0 })
	likely, cause := likelyKey(key, unasked)
	if likely == "" {
		if key != r.Demand.CardKey {
			return text + "Correct the key, or drop it. If another scheduler handles it, as HAMi does nvidia.com/gpumem, " +
				"list it in the cluster's unreported_keys."
		}
		return text + "Set the metric's k8s_key to one of those." + r.scaledToZeroHint()
	}
	renamed := r.retry(func(d *spec.Demand) {
		d.Requests[likely] = d.Requests[key]
		delete(d.Requests, key)
		if d.CardKey == key {
			d.CardKey = likely
		}
	})
	switch {
	case key != r.Demand.CardKey:
		return text + cause + fmt.Sprintf("Check whether extra_resources should name %s.", likely)
	case renamed.Status.Passes():
		return text + cause + renamed.promise("", fmt.Sprintf("k8s_key = %q", likely))
	}
	return text + cause + "Set the metric's k8s_key to one of those."
}

// likelyKey picks from reported, which is nearest first, the key that was probably meant.
func likelyKey(key string, reported []string) (likely, cause string) {
	for _, other := range reported {
		switch {
		case strings.EqualFold(key, other):
			return other, "Keys are case-sensitive. "
		case other == key+fit.SharedSuffix:
			return other, "Time-slicing or MPS shares the cards, and has renamed the key. "
		case key == other+fit.SharedSuffix:
			return other, "These nodes do not rename shared cards. "
		case key == fit.NVIDIACard && strings.HasPrefix(other, fit.MIGPrefix):
			return other, "The cards are split with MIG, and each size of slice has a key of its own. "
		case strings.HasPrefix(key, fit.MIGPrefix) && strings.HasPrefix(other, fit.MIGPrefix):
			return other, "The cards are split into other MIG sizes. "
		case strings.HasPrefix(key, fit.MIGPrefix) && other == fit.NVIDIACard:
			return other, "MIG is off, or uses the single strategy, which reports slices as whole cards. "
		}
	}
	if nearest, ok := spec.Misspelt(key, reported); ok {
		return nearest, ""
	}
	return "", ""
}

func (r explainer) scaledToZeroHint() string {
	if r.Cluster.CardsOnly {
		return ""
	}
	return " " + scaledToZero
}

// explainSelectors explains why none of the nodes that have the resources has the labels.
func (r explainer) explainSelectors(nodes fit.Nodes) []string {
	demand := r.Request.Demand
	subject := "No node"
	if demand.CardKey != "" {
		subject += " with " + demand.CardKey
	}
	chooseModel := func(value string) (string, explainer) {
		return "selector_values = " + wording.QuotedList([]string{value}), r.retry(func(d *spec.Demand) { d.CardModels = []string{value} })
	}
	if r.Cluster.CardsOnly {
		models := map[string]int{}
		for _, node := range nodes {
			models[r.Cluster.Nodes[node].CardModel]++
		}
		return []string{r.explainValues(subject+" has the model "+strings.Join(demand.CardModels, " or "), demand.CardModels[0], models, chooseModel)}
	}

	var reasons []string
	explainLabel := func(key string, wanted []string, choose func(string) (string, explainer)) {
		values := map[string]int{}
		for _, node := range nodes {
			if value, ok := r.Cluster.Nodes[node].Labels[key]; ok {
				values[value]++
			}
		}
		_, isOwn := r.Demand.NodeSelector[key]
		switch {
		case !isOwn && key != demand.CardLabel && values[wanted[0]] == 0:
			reasons = append(reasons, fmt.Sprintf("%s has the label %s=%s. The spec does not select it, so label the nodes, or correct the object that adds it.", subject, key, wanted[0]))
		case len(values) == 0:
			reasons = append(reasons, r.explainAbsentLabel(subject, key, nodes))
		case len(wanted) > 0 && !slices.ContainsFunc(wanted, func(value string) bool { return values[value] > 0 }):
			reasons = append(reasons, r.explainValues(fmt.Sprintf("%s has the label %s=%s", subject, key, strings.Join(wanted, " or ")), wanted[0], values, choose))
		}
	}
	if demand.CardLabel != "" {
		explainLabel(demand.CardLabel, demand.CardModels, chooseModel)
	}
	for _, key := range slices.Sorted(maps.Keys(demand.NodeSelector)) {
		explainLabel(key, []string{demand.NodeSelector[key]}, func(value string) (string, explainer) {
			return fmt.Sprintf("node_selector[%q] = %q", key, value), r.retry(func(d *spec.Demand) { d.NodeSelector[key] = value })
		})
	}
	switch {
	case len(reasons) == 0 && demand.NodeAffinity != nil:
		return []string{fmt.Sprintf("%s matches the pod's node affinity (%s) together with its selector. Correct them, or label a node.", subject, describeAffinity(demand.NodeAffinity))}
	case len(reasons) == 0 && r.Request.Alternatives != nil:
		return []string{subject + " has both the selected labels and those of one of the queue's flavors. Correct the flavors' nodeLabels, or label the nodes."}
	case len(reasons) == 0:
		return []string{subject + " has all the selected labels at once, though each is on some node. " +
			"Drop one from node_selector or the metric's selector, or label a node with all of them."}
	}
	return reasons
}

func (r explainer) explainValues(finding, wanted string, values map[string]int, choose func(value string) (setting string, result explainer)) string {
	text := finding + ". Those nodes have:\n" + nearestFirst(wanted, values)
	nearest := spec.Nearest(wanted, slices.Collect(maps.Keys(values)))
	for _, value := range nearest[:min(len(nearest), wording.MostListed)] {
		if setting, result := choose(value); result.Status.Passes() && value != fit.NewHostname {
			return text + result.promise("", setting) + r.scaledToZeroHint()
		}
	}
	return text + "Select one of those." + r.scaledToZeroHint()
}

func (r explainer) explainAbsentLabel(subject, key string, nodes fit.Nodes) string {
	labels := map[string]int{}
	for _, node := range nodes {
		for label := range r.Cluster.Nodes[node].Labels {
			labels[label]++
		}
	}
	text := fmt.Sprintf("%s has a label %s.", subject, key)
	if len(labels) == 0 {
		return text + " They have no labels at all. Label them, or drop the selector."
	}
	return text + " Their nearest labels are:\n" + nearestFirst(key, labels) + "Select by one of those, or label the nodes." + r.scaledToZeroHint()
}

// nearestFirst lists what nodes report, with the number of nodes that report each.
func nearestFirst(wanted string, nodeCounts map[string]int) string {
	var rows [][]string
	for _, name := range spec.Nearest(wanted, slices.Collect(maps.Keys(nodeCounts))) {
		rows = append(rows, []string{name, "on " + wording.Counted(nodeCounts[name], "node")})
	}
	return wording.Aligned(rows)
}

func describeAffinity(affinity *corev1.NodeSelector) string {
	var terms []string
	for _, term := range affinity.NodeSelectorTerms {
		var parts []string
		for _, required := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %s", required.Key, required.Operator, strings.Join(required.Values, ","))))
		}
		terms = append(terms, strings.Join(parts, " and "))
	}
	return strings.Join(terms, "; or ")
}
