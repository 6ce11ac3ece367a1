package reason

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Obstacle is one thing that keeps a pod off some nodes. One of Key, Tie and Cause is set.
type Obstacle struct {
	Nodes []string
	// Key is a resource of which the nodes have at most Room.
	Key         string
	Asked, Room int64
	Constraint  *Constraint
	Cause       Cause
	// Holders are the pods that are in the way.
	Holders []string
}

// Describe is one line, with no full stop.
func (o Obstacle) Describe(v Voice) string {
	text := "on " + wording.Few(o.Nodes) + ", "
	switch {
	case o.Constraint != nil:
		text += o.Constraint.String()
	case o.Cause != nil:
		return strings.TrimSuffix(o.Cause.Words(v).Finding, ".")
	case o.Key == spec.Pods:
		text += "there is no room for more pods"
	case o.Asked == 0:
		text += "no card or zone has enough " + o.Key + " left"
	default:
		amounts := wording.Apart(o.Key, o.Asked, max(o.Room, 0))
		text += fmt.Sprintf("it needs %s of %s, and at most %s is left", amounts[0], o.Key, amounts[1])
	}
	if o.Holders != nil {
		text += ", beside " + wording.Few(o.Holders)
	}
	return text
}

func describeObstacles(v Voice, obstacles []Obstacle) (lines, fix string) {
	described := make([]string, len(obstacles))
	for i, obstacle := range obstacles {
		described[i] = obstacle.Describe(v)
		if obstacle.Constraint != nil {
			fix = cmp.Or(fix, obstacle.Constraint.fix(v))
		} else if obstacle.Cause != nil {
			fix = cmp.Or(fix, obstacle.Cause.Words(v).Fix)
		}
	}
	return wording.Indented(described), fix
}

// Stuck is a pod that has no node at the end of a run, or a node where it fails.
type Stuck struct {
	// Placed and Count are of its own set.
	Placed, Count int64
	Obstacles     []Obstacle
}

// NoRun is the end of the best run that was found, where none places every pod.
type NoRun struct{ Stuck }

func (c NoRun) Words(v Voice) Words {
	lines, fix := describeObstacles(v, c.Obstacles)
	if c.Count == 1 {
		return v.found("The pod has no node:\n%s", lines).fix(cmp.Or(fix, "Run fewer pods at once, make them smaller, or add nodes."))
	}
	return v.found("No order places every pod. One run places %d of these %d, and then the next has no node:\n%s", c.Placed, c.Count, lines).
		fix(cmp.Or(fix, "Run fewer pods at once, make them smaller, or add nodes."))
}

// DeadEnd is the end of a run that the scheduler may choose.
type DeadEnd struct{ Stuck }

func (c DeadEnd) Words(v Voice) Words {
	lines, fix := describeObstacles(v, c.Obstacles)
	return v.found("The pods can all be placed, but the scheduler may also reach a dead end, with %d of these %d running:\n%s", c.Placed, c.Count, lines).
		fix(cmp.Or(fix, "To rule the dead end out, you can taint the nodes that these pods need so that only they tolerate them, or submit these pods first."))
}

// ConstrainedCount is how many copies of a pod its constraints to other pods allow.
type ConstrainedCount struct{ Stuck }

func (c ConstrainedCount) Words(v Voice) Words {
	lines, fix := describeObstacles(v, c.Obstacles)
	return v.found("Once %s %s placed, the next has no node:\n%s", v.Pods(c.Placed), wording.Agree(c.Placed, "is", "are"), lines).fix(fix)
}

// ShortSum is pods that together ask for more of a resource than all their nodes have.
type ShortSum struct {
	Sets        []string
	Key         string
	Asked, Room int64
	Nodes       int
	Holders     []string
}

func (c ShortSum) Words(v Voice) Words {
	amounts := wording.Apart(c.Key, c.Asked, c.Room)
	words := v.found(
		"%s %s %s of %s, and the %s that they can use %s room for %s.",
		wording.Few(c.Sets),
		wording.Agree(len(c.Sets), "needs", "together need"),
		amounts[0],
		c.Key,
		wording.Counted(c.Nodes, "node"),
		wording.Agree(c.Nodes, "has", "have"),
		amounts[1],
	)
	if c.Holders != nil {
		words.Finding += " The rest is held by " + wording.Few(c.Holders) + "."
	}
	return words.fix("Run fewer pods at once, or add nodes.")
}

// OutOfSteps is a search that ended with no proof.
type OutOfSteps struct{ FoundPlacement bool }

func (c OutOfSteps) Words(v Voice) Words {
	if c.FoundPlacement {
		return v.found("A placement of every pod was found. The search ran out of steps before it could show whether every order ends in one.").
			fix("Check fewer jobs at once, or keep them apart with selectors.")
	}
	return v.found("The search ran out of steps. It found no placement of every pod, and no proof that there is none.").
		fix("Check fewer jobs at once.")
}

// DependsOnAdmission is jobs that a queue admits in only some orders.
type DependsOnAdmission struct{ Cause }

func (c DependsOnAdmission) Words(v Voice) Words {
	words := c.Cause.Words(v)
	words.Finding = "Whether the jobs run depends on the order in which their queue admits them. " + words.Finding
	return words
}

// NewNodes is what the jobs need beyond the nodes that exist.
type NewNodes struct {
	// ByPool is what an autoscaler has to add. IsPlanned is set where the change itself adds some more.
	ByPool    map[string]int64
	IsPlanned bool
}

func (c NewNodes) Words(v Voice) Words {
	var added []string
	for _, pool := range slices.Sorted(maps.Keys(c.ByPool)) {
		added = append(added, wording.Counted(c.ByPool[pool], "new node")+" of "+pool)
	}
	switch {
	case added != nil:
		return v.found("The nodes that exist do not hold these pods. They fit with %s, if the cloud has them to give. "+
			"Jobs will wait for the autoscaler.", wording.Listed(added))
	case c.IsPlanned:
		return v.found("That rests on the nodes that the change adds, and on the cloud having them to give.")
	}
	return v.found("In some orders a pod has to wait for the autoscaler, and for the cloud to have a node to give.")
}

// NeedsRepair is the nodes that would make up the rest. Each line names one, with what is wrong.
type NeedsRepair struct{ Nodes []string }

func (c NeedsRepair) Words(v Voice) Words {
	return v.found("The pods fit only with nodes or cards that are not healthy:\n%s", wording.Indented(c.Nodes)).
		fix("Repair or uncordon them; until then jobs will wait.")
}

// HeldByServices is room that no waiting gives back.
type HeldByServices struct{ Owners []string }

func (c HeldByServices) Words(v Voice) Words {
	owners := wording.Few(c.Owners)
	return v.found("The room is held by pods that do not end: those of the %s.", owners).fix("Scale those down, or add nodes.")
}
