package reason

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// TieKind is a kind of rule between pods.
type TieKind int

// The kinds of tie.
const (
	HostPort TieKind = iota
	Affinity
	AntiAffinity
	// OthersAntiAffinity is that of another pod, which selects this one.
	OthersAntiAffinity
	Spread
	OneNodeClaim
	OnePodClaim
	OneDomain
	OnEveryNode
)

// Tie is a rule between a pod and others.
type Tie struct {
	Kind TieKind
	// TopologyKey is the node label that it goes by, if any. Subject is a port, a claim or a label selector.
	TopologyKey, Subject string
	// IsUnlabelled is set where the nodes fail it because they lack that label.
	IsUnlabelled bool
}

func (t Tie) String() string {
	if t.IsUnlabelled {
		return "the node has no label " + t.TopologyKey + ", by which the pod is to be spread or kept with others"
	}
	switch t.Kind {
	case HostPort:
		return "the host port " + t.Subject + " is taken"
	case Affinity:
		return fmt.Sprintf("its podAffinity needs a pod with %s in the same %s", t.Subject, t.TopologyKey)
	case AntiAffinity:
		return fmt.Sprintf("its podAntiAffinity allows no pod with %s in the same %s", t.Subject, t.TopologyKey)
	case OthersAntiAffinity:
		return "another pod's podAntiAffinity keeps it out of the same " + t.TopologyKey
	case Spread:
		return fmt.Sprintf("its topologySpreadConstraints allow no more skew over %s, where a domain that holds no such pod counts too", t.TopologyKey)
	case OneNodeClaim:
		return fmt.Sprintf("the claim %s is ReadWriteOnce, and is in use on another node", t.Subject)
	case OnePodClaim:
		return fmt.Sprintf("the claim %s is ReadWriteOncePod, and is in use", t.Subject)
	case OneDomain:
		return "the pods must share one value of " + t.TopologyKey
	}
	return "the node has its pod of the DaemonSet"
}

func (t Tie) fix(v Voice) string {
	if t.IsUnlabelled {
		return "Correct the topology key, or label the nodes."
	}
	if v.Source != nil && v.Source.TiedBy != "" && (t.Kind == Affinity || t.Kind == AntiAffinity || t.Kind == OthersAntiAffinity) {
		return "The operator adds that rule for the annotation " + v.Source.TiedBy + ". Run fewer or smaller groups, or name another topology there."
	}
	return map[TieKind]string{
		HostPort:           "Drop the hostPort or hostNetwork, or run at most one such pod for each node.",
		Affinity:           "Select a domain that holds all the pods, or make the podAffinity preferred.",
		AntiAffinity:       "Run fewer pods, or make the podAntiAffinity preferred.",
		OthersAntiAffinity: "Change this pod's labels, or the other pod's podAntiAffinity.",
		Spread:             "Select only nodes that can hold the pod, raise maxSkew, or set whenUnsatisfiable to ScheduleAnyway.",
		OneNodeClaim:       "Use a ReadWriteMany or ReadOnlyMany claim, or give each pod its own.",
		OnePodClaim:        "Give each pod its own claim.",
		OneDomain:          "Select a domain that holds all the pods, or run fewer.",
	}[t.Kind]
}

// Obstacle is one thing that keeps a pod off some nodes. One of Key, Tie and Cause is set.
type Obstacle struct {
	Nodes []string
	// Key is a resource of which the nodes have at most Room.
	Key         string
	Asked, Room int64
	Tie         *Tie
	Cause       Cause
	// Holders are the pods that are in the way.
	Holders []string
}

