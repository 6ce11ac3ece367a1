package backend

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/testjob"
)

// RunTestJob runs the spec that job names as jobs get it on the cluster: as accepted there, with the association's overrides.
func (c *Client) RunTestJob(ctx context.Context, cluster string, job testjob.Job) (node string, err error) {
	api, err := c.Live(ctx, cluster)
	if err != nil {
		return "", err
	}
	catalog, err := c.OpenCatalog(ctx, "")
	if err != nil {
		return "", err
	}
	association, err := catalog.Association(ctx, cluster, job.Spec.Name)
	if association == nil {
		return "", cmp.Or(err, fmt.Errorf("spec %q is not associated with cluster %q. Associate it first; it may be disabled meanwhile", job.Spec.Name, cluster))
	}
	job.Spec = association.Effective()
	return testjob.Run(ctx, api, job)
}
