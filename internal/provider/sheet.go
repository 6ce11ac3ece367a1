package provider

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/sheet"
)

// fileQuery is a spreadsheet to read. argument is the one that has its path.
type fileQuery struct {
	argument, path string
	options        sheet.Options
}

func sheetAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"sheet": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The sheet of a workbook. By default, the one that has the header.",
		},
		"encoding": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The encoding of a text file, such as `gb18030` or `windows-1252`. UTF-8 by default; a byte order mark overrules it.",
		},
		"gb_means": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "What GB, and likewise MB and TB, means in the file: `Gi` for powers of 1024, or `G` for powers of 1000. Without it, GB is an error.",
		},
	}
}

func readFileQuery(config input, argument string) fileQuery {
	return fileQuery{argument, config.get(argument).checked(notEmpty), sheet.Options{
		Sheet:    config.get("sheet").checked(notEmpty),
		Encoding: config.get("encoding").checked(sheet.CheckEncoding),
		GBMeans:  strings.TrimSuffix(config.get("gb_means").checked(oneOf("Gi", "G", "GiB")), "B"),
	}}
}

func (q fileQuery) refuse(resp *datasource.ReadResponse, err error) {
	found := &diagnostic.Finding{Summary: "Cannot read " + q.path, Detail: diagnostic.Sentence(err)}
	if cells, ok := errors.AsType[sheet.CellErrors](err); ok {
		found = &diagnostic.Finding{Summary: "Bad cells in " + q.path, Detail: "Correct these, then plan again:\n" + cells.Error()}
	}
	addFinding(&resp.Diagnostics, found, q.argument)
}

func (q fileQuery) warn(resp *datasource.ReadResponse, warnings []string) {
	if warnings != nil {
		resp.Diagnostics.AddWarning("Check the columns of "+q.path, strings.Join(warnings, "\n"))
	}
}
