// Package inventory holds the Kubernetes objects that the check reads, with a type for each kind, and turns them into nodes.
// It does no I/O: packages live and snapshot fill it.
package inventory

import (
	"slices"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
)

// Inventory is a cluster's objects at one moment.
type Inventory struct {
	Nodes         List[Node]
	Pods          PodList
	DeviceClasses List[DeviceClass]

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
	switch {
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