// Describe is one line, with no full stop.
func (o Obstacle) Describe(v Voice) string {
	text := "on " + wording.Few(o.Nodes) + ", "
	switch {
	case o.Tie != nil:
		text += o.Tie.String()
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
		if described[i] = obstacle.Describe(v); obstacle.Tie != nil {
			fix = cmp.Or(fix, obstacle.Tie.fix(v))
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

// TiedCount is how many copies of a pod its ties to other pods allow.
type TiedCount struct{ Stuck }

func (c TiedCount) Words(v Voice) Words {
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
	words := v.found("%s %s %s of %s, and the %s that they can use %s room for %s.", wording.Few(c.Sets), wording.Agree(len(c.Sets), "needs", "together need"),
		amounts[0], c.Key, wording.Counted(c.Nodes, "node"), wording.Agree(c.Nodes, "has", "have"), amounts[1])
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
	return v.found("The search ran out of steps. It found no placement of every pod, and no proof that there is none.").fix("Check fewer jobs at once.")
}

// DependsOnAdmission is jobs that a queue admits in only some orders.
type DependsOnAdmission struct{ Cause }

func (c DependsOnAdmission) Words(v Voice) Words {
	words := c.Cause.Words(v)
	words.Finding = "Whether the jobs run depends on the order in which their queue admits them. " + words.Finding
	return words
}

// NewNodes is what the jobs need beyond the nodes that exist.
type NewNodes struct{ ByPool map[string]int64 }

func (c NewNodes) Words(v Voice) Words {
	var added []string
	for _, pool := range slices.Sorted(maps.Keys(c.ByPool)) {
		added = append(added, wording.Counted(c.ByPool[pool], "new node")+" of "+pool)
	}
	return v.found("The nodes that exist do not hold these pods. They fit with %s, if the cloud has them to give. Jobs will wait for the autoscaler.", wording.Listed(added))
}

// NeedsRepair is the nodes that would make up the rest. Each line names one, with what is wrong.
type NeedsRepair struct{ Nodes []string }

func (c NeedsRepair) Words(v Voice) Words {
	return v.found("The pods fit only with nodes or cards that are not healthy:\n%s", wording.Indented(c.Nodes)).
		fix("Repair or uncordon them; until then jobs will wait.")
}

// NoRoomToRoll is an update that has to start a pod before it may stop one.
type NoRoomToRoll struct{ Object Ref }

func (c NoRoomToRoll) Words(v Voice) Words {
	fix := "Set strategy.rollingUpdate.maxUnavailable to 1, or the strategy's type to Recreate."
	switch c.Object.Kind {
	case "RayService":
		fix = "Set upgradeStrategy.type to None, or keep room for a second cluster."
	case "LeaderWorkerSet", "DaemonSet":
		fix = "Set maxUnavailable to 1, and maxSurge to 0."
	}
	return v.found("An update of the %s has to start more pods before it may stop any, and there is no room for them. It would stall.", c.Object).fix(fix)
}

// PreemptionLeftOut is pods that may take the room of running ones.
type PreemptionLeftOut struct{ Class string }

func (c PreemptionLeftOut) Words(v Voice) Words {
	return v.found("Preemption is not counted. With the PriorityClass %s, the pods may take the room of running pods of a lower priority.", c.Class)
}

// UnknownKind is an object that seems to make pods, of a kind whose pods the check cannot work out.
type UnknownKind struct {
	Object     Ref
	APIVersion string
}

func (c UnknownKind) Words(v Voice) Words {
	return v.found("The %s (%s) holds a pod template or asks for resources, and this release does not know which pods that kind makes. They were not counted.", c.Object, c.APIVersion)
}

// UnknownField is one that Kubernetes would refuse or ignore, where it bears on placement.
type UnknownField struct{ Path, Meant string }

func (c UnknownField) Words(v Voice) Words {
	return v.found("The field %s is not one that Kubernetes knows there, so it was left out.", c.Path).fix(v.Say("Did you mean %s?", c.Meant))
}

// SpecLabelMisplaced is the spec's label on an object, and on none of its pod templates.
type SpecLabelMisplaced struct{ Object Ref }

func (c SpecLabelMisplaced) Words(v Voice) Words {
	return v.found("The label %s is on the %s itself, where it gives no pod a size.", spec.NameLabel, c.Object).fix("Move it to the pod template's labels.")
}

// DefinedTwice is an object whose name an earlier one of the manifests has too.
type DefinedTwice struct {
	Object  Ref
	Earlier Source
}

func (c DefinedTwice) Words(v Voice) Words {
	return v.found("The %s is also at %s:%d. That one was not counted, since this one replaces it.", c.Object, c.Earlier.File, c.Earlier.Line).
		fix("If both are to run, rename one.")
}

// Gated is a template whose pods no scheduler sees until a gate is taken off.
type Gated struct{ Gate string }

func (c Gated) Words(v Voice) Words {
	return v.found("The scheduling gate %s holds each pod until something takes it off. The check counts as if that had happened.", c.Gate)
}

// SpecNotOffered is a template whose label names a spec that the cluster does not give.
type SpecNotOffered struct {
	Name    string
	Offered []string
}

func (c SpecNotOffered) Words(v Voice) Words {
	if c.Offered == nil {
		return v.found("The label %s names the spec %s, and there is no catalog to read it from, so its size was not counted.", spec.NameLabel, c.Name).
			fix("Give the catalog, with --catalog or the argument catalog.")
	}
	return v.found("The spec %s is not offered on this cluster, or is disabled. %s", c.Name, wording.Nearest(c.Name, c.Offered)).fix("Name one that is.")
}

// Invalid is an object that the API server or its operator would refuse.
type Invalid struct {
	Object Ref
	Fault  string
}

func (c Invalid) Words(v Voice) Words {
	return v.found("The %s would be refused: %s.", c.Object, c.Fault)
}

// MayGrow is an object that can run more pods than it starts with.
type MayGrow struct {
	Object  Ref
	Setting string
}

func (c MayGrow) Words(v Voice) Words {
	return v.found("Under %s, the %s may later run more pods than were counted.", c.Setting, c.Object)
}

// OperatorSetting is a queue that takes effect only if the job's operator is set up for it.
type OperatorSetting struct {
	Object       Ref
	Queue, Needs string
}

func (c OperatorSetting) Words(v Voice) Words {
	return v.found("The queue %s of the %s was counted. It takes effect only with %s.", c.Queue, c.Object, c.Needs)
}

// TopologyOnNoNode is an anti-affinity that keeps no pods apart.
type TopologyOnNoNode struct{ Key string }

func (c TopologyOnNoNode) Words(v Voice) Words {
	return v.found("No node has the label %s, so the podAntiAffinity keeps no pods apart.", c.Key).fix("Correct its topologyKey.")
}

// LabelVaries is a selector on a label that differs from pod to pod of one set.
type LabelVaries struct{ Key string }

func (c LabelVaries) Words(v Voice) Words {
	return v.found("A rule between pods selects by the label %s, which differs from pod to pod. Which pods it selects was not worked out.", c.Key)
}
