package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/eflo"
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
		arguments: dataSourceAttributes{
			"resource_group_id": schema.StringAttribute{Optional: true, MarkdownDescription: "Only the plans in this resource group."},
			"resource_id":       schema.Int64Attribute{Optional: true, MarkdownDescription: "Only the plans of the resource with this ID."},
			"template_id":       schema.Int64Attribute{Optional: true, MarkdownDescription: "Only the plans of the template with this ID."},
			"tags": schema.MapAttribute{
				Optional:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Only the plans with these tags, as value by key.",
			},
			"statuses": schema.SetAttribute{
				Optional:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Only the plans with a task in one of these statuses, such as `RUNNING`.",
			},
			"resource_names": schema.SetAttribute{
				Optional:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Only the plans of the resources with these names.",
			},
			"create_time_order": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Sort by the time of creation: `asc` or `desc`.",
			},
			"start_time_order": schema.StringAttribute{Optional: true, MarkdownDescription: "Sort by the start time: `asc` or `desc`."},
			"end_time_order":   schema.StringAttribute{Optional: true, MarkdownDescription: "Sort by the end time: `asc` or `desc`."},
		},
		results: dataSourceAttributes{
			"plans": schema.ListNestedAttribute{
				Computed:            true,
				MarkdownDescription: "The plans, by ID unless an order is set. `aiinfra_experiment_plan` gives their stages.",
				NestedObject: schema.NestedAttributeObject{Attributes: merged(planAttributes(), dataSourceAttributes{
					"resource_name": schema.StringAttribute{Computed: true, MarkdownDescription: "The name of the plan's resource."},
					"start_time":    schema.StringAttribute{Computed: true, MarkdownDescription: "When the plan started." + asGiven},
					"end_time":      schema.StringAttribute{Computed: true, MarkdownDescription: "When the plan ended." + asGiven},
					"task_status": schema.MapAttribute{
						Computed:            true,
						ElementType:         types.Int64Type,
						MarkdownDescription: "The service's figure for each status, which appears to be a count of tasks.",
					},
				})},
			},
		},
		parse: readPlanFilter,
		read:  readPlans,
	}
}

func readPlanFilter(config input) eflo.Filter {
	order := func(name string) string { return config.get(name).checked(oneOf("asc", "desc")) }
	return eflo.Filter{
		ResourceGroupID: config.get("resource_group_id").
			checked(notEmpty),
		ResourceID: config.get("resource_id").id(),
		TemplateID: config.get("template_id").id(),
		Tags: textMap[string](
			config.get("tags"),
		),
		Statuses:        config.get("statuses").texts(),
		ResourceNames:   config.get("resource_names").texts(),
		CreateTimeOrder: order("create_time_order"),
		StartTimeOrder:  order("start_time_order"),
		EndTimeOrder:    order("end_time_order"),
	}
}

func readPlans(ctx context.Context, client *session.Client, filter eflo.Filter, resp *datasource.ReadResponse) error {
	source, err := client.Plans()
	if err != nil {
		return err
	}
	listing, err := source.List(ctx, filter)
	if err != nil {
		return err
	}
	if listing.Missing > 0 {
		resp.Diagnostics.AddWarning(
			"The list of experiment plans may be incomplete",
			fmt.Sprintf(
				"The service counted %d more than its pages held. Plans may have changed during the read; plan again.",
				listing.Missing,
			),
		)
	}
	plans := make([]listedPlanModel, len(listing.Plans))
	for i, plan := range listing.Plans {
		plans[i] = listedPlanModel{newPlanModel(&plan), plan.ResourceName, plan.StartTime, plan.EndTime, plan.PlanTaskStatus}
	}
	setResult(ctx, resp, "plans", plans)
	return nil
}
