package reason

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// AddsSelector is an object that gives the pod a node selector.
type AddsSelector struct {
	Object   Ref
	Selector map[string]string
	Assumes  Assumption
}

func (c AddsSelector) Words(v Voice) Words {
	return v.found("The %s adds the node selector %s.", c.Object, labels.Set(c.Selector)).assuming(v, c.Assumes)
}

// SelectorConflict is an object that selects another value of a label than the pod does.
type SelectorConflict struct {
	Object           Ref
	Key, Theirs, Own string
	Assumes          Assumption
}

func (c SelectorConflict) Words(v Voice) Words {
	return v.found("The %s selects nodes with %s=%s, and refuses a pod that selects %[2]s=%[4]s.", c.Object, c.Key, c.Theirs, c.Own).
		fix(v.Say("Drop it from {node_selector}, or use another %s.", c.Object.Kind)).assuming(v, c.Assumes)
}

// AddsOverhead is a RuntimeClass that has one.
type AddsOverhead struct {
	Object  Ref
	Amounts spec.Amounts
}

func (c AddsOverhead) Words(v Voice) Words {
	return v.found("The %s adds an overhead of %s.", c.Object, wording.Amounts(c.Amounts))
}

// SidecarOverhead is the cluster's pod_overhead.
type SidecarOverhead struct{ Amounts spec.Amounts }

func (c SidecarOverhead) Words(v Voice) Words {
	return v.found("The cluster's pod_overhead adds %s to each pod.", wording.Amounts(c.Amounts))
}

// TolerationsLeftOut is a namespace with annotations for PodTolerationRestriction.
type TolerationsLeftOut struct{ Namespace string }

func (c TolerationsLeftOut) Words(v Voice) Words {
	return v.found("The namespace %s has annotations for tolerations. They were left out, because their "+
		"admission plugin is off by default; {dry_run} would show whether it runs.", c.Namespace)
}

// StepsLeftOut is kinds of object that a check with no namespace cannot see.
type StepsLeftOut struct{ Kinds string }

func (c StepsLeftOut) Words(v Voice) Words {
	return v.found("The cluster has %s, which were not checked.", c.Kinds).fix("Set namespaces to those that will run the spec.")
}

// SchedulerUnseen is a scheduler that the check knows nothing of.
type SchedulerUnseen struct {
	Name string
	// Meant is a known one whose name is nearly the same, if there is one.
	Meant string
}

func (c SchedulerUnseen) Words(v Voice) Words {
	if c.Meant != "" {
		return v.found("No object shows whether the scheduler %s runs.", c.Name).fix("Did you mean " + c.Meant + "?")
	}
	return v.found(
		"No object shows whether the scheduler %s runs, or by which rules it places pods. Those of kube-scheduler were checked.",
		c.Name,
	)
}

// AddsDefault is a LimitRange that fills in a request or a limit.
type AddsDefault struct {
	Object    Ref
	Side, Key string
	Amount    int64
}

func (c AddsDefault) Words(v Voice) Words {
	return v.found("The %s adds a %s of %s for %s.", c.Object, c.Side, wording.Exactly(c.Key, c.Amount), c.Key)
}

// DefaultsDiffer is two LimitRanges that would fill in different amounts.
type DefaultsDiffer struct {
	Object    Ref
	Side, Key string
}

func (c DefaultsDiffer) Words(v Voice) Words {
	return v.found("The %s and another give different default %ss for %s, and Kubernetes may take either.", c.Object, c.Side, c.Key).
		fix(v.Say("Set it in the {spec}, or keep one default."))
}

// InvalidDefault is a default that makes the pod invalid. Limit is negative where the pod gets none.
type InvalidDefault struct {
	Object         Ref
	Key            string
	Request, Limit int64
}

func (c InvalidDefault) Words(v Voice) Words {
	if c.Limit < 0 || c.Limit >= c.Request {
		return v.found("The %s gives the pod a request for %s with no equal limit, which makes it invalid.", c.Object, c.Key).
			fix(v.Say("Ask for it in the {spec}, or give the LimitRange a default that equals its defaultRequest."))
	}
	return v.found("The %s gives the pod a limit of %s for %s, below its request of %s, which makes it invalid.",
		c.Object, wording.Exactly(c.Key, c.Limit), c.Key, wording.Exactly(c.Key, c.Request)).
		fix(v.Say("To keep the size, set a limit in the {spec}, or raise the default."))
}

