package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/sheet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

type fileQuery struct {
	path    string
	options sheet.Options
}

var (
	fileSpecAttributes = slices.Concat(draftAttributes, []attribute{
		listOf(text("clusters", "The clusters that the row names, in order.")),
		mapOf(text("other_columns", "The cells of the columns that are not part of a spec, by heading.")),
	})
	fileSpecsAttribute        = mapOf(object("specs", "The specs by name, with quantities in Kubernetes' spelling. An empty cell is null.", fileSpecAttributes...))
	fileAssociationsAttribute = mapOf(object("associations", "An entry for each cluster of each row, by `cluster/spec`.",
		text("cluster", "The cluster's name."),
		text("spec", "The spec's name."),
	))
)

func newSpecFileDataSource() datasource.DataSource {
	return &dataSource[fileQuery]{
		name:        "spec_file",
		description: "Reads specs from a CSV, TSV or xlsx file, ready for `for_each`. It reports all bad cells at once, by row and column.",
		arguments: []attribute{
			text("path", "The file. At most 10 MiB and 10,000 rows; a workbook at most 64 MiB unpacked.").required(),
			text("sheet", "The sheet of a workbook. By default, the one that has specs."),
			text("encoding", "The encoding of a text file, such as `gb18030` or `windows-1252`. UTF-8 by default; a byte order mark overrules it."),
			text("gb_means", "What GB, and likewise MB and TB, means in the file: `Gi` for powers of 1024, or `G` for powers of 1000. Without it, GB is an error."),
		},
		results: []attribute{fileSpecsAttribute, fileAssociationsAttribute},
		parse: func(config input) fileQuery {
			return fileQuery{config.get("path").checked(notEmpty), sheet.Options{
				Sheet: config.get("sheet").checked(notEmpty), Encoding: config.get("encoding").checked(sheet.CheckEncoding),
				GBMeans: strings.TrimSuffix(config.get("gb_means").checked(oneOf("Gi", "G", "GiB")), "B"),
			}}
		},
		read: readSpecFile,
	}
}

func readSpecFile(_ context.Context, _ *backend.Client, query fileQuery, resp *datasource.ReadResponse) error {
	file, err := sheet.Read(query.path, query.options)
	if cells, ok := errors.AsType[sheet.CellErrors](err); ok {
		tell(&resp.Diagnostics, &backend.Finding{Summary: "Bad cells in " + query.path, Detail: "Correct these, then plan again:\n" + cells.Error()}, "path")
		return nil
	} else if err != nil {
		tell(&resp.Diagnostics, &backend.Finding{Summary: "Cannot read " + query.path, Detail: backend.Sentence(err)}, "path")
		return nil
	}
	if file.Warnings != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Check the columns of %s", query.path), strings.Join(file.Warnings, "\n"))
	}
	specs, associations := map[string]tftypes.Value{}, map[string]tftypes.Value{}
	for _, row := range file.Rows {
		specs[row.Name] = draftValues(row.Spec).with(values{
			"clusters": textsValue(textListType, append([]string{}, row.Clusters...)), "other_columns": textMapValue(row.Other),
		}).object()
		for _, cluster := range row.Clusters {
			associations[spec.AssociationID(cluster, row.Name)] = values{"cluster": textValue(cluster), "spec": textValue(row.Name)}.object()
		}
	}
	setResults(resp, values{
		"specs": tftypes.NewValue(fileSpecsAttribute.wireType(), specs), "associations": tftypes.NewValue(fileAssociationsAttribute.wireType(), associations),
	})
	return nil
}
