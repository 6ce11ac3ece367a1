// Package inventory holds the Kubernetes objects that the check reads, with a type for each kind, and turns them into nodes.
// It does no I/O: packages live and snapshot fill it.
package inventory

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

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
	DaemonSets       List[*DaemonSet]
	LocalQueues      List[*LocalQueue]
	ClusterQueues    List[*ClusterQueue]
	Flavors          List[*ResourceFlavor]
	Cohorts          List[*Cohort]
	VolcanoQueues    List[*VolcanoQueue]
	NodePools        List[*NodePool]
	Topologies       List[*Topology]
	NUMA             List[*NodeResourceTopology]
	KAIQueues        List[*KAIQueue]
	VolumeClaims     List[*VolumeClaim]
	Volumes          List[*Volume]
	StorageClasses   List[*StorageClass]
	ClaimTemplates   List[*ClaimTemplate]
	Runtimes         List[*TrainingRuntime]
	ClusterRuntimes  List[*TrainingRuntime]
	PodGroups        List[*PodGroup]
	Workloads        List[*Workload]
	Events           List[*Event]
	// Jobs has, as JSON, each object of a dump that holds a pod template. No snapshot keeps them.
	Jobs [][]byte
	// Replaced has the pods that a manifest takes the place of. They are in no other list.
	Replaced []*Pod
	// Excluded has the nodes that Exclude took out.
	Excluded []*Node
	// LacksPodLabels is set for a snapshot of 0.1.0, which does not say what spec a pod runs.
	LacksPodLabels bool
	// LacksPodTraits is set for one before 0.3.0, which has no labels, ports, volumes, affinity or conditions of pods.
	LacksPodTraits bool
	// Planned is set for a cluster that has no source at all.
	Planned bool

	// Saved is set for a dump or a snapshot.
	Saved bool
	// TakenAt is zero for a dump.
	TakenAt time.Time
}

// With names the kinds that have this coverage, as kubectl does.
func (i *Inventory) With(coverage Coverage) (plurals []string) {
	for _, kind := range Kinds {
		if kind.In(i).Coverage() == coverage {
			plurals = append(plurals, kind.ID())
		}
	}
	slices.Sort(plurals)
	return plurals
}

// ForEngine is the inventory as the fit check takes it.
func (i *Inventory) ForEngine() fit.Snapshot {
	source := fit.Snapshot{Nodes: i.NodesWithPods(), Caveats: i.caveats(), Incomplete: i.Pods.coverage == Denied}
	if i.Excluded != nil {
		source.Caveats = slices.Insert(source.Caveats, 0, i.moveDisplaced(source.Nodes))
	}
	return source
}

func (i *Inventory) caveats() []string {
	var caveats []string
	switch {
	case i.Planned:
		caveats = append(caveats, "The cluster is only planned, so no DaemonSet overhead was counted. Take it off the pool's allocatable.")
	case i.Pods.coverage == Denied:
		caveats = append(caveats, "The credentials may not list pods, so DaemonSet overhead and running jobs were not counted. "+
			"Grant the aiinfra-reader role to count them.")
	case i.Pods.coverage == NotGiven:
		caveats = append(caveats, "The dump has no pods, so DaemonSet overhead and running jobs were not counted. "+
			"`terraform-provider-aiinfra snapshot` saves them.")
	case i.Saved && i.TakenAt.IsZero() && !slices.ContainsFunc(i.Pods.Items, func(p *Pod) bool { return p.Permanent }):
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

// Exclude takes out the nodes that selector matches.
func (i *Inventory) Exclude(selector labels.Selector) {
	i.Excluded = []*Node{}
	i.Nodes.Items = slices.DeleteFunc(i.Nodes.Items, func(node *Node) bool {
		matches := selector.Matches(labels.Set(node.Labels))
		if matches {
			i.Excluded = append(i.Excluded, node)
		}
		return matches
	})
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

// MissingPodTraits is nil where the source shows what the running pods hold and repel.
// A source with no pods at all has a caveat of its own.
func (i *Inventory) MissingPodTraits() *reason.Gap {
	if i.LacksPodTraits && i.Pods.Len() > 0 {
		return &reason.Gap{Kinds: []string{"labels, ports, volumes or affinity of pods"}}
	}
	return nil
}

// Copy is an inventory that can be added to. The objects are shared.
func (i *Inventory) Copy() *Inventory {
	other := *i
	for _, kind := range podsFirst {
		kind.In(&other).detach()
	}
	return &other
}

// Replace takes out the pods that are picked, and lists them.
func (i *Inventory) Replace(picks func(*Pod) bool) {
	var kept []*Pod
	for _, pod := range i.Pods.Items {
		if picks(pod) {
			i.Replaced = append(i.Replaced, pod)
		} else {
			kept = append(kept, pod)
		}
	}
	i.Pods.Items = kept
}

// Has reports whether there is an object of a kind with that namespace and name.
func (i *Inventory) Has(kind *Kind, object Meta) bool {
	return slices.ContainsFunc(kind.In(i).Sorted(), func(other Object) bool { return other.meta().ID() == object.ID() })
}
