package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

type associationResource struct{ resourceBase }

func newAssociationResource() *associationResource {
	return &associationResource{resourceBase{
		name:        "cluster_association",
		description: "Offers a spec on a cluster. The plan fails if a job of the spec would not schedule there, and says how to fix it.",
		identity:    map[string]string{"cluster": "The cluster's name.", "spec": "The spec's name."}, attributes: associationAttributes,
	}}
}

func (r *associationResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := newInput(req.Config.Raw)
	readClusterName(config)
	validated(config, readAssociation)
	config.report(&resp.Diagnostics)
}

func (r *associationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if state := newInput(req.State.Raw); req.Plan.Raw.IsNull() {
		addFinding(&resp.Diagnostics, r.client.WarnOfImpact(ctx, readClusterName(state), readAssociation(state), nil))
		return
	}
	config := newInput(req.Config.Raw)
	cluster, next := readClusterName(config), validated(config, readAssociation)
	if !config.report(&resp.Diagnostics) {
		return
	}
	var prior *spec.Association
	if isUpdate(req, "cluster") {
		prior = new(lastChecked(ctx, req.State, req.Private))
		// A spec with an unknown id is being replaced, and cannot be deleted while this is associated with it.
		if prior.Accepted.Name != next.Accepted.Name || !config.get("spec").get("id").value.IsKnown() {
			resp.RequiresReplace.Append(path.Root("spec"))
			prior = nil
		}
	}
	unknownDemand := config.firstUnknown(demandFields(config)...)
	if unknownDemand == "" {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("pod_settings_json"), next.Demand().PodSettingsJSON())...)
	}
	r.planPublishing(ctx, req, resp, cluster)

	name := cmp.Or(next.Accepted.Name, "(known after apply)")
	deciding := []string{"cluster", "min_instances", "on_mismatch"}
	if prior != nil && !prior.Accepted.IsEnabled() {
		deciding = append(deciding, "spec.enabled")
	}
	if field := cmp.Or(unknownDemand, config.firstUnknown(deciding...)); field != "" {
		addFinding(&resp.Diagnostics, backend.CheckedAtApply(name, cmp.Or(cluster, "(known after apply)"), field), "spec")
		return
	}
	next.Accepted.Name = name
	addFinding(&resp.Diagnostics, r.client.CheckAssociation(ctx, cluster, prior, next), "cluster")
	addFinding(&resp.Diagnostics, r.client.WarnOfUncheckedSteps(ctx, cluster, prior, next), "cluster")
	if prior == nil {
		addFinding(&resp.Diagnostics, r.client.CheckNameConflict(ctx, cluster, next), "cluster")
	} else if !resp.Plan.Raw.Equal(req.State.Raw) {
		addFinding(&resp.Diagnostics, r.client.WarnOfImpact(ctx, cluster, *prior, &next), "cluster")
	}
}

// checkedKey holds, in private state, the association as it was last applied, once a refresh has found the catalog's to differ.
// Whoever edited the catalog did not check it, so a configuration that is made to match is still a change.
const checkedKey = "checked"

func lastChecked(ctx context.Context, state tfsdk.State, private privateState) (checked spec.Association) {
	if stored, _ := private.GetKey(ctx, checkedKey); json.Unmarshal(stored, &checked) != nil {
		return readAssociation(newInput(state.Raw))
	}
	return checked
}

// planPublishing leaves published unknown wherever the apply may change it: a failure to publish can be a mere warning.
func (r *associationResource) planPublishing(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, cluster string) {
	publishes, err := r.client.Publishes(cluster)
	wasPublished := newInput(req.State.Raw).get("published").flagOr(false)
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("published"), wasPublished)...)
	mayChange := publishes || wasPublished || err != nil || cluster == ""
	if publishes && !wasPublished || mayChange && !resp.Plan.Raw.Equal(req.State.Raw) {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("published"), types.BoolUnknown())...)
	}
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
		r.save(ctx, catalog, new(readApplied(newInput(req.State.Raw))), req.Plan, &resp.State, resp.Identity, &resp.Diagnostics)
	}
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, checkedKey, nil)...)
	}
}

func readApplied(state input) backend.Applied {
	return backend.Applied{Association: readAssociation(state), Published: state.get("published").flagOr(false)}
}

// save records the association in state once the catalog has it, whatever then becomes of publishing.
func (r *associationResource) save(ctx context.Context, catalog *backend.Catalog, prior *backend.Applied, plan tfsdk.Plan,
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, diagnostics *diag.Diagnostics,
) {
	planned := newInput(plan.Raw)
	cluster, next := readClusterName(planned), readAssociation(planned)
	published, finding, err := catalog.SaveAssociation(ctx, cluster, prior, next)
	if failed(diagnostics, fmt.Sprintf("Cannot associate spec %q with cluster %q", next.Accepted.Name, cluster), err) {
		return
	}
	addFinding(diagnostics, finding, "cluster")
	state.Raw = plan.Raw
	diagnostics.Append(state.SetAttribute(ctx, path.Root("id"), spec.AssociationID(cluster, next.Accepted.Name))...)
	diagnostics.Append(state.SetAttribute(ctx, path.Root("published"), published)...)
	diagnostics.Append(identity.Set(ctx, associationIdentity{cluster, next.Accepted.Name})...)
}

func (r *associationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := newInput(req.State.Raw)
	cluster, prior := readClusterName(state), readApplied(state)
	name := prior.Accepted.Name
	resp.Diagnostics.Append(resp.Identity.Set(ctx, associationIdentity{cluster, name})...)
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
	published, finding := catalog.IsPublished(ctx, cluster, *stored, prior.Published)
	addFinding(&resp.Diagnostics, finding)
	if current := newAssociationModel(cluster, *stored, published); importing {
		resp.Diagnostics.Append(resp.State.Set(ctx, current)...)
	} else {
		if stored.DemandChanged(prior.Association) {
			checked, _ := json.Marshal(lastChecked(ctx, req.State, req.Private))
			resp.Diagnostics.Append(resp.Private.SetKey(ctx, checkedKey, checked)...)
		}
		refresh(ctx, resp, current, append(stored.Diff(prior.Association), "published", "pod_settings_json"))
	}
}

func (r *associationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := newInput(req.State.Raw)
	cluster, prior := readClusterName(state), readApplied(state)
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		left, err := catalog.DeleteAssociation(ctx, cluster, prior)
		if !failed(&resp.Diagnostics, fmt.Sprintf("Cannot remove spec %q from cluster %q", prior.Accepted.Name, cluster), err) {
			addFinding(&resp.Diagnostics, left)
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
		resp.Diagnostics.Append(resp.State.Set(ctx, newAssociationModel(cluster, spec.Association{Accepted: spec.Spec{Name: name}}, false))...)
	}
}

func (r *associationResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{
		MarkdownDescription: "Lists the catalog's associations, for `terraform query`.",
		Attributes: map[string]listschema.Attribute{
			"cluster": listschema.StringAttribute{Optional: true, MarkdownDescription: "Only the associations with this cluster."},
		},
	}
}

func (r *associationResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	wanted := newInput(req.Config.Raw).get("cluster").text()
	type result = listed[associationIdentity, associationModel]
	streamCatalog(ctx, &r.resourceBase, req, stream, func(catalog *backend.Catalog) (found []result, err error) {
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
				found = append(found, result{
					spec.AssociationID(cluster, entry.Name), associationIdentity{cluster, entry.Name}, newAssociationModel(cluster, association, published),
				})
			}
		}
		return found, err
	})
}
