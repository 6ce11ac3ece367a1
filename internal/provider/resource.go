package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
)

// managedResource is what every resource here implements.
type managedResource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithIdentity
	definition() *resourceDefinition
}

// resourceBase answers for a resource whatever depends only on its definition.
type resourceBase struct {
	*resourceDefinition
	client *backend.Client
}

type resourceDefinition struct {
	name, description string
	attributes        []attribute
	// identity describes each attribute of the identity, by name.
	identity map[string]string
	// validate reads a configuration for its problems.
	validate func(config input)
}

func (d *resourceDefinition) schema() schema.Schema {
	return schema.Schema{MarkdownDescription: d.description, Attributes: schemaOf[schema.Attribute](d.attributes...)}
}

func (r *resourceBase) definition() *resourceDefinition { return r.resourceDefinition }

func (r *resourceBase) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typePrefix + r.name
}

func (r *resourceBase) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema()
}

func (r *resourceBase) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{}
	for name, description := range r.identity {
		resp.IdentitySchema.Attributes[name] = identityschema.StringAttribute{Description: description, RequiredForImport: true}
	}
}

func (r *resourceBase) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.client, _ = req.ProviderData.(*backend.Client)
}

func (r *resourceBase) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := newInput(req.Config.Raw)
	r.validate(config)
	config.report(&resp.Diagnostics)
}

// importByName imports a resource whose ID and identity are both its one naming attribute.
func importByName(ctx context.Context, name string, check func(string) error, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		id = newInput(req.Identity.Raw).get(name).text()
	}
	if !failed(&resp.Diagnostics, "Invalid import ID", check(id)) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), id)...)
	}
}

// planReplacement replaces the resource where the argument that names it changes or is unknown.
// Until then its id stays; a new one is unknown, so that what depends on it can tell the two apart.
func planReplacement(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, planned values, name string) (isUpdate bool) {
	prior := newInput(req.State.Raw)
	planned["id"] = unknown(tftypes.String)
	switch {
	case req.State.Raw.IsNull():
		return false
	case !planned[name].Equal(prior.get(name).value):
		resp.RequiresReplace.Append(path.Root(name))
		return false
	}
	planned["id"] = prior.get("id").value
	return true
}

// privateState is the framework's type for it, which is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// catalogKey holds, in private state, the ID of the catalog that a resource is in. An import has none yet.
const catalogKey = "catalog_id"

func catalogIDOf(ctx context.Context, private privateState) (id string) {
	stored, _ := private.GetKey(ctx, catalogKey)
	_ = json.Unmarshal(stored, &id)
	return id
}

func rememberCatalog(ctx context.Context, private privateState, catalog *backend.Catalog, diagnostics *diag.Diagnostics) {
	id, _ := json.Marshal(catalog.ID)
	diagnostics.Append(private.SetKey(ctx, catalogKey, id)...)
}

// catalogForCreate is nil after an error.
func (r *resourceBase) catalogForCreate(ctx context.Context, resp *resource.CreateResponse) *backend.Catalog {
	catalog, err := r.client.CreateCatalog(ctx)
	if failed(&resp.Diagnostics, "Cannot open the catalog", err) {
		return nil
	}
	rememberCatalog(ctx, resp.Private, catalog, &resp.Diagnostics)
	return catalog
}

// catalogOf is the catalog that a resource is in, or nil after an error.
func (r *resourceBase) catalogOf(ctx context.Context, private privateState, diagnostics *diag.Diagnostics) *backend.Catalog {
	catalog, err := r.client.OpenCatalog(ctx, catalogIDOf(ctx, private))
	if failed(diagnostics, "Cannot open the catalog", err) {
		return nil
	}
	return catalog
}

// catalogForRead is nil where state has to stay as it is.
func (r *resourceBase) catalogForRead(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) (catalog *backend.Catalog, importing bool) {
	id := catalogIDOf(ctx, req.Private)
	catalog, err := r.client.OpenCatalog(ctx, id)
	if errors.Is(err, backend.ErrUnknown) && id != "" {
		resp.Diagnostics.AddWarning("The catalog was not refreshed", "Where it is will not be known until apply, so this plan goes by state.")
		return nil, false
	}
	if failed(&resp.Diagnostics, "Cannot open the catalog", err) {
		return nil, false
	}
	rememberCatalog(ctx, resp.Private, catalog, &resp.Diagnostics)
	return catalog, id == ""
}

// listed is one result of terraform query.
type listed struct {
	displayName     string
	identity, state values
}

// streamCatalog answers a query with what find takes from the catalog.
func (r *resourceBase) streamCatalog(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream, find func(*backend.Catalog) ([]listed, error)) {
	var found []listed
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
			result.DisplayName, result.Identity.Raw, result.Resource.Raw = item.displayName, item.identity.object(), item.state.object()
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
