package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Surveyed is one offer with its check.
type Surveyed struct {
	spec.OfferID
	Offer spec.Offer
	// Result is nil where Err says why the offer could not be checked.
	Result *fit.Result
	Err    error
	// RunningPods is nil where the cluster's pods are not known.
	RunningPods *int64
}

// Survey checks a cluster's offers, one at a time, since a result holds much.
func (c *Client) Survey(ctx context.Context, contents store.Contents, cluster string, visit func(Surveyed)) {
	var pods map[string][]*inventory.Pod
	for _, id := range contents.OfferIDs() {
		if id.Cluster != cluster {
			continue
		}
		if pods == nil {
			pods = c.RunningPods(ctx, cluster)
		}
		surveyed := Surveyed{OfferID: id, Offer: contents.Offers[id]}
		surveyed.Result, surveyed.Err = c.CheckOffer(ctx, cluster, surveyed.Offer)
		if pods != nil {
			surveyed.RunningPods = new(int64(len(pods[id.Spec])))
		}
		visit(surveyed)
	}
}

// ClusterNames lists the cluster blocks, and the AIHC pools that could be read.
func (c *Client) ClusterNames(ctx context.Context) []string {
	read, _ := c.readAccounts(ctx) // An offer on such a pool says why it could not.
	return slices.AppendSeq(slices.Collect(maps.Keys(c.clusters)), maps.Keys(read.pools))
}

// Origin is where a cluster's figures come from.
type Origin struct {
	// Kind is live, snapshot, dump, planned or aihc.
	Kind string
	// TakenAt is zero where the source has no date, and for one that is read now.
	TakenAt time.Time
	Waiting []*fit.RunningPod
	// Objects is nil for an AIHC pool.
	Objects *inventory.Inventory
}

// OriginOf is for a cluster that could be read.
func (c *Client) OriginOf(ctx context.Context, cluster string) Origin {
	block := c.clusters[cluster]
	if block == nil {
		return Origin{Kind: "aihc"}
	}
	objects, err := block.inventory(ctx)
	origin := Origin{Kind: "live", Objects: objects}
	switch {
	case err != nil:
		return Origin{}
	case objects.Planned:
		origin.Kind = "planned"
	case objects.Saved && objects.TakenAt.IsZero():
		origin.Kind = "dump"
	case objects.Saved:
		origin.Kind, origin.TakenAt = "snapshot", objects.TakenAt
	}
	for _, pod := range objects.Pods.Waiting.Items {
		if pod.WaitsForNode() {
			origin.Waiting = append(origin.Waiting, &pod.RunningPod)
		}
	}
	return origin
}

// CheckClusterNames refuses a cluster that the provider does not have. One that it has and cannot read is left to the survey.
func (c *Client) CheckClusterNames(ctx context.Context, contents store.Contents) error {
	return errors.Join(ByCluster(contents.OfferIDs(), func(cluster string, _ []spec.OfferID) []error {
		if c.clusters[cluster] != nil {
			return nil
		}
		_, err := c.Cluster(ctx, cluster)
		return []error{err}
	})...)
}
