package catalogsync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// The most findings about offers that one run words in full.
const (
	mostWarnings = 20
	mostErrors   = 50
)

const seeTheReport = "The data source aiinfra_catalog_report, or the command `kubectl aiinfra report`, shows every offer."

// word gives each error and each group of like warnings a finding, up to a cap, and counts the rest.
func (r *Runner) word(ctx context.Context, c Change, outcomes []outcome) (notes []Note) {
	var refused, warned []spec.OfferID
	errorsShown := 0
	for _, group := range likeOutcomes(outcomes) {
		first := group[0]
		switch {
		case first.isError && errorsShown == mostErrors:
			refused = append(refused, first.id)
		case first.isError:
			errorsShown++
			notes = append(notes, r.wordGroup(ctx, c, group))
		case first.found == nil && r.warnings.Add(1) > mostWarnings:
			for _, each := range group {
				warned = append(warned, each.id)
			}
		default:
			notes = append(notes, r.wordGroup(ctx, c, group))
		}
	}
	if refused != nil {
		notes = append(
			notes,
			Note{Finding: diagnostic.Refusal(fmt.Sprintf("The plan also fails on %s", wording.Counted(len(refused), "more offer")),
				"They are %s. %s", namesOfOffers(refused), seeTheReport)},
		)
	}
	if warned != nil {
		// The summary is the same for every resource, so that Terraform folds them into one.
		notes = append(notes, Note{Finding: diagnostic.Warning("More offers have warnings",
			"The warnings of %s are not shown: %s. %s", wording.Counted(len(warned), "offer"), namesOfOffers(warned), seeTheReport)})
	}
	return notes
}

// likeOutcomes puts together the warnings that give one spec the same status on several clusters. The gravest come first.
func likeOutcomes(outcomes []outcome) (groups [][]outcome) {
	type likeness struct {
		spec   string
		status fit.Status
	}
	index := map[likeness]int{}
	for _, each := range outcomes {
		key := likeness{each.id.Spec, each.status}
		groupable := !each.isError && each.found == nil
		if i, known := index[key]; known && groupable {
			groups[i] = append(groups[i], each)
			continue
		}
		if groupable {
			index[key] = len(groups)
		}
		groups = append(groups, []outcome{each})
	}
	slices.SortStableFunc(groups, func(a, b []outcome) int { return b[0].status.Compare(a[0].status) })
	return groups
}

// wordGroup checks the first offer again, since keeping every result until now would take much memory.
func (r *Runner) wordGroup(ctx context.Context, c Change, group []outcome) Note {
	first := group[0]
	if first.found != nil {
		return Note{first.id, first.found}
	}
	result, err := r.check(ctx, first.id, c.Next.Offers[first.id])
	if err != nil {
		return Note{first.id, r.notChecked(c, first.id, err)}
	}
	found := &diagnostic.Finding{
		Summary:   advice.Summary(result, first.id.Spec),
		Detail:    strings.Join(advice.Reasons(result), "\n\n"),
		IsWarning: !first.isError,
	}
	if others := group[1:]; len(others) > 0 {
		clusters := make([]string, len(others))
		for i, other := range others {
			clusters[i] = other.id.Cluster
		}
		found.Summary += ", and has a like warning on " + wording.Counted(len(others), "more cluster")
		found.Detail += fmt.Sprintf("\n\nThe figures may differ on %s. %s", wording.Few(clusters), seeTheReport)
	}
	return Note{first.id, withHowToDestroy(c, found)}
}

func namesOfOffers(ids []spec.OfferID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
	}
	return wording.Few(names)
}
