package change

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// An Input is a flag, a file or an argument. Which edits it makes can depend on the cluster.
type Input func(*inventory.Inventory) (Change, error)

// Of is the sum of some inputs.
func Of(objects *inventory.Inventory, inputs []Input) (sum Change, err error) {
	for _, input := range inputs {
		next, err := input(objects)
		if err != nil {
			return sum, err
		}
		sum = sum.Plus(next)
	}
	return sum, nil
}

// AsInput is for a change that is the same on any cluster.
func (c Change) AsInput() Input {
	return func(*inventory.Inventory) (Change, error) { return c, nil }
}

// OnNodes is Drain or Lose, for names with commas between them or for a label selector. source is the flag or the argument.
func OnNodes(do func([]*inventory.Node, string) Change, source, selection string) Input {
	return func(objects *inventory.Inventory) (Change, error) {
		nodes, err := objects.SelectNodes(selection)
		if err != nil {
			return Change{}, fmt.Errorf("%s: %w", source, err)
		}
		return do(nodes, source+" "+selection), nil
	}
}

// Excluding is exclude_nodes. It only warns where it matches nothing, since that is so once the nodes have really gone.
func Excluding(selector labels.Selector) Input {
	return func(objects *inventory.Inventory) (excluded Change, _ error) {
		if nodes := objects.NodesMatching(selector); nodes != nil {
			return Lose(nodes, "exclude_nodes"), nil
		}
		excluded.Note(fit.AsWarning, reason.Remark{
			Finding: fmt.Sprintf("exclude_nodes is %q, which matches no node.", selector),
			Fix:     "Correct it, or remove it if the nodes are gone.",
		})
		return excluded, nil
	}
}

// Drain cordons some nodes, and evicts their pods.
func Drain(nodes []*inventory.Node, cause string) Change {
	drain := Change{Summaries: map[string]string{cause: describeNodes(nodes, "drained")}}
	for _, node := range nodes {
		drain.Edits = append(drain.Edits, inventory.Drain(node, cause))
	}
	return drain
}

// Lose takes some nodes away at once.
func Lose(nodes []*inventory.Node, cause string) Change {
	loss := Change{Summaries: map[string]string{cause: describeNodes(nodes, "lost")}}
	for _, node := range nodes {
		loss.Edits = append(loss.Edits, inventory.Delete(inventory.NodeKind, node, cause))
	}
	return loss
}

func describeNodes(nodes []*inventory.Node, fate string) string {
	return wording.Counted(len(nodes), "node") + wording.Agree(len(nodes), " is ", " are ") + fate
}

// Ignoring passes over the objects of some kinds, each as Kind or Kind.group.
func (c Change) Ignoring(kinds []string) Change {
	c.Workloads = slices.Clone(c.Workloads)
	for i, workload := range c.Workloads {
		c.Workloads[i].Objects = slices.DeleteFunc(slices.Clone(workload.Objects), func(object *manifest.Object) bool {
			isIgnored := slices.ContainsFunc(kinds, object.Is)
			if isIgnored {
				c.Ignored = append(slices.Clip(c.Ignored), object.Kind+"/"+object.Name())
			}
			return isIgnored
		})
		if len(c.Workloads[i].Objects) == 0 {
			c.Workloads[i].Name = ""
		}
	}
	return c
}

// HasNothingToCheck is for manifests all of whose objects bear on no pod, with no other input beside them.
func (c Change) HasNothingToCheck() bool {
	var objects []*manifest.Object
	for _, workload := range c.Workloads {
		objects = append(objects, workload.Objects...)
	}
	isChecked := func(object *manifest.Object) bool { return !object.IsPassedOver() }
	return objects != nil && !slices.ContainsFunc(objects, isChecked) && c.Edits == nil && c.Ignored == nil && !c.IsOfPlan
}
