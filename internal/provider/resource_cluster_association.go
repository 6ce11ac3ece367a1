package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var clusterAttribute = text("cluster", "The name of a `cluster` block, or the ID of an AIHC pool.").required()

var associationDefinition = resourceDefinition{
	name:        "cluster_association",
	description: "Offers a spec on a cluster. The plan fails if the cluster's nodes cannot run the spec, and says how to fix it.",
	attributes: slices.Concat(associationArguments.attributes(), []attribute{clusterAttribute}, outputs(
		text("id", "The cluster and the spec's name, as `cluster/spec`."),
		flag("published", "Whether the cluster holds a current `PublishedSpec`. Where a live cluster does not, the next apply repairs it. "+
			"A snapshot, an AIHC pool and a cluster with `publish = false` get none."),
		podSettingsAttribute,
	)),
	identity: map[string]string{"cluster": "The cluster's name.", "spec": "The spec's name."},
	validate: func(config input) { validateAssociation(config) },
}

type associationResource struct{ resourceBase }

func newAssociationResource() *associationResource {
	return &associationResource{resourceBase{resourceDefinition: &associationDefinition}}
}

func (r *associationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, state, planned := newInput(req.Config.Raw), newInput(req.State.Raw), valuesOf(req.Plan.Raw)
	cluster, next := validateAssociation(config)
	if !config.report(&resp.Diagnostics) {
		return
	}
	var prior *spec.Association
	if planReplacement(req, resp, planned, "cluster") {
		_, stored := readAssociation(state)
		// A spec with an unknown id is being replaced, and cannot be deleted while this is associated with it.
		if stored.Accepted.Name != next.Accepted.Name || !config.get("spec").get("id").value.IsKnown() {
			resp.RequiresReplace.Append(path.Root("spec"))
			planned["id"] = unknown(tftypes.String)
		} else {
			prior = &stored
		}
	}
	planned.setDefault(config, "min_instances", countValue(1))
	planned.setDefault(config, "on_mismatch", textValue(spec.MismatchError))
	unknownDemand := config.firstUnknown(effectiveFields(config)...)
	planned[podSettingsAttribute.name] = unknown(tftypes.String)
	if unknownDemand == "" {
		planned[podSettingsAttribute.name] = podSettingsValue(next.Effective().Demand())
	}
	resp.Plan.Raw = r.planPublishing(planned, state, cluster).object()

	name := cmp.Or(next.Accepted.Name, "(known after apply)")
	deciding := []string{"cluster", "min_instances", "on_mismatch"}
	if prior != nil && !prior.Accepted.IsEnabled() {
		deciding = append(deciding, "spec.enabled")
	}
	if field := cmp.Or(unknownDemand, config.firstUnknown(deciding...)); field != "" {
		tell(&resp.Diagnostics, backend.CheckedAtApply(name, cmp.Or(cluster, "(known after apply)"), field), "spec")
		return
	}
	next.Accepted.Name = name
	tell(&resp.Diagnostics, r.client.Judge(ctx, cluster, prior, next), "cluster")
	if prior == nil {
		tell(&resp.Diagnostics, r.client.CheckVacancy(ctx, cluster, next), "cluster")
	}
}

// planPublishing leaves published unknown wherever the apply may change it: a failure to publish can be a mere warning.
func (r *associationResource) planPublishing(planned values, state input, cluster string) values {
	publishes, err := r.client.Publishes(cluster)
	wasPublished := state.get("published").flagOr(false)
	planned["published"] = flagValue(wasPublished)
	mayChange := publishes || wasPublished || err != nil || cluster == ""
	if publishes && !wasPublished || mayChange && !planned.object().Equal(state.value) {
		planned["published"] = unknown(tftypes.Bool)
	}
	return planned
}

func (r *associationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	// The spec comes first, so the catalog must be there already.
	if catalog := r.catalogOf(ctx, resp.Private, &resp.Diagnostics); catalog != nil {
		rememberCatalog(ctx, resp.Private, catalog, &resp.Diagnostics)
		r.save(ctx, catalog, nil, req.Plan, &resp.State, resp.Identity, &resp.Diagnostics)
	}
}

