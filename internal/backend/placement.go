package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/eflo"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/explain"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Placement is where one stage of an experiment plan can run.
type Placement struct {
	Stage   eflo.Stage
	Worker  eflo.Worker
	Workers int64
	// Spec is empty where no spec covers a worker. Result is then for a spec of just the worker's size.
	Spec    string
	Result  *fit.Result
	Reasons []string
}

// Runnable reports whether the cluster, with no jobs running, holds all the workers at once.
func (p Placement) Runnable() bool { return p.Spec != "" && p.Result.Status.Schedules() }

// RunnableNow reports whether it holds them beside the jobs that run now.
func (p Placement) RunnableNow() bool {
	return p.Runnable() && p.Result.AvailableInstances >= p.Workers
}

// Place finds a spec for each stage. Stages run one after another, so each has the cluster to itself.
func (c *Catalog) Place(ctx context.Context, plan *eflo.Plan, cluster string) ([]Placement, error) {
	nodes, err := c.client.Cluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	entries, err := c.Specs(ctx, SpecFilter{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	var offered []spec.Spec
	for _, entry := range entries {
		if s := entry.Associations[cluster].Effective(); s.IsEnabled() {
			offered = append(offered, s)
		}
	}
	slices.SortFunc(offered, spec.CompareSize)

	placements := make([]Placement, len(plan.PlanPipeline))
	for i, stage := range plan.PlanPipeline {
		placement := &placements[i]
		placement.Stage = stage
		placement.Worker, placement.Workers = stage.Workers()
		if smallest := slices.IndexFunc(offered, placement.coveredBy); smallest >= 0 {
			placement.use(offered[smallest], nodes)
		} else {
			placement.describeNeed(nodes)
		}
	}
	return placements, nil
}

// coveredBy does not take a slice or a share for one of a worker's cards.
func (p Placement) coveredBy(s spec.Spec) bool {
	requests := s.Requests()
	return requests[spec.CPU] >= p.Worker.Millicores && requests[spec.Memory] >= p.Worker.Bytes &&
		s.Cards() >= p.Worker.Cards && (p.Worker.Cards == 0 || !fit.IsPartOfCard(s.Accelerator.K8sKey))
}

func (p *Placement) use(s spec.Spec, nodes *fit.Cluster) {
	demand := s.Demand()
	p.Spec, p.Result = s.Name, nodes.Check(demand, p.Workers)
	p.Reasons = explain.Reasons(p.Result)
	if demand.SharedMemory < p.Worker.SharedBytes {
		p.Reasons = append(p.Reasons, fmt.Sprintf("A worker uses %s of shared memory, more than spec %q provides. "+
			"Set its shared_memory, or mount /dev/shm in the job.", spec.Readable(spec.Memory, p.Worker.SharedBytes), s.Name))
	}
}

func (p *Placement) describeNeed(nodes *fit.Cluster) {
	need := fmt.Sprintf("No enabled spec on this cluster covers one worker. One would need cpu = %s and memory = %q",
		spec.Readable(spec.CPU, p.Worker.Millicores), spec.Readable(spec.Memory, p.Worker.Bytes))
	keys := []string{""}
	if p.Worker.Cards > 0 {
		keys = wholeCardKeys(nodes)
	}
	var bestKey string
	for _, key := range keys {
		demand := spec.Demand{CardKey: key, Requests: spec.Amounts{}}
		for resource, amount := range map[string]int64{spec.CPU: p.Worker.Millicores, spec.Memory: p.Worker.Bytes, key: p.Worker.Cards} {
			if amount > 0 {
				demand.Requests[resource] = amount
			}
		}
		if result := nodes.Check(demand, p.Workers); p.Result == nil || result.Status.Compare(p.Result.Status) < 0 {
			p.Result, bestKey = result, key
		}
	}
	if p.Worker.Cards > 0 {
		need += fmt.Sprintf(", with accelerator_count = %d of %s", p.Worker.Cards, bestKey)
	}
	verdict := cmp.Or(map[fit.Status]string{
		fit.NoFit: "would not fit", fit.Degraded: "would fit only if the nodes recover", fit.Unverified: "cannot be fully checked",
	}[p.Result.Status], "would fit")
	p.Reasons = append([]string{need + ". Such a spec " + verdict + "."}, explain.Reasons(p.Result)...)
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
