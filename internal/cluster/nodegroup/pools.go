package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/machine"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// typesOf falls back on the group's nodes.
func (u *update) typesOf(g *Group) []string {
	if g.MachineTypes != nil {
		return g.MachineTypes
	}
	return valuesOf(u.nodes, corev1.LabelInstanceTypeStable)
}

func valuesOf(nodes []*inventory.Node, label string) []string {
	values := sets.New[string]()
	for _, node := range nodes {
		values.Insert(node.Labels[label])
	}
	return sets.List(values.Delete(""))
}

// hasZone takes Azure's 1 for a node's eastus-1.
func hasZone(zones []string, label string) bool {
	return slices.ContainsFunc(zones, func(zone string) bool { return label == zone || strings.HasSuffix(label, "-"+zone) })
}

// zonesOf is as nodes are labelled. It has one that is empty where nothing shows them.
func (u *update) zonesOf(g *Group) (zones []string) {
	seen := valuesOf(u.objects.Nodes.Items, corev1.LabelTopologyZone)
	for _, zone := range g.Zones {
		if i := slices.IndexFunc(seen, func(label string) bool { return hasZone([]string{zone}, label) }); i >= 0 {
			zone = seen[i]
		} else if g.Platform == inventory.AKS {
			zone = ""
		}
		zones = append(zones, zone)
	}
	if zones == nil && !u.MovesZones {
		zones = valuesOf(u.nodes, corev1.LabelTopologyZone)
	}
	if len(zones) == 0 && g.IsPerZone {
		zones = seen // GKE takes the cluster's.
	}
	if len(zones) == 0 {
		return []string{""}
	}
	return zones
}

// pools has one for each zone. coming is the nodes that are added in any case, beside those that stay.
func (u *update) pools(g *Group, coming, staying int64) (pools []fit.Pool) {
	mostNew := coming
	if _, most := u.bounds(g); g.Autoscales && (g.Platform != inventory.EKS || u.hasAutoscaler) {
		mostNew = max(most-staying, coming)
	}
	if mostNew == 0 {
		return nil
	}
	zones := u.zonesOf(g)
	share := func(count int64, zone int) int64 { return (count + int64(len(zones)-1-zone)) / int64(len(zones)) }
	whole := u.poolOf(g)
	whole.Budget, whole.Cost = &fit.PoolBudget{Left: spec.Amounts{"nodes": mostNew}}, spec.Amounts{"nodes": 1}
	whole.Bound = reason.Remark{Finding: u.Cause + " allows no more."}
	for i, zone := range zones {
		pool := whole
		pool.Coming, pool.MaxNew = share(coming, i), share(mostNew, i)
		if !g.IsPerZone || g.HasTotalBounds {
			pool.MaxNew = pool.Coming + mostNew - coming
		}
		pool.Node.Labels = labels.Merge(whole.Node.Labels, u.labelsOfZone(zone))
		pools = append(pools, pool)
	}
	return pools
}

// labelsOfZone has those of the drivers too, as some node there shows them.
func (u *update) labelsOfZone(zone string) map[string]string {
	if zone == "" {
		return nil
	}
	found := map[string]string{corev1.LabelTopologyZone: zone}
	for _, node := range u.objects.Nodes.Items {
		if node.Labels[corev1.LabelTopologyZone] == zone {
			found = maps.Clone(node.Labels)
			break
		}
	}
	maps.DeleteFunc(found, func(key, _ string) bool { return !rules.IsZoneLabel(key) })
	return found
}

// poolOf is a new node of the group, in no zone yet.
func (u *update) poolOf(g *Group) fit.Pool {
	types := u.typesOf(g)
	if len(types) == 0 {
		types = []string{""}
	}
	pool, _ := u.poolOfType(g, types[0])
	for _, name := range types[1:] {
		other, _ := u.poolOfType(g, name)
		pool = eitherOf(pool, other)
	}
	pool.Noun, pool.Node.Name = "pool", cmp.Or(g.Name, u.Cause)
	pool.Node.Labels = labels.Merge(labels.Merge(pool.Node.Labels, g.Labels), labels.Set{nameLabels[g.Platform]: cmp.Or(g.Name, "(new)")})
	pool.Node.Taints = slices.Concat(g.Taints, u.addedTaints(g, &pool.Node))
	// Labels that the settings do not give may come from a start-up script, or may have been put there by hand.
	undeclared, isOpen := sets.New[string](), pool.IsOpen
	for _, node := range u.nodes {
		for key := range node.Labels {
			if _, isDeclared := u.Before.Labels[key]; !isDeclared && !rules.IsMachineLabel(key) {
				undeclared.Insert(key)
			}
		}
	}
	pool.IsOpen = func(key string) bool { return undeclared.Has(key) || isOpen(key) }
	return pool
}

