package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/eflo"
)

var planIDAttribute = schema.Int64Attribute{Required: true, MarkdownDescription: "The plan's ID."}

// planModel is what both GetExperimentPlan and ListExperimentPlans give.
type planModel struct {
	PlanID          int64             `tfsdk:"plan_id"`
	TemplateID      *int64            `tfsdk:"template_id"`
	TemplateName    *string           `tfsdk:"template_name"`
	ResourceID      *int64            `tfsdk:"resource_id"`
	ResourceGroupID *string           `tfsdk:"resource_group_id"`
	CreateTime      *string           `tfsdk:"create_time"`
	UpdateTime      *string           `tfsdk:"update_time"`
	Tags            map[string]string `tfsdk:"tags"`
}

const asGiven = " It is text as the service gives it, with no time zone."

func planAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"plan_id":     schema.Int64Attribute{Computed: true, MarkdownDescription: "The plan's ID."},
		"template_id": schema.Int64Attribute{Computed: true, MarkdownDescription: "The ID of the plan's template."},
		"template_name": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The name of the plan's template, which is also the plan's name.",
		},
		"resource_id":       schema.Int64Attribute{Computed: true, MarkdownDescription: "The ID of the plan's resource."},
		"resource_group_id": schema.StringAttribute{Computed: true, MarkdownDescription: "The ID of the plan's resource group."},
		"create_time":       schema.StringAttribute{Computed: true, MarkdownDescription: "When the plan was created." + asGiven},
		"update_time":       schema.StringAttribute{Computed: true, MarkdownDescription: "When the plan was last updated." + asGiven},
		"tags": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The plan's tags, as value by key.",
		},
	}
}

func newPlanModel(plan *eflo.Plan) planModel {
	return planModel{
		PlanID: plan.PlanID, TemplateID: plan.TemplateID, TemplateName: plan.TemplateName, ResourceID: plan.ResourceID,
		ResourceGroupID: plan.ResourceGroupID, CreateTime: plan.CreateTime, UpdateTime: plan.UpdateTime, Tags: plan.TagMap(),
	}
}

// workersModel is the part of a stage that placement shares.
type workersModel struct {
	PipelineOrder   *int64  `tfsdk:"pipeline_order"`
	WorkloadName    *string `tfsdk:"workload_name"`
	Workers         *int64  `tfsdk:"workers"`
	CPUPerWorker    *int64  `tfsdk:"cpu_per_worker"`
	GPUPerWorker    *int64  `tfsdk:"gpu_per_worker"`
	MemoryPerWorker *string `tfsdk:"memory_per_worker"`
	SharedMemory    *string `tfsdk:"shared_memory"`
}

const gigabytes = ", as a quantity. The service's GB is read as Gi, the cautious choice."

func workersAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"pipeline_order":    schema.Int64Attribute{Computed: true, MarkdownDescription: "The stage's place in the pipeline."},
		"workload_name":     schema.StringAttribute{Computed: true, MarkdownDescription: "The name of the stage's workload."},
		"workers":           schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of workers."},
		"cpu_per_worker":    schema.Int64Attribute{Computed: true, MarkdownDescription: "CPU for one worker, in cores."},
		"gpu_per_worker":    schema.Int64Attribute{Computed: true, MarkdownDescription: "Cards for one worker."},
		"memory_per_worker": schema.StringAttribute{Computed: true, MarkdownDescription: "Memory for one worker" + gigabytes},
		"shared_memory":     schema.StringAttribute{Computed: true, MarkdownDescription: "Shared memory for one worker" + gigabytes},
	}
}

func newWorkersModel(stage eflo.Stage) workersModel {
	env := stage.EnvParams
	return workersModel{
		PipelineOrder: stage.PipelineOrder, WorkloadName: stage.WorkloadName, Workers: env.WorkerNum, CPUPerWorker: env.CPUPerWorker,
		GPUPerWorker: env.GPUPerWorker, MemoryPerWorker: env.MemoryPerWorker.Quantity(), SharedMemory: env.ShareMemory.Quantity(),
	}
}

type stageModel struct {
	workersModel
	WorkloadID         *int64              `tfsdk:"workload_id"`
	ResourceID         *int64              `tfsdk:"resource_id"`
	ResourceName       *string             `tfsdk:"resource_name"`
	Scene              *string             `tfsdk:"scene"`
	CUDAVersion        *string             `tfsdk:"cuda_version"`
	NCCLVersion        *string             `tfsdk:"nccl_version"`
	GPUDriverVersion   *string             `tfsdk:"gpu_driver_version"`
	PyTorchVersion     *string             `tfsdk:"pytorch_version"`
	Settings           map[string]string   `tfsdk:"settings"`
	ExtendedParameters map[string]string   `tfsdk:"extended_parameters"`
	ResourceNodes      []resourceNodeModel `tfsdk:"resource_nodes"`
}

type resourceNodeModel struct {
	NodeName      *string `tfsdk:"node_name"`
	TotalCPU      *int64  `tfsdk:"total_cpu"`
	TotalGPU      *int64  `tfsdk:"total_gpu"`
	TotalMemory   *string `tfsdk:"total_memory"`
	RequestCPU    *int64  `tfsdk:"request_cpu"`
	RequestGPU    *int64  `tfsdk:"request_gpu"`
	RequestMemory *string `tfsdk:"request_memory"`
}

