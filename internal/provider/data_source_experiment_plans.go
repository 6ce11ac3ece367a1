package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/eflo"
)

type listedPlanModel struct {
	planModel
	ResourceName *string          `tfsdk:"resource_name"`
	StartTime    *string          `tfsdk:"start_time"`
	EndTime      *string          `tfsdk:"end_time"`
	TaskStatus   map[string]int64 `tfsdk:"task_status"`
}

func newPlansDataSource() datasource.DataSource {
	return &dataSource[eflo.Filter]{
		name:        "experiment_plans",
		description: "Lists the experiment plans of Alibaba Cloud eflo-cnp, through all pages, up to 20,000.",
		arguments: []attribute{
			text("resource_group_id", "Only the plans in this resource group."),
			integer("resource_id", "Only the plans of the resource with this ID."),
			integer("template_id", "Only the plans of the template with this ID."),
			mapOf(text("tags", "Only the plans with these tags, as value by key.")),
			setOf(text("statuses", "Only the plans with a task in one of these statuses, such as `RUNNING`.")),
			setOf(text("resource_names", "Only the plans of the resources with these names.")),
			text("create_time_order", "Sort by the time of creation: `asc` or `desc`."),
			text("start_time_order", "Sort by the start time: `asc` or `desc`."),
			text("end_time_order", "Sort by the end time: `asc` or `desc`."),
		},
		results: []attribute{listOf(object("plans", "The plans, by ID unless an order is set. `aiinfra_experiment_plan` gives their stages.",
			append(planAttributes(),
				text("resource_name", "The name of the plan's resource."),
				text("start_time", "When the plan started."+asGiven),
				text("end_time", "When the plan ended."+asGiven),
				mapOf(integer("task_status", "The service's figure for each status, which appears to be a count of tasks.")),
			)...))},
		parse: readPlanFilter,
		read:  readPlans,
	}
}

func readPlanFilter(config input) eflo.Filter {
	order := func(name string) string { return config.get(name).checked(oneOf("asc", "desc")) }
	return eflo.Filter{
		ResourceGroupID: config.get("resource_group_id").checked(notEmpty), ResourceID: config.get("resource_id").id(), TemplateID: config.get("template_id").id(),
		Tags: textMap[string](config.get("tags")), Statuses: config.get("statuses").texts(), ResourceNames: config.get("resource_names").texts(),
		CreateTimeOrder: order("create_time_order"), StartTimeOrder: order("start_time_order"), EndTimeOrder: order("end_time_order"),
	}
}

func readPlans(ctx context.Context, client *backend.Client, filter eflo.Filter, resp *datasource.ReadResponse) error {
	source, err := client.Plans()
	if err != nil {
		return err
	}
	listing, err := source.List(ctx, filter)
	if err != nil {
		return err
	}
	if listing.Missing > 0 {
		resp.Diagnostics.AddWarning("The list of experiment plans may be incomplete",
			fmt.Sprintf("The service counted %d more than its pages held. Plans may have changed during the read; plan again.", listing.Missing))
	}
	plans := make([]listedPlanModel, len(listing.Plans))
	for i, plan := range listing.Plans {
		plans[i] = listedPlanModel{newPlanModel(&plan), plan.ResourceName, plan.StartTime, plan.EndTime, plan.PlanTaskStatus}
	}
	setResult(ctx, resp, "plans", plans)
	return nil
}
