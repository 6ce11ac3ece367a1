package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// catalogResource keeps its arguments in state as they were typed. What differs from them is in pending.
type catalogResource struct{ base resourceBase }

func newCatalogResource() *catalogResource {
	return &catalogResource{
		resourceBase{
			name:       "catalog",
			attributes: catalogAttributes,
			description: "Metrics, specs and their offers on clusters, in one resource. It stores what the single resources do, under the same rules, " +
				"and manages only the names that it lists. One plan reports every spec that does not fit.",
		},
	}
}

func catalogAttributes() resourceAttributes {
	return resourceAttributes{
		"id":       idAttribute("The ID of the store that holds the catalog."),
		"owner_id": idAttribute("What the store calls this resource, in the `createdBy` of each object that it creates."),
		"metrics": schema.DynamicAttribute{
			Optional:            true,
			MarkdownDescription: "Each metric by name, with the arguments of `aiinfra_spec_metric`. It takes the `metrics` of `aiinfra_suggested_specs` as they are.",
		},
		"specs": schema.DynamicAttribute{
			Optional: true,
			MarkdownDescription: "Each spec by name, with the arguments of `aiinfra_resource_spec`. Its `accelerator` is the name of one of `metrics`, " +
				"or a whole metric that something else manages. It takes the `specs` of `aiinfra_suggested_specs` and `aiinfra_spec_file` as they are.",
		},
		"clusters": schema.DynamicAttribute{
			Optional: true,
			MarkdownDescription: "Each cluster by name, with any arguments of `aiinfra_cluster_association` but `spec` and `cluster`. " +
				"`specs` lists the names to offer there, which are all by default. `overrides` has further such arguments for single specs, by name.",
		},
		"pending": schema.MapAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each metric, spec or offer that the store or a cluster does not hold as it is configured, with what is wrong. The next apply repairs them. Null where there are none.",
		},
	}
}

func (r *catalogResource) Metadata(ctx context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	r.base.Metadata(ctx, req, resp)
}

func (r *catalogResource) Schema(ctx context.Context, req resource.SchemaRequest, resp *resource.SchemaResponse) {
	r.base.Schema(ctx, req, resp)
}

func (r *catalogResource) Configure(ctx context.Context, req resource.ConfigureRequest, resp *resource.ConfigureResponse) {
	r.base.Configure(ctx, req, resp)
}

func (r *catalogResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := readCatalogContents(req.Config.Raw)
	config.checkSizes()
	resp.Diagnostics.Append(config.diagnostics...)
}

func addNotesAtKeys(diagnostics *diag.Diagnostics, notes []catalogsync.Note) {
	for _, note := range notes {
		at := path.Empty()
		if note.Spec != "" {
			at = atKey("specs", note.Spec)
		} else if note.Cluster != "" {
			at = atKey("clusters", note.Cluster)
		}
		addFindingAt(diagnostics, note.Finding, at)
	}
}

func (r *catalogResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	next := readCatalogContents(req.Config.Raw)
	resp.Diagnostics.Append(next.diagnostics...)
	if resp.Diagnostics.HasError() {
		return
	}
	defer r.base.warnOfDefinitions(ctx, req, resp, next.OfferIDs()...)
	c := changeFrom(ctx, req.State, req.Private, next.Contents)
	if next.unknown != nil {
		// An offer that is not known yet is not thereby removed.
		c.Prior = c.Prior.Within(next.Contents)
		resp.Diagnostics.AddWarning(
			"Part of the catalog will be checked at apply",
			fmt.Sprintf(
				"The check needs %s, which is not known yet. If a spec does not fit, the apply fails before it writes anything.",
				wording.Few(next.unknown),
			),
		)
	}
	next.warnOfSheetClusters(&resp.Diagnostics)
	addNotesAtKeys(&resp.Diagnostics, r.base.changes.Plan(ctx, c))
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() {
		return
	}
	pending := types.MapNull(types.StringType)
	how := howImported(ctx, req.State, req.Private)
	if how != "" && next.unknown == nil {
		imported := readCatalogContents(req.State.Raw)
		if how == importedByName && imported.Equal(next.Contents) && namesEachArgument(req.Config.Raw) {
			resp.Plan.Raw = req.State.Raw // The same catalog, spelt otherwise.
		} else if how == importedWhole &&
			!imported.Within(next.Contents).Equal(imported.Contents) {
			resp.Diagnostics.AddWarning(
				"The import found more than the configuration names",
				"The plan shows the rest as removed. It stays in the store, and this resource will not manage it.",
			)
		}
	}
	if how == importedWhole {
		pending = types.MapUnknown(types.StringType) // Only an update can record that the names are settled.
	}
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("pending"), pending)...)
	// Without a refresh, state of release 0.2.0 has no owner yet.
	if !resp.Plan.Raw.Equal(req.State.Raw) && (how == importedWhole || newInput(req.State.Raw).get("owner_id").value.IsNull()) {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("owner_id"), types.StringUnknown())...)
	}
}

// namesEachArgument is Terraform's condition for a plan that keeps the values in state.
func namesEachArgument(config tftypes.Value) bool {
	return !slices.ContainsFunc(catalogArguments, func(name string) bool { return newInput(config).get(name).value.IsNull() })
}

