package change

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Touched is the edits that could keep a running pod from starting again.
type Touched struct {
	onNode      map[string][]inventory.Edit
	inNamespace map[string][]inventory.Edit
	everywhere  []inventory.Edit
	// removes is set where an edit takes nodes or their pods away.
	removes bool
	// relabelled has the cause for each key of which some node gets another value.
	relabelled map[string]string
	// deleted has one of each kind of pod that is not made again.
	deleted []inventory.Stop
}

// Touched leaves out the edits that change nothing, and the new objects that nothing can depend on yet.
func (o *Outcome) Touched() Touched {
	t := Touched{onNode: map[string][]inventory.Edit{}, inNamespace: map[string][]inventory.Edit{}}
	isAltered := o.Reconciled.Differences(o.Before)
	for _, edit := range o.Edits {
		switch kind := edit.Kind; {
		case kind == inventory.NodeKind && (edit.Evicts || edit.After == nil && edit.Patch == nil):
			t.removes = true
		case kind.MakesPods() || slices.Contains(beforeScheduling, kind) || !isAltered(edit):
		case kind == inventory.NodeKind:
			t.onNode[edit.Object.Name] = append(t.onNode[edit.Object.Name], edit)
		case kind == inventory.NamespaceKind:
			t.inNamespace[edit.Object.Name] = append(t.inNamespace[edit.Object.Name], edit)
		case kind.IsNamespaced:
			t.inNamespace[edit.Object.Namespace] = append(t.inNamespace[edit.Object.Namespace], edit)
		default:
			t.everywhere = append(t.everywhere, edit)
		}
	}
	for _, stop := range o.Stopped {
		if stop.Supplied != nil {
			t.onNode[stop.Node] = append(t.onNode[stop.Node], inventory.Edit{Kind: inventory.NodeKind, Cause: stop.Cause})
		}
	}
	t.relabelled, t.deleted = o.relabelled(t.onNode), o.deletedPods()
	return t
}

func (o *Outcome) relabelled(onNode map[string][]inventory.Edit) map[string]string {
	if len(onNode) == 0 {
		return nil
	}
	causes, earlier := map[string]string{}, o.Before.Nodes.ByID()
	for _, node := range o.After.Nodes.Items {
		edits := onNode[node.Name]
		if edits == nil {
			continue
		}
		was, is := cmp.Or(earlier[node.Name], &inventory.Node{}).Labels, node.Labels
		for key := range labels.Merge(was, is) {
			if was[key] != is[key] {
				causes[key] = edits[0].Cause
			}
		}
	}
	return causes
}

func (o *Outcome) deletedPods() (deleted []inventory.Stop) {
	seen := sets.New[fit.Labels]()
	for _, stop := range slices.Concat(o.Stopped, o.replaced) {
		isGone := stop.How == inventory.Left || stop.How == inventory.Orphaned || stop.How == inventory.Deleted && !stop.IsNodeBound()
		if isGone && !seen.Has(stop.Labels) {
			seen.Insert(stop.Labels)
			deleted = append(deleted, stop)
		}
	}
	return deleted
}

// beforeScheduling are the kinds that decide which pods are made or stopped, and not whether one that is made runs.
var beforeScheduling = []*inventory.Kind{
	inventory.PodKind,
	inventory.BudgetKind,
	inventory.AutoscalerKind,
	inventory.NodePoolKind,
	inventory.RuntimeKind,
	inventory.ClusterRuntimeKind,
	inventory.ServingRuntimeKind,
	inventory.ClusterServingRuntimeKind,
	inventory.LLMConfigKind,
}

// IsAny reports whether the change can bear on a pod that runs.
func (t Touched) IsAny() bool {
	return t.removes || len(t.onNode)+len(t.inNamespace)+len(t.everywhere) > 0
}

// Causes has the edits that can bear on a pod, the nearest first.
func (t Touched) Causes(pod *inventory.Pod) []inventory.Edit {
	if t.onNode[pod.Node] == nil && t.inNamespace[pod.Namespace] == nil {
		return t.everywhere
	}
	return slices.Concat(t.onNode[pod.Node], t.inNamespace[pod.Namespace], t.everywhere)
}

// CauseOfTies is that of an edit elsewhere which can bear on a template's affinity or spread. It is empty where there is none.
func (t Touched) CauseOfTies(template *inventory.Template) string {
	if !template.HasAffinity() && !template.Spreads {
		return ""
	}
	for _, stop := range t.deleted {
		if template.MayFollow(stop.Pod) {
			return stop.Cause
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.relabelled)) {
		if template.Mentions(key) {
			return t.relabelled[key]
		}
	}
	return ""
}

// Likeliest is the cause of the edit whose object a finding names, or else of the nearest.
func (t Touched) Likeliest(pod *inventory.Pod, finding string) string {
	edits := t.Causes(pod)
	return edits[max(slices.IndexFunc(edits, func(edit inventory.Edit) bool { return edit.IsNamedIn(finding) }), 0)].Cause
}
