package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

const statusNoSpec = "no_spec"

type placementQuery struct {
	planID  int64
	cluster string
	scope   spec.Scope
}

type placedStageModel struct {
	workersModel
	Spec        *string `tfsdk:"spec"`
	Status      string  `tfsdk:"status"`
	SizeStatus  string  `tfsdk:"size_status"`
	Runnable    bool    `tfsdk:"runnable"`
	RunnableNow bool    `tfsdk:"runnable_now"`
	countsModel
}

func newPlacementDataSource() datasource.DataSource {
	return &dataSource[placementQuery]{
		name: "experiment_placement",
		description: "Says whether an experiment plan can run on a cluster. For each stage it picks the smallest enabled spec on the cluster " +
			"that covers one worker, and checks that all the stage's workers fit at once. Stages are taken to run one after another.",
		arguments: dataSourceAttributes{
			"plan_id": planIDAttribute,
			"cluster": clusterAttribute,
			"namespace": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The namespace that the workers run in. By default, each association's own `namespaces`.",
			},
			"kueue_queue": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A LocalQueue in that namespace, in place of each association's queue.",
			},
			"volcano_queue": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A Volcano queue in place of each association's queue.",
			},
			"aihc_queue": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A queue of the AIHC pool in place of each association's queue.",
			},
		},
		results: dataSourceAttributes{
			"runnable":     schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether every stage is runnable."},
			"runnable_now": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether every stage is runnable now."},
			"stages": schema.ListNestedAttribute{
				Computed:            true,
				MarkdownDescription: "The stages, in pipeline order.",
				NestedObject: schema.NestedAttributeObject{
					Attributes: merged(merged(workersAttributes(), countsAttributes()), dataSourceAttributes{
						"spec": schema.StringAttribute{
							Computed:            true,
							MarkdownDescription: "The name of the spec, or null where none covers a worker. A MIG slice or a shared card does not count as a worker's card.",
						},
						"status": schema.StringAttribute{
							Computed:            true,
							MarkdownDescription: "`" + statusNoSpec + "`, or the spec's verdict for all the workers: " + statuses + ".",
						},
						"size_status": schema.StringAttribute{
							Computed:            true,
							MarkdownDescription: "The verdict for the spec or, where there is none, for a spec of just the worker's size. The two counts go with it.",
						},
						"runnable": schema.BoolAttribute{
							Computed:            true,
							MarkdownDescription: "Whether there is a spec, and its status is `fits` or `declared`.",
						},
						"runnable_now": schema.BoolAttribute{
							Computed:            true,
							MarkdownDescription: "Whether the workers also fit beside the jobs that run now.",
						},
					}),
				},
			},
		},
		parse: func(config input) placementQuery {
			query := placementQuery{config.get("plan_id").id(), readClusterName(config), readOneNamespace(config)}
			if query.scope.KueueQueue != "" && config.get("namespace").value.IsNull() {
				config.get("kueue_queue").reject(errors.New("a LocalQueue is in a namespace; set namespace"))
			}
			return query
		},
		read: placeStages,
	}
}

func placeStages(ctx context.Context, client *session.Client, query placementQuery, resp *datasource.ReadResponse) error {
	plan, err := fetchPlan(ctx, client, query.planID, resp)
	if err != nil {
		return err
	}
	opened, missing, err := client.Browse(ctx)
	if err != nil {
		return err
	}
	addFinding(&resp.Diagnostics, missing)
	placements, err := client.FitStages(ctx, opened, plan, query.cluster, query.scope)
	if err != nil {
		return err
	}
	if len(placements) == 0 {
		resp.Diagnostics.AddWarning(
			fmt.Sprintf("Experiment plan %d has no stages", query.planID),
			"There is nothing to place, so it is not shown as runnable.",
		)
	}
	stages := make([]placedStageModel, len(placements))
	runnable := len(placements) > 0
	runnableNow := len(placements) > 0
	for i, p := range placements {
		stages[i] = placedStageModel{
			workersModel: newWorkersModel(
				p.Stage,
			),
			Status:      statusNoSpec,
			SizeStatus:  string(p.Result.Status),
			Runnable:    p.Runnable(),
			RunnableNow: p.RunnableNow(),
			countsModel: newCountsModel(p.Result, p.Reasons),
		}
		if p.Spec != "" {
			stages[i].Spec, stages[i].Status = &p.Spec, stages[i].SizeStatus
		}
		runnable = runnable && p.Runnable()
		runnableNow = runnableNow && p.RunnableNow()
	}
	setResult(ctx, resp, "stages", stages)
	setResult(ctx, resp, "runnable", runnable)
	setResult(ctx, resp, "runnable_now", runnableNow)
	return nil
}
