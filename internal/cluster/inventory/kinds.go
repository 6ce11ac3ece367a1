package inventory

import (
	"errors"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

// Kind is a kind of object that the check reads.
type Kind struct {
	Name, Plural string
	// GroupVersions are those that can be read, the preferred one first.
	GroupVersions []string
	// Role is the ClusterRole, in deploy/rbac, that may list it.
	Role string
	// In is where an inventory keeps the objects.
	In           func(*Inventory) Collection
	IsNamespaced bool
	// controls is set for a kind of the registry.
	controls *kinds.Kind
}

func clusterWide(name, plural string, versions []string, role string, in func(*Inventory) Collection) *Kind {
	return &Kind{Name: name, Plural: plural, GroupVersions: versions, Role: role, In: in}
}

func namespaced(name, plural string, versions []string, role string, in func(*Inventory) Collection) *Kind {
	kind := clusterWide(name, plural, versions, role, in)
	kind.IsNamespaced = true
	return kind
}

// The roles that may list the kinds.
const (
	ReaderRole         = "aiinfra-reader"
	PathReaderRole     = "aiinfra-path-reader"
	WorkloadReaderRole = "aiinfra-workload-reader"
)

var (
	core        = []string{"v1"}
	dra         = []string{"resource.k8s.io/v1"}
	taintRules  = []string{"resource.k8s.io/v1", "resource.k8s.io/v1beta2"}
	kueue       = []string{"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"}
	volcano     = []string{"scheduling.volcano.sh/v1beta1"}
	karpenter   = []string{"karpenter.sh/v1", "karpenter.sh/v1beta1"}
	trainer     = []string{"trainer.kubeflow.org/v1alpha1"}
	kserve      = []string{"serving.kserve.io/v1alpha2", "serving.kserve.io/v1alpha1"}
	autoscaling = []string{"autoscaling/v2", "autoscaling/v1"}
	numa        = []string{"topology.node.k8s.io/v1alpha2"}
)

// The kinds.
var (
	NodeKind = clusterWide("Node", "nodes", core, ReaderRole,
		func(i *Inventory) Collection { return &i.Nodes })
	PodKind = namespaced("Pod", "pods", core, ReaderRole,
		func(i *Inventory) Collection { return &i.Pods })
	DeviceClassKind = clusterWide("DeviceClass", "deviceclasses", dra, ReaderRole,
		func(i *Inventory) Collection { return &i.DeviceClasses })
	NamespaceKind = clusterWide("Namespace", "namespaces", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.Namespaces })
	ResourceQuotaKind = namespaced("ResourceQuota", "resourcequotas", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.Quotas })
	LimitRangeKind = namespaced("LimitRange", "limitranges", core, PathReaderRole,
		func(i *Inventory) Collection { return &i.LimitRanges })
	RuntimeClassKind = clusterWide("RuntimeClass", "runtimeclasses", []string{"node.k8s.io/v1"}, PathReaderRole,
		func(i *Inventory) Collection { return &i.RuntimeClasses })
	PriorityClassKind = clusterWide("PriorityClass", "priorityclasses", []string{"scheduling.k8s.io/v1"}, PathReaderRole,
		func(i *Inventory) Collection { return &i.PriorityClasses })
	DaemonSetKind     = ControllerKind(kinds.Registry(nil).Titled(kinds.DaemonSet))
	ResourceSliceKind = clusterWide("ResourceSlice", "resourceslices", dra, PathReaderRole,
		func(i *Inventory) Collection { return &i.ResourceSlices })
	ResourceClaimKind = namespaced("ResourceClaim", "resourceclaims", dra, PathReaderRole,
		func(i *Inventory) Collection { return &i.ResourceClaims })
	DeviceTaintRuleKind = clusterWide("DeviceTaintRule", "devicetaintrules", taintRules, PathReaderRole,
		func(i *Inventory) Collection { return &i.DeviceTaintRules })
	LocalQueueKind = namespaced("LocalQueue", "localqueues", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.LocalQueues })
	ClusterQueueKind = clusterWide("ClusterQueue", "clusterqueues", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.ClusterQueues })
	ResourceFlavorKind = clusterWide("ResourceFlavor", "resourceflavors", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.Flavors })
	CohortKind = clusterWide("Cohort", "cohorts", kueue, PathReaderRole,
		func(i *Inventory) Collection { return &i.Cohorts })
	VolcanoQueueKind = clusterWide("Queue", "queues", volcano, PathReaderRole,
		func(i *Inventory) Collection { return &i.VolcanoQueues })
	NodePoolKind = clusterWide("NodePool", "nodepools", karpenter, PathReaderRole,
		func(i *Inventory) Collection { return &i.NodePools })
	TopologyKind = clusterWide("Topology", "topologies", kueue, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Topologies })
	NUMAKind = clusterWide("NodeResourceTopology", "noderesourcetopologies", numa, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.NUMA })
	KAIQueueKind = clusterWide("Queue", "queues", []string{"scheduling.run.ai/v2"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.KAIQueues })
	VolumeClaimKind = namespaced("PersistentVolumeClaim", "persistentvolumeclaims", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.VolumeClaims })
	VolumeKind = clusterWide("PersistentVolume", "persistentvolumes", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Volumes })
	StorageClassKind = clusterWide("StorageClass", "storageclasses", []string{"storage.k8s.io/v1"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.StorageClasses })
	ClaimTemplateKind = namespaced("ResourceClaimTemplate", "resourceclaimtemplates", dra, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ClaimTemplates })
	RuntimeKind = namespaced("TrainingRuntime", "trainingruntimes", trainer, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Runtimes })
	ClusterRuntimeKind = clusterWide("ClusterTrainingRuntime", "clustertrainingruntimes", trainer, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ClusterRuntimes })
	ServingRuntimeKind = namespaced("ServingRuntime", "servingruntimes", kserve[1:], WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ServingRuntimes })
	ClusterServingRuntimeKind = clusterWide("ClusterServingRuntime", "clusterservingruntimes", kserve[1:], WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ClusterServingRuntimes })
	LLMConfigKind = namespaced("LLMInferenceServiceConfig", "llminferenceserviceconfigs", kserve, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.LLMConfigs })
	PodGroupKind = namespaced("PodGroup", "podgroups", volcano, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.PodGroups })
	WorkloadKind = namespaced("Workload", "workloads", kueue, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Workloads })
	BudgetKind = namespaced("PodDisruptionBudget", "poddisruptionbudgets", []string{"policy/v1"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Budgets })
	AutoscalerKind = namespaced("HorizontalPodAutoscaler", "horizontalpodautoscalers", autoscaling, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Autoscalers })
	DriverKind = clusterWide("CSIDriver", "csidrivers", []string{"storage.k8s.io/v1"}, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Drivers })
	ServiceAccountKind = namespaced("ServiceAccount", "serviceaccounts", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.ServiceAccounts })
	EventKind = namespaced("Event", "events", core, WorkloadReaderRole,
		func(i *Inventory) Collection { return &i.Events })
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
		BudgetKind, AutoscalerKind, DriverKind, ServiceAccountKind,
		ServingRuntimeKind, ClusterServingRuntimeKind, LLMConfigKind,
	}
)

