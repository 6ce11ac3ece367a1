package reason

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Line is what one line of a quota or a queue leaves, beside what is asked of it.
type Line struct {
	// Name is what the object calls the resource, and Key what a pod does. Setting is what to raise for more.
	Name, Key, Setting string
	// Asked is by one pod in an Allowance, and by all of them in an OverBudget.
	Asked, Room, RoomNow int64
}

// Pods is how many the line lets through with no jobs running.
func (l Line) Pods() int64 { return max(l.Room, 0) / l.Asked }

func (l Line) podsNow() int64 { return max(l.RoomNow, 0) / l.Asked }

func (l Line) amount(amount int64) string { return wording.Exactly(l.Key, max(amount, 0)) }

// Allowance is how many pods of one size an object lets through. It has at least one line.
type Allowance struct {
	Object  Ref
	Lines   []Line
	Wanted  int64
	Assumes Assumption
}

// Binding lists the lines that let too few pods through, or else the tightest one.
func (c Allowance) Binding() []Line {
	sorted := slices.SortedStableFunc(slices.Values(c.Lines), func(a, b Line) int { return cmp.Compare(a.Pods(), b.Pods()) })
	short := slices.IndexFunc(sorted, func(line Line) bool { return line.Pods() >= c.Wanted })
	if short < 0 {
		return sorted
	}
	return sorted[:max(short, 1)]
}

func (c Allowance) Words(v Voice) Words {
	binding := c.Binding()
	var amounts, fixes []string
	for _, line := range binding {
		amounts = append(amounts, fmt.Sprintf("%s of %s, and one pod takes %s", line.amount(line.Room), line.Name, line.amount(line.Asked)))
		if line.Pods() < c.Wanted {
			fixes = append(fixes, line.Setting+" by "+line.amount(spec.Times(line.Asked, c.Wanted)-line.Room))
		}
	}
	words := v.found("The %s admits %s: it has room for %s.", c.Object, v.Pods(binding[0].Pods()), strings.Join(amounts, "; and for "))
	if fixes != nil {
		return words.fix(v.Say("To admit the {spec} as it is, raise %s.", wording.Listed(fixes))).assuming(v, c.Assumes)
	}
	now := slices.MinFunc(c.Lines, func(a, b Line) int { return cmp.Compare(a.podsNow(), b.podsNow()) })
	if now.podsNow() < binding[0].Pods() {
		words.Finding += fmt.Sprintf(" Running jobs leave %s of %s now.", now.amount(now.RoomNow), now.Name)
	}
	return words
}

// OverBudget is pods of several sets that together ask more of a quota or a queue than it has.
type OverBudget struct {
	Object Ref
	Line   Line
	Jobs   []string
	// IsNow is set where the room is what running jobs leave.
	IsNow   bool
	Assumes Assumption
}

func (c OverBudget) Words(v Voice) Words {
	line, has := c.Line, "has room for"
	if c.IsNow {
		has = "has, beside the jobs that run, room for"
	}
	return v.found("The %s %s %s of %s, and %s %s for %s.", c.Object, has, line.amount(line.Room), line.Name,
		wording.Few(c.Jobs), wording.Agree(len(c.Jobs), "asks", "together ask"), line.amount(line.Asked)).
		fix(v.Say("Submit less at once, or raise %s by %s.", line.Setting, line.amount(line.Asked-line.Room))).assuming(v, c.Assumes)
}

// Closed is a queue that admits nothing until someone opens it.
type Closed struct {
	Object Ref
	// StopPolicy is Kueue's. Otherwise State is what the queue says of itself.
	StopPolicy, State string
}

