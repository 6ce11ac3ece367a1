package catalogsync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// object is how messages name a metric, a spec or an offer.
type object struct{ title, resourceType, importID string }

func metricObject(name string) object {
	return object{fmt.Sprintf("Metric %q", name), "aiinfra_spec_metric", name}
}

func specObject(name string) object {
	return object{fmt.Sprintf("Spec %q", name), "aiinfra_resource_spec", name}
}

func offerObject(id spec.OfferID) object {
	return object{fmt.Sprintf("The offer of spec %q on cluster %q", id.Spec, id.Cluster), "aiinfra_cluster_association", id.String()}
}

// checkWrite lets a write through where the store holds what the plan saw, or already what is wanted. nil is no object.
func checkWrite[T spec.Comparable[T]](a *applier, o object, prior, stored, next *T) error {
	switch {
	case stored == nil && (prior == nil || next == nil):
		return nil
	case stored == nil:
		return diagnostic.Refusal(o.title+" was deleted by someone else", "Plan again to create it anew.")
	case prior == nil && a.IsCreate && !a.isWhole():
		return diagnostic.AlreadyExists(o.title, a.store.String(), diagnostic.Address(o.resourceType, o.importID), o.importID)
	case next != nil && spec.Same(*stored, *next):
		if prior == nil && !a.IsCreate && a.isFirst(topic{kind: "taken over: " + o.title}) {
			a.note(Note{Finding: diagnostic.Warning(
				"The catalog takes over what was already there",
				"%s was in %s just as it is configured here. If another resource still manages it, take it out of that one with a removed block.",
				o.title,
				a.store,
			)})
		}
		return nil
	case prior == nil:
		return diagnostic.Refusal(o.title+" already exists", "It is in %s, and differs in %s. Give it another name here. "+
			"To take it over, make this configuration match it, apply, and then change it.", a.store, wording.Listed((*stored).Diff(*next)))
	}
	return checkUnchanged(o, *prior, *stored)
}

func checkUnchanged[T spec.Comparable[T]](o object, expected, stored T) error {
	if differences := stored.Diff(expected); differences != nil {
		return diagnostic.Refusal(o.title+" was changed by someone else",
			"The catalog differs from what this run expects in %s. Plan again to see the change.", strings.Join(differences, ", "))
	}
	return nil
}

// originOf is the origin that an object has once it is written. One that was taken over or imported is in state already, and needs none.
func (a *applier) originOf(exists bool, stored store.Origin, isFirst bool) store.Origin {
	if exists && stored.CreatedBy != a.Owner {
		return store.Origin{}
	}
	return store.Origin{CreatedBy: a.Owner, Unfinished: isFirst}
}

// changeMetric leaves its argument as it is.
func (a *applier) changeMetric(name string, stored *store.Metric) (*store.Metric, error) {
	var current *spec.Metric
	var origin store.Origin
	if stored != nil {
		current, origin = &stored.Metric, stored.Origin
	}
	next := lookUp(a.Next.Metrics, name)
	if err := checkWrite(a, metricObject(name), lookUp(a.Prior.Metrics, name), current, next); err != nil || next == nil {
		return nil, err
	}
	first, isMetric := a.firstObject()
	return &store.Metric{Metric: *next, Origin: a.originOf(stored != nil, origin, isMetric && first == name)}, nil
}

// changeEntry gives a spec and its offers their new values, in one write. It leaves its argument, and what others manage, as they are.
func (a *applier) changeEntry(name string, stored *store.Entry) (*store.Entry, error) {
	var entry store.Entry
	var current *spec.Spec
	if stored != nil {
		entry, current = *stored, &stored.Spec
	}
	prior := lookUp(a.Prior.Specs, name)
	next := lookUp(a.Next.Specs, name)
	if prior != nil || next != nil {
		if err := checkWrite(a, specObject(name), prior, current, next); err != nil {
			return nil, err
		}
	}
	if next != nil {
		if current == nil || !spec.Same(*current, *next) {
			entry.UpdatedAt = time.Now()
		}
		first, isMetric := a.firstObject()
		entry.Spec, current = *next, next
		entry.Origin = a.originOf(stored != nil, entry.Origin, !isMetric && first == name)
	}
	var err error
	entry.Offers, err = a.changeOffers(name, stored, current)
	switch {
	case err != nil || current == nil:
		return nil, err
	case prior != nil && next == nil:
		return nil, checkNotOffered(entry)
	}
	if err := entry.CheckSize(); err != nil {
		return nil, diagnostic.Refusal(specObject(name).title+" is too large", "%s", diagnostic.Sentence(err))
	}
	return &entry, nil
}