func stageAttributes() dataSourceAttributes {
	return merged(workersAttributes(), dataSourceAttributes{
		"workload_id":        schema.Int64Attribute{Computed: true, MarkdownDescription: "The ID of the stage's workload."},
		"resource_id":        schema.Int64Attribute{Computed: true, MarkdownDescription: "The ID of the stage's resource."},
		"resource_name":      schema.StringAttribute{Computed: true, MarkdownDescription: "The name of the stage's resource."},
		"scene":              schema.StringAttribute{Computed: true, MarkdownDescription: "The stage's scenario, such as `baseline`."},
		"cuda_version":       schema.StringAttribute{Computed: true, MarkdownDescription: "The version of CUDA."},
		"nccl_version":       schema.StringAttribute{Computed: true, MarkdownDescription: "The version of NCCL."},
		"gpu_driver_version": schema.StringAttribute{Computed: true, MarkdownDescription: "The version of the GPU driver."},
		"pytorch_version":    schema.StringAttribute{Computed: true, MarkdownDescription: "The version of PyTorch."},
		"settings": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The workload's parameters, which the service calls SettingParams.",
		},
		"extended_parameters": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The environment's further parameters, which the service calls ExtendParam.",
		},
		"resource_nodes": schema.ListNestedAttribute{Computed: true, MarkdownDescription: "The nodes that the stage is pinned to.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"node_name":      schema.StringAttribute{Computed: true, MarkdownDescription: "The node's name."},
				"total_cpu":      schema.Int64Attribute{Computed: true, MarkdownDescription: "The node's CPU, in cores."},
				"total_gpu":      schema.Int64Attribute{Computed: true, MarkdownDescription: "The node's cards."},
				"total_memory":   schema.StringAttribute{Computed: true, MarkdownDescription: "The node's memory" + gigabytes},
				"request_cpu":    schema.Int64Attribute{Computed: true, MarkdownDescription: "The CPU asked of the node, in cores."},
				"request_gpu":    schema.Int64Attribute{Computed: true, MarkdownDescription: "The cards asked of the node."},
				"request_memory": schema.StringAttribute{Computed: true, MarkdownDescription: "The memory asked of the node" + gigabytes},
			}}},
	})
}

func newStageModel(stage eflo.Stage) stageModel {
	env := stage.EnvParams
	model := stageModel{
		workersModel:       newWorkersModel(stage),
		WorkloadID:         stage.WorkloadID,
		ResourceID:         stage.ResourceID,
		ResourceName:       stage.ResourceName,
		Scene:              stage.Scene,
		CUDAVersion:        env.CudaVersion,
		NCCLVersion:        env.NCCLVersion,
		GPUDriverVersion:   env.GPUDriverVersion,
		PyTorchVersion:     env.PyTorchVersion,
		Settings:           stage.SettingParams,
		ExtendedParameters: env.ExtendParam,
		ResourceNodes:      []resourceNodeModel{},
	}
	for _, node := range env.ResourceNodes {
		model.ResourceNodes = append(model.ResourceNodes, resourceNodeModel{
			NodeName: node.NodeName, TotalCPU: node.TotalCPU, TotalGPU: node.TotalGPU, TotalMemory: node.TotalMemory.Quantity(),
			RequestCPU: node.RequestCPU, RequestGPU: node.RequestGPU, RequestMemory: node.RequestMemory.Quantity(),
		})
	}
	return model
}

func newPlanDataSource() datasource.DataSource {
	return &dataSource[int64]{
		name:        "experiment_plan",
		description: "An experiment plan of Alibaba Cloud eflo-cnp. It warns where the plan asks more of a resource node than the node has.",
		arguments: dataSourceAttributes{
			"plan_id": planIDAttribute,
		},
		results: merged(planAttributes(), dataSourceAttributes{
			"stages": schema.ListNestedAttribute{Computed: true, MarkdownDescription: "The stages, in pipeline order.",
				NestedObject: schema.NestedAttributeObject{Attributes: stageAttributes()}},
		}),
		parse: func(config input) int64 { return config.get("plan_id").id() },
		read:  readPlan,
	}
}

func fetchPlan(ctx context.Context, client *session.Client, id int64, resp *datasource.ReadResponse) (*eflo.Plan, error) {
	source, err := client.Plans()
	if err != nil {
		return nil, err
	}
	plan, err := source.Plan(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("plan %d cannot be read: %w", id, err)
	}
	if found := plan.Overcommitments(); found != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Experiment plan %d asks more of a node than it has", id),
			strings.Join(found, "\n")+"\nLower the request in the plan, or choose a larger node.")
	}
	return plan, nil
}

func readPlan(ctx context.Context, client *session.Client, id int64, resp *datasource.ReadResponse) error {
	plan, err := fetchPlan(ctx, client, id, resp)
	if err != nil {
		return err
	}
	model := struct {
		planModel
		Stages []stageModel `tfsdk:"stages"`
	}{newPlanModel(plan), []stageModel{}}
	for _, stage := range plan.PlanPipeline {
		model.Stages = append(model.Stages, newStageModel(stage))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	return nil
}
