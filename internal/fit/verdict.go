package fit

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Step is a part of a job's path that can set the count.
type Step string

// The steps, as limited_by names them. The zero Step is StepNodes.
const (
	StepNodes         Step = "nodes"
	StepNamespace     Step = "namespace"
	StepLimitRange    Step = "limit_range"
	StepPriorityClass Step = "priority_class"
	StepRuntimeClass  Step = "runtime_class"
	StepQuota         Step = "quota"
	StepQueue         Step = "queue"
	StepTopology      Step = "topology"
)

// Show says when the Reason of a verdict that sets no limit is shown.
type Show int

// The zero Show leaves it to Allows and Unverified.
const (
	// WithRefusal is for how a rule changed the pod, or what it assumed.
	WithRefusal Show = iota + 1
	// Always is for what a rule left out.
	Always
	// AsWarning is Always, and makes a plan warn.
	AsWarning
)

// Verdict is one thing that a rule found.
type Verdict struct {
	Step Step
	// Allows is the most pods that the rule lets through, or nil where it sets no limit.
	Allows *Counts
	// Key is the resource that runs out first under Allows, if one does.
	Key string
	// StatusOnly keeps Allows out of the counts: more pods can run, but not the first ones that are submitted.
	StatusOnly bool
	// Redundant is set where Allows follows from nodes that hold too few anyway. Its Reason is then not the cause.
	Redundant bool
	// Unverified marks a part of the request that could not be checked.
	Unverified bool
	Show       Show
	// Gap is what the source left out, where that is the cause.
	Gap *Gap
	// Reason says it in whole sentences, with the amounts.
	Reason string
	// Largest is the most of each key that one pod may request for MinInstances to pass, where asking for less would help.
	Largest spec.Amounts
	// Advice is the fix on the cluster's side. It follows Reason in a refusal.
	Advice string
}

// Refuses reports whether the rule alone keeps the cluster below minInstances.
func (v Verdict) Refuses(minInstances int64) bool {
	return v.Allows != nil && max(v.Allows[IfHealthy], v.Allows[ScaledAtMost]) < minInstances
}

// Delays reports whether it does so only until something is repaired or opened.
func (v Verdict) Delays(minInstances int64) bool {
	return v.Allows != nil && v.Allows[ScaledAtMost] < minInstances && !v.Refuses(minInstances)
}

// Doubts reports whether the rule cannot say that minInstances pass.
func (v Verdict) Doubts(minInstances int64) bool {
	return v.Unverified || v.Allows != nil && v.Allows[Scaled] < minInstances && v.Allows[ScaledAtMost] >= minInstances
}

// Refusal is the verdict of a step that lets no pod through.
func Refusal(step Step, reason string, values ...any) Verdict {
	return Verdict{Step: step, Allows: Ceiling(0, 0), Reason: fmt.Sprintf(reason, values...)}
}

// Held is the verdict of a step that lets no pod through until someone opens it.
func Held(step Step, reason string, values ...any) Verdict {
	held := Refusal(step, reason, values...)
	held.Allows[IfHealthy] = Unbounded
	return held
}

// NotChecked is the verdict on a part of a request that a rule cannot answer for.
func NotChecked(reason string, values ...any) Verdict {
	return Verdict{Unverified: true, Reason: fmt.Sprintf(reason, values...)}
}

// Remark is a verdict that changes neither the status nor a count.
func Remark(show Show, reason string, values ...any) Verdict {
	return Verdict{Show: show, Reason: fmt.Sprintf(reason, values...)}
}

// Gap says which kinds a source did not give, and how to get them.
type Gap struct {
	Text string
	// Failed is set where the read failed, and so may pass next time.
	Failed bool
}

func (g *Gap) String() string {
	if g == nil {
		return ""
	}
	return g.Text
}

// Unseen is the verdict on a part of a request that rests on what the source did not give.
func (g *Gap) Unseen(reason string, values ...any) Verdict {
	return Verdict{Unverified: true, Gap: g, Reason: fmt.Sprintf(reason, values...) + " " + g.Text}
}

// Remark is Unseen for a part that changes no status.
func (g *Gap) Remark(show Show, reason string) Verdict {
	return Verdict{Show: show, Gap: g, Reason: reason + " " + g.Text}
}

// FailedRead is the gap that a failed read left in the check, or nil.
func (r *Result) FailedRead() *Gap {
	for _, result := range append([]*Result{r}, r.OtherNamespaces...) {
		for _, verdict := range result.Verdicts {
			if verdict.Gap != nil && verdict.Gap.Failed {
				return verdict.Gap
			}
		}
	}
	return nil
}
