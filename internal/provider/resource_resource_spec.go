package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var specDefinition = resourceDefinition{
	name:        "resource_spec",
	description: "A named size of one pod: CPU, memory and cards. It needs at least one quantity. `aiinfra_cluster_association` checks it against a cluster and offers it there.",
	attributes: slices.Concat(edited(specArguments.attributes(), attribute.defaulted, "accelerator_count", "enabled"), specExports,
		outputs(text("id", "The spec's name. It is unknown until the spec exists, which makes its associations follow a replacement."))),
	identity: map[string]string{"name": "The spec's name."},
	validate: func(config input) { readSpec(config) },
}

type specResource struct{ resourceBase }

func newSpecResource() *specResource {
	return &specResource{resourceBase{resourceDefinition: &specDefinition}}
}

func specState(s spec.Spec) values {
	return specValues(s).with(specExportValues(s)).with(values{"id": textValue(s.Name)})
}

func (r *specResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, planned := newInput(req.Config.Raw), valuesOf(req.Plan.Raw)
	next := readSpec(config)
	if !config.report(&resp.Diagnostics) {
		return
	}
	isUpdate := planReplacement(req, resp, planned, "name")
	planned.setDefault(config, "enabled", flagValue(true))
	planned.setDefault(config, "accelerator_count", countValue(next.Cards()))
	if !planned["accelerator"].IsKnown() {
		planned.setDefault(config, "accelerator_count", unknown(tftypes.Number))
	}
	planned.with(specExportValues(next))
	if config.firstUnknown(requestFields...) != "" {
		planned[requestsAttribute.name] = unknown(textMapType)
	}
	demandKnown := config.firstUnknown(demandFields...) == ""
	if !demandKnown {
		planned[podSettingsAttribute.name] = unknown(tftypes.String)
	}
	resp.Plan.Raw = planned.object()

	if isUpdate && demandKnown {
		// If the catalog cannot be opened, the refresh has said so, and the apply will.
		if catalog, err := r.client.OpenCatalog(ctx, ""); err == nil {
			tell(&resp.Diagnostics, catalog.Reach(ctx, specArguments.read(newInput(req.State.Raw)), next))
		}
	}
}

func (r *specResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	next := specArguments.read(newInput(req.Plan.Raw))
	catalog := r.catalogForCreate(ctx, resp)
	if catalog == nil || failed(&resp.Diagnostics, fmt.Sprintf("Cannot create spec %q", next.Name), catalog.SaveSpec(ctx, nil, next)) {
		return
	}
	resp.State.Raw = valuesOf(req.Plan.Raw).with(values{"id": textValue(next.Name)}).object()
	resp.Identity.Raw = nameIdentity(next.Name).object()
}

func (r *specResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := specArguments.read(newInput(req.State.Raw))
	resp.Identity.Raw = nameIdentity(prior.Name).object()
	catalog, importing := r.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	switch stored, err := catalog.Spec(ctx, prior.Name); {
	case failed(&resp.Diagnostics, fmt.Sprintf("Cannot read spec %q", prior.Name), err):
	case stored == nil:
		resp.State.RemoveResource(ctx)
	case importing:
		resp.State.Raw = specState(stored.Spec).object()
	default:
		changed := append(stored.Diff(prior), requestsAttribute.name, podSettingsAttribute.name)
		resp.State.Raw = valuesOf(req.State.Raw).refreshed(specState(stored.Spec), changed).object()
	}
}

func (r *specResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, next := specArguments.read(newInput(req.State.Raw)), specArguments.read(newInput(req.Plan.Raw))
	resp.Identity.Raw = nameIdentity(next.Name).object()
	catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog != nil && !failed(&resp.Diagnostics, fmt.Sprintf("Cannot update spec %q", next.Name), catalog.SaveSpec(ctx, &prior, next)) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *specResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := specArguments.read(newInput(req.State.Raw))
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		failed(&resp.Diagnostics, fmt.Sprintf("Cannot delete spec %q", prior.Name), catalog.DeleteSpec(ctx, prior))
	}
}

func (r *specResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importByName(ctx, "name", spec.CheckName, req, resp)
}

func (r *specResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{
		MarkdownDescription: "Lists the catalog's specs, smallest first, for `terraform query`.",
		Attributes:          schemaOf[listschema.Attribute](text("cluster", "Only the specs that are associated with this cluster.")),
	}
}

func (r *specResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	r.streamCatalog(ctx, req, stream, func(catalog *backend.Catalog) (found []listed, err error) {
		entries, err := catalog.Specs(ctx, backend.SpecFilter{Cluster: newInput(req.Config.Raw).get("cluster").text()})
		for _, entry := range entries {
			found = append(found, listed{entry.Name, nameIdentity(entry.Name), specState(entry.Spec)})
		}
		return found, err
	})
}