// changeOffers gives the offers of an entry, whose spec is to be current.
func (a *applier) changeOffers(name string, stored *store.Entry, current *spec.Spec) (map[string]store.Offer, error) {
	offers := map[string]store.Offer{}
	if stored != nil {
		maps.Copy(offers, stored.Offers)
	}
	for _, id := range a.offersBySpec[name] {
		next := lookUp(a.Next.Offers, id)
		if err := checkWrite(a, offerObject(id), lookUp(a.Prior.Offers, id), stored.OfferOn(id.Cluster), next); err != nil {
			return nil, err
		}
		if next == nil {
			delete(offers, id.Cluster)
			continue
		}
		if err := checkPassed(a, specObject(name), "spec", next.Accepted, current); err != nil {
			return nil, err
		}
		earlier, exists := offers[id.Cluster]
		offers[id.Cluster] = store.Offer{Offer: *next, Origin: a.originOf(exists, earlier.Origin, false)}
	}
	if len(offers) == 0 {
		return nil, nil
	}
	return offers, nil
}

func checkNotOffered(entry store.Entry) error {
	clusters := entry.Clusters()
	if len(clusters) == 0 {
		return nil
	}
	return diagnostic.Refusal(specObject(entry.Name).title+" is still associated",
		"It is offered on %s. Destroy those associations first, in whichever configuration manages them; "+
			"if this run has destroyed them, apply again. One that none manages can be imported, as %q, and then destroyed.",
		strings.Join(clusters, ", "), spec.OfferID{Cluster: clusters[0], Spec: entry.Name})
}

// checkPassed refuses a whole object, passed as an argument, that is not the one in the store.
func checkPassed[T spec.Comparable[T]](a *applier, o object, argument string, passed T, stored *T) error {
	useReference := fmt.Sprintf(
		"Use a reference, such as %s = %s.NAME, in place of a literal: it carries the right values, and orders the two.",
		argument,
		o.resourceType,
	)
	if stored == nil {
		return diagnostic.Refusal(o.title+" is not in the catalog", "It is not in %s. %s", a.store, useReference)
	}
	if differences := (*stored).Diff(passed); differences != nil {
		return diagnostic.Refusal(o.title+" differs from the catalog",
			"What was passed differs from %s in %s. %s If it is a reference, someone else has changed the object: plan again.",
			a.store, strings.Join(differences, ", "), useReference)
	}
	return nil
}

// checkPassedMetrics requires each metric that something else manages to agree with the store.
func (a *applier) checkPassedMetrics(ctx context.Context) error {
	var passed []*spec.Metric
	for _, name := range slices.Sorted(maps.Keys(a.Next.Specs)) {
		passed = append(passed, a.Next.Specs[name].Accelerator)
	}
	for _, id := range a.Next.OfferIDs() {
		passed = append(passed, a.Next.Offers[id].Overrides.Accelerator)
	}
	known := map[string]spec.Metric{}
	maps.Copy(known, a.Next.Metrics)
	for _, metric := range passed {
		if metric == nil {
			continue
		}
		if lookUp(known, metric.Name) == nil {
			stored, err := a.store.Metrics.Latest(ctx, metric.Name)
			if err != nil {
				return err
			} else if stored != nil {
				known[metric.Name] = stored.Metric
			}
		}
		if err := checkPassed(a, metricObject(metric.Name), "accelerator", *metric, lookUp(known, metric.Name)); err != nil {
			return err
		}
	}
	return nil
}

// refuseExisting refuses to create an aiinfra_catalog over names that are not its own, and shows how to import them.
func (a *applier) refuseExisting(ctx context.Context, creations map[string]store.Creation) error {
	existing := store.NewContents()
	for name, metric := range a.Next.Metrics {
		if stored, err := a.store.Metric(ctx, name); err != nil {
			return err
		} else if stored != nil && lookUp(a.Prior.Metrics, name) == nil {
			existing.Metrics[name] = metric
		}
	}
	for name, s := range a.Next.Specs {
		if stored, err := a.store.Spec(ctx, name); err != nil {
			return err
		} else if stored != nil && lookUp(a.Prior.Specs, name) == nil {
			existing.Specs[name] = s
		}
	}
	names := existing.Names()
	if len(names) == 0 {
		return nil
	}
	refusal := diagnostic.AlreadyExists(
		"Part of the catalog ("+wording.Few(names)+")",
		a.store.String(),
		"aiinfra_catalog.this",
		strings.Join(names, ","),
	)
	for _, owner := range slices.Sorted(maps.Keys(creations)) {
		others := slices.DeleteFunc(creations[owner].Names(), func(name string) bool { return slices.Contains(names, name) })
		if len(others) > 0 && len(creations[owner].Within(existing).Names()) > 0 {
			refusal.Detail += "\n\nThe aiinfra_catalog that created them also created " + strings.Join(others, ",") +
				". If that was this one, and its state was lost, add those to the ID."
		}
	}
	return refusal
}
