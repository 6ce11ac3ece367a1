package advice

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// describeFix promises this result's demand. It is empty where that is no fix.
func (r explainer) describeFix() Paragraph {
	if !r.Status.Passes() {
		return Paragraph{}
	}
	candidates := r.Cluster.Where(func(node int) bool { return r.Filters[node].Eligible() && r.Resources.Exist(node) })
	holding := len(candidates.Where(func(node int) bool {
		return r.Filters[node].Usable() && r.Resources.PodsThatFit(node, fit.Empty) > 0
	}))
	where := fmt.Sprintf(" %d of those nodes", holding)
	switch {
	case r.Wanted > 1:
		where = " " + r.Pods(r.Wanted)
	case len(candidates) == 1 || len(candidates.Where(r.exists)) < len(candidates):
		where = ""
	case holding == 2 && len(candidates) == 2:
		where = " both nodes"
	case holding == len(candidates):
		where = fmt.Sprintf(" all %d nodes", holding)
	}
	return r.promise(where)
}

// promise says that the settings which led to this result fit. It is empty where they do not, or there are none.
func (r explainer) promise(where string, more ...reason.Edit) Paragraph {
	switch {
	case !r.Status.Passes() || r.promisesNothing:
		return Paragraph{}
	case r.Status == fit.Unverified:
		return r.settingsThat("may fit", "may fit", ": that passes what can be checked, and the rest is unverified.", more...)
	}
	return r.settingsThat("fits", "fit", where+".", more...)
}

// settingsThat is a sentence about the settings which led to this result. It is empty where there are none.
func (r explainer) settingsThat(singular, plural, ending string, more ...reason.Edit) Paragraph {
	edits := append(r.edits(), more...)
	if edits == nil {
		return Paragraph{}
	}
	text := r.Settings(edits...) + " " + wording.Agree(len(edits), singular, plural) + ending
	return Paragraph{Text: text, Fix: text, Edits: edits}
}

// fewer promises a number of pods. It is empty where that does not pass.
func (r explainer) fewer(count int64) Paragraph {
	if r.Pod.Set.IsMadeAgain {
		return Paragraph{} // The number is only that of its stopped pods.
	}
	return r.of(r.RetryWith(count)).promise("", reason.Edit{Field: reason.Count, Amount: count})
}

func (r explainer) edits() []reason.Edit { return editsBetween(r.asked, r.Demand) }

// editsBetween lists all that makes one demand into another.
func editsBetween(from, to spec.Demand) (edits []reason.Edit) {
	if to.CardKey != from.CardKey {
		edits = append(edits, reason.Edit{Field: reason.CardKey, Key: to.CardKey})
	}
	for _, key := range fit.CardsFirst(to.Requests, to.CardKey) {
		edit := reason.Edit{Field: reason.Request, Key: key, Amount: to.Requests[key]}
		was := from.Requests[key]
		if key == to.CardKey {
			edit.Field, was = reason.Cards, from.Requests[from.CardKey]
		}
		if edit.Amount != was {
			edits = append(edits, edit)
		}
	}
	if to.SharedMemory != from.SharedMemory {
		edits = append(edits, reason.Edit{Field: reason.SharedMemory, Amount: to.SharedMemory})
	}
	if !slices.Equal(to.CardModels, from.CardModels) {
		edits = append(edits, reason.Edit{Field: reason.CardModels, Key: to.CardLabel, Values: to.CardModels})
	}
	for _, key := range slices.Sorted(maps.Keys(to.NodeSelector)) {
		if value, was := from.NodeSelector[key]; !was || value != to.NodeSelector[key] {
			edits = append(edits, reason.Edit{Field: reason.NodeSelector, Key: key, Values: []string{to.NodeSelector[key]}})
		}
	}
	if len(to.Tolerations) != len(from.Tolerations) {
		all, own := formatTolerations(to), formatTolerations(from)
		added := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(own, text) })
		edits = append(edits, reason.Edit{Field: reason.Tolerations, Values: all, Added: added})
	}
	return edits
}

func formatTolerations(demand spec.Demand) (texts []string) {
	for _, toleration := range demand.Tolerations {
		// The API server gives every pod two for a node that is down.
		if toleration.TolerationSeconds == nil {
			texts = append(texts, spec.FormatToleration(toleration))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// SizeThatStartsNow is the sentence that gives it, for a pod that fits and has to wait. It may be empty.
func SizeThatStartsNow(result *fit.Result) string {
	smaller := suggest.StartingNow(result)
	if smaller == nil {
		return ""
	}
	return newExplainer(result).of(smaller).settingsThat("would", "would", " start now.").Text
}
