package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// namedObject is a metric or a spec.
type namedObject[T any] interface {
	spec.Comparable[T]
	Validate() spec.Problems
}

// namedResource is the lifecycle of an object that the catalog keeps under its name.
type namedResource[T namedObject[T], Model any] struct {
	resourceBase
	noun  string
	read  func(input) T
	model func(T) Model
	// exports are the computed attributes that follow from the arguments.
	exports    []string
	listSchema listschema.Schema

	get  func(*store.Opened, context.Context, string) (*T, error)
	list func(catalog *store.Opened, ctx context.Context, config input) ([]T, error)
	// contents holds just the one object.
	contents func(T) store.Contents
	nameOf   func(T) string
}

type nameIdentity struct {
	Name string `tfsdk:"name"`
}

func (r *namedResource[T, Model]) cannot(verb string, object T) string {
	return fmt.Sprintf("Cannot %s %s %q", verb, r.noun, r.nameOf(object))
}

func (r *namedResource[T, Model]) ValidateConfig(
	_ context.Context,
	req resource.ValidateConfigRequest,
	resp *resource.ValidateConfigResponse,
) {
	config := newInput(req.Config.Raw)
	checkSizes(config, r.contents(validated(config, r.read)))
	config.report(&resp.Diagnostics)
}

func (r *namedResource[T, Model]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	next := r.read(newInput(req.Plan.Raw))
	catalog := r.catalogForCreate(ctx, resp)
	if catalog == nil {
		return
	}
	create := catalogsync.Change{Next: r.contents(next), IsCreate: true}
	if _, saved := r.applySingle(ctx, catalog, create, r.cannot("create", next), &resp.Diagnostics); !saved {
		return
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), r.nameOf(next))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, nameIdentity{r.nameOf(next)})...)
}

func (r *namedResource[T, Model]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := r.read(newInput(req.State.Raw))
	resp.Diagnostics.Append(resp.Identity.Set(ctx, nameIdentity{r.nameOf(prior)})...)
	catalog, importing := r.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	switch stored, err := r.get(catalog, ctx, r.nameOf(prior)); {
	case failed(&resp.Diagnostics, r.cannot("read", prior), err):
	case stored == nil:
		resp.State.RemoveResource(ctx)
	case importing:
		resp.Diagnostics.Append(resp.State.Set(ctx, r.model(*stored))...)
	default:
		refresh(ctx, resp, r.model(*stored), append((*stored).Diff(prior), r.exports...))
	}
}

func (r *namedResource[T, Model]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior := r.read(newInput(req.State.Raw))
	next := r.read(newInput(req.Plan.Raw))
	resp.Diagnostics.Append(resp.Identity.Set(ctx, nameIdentity{r.nameOf(next)})...)
	catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	update := catalogsync.Change{Prior: r.contents(prior), Next: r.contents(next)}
	if _, saved := r.applySingle(ctx, catalog, update, r.cannot("update", next), &resp.Diagnostics); saved {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *namedResource[T, Model]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := r.read(newInput(req.State.Raw))
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		r.applySingle(ctx, catalog, catalogsync.Change{Prior: r.contents(prior)}, r.cannot("delete", prior), &resp.Diagnostics)
	}
}

func (r *namedResource[T, Model]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importByName(ctx, "name", spec.CheckName, req, resp)
}

func (r *namedResource[T, Model]) ListResourceConfigSchema(
	_ context.Context,
	_ list.ListResourceSchemaRequest,
	resp *list.ListResourceSchemaResponse,
) {
	resp.Schema = r.listSchema
}

func (r *namedResource[T, Model]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	streamCatalog(ctx, &r.resourceBase, req, stream, func(catalog *store.Opened) (found []listed[nameIdentity, Model], err error) {
		objects, err := r.list(catalog, ctx, newInput(req.Config.Raw))
		for _, object := range objects {
			found = append(found, listed[nameIdentity, Model]{r.nameOf(object), nameIdentity{r.nameOf(object)}, r.model(object)})
		}
		return found, err
	})
}

func (r *namedResource[T, Model]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	r.warnOfDefinitions(ctx, req, resp)
}
