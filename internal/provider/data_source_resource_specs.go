package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/sheet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var specListAttribute = listOf(object("specs", "The specs, smallest first: by cards, then CPU, then memory. Each can be passed as a `spec`.", entryAttributes...))

func newSpecsDataSource() datasource.DataSource {
	return &dataSource[backend.SpecFilter]{
		name:        "resource_specs",
		description: "Finds specs in the catalog, and exports them. A spec must pass every filter that is set.",
		arguments: []attribute{
			text("name_contains", "Text that the name or the display name holds, in any case."),
			text("accelerator", "The name, model or key of the spec's metric, in any case."),
			text("vendor", "The vendor of the spec's metric, in any case."),
			flag("cpu_only", "True for the specs with no accelerator, and false for those with one."),
			text("scenario", "One of the spec's `scenarios`."),
			flag("enabled", "True for the enabled specs, and false for the disabled ones."),
			text("cluster", "A cluster that the spec is associated with."),
			text("updated_after", "A time in RFC 3339, or a date in UTC, that the spec last changed after."),
			text("updated_before", "A time in RFC 3339, or a date in UTC, that the spec last changed before."),
			text("min_cpu", "The least CPU, in cores, spelt as in a spec."),
			text("min_memory", "The least memory, with its unit."),
			number("min_accelerator_count", "The least number of cards."),
		},
		results: []attribute{
			specListAttribute,
			text("csv", "The same specs as CSV, which `aiinfra_spec_file` reads back. A cell that a spreadsheet would run as a formula starts with `'`."),
		},
		parse: readSpecFilter,
		read:  readSpecs,
	}
}

func readSpecFilter(config input) backend.SpecFilter {
	return backend.SpecFilter{
		NameContains: config.get("name_contains").text(), Accelerator: config.get("accelerator").text(), Vendor: config.get("vendor").text(),
		CPUOnly: config.get("cpu_only").flag(), Scenario: config.get("scenario").checked(spec.CheckScenario),
		Enabled: config.get("enabled").flag(), Cluster: config.get("cluster").checked(spec.CheckClusterName),
		UpdatedAfter: parsed(config.get("updated_after"), parseTime), UpdatedBefore: parsed(config.get("updated_before"), parseTime),
		MinCPU: config.get("min_cpu").amount(spec.CPU), MinMemory: config.get("min_memory").amount(spec.Memory),
		MinCards: config.get("min_accelerator_count").count(),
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

func readSpecs(ctx context.Context, client *backend.Client, filter backend.SpecFilter, resp *datasource.ReadResponse) error {
	catalog, missing, err := client.Browse(ctx)
	if err != nil {
		return err
	}
	tell(&resp.Diagnostics, missing)
	entries, err := catalog.Specs(ctx, filter)
	if err != nil {
		return err
	}
	specs, rows := make([]tftypes.Value, len(entries)), make([]sheet.Row, len(entries))
	for i, entry := range entries {
		specs[i], rows[i] = entryValues(entry).object(), sheet.Row{Spec: entry.Spec, Clusters: entry.Clusters()}
	}
	setResults(resp, values{"specs": tftypes.NewValue(specListAttribute.wireType(), specs), "csv": textValue(sheet.CSV(rows))})
	return nil
}
