package backend

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// RefuseExisting refuses to create an aiinfra_catalog over names that are in the catalog already, and shows how to import them.
func (c *Catalog) RefuseExisting(ctx context.Context, next Contents) error {
	var names []string
	for name := range next.Metrics {
		if stored, err := c.Metric(ctx, name); err != nil {
			return err
		} else if stored != nil {
			names = append(names, name)
		}
	}
	for name := range next.Specs {
		if stored, err := c.Spec(ctx, name); err != nil {
			return err
		} else if stored != nil {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return alreadyExistsAs("Part of the catalog ("+wording.Few(names)+")", c.place, "aiinfra_catalog.this", strings.Join(names, ","))
}

// Apply writes in the order of the single resources: metrics, specs with their offers, and then each cluster's copies.
// After an error, what was written is what a later Apply of the same change adopts. Findings are about clusters, and leave the rest done.
func (c *Catalog) Apply(ctx context.Context, change Change) (Pending, []OfferFinding, error) {
	a := &applier{Catalog: c, Change: change, left: Pending{}}
	steps := []func(context.Context) error{a.holdBackUnchecked, a.rehearse, a.saveMetrics, a.unpublishRemoved, a.saveSpecs, a.publishChanged, a.deleteMetrics}
	for _, step := range steps {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return nil, a.findings, err
		}
	}
	if a.adopted != nil {
		a.note(OfferID{}, warning("The catalog takes over what was already there", "These were in %s just as they are configured here: %s. "+
			"If another resource still manages them, take them out of it with a removed block.", c.place, wording.Few(slices.Compact(slices.Sorted(slices.Values(a.adopted))))))
	}
	return a.left, a.findings, nil
}

type applier struct {
	*Catalog
	Change
	// offersBySpec has the offers of Prior and Next, less those that are held back.
	offersBySpec map[string][]OfferID

	mutex    sync.Mutex
	left     Pending
	findings []OfferFinding
	adopted  []string
}

func (a *applier) note(id OfferID, finding *Finding) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if finding != nil {
		a.findings = append(a.findings, OfferFinding{id, finding})
	}
}

func (a *applier) leave(id OfferID, why string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.left[id.String()] = why
}

// holdBackUnchecked keeps out of the catalog what the plan could not check, because its cluster is down.
func (a *applier) holdBackUnchecked(ctx context.Context) error {
	ids := byCluster(a.Next.OfferIDs(), func(cluster string, ids []OfferID) []OfferID {
		var first *Finding
		if _, err := a.client.Cluster(ctx, cluster); err == nil {
			return ids
		}
		ids = slices.DeleteFunc(ids, func(id OfferID) bool {
			finding := a.client.CheckAssociation(ctx, cluster, a.priorOf(id), a.Next.Offers[id])
			if finding == nil || finding.Warning {
				return false
			}
			a.leave(id, "could not be checked")
			first = cmp.Or(first, finding)
			return true
		})
		if first != nil {
			_, err := a.client.Cluster(ctx, cluster)
			a.note(OfferID{Cluster: cluster}, refusal(fmt.Sprintf("Cluster %q did not get its new and changed specs", cluster),
				"%s\n\nThe other clusters were served. Once that is put right, the next apply does the rest.", Sentence(err)))
		}
		return ids
	})
	a.offersBySpec = map[string][]OfferID{}
	for _, id := range append(ids, a.removedOffers()...) {
		a.offersBySpec[id.Spec] = append(a.offersBySpec[id.Spec], id)
	}
	return nil
}

func (a *applier) removedOffers() []OfferID {
	return slices.DeleteFunc(a.Prior.OfferIDs(), func(id OfferID) bool { return lookUp(a.Next.Offers, id) != nil })
}

func namesOf[T any](prior, next map[string]T) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(prior)), maps.Keys(next)))))
}

