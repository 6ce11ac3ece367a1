package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// resourceBase answers for a resource whatever does not depend on its objects.
type resourceBase struct {
	name, description string
	attributes        func() resourceAttributes
	// identity describes each attribute of the identity, by name.
	identity map[string]string

	resourceData
}

// resourceData is what the configured provider gives each resource.
type resourceData struct {
	client  *session.Client
	changes *catalogsync.Runner
}

func (r *resourceBase) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typePrefix + r.name
}

func (r *resourceBase) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: r.description, Attributes: r.attributes()}
}

func (r *resourceBase) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{}
	for name, description := range r.identity {
		resp.IdentitySchema.Attributes[name] = identityschema.StringAttribute{Description: description, RequiredForImport: true}
	}
}

func (r *resourceBase) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.resourceData, _ = req.ProviderData.(resourceData)
}

// importByName imports a resource whose ID and identity are both its one naming attribute.
func importByName(
	ctx context.Context,
	name string,
	check func(string) error,
	req resource.ImportStateRequest,
	resp *resource.ImportStateResponse,
) {
	id := req.ID
	if id == "" && req.Identity != nil {
		id = newInput(req.Identity.Raw).get(name).text()
	}
	if !failed(&resp.Diagnostics, "Invalid import ID", check(id)) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), id)...)
	}
}

// isUpdate reports whether a plan keeps the object: the argument that names it is known and unchanged.
func isUpdate(req resource.ModifyPlanRequest, name string) bool {
	return !req.State.Raw.IsNull() && newInput(req.Plan.Raw).get(name).value.Equal(newInput(req.State.Raw).get(name).value)
}

// refresh takes from stored only the attributes that are named, so that state keeps the user's spelling of the others.
func refresh[Model any](ctx context.Context, resp *resource.ReadResponse, stored Model, names []string) {
	current := tfsdk.State{Schema: resp.State.Schema}
	resp.Diagnostics.Append(current.Set(ctx, stored)...)
	before, after := newInput(resp.State.Raw), newInput(current.Raw)
	for _, name := range names {
		if !before.get(name).value.Equal(after.get(name).value) {
			var value attr.Value
			resp.Diagnostics.Append(current.GetAttribute(ctx, path.Root(name), &value)...)
			resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
		}
	}
}

// privateState is the framework's type for it, which is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// catalogKey holds, in private state, the ID of the catalog that a resource is in. An import has none yet.
const catalogKey = "catalog_id"

func catalogIDOf(ctx context.Context, private privateState) string {
	return getPrivate[string](ctx, private, catalogKey)
}

// getPrivate is zero for a key that is not there.
func getPrivate[T any](ctx context.Context, private privateState, key string) (value T) {
	stored, _ := private.GetKey(ctx, key)
	_ = json.Unmarshal(stored, &value)
	return value
}

func setPrivate[T any](ctx context.Context, private privateState, key string, value T, diagnostics *diag.Diagnostics) {
	diagnostics.Append(private.SetKey(ctx, key, kube.Encode(value))...)
}

// applySingle applies the change of a single resource. It reports whether state has to take the planned value.
func (r *resourceBase) applySingle(
	ctx context.Context,
	catalog *store.Opened,
	c catalogsync.Change,
	cannot string,
	diagnostics *diag.Diagnostics,
) (catalogsync.Applied, bool) {
	applied, err := r.changes.Apply(ctx, catalog, c)
	addNotes(diagnostics, applied.Notes)
	failed(diagnostics, cannot, err)
	// A create whose outcome is not known goes into state too. If it did not take effect, the next refresh drops it.
	_, refused := errors.AsType[*diagnostic.Finding](err)
	return applied, err == nil && applied.Unchecked == nil || c.IsCreate && applied.MayHaveWritten && !refused
}

// catalogForCreate is nil after an error.
func (r *resourceBase) catalogForCreate(ctx context.Context, resp *resource.CreateResponse) *store.Opened {
	catalog, err := r.client.CreateCatalog(ctx)
	if failed(&resp.Diagnostics, "Cannot open the catalog", err) {
		return nil
	}
	setPrivate(ctx, resp.Private, catalogKey, catalog.ID, &resp.Diagnostics)
	return catalog
}

// catalogOf is the catalog that a resource is in, or nil after an error.
func (r *resourceBase) catalogOf(ctx context.Context, private privateState, diagnostics *diag.Diagnostics) *store.Opened {
	catalog, err := r.client.OpenCatalog(ctx, catalogIDOf(ctx, private))
	if failed(diagnostics, "Cannot open the catalog", err) {
		return nil
	}
	return catalog
}

// catalogForRead is nil where state has to stay as it is.
func (r *resourceBase) catalogForRead(
	ctx context.Context,
	req resource.ReadRequest,
	resp *resource.ReadResponse,
) (catalog *store.Opened, importing bool) {
	id := catalogIDOf(ctx, req.Private)
	catalog, err := r.client.OpenCatalog(ctx, id)
	if errors.Is(err, session.ErrUnknown) && id != "" {
		resp.Diagnostics.AddWarning(
			"The catalog was not refreshed",
			"Where it is will not be known until apply, so this plan goes by state.",
		)
		return nil, false
	}
	if failed(&resp.Diagnostics, "Cannot open the catalog", err) {
		return nil, false
	}
	setPrivate(ctx, resp.Private, catalogKey, catalog.ID, &resp.Diagnostics)
	return catalog, id == ""
}

// listed is one result of terraform query.
type listed[Identity, Model any] struct {
	displayName string
	identity    Identity
	state       Model
}

// streamCatalog answers a query with what find takes from the catalog.
func streamCatalog[Identity, Model any](ctx context.Context, r *resourceBase, req list.ListRequest, stream *list.ListResultsStream,
	find func(*store.Opened) ([]listed[Identity, Model], error),
) {
	var found []listed[Identity, Model]
	catalog, err := r.client.OpenCatalog(ctx, "")
	if err == nil {
		found, err = find(catalog)
	}
	var diagnostics diag.Diagnostics
	if failed(&diagnostics, "Cannot list the catalog", err) {
		stream.Results = list.ListResultsStreamDiagnostics(diagnostics)
		return
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		for i, item := range found {
			result := req.NewListResult(ctx)
			result.DisplayName = item.displayName
			result.Diagnostics.Append(result.Identity.Set(ctx, item.identity)...)
			result.Diagnostics.Append(result.Resource.Set(ctx, item.state)...)
			if int64(i) == req.Limit-1 && len(found) > i+1 {
				result.Diagnostics.AddWarning("The list of "+typePrefix+r.name+" is cut short",
					fmt.Sprintf("There are %d, and the list block stops at %d. Raise its limit.", len(found), req.Limit))
			}
			if !yield(result) || int64(i) == req.Limit-1 {
				return
			}
		}
	}
}

// warnOfDefinitions is called once the plan is final.
func (r *resourceBase) warnOfDefinitions(
	ctx context.Context,
	req resource.ModifyPlanRequest,
	resp *resource.ModifyPlanResponse,
	offers ...spec.OfferID,
) {
	if !resp.Plan.Raw.IsNull() && !resp.Plan.Raw.Equal(req.State.Raw) && !resp.Diagnostics.HasError() {
		addNotes(&resp.Diagnostics, r.changes.WarnOfDefinitions(ctx, offers))
	}
}
