package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/specpolicy"
)

// Admission is the settings of a cluster's admission policies.
type Admission = specpolicy.Settings

// CheckAdmission refuses, at plan, a cluster that cannot run the policies.
func (c *Client) CheckAdmission(ctx context.Context, cluster string) *diagnostic.Finding {
	api, err := c.Live(ctx, cluster)
	if err == nil {
		err = specpolicy.CheckSupport(ctx, api)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrUnknown):
		return diagnostic.Warning(
			fmt.Sprintf("Cluster %q will be checked for admission policies at apply", cluster),
			"%s",
			diagnostic.Sentence(err),
		)
	}
	return diagnostic.Refusal(fmt.Sprintf("Cluster %q cannot run the admission policy", cluster), "%s", diagnostic.Sentence(err))
}

// Admission returns nil where the cluster has no part of one.
func (c *Client) Admission(ctx context.Context, cluster string) (installed *Admission, intact bool, err error) {
	api, err := c.Live(ctx, cluster)
	if err != nil {
		return nil, false, err
	}
	return specpolicy.Read(ctx, api)
}

// SaveAdmission installs the policies where prior is nil, and otherwise updates them. It reports whether any may have been written.
func (c *Client) SaveAdmission(ctx context.Context, cluster string, prior *Admission, next Admission) (started bool, err error) {
	api, err := c.Live(ctx, cluster)
	if err != nil {
		return false, err
	}
	if prior == nil {
		if existing, _, err := specpolicy.Read(ctx, api); err != nil {
			return false, err
		} else if existing != nil {
			address := diagnostic.Address("aiinfra_admission_policy", cluster)
			return false, diagnostic.AlreadyExists("An admission policy", fmt.Sprintf("cluster %q", cluster), address, cluster)
		}
	}
	err = specpolicy.Install(ctx, api, next, prior, func() { started = true })
	return started, err
}

// DeleteAdmission succeeds where the cluster is gone, and says what is then left to do.
func (c *Client) DeleteAdmission(ctx context.Context, cluster string, prior Admission) (*diagnostic.Finding, error) {
	api, err := c.Live(ctx, cluster)
	if err == nil {
		err = specpolicy.Remove(ctx, api, prior)
		if !api.IsDown() {
			return nil, err
		}
	}
	return diagnostic.Warning(fmt.Sprintf("The admission policy may still be in force on cluster %q", cluster),
		"%s\n\nIf the cluster still exists, run there:\n\n  %s", diagnostic.Sentence(err), specpolicy.RemoveCommand), nil
}
