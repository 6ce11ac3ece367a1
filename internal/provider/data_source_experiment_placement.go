package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const statusNoSpec = "no_spec"

type placementQuery struct {
	planID  int64
	cluster string
}

type placementModel struct {
	workersModel
	Spec               *string  `tfsdk:"spec"`
	Status             string   `tfsdk:"status"`
	SizeStatus         string   `tfsdk:"size_status"`
	Runnable           bool     `tfsdk:"runnable"`
	RunnableNow        bool     `tfsdk:"runnable_now"`
	MaxInstances       *int64   `tfsdk:"max_instances"`
	AvailableInstances *int64   `tfsdk:"available_instances"`
	Reasons            []string `tfsdk:"reasons"`
}

func newPlacementDataSource() datasource.DataSource {
	return &dataSource[placementQuery]{
		name: "experiment_placement",
		description: "Says whether an experiment plan can run on a cluster. For each stage it picks the smallest enabled spec on the cluster " +
			"that covers one worker, and checks that all the stage's workers fit at once. Stages are taken to run one after another.",
		arguments: []attribute{planIDAttribute, clusterAttribute},
		results: []attribute{
			flag("runnable", "Whether every stage is runnable."),
			flag("runnable_now", "Whether every stage is runnable now."),
			listOf(object("stages", "The stages, in pipeline order.", append(workersAttributes(),
				text("spec", "The name of the spec, or null where none covers a worker. A MIG slice or a shared card does not count as a worker's card."),
				text("status", "`"+statusNoSpec+"`, or the spec's verdict for all the workers: "+statuses+"."),
				text("size_status", "The verdict for the spec or, where there is none, for a spec of just the worker's size. The two counts go with it."),
				flag("runnable", "Whether there is a spec, and its status is `fits` or `declared`."),
				flag("runnable_now", "Whether the workers also fit beside the jobs that run now."),
				maxInstancesAttribute,
				availableInstancesAttribute,
				reasonsAttribute,
			)...)),
		},
		parse: func(config input) placementQuery {
			return placementQuery{config.get("plan_id").id(), config.get("cluster").checked(spec.CheckClusterName)}
		},
		read: readPlacement,
	}
}

func readPlacement(ctx context.Context, client *backend.Client, query placementQuery, resp *datasource.ReadResponse) error {
	plan, err := fetchPlan(ctx, client, query.planID, resp)
	if err != nil {
		return err
	}
	catalog, missing, err := client.Browse(ctx)
	if err != nil {
		return err
	}
	tell(&resp.Diagnostics, missing)
	placements, err := catalog.Place(ctx, plan, query.cluster)
	if err != nil {
		return err
	}
	if len(placements) == 0 {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Experiment plan %d has no stages", query.planID), "There is nothing to place, so it is not shown as runnable.")
	}
	stages, runnable, runnableNow := make([]placementModel, len(placements)), len(placements) > 0, len(placements) > 0
	for i, p := range placements {
		stages[i] = placementModel{
			workersModel: newWorkersModel(p.Stage), Status: statusNoSpec, SizeStatus: string(p.Result.Status), Runnable: p.Runnable(), RunnableNow: p.RunnableNow(),
			MaxInstances: ifCounted(p.Result, p.Result.MaxInstances), AvailableInstances: ifCounted(p.Result, p.Result.AvailableInstances),
			Reasons: append([]string{}, p.Reasons...),
		}
		if p.Spec != "" {
			stages[i].Spec, stages[i].Status = &p.Spec, stages[i].SizeStatus
		}
		runnable, runnableNow = runnable && p.Runnable(), runnableNow && p.RunnableNow()
	}
	setResult(ctx, resp, "stages", stages)
	setResults(resp, values{"runnable": flagValue(runnable), "runnable_now": flagValue(runnableNow)})
	return nil
}
