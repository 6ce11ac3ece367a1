package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/aihc"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// accounts is what the aihc blocks gave. One that failed does not hide the pools of the others.
type accounts struct {
	overviews []*aihc.Overview
	pools     map[string]*aihcPool
	err       error
}

func (c *Client) readAccounts(ctx context.Context) (accounts, error) {
	return c.accounts.Get(ctx, func(ctx context.Context) (accounts, error) {
		read := accounts{pools: map[string]*aihcPool{}}
		overviews, errs := inParallel(c.config.AIHC, func(config cloudapi.Config) (*aihc.Overview, error) {
			return aihc.Read(ctx, config, cloudapi.DefaultPatience)
		})
		read.overviews = slices.DeleteFunc(overviews, func(o *aihc.Overview) bool { return o == nil })
		read.err = errors.Join(errs...)
		for _, overview := range read.overviews {
			for id, source := range overview.Sources() {
				read.pools[id] = &aihcPool{id: id, account: overview, source: source}
			}
		}
		return read, nil
	})
}

// aihcPool reads its nodes and its queues only when something needs them.
type aihcPool struct {
	id      string
	account *aihc.Overview
	source  fit.Snapshot

	withInterventions lazy.Value[fit.Snapshot]
	listed            lazy.Value[rules.AIHCQueues]
	checkers          lazy.Map[bool, *fit.Cluster]
}

func (p *aihcPool) queues(ctx context.Context) (rules.AIHCQueues, error) {
	return p.listed.Get(ctx, func(ctx context.Context) (listed rules.AIHCQueues, err error) {
		listed.Queues, err = p.account.Queues(ctx, p.id)
		if err != nil {
			listed.Missing = fmt.Sprintf("The pool's queues were not read: %v.", err)
		}
		return listed, nil
	})
}

func (p *aihcPool) nodes(ctx context.Context, withQueues bool) (*fit.Cluster, error) {
	return p.checkers.Get(ctx, withQueues, func(ctx context.Context) (*fit.Cluster, error) {
		var queues rules.AIHCQueues
		source, err := p.withInterventions.Get(ctx, func(ctx context.Context) (fit.Snapshot, error) {
			return p.account.WithInterventions(ctx, p.id, p.source), nil
		})
		if withQueues && err == nil {
			queues, err = p.queues(ctx)
		}
		return fit.NewCluster(p.id, source, rules.AIHC(source, queues)), err
	})
}
