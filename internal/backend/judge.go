package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// needsCheck reports whether an association is new, or asks for something that has not been checked.
func needsCheck(prior *spec.Association, next spec.Association) bool {
	return prior == nil || next.DemandChanged(*prior)
}

// Judge is the fit check at plan. It returns nil where there is nothing to say.
// Capacity that a cluster has lost never blocks an unrelated change, except under strict.
func (c *Client) Judge(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) *Finding {
	name, changed := next.Accepted.Name, needsCheck(prior, next)
	if !changed && !next.Accepted.IsEnabled() {
		return nil
	}
	tolerated := changed && next.OnMismatch == spec.MismatchWarn || !changed && !c.config.Strict

	nodes, err := c.Cluster(ctx, cluster)
	switch {
	case errors.Is(err, ErrUnknown) && changed:
		return CheckedAtApply(name, cluster, "the provider's configuration of that cluster")
	case errors.Is(err, ErrUnknown):
		return warning(fmt.Sprintf("Cluster %q was not checked", cluster), "Its configuration is not known until apply. Its unchanged associations are checked by the next plan.")
	case err != nil:
		return &Finding{Summary: fmt.Sprintf("Spec %q cannot be checked on cluster %q", name, cluster), Detail: Sentence(err), Warning: tolerated}
	}

	result := nodes.Check(next.Effective().Demand(), next.MinInstances)
	switch {
	case result.Status == fit.NoFit:
		return explain(result, name, tolerated)
	case result.Status == fit.Degraded,
		changed && result.Status == fit.Unverified,
		changed && result.Status == fit.Fits && result.DeservesWarning():
		return explain(result, name, true)
	}
	return nil
}

func explain(result *fit.Result, specName string, asWarning bool) *Finding {
	return &Finding{Summary: result.Summary(specName), Detail: strings.Join(result.Reasons(), "\n\n"), Warning: asWarning}
}

// CheckedAtApply says that a plan has passed without its check.
func CheckedAtApply(specName, cluster, unknown string) *Finding {
	return warning(fmt.Sprintf("Spec %q will be checked on cluster %q at apply", specName, cluster),
		"The check needs %s, which is not known yet. If the spec does not fit, the apply fails at this association.", unknown)
}

// CheckVacancy refuses, at plan, a new association whose name another catalog has published on the cluster.
// Any other failure is left to the fit check and the apply.
func (c *Client) CheckVacancy(ctx context.Context, cluster string, next spec.Association) *Finding {
	live, _ := c.publisher(ctx, cluster)
	if live == nil {
		return nil
	}
	id, err := c.catalogID(ctx)
	if err == nil {
		_, err = live.IsPublished(ctx, id, next.Effective())
	}
	if _, foreign := errors.AsType[*kube.ForeignCopyError](err); foreign {
		return refusal(fmt.Sprintf("Spec %q cannot be published on cluster %q", next.Accepted.Name, cluster), "%s", Sentence(err))
	}
	return nil
}

// Reach warns that a change to a spec bears on its clusters. It never refuses: those
// associations may be in another configuration, and each keeps the spec that it accepted.
func (c *Catalog) Reach(ctx context.Context, prior, next spec.Spec) *Finding {
	before, after := prior.Demand(), next.Demand()
	if after.Equal(before) && after.SharedMemory == before.SharedMemory && next.IsEnabled() == prior.IsEnabled() {
		return nil
	}
	entry, _ := c.specs.Get(ctx, next.Name)
	if entry == nil || len(entry.Associations) == 0 {
		return nil
	}
	clusters := entry.Clusters()
	misfits, _ := inParallel(clusters, func(cluster string) (string, error) {
		nodes, err := c.client.Cluster(ctx, cluster)
		if err != nil {
			return fmt.Sprintf("\n\nIt could not be checked on %q. %s", cluster, Sentence(err)), nil
		}
		association := entry.Associations[cluster]
		result := nodes.Check(next.With(association.Overrides).Demand(), association.MinInstances)
		if result.Status != fit.NoFit {
			return "", nil
		}
		return fmt.Sprintf("\n\nIt would no longer fit %q. %s", cluster, result.Reasons()[0]), nil
	})
	return warning(fmt.Sprintf("Spec %q changes while it is offered on %s", next.Name, strings.Join(clusters, ", ")),
		"Each cluster keeps the spec as it is until its association is applied. Running jobs keep their size.%s", strings.Join(misfits, ""))
}
