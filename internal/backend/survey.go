package backend

import (
	"context"
	"errors"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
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

// Survey checks every offer, the clusters side by side. It keeps only what summarize makes of each, since a result holds much.
func Survey[Row any](ctx context.Context, c *Client, contents catalog.Contents, summarize func(Surveyed) Row) []Row {
	return ByCluster(contents.OfferIDs(), func(cluster string, ids []spec.OfferID) []Row {
		rows, pods := make([]Row, len(ids)), c.RunningPods(ctx, cluster)
		for i, id := range ids {
			surveyed := Surveyed{OfferID: id, Offer: contents.Offers[id]}
			if surveyed.Result, surveyed.Err = c.CheckOffer(ctx, cluster, surveyed.Offer); pods != nil {
				surveyed.RunningPods = new(int64(len(pods[id.Spec])))
			}
			rows[i] = summarize(surveyed)
		}
		return rows
	})
}

// CheckClusterNames refuses a cluster that the provider does not have. One that it has and cannot read is left to the survey.
func (c *Client) CheckClusterNames(ctx context.Context, contents catalog.Contents) error {
	return errors.Join(ByCluster(contents.OfferIDs(), func(cluster string, _ []spec.OfferID) []error {
		if c.clusters[cluster] != nil {
			return nil
		}
		_, err := c.Cluster(ctx, cluster)
		return []error{err}
	})...)
}
