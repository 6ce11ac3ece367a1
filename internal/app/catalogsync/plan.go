package catalogsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Plan checks every offer of a change, and names the running pods that it bears on. It writes nothing.
func (r *Runner) Plan(ctx context.Context, c Change) []Note {
	outcomes := session.ByCluster(c.Next.OfferIDs(), func(cluster string, ids []spec.OfferID) []outcome {
		return r.checkCluster(ctx, c, cluster, ids)
	})
	notes := slices.Concat(r.word(ctx, c, outcomes), r.warnOfImpact(ctx, c))
	if c.isWhole() {
		notes = append(notes, r.warnOfUnfinished(ctx, c)...)
	}
	return notes
}

// outcome is something that the plan has to say. A large catalog has too many to word them all.
type outcome struct {
	id      spec.OfferID
	isError bool
	// Either the check gave a result, which has this status, or else the finding is there already.
	status fit.Status
	found  *diagnostic.Finding
}

func outcomeOf(id spec.OfferID, found *diagnostic.Finding) []outcome {
	if found == nil {
		return nil
	}
	return []outcome{{id: id, isError: !found.IsWarning, found: found}}
}

func (r *Runner) checkCluster(ctx context.Context, c Change, cluster string, ids []spec.OfferID) (outcomes []outcome) {
	wholeCluster := spec.OfferID{Cluster: cluster}
	// What could not be read is the same for every offer, so only the gravest finding is kept.
	var unread *diagnostic.Finding
	for _, id := range ids {
		next := c.Next.Offers[id]
		if !c.needsCheck(id) && !next.Accepted.IsEnabled() {
			continue
		}
		result, err := r.check(ctx, id, next)
		if err != nil {
			if found := r.notChecked(c, id, err); unread == nil || unread.IsWarning && !found.IsWarning {
				unread = found
			}
			continue
		}
		outcomes = append(outcomes, r.judge(c, id, result)...)
		if c.needsCheck(id) {
			outcomes = append(outcomes, outcomeOf(wholeCluster, r.warnOfUncheckedSteps(ctx, cluster, next))...)
		}
		if lookUp(c.Checked, id) == nil {
			outcomes = append(outcomes, outcomeOf(id, r.checkNameConflict(ctx, id, next))...)
		}
	}
	return append(outcomes, outcomeOf(wholeCluster, unread)...)
}

// failedReadError is a check that lacks a kind because its list failed. Unlike a list that is forbidden, it may pass next time.
type failedReadError struct{ gap *reason.Gap }

func (e failedReadError) Error() string { return e.gap.String() }

func (r *Runner) check(ctx context.Context, id spec.OfferID, offer spec.Offer) (*fit.Result, error) {
	result, err := r.client.CheckOffer(ctx, id.Cluster, offer)
	if err != nil {
		return nil, err
	}
	if gap := result.FailedRead(); gap != nil && result.Status != fit.NoFit {
		return nil, failedReadError{gap}
	}
	return result, nil
}

// judge says what a result does to the plan. Capacity that a cluster has lost never blocks an unrelated change, except under fail_on.
func (r *Runner) judge(c Change, id spec.OfferID, result *fit.Result) []outcome {
	strands := result.StrandedCards > 0 && result.Status.Passes() && slices.Contains(r.client.FailOn(), session.Stranded)
	failsOn := (strands || slices.Contains(r.client.FailOn(), result.Status)) && c.Next.Offers[id].Accepted.IsEnabled()
	switch {
	case failsOn, c.mustFit(id) && result.Status == fit.NoFit:
		return []outcome{{id: id, status: result.Status, isError: true}}
	case !result.Status.Passes(), c.needsCheck(id) && (result.Status == fit.Unverified || advice.DeservesWarning(result)):
		return []outcome{{id: id, status: result.Status}}
	}
	return nil
}