func (c Closed) Words(v Voice) Words {
	switch {
	case c.StopPolicy != "":
		return v.found("The %s has the stopPolicy %s, so it admits nothing.", c.Object, c.StopPolicy).fix("Set it to None.")
	case c.Object.Kind == "ClusterQueue":
		return v.found("The %s is not active (%s), so it admits nothing.", c.Object, c.State).
			fix(v.Say("See `kubectl describe clusterqueue %s`.", c.Object.Name))
	case c.Object.Kind == "Volcano queue":
		return v.found("The %s is %s, so it starts no pod.", c.Object, c.State).
			fix(v.Say("Open it with `vcctl queue operate -a open -n %s`.", c.Object.Name))
	}
	return v.found("The %s is closed, so it starts no job.", c.Object).fix("Open it in the console.")
}

// NotALeaf is a queue that has children, and so takes no jobs.
type NotALeaf struct {
	Object   Ref
	Children []string
	Assumes  Assumption
}

func (c NotALeaf) Words(v Voice) Words {
	return v.found("The %s is the parent of %s, and only a queue with no children runs jobs.", c.Object, wording.Few(c.Children)).
		fix("Name one of those.").assuming(v, c.Assumes)
}

// ParentLoop is cohorts or queues that are their own ancestors.
type ParentLoop struct {
	Object Ref
	Names  []string
}

func (c ParentLoop) Words(v Voice) Words {
	return v.found("The quota of the %s was not checked: its ancestors %s are in a loop, and nothing is admitted from one.", c.Object, wording.Listed(c.Names)).
		fix("Take the parent off one of them.")
}

// OtherScheduler is a queue that is named by a pod which its scheduler does not place.
type OtherScheduler struct {
	Object          Ref
	Scheduler, Owns string
}

func (c OtherScheduler) Words(v Voice) Words {
	return v.found("The %s was not checked: {scheduler_name} is %s, and a queue holds only the pods that %s places.",
		c.Object, cmp.Or(c.Scheduler, "not set"), c.Owns)
}

// NoQueuesSeen is a pod for a scheduler of whose queues the source shows none.
type NoQueuesSeen struct {
	Scheduler, Product string
	Gap                *Gap
}

func (c NoQueuesSeen) Words(v Voice) Words {
	return v.found("The pod is for the scheduler %s, and no %s queue was seen.", c.Scheduler, c.Product).
		fix(cmp.Or(c.Gap.String(), "Check that "+c.Product+" is installed."))
}

// NamespaceQueueIgnored is Volcano's annotation on a namespace.
type NamespaceQueueIgnored struct{ Namespace, Queue string }

func (c NamespaceQueueIgnored) Words(v Voice) Words {
	return v.found("The namespace %s names the Volcano queue %s. That takes effect only with the webhook /podgroups/mutate, which "+
		"Volcano leaves out since v1.12, so the queue default was checked.", c.Namespace, c.Queue).fix(v.Say("Set {volcano_queue} to be sure."))
}

// LocalQueuesLeftOut is a namespace with queues that the pod does not use.
type LocalQueuesLeftOut struct{ Namespace string }

func (c LocalQueuesLeftOut) Words(v Voice) Words {
	return v.found("The namespace %s has LocalQueues, which were not checked.", c.Namespace).
		fix(v.Say("Set {kueue_queue} if jobs will use one."))
}

// TakesDefaultQueue is a job that names none.
type TakesDefaultQueue struct{ Object Ref }

func (c TakesDefaultQueue) Words(v Voice) Words {
	return v.found("A job that names no queue takes the %s.", c.Object)
}

// NamespaceNotAdmitted is a ClusterQueue's namespaceSelector. Selector is empty where it has none.
type NamespaceNotAdmitted struct {
	Object              Ref
	Namespace, Selector string
}

func (c NamespaceNotAdmitted) Words(v Voice) Words {
	if c.Selector == "" {
		return v.found("The %s has no namespaceSelector, so it admits from no namespace.", c.Object).fix("Set it to {} for all.")
	}
	return v.found("The %s admits only from namespaces with %s, and %s is not one.", c.Object, c.Selector, c.Namespace).
		fix("Label it, or widen the namespaceSelector.")
}

// NotCovered is resources that a ClusterQueue has no quota for.
type NotCovered struct {
	Object Ref
	Keys   []string
}

