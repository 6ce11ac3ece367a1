// Package nodegroup works out what a change to a managed pool of EKS, GKE or AKS does to a cluster's nodes.
package nodegroup

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// Group is a pool as its cloud is told to keep it.
type Group struct {
	Platform string
	// Cluster tells the groups of one cluster from those of another. It is empty where that is not known yet.
	Cluster string
	// Name is empty where the cloud will choose it.
	Name string
	// MachineTypes is empty where only its nodes show which it is. Of several, the cloud may give any.
	MachineTypes []string
	Cards        Cards
	Image        Image
	// Stated has the disk and the slots for pods, where the settings give those.
	Stated spec.Amounts
	// Labels and Taints have those that follow from the settings too.
	Labels map[string]string
	Taints []corev1.Taint
	// Zones is empty where the settings do not name them.
	Zones []string

	// Size, Min and Max are for each zone where IsPerZone, and HasTotalBounds takes that back for the two bounds.
	Size, Min, Max            int64
	IsPerZone, HasTotalBounds bool
	Autoscales                bool
}

// Cards is what the settings say beyond the machine type.
type Cards struct {
	// Model and Count are for cards that are attached to a machine which has none.
	Model string
	Count int64
	// Sharing names how they are divided. It is empty for whole cards.
	Sharing string
}

// Image is what the settings say of the software on a node.
type Image struct {
	// Setting is the name of the attribute that says so.
	Setting string
	// Arch is empty where the cloud matches it to the machine.
	Arch string
	// NoDriverFor has the keys of the cards that the cloud installs no driver for.
	NoDriverFor []string
}

// nameLabels has the label by which each cloud marks a pool's nodes.
var nameLabels = map[string]string{
	inventory.EKS: "eks.amazonaws.com/nodegroup",
	inventory.GKE: "cloud.google.com/gke-nodepool",
	inventory.AKS: "kubernetes.azure.com/agentpool",
}

// NodesIn is nil for a nil group.
func (g *Group) NodesIn(objects *inventory.Inventory) []*inventory.Node {
	if g == nil || g.Name == "" {
		return nil
	}
	return objects.NodesMatching(labels.SelectorFromValidatedSet(labels.Set{nameLabels[g.Platform]: g.Name}))
}

// Update is what happens to one group. Before is nil where it is created, and After where it is deleted.
type Update struct {
	Before, After *Group
	Cause         string
	// ReplacesNodes is set where every node goes. IsRecreated is set where the group itself does, and IsOutage where that comes first.
	ReplacesNodes, IsRecreated, IsOutage bool
	// MovesZones is set where the zones of its nodes may not be those of the new ones.
	MovesZones bool
	// RollWaits and ShrinkWaits are set where a disruption budget can hold a node that goes for good.
	RollWaits, ShrinkWaits bool
	// Unknown names the settings that bear on the nodes, and that are not known until apply.
	Unknown []string
	// Refusal is why the cloud will not do it, or empty.
	Refusal string
	// IsPrivate is set where even the numbers may not be shown.
	IsPrivate bool
}

// IsNoOp reports whether the group stays as it is.
func (u Update) IsNoOp() bool {
	return u.Before != nil && !u.ReplacesNodes && u.Unknown == nil && reflect.DeepEqual(u.Before, u.After)
}

// IsOfAnotherCluster reports whether the group should have nodes, and has none.
func (u Update) IsOfAnotherCluster(objects *inventory.Inventory) bool {
	isEmpty := u.Before == nil || u.Before.Size == 0
	mayBeAtZero := isEmpty || u.IsNoOp() && u.Before.Autoscales && u.Before.Min == 0 && u.Before.Platform != inventory.EKS
	return !mayBeAtZero && u.Before.NodesIn(objects) == nil
}