// rehearse finds every conflict before anything is written.
func (a *applier) rehearse(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(a.Next.Metrics)) {
		stored, err := a.Metric(ctx, name)
		if err = cmp.Or(err, checkOwnWrite(a, "metric "+name, metricTitle(name), lookUp(a.Prior.Metrics, name), stored, lookUp(a.Next.Metrics, name))); err != nil {
			return err
		}
	}
	for _, name := range namesOf(a.Prior.Specs, a.Next.Specs) {
		entry, err := a.specs.Get(ctx, name)
		if entry != nil {
			entry = &Entry{Spec: entry.Spec, Associations: maps.Clone(entry.Associations)}
		}
		if err == nil {
			_, err = a.changeEntry(name, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkOwnWrite is checkWrite, but lets through what is already as it should be, and the drift that the plan showed.
func checkOwnWrite[T comparableObject[T]](a *applier, key, title string, prior, current, next *T) error {
	switch {
	case current == nil && next == nil, a.Pending[key] != "" && a.Pending[key] != notPublished:
		return nil
	case current != nil && next != nil && same(*current, *next):
		if prior == nil {
			a.mutex.Lock()
			defer a.mutex.Unlock()
			a.adopted = append(a.adopted, key)
		}
		return nil
	case prior == nil && current != nil:
		return refusal(title+" already exists", "It is in %s, and differs in %s. Nothing was written. Give it another name here. "+
			"To take it over, make this configuration match it, apply, and then change it.", a.place, wording.Listed((*current).Diff(*next)))
	}
	return checkWrite(a.Catalog, title, "", "", prior, current)
}

// changeEntry gives a spec and its offers their new values, in one write. It leaves the offers that others manage.
func (a *applier) changeEntry(name string, entry *Entry) (*Entry, error) {
	var stored *spec.Spec
	if entry != nil {
		stored = new(entry.Spec)
	}
	next := lookUp(a.Next.Specs, name)
	if err := checkOwnWrite(a, "spec "+name, specTitle(name), lookUp(a.Prior.Specs, name), stored, next); err != nil || entry == nil && next == nil {
		return nil, err
	}
	if next != nil {
		entry = withSpec(entry, *next)
	}
	if entry.Associations == nil {
		entry.Associations = map[string]spec.Association{}
	}
	for _, id := range a.offersBySpec[name] {
		offer := lookUp(a.Next.Offers, id)
		if err := checkOwnWrite(a, id.String(), associationTitle(id.Cluster, name), lookUp(a.Prior.Offers, id), lookUp(entry.Associations, id.Cluster), offer); err != nil {
			return nil, err
		}
		if delete(entry.Associations, id.Cluster); offer != nil {
			entry.Associations[id.Cluster] = *offer
		}
	}
	if next == nil {
		return nil, checkNotAssociated(entry)
	}
	return entry, nil
}

func (a *applier) saveMetrics(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(a.Next.Metrics)) {
		prior, next := lookUp(a.Prior.Metrics, name), a.Next.Metrics[name]
		if err := a.metrics.Modify(ctx, name, func(current *spec.Metric) (*spec.Metric, error) {
			return &next, checkOwnWrite(a, "metric "+name, metricTitle(name), prior, current, &next)
		}); err != nil {
			return err
		}
	}
	// A metric that is passed whole belongs to something else, and must agree with the catalog.
	passed := map[*spec.Metric]bool{}
	for _, s := range a.Next.Specs {
		passed[s.Accelerator] = true
	}
	for _, offer := range a.Next.Offers {
		passed[offer.Overrides.Accelerator] = true
	}
	for metric := range passed {
		if metric != nil && !same(*metric, a.Next.Metrics[metric.Name]) {
			if err := a.checkMetric(ctx, metric); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) unpublishRemoved(ctx context.Context) error {
	byCluster(a.removedOffers(), func(cluster string, ids []OfferID) []struct{} {
		for _, id := range ids {
			a.note(id, a.unpublish(ctx, cluster, id.Spec, false))
		}
		return nil
	})
	return nil
}

const writesAtOnce = 8

func (a *applier) saveSpecs(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(writesAtOnce)
	for _, name := range namesOf(a.Prior.Specs, a.Next.Specs) {
		group.Go(func() error {
			return a.specs.Modify(ctx, name, func(entry *Entry) (*Entry, error) { return a.changeEntry(name, entry) })
		})
	}
	return group.Wait()
}

func (a *applier) publishChanged(ctx context.Context) error {
	ids := slices.DeleteFunc(a.Next.OfferIDs(), func(id OfferID) bool {
		prior := a.priorOf(id)
		return a.left[id.String()] != "" || prior != nil && same(*prior, a.Next.Offers[id]) && a.Pending[id.String()] == ""
	})
	byCluster(ids, func(cluster string, ids []OfferID) []struct{} {
		var downFinding *Finding
		for _, id := range ids {
			_, finding := a.publish(ctx, cluster, a.priorOf(id), a.Next.Offers[id])
			if finding != nil {
				a.leave(id, notPublished)
			}
			// A cluster that is down fails every copy alike.
			if !a.client.isDown(cluster) {
				a.note(id, finding)
			} else if downFinding == nil || downFinding.Warning {
				downFinding = cmp.Or(finding, downFinding)
			}
		}
		a.note(OfferID{Cluster: cluster}, downFinding)
		return nil
	})
	return nil
}

func (a *applier) deleteMetrics(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(a.Prior.Metrics)) {
		if lookUp(a.Next.Metrics, name) != nil {
			continue
		}
		prior := a.Prior.Metrics[name]
		if stored, _ := a.Metric(ctx, name); stored != nil && a.Pending["metric "+name] != "" {
			prior = *stored
		}
		finding, err := a.DeleteMetric(ctx, prior)
		if a.note(OfferID{}, finding); err != nil {
			return err
		}
	}
	return nil
}