func (c NotCovered) Words(v Voice) Words {
	return v.found("The %s does not cover %s, so it never admits a pod that asks for it.", c.Object, wording.Listed(c.Keys)).
		fix("Add it to the coveredResources of a resource group, with a quota.").assuming(v, AssumesKueueDefaults)
}

// PassedOver is a flavor that Kueue would not give the pod, for one of these causes.
type PassedOver struct {
	Flavor string
	Taint  *corev1.Taint
	Labels map[string]string
	// Level is the one of a topology that the pod asks for. Topology is the flavor's, which the pod does not ask for.
	Level, Topology string
}

func (p PassedOver) String() string {
	switch {
	case p.Taint != nil:
		return p.Flavor + " has the taint " + p.Taint.ToString()
	case p.Level != "":
		return p.Flavor + " has no topology with the level " + p.Level
	case p.Topology != "":
		return p.Flavor + " has the topology " + p.Topology + ", and the pod asks for none"
	case p.Labels == nil:
		return p.Flavor + " has no topology, and the pod asks for one"
	}
	return fmt.Sprintf("%s has the labels %s, which the pod does not select", p.Flavor, labels.Set(p.Labels))
}

// NoFlavor is a resource group none of whose flavors suits the pod.
type NoFlavor struct {
	Object  Ref
	Keys    []string
	Flavors []PassedOver
}

func (c NoFlavor) Words(v Voice) Words {
	lines := make([]string, len(c.Flavors))
	for i, flavor := range c.Flavors {
		lines[i] = flavor.String()
	}
	return v.found("The %s has no flavor of %s for this pod:\n%s", c.Object, wording.Listed(c.Keys), wording.Indented(lines)).
		fix(v.Say("Change what the {spec} tolerates or selects, or add a flavor."))
}

// AdmissionChecks can hold a job back on grounds that no queue shows.
type AdmissionChecks struct {
	Object Ref
	Names  []string
}

func (c AdmissionChecks) Words(v Voice) Words {
	return v.found(
		"The %s has the admission %s %s, which can still hold a job back.",
		c.Object,
		wording.Agree(len(c.Names), "check", "checks"),
		wording.Listed(c.Names),
	)
}

// FlavorQuotas is what each flavor of a resource group admits.
type FlavorQuotas struct {
	Flavors  []Allowance
	Admitted int64
	// Best is the flavor that admits most, with what is wanted of it.
	Best Allowance
}

func (c FlavorQuotas) Words(v Voice) Words {
	var each []string
	for _, flavor := range c.Flavors {
		tightest := flavor.Binding()[0]
		each = append(each, fmt.Sprintf("%d by %s of %s", tightest.Pods(), tightest.amount(tightest.Room), tightest.Name))
	}
	return v.found("The %s admits %s. A job takes all of a resource from one flavor:\n%s", c.Best.Object, v.Pods(c.Admitted), wording.Indented(each)).
		fix(c.Best.Words(v).Fix)
}

// Route is the flavors that one pod gets, with the pods that have quota there and those that its nodes hold.
type Route struct {
	Flavors     []string
	Quota, Held int64
}

func (r Route) String() string {
	return wording.Agree(len(r.Flavors), "flavor ", "flavors ") + wording.Listed(r.Flavors)
}

// QuotaAndNodes is the separate jobs that have both, at worst and at best.
type QuotaAndNodes struct {
	Object     Ref
	Routes     []Route
	Sure, Most int64
}

func (c QuotaAndNodes) Words(v Voice) Words {
	var each []string
	for _, route := range c.Routes {
		each = append(each, fmt.Sprintf("the %s has quota for %d, and usable nodes for %d", route, route.Quota, route.Held))
	}
	words := v.found("In the %s, %s have both quota and a node:\n%s", c.Object, v.Pods(c.Sure), wording.Indented(each))
	if c.Sure < c.Most {
		words.Finding += fmt.Sprintf("The flavors share nodes. Up to %d may run, depending on where the scheduler puts each pod.", c.Most)
		return words.fix("Give each flavor nodeLabels that no other flavor's nodes have.")
	}
	return words.fix("Match each flavor's quota to its nodes.")
}

