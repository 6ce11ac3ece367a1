package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/explain"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// CheckOffer is the one way in which a spec is checked on a cluster.
func (c *Client) CheckOffer(ctx context.Context, cluster string, offer spec.Association) (*fit.Result, error) {
	nodes, err := c.clusterFor(ctx, cluster, offer.Scope)
	if err != nil {
		return nil, err
	}
	demand := offer.Demand()
	result := nodes.CheckRequest(fit.Request{Demand: demand, MinInstances: offer.MinInstances, DryRuns: c.clusters[cluster].dryRun(ctx, demand)})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	tflog.Debug(ctx, "Verdict", map[string]any{
		"cluster": cluster, "spec": offer.Accepted.Name, "status": result.Status,
		"max_instances": result.MaxInstances, "available_instances": result.AvailableInstances,
	})
	return result, nil
}

// needsCheck reports whether an association is new, or asks for something that has not been checked.
func needsCheck(prior *spec.Association, next spec.Association) bool {
	return prior == nil || next.DemandChanged(*prior)
}

// CheckAssociation is the fit check at plan. It returns nil where there is nothing to say.
// Capacity that a cluster has lost never blocks an unrelated change, except under fail_on.
func (c *Client) CheckAssociation(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) *Finding {
	name, changed := next.Accepted.Name, needsCheck(prior, next)
	if !changed && !next.Accepted.IsEnabled() {
		return nil
	}
	mustFit := changed && next.OnMismatch != spec.MismatchWarn
	result, err := c.CheckOffer(ctx, cluster, next)
	var finding *Finding
	switch {
	case errors.Is(err, ErrUnknown) && changed:
		return CheckedAtApply(name, cluster, "the provider's configuration of that cluster")
	case errors.Is(err, ErrUnknown):
		return warning(fmt.Sprintf("Cluster %q was not checked", cluster), "Its configuration is not known until apply. Its unchanged associations are checked by the next plan.")
	case err != nil:
		finding = &Finding{Summary: fmt.Sprintf("Spec %q cannot be checked on cluster %q", name, cluster), Detail: Sentence(err), Warning: !mustFit && (changed || len(c.config.FailOn) == 0)}
	case mustFit && result.Status == fit.NoFit, !changed && slices.Contains(c.config.FailOn, result.Status):
		finding = newFinding(result, name, false)
	case !result.Status.Passes(), changed && (result.Status == fit.Unverified || explain.DeservesWarning(result)):
		return newFinding(result, name, true)
	default:
		return nil
	}
	if !finding.Warning && prior != nil {
		finding.Detail += "\n\n" + howToDestroy
	}
	return finding
}

// Terraform plans the configuration before it destroys, and does not tell a provider why.
const howToDestroy = "If you are destroying, run `terraform destroy -refresh=false`, which skips this check."

func newFinding(result *fit.Result, specName string, asWarning bool) *Finding {
	return &Finding{Summary: explain.Summary(result, specName), Detail: strings.Join(explain.Reasons(result), "\n\n"), Warning: asWarning}
}

// WarnOfUncheckedSteps warns, once for a cluster, of the quotas and queues that a new or changed association leaves out.
func (c *Client) WarnOfUncheckedSteps(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) *Finding {
	block := c.clusters[cluster]
	if block == nil || !needsCheck(prior, next) || len(next.Namespaces) > 0 {
		return nil
	}
	objects, _ := block.inventory(ctx) // The check itself reports a cluster that cannot be read.
	if objects == nil {
		return nil
	}
	kinds := rules.UncheckedSteps(objects, next.Scope)
	if kinds == "" && !block.config.DryRun || block.warnedOfScope.Swap(true) {
		return nil
	}
	return warning(fmt.Sprintf("Cluster %q has %s that were not checked", cluster, cmp.Or(kinds, "webhooks and policies")),
		"An association that names no namespaces is checked only against the nodes. Set its namespaces, and its kueue_queue or volcano_queue if jobs will use one.")
}

