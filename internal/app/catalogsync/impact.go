package catalogsync

import (
	"context"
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
)

// effectOn says what the change does to the pods of an offer of Prior, or is empty where it does nothing.
func (c Change) effectOn(id spec.OfferID) string {
	prior, next := c.Prior.Offers[id], lookUp(c.Next.Offers, id)
	if next == nil {
		return "removed"
	}
	before, after := prior.Demand(), next.Demand()
	before.Scope = after.Scope
	switch {
	case prior.Accepted.IsEnabled() && !next.Accepted.IsEnabled():
		return "disabled"
	case !before.Equal(after):
		return "changed"
	}
	return ""
}

// warnOfImpact names the running pods of each offer that is resized, disabled or removed.
func (r *Runner) warnOfImpact(ctx context.Context, c Change) (notes []Note) {
	inUse := session.ByCluster(c.Prior.OfferIDs(), func(cluster string, ids []spec.OfferID) []spec.OfferID {
		return slices.DeleteFunc(ids, func(id spec.OfferID) bool {
			return c.effectOn(id) == "" || r.client.RunningPods(ctx, cluster)[id.Spec] == nil
		})
	})
	clustersOf := map[[2]string][]string{}
	for _, id := range inUse {
		key := [2]string{id.Spec, c.effectOn(id)}
		clustersOf[key] = append(clustersOf[key], id.Cluster)
	}
	for _, key := range slices.SortedFunc(maps.Keys(clustersOf), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		name, effect, clusters := key[0], key[1], clustersOf[key]
		if pods := r.describePods(ctx, name, clusters); pods != "" {
			notes = append(notes, Note{spec.OfferID{Spec: name}, diagnostic.Warning(
				fmt.Sprintf("Spec %q is %s on %s while pods use it", name, effect, wording.Few(clusters)),
				"Running pods keep their size, and so do those that their workloads make later.%s", pods)})
		}
	}
	return notes
}

// describePods is a paragraph for each cluster where pods run a spec. Each cluster's pods are named once in a run.
func (r *Runner) describePods(ctx context.Context, specName string, clusters []string) (text string) {
	for _, cluster := range clusters {
		pods := r.client.RunningPods(ctx, cluster)[specName]
		if pods == nil || !r.isFirst(topic{"running pods", spec.OfferID{Cluster: cluster, Spec: specName}}) {
			continue
		}
		byNamespace := map[string][]string{}
		for _, pod := range pods {
			byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod.Name)
		}
		var lines []string
		for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
			lines = append(lines, namespace+": "+wording.Few(slices.Sorted(slices.Values(byNamespace[namespace]))))
		}
		text += fmt.Sprintf("\n\nOn cluster %q, %s %s it:\n%s", cluster, wording.Counted(len(pods), "running pod"),
			wording.Agree(len(pods), "uses", "use"), strings.TrimSuffix(wording.Indented(lines), "\n"))
	}
	return text
}

// WarnOfSpecChange warns that a change to a spec bears on its clusters. It never refuses: those
// offers may be in another configuration, and each keeps the spec that it accepted.
func (r *Runner) WarnOfSpecChange(ctx context.Context, prior, next spec.Spec) *diagnostic.Finding {
	if next.Demand().Equal(prior.Demand()) && next.IsEnabled() == prior.IsEnabled() {
		return nil
	}
	// If the catalog cannot be read, the refresh has said so, and the apply will.
	var entry *store.Entry
	if opened, err := r.client.OpenCatalog(ctx, ""); err == nil {
		entry, _ = opened.Specs.Get(ctx, next.Name)
	}
	if entry == nil || len(entry.Offers) == 0 {
		return nil
	}
	clusters := entry.Clusters()
	ids := make([]spec.OfferID, len(clusters))
	for i, cluster := range clusters {
		ids[i] = spec.OfferID{Cluster: cluster, Spec: next.Name}
	}
	misfits := session.ByCluster(ids, func(cluster string, _ []spec.OfferID) []string {
		offer := entry.Offers[cluster].Offer
		offer.Accepted = next
		switch result, err := r.client.CheckOffer(ctx, cluster, offer); {
		case err != nil:
			return []string{fmt.Sprintf("\n\nIt could not be checked on %q. %s", cluster, diagnostic.Sentence(err))}
		case result.Status == fit.NoFit:
			return []string{fmt.Sprintf("\n\nIt would no longer fit %q. %s", cluster, advice.Reasons(result)[0])}
		}
		return nil
	})
	return diagnostic.Warning(fmt.Sprintf("Spec %q changes while it is offered on %s", next.Name, strings.Join(clusters, ", ")),
		"Each cluster keeps the spec as it is until its association is applied. Running jobs keep their size.%s%s",
		r.describePods(ctx, next.Name, clusters), strings.Join(misfits, ""))
}