func (r *associationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		state := newInput(req.State.Raw)
		cluster, prior := readAssociation(state)
		r.save(ctx, catalog, &prior, req.Plan, &resp.State, resp.Identity, &resp.Diagnostics)
		if !resp.Diagnostics.HasError() && state.get("published").flagOr(false) {
			tell(&resp.Diagnostics, r.client.CopyLeftBehind(cluster, prior.Accepted.Name), "cluster")
		}
	}
}

// save records the association in state once the catalog has it, whatever then becomes of publishing.
func (r *associationResource) save(ctx context.Context, catalog *backend.Catalog, prior *spec.Association, plan tfsdk.Plan,
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, diagnostics *diag.Diagnostics,
) {
	cluster, next := readAssociation(newInput(plan.Raw))
	if failed(diagnostics, fmt.Sprintf("Cannot associate spec %q with cluster %q", next.Accepted.Name, cluster), catalog.SaveAssociation(ctx, cluster, prior, next)) {
		return
	}
	published, finding := catalog.Publish(ctx, cluster, prior, next)
	tell(diagnostics, finding, "cluster")
	state.Raw = valuesOf(plan.Raw).with(associationExports(cluster, next, published)).object()
	identity.Raw = associationIdentity(cluster, next.Accepted.Name).object()
}

func (r *associationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := newInput(req.State.Raw)
	cluster, prior := readAssociation(state)
	name := prior.Accepted.Name
	resp.Identity.Raw = associationIdentity(cluster, name).object()
	catalog, importing := r.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	stored, err := catalog.Association(ctx, cluster, name)
	if failed(&resp.Diagnostics, fmt.Sprintf("Cannot read the association of spec %q with cluster %q", name, cluster), err) {
		return
	}
	if stored == nil {
		resp.State.RemoveResource(ctx)
		return
	}
	published, finding := catalog.IsPublished(ctx, cluster, *stored, state.get("published").flagOr(false))
	tell(&resp.Diagnostics, finding)
	current := associationState(cluster, *stored, published)
	if !importing {
		current = valuesOf(req.State.Raw).refreshed(current, append(stored.Diff(prior), "published", podSettingsAttribute.name))
	}
	resp.State.Raw = current.object()
}

func (r *associationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := newInput(req.State.Raw)
	cluster, prior := readAssociation(state)
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		left, err := catalog.DeleteAssociation(ctx, cluster, prior, state.get("published").flagOr(false))
		if !failed(&resp.Diagnostics, fmt.Sprintf("Cannot remove spec %q from cluster %q", prior.Accepted.Name, cluster), err) {
			tell(&resp.Diagnostics, left)
		}
	}
}

func (r *associationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		identity := newInput(req.Identity.Raw)
		id = spec.AssociationID(identity.get("cluster").text(), identity.get("spec").text())
	}
	cluster, name, err := spec.ParseAssociationID(id)
	if !failed(&resp.Diagnostics, "Invalid import ID", err) {
		resp.State.Raw = associationState(cluster, spec.Association{Accepted: spec.Spec{Name: name}}, false).object()
	}
}

func (r *associationResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{
		MarkdownDescription: "Lists the catalog's associations, for `terraform query`.",
		Attributes:          schemaOf[listschema.Attribute](text("cluster", "Only the associations with this cluster.")),
	}
}

func (r *associationResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	wanted := newInput(req.Config.Raw).get("cluster").text()
	r.streamCatalog(ctx, req, stream, func(catalog *backend.Catalog) (found []listed, err error) {
		entries, err := catalog.Specs(ctx, backend.SpecFilter{Cluster: wanted})
		for _, entry := range entries {
			for _, cluster := range entry.Clusters() {
				if wanted != "" && cluster != wanted {
					continue
				}
				association, published := entry.Associations[cluster], false
				if req.IncludeResource {
					published, _ = catalog.IsPublished(ctx, cluster, association, false)
				}
				found = append(found, listed{
					spec.AssociationID(cluster, entry.Name), associationIdentity(cluster, entry.Name), associationState(cluster, association, published),
				})
			}
		}
		return found, err
	})
}
