package backend

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Change takes what one aiinfra_catalog manages from Prior to Next.
type Change struct {
	Prior, Next Contents
	Pending     Pending
}

// priorOf is nil for an offer that has to be checked and written as a new one.
func (change Change) priorOf(id OfferID) *spec.Association {
	if change.Pending.isStale(id) {
		return nil
	}
	return lookUp(change.Prior.Offers, id)
}

// OfferFinding is about one offer, or about a whole cluster where Spec is empty, or a whole spec where Cluster is.
type OfferFinding struct {
	OfferID
	*Finding
}

// CheckChange checks every offer, as each single association would be, and names the running pods that the change bears on.
func (c *Client) CheckChange(ctx context.Context, change Change) []OfferFinding {
	findings := byCluster(change.Next.OfferIDs(), func(cluster string, ids []OfferID) (findings []OfferFinding) {
		if _, err := c.Cluster(ctx, cluster); err != nil {
			return []OfferFinding{{OfferID{Cluster: cluster}, c.checkUnreadCluster(ctx, change, ids)}}
		}
		for _, id := range ids {
			prior, next := change.priorOf(id), change.Next.Offers[id]
			findings = append(findings, OfferFinding{id, c.CheckAssociation(ctx, cluster, prior, next)},
				OfferFinding{OfferID{Cluster: cluster}, c.WarnOfUncheckedSteps(ctx, cluster, prior, next)})
			if prior == nil {
				findings = append(findings, OfferFinding{id, c.CheckNameConflict(ctx, cluster, next)})
			}
		}
		return findings
	})
	return slices.DeleteFunc(append(findings, c.impactOf(ctx, change)...), func(f OfferFinding) bool { return f.Finding == nil })
}

// checkUnreadCluster gives one finding for all of a cluster's offers: the first error, or else the first warning.
// A cluster that is down does not hold up the others. Its new offers wait, unwritten, until they can be checked.
func (c *Client) checkUnreadCluster(ctx context.Context, change Change, ids []OfferID) (found *Finding) {
	cluster := ids[0].Cluster
	for _, id := range ids {
		if finding := c.CheckAssociation(ctx, cluster, change.priorOf(id), change.Next.Offers[id]); finding != nil && (found == nil || found.Warning && !finding.Warning) {
			found = finding
		}
	}
	if found != nil && !found.Warning && c.isDown(cluster) && len(c.config.FailOn) == 0 {
		_, err := c.Cluster(ctx, cluster)
		return warning(fmt.Sprintf("The specs were not checked on cluster %q", cluster),
			"%s\n\nThe apply serves the other clusters. It writes what is new or changed for this one only if it can check it by then.", Sentence(err))
	}
	return found
}

func (c *Client) isDown(cluster string) bool {
	block := c.clusters[cluster]
	return block != nil && block.api != nil && block.api.IsDown()
}

func (c *Client) impactOf(ctx context.Context, change Change) (findings []OfferFinding) {
	affected := map[[2]string][]string{}
	for _, id := range change.Prior.OfferIDs() {
		if what := changeTo(change.Prior.Offers[id], lookUp(change.Next.Offers, id)); what != "" {
			affected[[2]string{id.Spec, what}] = append(affected[[2]string{id.Spec, what}], id.Cluster)
		}
	}
	// A plan that destroys has read no cluster yet.
	byCluster(change.Prior.OfferIDs(), func(cluster string, _ []OfferID) []struct{} {
		if len(affected) > 0 {
			c.runningPods(ctx, cluster)
		}
		return nil
	})
	for _, key := range slices.SortedFunc(maps.Keys(affected), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		findings = append(findings, OfferFinding{OfferID{Spec: key[0]}, c.warnOfImpact(ctx, key[0], key[1], affected[key])})
	}
	return findings
}