func (r *catalogResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := changeFrom(ctx, resp.State, resp.Private, readCatalogContents(req.Plan.Raw).Contents)
	catalog := r.base.catalogForCreate(ctx, resp)
	if catalog == nil {
		return
	}
	applied, err := r.base.changes.Apply(ctx, catalog, c)
	// After an error here, Terraform would replace the resource, and take every spec off the clusters that did get it.
	for _, note := range applied.Notes {
		note.IsWarning = true
	}
	addNotesAtKeys(&resp.Diagnostics, applied.Notes)
	switch {
	case !failed(&resp.Diagnostics, "Cannot create the catalog", err):
		resp.State.Raw = req.Plan.Raw
	case applied.MayHaveWritten:
		// State gets no arguments, only the owner by which a later run finds what this one wrote.
		c.Next = store.Contents{}
	default:
		return
	}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), catalog.ID)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("owner_id"), applied.Owner)...)
	resp.Diagnostics.Append(r.track(ctx, trackingAfter(ctx, catalog, c, applied), c.Next, &resp.State, resp.Private)...)
}

func (r *catalogResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	catalog := r.base.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	c := changeFrom(ctx, req.State, req.Private, readCatalogContents(req.Plan.Raw).Contents)
	applied, err := r.base.changes.Apply(ctx, catalog, c)
	addNotesAtKeys(&resp.Diagnostics, applied.Notes)
	if failed(&resp.Diagnostics, "Cannot update the catalog", err) {
		return
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("owner_id"), applied.Owner)...)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, nil)...)
	resp.Diagnostics.Append(r.track(ctx, trackingAfter(ctx, catalog, c, applied), c.Next, &resp.State, resp.Private)...)
	// Without an error, state has to be as it was planned. The next refresh shows what is left.
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("pending"), types.MapNull(types.StringType))...)
	}
}

func (r *catalogResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	catalog, _ := r.base.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	applied := readCatalogContents(req.State.Raw).Contents
	tracked := getPrivate[tracking](ctx, req.Private, trackingKey)
	owner := ownerOf(req.State, applied)
	drift, err := catalogsync.StoreDrift(ctx, catalog, applied, owner)
	if failed(&resp.Diagnostics, "Cannot read the catalog", err) {
		return
	}
	var notes []catalogsync.Note
	drift.Copies, notes = r.base.changes.RefreshCopies(
		ctx,
		catalog,
		catalogsync.Change{Prior: applied, Owner: owner, Copies: tracked.Drift.Copies},
	)
	for _, note := range notes {
		addFinding(&resp.Diagnostics, note.Finding)
	}
	if newInput(req.State.Raw).get("owner_id").value.IsNull() {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("owner_id"), owner)...)
	}
	tracked.Drift = drift
	resp.Diagnostics.Append(r.track(ctx, tracked, applied, &resp.State, resp.Private)...)
}

func (r *catalogResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if howImported(ctx, req.State, req.Private) == importedWhole {
		resp.Diagnostics.AddError("Cannot delete the catalog", `It was imported as "*", which may include what others manage. `+
			"Nothing was deleted. Apply its configuration first, so that it keeps only the names that it lists.")
		return
	}
	if catalog := r.base.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		applied, err := r.base.changes.Apply(ctx, catalog, changeFrom(ctx, req.State, req.Private, store.Contents{}))
		for _, note := range applied.Notes {
			addFinding(&resp.Diagnostics, note.Finding)
		}
		failed(&resp.Diagnostics, "Cannot delete the catalog", err)
	}
}

// ImportState takes "*" for all that is in the store, or the names of metrics and specs with commas between them.
func (r *catalogResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	catalog := r.base.catalogOf(ctx, resp.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	all := req.ID == "*" || req.ID == catalog.ID
	names := strings.FieldsFunc(req.ID, func(r rune) bool { return r == ',' || r == ' ' })
	contents, err := catalog.Contents(ctx, func(name string) bool { return all || slices.Contains(names, name) })
	for _, name := range names {
		if !all && contents.Metrics[name].Name == "" && contents.Specs[name].Name == "" {
			err = cmp.Or(
				err,
				fmt.Errorf(
					`the store has no metric or spec %q. The ID is "*" for all that it holds, or names with commas between them`,
					name,
				),
			)
		}
	}
	if failed(&resp.Diagnostics, "Cannot import the catalog", err) {
		return
	}
	how, owner := importedWhole, unsettled+catalogsync.NewOwner()
	if !all {
		how, owner = importedByName, catalogsync.NewOwner()
		maps.DeleteFunc(contents.Metrics, func(name string, _ spec.Metric) bool { return !slices.Contains(names, name) })
	}
	arguments := catalogArgumentsOf(ctx, contents)
	arguments["id"] = tftypes.NewValue(tftypes.String, catalog.ID)
	arguments["pending"] = tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, nil)
	arguments["owner_id"] = tftypes.NewValue(tftypes.String, owner)
	resp.State.Raw = tftypes.NewValue(resp.State.Schema.Type().TerraformType(ctx), arguments)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, []byte(how))...)
}
