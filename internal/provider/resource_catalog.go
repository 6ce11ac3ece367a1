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
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// catalogResource keeps its arguments in state as they were typed. What differs from them is in pending.
type catalogResource struct{ base resourceBase }

// importedKey marks, in private state, arguments that an import wrote and no update has replaced.
const importedKey = "imported"

// What an import of the whole store brings in may be someone else's, until an apply has settled which names this resource lists.
const (
	importedByName = `"names"`
	importedWhole  = `"all"`
)

func newCatalogResource() *catalogResource {
	return &catalogResource{resourceBase{
		name: "catalog", attributes: catalogAttributes,
		description: "Metrics, specs and their offers on clusters, in one resource. It stores what the single resources do, under the same rules, " +
			"and manages only the names that it lists. One plan reports every spec that does not fit.",
	}}
}

func catalogAttributes() resourceAttributes {
	return resourceAttributes{
		"id": idAttribute("The ID of the store that holds the catalog."),
		"metrics": schema.DynamicAttribute{Optional: true,
			MarkdownDescription: "Each metric by name, with the arguments of `aiinfra_spec_metric`. It takes the `metrics` of `aiinfra_suggested_specs` as they are."},
		"specs": schema.DynamicAttribute{Optional: true, MarkdownDescription: "Each spec by name, with the arguments of `aiinfra_resource_spec`. Its `accelerator` is the name of one of `metrics`, " +
			"or a whole metric that something else manages. It takes the `specs` of `aiinfra_suggested_specs` and `aiinfra_spec_file` as they are."},
		"clusters": schema.DynamicAttribute{Optional: true, MarkdownDescription: "Each cluster by name, with any arguments of `aiinfra_cluster_association` but `spec` and `cluster`. " +
			"`specs` lists the names to offer there, which are all by default. `overrides` has further such arguments for single specs, by name."},
		"pending": schema.MapAttribute{Computed: true, ElementType: types.StringType,
			MarkdownDescription: "Each metric, spec or offer that the store or a cluster does not hold as it is configured, with what is wrong. The next apply repairs them. Null where there are none."},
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
	resp.Diagnostics.Append(readCatalogContents(req.Config.Raw).diagnostics...)
}

func howImported(ctx context.Context, private privateState) string {
	how, _ := private.GetKey(ctx, importedKey)
	return string(how)
}

// changeFrom is the change from state to next.
func changeFrom(ctx context.Context, state tfsdk.State, private privateState, next backend.Contents) backend.Change {
	change := backend.Change{Prior: readCatalogContents(state.Raw).Contents, Next: next, Pending: textMap[string](newInput(state.Raw).get("pending"))}
	if howImported(ctx, private) == importedWhole {
		change.Prior = change.Prior.Within(next)
	}
	return change
}

func addOfferFindings(diagnostics *diag.Diagnostics, findings []backend.OfferFinding) {
	for _, f := range findings {
		at := atKey("specs", f.Spec)
		if f.Spec == "" && f.Cluster != "" {
			at = atKey("clusters", f.Cluster)
		}
		addFindingAt(diagnostics, f.Finding, at)
	}
}

func (r *catalogResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	next := readCatalogContents(req.Config.Raw)
	if resp.Diagnostics.Append(next.diagnostics...); resp.Diagnostics.HasError() {
		return
	}
	change := changeFrom(ctx, req.State, req.Private, next.Contents)
	if next.unknown != nil {
		// An offer that is not known yet is not thereby removed.
		change.Prior = change.Prior.Within(next.Contents)
		resp.Diagnostics.AddWarning("Part of the catalog will be checked at apply",
			fmt.Sprintf("The check needs %s, which is not known yet. If a spec does not fit, the apply fails before it writes anything.", wording.Few(next.unknown)))
	}
	next.warnOfSheetClusters(&resp.Diagnostics)
	addOfferFindings(&resp.Diagnostics, r.base.client.CheckChange(ctx, change))
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() {
		return
	}
	pending, how := types.MapNull(types.StringType), howImported(ctx, req.Private)
	if how != "" && next.unknown == nil {
		if imported := readCatalogContents(req.State.Raw); how == importedByName && imported.Equal(next.Contents) && namesEachArgument(req.Config.Raw) {
			resp.Plan.Raw = req.State.Raw // The same catalog, spelt otherwise.
		} else if how == importedWhole && !imported.Within(next.Contents).Equal(imported.Contents) {
			resp.Diagnostics.AddWarning("The import found more than the configuration names", "The plan shows the rest as removed. It stays in the store, and this resource will not manage it.")
		}
	}
	if how == importedWhole {
		pending = types.MapUnknown(types.StringType) // Only an update can record that the names are settled.
	}
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("pending"), pending)...)
}

