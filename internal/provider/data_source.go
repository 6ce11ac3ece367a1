package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
)

var clusterAttribute = schema.StringAttribute{Required: true, MarkdownDescription: clusterAbout}

// dataSource is a data source whose arguments make a Query.
type dataSource[Query any] struct {
	name, description string
	arguments         dataSourceAttributes
	results           dataSourceAttributes
	// parse also runs at validate, where it notes the problems of the values that are known.
	parse func(config input) Query
	read  func(ctx context.Context, client *session.Client, query Query, resp *datasource.ReadResponse) error

	client *session.Client
}

var (
	_ datasource.DataSourceWithConfigure      = (*dataSource[string])(nil)
	_ datasource.DataSourceWithValidateConfig = (*dataSource[string])(nil)
)

func (d *dataSource[Query]) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typePrefix + d.name
}

func (d *dataSource[Query]) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	// An argument wins over a result of the same name.
	resp.Schema = schema.Schema{MarkdownDescription: d.description, Attributes: merged(d.results, d.arguments)}
}

func (d *dataSource[Query]) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.client, _ = req.ProviderData.(*session.Client)
}

func (d *dataSource[Query]) ValidateConfig(
	_ context.Context,
	req datasource.ValidateConfigRequest,
	resp *datasource.ValidateConfigResponse,
) {
	config := newInput(req.Config.Raw)
	d.parse(config)
	config.report(&resp.Diagnostics)
}

func (d *dataSource[Query]) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config := newInput(req.Config.Raw)
	if query := d.parse(config); config.report(&resp.Diagnostics) {
		failed(&resp.Diagnostics, "Cannot read "+typePrefix+d.name, d.read(ctx, d.client, query, resp))
	}
}

// setResults adds a model of the attributes in results to the arguments, which are in the response already.
func setResults[Model any](ctx context.Context, resp *datasource.ReadResponse, results dataSourceAttributes, model Model) {
	var object types.Object
	resp.Diagnostics.Append(tfsdk.ValueFrom(ctx, model, schema.Schema{Attributes: results}.Type(), &object)...)
	for name, value := range object.Attributes() {
		setResult(ctx, resp, name, value)
	}
}

// setResult converts a Go value with tfsdk tags.
func setResult[T any](ctx context.Context, resp *datasource.ReadResponse, name string, result T) {
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), result)...)
}

func computedText(about string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: about}
}

func computedCount(about string) schema.Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: about}
}

func optionalTexts(about string) schema.Attribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: about}
}
