// Package inventory holds the Kubernetes objects that the check reads, with a type for each kind, and turns them into nodes.
// It does no I/O: packages live and snapshot fill it.
package inventory

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Inventory is a cluster's objects at one moment.
type Inventory struct {
	Nodes            NodeList
	Pods             PodList
	DeviceClasses    List[*DeviceClass]
	ResourceSlices   SliceList
	ResourceClaims   List[*ResourceClaim]
	DeviceTaintRules List[*DeviceTaintRule]
	Namespaces       List[*Namespace]
	Quotas           List[*ResourceQuota]
	LimitRanges      List[*LimitRange]
	RuntimeClasses   List[*RuntimeClass]
	PriorityClasses  List[*PriorityClass]

	LocalQueues            List[*LocalQueue]
	ClusterQueues          List[*ClusterQueue]
	Flavors                List[*ResourceFlavor]
	Cohorts                List[*Cohort]
	VolcanoQueues          List[*VolcanoQueue]
	NodePools              List[*NodePool]
	Topologies             List[*Topology]
	NUMA                   List[*NodeResourceTopology]
	KAIQueues              List[*KAIQueue]
	VolumeClaims           List[*VolumeClaim]
	Volumes                List[*Volume]
	StorageClasses         List[*StorageClass]
	ClaimTemplates         List[*ClaimTemplate]
	Runtimes               List[*TrainingRuntime]
	ClusterRuntimes        List[*TrainingRuntime]
	ServingRuntimes        List[*ServingRuntime]
	ClusterServingRuntimes List[*ServingRuntime]
	LLMConfigs             List[*LLMConfig]
	PodGroups              List[*PodGroup]
	Workloads              List[*Workload]
	Events                 List[*Event]
	Budgets                List[*DisruptionBudget]
	Autoscalers            List[*Autoscaler]
	ServiceAccounts        List[*ServiceAccount]
	Drivers                List[*CSIDriver]
	// controllers is by the title of their kind.
	controllers map[string]*ControllerList

	Registry kinds.Registry
	// Horizon says which pods still hold their room and their quota in the scenario Empty.
	Horizon fit.Horizon
	// Removed has the pods that edits have taken out, and RemovedNodes the nodes. A status still counts them.
	Removed      []Stop
	RemovedNodes []*Node

	// Lacks is what a saved file leaves out of each object.
	Lacks     []Detail
	hasOwners bool
	// Planned is set for a cluster that has no source at all.
	Planned bool

	// Saved is set for a dump or a snapshot.
	Saved bool
	// TakenAt is zero for a dump.
	TakenAt time.Time
}

// With names the kinds that have this coverage, as kubectl does.
func (i *Inventory) With(coverage Coverage) (plurals []string) {
	for _, kind := range i.Kinds() {
		if kind.In(i).Coverage() == coverage {
			plurals = append(plurals, kind.ID())
		}
	}
	slices.Sort(plurals)
	return plurals
}

// ForEngine is the inventory as the engine takes it.
func (i *Inventory) ForEngine() fit.Snapshot {
	return fit.Snapshot{Nodes: i.NodesWithPods(), Caveats: i.caveats(), UnreadPods: i.Refused(PodKind)}
}

func (i *Inventory) caveats() []string {
	var caveats []string
	switch {
	case i.Planned:
		caveats = append(caveats, "The cluster is only planned, so no DaemonSet overhead was counted. Take it off the pool's allocatable.")

	case i.Pods.coverage == NotGiven:
		caveats = append(caveats, "The dump has no pods, so DaemonSet overhead and running jobs were not counted. "+
			"`kubectl aiinfra snapshot` saves them.")
	case i.Saved && i.TakenAt.IsZero() && !i.hadSystemPods():
		caveats = append(caveats, "The dump has no DaemonSet pods. If it was saved without -A, their overhead was not counted.")
	}
	if i.DeviceClasses.coverage == Denied {
		caveats = append(caveats, "The credentials may not list DeviceClasses, so devices that only DRA serves were not seen.")
	}
	if i.Saved && !i.TakenAt.IsZero() {
		caveats = append(caveats, "These figures are from a snapshot taken at "+i.TakenAt.Format(time.RFC3339)+".")
	}
	return caveats
}

