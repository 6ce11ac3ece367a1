package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/sheet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

func newSpecsDataSource() datasource.DataSource {
	return &dataSource[store.Filter]{
		name:        "resource_specs",
		description: "Finds specs in the catalog, and exports them. A spec must pass every filter that is set.",
		arguments: dataSourceAttributes{
			"name_contains": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Text that the name or the display name holds, in any case.",
			},
			"accelerator": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The name, model or key of the spec's metric, in any case.",
			},
			"vendor": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The vendor of the spec's metric, in any case.",
			},
			"cpu_only": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "True for the specs with no accelerator, and false for those with one.",
			},
			"scenario": schema.StringAttribute{Optional: true, MarkdownDescription: "One of the spec's `scenarios`."},
			"enabled": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "True for the enabled specs, and false for the disabled ones.",
			},
			"cluster": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A cluster that the spec is associated with.",
			},
			"updated_after": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A time in RFC 3339, or a date in UTC, that the spec last changed after.",
			},
			"updated_before": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A time in RFC 3339, or a date in UTC, that the spec last changed before.",
			},
			"min_cpu": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The least CPU, in cores, spelt as in a spec.",
			},
			"min_memory":            schema.StringAttribute{Optional: true, MarkdownDescription: "The least memory, with its unit."},
			"min_accelerator_count": schema.NumberAttribute{Optional: true, MarkdownDescription: "The least number of cards."},
		},
		results: dataSourceAttributes{
			"specs": schema.ListNestedAttribute{
				Computed:            true,
				MarkdownDescription: "The specs, smallest first: by cards, then CPU, then memory. Each can be passed as a `spec`.",
				NestedObject:        schema.NestedAttributeObject{Attributes: entryAttributes()},
			},
			"csv": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The same specs as CSV, which `aiinfra_spec_file` reads back. A cell that a spreadsheet would run as a formula starts with `'`.",
			},
		},
		parse: readSpecFilter,
		read:  readSpecs,
	}
}

func readSpecFilter(config input) store.Filter {
	return store.Filter{
		NameContains: config.get("name_contains").
			text(),
		Accelerator:   config.get("accelerator").text(),
		Vendor:        config.get("vendor").text(),
		CPUOnly:       config.get("cpu_only").flag(),
		Scenario:      config.get("scenario").checked(spec.CheckScenario),
		Enabled:       config.get("enabled").flag(),
		Cluster:       readClusterName(config),
		UpdatedAfter:  parsed(config.get("updated_after"), parseTime),
		UpdatedBefore: parsed(config.get("updated_before"), parseTime),
		MinCPU:        config.get("min_cpu").amount(spec.CPU),
		MinMemory:     config.get("min_memory").amount(spec.Memory),
		MinCards:      config.get("min_accelerator_count").count(),
	}
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time; write it like "2026-01-31T09:00:00Z" or "2026-01-31"`, text)
}

func readSpecs(ctx context.Context, client *session.Client, filter store.Filter, resp *datasource.ReadResponse) error {
	opened, missing, err := client.Browse(ctx)
	if err != nil {
		return err
	}
	addFinding(&resp.Diagnostics, missing)
	entries, err := opened.Find(ctx, filter)
	if err != nil {
		return err
	}
	specs := make([]entryModel, len(entries))
	rows := make([]sheet.Row, len(entries))
	for i, entry := range entries {
		specs[i] = newEntryModel(entry)
		rows[i] = sheet.Row{Spec: entry.Spec, Clusters: entry.Clusters()}
	}
	setResult(ctx, resp, "specs", specs)
	setResult(ctx, resp, "csv", sheet.CSV(rows))
	return nil
}