// poolOfType is like a live node of that type, if there is one with such cards. It reports whether the type is known.
func (u *update) poolOfType(g *Group, name string) (pool fit.Pool, isKnown bool) {
	t, isInTable := machine.Find(g.Platform, name)
	if t.CardKey == "" && g.Cards.Count > 0 && isInTable {
		t.Capacity = t.Capacity.Plus(spec.Amounts{fit.NVIDIACard: g.Cards.Count})
		t.CardKey, t.CardModel = fit.NVIDIACard, g.Cards.Model
	}
	if live := u.likeOf(g, t); live != nil {
		pool = u.machines.Like(live)
		if isInTable && u.hasOtherDisk(g, live) {
			pool.Node.Resources[spec.EphemeralStorage] = u.machines.OfType(t, g.Stated).Node.Resources[spec.EphemeralStorage]
		}
		return pool, true
	}
	if !isInTable || g.Cards.Sharing != "" {
		why := reason.MachinesUnknown{Of: reason.Ref{Kind: "pool", Name: g.Name}, Types: []string{name}, Sharing: g.Cards.Sharing}
		pool = u.machines.Unknown(why)
		pool.Node.Labels[corev1.LabelInstanceTypeStable], pool.Machine = name, name
		return pool, isInTable
	}
	pool = u.machines.OfType(t, g.Stated)
	if g.Platform == inventory.GKE && t.CardKey != "" {
		pool.Node.Labels["cloud.google.com/gke-accelerator"] = t.CardModel
	}
	if g.Platform == inventory.AKS && t.CardKey == fit.NVIDIACard {
		pool.Node.Labels["kubernetes.azure.com/accelerator"], pool.Node.Labels["accelerator"] = "nvidia", "nvidia"
	}
	return pool, true
}

// hasOtherDisk reports whether a new node's storage for pods will differ from a live one's. Local SSDs show as more than the disk.
func (u *update) hasOtherDisk(g *Group, live *inventory.Node) bool {
	disk := g.Stated[spec.EphemeralStorage]
	if disk == 0 || !slices.Contains(u.nodes, live) {
		return disk > 0
	}
	earlier := u.Before.Stated[spec.EphemeralStorage]
	return disk != earlier && (earlier == 0 || live.Empty().Resources[spec.EphemeralStorage].Allocatable <= earlier)
}

// likeOf prefers one of the group's own. It is nil where no node is of the type, with the cards that a new one will have.
func (u *update) likeOf(g *Group, t machine.Type) *inventory.Node {
	for i, node := range slices.Concat(u.nodes, u.objects.Nodes.Items) {
		if !node.IsReady() || !strings.EqualFold(node.Labels[corev1.LabelInstanceTypeStable], t.Name) {
			continue
		}
		cards := (*fit.Node).ReportedCards(new(node.Empty()))
		isAlike := len(cards) == 0 && t.CardKey == "" || len(cards) == 1 && cards[0].Supply.Capacity == t.Cards() &&
			(g.Cards.Model == "" || cmp.Or(node.Labels["cloud.google.com/gke-accelerator"], t.CardModel) == t.CardModel)
		isOwn := i < len(u.nodes) && u.Before.Cards == g.Cards && u.Before.Stated[spec.Pods] == g.Stated[spec.Pods]
		isPlain := g.Cards.Sharing == "" && g.Stated[spec.Pods] == 0
		if isOwn && (cards != nil || t.CardKey == "") || isPlain && (isAlike || t.Capacity == nil) {
			return node
		}
	}
	return nil
}