// namesEachArgument is Terraform's condition for a plan that keeps the values in state.
func namesEachArgument(config tftypes.Value) bool {
	return !slices.ContainsFunc(catalogArguments, func(name string) bool { return newInput(config).get(name).value.IsNull() })
}

func setPending(ctx context.Context, state *tfsdk.State, pending backend.Pending) diag.Diagnostics {
	if len(pending) == 0 {
		pending = nil
	}
	return state.SetAttribute(ctx, path.Root("pending"), pending)
}

func (r *catalogResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	next := readCatalogContents(req.Plan.Raw).Contents
	catalog := r.base.catalogForCreate(ctx, resp)
	if catalog == nil || failed(&resp.Diagnostics, "Cannot create the catalog", catalog.RefuseExisting(ctx, next)) {
		return
	}
	pending, findings, err := catalog.Apply(ctx, backend.Change{Next: next})
	if failed(&resp.Diagnostics, "Cannot create the catalog", err) {
		return
	}
	// After an error here, Terraform would replace the resource, and take every spec off the clusters that did get it.
	for _, finding := range findings {
		finding.Warning = true
	}
	addOfferFindings(&resp.Diagnostics, findings)
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), catalog.ID)...)
	resp.Diagnostics.Append(setPending(ctx, &resp.State, pending)...)
}

func (r *catalogResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	catalog := r.base.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	pending, findings, err := catalog.Apply(ctx, changeFrom(ctx, req.State, req.Private, readCatalogContents(req.Plan.Raw).Contents))
	if addOfferFindings(&resp.Diagnostics, findings); failed(&resp.Diagnostics, "Cannot update the catalog", err) {
		return
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, nil)...)
	// Without an error, state has to be as it was planned. The next refresh finds what is left.
	if !resp.Diagnostics.HasError() {
		pending = nil
	}
	resp.Diagnostics.Append(setPending(ctx, &resp.State, pending)...)
}

func (r *catalogResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	catalog, _ := r.base.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	pending, findings, err := catalog.Drift(ctx, readCatalogContents(req.State.Raw).Contents, textMap[string](newInput(req.State.Raw).get("pending")))
	if failed(&resp.Diagnostics, "Cannot read the catalog", err) {
		return
	}
	for _, finding := range findings {
		addFinding(&resp.Diagnostics, finding)
	}
	resp.Diagnostics.Append(setPending(ctx, &resp.State, pending)...)
}

func (r *catalogResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if howImported(ctx, req.Private) == importedWhole {
		resp.Diagnostics.AddError("Cannot delete the catalog", `It was imported as "*", which may include what others manage. `+
			"Nothing was deleted. Apply its configuration first, so that it keeps only the names that it lists.")
		return
	}
	if catalog := r.base.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		_, findings, err := catalog.Apply(ctx, backend.Change{Prior: readCatalogContents(req.State.Raw).Contents, Pending: textMap[string](newInput(req.State.Raw).get("pending"))})
		addOfferFindings(&resp.Diagnostics, findings)
		failed(&resp.Diagnostics, "Cannot delete the catalog", err)
	}
}

// ImportState takes "*" for all that is in the store, or the names of metrics and specs with commas between them.
func (r *catalogResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	catalog := r.base.catalogOf(ctx, resp.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	all, names := req.ID == "*" || req.ID == catalog.ID, strings.FieldsFunc(req.ID, func(r rune) bool { return r == ',' || r == ' ' })
	contents, err := catalog.Contents(ctx, func(name string) bool { return all || slices.Contains(names, name) })
	for _, name := range names {
		if !all && contents.Metrics[name].Name == "" && contents.Specs[name].Name == "" {
			err = cmp.Or(err, fmt.Errorf(`the store has no metric or spec %q. The ID is "*" for all that it holds, or names with commas between them`, name))
		}
	}
	if failed(&resp.Diagnostics, "Cannot import the catalog", err) {
		return
	}
	how := importedWhole
	if !all {
		how = importedByName
		maps.DeleteFunc(contents.Metrics, func(name string, _ spec.Metric) bool { return !slices.Contains(names, name) })
	}
	arguments := catalogArgumentsOf(ctx, contents)
	arguments["id"], arguments["pending"] = tftypes.NewValue(tftypes.String, catalog.ID), tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, nil)
	resp.State.Raw = tftypes.NewValue(resp.State.Schema.Type().TerraformType(ctx), arguments)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, []byte(how))...)
}
