package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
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
	checkSizes(config, oneOffer(readClusterName(config), validated(config, readOffer)))
	config.report(&resp.Diagnostics)
}

// oneOffer holds just that.
func oneOffer(cluster string, offer spec.Offer) store.Contents {
	return store.Contents{Offers: map[spec.OfferID]spec.Offer{{Cluster: cluster, Spec: offer.Accepted.Name}: offer}}
}

func offerIDOf(in input) spec.OfferID {
	return spec.OfferID{Cluster: readClusterName(in), Spec: in.get("spec").get("name").text()}
}

// checkedKey holds, in private state, the offer as it was last applied, once a refresh has found the catalog's to differ.
// Whoever edited the catalog did not check it, so a configuration that is made to match is still a change.
const checkedKey = "checked"

// changeOfOffer starts a change at the association that state holds.
func changeOfOffer(ctx context.Context, from tfsdk.State, private privateState) catalogsync.Change {
	state := newInput(from.Raw)
	id, prior := offerIDOf(state), readOffer(state)
	checked := cmp.Or(getPrivate[*spec.Offer](ctx, private, checkedKey), &prior)
	c := catalogsync.Change{Prior: oneOffer(id.Cluster, prior), Checked: map[spec.OfferID]spec.Offer{id: *checked}}
	if state.get("published").flagOr(false) {
		c.PublishedOn = []string{id.Cluster}
	} else {
		c.Unpublished = []spec.OfferID{id}
	}
	return c
}

func (r *associationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		addNotes(&resp.Diagnostics, r.changes.Plan(ctx, changeOfOffer(ctx, req.State, req.Private)))
		return
	}
	config := newInput(req.Config.Raw)
	cluster := readClusterName(config)
	next := validated(config, readOffer)
	if !config.report(&resp.Diagnostics) {
		return
	}

	c := catalogsync.Change{IsCreate: true}
	if isUpdate(req, "cluster") {
		// A spec with an unknown id is being replaced, and cannot be deleted while this is associated with it.
		if offerIDOf(newInput(req.State.Raw)).Spec != next.Accepted.Name || !config.get("spec").get("id").value.IsKnown() {
			resp.RequiresReplace.Append(path.Root("spec"))
		} else {
			c = changeOfOffer(ctx, req.State, req.Private)
		}
	}
	unknownDemand := config.firstUnknown(demandFields(config)...)
	if unknownDemand == "" {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("pod_settings_json"), next.Demand().PodSettingsJSON())...)
	}
	r.planPublishing(ctx, req, resp, cluster)
	defer r.warnOfDefinitions(ctx, req, resp, spec.OfferID{Cluster: cluster})

	const unknown = "(known after apply)"
	id := spec.OfferID{Cluster: cmp.Or(cluster, unknown), Spec: cmp.Or(next.Accepted.Name, unknown)}
	deciding := []string{"cluster", "min_instances", "on_mismatch"}
	if !c.Checked[id].Accepted.IsEnabled() {
		deciding = append(deciding, "spec.enabled")
	}
	if field := cmp.Or(unknownDemand, config.firstUnknown(deciding...)); field != "" {
		addFinding(&resp.Diagnostics, catalogsync.CheckedAtApply(id, field), "spec")
		return
	}
	next.Accepted.Name = id.Spec
	c.Next = oneOffer(cluster, next)
	addNotes(&resp.Diagnostics, r.changes.Plan(ctx, c))
}

// planPublishing leaves published unknown wherever the apply may change it: a failure to publish can be a mere warning.
func (r *associationResource) planPublishing(
	ctx context.Context,
	req resource.ModifyPlanRequest,
	resp *resource.ModifyPlanResponse,
	cluster string,
) {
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
	catalog := r.catalogOf(ctx, resp.Private, &resp.Diagnostics)
	if catalog == nil {
		return
	}
	setPrivate(ctx, resp.Private, catalogKey, catalog.ID, &resp.Diagnostics)
	if r.save(ctx, catalog, catalogsync.Change{IsCreate: true}, req.Plan, &resp.State, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.Identity.Set(ctx, associationIdentity(offerIDOf(newInput(req.Plan.Raw))))...)
	}
}

func (r *associationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(resp.Identity.Set(ctx, associationIdentity(offerIDOf(newInput(req.Plan.Raw))))...)
	catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog != nil && r.save(ctx, catalog, changeOfOffer(ctx, req.State, req.Private), req.Plan, &resp.State, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, checkedKey, nil)...)
	}
}

