// Package allowance is the arithmetic and the wording that quotas and queues share.
package allowance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Allowance is how much of one resource a quota or a queue lets its pods have.
type Allowance struct {
	// Name is what the quota calls it, and Key what a pod does.
	Name, Key string
	// Charge is what one pod takes. It is above 0.
	Charge int64
	// Empty is the room with no jobs running, and Now that beside them. Either can be negative.
	Empty, Now int64
	// Fixed is the part of Charge that a smaller request would not lower.
	Fixed int64
}

// Pods is how many it lets through with no jobs running.
func (a Allowance) Pods() int64 { return max(a.Empty, 0) / a.Charge }

// Needed is the room that so many pods take.
func (a Allowance) Needed(pods int64) int64 { return spec.Times(a.Charge, pods) }

// List is allowances that all apply to one pod.
type List []Allowance

// Ceiling is the number of pods that all of them let through.
func (all List) Ceiling() *fit.Counts {
	empty, now := fit.Unbounded, fit.Unbounded
	for _, a := range all {
		empty, now = min(empty, a.Pods()), min(now, max(a.Now, 0)/a.Charge)
	}
	return fit.Ceiling(empty, now)
}

// Binding lists those that let too few pods through, or else the tightest one.
func (all List) Binding(minInstances int64) List {
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b Allowance) int { return cmp.Compare(a.Pods(), b.Pods()) })
	short := slices.IndexFunc(sorted, func(a Allowance) bool { return a.Pods() >= minInstances })
	if short < 0 {
		return sorted
	}
	return sorted[:max(short, 1)]
}

// Verdict words what the allowances of one object let through. raise names the line of it that sets one.
// It is for at least one allowance.
func (all List) Verdict(step fit.Step, object string, minInstances int64, raise func(Allowance) string) fit.Verdict {
	binding := all.Binding(minInstances)
	verdict := fit.Verdict{Step: step, Allows: all.Ceiling(), Key: binding[0].Key, Largest: spec.Amounts{}}
	var amounts, fixes []string
	for _, a := range binding {
		amounts = append(amounts, fmt.Sprintf("%s of %s, and one pod takes %s", wording.Exactly(a.Key, max(a.Empty, 0)), a.Name, wording.Exactly(a.Key, a.Charge)))
		if a.Pods() >= minInstances {
			continue
		}
		fixes = append(fixes, fmt.Sprintf("%s by %s", raise(a), wording.Exactly(a.Key, a.Needed(minInstances)-a.Empty)))
		if largest := spec.RoundedDown(a.Key, a.Empty/minInstances-a.Fixed); largest > 0 && a.Fixed < a.Charge {
			verdict.Largest[a.Key] = min(largest, cmp.Or(verdict.Largest[a.Key], largest))
		}
	}
	verdict.Reason = fmt.Sprintf("%s admits %s: it has room for %s.", object, wording.Counted(verdict.Allows[fit.Empty], "instance"), strings.Join(amounts, "; and for "))
	if now := slices.MinFunc(all, func(a, b Allowance) int { return cmp.Compare(a.Now/a.Charge, b.Now/b.Charge) }); verdict.Allows[fit.Now] < verdict.Allows[fit.Empty] && fixes == nil {
		verdict.Reason += fmt.Sprintf(" Running jobs leave %s of %s now.", wording.Exactly(now.Key, max(now.Now, 0)), now.Name)
	}
	if fixes != nil {
		verdict.Advice = "To admit the spec as it is, raise " + wording.Listed(fixes) + "."
	}
	return verdict
}
