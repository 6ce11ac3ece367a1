package tfplan

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/nodegroup"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// effects is what one resource does.
type effects struct {
	groups           []nodegroup.Update
	applied, deleted []*manifest.Object
	patches          []nodePatch
	// namespacePatches have only labels.
	namespacePatches []nodePatch

	// unchecked is why some of it could not be read.
	unchecked []reason.Cause
}

type nodePatch struct {
	node string
	inventory.NodePatch
}

func (e *effects) addUnknown(attributes []string) {
	if attributes != nil {
		e.unchecked = append(e.unchecked, reason.UnknownUntilApply{Attributes: attributes})
	}
}

type reader func(*resource) (effects, error)

// readerOf is nil for a type that is not read.
func readerOf(resourceType string) reader {
	if typedKinds[withoutVersion(resourceType)].kind != "" {
		return readTypedObject
	}
	return map[string]reader{
		"aws_eks_node_group":                   readEKSNodeGroup,
		"google_container_node_pool":           readGKENodePool,
		"google_container_cluster":             readGKECluster,
		"azurerm_kubernetes_cluster_node_pool": readAKSNodePool,
		"azurerm_kubernetes_cluster":           readAKSCluster,
		"kubernetes_manifest":                  readKubernetesManifest,
		"kubernetes_node_taint":                readNodeTaint,
		"kubernetes_labels":                    readLabels,
		"kubectl_manifest":                     readKubectlManifest,
		"helm_release":                         readHelmRelease,
	}[resourceType]
}

func (r *resource) bearsOnCluster() bool {
	return r.Type == launchTemplateType || strings.HasPrefix(r.Type, "aiinfra_") || readerOf(r.Type) != nil || r.isChanged() && r.isUnread()
}

// Selection is which of a plan's resources are checked.
type Selection struct {
	// Target picks one cluster, and may be empty.
	Target string
	// Ignore has addresses and kinds.
	Ignore []string
	Kinds  kinds.Registry
}