// save records the association in state once the catalog has it, whatever then becomes of publishing. It reports whether it did.
func (r *associationResource) save(ctx context.Context, catalog *store.Opened, c catalogsync.Change, plan tfsdk.Plan,
	state *tfsdk.State, diagnostics *diag.Diagnostics,
) bool {
	planned := newInput(plan.Raw)
	id := offerIDOf(planned)
	c.Next = oneOffer(id.Cluster, readOffer(planned))
	applied, saved := r.applySingle(
		ctx,
		catalog,
		c,
		fmt.Sprintf("Cannot associate spec %q with cluster %q", id.Spec, id.Cluster),
		diagnostics,
	)
	if !saved {
		return false
	}
	publishes, _ := r.client.Publishes(id.Cluster)
	state.Raw = plan.Raw
	diagnostics.Append(state.SetAttribute(ctx, path.Root("id"), id.String())...)
	diagnostics.Append(
		state.SetAttribute(ctx, path.Root("published"), publishes && applied.Unpublished == nil && !diagnostics.HasError())...)
	return true
}

func (r *associationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	id := offerIDOf(newInput(req.State.Raw))
	c := changeOfOffer(ctx, req.State, req.Private)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, associationIdentity(id))...)
	catalog, importing := r.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	stored, err := catalog.Offer(ctx, id)
	if failed(&resp.Diagnostics, fmt.Sprintf("Cannot read the association of spec %q with cluster %q", id.Spec, id.Cluster), err) {
		return
	}
	if stored == nil {
		resp.State.RemoveResource(ctx)
		return
	}
	prior := c.Prior.Offers[id]
	c.Prior = oneOffer(id.Cluster, *stored)
	copies, notes := r.changes.RefreshCopies(ctx, catalog, c)
	addNotes(&resp.Diagnostics, notes)
	current := newAssociationModel(id.Cluster, *stored, len(copies.Unpublished) == 0)
	if importing {
		resp.Diagnostics.Append(resp.State.Set(ctx, current)...)
		return
	}
	if stored.DemandChanged(prior) {
		setPrivate(ctx, resp.Private, checkedKey, c.Checked[id], &resp.Diagnostics)
	}
	refresh(ctx, resp, current, append(stored.Diff(prior), "published", "pod_settings_json"))
}

func (r *associationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	id := offerIDOf(newInput(req.State.Raw))
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		cannot := fmt.Sprintf("Cannot remove spec %q from cluster %q", id.Spec, id.Cluster)
		r.applySingle(ctx, catalog, changeOfOffer(ctx, req.State, req.Private), cannot, &resp.Diagnostics)
	}
}

func (r *associationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	text := req.ID
	if text == "" && req.Identity != nil {
		identity := newInput(req.Identity.Raw)
		text = spec.OfferID{Cluster: identity.get("cluster").text(), Spec: identity.get("spec").text()}.String()
	}
	id, err := spec.ParseOfferID(text)
	if !failed(&resp.Diagnostics, "Invalid import ID", err) {
		resp.Diagnostics.Append(
			resp.State.Set(ctx, newAssociationModel(id.Cluster, spec.Offer{Accepted: spec.Spec{Name: id.Spec}}, false))...)
	}
}

func (r *associationResource) ListResourceConfigSchema(
	_ context.Context,
	_ list.ListResourceSchemaRequest,
	resp *list.ListResourceSchemaResponse,
) {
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
	streamCatalog(ctx, &r.resourceBase, req, stream, func(catalog *store.Opened) (found []result, err error) {
		entries, err := catalog.Find(ctx, store.Filter{Cluster: wanted})
		for _, entry := range entries {
			for _, cluster := range entry.Clusters() {
				if wanted != "" && cluster != wanted {
					continue
				}
				id := spec.OfferID{Cluster: cluster, Spec: entry.Name}
				offer := entry.Offers[cluster].Offer
				copies := catalogsync.Copies{Unpublished: []spec.OfferID{id}}
				if req.IncludeResource {
					copies, _ = r.changes.RefreshCopies(ctx, catalog, catalogsync.Change{Prior: oneOffer(cluster, offer), Copies: copies})
				}
				found = append(
					found,
					result{id.String(), associationIdentity(id), newAssociationModel(cluster, offer, len(copies.Unpublished) == 0)},
				)
			}
		}
		return found, err
	})
}
