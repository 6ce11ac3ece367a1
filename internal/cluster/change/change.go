// Package change works out what a cluster is left with once manifests, a plan or a drain have been applied to it:
// which objects it then has, which pods were stopped, and which are still to be placed. It judges nothing.
package change

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Change is what some inputs would do to a cluster.
type Change struct {
	Edits     []inventory.Edit
	Workloads []Workload
	// Recreated has the deletions of objects that Workloads make again. They come first.
	Recreated []inventory.Edit
	// Choices are edits of which only some will happen.
	Choices []Choice
	// PoolsBefore and PoolsAfter are the pools that a plan shows.
	PoolsBefore, PoolsAfter []fit.Pool
	// Outages has the causes that take a pool away before its new nodes come.
	Outages []string

	IsOfPlan bool
	// Ignored names what was passed over on request.
	Ignored []string
	// Summaries says in a few words what a cause does, where its name does not show that.
	Summaries map[string]string
	// Findings are about the change as a whole.
	fit.Findings
}

// Plus is the change, and then another.
func (c Change) Plus(next Change) Change {
	sum := Change{
		Edits:       slices.Concat(c.Edits, next.Edits),
		Workloads:   slices.Concat(c.Workloads, next.Workloads),
		Recreated:   slices.Concat(c.Recreated, next.Recreated),
		Choices:     slices.Concat(c.Choices, next.Choices),
		PoolsBefore: slices.Concat(c.PoolsBefore, next.PoolsBefore),
		PoolsAfter:  slices.Concat(c.PoolsAfter, next.PoolsAfter),
		Summaries:   labels.Merge(c.Summaries, next.Summaries),
		Ignored:     slices.Concat(c.Ignored, next.Ignored),
		Outages:     slices.Concat(c.Outages, next.Outages),
		IsOfPlan:    c.IsOfPlan || next.IsOfPlan,
	}
	sum.Include(c.Findings)
	sum.Include(next.Findings)
	return sum
}

// Workload is Count copies of some objects.
type Workload struct {
	// Name is empty for objects that make no pods.
	Name    string
	Count   int64
	Objects []*manifest.Object
	// Namespace serves where an object names none.
	Namespace string
}

// WorkloadsOf names each object that makes pods kind/name. The rest are in one workload with no name.
// Of two objects that are the same, the later counts, as it would once both were applied.
func WorkloadsOf(objects []*manifest.Object, namespace string) []Workload {
	workloads := []Workload{{Namespace: namespace}}
	byRef, taken := map[reason.Ref]int{}, map[string]int{}
	for _, object := range objects {
		ref := object.Ref(namespace)
		if !object.MayMakePods() {
			workloads[0].Objects = append(workloads[0].Objects, object)
			continue
		}
		if i, isRepeated := byRef[ref]; isRepeated && object.Metadata.Name != "" {
			workloads[i].Objects[0] = object.InPlaceOf(workloads[i].Objects[0])
			continue
		}
		name := strings.ToLower(ref.Kind) + "/" + ref.Name
		taken[name]++
		if taken[name] > 1 {
			name += fmt.Sprintf(" (%d)", taken[name])
		}
		byRef[ref] = len(workloads)
		workloads = append(workloads, Workload{Name: name, Count: 1, Namespace: namespace, Objects: []*manifest.Object{object}})
	}
	return workloads
}
