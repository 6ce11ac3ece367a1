package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
)

// Admission is the settings of a cluster's admission policies.
type Admission = kube.Admission

// CheckAdmission refuses, at plan, a cluster that cannot run the policies.
func (c *Client) CheckAdmission(ctx context.Context, cluster string) *Finding {
	live, err := c.Live(ctx, cluster)
	if err == nil {
		err = live.CheckAdmissionSupport(ctx)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrUnknown):
		return warning(fmt.Sprintf("Cluster %q will be checked for admission policies at apply", cluster), "%s", Sentence(err))
	}
	return refusal(fmt.Sprintf("Cluster %q cannot run the admission policy", cluster), "%s", Sentence(err))
}

// Admission returns nil where the cluster has no part of one.
func (c *Client) Admission(ctx context.Context, cluster string) (admission *Admission, intact bool, err error) {
	live, err := c.Live(ctx, cluster)
	if err != nil {
		return nil, false, err
	}
	return live.ReadAdmission(ctx)
}

// SaveAdmission installs the policies where prior is nil, and otherwise updates them. It reports whether any may have been written.
func (c *Client) SaveAdmission(ctx context.Context, cluster string, prior *Admission, next Admission) (started bool, err error) {
	live, err := c.Live(ctx, cluster)
	if err != nil {
		return false, err
	}
	if prior == nil {
		if existing, _, err := live.ReadAdmission(ctx); err != nil {
			return false, err
		} else if existing != nil {
			return false, alreadyExists("An admission policy", fmt.Sprintf("cluster %q", cluster), "aiinfra_admission_policy", cluster)
		}
	}
	err = live.InstallAdmission(ctx, next, prior, func() { started = true })
	return started, err
}

// DeleteAdmission succeeds where the cluster is gone, and says what is then left to do.
func (c *Client) DeleteAdmission(ctx context.Context, cluster string, prior Admission) (*Finding, error) {
	live, err := c.Live(ctx, cluster)
	if err == nil {
		if err = live.RemoveAdmission(ctx, prior); !live.IsDown() {
			return nil, err
		}
	}
	return warning(fmt.Sprintf("The admission policy may still be in force on cluster %q", cluster),
		"%s\n\nIf the cluster still exists, run there:\n\n  %s", Sentence(err), kube.RemoveAdmissionCommand), nil
}

// RunTestJob runs the spec that job names as jobs get it on the cluster: as accepted there, with the association's overrides.
func (c *Client) RunTestJob(ctx context.Context, cluster string, job kube.TestJob) (node string, err error) {
	live, err := c.Live(ctx, cluster)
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
	return live.RunTestJob(ctx, job)
}