// FlavorLacksNodes is jobs that Kueue sends to a flavor whose nodes cannot hold them. Route is zero where several share too few.
type FlavorLacksNodes struct {
	Object      Ref
	Route       Route
	IsOneJob    bool
	TopologyKey string
}

func (c FlavorLacksNodes) Words(v Voice) Words {
	words := v.found(
		"Kueue fills the flavors of the %s in order, and looks at no node. It would send %s to the %s, whose usable nodes hold %d, so a job would stay Pending.",
		c.Object,
		wording.Counted(c.Route.Quota, "job"),
		c.Route,
		c.Route.Held,
	)
	if c.IsOneJob {
		words = v.found(
			"Kueue gives the job the first flavor of the %s that has quota, and looks at no node. That is the %s, whose usable nodes hold %d%s.",
			c.Object,
			c.Route,
			c.Route.Held,
			inOneDomain(c.TopologyKey),
		)
	} else if c.Route.Flavors == nil {
		words = v.found(
			"Kueue fills the flavors of the %s in order, and the first ones share nodes, of which a job may find none left.",
			c.Object,
		)
	}
	return words.fix(
		v.Say(
			"Lower that flavor's quota to what its nodes hold, correct its nodeLabels, or give the {spec} a {node_selector} that passes it over.",
		),
	)
}

func inOneDomain(key string) string {
	if key == "" {
		return ""
	}
	return " in one domain"
}

// OneFlavor is the most pods of one job that any flavor has both quota and nodes for.
type OneFlavor struct {
	Object      Ref
	Pods        int64
	TopologyKey string
}

func (c OneFlavor) Words(v Voice) Words {
	return v.found("One job takes one flavor of the %s. The best has both quota and nodes%s for %s.", c.Object, inOneDomain(c.TopologyKey), v.Pods(c.Pods)).
		fix(v.Say("Lower {min_instances}, or raise the quota of a flavor that has the nodes."))
}

// OnlyAcrossFlavors is separate jobs that would not fit as one.
type OnlyAcrossFlavors struct {
	Object Ref
	Jobs   int64
}

func (c OnlyAcrossFlavors) Words(v Voice) Words {
	return v.found(
		"%d separate jobs fit only across several flavors of the %s. One job of %[1]d pods would not: it takes one flavor.",
		c.Jobs,
		c.Object,
	)
}

// GangTooSmall is a PodGroup that waits for more pods than there are.
type GangTooSmall struct {
	Object          Ref
	MinMember, Pods int64
}

func (c GangTooSmall) Words(v Voice) Words {
	return v.found("The %s starts no pod until it has %d, and it has %d.", c.Object, c.MinMember, c.Pods).
		fix("Lower its minMember, or find out why the other pods are not made.")
}

// BeyondShare is pods that ask for more than their queue's share by weight.
type BeyondShare struct {
	Object Ref
	Key    string
	Share  int64
	Rivals []string
}

func (c BeyondShare) Words(v Voice) Words {
	return v.found("While pods wait in %s, the share by weight of the %s is %s of %s, and its pods ask for more. "+
		"Volcano starts no pod past that share, even on idle nodes.", wording.Few(c.Rivals), c.Object, wording.Exactly(c.Key, c.Share), c.Key).
		fix("Raise the weight of one queue, or submit the jobs one after the other.").assuming(v, AssumesVolcanoProportion)
}

// BehindInQueue is a job that has quota, in a queue that takes none out of turn.
type BehindInQueue struct{ Queue, Ahead Ref }

func (c BehindInQueue) Words(v Voice) Words {
	return v.found("The %s is StrictFIFO, so it admits nothing before the %s, which still waits.", c.Queue, c.Ahead).
		fix("See why that waits, or set the queue's queueingStrategy to BestEffortFIFO.")
}
