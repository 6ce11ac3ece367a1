package catalogsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// RefreshCopies compares the offers of c.Prior with their clusters' copies. Where a cluster cannot be read, c.Unpublished stands.
func (r *Runner) RefreshCopies(ctx context.Context, opened *store.Opened, c Change) (all Copies, notes []Note) {
	for _, found := range session.ByCluster(c.Prior.OfferIDs(), func(cluster string, ids []spec.OfferID) []refreshed {
		return []refreshed{r.refreshCluster(ctx, opened, c, cluster, ids)}
	}) {
		all.Unpublished = append(all.Unpublished, found.Unpublished...)
		all.Stray = append(all.Stray, found.Stray...)
		notes = append(notes, found.notes...)
	}
	return all, notes
}

type refreshed struct {
	Copies
	notes []Note
}

func (r *Runner) refreshCluster(
	ctx context.Context,
	opened *store.Opened,
	c Change,
	cluster string,
	ids []spec.OfferID,
) (found refreshed) {
	var stray []spec.OfferID
	copies, err := r.client.Copies(ctx, cluster)
	if copies.Publisher != nil {
		stray, err = r.strayCopies(ctx, opened, cluster, copies)
	}
	// Under publish = false, the credentials need not be able to read copies.
	isReadOnly := copies.Publisher != nil && !copies.Writable
	if err != nil && !isReadOnly && !errors.Is(err, session.ErrUnknown) {
		found.notes = []Note{{Finding: diagnostic.Warning(fmt.Sprintf("Cluster %q cannot be refreshed", cluster),
			"%s\n\nIts offers stay in state as they were.", diagnostic.Sentence(err))}}
	}
	switch {
	case err == nil && copies.Writable:
		found.Unpublished, found.notes = unpublishedOf(ctx, opened, copies, c.Prior, ids)
	case err != nil && !isReadOnly, !c.isWhole():
		found.Unpublished = slices.DeleteFunc(slices.Clone(c.Unpublished), func(id spec.OfferID) bool {
			return id.Cluster != cluster
		})
	}
	// Only an aiinfra_catalog can plan the removal of a stray copy.
	if copies.Writable && c.isWhole() {
		found.Stray = stray
	} else if stray != nil && r.isFirst(topic{"stray copies", spec.OfferID{Cluster: cluster}}) {
		found.notes = append(found.notes, stillPublished(stray, "The cluster has a copy that no offer in the catalog stands behind."))
	}
	return found
}

func unpublishedOf(
	ctx context.Context,
	opened *store.Opened,
	copies session.Copies,
	offers store.Contents,
	ids []spec.OfferID,
) (unpublished []spec.OfferID, notes []Note) {
	for _, id := range ids {
		published, err := copies.IsPublished(ctx, opened.ID, offers.Offers[id])
		if !published || err != nil {
			unpublished = append(unpublished, id)
		}
		if err != nil {
			notes = append(
				notes,
				Note{
					Finding: diagnostic.Warning(
						fmt.Sprintf("Spec %q is not published on cluster %q", id.Spec, id.Cluster),
						"%s",
						diagnostic.Sentence(err),
					),
				},
			)
		}
	}
	return unpublished, notes
}

// strayCopies lists the copies of this catalog on a cluster that no offer stands behind. It looks once in a run.
func (r *Runner) strayCopies(ctx context.Context, opened *store.Opened, cluster string, copies session.Copies) ([]spec.OfferID, error) {
	return r.strays.Get(ctx, cluster, func(ctx context.Context) (stray []spec.OfferID, err error) {
		isOffered := func(entry *store.Entry, err error) bool {
			return err != nil || entry != nil && slices.ContainsFunc(entry.Clusters(), func(other string) bool {
				return r.client.MayBeOne(cluster, other)
			})
		}
		names, err := copies.Names(ctx, opened.ID)
		for _, name := range names {
			// Another run may have added the offer since this one listed the opened.
			if !isOffered(opened.Specs.Get(ctx, name)) && !isOffered(opened.Specs.Latest(ctx, name)) {
				stray = append(stray, spec.OfferID{Cluster: cluster, Spec: name})
			}
		}
		return stray, err
	})
}
