package change

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// Touched is the edits that could keep a running pod from starting again.
type Touched struct {
	onNode      map[string][]inventory.Edit
	inNamespace map[string][]inventory.Edit
	everywhere  []inventory.Edit
	// removes is set where an edit takes nodes or their pods away.
	removes bool
	// relabels is the cause of an edit to the labels of a node, and deletes that of one that deletes pods. Either may be empty.
	relabels, deletes string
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
			if patch := edit.Patch; patch == nil || len(patch.Labels)+len(patch.DropLabels) > 0 {
				t.relabels = edit.Cause
			}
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
	for _, stop := range slices.Concat(o.Stopped, o.replaced) {
		if stop.How == inventory.Left || stop.How == inventory.Orphaned || stop.How == inventory.Deleted && !stop.IsNodeBound() {
			t.deletes = cmp.Or(t.deletes, stop.Cause)
		}
	}
	return t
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

// CauseOfTies is that of an edit elsewhere which can bear on a pod's affinity or spread. It is empty where there is none.
func (t Touched) CauseOfTies(pod *inventory.Pod) string {
	switch {
	case pod.Template.Follows:
		return cmp.Or(t.deletes, t.relabels)
	case pod.Template.Spreads:
		return t.relabels
	}
	return ""
}

// Likeliest is the cause of the edit whose object a finding names, or else of the nearest.
func (t Touched) Likeliest(pod *inventory.Pod, finding string) string {
	edits := t.Causes(pod)
	return edits[max(slices.IndexFunc(edits, func(edit inventory.Edit) bool { return edit.IsNamedIn(finding) }), 0)].Cause
}
