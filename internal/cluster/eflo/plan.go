// Package eflo reads the experiment plans of Alibaba Cloud eflo-cnp, from the service or from saved responses.
package eflo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

// PlanReader gives plans.
type PlanReader interface {
	// Plan returns a plan with its stages in pipeline order.
	Plan(ctx context.Context, id int64) (*Plan, error)
	List(ctx context.Context, filter Filter) (*Listing, error)
}

// Open connects to nothing until it is asked.
func Open(config cloudapi.Config, patience cloudapi.Patience) (PlanReader, error) {
	if config.Snapshot != "" {
		return readSnapshot(config.Snapshot)
	}
	client, err := cloudapi.NewClient(service, config, patience)
	return &liveSource{client: client}, err
}

// Plan has the API's own field names. Any of them may be missing from a reply.
type Plan struct {
	PlanID          int64
	TemplateID      *int64
	TemplateName    *string
	ResourceID      *int64
	ResourceGroupID *string
	CreateTime      *string
	UpdateTime      *string
	Tags            []struct{ TagKey, TagValue string }

	// Only GetExperimentPlan gives this.
	PlanPipeline []Stage

	// Only ListExperimentPlans gives these.
	ResourceName   *string
	StartTime      *string
	EndTime        *string
	PlanTaskStatus map[string]int64
}

// Stage is one workload of a plan.
type Stage struct {
	PipelineOrder *int64
	WorkloadID    *int64
	WorkloadName  *string
	ResourceID    *int64
	ResourceName  *string
	Scene         *string
	SettingParams map[string]string
	EnvParams     struct {
		WorkerNum        *int64
		CPUPerWorker     *int64
		GPUPerWorker     *int64
		MemoryPerWorker  Gigabytes
		ShareMemory      Gigabytes
		CudaVersion      *string
		NCCLVersion      *string
		GPUDriverVersion *string
		PyTorchVersion   *string
		ExtendParam      map[string]string
		ResourceNodes    []ResourceNode
	}
}

// ResourceNode is a node that a stage is pinned to.
type ResourceNode struct {
	NodeName      *string
	TotalCPU      *int64
	TotalGPU      *int64
	TotalMemory   Gigabytes
	RequestCPU    *int64
	RequestGPU    *int64
	RequestMemory Gigabytes
}

// Gigabytes is what the API calls GB. It is read as Gi, which is 7% more and so the cautious choice.
type Gigabytes struct{ count *float64 }

// UnmarshalJSON reads a number.
func (g *Gigabytes) UnmarshalJSON(data []byte) error { return cloudapi.Decode(data, &g.count) }

// Quantity is nil where the reply has no figure.
func (g Gigabytes) Quantity() *string {
	if g.count == nil {
		return nil
	}
	return new(strconv.FormatFloat(*g.count, 'f', -1, 64) + "Gi")
}

func (g Gigabytes) roundedUp() *int64 {
	if g.count == nil {
		return nil
	}
	return new(int64(math.Ceil(*g.count)))
}

func (g Gigabytes) bytes() int64 {
	return int64(math.Ceil(min(max(cloudapi.OrZero(g.count), 0), spec.MaxCount) * float64(spec.Gi)))
}

// TagMap gives the plan's tags by key.
func (p *Plan) TagMap() map[string]string {
	tags := make(map[string]string, len(p.Tags))
	for _, tag := range p.Tags {
		tags[tag.TagKey] = tag.TagValue
	}
	return tags
}

func (p *Plan) sortStages() {
	slices.SortStableFunc(p.PlanPipeline, func(a, b Stage) int {
		return cmp.Compare(cloudapi.OrZero(a.PipelineOrder), cloudapi.OrZero(b.PipelineOrder))
	})
}

// Overcommitments has a sentence for each thing that a stage asks more of than its resource node has.
func (p *Plan) Overcommitments() []string {
	var found []string
	for _, stage := range p.PlanPipeline {
		for _, node := range stage.EnvParams.ResourceNodes {
			compare := func(unit string, asked, total *int64) {
				if asked != nil && total != nil && *asked > *total {
					found = append(found, fmt.Sprintf(
						"Stage %d (%s) asks node %s for %d %s, and it has %d.",
						cloudapi.OrZero(
							stage.PipelineOrder,
						),
						cloudapi.OrZero(stage.WorkloadName),
						cloudapi.OrZero(node.NodeName),
						*asked,
						unit,
						*total,
					))
				}
			}
			compare("CPUs", node.RequestCPU, node.TotalCPU)
			compare("GPUs", node.RequestGPU, node.TotalGPU)
			compare("GB of memory", node.RequestMemory.roundedUp(), node.TotalMemory.roundedUp())
		}
	}
	return found
}

// Worker is what one worker of a stage needs.
type Worker struct{ Millicores, Bytes, SharedBytes, Cards int64 }

// Workers gives the size of one worker and their number, which is at least 1.
func (s Stage) Workers() (Worker, int64) {
	bounded := func(figure *int64) int64 { return min(max(cloudapi.OrZero(figure), 0), spec.MaxCount) }
	env := s.EnvParams
	return Worker{
		Millicores: bounded(env.CPUPerWorker) * 1000, Cards: bounded(env.GPUPerWorker),
		Bytes: env.MemoryPerWorker.bytes(), SharedBytes: env.ShareMemory.bytes(),
	}, max(bounded(env.WorkerNum), 1)
}
