package fit

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Verdict is one thing that a rule found.
type Verdict struct {
	// Allows is the most pods that the rule lets through, or nil where it sets no limit.
	Allows *Counts
	// Unverified marks a part of the request that could not be checked.
	Unverified bool
	// ChangesPod marks a Reason that says how the rule changed the pod. It is shown with a refusal.
	ChangesPod bool
	// Reason says it in whole sentences, with the amounts.
	Reason string
	// Largest is the most of each key that one pod may request for MinInstances to pass, where asking for less would help.
	Largest spec.Amounts
	// Advice follows Reason where no smaller size is known to fit.
	Advice string
}

// Refuses reports whether the rule alone keeps the cluster below minInstances.
func (v Verdict) Refuses(minInstances int64) bool {
	return v.Allows != nil && v.Allows[IfHealthy] < minInstances
}

// NotChecked is the verdict on a part of a request that a rule cannot answer for.
func NotChecked(reason string, values ...any) Verdict {
	return Verdict{Unverified: true, Reason: fmt.Sprintf(reason, values...)}
}

// Changed is the verdict of a rule that has changed the pod.
func Changed(reason string, values ...any) Verdict {
	return Verdict{ChangesPod: true, Reason: fmt.Sprintf(reason, values...)}
}