func (r *Runner) notChecked(c Change, id spec.OfferID, err error) *diagnostic.Finding {
	_, readFailed := errors.AsType[failedReadError](err)
	mayPass := readFailed || r.client.IsDown(id.Cluster)
	hasFailOn := len(r.client.FailOn()) > 0
	switch {
	case errors.Is(err, session.ErrUnknown) && c.needsCheck(id):
		return CheckedAtApply(id, "the provider's configuration of that cluster")
	case errors.Is(err, session.ErrUnknown):
		return diagnostic.Warning(fmt.Sprintf("Cluster %q was not checked", id.Cluster),
			"Its configuration is not known until apply. Its unchanged offers are checked by the next plan.")
	case c.isWhole() && mayPass && !hasFailOn:
		return diagnostic.Warning(fmt.Sprintf("The specs were not checked on cluster %q", id.Cluster),
			"%s\n\nThe apply serves the other clusters. It writes what is new or changed for this one only if it can check it by then.",
			diagnostic.Sentence(err))
	}
	found := diagnostic.Refusal(fmt.Sprintf("Spec %q cannot be checked on cluster %q", id.Spec, id.Cluster), "%s", diagnostic.Sentence(err))
	found.IsWarning = !c.mustFit(id) && !hasFailOn
	return withHowToDestroy(c, found)
}

// withHowToDestroy is there because Terraform plans the configuration before it destroys, and does not tell a provider why.
func withHowToDestroy(c Change, found *diagnostic.Finding) *diagnostic.Finding {
	if !found.IsWarning && !c.IsCreate {
		found.Detail += "\n\nIf you are destroying, run `terraform destroy -refresh=false`, which skips this check."
	}
	return found
}

// CheckedAtApply says that a plan has passed without its check.
func CheckedAtApply(id spec.OfferID, unknown string) *diagnostic.Finding {
	return diagnostic.Warning(fmt.Sprintf("Spec %q will be checked on cluster %q at apply", id.Spec, id.Cluster),
		"The check needs %s, which is not known yet. If the spec does not fit, the apply fails at this offer.", unknown)
}

// warnOfUncheckedSteps warns, once for a cluster, of the quotas and queues that an offer leaves out.
func (r *Runner) warnOfUncheckedSteps(ctx context.Context, cluster string, offer spec.Offer) *diagnostic.Finding {
	kinds := r.client.UncheckedSteps(ctx, cluster, offer.Scope)
	if kinds == "" || !r.isFirst(topic{"unchecked steps", spec.OfferID{Cluster: cluster}}) {
		return nil
	}
	return diagnostic.Warning(fmt.Sprintf("Cluster %q has %s that were not checked", cluster, kinds),
		"An offer that names no namespaces is checked only against the nodes. Set its namespaces, and its queue if jobs will use one.")
}

// checkNameConflict refuses a new offer whose name another catalog has published on the cluster.
// Any other failure is left to the fit check and the apply.
func (r *Runner) checkNameConflict(ctx context.Context, id spec.OfferID, offer spec.Offer) *diagnostic.Finding {
	copies, _ := r.client.Copies(ctx, id.Cluster)
	if !copies.Writable {
		return nil
	}
	opened, _, err := r.client.Browse(ctx)
	if err == nil {
		_, err = copies.IsPublished(ctx, opened.ID, offer)
	}
	if isForeign(err) {
		summary := fmt.Sprintf("Spec %q cannot be published on cluster %q", id.Spec, id.Cluster)
		return diagnostic.Refusal(summary, "%s", diagnostic.Sentence(err))
	}
	return nil
}

// warnOfUnfinished names what the create of an aiinfra_catalog left when it was cut off, unless this one carries that on.
func (r *Runner) warnOfUnfinished(ctx context.Context, c Change) (notes []Note) {
	opened, err := r.client.OpenCatalog(ctx, "")
	if err != nil {
		return nil // There is no catalog yet, or the refresh has said what is wrong.
	}
	creations, _ := opened.Creations(ctx)
	for _, owner := range slices.Sorted(maps.Keys(creations)) {
		left := creations[owner]
		if !left.Unfinished || owner == c.Owner || c.carriesOn(left) {
			continue
		}
		summary := "An apply that was cut off left " + wording.Few(left.Names()) + " in the catalog"
		notes = append(notes, Note{Finding: diagnostic.Warning(summary,
			"Unless it is still running, no state has them. Import them into an aiinfra_catalog with the ID %q, to keep or destroy them.",
			strings.Join(left.Names(), ","))})
	}
	return notes
}

// carriesOn reports whether the change is a new attempt at a create that was cut off.
func (c Change) carriesOn(earlier store.Creation) bool {
	return c.IsCreate && earlier.Unfinished && len(earlier.Within(c.Next).Names()) > 0
}
