package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/sheet"
)

type fileSpecModel struct {
	draftModel
	Clusters     []string          `tfsdk:"clusters"`
	OtherColumns map[string]string `tfsdk:"other_columns"`
}

func fileSpecAttributes() dataSourceAttributes {
	return merged(asResults(draftAttributes()), dataSourceAttributes{
		"clusters": schema.ListAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The clusters that the row names, in order.",
		},
		"other_columns": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The cells of the columns that are not part of a spec, by heading.",
		},
	})
}

func newSpecFileDataSource() datasource.DataSource {
	return &dataSource[fileQuery]{
		name:        "spec_file",
		description: "Reads specs from a CSV, TSV or xlsx file, ready for `for_each`. It reports all bad cells at once, by row and column.",
		arguments: merged(sheetAttributes(), dataSourceAttributes{
			"path": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "The file. At most 10 MiB and 10,000 rows; a workbook at most 64 MiB unpacked.",
			},
		}),
		results: dataSourceAttributes{
			"specs": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "The specs by name, with quantities in Kubernetes' spelling. An empty cell is null.",
				NestedObject:        schema.NestedAttributeObject{Attributes: fileSpecAttributes()},
			},
			"associations": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "An entry for each cluster of each row, by `cluster/spec`.",
				NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
					"cluster": schema.StringAttribute{Computed: true, MarkdownDescription: "The cluster's name."},
					"spec":    schema.StringAttribute{Computed: true, MarkdownDescription: "The spec's name."},
				}},
			},
		},
		parse: func(config input) fileQuery { return readFileQuery(config, "path") },
		read:  readSpecFile,
	}
}

func readSpecFile(ctx context.Context, _ *session.Client, query fileQuery, resp *datasource.ReadResponse) error {
	file, err := sheet.Read(query.path, query.options)
	if err != nil {
		query.refuse(resp, err)
		return nil
	}
	query.warn(resp, file.Warnings)
	specs := map[string]fileSpecModel{}
	associations := map[string]associationIdentity{}
	for _, row := range file.Rows {
		specs[row.Name] = fileSpecModel{newDraftModel(row.Spec), asList(row.Clusters), row.Other}
		for _, cluster := range row.Clusters {
			associations[spec.OfferID{Cluster: cluster, Spec: row.Name}.String()] = associationIdentity{cluster, row.Name}
		}
	}
	setResult(ctx, resp, "specs", specs)
	setResult(ctx, resp, "associations", associations)
	return nil
}
