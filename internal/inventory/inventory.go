// Package inventory holds the Kubernetes objects that the check reads, with a type for each kind, and turns them into nodes.
// It does no I/O: packages live and snapshot fill it.
package inventory

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"slices"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Inventory is a cluster's objects at one moment.
type Inventory struct {
	Nodes            NodeList
	Pods             PodList
	DeviceClasses    List[DeviceClass]
	ResourceSlices   SliceList
	ResourceClaims   List[ResourceClaim]
	DeviceTaintRules List[DeviceTaintRule]
	Namespaces       List[Namespace]
	Quotas           List[ResourceQuota]
	LimitRanges      List[LimitRange]
	RuntimeClasses   List[RuntimeClass]
	PriorityClasses  List[PriorityClass]
	DaemonSets       List[DaemonSet]
	LocalQueues      List[LocalQueue]
	ClusterQueues    List[ClusterQueue]
	Flavors          List[ResourceFlavor]
	Cohorts          List[Cohort]
	VolcanoQueues    List[VolcanoQueue]
	NodePools        List[NodePool]
	Jobs             List[Job]
	// Excluded has the nodes that Exclude took out.
	Excluded []Node
	// LacksPodLabels is set for a snapshot of 0.1.0, which does not say what spec a pod runs.
	LacksPodLabels bool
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
			plurals = append(plurals, kind.Plural)
		}
	}
	slices.Sort(plurals)
	return plurals
}

// Source is the inventory as the fit check takes it.
func (i *Inventory) Source() fit.Source {
	return fit.Source{Nodes: i.NodesWithPods(), Caveats: i.caveats(), Incomplete: i.Pods.coverage == Denied}
}

func (i *Inventory) caveats() []string {
	var caveats []string
	if i.Excluded != nil {
		caveats = append(caveats, fmt.Sprintf("exclude_nodes leaves out %s.", wording.Counted(len(i.Excluded), "node")))
	}
	switch {
	case i.Planned:
		caveats = append(caveats, "The cluster is only planned, so no DaemonSet overhead was counted. Take it off the pool's allocatable.")
	case i.Pods.coverage == Denied:
		caveats = append(caveats, "The credentials may not list pods, so DaemonSet overhead and running jobs were not counted. "+
			"Grant the aiinfra-reader role to count them.")
	case i.Pods.coverage == NotGiven:
		caveats = append(caveats, "The dump has no pods, so DaemonSet overhead and running jobs were not counted. "+
			"`terraform-provider-aiinfra snapshot` saves them.")
	case i.Saved && i.TakenAt.IsZero() && !slices.ContainsFunc(i.Pods.Items, func(p Pod) bool { return p.Permanent }):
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
	i.Excluded = []Node{}
	i.Nodes.Items = slices.DeleteFunc(i.Nodes.Items, func(node Node) bool {
		matches := selector.Matches(labels.Set(node.Labels))
		if matches {
			i.Excluded = append(i.Excluded, node)
		}
		return matches
	})
}

// Missing is nil where the source gave all these kinds.
func (i *Inventory) Missing(kinds ...*Kind) *fit.Gap {
	var plurals []string
	worst := NotGiven
	for _, kind := range kinds {
		if coverage := kind.In(i).Coverage(); coverage != Given {
			plurals, worst = append(plurals, kind.Plural), max(worst, coverage)
		}
	}
	switch listed := wording.Listed(plurals); {
	case plurals == nil:
		return nil
	case worst == Failed:
		return &fit.Gap{Failed: true, Text: "The API server failed to list " + listed + ". Try again when it and its webhooks are healthy."}
	case worst == Denied:
		return &fit.Gap{Text: "The credentials may not list " + listed + ". Grant them the " + PathReaderRole + " role."}
	case i.Planned:
		return &fit.Gap{Text: "The cluster is only planned, so it has no " + listed + " to read."}
	default:
		return &fit.Gap{Text: "The saved file has no " + listed + ". Save a new one with `terraform-provider-aiinfra snapshot`."}
	}
}
