package catalogsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// Applied is how far an apply got.
type Applied struct {
	// Owner is the change's own, or that of the create which it carried on.
	Owner string
	// MayHaveWritten is false where the store is certain to be as it was.
	MayHaveWritten bool
	// Unchecked has the offers that were held back, and Unpublished those that are stored and lack their copy.
	Unchecked, Unpublished []spec.OfferID
	Notes                  []Note
}

// Apply writes a change. The store alone decides whether an offer exists, so its copy comes after it and goes before it.
// An error leaves the rest undone. A note is about a cluster, and leaves the rest done.
func (r *Runner) Apply(ctx context.Context, catalog *store.Opened, c Change) (Applied, error) {
	a := &applier{Runner: r, Change: c, store: catalog}
	if len(c.removedOffers()) > 0 && len(c.Prior.Specs) == 0 {
		r.removingOffers.Add(1)
		defer r.removingOffers.Add(-1)
	}
	steps := []func(context.Context) error{
		a.includeOwnObjects,
		a.holdBackUnchecked,
		a.awaitOtherRemovals,
		a.checkPassedMetrics,
		a.rehearse,
		a.unpublishRemoved,
		a.saveMetrics,
		a.saveEntries,
		a.publishChanged,
		a.deleteMetrics,
		a.finish,
	}
	var err error
	for _, step := range steps {
		err = cmp.Or(step(ctx), ctx.Err())
		if err != nil {
			break
		}
	}
	a.applied.Owner = a.Owner
	return a.applied, a.withProgress(err)
}

type applier struct {
	*Runner
	Change
	store *store.Opened
	// offersBySpec has the offers of Prior and Next, less those that are held back.
	offersBySpec map[string][]spec.OfferID

	mutex   sync.Mutex
	applied Applied
	// written counts the objects that were changed, in the store or on a cluster.
	written int
}

func (a *applier) record(change func(*Applied)) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	change(&a.applied)
}

func (a *applier) note(notes ...Note) {
	a.record(func(applied *Applied) { applied.Notes = append(applied.Notes, notes...) })
}

func (a *applier) countWrite() {
	a.record(func(*Applied) { a.written++ })
}

// withProgress ends a refusal with what was written before it.
func (a *applier) withProgress(err error) error {
	refusal, isRefusal := errors.AsType[*diagnostic.Finding](err)
	progress := fmt.Sprintf(
		"Before that, the apply changed %s. The next plan shows what is left to do.",
		wording.Counted(a.written, "object"),
	)
	switch {
	case isRefusal && a.written == 0:
		return diagnostic.Refusal(refusal.Summary, "%s\n\nNothing was written.", refusal.Detail)
	case isRefusal:
		return diagnostic.Refusal(refusal.Summary, "%s\n\n%s", refusal.Detail, progress)
	case err != nil && a.written > 0:
		return fmt.Errorf("%w. %s", err, progress)
	}
	return err
}

// includeOwnObjects adds to Prior what earlier applies of the resource wrote, and its state never learnt of.
func (a *applier) includeOwnObjects(ctx context.Context) error {
	if !a.isWhole() {
		return nil
	}
	creations, err := a.store.Creations(ctx)
	for _, owner := range slices.Sorted(maps.Keys(creations)) {
		if a.carriesOn(creations[owner]) {
			a.Owner = owner
		}
	}
	a.Prior = creations[a.Owner].With(a.Prior)
	if err == nil && a.IsCreate {
		return a.refuseExisting(ctx, creations)
	}
	return err
}

// holdBackUnchecked keeps out of the store what the plan could not check, because a read of its cluster failed.
func (a *applier) holdBackUnchecked(ctx context.Context) error {
	checked := session.ByCluster(a.Next.OfferIDs(), func(cluster string, ids []spec.OfferID) []spec.OfferID {
		if !slices.ContainsFunc(ids, a.mustFit) || !a.client.ReadFailed(ctx, cluster) {
			return ids
		}
		var cause error
		ids = slices.DeleteFunc(ids, func(id spec.OfferID) bool {
			_, err := a.check(ctx, id, a.Next.Offers[id])
			if err == nil || !a.mustFit(id) {
				return false
			}
			cause = err
			a.record(func(applied *Applied) { applied.Unchecked = append(applied.Unchecked, id) })
			return true
		})
		if cause != nil {
			a.note(
				Note{
					spec.OfferID{Cluster: cluster},
					diagnostic.Refusal(
						fmt.Sprintf("Cluster %q did not get its new and changed specs", cluster),
						"%s\n\nThe other clusters were served. Once that is put right, the next apply does the rest.",
						diagnostic.Sentence(cause),
					),
				},
			)
		}
		return ids
	})
	a.offersBySpec = map[string][]spec.OfferID{}
	for _, id := range slices.Concat(checked, a.removedOffers()) {
		a.offersBySpec[id.Spec] = append(a.offersBySpec[id.Spec], id)
	}
	return nil
}

// offersGoWithin is how long the delete of a spec waits for those of other resources' offers.
// After an import, state does not say that they depend on it, so Terraform starts them all at once.
const offersGoWithin = 3 * time.Second