// Kinds are those that a snapshot has, in its order. Events are not among them: they are many, and soon stale.
func (i *Inventory) Kinds() []*Kind {
	var controllers []*Kind
	for _, kind := range i.Registry.All() {
		if kind.Title != PodKind.Name && kind.Title != DaemonSetKind.Name {
			controllers = append(controllers, ControllerKind(kind))
		}
	}
	return slices.Concat(JobKinds, controllers, SpecKinds)
}

var podsFirst = slices.Concat([]*Kind{PodKind, EventKind}, SpecKinds, JobKinds)

// FindKind is nil for a kind that the check does not read, and for a controller other than a DaemonSet. An empty apiVersion matches any group.
func FindKind(apiVersion, name string) *Kind {
	for _, kind := range podsFirst {
		if kind.Name == name && (apiVersion == "" || kinds.GroupOf(apiVersion) == kind.Group()) {
			return kind
		}
	}
	return nil
}

// KindOf is FindKind, with the kinds of the registry.
func (i *Inventory) KindOf(apiVersion, name string) *Kind {
	if kind := FindKind(apiVersion, name); kind != nil {
		return kind
	}
	if kind := i.Registry.Find(apiVersion, name); kind != nil {
		return ControllerKind(kind)
	}
	return nil
}

// Title is how a reference names the kind.
func (k *Kind) Title() string {
	if k.controls != nil {
		return k.controls.Title
	}
	return k.Name
}

// Decode gives one object of the kind, which is not Pod.
func (k *Kind) Decode(object []byte) (Object, error) {
	list := new(Inventory).Filling(k)
	if err := list.Add(object); err != nil {
		return nil, DescribeDecodeError(err)
	}
	decoded := list.Sorted()[0]
	if fault := decoded.meta().Unreadable; fault != "" {
		return nil, errors.New(fault)
	}
	return decoded, nil
}

// Group is empty for the core group.
func (k *Kind) Group() string { return kinds.GroupOf(k.GroupVersions[0]) }

// ID is how kubectl and a snapshot's header name the kind.  The kinds of the first two roles go by their plural alone.
func (k *Kind) ID() string {
	if k.Role == WorkloadReaderRole && k.Group() != "" {
		return k.Plural + "." + k.Group()
	}
	return k.Plural
}

// MakesPods reports whether the kind is one of the registry's.
func (k *Kind) MakesPods() bool { return k.controls != nil }
