package reason

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// BudgetAllowsNone is a PodDisruptionBudget that lets no pod go.
type BudgetAllowsNone struct {
	Budget           Ref
	Healthy, Desired int64
}

func (c BudgetAllowsNone) Words(v Voice) Words {
	return v.found("The %s wants %s ready, and %d %s, so it lets none be evicted.",
		c.Budget, wording.Counted(c.Desired, "pod"), c.Healthy, wording.Agree(c.Healthy, "is", "are")).
		fix("Run one more ready replica, or let the budget spare one.")
}

// TwoBudgets is a pod that the eviction API refuses for having both.
type TwoBudgets struct{ First, Second Ref }

func (c TwoBudgets) Words(v Voice) Words {
	return v.found("Both the %s and %s select its pods, and a pod under two budgets cannot be evicted.", c.First, c.Second.Name).
		fix("Delete one, or narrow its selector.")
}

// NoController is a pod that nothing makes again.
type NoController struct{ IsInDeletedNamespace bool }

func (c NoController) Words(v Voice) Words {
	if c.IsInDeletedNamespace {
		return v.found("Its namespace is deleted, with all that is in it.").fix("Move the workload first.")
	}
	return v.found("It has no controller, so nothing makes it again.").fix("Let it end first, or run it in a Job or a Deployment.")
}

// OutOfRetries is a Job that fails if its pods are stopped.
type OutOfRetries struct{}

func (OutOfRetries) Words(v Voice) Words {
	return v.found("A stopped pod counts as a failure, and its Job has too few retries left, so that Job fails and makes no more pods.").
		fix("Let it end first. For later Jobs, raise backoffLimit, or ignore DisruptionTarget in podFailurePolicy.")
}

// Immutable is an edit to a field that cannot be edited.
type Immutable struct {
	Object Ref
	Field  string
}

func (c Immutable) Words(v Voice) Words {
	return v.found("The %s would be refused: its %s cannot be edited.", c.Object, c.Field).
		fix("Leave that as it is, or make the object again under another name.")
}

// StallsOnNodes is an update that waits for pods whose nodes are down.
type StallsOnNodes struct {
	Object Ref
	Nodes  []string
}

func (c StallsOnNodes) Words(v Voice) Words {
	return v.found("The update of the %s stalls: it waits for its pods to stop on nodes that are not Ready: %s.", c.Object, wording.Few(c.Nodes)).
		fix("Repair or delete those nodes first.")
}

// ClaimInUse is a claim that is to be made again while a pod mounts it.
type ClaimInUse struct {
	Claim Ref
	Pod   string
}

func (c ClaimInUse) Words(v Voice) Words {
	return v.found("The %s is deleted first, and that hangs while %s mounts it.", c.Claim, c.Pod).
		fix("Stop its pods first, or give the new claim another name.")
}

// BreaksPodSecurity is a pod that its namespace's level forbids.
type BreaksPodSecurity struct{ Namespace, Level, Fault string }

func (c BreaksPodSecurity) Words(v Voice) Words {
	return v.found("The namespace %s enforces the Pod Security level %s, which the pod as written breaks: %s.", c.Namespace, c.Level, c.Fault).
		fix("Change that in the pod, or run it in another namespace.")
}

// PodSecurityRaised is a namespace with pods that gets a stricter level.
type PodSecurityRaised struct{ Namespace, Level string }

func (c PodSecurityRaised) Words(v Voice) Words {
	return v.found("The namespace %s gets the Pod Security level %s, and its running pods were not held against that.", c.Namespace, c.Level).
		fix("Set the label with `kubectl label --dry-run=server`, which names those that break it. If none does, use --ignore.")
}

// AnyOfTypes is a pool whose new nodes may be of several machine types.
type AnyOfTypes struct{ Types string }

func (c AnyOfTypes) Words(v Voice) Words {
	return v.found("A new node may be %s, and only what each of those has is sure.", c.Types).
		fix("List only machine types that hold the pod.")
}

// NoDriver is a pool whose new nodes have cards, and no driver for them that the source shows.
type NoDriver struct{ Setting, Key string }

func (c NoDriver) Words(v Voice) Words {
	return v.found("With its %s, a new node gets no driver for %s, and no DaemonSet was seen that installs one.", c.Setting, c.Key).
		fix("Choose a setting that brings the driver. If something else installs it, pass the resource over with --ignore.")
}

// StartsOver is jobs whose pods are stopped.
type StartsOver struct{ Jobs []string }

func (c StartsOver) Words(v Voice) Words {
	return v.found(
		"The stopped pods of %s start over, and lose the work since their last checkpoint. Each may count as a failure of its job.",
		wording.Few(c.Jobs),
	)
}