func (a *applier) awaitOtherRemovals(ctx context.Context) error {
	hasOthersOffers := func(name string) bool {
		entry, _ := a.store.Specs.Get(ctx, name)
		return entry != nil && slices.ContainsFunc(entry.Clusters(), func(cluster string) bool {
			return lookUp(a.Prior.Offers, spec.OfferID{Cluster: cluster, Spec: name}) == nil
		})
	}
	removed := removedNames(a.Prior.Specs, a.Next.Specs)
	quietSince := time.Now()
	for slices.ContainsFunc(removed, hasOthersOffers) && time.Since(quietSince) < offersGoWithin && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
		// Those of this spec may be next in line.
		if a.removingOffers.Load() > 0 {
			quietSince = time.Now()
		}
	}
	return nil
}

func removedNames[T any](prior, next map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(prior)), func(name string) bool { return lookUp(next, name) != nil })
}

// entryNames lists the specs whose entries the change reaches.
func (a *applier) entryNames() []string {
	names := slices.Collect(maps.Keys(a.offersBySpec))
	names = slices.AppendSeq(names, maps.Keys(a.Prior.Specs))
	names = slices.AppendSeq(names, maps.Keys(a.Next.Specs))
	slices.Sort(names)
	return slices.Compact(names)
}

// rehearse finds every conflict before anything is written. A change of one object is one write, and needs none.
func (a *applier) rehearse(ctx context.Context) error {
	metrics := slices.Concat(slices.Sorted(maps.Keys(a.Next.Metrics)), removedNames(a.Prior.Metrics, a.Next.Metrics))
	entries := a.entryNames()
	if len(metrics)+len(entries) < 2 {
		return nil
	}
	for _, name := range metrics {
		stored, err := a.store.Metrics.Get(ctx, name)
		if err == nil {
			_, err = a.changeMetric(name, stored)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range entries {
		stored, err := a.store.Specs.Get(ctx, name)
		if err == nil {
			_, err = a.changeEntry(name, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write stores what change makes of one object.
func write[T any](ctx context.Context, a *applier, in *store.Collection[T], name string, change func(string, *T) (*T, error)) error {
	differs := false
	err := in.Modify(ctx, name, func(stored *T) (*T, error) {
		next, err := change(name, stored)
		differs = err == nil && !reflect.DeepEqual(stored, next)
		if differs {
			a.record(func(applied *Applied) { applied.MayHaveWritten = true })
		}
		return next, err
	})
	if err == nil && differs {
		a.countWrite()
	}
	return err
}

func (a *applier) saveMetrics(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(a.Next.Metrics)) {
		if err := write(ctx, a, a.store.Metrics, name, a.changeMetric); err != nil {
			return err
		}
	}
	return nil
}

const writesAtOnce = 8

func (a *applier) saveEntries(ctx context.Context) error {
	// The object that bears the mark of an unfinished create has to be stored before any other.
	if name, isMetric := a.firstObject(); name != "" && !isMetric {
		if err := write(ctx, a, a.store.Specs, name, a.changeEntry); err != nil {
			return err
		}
	}
	// A write that has begun runs to its end, so that the count of what was written is true.
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(writesAtOnce)
	for _, name := range a.entryNames() {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil //nolint:nilerr // The write that failed gives the error.
			}
			return write(ctx, a, a.store.Specs, name, a.changeEntry)
		})
	}
	return group.Wait()
}

// deleteMetrics only warns about specs that use one. Terraform destroys an old metric before
// it updates the spec that moves off it, so a refusal would deadlock.
func (a *applier) deleteMetrics(ctx context.Context) error {
	for _, name := range removedNames(a.Prior.Metrics, a.Next.Metrics) {
		if err := write(ctx, a, a.store.Metrics, name, a.changeMetric); err != nil {
			return err
		}
		entries, err := a.store.Specs.All(ctx)
		var users []string
		for _, entry := range entries {
			if slices.Contains(entry.MetricNames(), name) {
				users = append(users, entry.Name)
			}
		}
		title := metricObject(name).title
		if err != nil {
			a.note(Note{Finding: diagnostic.Warning(title+" was deleted, and may be in use", "%s", diagnostic.Sentence(err))})
		} else if users != nil {
			a.note(Note{Finding: diagnostic.Warning(title+" was deleted while in use",
				"These specs keep their own copy of it, and go on working: %s. "+
					"Unless this run moves them to another metric or creates it again, their next update will fail.", strings.Join(users, ", "))})
		}
	}
	return nil
}

// firstObject names the object that bears the mark while an aiinfra_catalog is being created. It is empty for any other change.
func (a *applier) firstObject() (name string, isMetric bool) {
	switch {
	case !a.IsCreate || !a.isWhole():
		return "", false
	case len(a.Next.Metrics) > 0:
		return slices.Min(slices.Collect(maps.Keys(a.Next.Metrics))), true
	case len(a.Next.Specs) > 0:
		return slices.Min(slices.Collect(maps.Keys(a.Next.Specs))), false
	}
	return "", false
}

// finish takes the mark off, after which no other create carries this one on.
func (a *applier) finish(ctx context.Context) error {
	name, isMetric := a.firstObject()
	a.IsCreate, a.Prior = false, a.Next
	switch {
	case name == "":
		return nil
	case isMetric:
		return write(ctx, a, a.store.Metrics, name, a.changeMetric)
	}
	delete(a.offersBySpec, name)
	return write(ctx, a, a.store.Specs, name, a.changeEntry)
}
