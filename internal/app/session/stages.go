package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/eflo"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// StageFit is where one stage of an experiment plan can run.
type StageFit struct {
	Stage   eflo.Stage
	Worker  eflo.Worker
	Workers int64
	// Spec is empty where no spec covers a worker. Result is then for a spec of just the worker's size.
	Spec    string
	Result  *fit.Result
	Reasons []string
}

// Runnable reports whether the cluster, with no jobs running, holds all the workers at once.
func (p StageFit) Runnable() bool { return p.Spec != "" && p.Result.Status.Schedules() }

// RunnableNow reports whether it holds them beside the jobs that run now.
func (p StageFit) RunnableNow() bool {
	return p.Runnable() && p.Result.AvailableInstances >= p.Workers
}

// FitStages finds a spec for each stage. Stages run one after another, so each has the cluster to itself.
// What scope names replaces that of each offer.
func (c *Client) FitStages(
	ctx context.Context,
	from *store.Opened,
	plan *eflo.Plan,
	cluster string,
	scope spec.Scope,
) ([]StageFit, error) {
	nodes, err := c.Cluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	entries, err := from.Find(ctx, store.Filter{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	var offered []spec.Offer
	for _, entry := range entries {
		if offer := entry.Offers[cluster].WithScope(scope); offer.Accepted.IsEnabled() {
			offered = append(offered, offer)
		}
	}
	slices.SortFunc(offered, func(a, b spec.Offer) int { return spec.CompareSize(a.Effective(), b.Effective()) })

	stageFits := make([]StageFit, len(plan.PlanPipeline))
	for i, stage := range plan.PlanPipeline {
		stageFit := &stageFits[i]
		stageFit.Stage = stage
		stageFit.Worker, stageFit.Workers = stage.Workers()
		check := func(offer spec.Offer) (*fit.Result, error) {
			offer.MinInstances = stageFit.Workers
			return c.CheckOffer(ctx, cluster, offer)
		}
		if smallest := slices.IndexFunc(offered, stageFit.coveredBy); smallest >= 0 {
			err = stageFit.use(offered[smallest], check)
		} else {
			err = stageFit.describeNeed(nodes, scope, check)
		}
		if err != nil {
			return nil, err
		}
	}
	return stageFits, nil
}

// coveredBy does not take a slice or a share for one of a worker's cards.
func (p StageFit) coveredBy(offer spec.Offer) bool {
	s := offer.Effective()
	requests := s.Requests()
	return requests[spec.CPU] >= p.Worker.Millicores && requests[spec.Memory] >= p.Worker.Bytes &&
		s.Cards() >= p.Worker.Cards && (p.Worker.Cards == 0 || !fit.IsPartOfCard(s.Accelerator.K8sKey))
}

// checker checks an offer for all the workers of a stage.
type checker func(spec.Offer) (*fit.Result, error)

func (p *StageFit) use(offer spec.Offer, check checker) (err error) {
	s, demand := offer.Accepted, offer.Demand()
	p.Result, err = check(offer)
	if err != nil {
		return err
	}
	p.Spec = s.Name
	p.Reasons = advice.Reasons(p.Result)
	if demand.SharedMemory < p.Worker.SharedBytes {
		p.Reasons = append(p.Reasons, fmt.Sprintf("A worker uses %s of shared memory, more than spec %q provides. "+
			"Set its shared_memory, or mount /dev/shm in the job.", spec.Readable(spec.Memory, p.Worker.SharedBytes), s.Name))
	}
	return nil
}

func (p *StageFit) describeNeed(nodes *fit.Cluster, scope spec.Scope, check checker) error {
	need := fmt.Sprintf("No enabled spec on this cluster covers one worker. One would need cpu = %s and memory = %q",
		spec.Readable(spec.CPU, p.Worker.Millicores), spec.Readable(spec.Memory, p.Worker.Bytes))
	keys := []string{""}
	if p.Worker.Cards > 0 {
		keys = wholeCardKeys(nodes)
	}
	var bestKey string
	for _, key := range keys {
		size := spec.Spec{
			CPU:    spec.Quantity(spec.Readable(spec.CPU, p.Worker.Millicores)),
			Memory: spec.Quantity(spec.Readable(spec.Memory, p.Worker.Bytes)),
		}
		if key != "" {
			size.Accelerator = &spec.Metric{K8sKey: key}
			size.AcceleratorCount = p.Worker.Cards
		}
		result, err := check(spec.Offer{Accepted: size, Scope: scope})
		if err != nil {
			return err
		}
		if p.Result == nil || result.Status.Compare(p.Result.Status) < 0 {
			p.Result, bestKey = result, key
		}
	}
	if p.Worker.Cards > 0 {
		need += fmt.Sprintf(", with accelerator_count = %d of %s", p.Worker.Cards, bestKey)
	}
	verdict := cmp.Or(map[fit.Status]string{
		fit.NoFit: "would not fit", fit.Degraded: "would fit only if the nodes recover", fit.Unverified: "cannot be fully checked",
	}[p.Result.Status], "would fit")
	p.Reasons = append([]string{need + ". Such a spec " + verdict + "."}, advice.Reasons(p.Result)...)
	return nil
}

// wholeCardKeys is never empty, so that a cluster with no cards gets the check's own words for that.
func wholeCardKeys(nodes *fit.Cluster) []string {
	var keys []string
	for _, card := range nodes.Cards() {
		if !fit.IsPartOfCard(card.Key) {
			keys = append(keys, card.Key)
		}
	}
	if keys == nil {
		return []string{"nvidia.com/gpu"}
	}
	return slices.Compact(keys)
}