// DaemonLeaves is a DaemonSet that no longer runs on some of its nodes.
type DaemonLeaves struct {
	Nodes []string
	// Supplied has the cards that go with it, and Needs what it asks of a node's labels.
	Supplied    []string
	Needs       string
	RunsNowhere bool
	// Taint is set where that keeps it off, and not the labels.
	Taint *corev1.Taint
}

func (c DaemonLeaves) Words(v Voice) Words {
	words := v.found("It no longer runs on %s.", wording.Few(c.Nodes))
	if c.RunsNowhere {
		words = v.found("It then runs on no node.")
	}
	if c.Taint != nil {
		words.Finding += " It does not tolerate the taint " + c.Taint.ToString() + "."
	} else if c.Needs != "" {
		words.Finding += " It needs " + c.Needs + "."
	}
	if c.Supplied != nil {
		words.Finding += fmt.Sprintf(" It supplies %s, which no new pod then gets there.", wording.Listed(c.Supplied))
	}
	return words.fix("Keep the DaemonSet, its selector and its tolerations in step with the nodes.")
}

// ReachesNoNode is a DaemonSet that would make no pod.
type ReachesNoNode struct {
	Object Ref
	Needs  string
}

func (c ReachesNoNode) Words(v Voice) Words {
	if c.Needs == "" {
		return v.found("The %s would run on no node, for their taints.", c.Object)
	}
	return v.found("The %s would run on no node: it needs %s, and taints that it tolerates.", c.Object, c.Needs)
}

// OverdrawnBy is a budget that running pods take more of than it will have.
type OverdrawnBy struct {
	Object Ref
	Line   Line
}

func (c OverdrawnBy) Words(v Voice) Words {
	over := c.Line.amount(-c.Line.Room)
	return v.found("The pods that run take %s more of %s than the %s will allow. They keep running, and one that restarts is refused.", over, c.Line.Name, c.Object).
		fix(v.Say("Scale down first, or raise %s by %s.", c.Line.Setting, over))
}

// Stalls is an update that reaches a point where it can neither start a pod nor stop one.
type Stalls struct {
	Object Ref
	// Updated is the replicas that are new by then. MustSurge is set where it may stop none before it has started one.
	Updated, Replicas int64
	MustSurge         bool
	// IsPossible is set where it depends on the order, and IsUnseen where the source does not show that the template changes.
	IsPossible, IsUnseen bool
	// IsAtWorst is set where it is not known whether the controller keeps so many old pods.
	IsAtWorst bool
}

func (c Stalls) Words(v Voice) Words {
	subject := "Its update stalls"
	switch {
	case c.IsUnseen:
		subject = "The source does not show whether its pod template changes. If it does, the update stalls"
	case c.IsAtWorst:
		subject = "If its controller starts the new pods first, its update stalls"
	case c.IsPossible:
		subject = "Depending on the order, its update stalls"
	}
	replicas := wording.Counted(c.Replicas, "replica")
	words := v.found("%s with %d of %s new: the old pods hold the room or the quota that the next needs.", subject, c.Updated, replicas)
	if c.MustSurge {
		return words.fix(HowToRollInPlace(c.Object))
	}
	return words.fix("Let more old pods stop at once, or add room.")
}

// HowToRollInPlace is the setting with which an update stops an old pod before it starts a new one.
func HowToRollInPlace(object Ref) string {
	switch object.Kind {
	case "Deployment":
		return "Set strategy.rollingUpdate.maxUnavailable to 1, or the strategy's type to Recreate."
	case "RayService":
		return "Set upgradeStrategy.type to None, or keep room for a second cluster."
	case "LeaderWorkerSet", "DaemonSet", "Rollout", "StormService", "RayClusterFleet":
		return "Set maxUnavailable to 1, and maxSurge to 0."
	}
	return "Keep room for the old and the new pods together."
}

// NoRoomToRoll is a workload whose next update has to start a pod before it may stop one.
type NoRoomToRoll struct{ Object Ref }

func (c NoRoomToRoll) Words(v Voice) Words {
	return v.found("A later update of the %s has to start more pods before it may stop any, and there would be no room for them.", c.Object).
		fix(HowToRollInPlace(c.Object))
}

// TooManyWays is a part of a change with more choices than were tried.
type TooManyWays struct{ Choice, Fix string }

func (c TooManyWays) Words(v Voice) Words {
	return v.found("There are too many choices of %s to try each, and no bound settled them.", c.Choice).fix(c.Fix)
}

// AlreadyWaiting is an object that the manifests leave as it is, and that has pods without a node.
type AlreadyWaiting struct {
	Object Ref
	Pods   int
}

