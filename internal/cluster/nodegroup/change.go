package nodegroup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Cluster is one that groups belong to.
type Cluster struct {
	objects  *inventory.Inventory
	machines *rules.Machines
	// hasAutoscaler matters on EKS, whose groups do not say whether they grow.
	hasAutoscaler bool
}

// In reads what the groups have in common.
func In(objects *inventory.Inventory) *Cluster {
	isAutoscaler := func(pod *inventory.Pod) bool { return strings.Contains(pod.Name, "cluster-autoscaler") }
	return &Cluster{objects, rules.NewMachines(objects), slices.ContainsFunc(objects.Pods.Items, isAutoscaler)}
}

// update is an Update beside the nodes that the group has.
type update struct {
	*Cluster
	Update
	nodes []*inventory.Node
	change.Change
}

// Change gives the edits of one update, and the group's pools before and after.
func (c *Cluster) Change(asked Update) change.Change {
	u := &update{Cluster: c, Update: asked, nodes: asked.Before.NodesIn(c.objects)}
	if u.IsOfAnotherCluster(c.objects) {
		u.cannotCheck(reason.PoolHasNoNodes{Label: nameLabels[u.Before.Platform], Name: u.Before.Name})
		return u.Change
	}
	if u.Before != nil {
		u.PoolsBefore = u.pools(u.Before, 0, int64(len(u.nodes)))
	}
	if u.Refusal != "" {
		u.refuse(u.Refusal)
	}
	switch {
	case u.IsNoOp():
		u.PoolsAfter = u.PoolsBefore
	case u.Unknown != nil:
		u.cannotCheck(reason.UnknownUntilApply{Attributes: u.Unknown})
		u.PoolsAfter = []fit.Pool{u.unknownPool()}
	case u.After == nil:
		u.Edits = u.removals(u.nodes, u.ShrinkWaits)
		u.summarize("%s %s", u.describe(u.Before, int64(len(u.nodes))), wording.Agree(len(u.nodes), "goes", "go"))
	case u.Before == nil || u.ReplacesNodes:
		u.replace()
	default:
		u.resize()
	}
	return u.Change
}

func (u *update) refuse(because string) {
	u.Refuse(fit.StepNodes, reason.At{Where: u.Cause, Cause: reason.Remark{Finding: "The apply will fail: " + because + "."}})
}

func (u *update) cannotCheck(cause reason.Cause) {
	u.CannotCheck(reason.At{Where: u.Cause, Cause: cause})
}

func (u *update) summarize(format string, values ...any) {
	if !u.IsPrivate {
		u.Summaries = map[string]string{u.Cause: fmt.Sprintf(format, values...)}
	}
}

func (u *update) describe(g *Group, count int64) string {
	return wording.Counted(count, "node") + " of " + cmp.Or(strings.Join(u.typesOf(g), " or "), "its type")
}

func (u *update) removals(nodes []*inventory.Node, waits bool) (edits []inventory.Edit) {
	for _, node := range nodes {
		edit := inventory.Delete(inventory.NodeKind, node, u.Cause)
		edit.Evicts = waits
		edits = append(edits, edit)
	}
	return edits
}

// size is the number of nodes afterwards. One that the update does not set stays as an autoscaler has left it.
func (u *update) size() int64 {
	g := u.After
	size := g.Size * u.perSize(g)
	if u.Before != nil && !u.IsRecreated && u.Before.Size == g.Size && slices.Equal(u.Before.Zones, g.Zones) {
		size = int64(len(u.nodes))
	}
	if least, most := u.bounds(g); g.Autoscales {
		return max(min(size, most), least)
	}
	return size
}

func (u *update) perSize(g *Group) int64 {
	if g.IsPerZone {
		return int64(len(u.zonesOf(g)))
	}
	return 1
}

func (u *update) bounds(g *Group) (least, most int64) {
	if g.HasTotalBounds {
		return g.Min, g.Max
	}
	return g.Min * u.perSize(g), g.Max * u.perSize(g)
}

func (u *update) replace() {
	size := u.size()
	u.Edits = u.removals(u.nodes, u.RollWaits)
	u.PoolsAfter = u.pools(u.After, size, 0)
	u.checkTypes()
	if u.IsOutage {
		u.Outages = []string{u.Cause}
	}
	was, is := u.describe(cmp.Or(u.Before, u.After), int64(len(u.nodes))), u.describe(u.After, size)
	switch {
	case u.nodes == nil:
		u.summarize("%s %s", is, wording.Agree(size, "comes", "come"))
	case was == is:
		u.summarize("%s %s replaced", is, wording.Agree(size, "is", "are"))
	default:
		u.summarize("%s %s %s", was, wording.Agree(len(u.nodes), "becomes", "become"), is)
	}
}

func (u *update) resize() {
	patch := patchBetween(u.Before, u.After)
	var staying, leaving []*inventory.Node
	for _, node := range u.nodes {
		zone := node.Labels[corev1.LabelTopologyZone]
		if hasZone(u.Before.Zones, zone) && u.After.Zones != nil && !hasZone(u.After.Zones, zone) {
			leaving = append(leaving, node)
			continue
		}
		staying = append(staying, node)
		if patch != nil {
			u.Edits = append(u.Edits, inventory.Edit{Kind: inventory.NodeKind, Object: node.Meta, Patch: patch, Cause: u.Cause})
		}
	}
	u.Edits = append(u.Edits, u.removals(leaving, u.ShrinkWaits)...)
	size := u.size()
	kept := u.shrink(staying, size)
	u.PoolsAfter = u.pools(u.After, size-kept, kept)
	if size > kept {
		u.checkTypes()
	}
	switch count := int64(len(u.nodes)); {
	case size != count:
		u.summarize("%s %s %d", u.describe(u.Before, count), wording.Agree(count, "becomes", "become"), size)
	case patch != nil:
		u.summarize("%s %s other labels or taints", wording.Counted(count, "node"), wording.Agree(count, "gets", "get"))
	}
}

// shrink leaves the choice of the nodes open, within each zone where the size is for each. It returns how many stay.
func (u *update) shrink(nodes []*inventory.Node, size int64) (kept int64) {
	byZone := map[string][]*inventory.Node{"": nodes}
	if zones := int64(len(u.zonesOf(u.After))); u.After.IsPerZone && size%zones == 0 && u.Before.Size != u.After.Size {
		byZone, size = map[string][]*inventory.Node{}, size/zones
		for _, node := range nodes {
			zone := node.Labels[corev1.LabelTopologyZone]
			byZone[zone] = append(byZone[zone], node)
		}
		if len(byZone[""]) == len(nodes) {
			size *= zones
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		own := byZone[zone]
		if spare := int64(len(own)) - size; spare > 0 {
			subject := "the nodes that " + u.Cause + " loses"
			u.Choices = append(u.Choices, change.ChoiceOfNodes(u.objects, u.removals(own, u.ShrinkWaits), int(spare), subject))
		}
		kept += min(int64(len(own)), size)
	}
	return kept
}

// patchBetween is nil where the labels and the taints stay.
func patchBetween(before, after *Group) *inventory.NodePatch {
	if maps.Equal(before.Labels, after.Labels) && sets.New(before.Taints...).Equal(sets.New(after.Taints...)) {
		return nil
	}
	return &inventory.NodePatch{
		DropLabels: slices.Collect(maps.Keys(before.Labels)),
		Labels:     after.Labels,
		DropTaints: before.Taints,
		Taints:     after.Taints,
	}
}
