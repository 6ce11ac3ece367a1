package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// entryModel is a spec in the catalog. It has no id: an unknown one would replace the spec's associations.
type entryModel struct {
	specModel
	exportsModel
	Clusters  []string `tfsdk:"clusters"`
	UpdatedAt *string  `tfsdk:"updated_at"`
}

func entryAttributes() dataSourceAttributes {
	return merged(asResults(merged(specAttributes(), exportAttributes())), dataSourceAttributes{
		"clusters": schema.ListAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The clusters that the spec is associated with, in order.",
		},
		"updated_at": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "When the spec's own arguments last changed, in RFC 3339. Null for a manifest written by hand.",
		},
	})
}

func newEntryModel(entry store.Entry) entryModel {
	model := entryModel{
		specModel:    newSpecModel(withDefaults(entry.Spec)),
		exportsModel: newExportsModel(entry.Spec),
		Clusters:     asList(entry.Clusters()),
	}
	if !entry.UpdatedAt.IsZero() {
		model.UpdatedAt = new(entry.UpdatedAt.UTC().Format(time.RFC3339))
	}
	return model
}

func newSpecDataSource() datasource.DataSource {
	return &dataSource[string]{
		name:        "resource_spec",
		description: "A spec in the catalog, to pass as a `spec` just as the resource is passed.",
		arguments: dataSourceAttributes{
			"name": schema.StringAttribute{Required: true, MarkdownDescription: "The spec's name."},
		},
		results: entryAttributes(),
		parse:   readName,
		read: func(ctx context.Context, client *session.Client, name string, resp *datasource.ReadResponse) error {
			opened, err := client.OpenCatalog(ctx, "")
			if err != nil {
				return err
			}
			entry, err := opened.RequireSpec(ctx, name)
			if err == nil {
				resp.Diagnostics.Append(resp.State.Set(ctx, newEntryModel(*entry))...)
			}
			return err
		},
	}
}
