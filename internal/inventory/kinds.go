package inventory

import "strings"

// Kind is a kind of object that the check reads.
type Kind struct {
	Name, Plural string
	// GroupVersions are those that can be read, the preferred one first.
	GroupVersions []string
	// Role is the ClusterRole, in deploy/rbac, that may list it.
	Role string
	// In is where an inventory keeps the objects.
	In func(*Inventory) Collection
}

// The roles that may list the kinds. Release 0.1.0 read only those of the first.
const (
	ReaderRole     = "aiinfra-reader"
	PathReaderRole = "aiinfra-path-reader"
)

var (
	core  = []string{"v1"}
	dra   = []string{"resource.k8s.io/v1"}
	kueue = []string{"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"}
)

// The kinds.
var (
	NodeKind            = &Kind{"Node", "nodes", core, ReaderRole, func(i *Inventory) Collection { return &i.Nodes }}
	PodKind             = &Kind{"Pod", "pods", core, ReaderRole, func(i *Inventory) Collection { return &i.Pods }}
	DeviceClassKind     = &Kind{"DeviceClass", "deviceclasses", dra, ReaderRole, func(i *Inventory) Collection { return &i.DeviceClasses }}
	NamespaceKind       = &Kind{"Namespace", "namespaces", core, PathReaderRole, func(i *Inventory) Collection { return &i.Namespaces }}
	ResourceQuotaKind   = &Kind{"ResourceQuota", "resourcequotas", core, PathReaderRole, func(i *Inventory) Collection { return &i.Quotas }}
	LimitRangeKind      = &Kind{"LimitRange", "limitranges", core, PathReaderRole, func(i *Inventory) Collection { return &i.LimitRanges }}
	RuntimeClassKind    = &Kind{"RuntimeClass", "runtimeclasses", []string{"node.k8s.io/v1"}, PathReaderRole, func(i *Inventory) Collection { return &i.RuntimeClasses }}
	PriorityClassKind   = &Kind{"PriorityClass", "priorityclasses", []string{"scheduling.k8s.io/v1"}, PathReaderRole, func(i *Inventory) Collection { return &i.PriorityClasses }}
	DaemonSetKind       = &Kind{"DaemonSet", "daemonsets", []string{"apps/v1"}, PathReaderRole, func(i *Inventory) Collection { return &i.DaemonSets }}
	ResourceSliceKind   = &Kind{"ResourceSlice", "resourceslices", dra, PathReaderRole, func(i *Inventory) Collection { return &i.ResourceSlices }}
	ResourceClaimKind   = &Kind{"ResourceClaim", "resourceclaims", dra, PathReaderRole, func(i *Inventory) Collection { return &i.ResourceClaims }}
	DeviceTaintRuleKind = &Kind{"DeviceTaintRule", "devicetaintrules", []string{dra[0], "resource.k8s.io/v1beta2"}, PathReaderRole, func(i *Inventory) Collection { return &i.DeviceTaintRules }}
	LocalQueueKind      = &Kind{"LocalQueue", "localqueues", kueue, PathReaderRole, func(i *Inventory) Collection { return &i.LocalQueues }}
	ClusterQueueKind    = &Kind{"ClusterQueue", "clusterqueues", kueue, PathReaderRole, func(i *Inventory) Collection { return &i.ClusterQueues }}
	ResourceFlavorKind  = &Kind{"ResourceFlavor", "resourceflavors", kueue, PathReaderRole, func(i *Inventory) Collection { return &i.Flavors }}
	CohortKind          = &Kind{"Cohort", "cohorts", kueue, PathReaderRole, func(i *Inventory) Collection { return &i.Cohorts }}
	VolcanoQueueKind    = &Kind{"Queue", "queues", []string{"scheduling.volcano.sh/v1beta1"}, PathReaderRole, func(i *Inventory) Collection { return &i.VolcanoQueues }}
	NodePoolKind        = &Kind{"NodePool", "nodepools", []string{"karpenter.sh/v1", "karpenter.sh/v1beta1"}, PathReaderRole, func(i *Inventory) Collection { return &i.NodePools }}

	// JobKind is read only from a dump that has it, for the command explain.
	JobKind = &Kind{"Job", "jobs", []string{"batch/v1"}, PathReaderRole, func(i *Inventory) Collection { return &i.Jobs }}
)

// Kinds drives live reads, dumps and snapshots. It is in the order of a snapshot.
var Kinds = []*Kind{
	NodeKind, DeviceClassKind, ResourceSliceKind, ResourceClaimKind, DeviceTaintRuleKind,
	NamespaceKind, ResourceQuotaKind, LimitRangeKind, RuntimeClassKind, PriorityClassKind, DaemonSetKind,
	LocalQueueKind, ClusterQueueKind, ResourceFlavorKind, CohortKind, VolcanoQueueKind, NodePoolKind, PodKind,
}

// FindKind is nil for a kind that the check does not read. An empty apiVersion matches any group.
func FindKind(apiVersion, name string) *Kind {
	for _, kinds := range [][]*Kind{{PodKind, JobKind}, Kinds} {
		for _, kind := range kinds {
			if kind.Name == name && (apiVersion == "" || groupOf(apiVersion) == kind.Group()) {
				return kind
			}
		}
	}
	return nil
}

// Group is empty for the core group.
func (k *Kind) Group() string { return groupOf(k.GroupVersions[0]) }

func groupOf(apiVersion string) string {
	if group, _, named := strings.Cut(apiVersion, "/"); named {
		return group
	}
	return ""
}