func isUnder(address, parent string) bool {
	rest, isPrefix := strings.CutPrefix(address, parent)
	return isPrefix && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// read is one resource with its effects.
type read struct {
	*resource
	effects
}

// Input is the plan as a change.
func (p *Plan) Input(selection Selection) change.Input {
	return func(objects *inventory.Inventory) (change.Change, error) {
		whole := change.Change{IsOfPlan: true}
		var all []read
		for _, r := range p.resources {
			if !slices.ContainsFunc(selection.Ignore, func(address string) bool { return isUnder(r.Address, address) }) {
				all = append(all, read{r, r.read(selection)})
			} else if r.isChanged() {
				whole.Ignored = append(whole.Ignored, r.Address)
			}
		}
		own, others, err := ofOneCluster(all, selection.Target, objects)
		if err != nil {
			return whole, err
		}
		whole.Ignored = append(whole.Ignored, others...)
		whole = whole.Plus(changeOfGroups(own, objects)).Plus(changeOfObjects(own, objects, selection.Ignore))
		if p.others > 0 {
			verb := wording.Agree(p.others, " bears", " bear")
			subject := wording.Counted(p.others, "other changed resource")
			whole.Note(fit.Always, reason.Remark{Finding: subject + verb + " on no node or pod."})
		}
		return whole, nil
	}
}

func (r *resource) read(selection Selection) (found effects) {
	var err error
	switch read := readerOf(r.Type); {
	case r.isDeferred:
		err = errors.New("Terraform has deferred it to a later plan") //nolint:staticcheck // It is a name.
	case read != nil:
		found, err = read(r)
	case r.isUnread():
		err = errors.New("it can make or alter nodes or pods, and this release does not read its type")
	}
	if err != nil && (r.isChanged() || r.isDeferred) {
		found.unchecked = append(found.unchecked, reason.ResourceUnread{Why: err.Error(), Address: r.Address})
	}
	manifest.UseKinds(slices.Concat(found.applied, found.deleted), selection.Kinds)
	return found
}

func changeOfGroups(all []read, objects *inventory.Inventory) (sum change.Change) {
	var updates []nodegroup.Update
	for _, r := range all {
		for _, update := range r.groups {
			update.Cause, update.IsPrivate = r.Address, r.hasSecretNumbers()
			// A deposed pool may be gone already.
			if r.DeposedKey == "" || update.Before.NodesIn(objects) != nil {
				updates = append(updates, update)
			}
		}
	}
	if updates == nil {
		return sum
	}
	cluster := nodegroup.In(objects)
	for _, update := range pairRenames(updates) {
		next := cluster.Change(update)
		if earlier := sum.Summaries[update.Cause]; earlier != "" && next.Summaries != nil {
			next.Summaries[update.Cause] = earlier + "; " + next.Summaries[update.Cause]
		}
		sum = sum.Plus(next)
	}
	return sum
}

// pairRenames makes one update of a pool that is deleted under one address, and created under another.
func pairRenames(updates []nodegroup.Update) []nodegroup.Update {
	for i, created := range updates {
		deleted := slices.IndexFunc(updates, func(other nodegroup.Update) bool {
			isDeleted := other.After == nil && other.Before != nil
			return created.Before == nil && created.After != nil && isDeleted && other.Before.Name == created.After.Name
		})
		if deleted >= 0 {
			updates[i].Before = updates[deleted].Before
			updates[i].ReplacesNodes, updates[i].IsRecreated, updates[i].IsOutage = true, true, true
			updates[deleted].Before = nil
		}
	}
	return slices.DeleteFunc(updates, func(update nodegroup.Update) bool { return update.Before == nil && update.After == nil })
}

func changeOfObjects(all []read, objects *inventory.Inventory, ignore []string) (sum change.Change) {
	var applied []*manifest.Object
	isApplied, isDeleted := map[reason.Ref]bool{}, map[reason.Ref]bool{}
	for _, r := range all {
		for _, object := range r.deleted {
			isDeleted[object.Ref(metav1.NamespaceDefault)] = true
		}
	}
	for _, r := range all {
		for _, object := range r.applied {
			ref := object.Ref(metav1.NamespaceDefault)
			isApplied[ref] = true
			if isDeleted[ref] {
				object = object.Recreated()
			}
			applied = append(applied, object)
		}
	}
	sum.Workloads = change.WorkloadsOf(applied, metav1.NamespaceDefault)
	nodes := objects.Nodes.ByID()
	for _, r := range all {
		for _, object := range r.deleted {
			deletion := object.Deletion(objects, metav1.NamespaceDefault)
			kind := inventory.FindKind(object.APIVersion, object.Kind)
			switch {
			case slices.ContainsFunc(ignore, object.Is):
			case kind == nil || !isApplied[object.Ref(metav1.NamespaceDefault)]:
				sum.Edits = append(sum.Edits, deletion...)
			case !kind.MakesPods() && kind != inventory.PodKind && kind != inventory.NodePoolKind:
				sum.Recreated = append(sum.Recreated, deletion...)
			}
		}
		for _, patch := range r.patches {
			edit := inventory.Edit{
				Kind:   inventory.NodeKind,
				Object: inventory.Meta{Name: patch.node},
				Patch:  &patch.NodePatch,
				Cause:  r.Address,
			}
			sum.Edits = append(sum.Edits, edit)
			if nodes[patch.node] == nil && !r.Change.Actions.Delete() {
				absent := "The cluster has no node " + patch.node + ", so the plan may be another cluster's."
				r.unchecked = append(r.unchecked, reason.Remark{Finding: absent})
			}
		}
		for _, patch := range r.namespacePatches {
			if live := objects.Namespaces.ByID()[patch.node]; live != nil {
				sum.Edits = append(sum.Edits, live.Relabel(patch.DropLabels, patch.Labels, r.Address))
			}
		}
		for _, cause := range r.unchecked {
			sum.CannotCheck(reason.At{Where: r.Address, Cause: cause})
		}
	}
	return sum
}
