package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/testjob"
)

// RunTestJob runs a spec as jobs get it on the cluster: as accepted there, with the offer's overrides.
// The queue in job.Demand, if it has one, replaces the offer's.
func (c *Client) RunTestJob(ctx context.Context, cluster, specName string, job testjob.Job) (node string, err error) {
	api, err := c.Live(ctx, cluster)
	if err != nil {
		return "", err
	}
	opened, err := c.OpenCatalog(ctx, "")
	if err != nil {
		return "", err
	}
	stored, err := opened.Offer(ctx, spec.OfferID{Cluster: cluster, Spec: specName})
	if stored == nil {
		return "", cmp.Or(
			err,
			fmt.Errorf("spec %q is not associated with cluster %q. Associate it first; it may be disabled meanwhile", specName, cluster),
		)
	}
	offer := stored.WithScope(job.Demand.Scope)
	if job.Namespace == "" {
		job.Namespace = append(slices.Sorted(slices.Values(offer.Namespaces)), metav1.NamespaceDefault)[0]
	}
	job.Demand = offer.Demand()
	return testjob.Run(ctx, api, job)
}
