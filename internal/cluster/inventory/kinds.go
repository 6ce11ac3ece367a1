package inventory

import (
	"slices"
	"strings"
)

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

// The roles that may list the kinds. Releases 0.1.0, 0.2.0 and 0.3.0 each added one.
const (
	ReaderRole         = "aiinfra-reader"
	PathReaderRole     = "aiinfra-path-reader"
	WorkloadReaderRole = "aiinfra-workload-reader"
)

var (
	core       = []string{"v1"}
	dra        = []string{"resource.k8s.io/v1"}
	taintRules = []string{"resource.k8s.io/v1", "resource.k8s.io/v1beta2"}
	kueue      = []string{"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"}
	volcano    = []string{"scheduling.volcano.sh/v1beta1"}
	karpenter  = []string{"karpenter.sh/v1", "karpenter.sh/v1beta1"}
	trainer    = []string{"trainer.kubeflow.org/v1alpha1"}
	numa       = []string{"topology.node.k8s.io/v1alpha2"}
)

// The kinds.
var (
	NodeKind = &Kind{
		"Node", "nodes", core, ReaderRole,
		func(i *Inventory) Collection { return &i.Nodes },
	}
	PodKind = &Kind{
		"Pod", "pods", core, ReaderRole,
		func(i *Inventory) Collection { return &i.Pods },
	}
	DeviceClassKind = &Kind{
		"DeviceClass", "deviceclasses", dra, ReaderRole,
		func(i *Inventory) Collection { return &i.DeviceClasses },
	}
	NamespaceKind = &Kind{
		"Namespace", "namespaces", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.Namespaces },
	}
	ResourceQuotaKind = &Kind{
		"ResourceQuota", "resourcequotas", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.Quotas },
	}
	LimitRangeKind = &Kind{
		"LimitRange", "limitranges", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.LimitRanges },
	}
	RuntimeClassKind = &Kind{
		"RuntimeClass", "runtimeclasses", []string{"node.k8s.io/v1"}, PathReaderRole,
		func(i *Inventory) Collection { return &i.RuntimeClasses },
	}
	PriorityClassKind = &Kind{
		"PriorityClass", "priorityclasses", []string{"scheduling.k8s.io/v1"}, PathReaderRole,
		func(i *Inventory) Collection { return &i.PriorityClasses },
	}
	DaemonSetKind = &Kind{
		"DaemonSet", "daemonsets", []string{"apps/v1"}, PathReaderRole,
		func(i *Inventory) Collection { return &i.DaemonSets },
	}
	ResourceSliceKind = &Kind{
		"ResourceSlice", "resourceslices", dra, PathReaderRole,
		func(i *Inventory) Collection { return &i.ResourceSlices },
	}
	ResourceClaimKind = &Kind{
		"ResourceClaim", "resourceclaims", dra, PathReaderRole,
		func(i *Inventory) Collection { return &i.ResourceClaims },
	}
	DeviceTaintRuleKind = &Kind{
		"DeviceTaintRule", "devicetaintrules", taintRules, PathReaderRole,
		func(i *Inventory) Collection { return &i.DeviceTaintRules },
	}
	LocalQueueKind = &Kind{
		"LocalQueue", "localqueues", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.LocalQueues },
	}
	ClusterQueueKind = &Kind{
		"ClusterQueue", "clusterqueues", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.ClusterQueues },
	}
	ResourceFlavorKind = &Kind{
		"ResourceFlavor", "resourceflavors", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.Flavors },
	}
	CohortKind = &Kind{
		"Cohort", "cohorts", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.Cohorts },
	}
	VolcanoQueueKind = &Kind{
		"Queue", "queues", volcano, PathReaderRole,
		func(i *Inventory) Collection { return &i.VolcanoQueues },
	}
	NodePoolKind = &Kind{
		"NodePool", "nodepools", karpenter, PathReaderRole,
		func(i *Inventory) Collection { return &i.NodePools },
	}
	TopologyKind = &Kind{
		"Topology", "topologies", kueue, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Topologies },
	}
	NUMAKind = &Kind{
		"NodeResourceTopology", "noderesourcetopologies", numa, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.NUMA },
	}
	KAIQueueKind = &Kind{
		"Queue", "queues", []string{"scheduling.run.ai/v2"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.KAIQueues },
	}
	VolumeClaimKind = &Kind{
		"PersistentVolumeClaim", "persistentvolumeclaims", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.VolumeClaims },
	}
	VolumeKind = &Kind{
		"PersistentVolume", "persistentvolumes", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Volumes },
	}
	StorageClassKind = &Kind{
		"StorageClass", "storageclasses", []string{"storage.k8s.io/v1"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.StorageClasses },
	}
	ClaimTemplateKind = &Kind{
		"ResourceClaimTemplate", "resourceclaimtemplates", dra, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ClaimTemplates },
	}
	RuntimeKind = &Kind{
		"TrainingRuntime", "trainingruntimes", trainer, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Runtimes },
	}
	ClusterRuntimeKind = &Kind{
		"ClusterTrainingRuntime", "clustertrainingruntimes", trainer, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ClusterRuntimes },
	}
	PodGroupKind = &Kind{
		"PodGroup", "podgroups", volcano, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.PodGroups },
	}
	WorkloadKind = &Kind{
		"Workload", "workloads", kueue, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Workloads },
	}
	EventKind = &Kind{
		"Event", "events", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Events },
	}
)

// SpecKinds bear on a spec. JobKinds bear only on a job, so a plan that has none does not read them.
var (
	SpecKinds = []*Kind{
		NodeKind, DeviceClassKind, ResourceSliceKind, ResourceClaimKind, DeviceTaintRuleKind,
		NamespaceKind, ResourceQuotaKind, LimitRangeKind, RuntimeClassKind, PriorityClassKind, DaemonSetKind,
		LocalQueueKind, ClusterQueueKind, ResourceFlavorKind, CohortKind, VolcanoQueueKind, NodePoolKind,
		TopologyKind, NUMAKind, KAIQueueKind, PodKind,
	}
	JobKinds = []*Kind{
		VolumeClaimKind, VolumeKind, StorageClassKind, ClaimTemplateKind,
		RuntimeKind, ClusterRuntimeKind, PodGroupKind, WorkloadKind,
	}
)

// Kinds are those that a snapshot has, in its order. Events are not among them: they are many, and soon stale.
var Kinds = slices.Concat(JobKinds, SpecKinds)

var podsFirst = slices.Concat([]*Kind{PodKind, EventKind}, SpecKinds, JobKinds)

// FindKind is nil for a kind that the check does not read. An empty apiVersion matches any group.
func FindKind(apiVersion, name string) *Kind {
	for _, kind := range podsFirst {
		if kind.Name == name && (apiVersion == "" || GroupOf(apiVersion) == kind.Group()) {
			return kind
		}
	}
	return nil
}

// Group is empty for the core group.
func (k *Kind) Group() string { return GroupOf(k.GroupVersions[0]) }

// ID is how kubectl and a snapshot's header name the kind. The header of 0.2.0 took the plural "queues" for Volcano's.
func (k *Kind) ID() string {
	if k.Role == WorkloadReaderRole && k.Group() != "" {
		return k.Plural + "." + k.Group()
	}
	return k.Plural
}

// GroupOf is the group of an apiVersion.
func GroupOf(apiVersion string) string {
	if group, _, named := strings.Cut(apiVersion, "/"); named {
		return group
	}
	return ""
}