// Missing is nil where the source gave all these kinds.
func (i *Inventory) Missing(kinds ...*Kind) *reason.Gap {
	var gap reason.Gap
	var roles []string
	worst := NotGiven
	for _, kind := range kinds {
		coverage := kind.In(i).Coverage()
		if coverage != Given {
			gap.Kinds = append(gap.Kinds, kind.ID())
			worst = max(worst, coverage)
		}
		if coverage == Denied && !slices.Contains(roles, kind.Role) {
			roles = append(roles, kind.Role)
		}
	}
	switch {
	case gap.Kinds == nil:
		return nil
	case worst == Failed:
		gap.Why = reason.ReadFailed
	case worst == Denied:
		gap.Why = reason.Forbidden
		gap.Role = strings.Join(roles, " role and the ")
	case i.Planned:
		gap.Why = reason.OnlyPlanned
	}
	return &gap
}

// Detail is a part of some objects that a saved file may lack, in the words of a message.
type Detail string

// The details.
const (
	PodSpecLabels Detail = "spec labels of pods"
	PodExclusions Detail = "labels, ports, volumes or affinity of pods"
	PodTemplates  Detail = "selectors, tolerations or limits of running pods"
	ClaimRequests Detail = "requests of claims"
	VolumeDetails Detail = "bindings of volumes"
)

// MissingDetail is nil where the source has it.
func (i *Inventory) MissingDetail(detail Detail) *reason.Gap {
	if slices.Contains(i.Lacks, detail) {
		return &reason.Gap{Kinds: []string{string(detail)}}
	}
	return nil
}

// Copy shares the objects, and the lists until one is replaced.
func (i *Inventory) Copy() *Inventory {
	other := *i
	other.controllers = maps.Clone(i.controllers)
	return &other
}

// Under is a copy with another horizon.
func (i *Inventory) Under(horizon fit.Horizon) *Inventory {
	other := i.Copy()
	other.Horizon = horizon
	return other
}

// open is the list of a kind, as one that this inventory alone has.
func (i *Inventory) open(kind *Kind) Collection {
	if kind.controls != nil {
		if i.controllers == nil {
			i.controllers = map[string]*ControllerList{}
		}
		i.controllers[kind.controls.Title] = new(*i.controllersOf(kind.controls))
	}
	return kind.In(i)
}

// Filling is the list that a source adds a kind's objects to.
func (i *Inventory) Filling(kind *Kind) Collection {
	if kind.controls == nil || i.controllers[kind.controls.Title] != nil {
		return kind.In(i)
	}
	list := i.open(kind).(*ControllerList)
	list.keepsWhole = i.Saved
	return list
}

// Take replaces the objects of one kind with those of another inventory.
func (i *Inventory) Take(kind *Kind, from *Inventory) {
	reflect.ValueOf(i.open(kind)).Elem().Set(reflect.ValueOf(kind.In(from)).Elem())
}

// Refused is nil unless a live cluster was asked for one of these kinds, and did not give it.
// It is for kinds that nothing refers to, which a saved file need not have.
func (i *Inventory) Refused(kinds ...*Kind) *reason.Gap {
	return i.Missing(slices.DeleteFunc(slices.Clone(kinds), func(kind *Kind) bool { return kind.In(i).Coverage() == NotGiven })...)
}

// Keeping is a copy under the horizon JobsEnded, in which some more pods do not end.
func (i *Inventory) Keeping(isKept func(*Pod) bool) *Inventory {
	other := i.Under(fit.JobsEnded)
	for _, list := range []*List[*Pod]{&other.Pods.List, &other.Pods.Waiting} {
		list.Items = slices.Clone(list.Items)
		for n, pod := range list.Items {
			if pod.Lifetime == fit.UntilDone && isKept(pod) {
				list.Items[n] = new(*pod)
				list.Items[n].Lifetime = fit.Service
			}
		}
	}
	return other
}

// WithoutNominations is a copy in which the scheduler holds no room for some waiting pods.
func (i *Inventory) WithoutNominations(waiting []*Pod) *Inventory {
	own := map[reason.Ref]bool{}
	for _, pod := range waiting {
		own[pod.Ref()] = true
	}
	other := i.Copy()
	other.Pods.Items = slices.DeleteFunc(slices.Clone(i.Pods.Items), func(pod *Pod) bool { return pod.nominated && own[pod.Ref()] })
	return other
}

// hadSystemPods is about the source, so it counts those that a change has stopped.
func (i *Inventory) hadSystemPods() bool {
	isSystem := func(p *Pod) bool { return p.Lifetime == fit.System }
	return slices.ContainsFunc(i.Pods.Items, isSystem) || slices.ContainsFunc(i.Removed, func(s Stop) bool { return isSystem(s.Pod) })
}
