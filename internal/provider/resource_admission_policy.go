package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

const (
	enforceDeny = "deny"
	enforceWarn = "warn"
)

const liveClusterAbout = "The name of a live `cluster` block."

type admissionModel struct {
	ID          string   `tfsdk:"id"`
	Cluster     string   `tfsdk:"cluster"`
	Namespaces  []string `tfsdk:"namespaces"`
	Enforcement string   `tfsdk:"enforcement"`
	Intact      bool     `tfsdk:"intact"`
}

type clusterIdentity struct {
	Cluster string `tfsdk:"cluster"`
}

func admissionAttributes() resourceAttributes {
	return resourceAttributes{
		"id":      idAttribute("The cluster's name."),
		"cluster": namingAttribute(liveClusterAbout),
		"namespaces": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The namespaces to act in. All by default.",
		},
		"enforcement": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(enforceDeny),
			MarkdownDescription: "What a new workload gets for naming an unknown or disabled spec: `deny`, the default, or `warn`."},
		"intact": schema.BoolAttribute{
			Computed:            true,
			Default:             booldefault.StaticBool(true),
			MarkdownDescription: "Whether every policy and binding is as this release writes it. Where it is not, the next apply repairs it.",
		},
	}
}

type admissionResource struct{ resourceBase }

func newAdmissionResource() *admissionResource {
	return &admissionResource{
		resourceBase{
			name: "admission_policy",
			description: "Installs admission policies that give a workload the `PublishedSpec` named by the label `aiinfra.internal/spec` on its pod template. " +
				"There is no webhook or controller to run. A cluster has at most one, and must serve MutatingAdmissionPolicy.",
			identity:   map[string]string{"cluster": "The cluster's name."},
			attributes: admissionAttributes,
		},
	}
}

func readAdmission(in input) (cluster string, admission session.Admission) {
	namespaces := in.get("namespaces")
	namespaces.each(func(name input) { name.checked(spec.CheckNamespace) })
	admission.Namespaces = namespaces.texts()
	if namespaces.value.IsFullyKnown() && admission.Namespaces != nil && len(admission.Namespaces) == 0 {
		namespaces.reject(errors.New("it is empty; list some, or leave it out for all"))
	}
	admission.Warn = in.get("enforcement").checked(oneOf(enforceDeny, enforceWarn)) == enforceWarn
	return readClusterName(in), admission
}

func newAdmissionModel(cluster string, admission session.Admission, intact bool) admissionModel {
	model := admissionModel{
		ID:          cluster,
		Cluster:     cluster,
		Namespaces:  asSet(admission.Namespaces),
		Enforcement: enforceDeny,
		Intact:      intact,
	}
	if admission.Warn {
		model.Enforcement = enforceWarn
	}
	return model
}

func (r *admissionResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := newInput(req.Config.Raw)
	readAdmission(config)
	config.report(&resp.Diagnostics)
}

func (r *admissionResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if cluster := newInput(req.Plan.Raw).get("cluster").text(); cluster != "" && !resp.Plan.Raw.Equal(req.State.Raw) {
		addFinding(&resp.Diagnostics, r.client.CheckAdmission(ctx, cluster), "cluster")
	}
}

func (r *admissionResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	cluster, admission := readAdmission(newInput(req.Plan.Raw))
	started, err := r.client.SaveAdmission(ctx, cluster, nil, admission)
	failed(&resp.Diagnostics, fmt.Sprintf("Cannot install the admission policy on cluster %q", cluster), err)
	// Half an installation goes into state too, so that destroy removes it.
	if started {
		resp.Diagnostics.Append(resp.State.Set(ctx, newAdmissionModel(cluster, admission, err == nil))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, clusterIdentity{cluster})...)
	}
}

func (r *admissionResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := newInput(req.State.Raw)
	cluster := state.get("cluster").text()
	importing := !state.get("id").present()
	resp.Diagnostics.Append(resp.Identity.Set(ctx, clusterIdentity{cluster})...)
	switch stored, intact, err := r.client.Admission(ctx, cluster); {
	case err != nil && importing:
		failed(&resp.Diagnostics, fmt.Sprintf("Cannot read the admission policy of cluster %q", cluster), err)
	case errors.Is(err, session.ErrUnknown):
	case err != nil:
		resp.Diagnostics.AddWarning(
			fmt.Sprintf("The admission policy of cluster %q cannot be refreshed", cluster),
			diagnostic.Sentence(err)+"\n\nIt stays in state as it was.",
		)
	case stored == nil:
		resp.State.RemoveResource(ctx)
	default:
		resp.Diagnostics.Append(resp.State.Set(ctx, newAdmissionModel(cluster, *stored, intact))...)
	}
}

func (r *admissionResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	_, prior := readAdmission(newInput(req.State.Raw))
	cluster, admission := readAdmission(newInput(req.Plan.Raw))
	resp.Diagnostics.Append(resp.Identity.Set(ctx, clusterIdentity{cluster})...)
	_, err := r.client.SaveAdmission(ctx, cluster, &prior, admission)
	if !failed(&resp.Diagnostics, fmt.Sprintf("Cannot update the admission policy on cluster %q", cluster), err) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *admissionResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	cluster, admission := readAdmission(newInput(req.State.Raw))
	left, err := r.client.DeleteAdmission(ctx, cluster, admission)
	failed(&resp.Diagnostics, fmt.Sprintf("Cannot remove the admission policy from cluster %q", cluster), err)
	addFinding(&resp.Diagnostics, left)
}

func (r *admissionResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importByName(ctx, "cluster", spec.CheckClusterName, req, resp)
}
