package explain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// describeFix is a sentence and then suffix, or nothing where the other demand is no fix.
func (r explainer) describeFix(other explainer, suffix string) string {
	changes := r.changesTo(other.Demand)
	if len(changes) == 0 || !other.Status.Passes() {
		return ""
	}
	candidates := other.Cluster.Where(func(node int) bool { return other.Filters[node].Eligible() && other.Resources.Exist(node) })
	holding := len(candidates.Where(func(node int) bool {
		return other.Filters[node].Usable() && other.Resources.PodsThatFit(node, fit.Empty) > 0
	}))
	where := fmt.Sprintf(" %d of those nodes", holding)
	switch {
	case r.Request.MinInstances > 1:
		where = " " + wording.Counted(r.Request.MinInstances, "instance")
	case len(candidates) == 1:
		where = ""
	case holding == 2 && len(candidates) == 2:
		where = " both nodes"
	case holding == len(candidates):
		where = fmt.Sprintf(" all %d nodes", holding)
	}
	return other.promise(where, changes...) + suffix
}

// promise is the sentence which says that the settings that led to this result fit.
func (r explainer) promise(where string, settings ...string) string {
	if r.Status == fit.Unverified {
		return wording.Listed(settings) + " may fit: that passes what can be checked, and the rest is unverified."
	}
	return wording.Listed(settings) + wording.Agree(len(settings), " fits", " fit") + where + "."
}

// changesTo spells, as spec arguments, how another demand's amounts differ from this one's.
func (r explainer) changesTo(other spec.Demand) []string {
	var changes []string
	for _, resource := range r.Resources {
		amount := other.Requests[resource.Key]
		if amount == r.Demand.Requests[resource.Key] {
			continue
		}
		argument := fmt.Sprintf("extra_resources[%q]", resource.Key)
		switch resource.Key {
		case r.Demand.CardKey:
			argument = "accelerator_count"
		case spec.CPU, spec.Memory, spec.EphemeralStorage:
			argument = strings.ReplaceAll(resource.Key, "-", "_")
		}
		changes = append(changes, argument+" = "+wording.Literal(resource.Key, amount))
	}
	if other.SharedMemory != r.Demand.SharedMemory {
		changes = append(changes, "shared_memory = "+wording.Literal(spec.Memory, other.SharedMemory))
	}
	return changes
}

var promised = regexp.MustCompile(`(?:[a-z_0-9]+(?:\["[^"]+"\])? = (?:\d+|"[^"]*"|\[[^\]]*\])(?:, | and )?)+ (?:fits?|uses?|may fit)\b[^.;\n]*`)

// Fix is the one sentence of some reasons that says what to change: the settings that fit, or else the first reason's last sentence.
// It is empty for a spec that needs no change.
func Fix(result *fit.Result, reasons []string) string {
	if result.Status.Schedules() && result.StrandedCards == 0 || len(reasons) == 0 {
		return ""
	}
	if settings := promised.FindString(strings.Join(reasons, "\n")); settings != "" {
		return settings + "."
	}
	last := reasons[0][strings.LastIndex(reasons[0], "\n")+1:]
	for all := strings.SplitAfter(last, ". "); len(all) > 0; all = all[:len(all)-1] {
		if last = strings.TrimSpace(all[len(all)-1]); !strings.HasPrefix(last, "That assumes") && last != scaledToZero {
			break
		}
	}
	return last
}

// SizeThatStartsNow is the sentence that gives it, for a spec that fits and has to wait. It may be empty.
func SizeThatStartsNow(result *fit.Result) string {
	smaller := suggest.StartingNow(result)
	if smaller == nil {
		return ""
	}
	return wording.Listed(explainer{result}.changesTo(smaller.Demand)) + " would start now."
}