// Bound is one of a LimitRange's, by its field.
type Bound string

// The bounds.
const (
	Min   Bound = "min"
	Max   Bound = "max"
	Ratio Bound = "maxLimitRequestRatio"
)

// OutOfBounds is a container, or a pod, that a LimitRange refuses. Limit is 0 where there is none.
type OutOfBounds struct {
	Object Ref
	Type   corev1.LimitType
	Bound  Bound
	// Container is empty for a spec's one, and for the pod as a whole.
	Container, Key          string
	Allowed, Request, Limit int64
}

func (c OutOfBounds) Words(v Voice) Words {
	amount := func(amount int64) string { return wording.Exactly(c.Key, amount) }
	allowed, found, fix := amount(c.Allowed), "", ""
	switch {
	case c.Bound == Min:
		found = "asks for " + amount(c.Request)
		fix = "Ask for at least that much, or lower the min."
	case c.Bound == Max && c.Limit == 0:
		found, fix = "sets no limit", "Give the {spec} a request and a limit for it, or give the LimitRange a default for containers."
	case c.Bound == Max && c.Limit > c.Request:
		found = "may use " + amount(c.Limit)
		fix = "Lower " + v.Either(c.Key+"_limit", "that limit") + ", or raise that max."
	case c.Bound == Max:
		found = "may use " + amount(c.Request)
		fix = "To admit the {spec} as it is, raise that max."
	case c.Request == 0 || c.Limit == 0:
		allowed = wording.Exactly(spec.CPU, c.Allowed)
		found = "lacks a request or a limit"
		fix = "Give the {spec} both."
	default:
		allowed, found = wording.Exactly(spec.CPU, c.Allowed), "has a limit of "+amount(c.Limit)+" for a request of "+amount(c.Request)
		fix = "Lower the limit, or raise the ratio."
	}
	return v.found("The %s sets the %s of %s for each %s to %s, and %s %s.",
		c.Object, c.Bound, c.Key, strings.ToLower(string(c.Type)), allowed, cmp.Or(c.Container, "this one"), found).fix(v.Say(fix))
}

// MustState is a quota on CPU or memory, which refuses a container that leaves it out.
type MustState struct {
	Object    Ref
	Line, Key string
	// LacksOnlyLimit is set where the container has the request.
	LacksOnlyLimit bool
}

func (c MustState) Words(v Voice) Words {
	argument := c.Key
	if c.LacksOnlyLimit {
		argument += "_limit"
	}
	return v.found("The %s counts %s, so it refuses a container that does not state it.", c.Object, c.Line).
		fix(v.Say("Set %s to an amount, or give the namespace a LimitRange with a default.", v.Either(argument, "it in each container's resources")))
}

// DryRunChanged is what admission did to the pod in a dry run, beyond what the rules did.
type DryRunChanged struct {
	Namespace string
	Added     spec.Amounts
	Selector  map[string]string
	// Fields are the others that changed.
	Fields []string
}

func (c DryRunChanged) Words(v Voice) Words {
	var changes []string
	if len(c.Added) > 0 {
		changes = append(changes, "added "+wording.Amounts(c.Added)+" to the pod")
	}
	if len(c.Selector) > 0 {
		changes = append(changes, "added the node selector "+labels.Set(c.Selector).String())
	}
	if c.Fields != nil {
		changes = append(changes, "changed the pod's "+wording.Listed(c.Fields))
	}
	return v.found("In a dry run in %s, admission %s.", c.Namespace, wording.Listed(changes))
}

// DryRunFailed has the server's words.
type DryRunFailed struct{ Namespace, Failure string }

func (c DryRunFailed) Words(v Voice) Words {
	return v.found("A dry run of the pod in %s failed: %s.", c.Namespace, strings.TrimSuffix(c.Failure, "."))
}

// DryRunOverQuota is a dry run that a quota refused for now.
type DryRunOverQuota struct{ Namespace string }

func (c DryRunOverQuota) Words(v Voice) Words {
	return v.found("The quota of %s is used up for now, so the dry run could not show what webhooks add to the pod.", c.Namespace)
}
