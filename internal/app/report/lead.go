package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/pending"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Cause is why some pods wait for cards while others are free.
type Cause struct {
	Cluster string `json:"cluster"`
	// Cause, Cards and Owners are those of a group of explain -A.
	Cause  string   `json:"cause"`
	Pods   int      `json:"pods"`
	Cards  int64    `json:"cards"`
	Owners []string `json:"owners"`
}

// causesOn lists the groups that have one of these pods, each as namespace/name.
func causesOn(ctx context.Context, explainer *pending.Explainer, askForCards sets.Set[string]) (causes []Cause) {
	overview, err := explainer.Groups(ctx, "")
	if err != nil {
		unknown := "not known. " + diagnostic.Sentence(err)
		return []Cause{{Cluster: explainer.Cluster, Cause: unknown, Pods: len(askForCards), Owners: []string{}}}
	}
	for _, group := range overview.Groups {
		if askForCards.HasAny(group.Pods...) {
			causes = append(causes, Cause{explainer.Cluster, group.Cause, len(group.Pods), group.Cards, group.Owners})
		}
	}
	return causes
}

// lead is what every format starts with, in the order in which a reader needs it. It leaves out the tables that have no rows.
func (r *Report) lead() []table {
	return withRows(r.notRead(), r.changes(), r.broken(), r.whyPodsWait())
}

func withRows(tables ...table) []table {
	return slices.DeleteFunc(tables, func(t table) bool { return t.Rows == nil })
}

func newLead(id, title, last string) table {
	return table{ID: id, Title: title, Header: []string{"Cluster", "What", last}, Texts: 3}
}

func (t *table) add(link string, cells ...string) {
	t.Rows, t.Links = append(t.Rows, cells), append(t.Links, link)
}

func (r *Report) notRead() table {
	t := newLead("unread", "Could not be read", "Why")
	for _, source := range r.Sources {
		if !source.wasRead() {
			t.add("", source.Cluster, "all of it", source.Notes[0])
		}
		for _, gap := range source.Gaps {
			t.add("", source.Cluster, gap.What, gap.Why)
		}
	}
	for _, row := range r.Rows {
		if row.Enabled && !row.Unread && row.Status == fit.Unverified {
			t.add(row.ID(), row.Cluster, row.Spec, "The offer could not be fully checked.")
		}
	}
	return t
}

// changes has no rows where there is no baseline.
func (r *Report) changes() table {
	t := newLead("changes", "Since the baseline", "Change")
	for _, change := range r.Changes {
		if change.IsWorse {
			change.Text = "worse: " + change.Text
		}
		t.add("", change.Cluster, change.Subject, change.Text)
	}
	if r.Changes != nil && t.Rows == nil {
		t.add("", "", "", "Nothing has changed.")
	}
	return t
}

func (r *Report) broken() table {
	t := newLead("broken", "Broken", "How")
	for _, row := range r.Rows {
		switch {
		case row.Enabled && row.Status == fit.NoFit:
			t.add(row.ID(), row.Cluster, row.Spec, "The offer does not fit.")
		case row.Enabled && row.Status == fit.Degraded:
			t.add(row.ID(), row.Cluster, row.Spec, "The offer fits only once nodes recover or a queue opens.")
		}
	}
	for _, row := range r.Fleet.Rows {
		if row.Unhealthy > 0 {
			verb := wording.Agree(row.Unhealthy, "is", "are")
			text := fmt.Sprintf("%d of %s %s unhealthy.", row.Unhealthy, wording.Counted(row.Total, row.Unit), verb)
			t.add("", row.Cluster, row.Title(), text)
		}
	}
	return t
}

func (r *Report) whyPodsWait() table {
	t := newLead("causes", "Why cards are free while pods wait", "Cause")
	for _, cause := range r.Causes {
		what := wording.Counted(cause.Pods, "pod")
		if cause.Cards > 0 {
			what += " with " + wording.Counted(cause.Cards, "card")
		}
		t.add("", cause.Cluster, what, strings.TrimSuffix(cause.Cause+": "+wording.Few(cause.Owners), ": "))
	}
	return t
}
