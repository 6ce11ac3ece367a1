package catalogsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
)

func isForeign(err error) bool {
	_, foreign := errors.AsType[*publish.ForeignCopyError](err)
	return foreign
}

// whileStored lets a copy be written only while the store holds the offer as expected. nil is no offer.
func (a *applier) whileStored(ctx context.Context, id spec.OfferID, expected *spec.Offer) publish.Guard {
	return func() error {
		entry, err := a.store.Specs.Latest(ctx, id.Spec)
		switch stored := entry.OfferOn(id.Cluster); {
		case err != nil:
			return err
		case stored != nil:
			return checkUnchanged(offerObject(id), *cmp.Or(expected, &spec.Offer{}), *stored)
		case lookUp(a.Next.Offers, id) != nil:
			return diagnostic.Refusal(offerObject(id).title+" was deleted by someone else", "Plan again to create it anew.")
		}
		return nil
	}
}

// unpublishRemoved stops the apply where a cluster that answers fails to remove a copy, so that the offer stays in state
// for the next apply. A cluster that is gone, or that refuses the credentials, can be left.
func (a *applier) unpublishRemoved(ctx context.Context) error {
	ids := slices.DeleteFunc(slices.Concat(a.removedOffers(), a.Stray), func(id spec.OfferID) bool {
		return lookUp(a.Next.Offers, id) != nil
	})
	slices.SortFunc(ids, spec.OfferID.Compare)
	return cmp.Or(session.ByCluster(slices.Compact(ids), func(cluster string, ids []spec.OfferID) []error {
		copies, err := a.client.Copies(ctx, cluster)
		if err != nil {
			a.note(stillPublished(ids, diagnostic.Sentence(err)))
			return nil
		}
		if !copies.Writable {
			a.warnOfKeptCopies(ctx, copies, ids)
			return nil
		}
		for i, id := range ids {
			removed, err := copies.Unpublish(ctx, a.store.ID, id.Spec, a.whileStored(ctx, id, lookUp(a.Prior.Offers, id)))
			switch {
			case err != nil && (a.client.IsDown(cluster) || apierrors.IsForbidden(err)):
				a.note(stillPublished(ids[i:], diagnostic.Sentence(err)))
				return nil
			case err != nil:
				return []error{fmt.Errorf("spec %q is still offered, because its copy could not be removed: %w", id.Spec, err)}
			case removed:
				a.countWrite()
			}
		}
		return nil
	})...)
}

// warnOfKeptCopies names the copies that a cluster was given before it stopped taking them.
func (a *applier) warnOfKeptCopies(ctx context.Context, copies session.Copies, ids []spec.OfferID) {
	isKept := func(spec.OfferID) bool { return slices.Contains(a.PublishedOn, ids[0].Cluster) }
	if copies.Publisher != nil {
		if names, err := copies.Names(ctx, a.store.ID); err == nil {
			isKept = func(id spec.OfferID) bool { return slices.Contains(names, id.Spec) }
		}
	}
	if kept := slices.DeleteFunc(slices.Clone(ids), func(id spec.OfferID) bool { return !isKept(id) }); len(kept) > 0 {
		a.note(stillPublished(kept, takesNoCopies))
	}
}

const takesNoCopies = "The cluster is now a snapshot, or has publish = false, so its copy stays as it was."

// stillPublished is for offers on one cluster.
func stillPublished(ids []spec.OfferID, cause string) Note {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Spec
	}
	subject := fmt.Sprintf("Spec %q", names[0])
	if len(names) > 1 {
		subject = "The specs " + wording.Few(names)
	}
	return Note{spec.OfferID{Cluster: ids[0].Cluster}, diagnostic.Warning(
		fmt.Sprintf("%s may still be published on cluster %q", subject, ids[0].Cluster),
		"%s\n\nTo remove what is left, if the cluster still exists, run there:\n\n  kubectl delete publishedspec %s --ignore-not-found",
		cause, strings.Join(names, " "))}
}

func (a *applier) publishChanged(ctx context.Context) error {
	held := sets.New(a.applied.Unchecked...)
	unpublished := sets.New(a.Unpublished...)
	isChanged := func(id spec.OfferID) bool {
		prior := lookUp(a.Prior.Offers, id)
		return prior == nil || a.needsCheck(id) || !spec.Same(*prior, a.Next.Offers[id])
	}
	ids := slices.DeleteFunc(a.Next.OfferIDs(), func(id spec.OfferID) bool {
		return held.Has(id) || !isChanged(id) && !unpublished.Has(id)
	})
	a.note(session.ByCluster(ids, func(cluster string, ids []spec.OfferID) []Note { return a.publishOn(ctx, cluster, ids) })...)
	return nil
}

// publishOn gives a failure as a warning where the check of the same offer would have been one.
func (a *applier) publishOn(ctx context.Context, cluster string, ids []spec.OfferID) (notes []Note) {
	copies, unconfigured := a.client.Copies(ctx, cluster)
	if unconfigured == nil && !copies.Writable {
		if !a.IsCreate {
			a.warnOfKeptCopies(ctx, copies, ids)
		}
		return nil
	}
	// A cluster that fails one copy mostly fails the rest alike, so it is not asked again.
	failure := unconfigured
	var failed []spec.OfferID
	for _, id := range ids {
		err, offer := failure, a.Next.Offers[id]
		if err == nil {
			err = copies.Publish(ctx, a.store.ID, offer, a.whileStored(ctx, id, &offer))
		}
		if err == nil {
			a.countWrite()
			continue
		}
		a.record(func(applied *Applied) { applied.Unpublished = append(applied.Unpublished, id) })
		if overtaken, ok := errors.AsType[*diagnostic.Finding](err); ok {
			notes = append(notes, Note{id, overtaken})
		} else if isForeign(err) {
			notes = append(notes, Note{id, notPublished([]spec.OfferID{id}, err)})
		} else {
			failure = err
			failed = append(failed, id)
		}
	}
	if failed != nil {
		found := notPublished(failed, failure)
		found.IsWarning = !slices.ContainsFunc(failed, a.mustFit)
		notes = append(notes, Note{spec.OfferID{Cluster: cluster}, found})
	}
	return notes
}

func notPublished(ids []spec.OfferID, cause error) *diagnostic.Finding {
	summary := fmt.Sprintf("Spec %q is not published on cluster %q", ids[0].Spec, ids[0].Cluster)
	if len(ids) > 1 {
		summary += fmt.Sprintf(", nor %s %d more", wording.Agree(len(ids)-1, "is", "are"), len(ids)-1)
	}
	return diagnostic.Refusal(
		summary,
		"%s\n\nThe offer is in the catalog. Once that is put right, the next apply publishes it.",
		diagnostic.Sentence(cause),
	)
}