// CheckedAtApply says that a plan has passed without its check.
func CheckedAtApply(specName, cluster, unknown string) *Finding {
	return warning(fmt.Sprintf("Spec %q will be checked on cluster %q at apply", specName, cluster),
		"The check needs %s, which is not known yet. If the spec does not fit, the apply fails at this association.", unknown)
}

// CheckNameConflict refuses, at plan, a new association whose name another catalog has published on the cluster.
// Any other failure is left to the fit check and the apply.
func (c *Client) CheckNameConflict(ctx context.Context, cluster string, next spec.Association) *Finding {
	publisher, _ := c.publisher(ctx, cluster)
	if publisher == nil {
		return nil
	}
	id, err := c.catalogID(ctx)
	if err == nil {
		_, err = publisher.IsPublished(ctx, id, next)
	}
	if _, foreign := errors.AsType[*publish.ForeignCopyError](err); foreign {
		return refusal(fmt.Sprintf("Spec %q cannot be published on cluster %q", next.Accepted.Name, cluster), "%s", Sentence(err))
	}
	return nil
}

// WarnOfSpecChange warns that a change to a spec bears on its clusters. It never refuses: those
// associations may be in another configuration, and each keeps the spec that it accepted.
func (c *Catalog) WarnOfSpecChange(ctx context.Context, prior, next spec.Spec) *Finding {
	if next.Demand().Equal(prior.Demand()) && next.IsEnabled() == prior.IsEnabled() {
		return nil
	}
	entry, _ := c.specs.Get(ctx, next.Name)
	if entry == nil || len(entry.Associations) == 0 {
		return nil
	}
	clusters := entry.Clusters()
	misfits, _ := inParallel(clusters, func(cluster string) (string, error) {
		offer := entry.Associations[cluster]
		offer.Accepted = next
		result, err := c.client.CheckOffer(ctx, cluster, offer)
		if err != nil {
			return fmt.Sprintf("\n\nIt could not be checked on %q. %s", cluster, Sentence(err)), nil
		}
		if result.Status != fit.NoFit {
			return "", nil
		}
		return fmt.Sprintf("\n\nIt would no longer fit %q. %s", cluster, explain.Reasons(result)[0]), nil
	})
	return warning(fmt.Sprintf("Spec %q changes while it is offered on %s", next.Name, strings.Join(clusters, ", ")),
		"Each cluster keeps the spec as it is until its association is applied. Running jobs keep their size.%s%s", c.client.runningPodsOn(ctx, next.Name, clusters), strings.Join(misfits, ""))
}

// WithScope replaces an offer's namespaces, queue and topology key, each where scope names one.
func WithScope(offer spec.Association, scope spec.Scope) spec.Association {
	offer.TopologyKey = cmp.Or(scope.TopologyKey, offer.TopologyKey)
	if scope.Namespaces != nil {
		offer.Namespaces = scope.Namespaces
	}
	if scope.KueueQueue+scope.VolcanoQueue+scope.AIHCQueue != "" {
		offer.KueueQueue, offer.VolcanoQueue, offer.AIHCQueue = scope.KueueQueue, scope.VolcanoQueue, scope.AIHCQueue
	}
	return offer
}

// FailOnVariable stands in for fail_on, with commas between the statuses.
const FailOnVariable = "AIINFRA_FAIL_ON"

// ParseFailOn accepts the statuses that can fail a run.
func ParseFailOn(names []string) (statuses []fit.Status, err error) {
	choices := []string{string(fit.NoFit), string(fit.Degraded), string(fit.Unverified), string(fit.Declared)}
	for _, name := range names {
		if !slices.Contains(choices, name) {
			return nil, fmt.Errorf("%q is not a status to fail on; use any of %s", name, strings.Join(spec.Nearest(name, choices), ", "))
		}
		statuses = append(statuses, fit.Status(name))
	}
	return statuses, nil
}