// eitherOf is sure of what both have, and may have what either does.
func eitherOf(a, b fit.Pool) fit.Pool {
	either := a
	either.Machine = a.Machine + " or " + b.Machine
	either.Sizing = reason.AnyOfTypes{Types: either.Machine}
	either.Node.Unverified = cmp.Or(a.Node.Unverified, b.Node.Unverified)
	either.Node.Resources, either.Node.Labels = map[string]fit.Supply{}, maps.Clone(a.Node.Labels)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(a.Node.Resources)), slices.Collect(maps.Keys(b.Node.Resources))) {
		least, most := a.Node.Resources[key], b.Node.Resources[key]
		if most.Room < least.Room {
			least, most = most, least
		}
		least.Margin = max(least.Margin, most.Room+most.Margin-least.Room)
		either.Node.Resources[key] = least
	}
	maps.DeleteFunc(either.Node.Labels, func(key, value string) bool { return b.Node.Labels[key] != value })
	either.IsOpen = func(key string) bool {
		return a.IsOpen(key) || b.IsOpen(key) || a.Node.Labels[key] != b.Node.Labels[key]
	}
	either.Choose = nil
	return either
}

var gkeCardTaint = corev1.Taint{Key: fit.NVIDIACard, Value: "present", Effect: corev1.TaintEffectNoSchedule}

// addedTaints are those that the settings do not give: GKE's for cards, and any that all the group's nodes have.
func (u *update) addedTaints(g *Group, node *fit.Node) (taints []corev1.Taint) {
	if u.nodes != nil {
		taints = slices.DeleteFunc(u.nodes[0].Empty().AsNew().Taints, func(taint corev1.Taint) bool {
			lacksIt := func(other *inventory.Node) bool { return !slices.Contains(other.Spec.Taints.Typed(), taint) }
			return taint == gkeCardTaint || slices.Contains(u.Before.Taints, taint) || slices.ContainsFunc(u.nodes, lacksIt)
		})
	}
	// GKE adds it only to a cluster that has a pool with no cards.
	callsForIt := func(other *inventory.Node) bool {
		_, hasCards := other.Status.Capacity[fit.NVIDIACard]
		return !hasCards || slices.Contains(other.Spec.Taints.Typed(), gkeCardTaint)
	}
	hasCards := node.Resources[fit.NVIDIACard].Capacity > 0
	if g.Platform == inventory.GKE && hasCards && slices.ContainsFunc(u.objects.Nodes.Items, callsForIt) {
		taints = append(taints, gkeCardTaint)
	}
	return taints
}

// checkTypes names those of the new nodes that are not known, or that their image does not suit.
func (u *update) checkTypes() {
	for _, name := range u.typesOf(u.After) {
		if pool, isKnown := u.poolOfType(u.After, name); !isKnown {
			u.cannotCheck(pool.Node.Unverified)
		} else {
			u.checkImage(name, &pool.Node)
		}
	}
}

func (u *update) checkImage(machineType string, node *fit.Node) {
	image := u.After.Image
	if t, isInTable := machine.Find(u.After.Platform, machineType); isInTable && image.Arch != "" && image.Arch != t.Arch {
		u.refuse("its " + image.Setting + " is for another architecture than " + machineType)
		return
	}
	for _, key := range image.NoDriverFor {
		// Nodes that have their cards with such an image today get the driver in some way of their own.
		hasCards := func(own *inventory.Node) bool { return own.Empty().Resources[key].Allocatable > 0 }
		worksToday := u.Before != nil && slices.Contains(u.Before.Image.NoDriverFor, key) && slices.ContainsFunc(u.nodes, hasCards)
		if node.Resources[key].Exists() && !worksToday && !u.installsDriver(key) {
			u.cannotCheck(reason.NoDriver{Setting: image.Setting, Key: key})
		}
	}
}

// installsDriver goes by the names that NVIDIA's operator and GKE's installer give their DaemonSets.
func (c *Cluster) installsDriver(key string) bool {
	isInstaller := func(daemon *inventory.Controller) bool { return strings.Contains(daemon.Name, "nvidia-driver") }
	return key == fit.NVIDIACard && slices.ContainsFunc(c.objects.DaemonSets(), isInstaller)
}

// unknownPool stands for a group that may become anything.
func (u *update) unknownPool() fit.Pool {
	pool := u.machines.Unknown(reason.At{Where: u.Cause, Cause: reason.UnknownUntilApply{Attributes: u.Unknown}})
	pool.Noun, pool.Node.Name, pool.MaxNew = "pool", u.Cause, fit.Unbounded
	pool.Node.Labels, pool.IsOpen = nil, func(string) bool { return true }
	return pool
}
