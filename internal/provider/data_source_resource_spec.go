package provider

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
)

// entryAttributes describe a spec in the catalog. There is no id: an unknown one would replace the spec's associations.
var entryAttributes = slices.Concat(specArguments.attributes(), specExports, []attribute{
	listOf(text("clusters", "The clusters that the spec is associated with, in order.")),
	text("updated_at", "When the spec's own arguments last changed, in RFC 3339. Null for a manifest written by hand."),
})

func entryValues(entry backend.Entry) values {
	var updatedAt string
	if !entry.UpdatedAt.IsZero() {
		updatedAt = entry.UpdatedAt.UTC().Format(time.RFC3339)
	}
	return specValues(entry.Spec).with(specExportValues(entry.Spec)).with(values{
		"clusters": textsValue(textListType, append([]string{}, entry.Clusters()...)), "updated_at": textValue(updatedAt),
	})
}

func newSpecDataSource() datasource.DataSource {
	return &dataSource[string]{
		name:        "resource_spec",
		description: "A spec in the catalog, to pass as a `spec` just as the resource is passed.",
		arguments:   []attribute{text("name", "The spec's name.").required()},
		results:     entryAttributes,
		parse:       readName,
		read: func(ctx context.Context, client *backend.Client, name string, resp *datasource.ReadResponse) error {
			catalog, err := client.OpenCatalog(ctx, "")
			if err != nil {
				return err
			}
			entry, err := catalog.RequireSpec(ctx, name)
			if err == nil {
				setResults(resp, entryValues(*entry))
			}
			return err
		},
	}
}