func (c AlreadyWaiting) Words(v Voice) Words {
	return v.found("It does not change, and has %s without a node already.", wording.Counted(c.Pods, "pod")).
		fix("See why with `explain " + c.Object.Namespace + "/" + strings.ToLower(c.Object.Kind) + "/" + c.Object.Name + "`.")
}

// Remark is a cause that needs no more than its sentences, for any reader.
type Remark struct{ Finding, Fix string }

func (c Remark) Words(Voice) Words { return Words{Finding: c.Finding, Fix: c.Fix} }

// Drained is nodes that the question cordons.
type Drained struct {
	Nodes []string
	// Needs is what the pod asks of labels. It may be empty.
	Needs string
}

func (c Drained) Words(v Voice) Words {
	words := v.found("It could run on %s, which %s drained.", wording.Few(c.Nodes), wording.Agree(len(c.Nodes), "is", "are"))
	if c.Needs != "" {
		words.Finding = "It needs " + c.Needs + ". " + words.Finding
	}
	return words.fix(wording.Agree(len(c.Nodes), "Add room first.", "Add room first, or drain fewer nodes at once."))
}

// At is a cause with the file, the flag or the Terraform address that it is about.
type At struct {
	Where string
	Cause
}

func (c At) Words(v Voice) Words {
	words := c.Cause.Words(v)
	words.Finding = c.Where + ": " + words.Finding
	return words
}

// TargetUnseen is a workload that an autoscaler may raise, and whose pods the source does not show.
type TargetUnseen struct{ Target Ref }

func (c TargetUnseen) Words(v Voice) Words {
	return v.found("The autoscaler may add pods to the %s, and the source does not show what those are.", c.Target).
		fix("Check its manifest together with the autoscaler's.")
}

// MayHaveAdded is for running pods that have what an edited object adds.
type MayHaveAdded struct{ Adder Ref }

func (c MayHaveAdded) Words(v Voice) Words {
	return v.found("Its pods have settings that the %s may have added, and the source does not show whether it did.", c.Adder).
		fix("State them in its template first, so that this change leaves them alone.")
}

// BudgetLacksScale is one that is relative to replicas, over pods whose controller has no scale subresource.
type BudgetLacksScale struct{ Budget Ref }

func (c BudgetLacksScale) Words(v Voice) Words {
	return v.found("The %s allows no eviction: it covers pods, such as a Job's, whose controller has no scale to count from.", c.Budget).
		fix("Give it a whole number as minAvailable.")
}

// OutgrowsNode is for a DaemonSet's pod.
type OutgrowsNode struct{ Node, Key string }

func (c OutgrowsNode) Words(v Voice) Words {
	return v.found("Once restarted, its pod on %s would be given more %s than is free there.", c.Node, c.Key).
		fix("State its requests in its template.")
}

// ClaimOutOfBounds is a LimitRange on the size of a claim.
type ClaimOutOfBounds struct {
	Object, LimitRange Ref
	Asked, Allowed     string
}

func (c ClaimOutOfBounds) Words(v Voice) Words {
	return v.found("The %s asks for %s of storage, and the %s allows %s.", c.Object, c.Asked, c.LimitRange, c.Allowed).
		fix("Change the claim's size, or that bound.")
}

// NoRoomForObject is a quota on the number of objects, or on storage.
type NoRoomForObject struct {
	Object, Quota Ref
	Line          Line
}

func (c NoRoomForObject) Words(v Voice) Words {
	asked, room := c.Line.amount(c.Line.Asked), c.Line.amount(c.Line.Room)
	return v.found("The %s takes %s of %s, and the %s has %s left.", c.Object, asked, c.Line.Name, c.Quota, room).
		fix(v.Say("Delete some that are no longer needed, or raise %s.", c.Line.Setting))
}

// MixedPriorities is pods that may preempt, beside others that may not preempt as much.
type MixedPriorities struct{}

func (MixedPriorities) Words(v Voice) Words {
	return v.found("Some of these pods need to preempt, and may take the room that others of lower priority need.").
		fix("Check the pods of higher priority first, and the others once those run.")
}

// NothingToCheck is manifests that bear on no pod.
type NothingToCheck struct{}

func (NothingToCheck) Words(v Voice) Words {
	return v.found("No object of the manifests makes pods or bears on them, so nothing was checked.").
		fix("Give the workloads too. For a chart, check that its values turn them on.")
}

// AdmittedInPart is a Job that its queue shrinks.
type AdmittedInPart struct{ Pods int64 }

func (c AdmittedInPart) Words(v Voice) Words {
	return v.found("Its queue has quota for only a part, and Kueue lowers its parallelism to %d.", c.Pods)
}
