package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const (
	enforceDeny = "deny"
	enforceWarn = "warn"
)

var liveClusterAttribute = text("cluster", "The name of a live `cluster` block.").required()

var admissionDefinition = resourceDefinition{
	name: "admission_policy",
	description: "Installs admission policies that give a workload the `PublishedSpec` named by the label `aiinfra.internal/spec` on its pod template. " +
		"There is no webhook or controller to run. A cluster has at most one, and must serve MutatingAdmissionPolicy.",
	attributes: append([]attribute{
		liveClusterAttribute,
		setOf(text("namespaces", "The namespaces to act in. All by default.")),
		text("enforcement", "What a new workload gets for naming an unknown or disabled spec: `deny`, the default, or `warn`.").defaulted(),
	}, outputs(
		text("id", "The cluster's name."),
		flag("intact", "Whether every policy and binding is as this release writes it. Where it is not, the next apply repairs it."),
	)...),
	identity: map[string]string{"cluster": "The cluster's name."},
	validate: func(config input) { readAdmission(config) },
}

type admissionResource struct{ resourceBase }

func newAdmissionResource() *admissionResource {
	return &admissionResource{resourceBase{resourceDefinition: &admissionDefinition}}
}

func readAdmission(in input) (cluster string, admission backend.Admission) {
	namespaces := in.get("namespaces")
	namespaces.each(func(name input) { name.checked(spec.CheckNamespace) })
	admission.Namespaces = namespaces.texts()
	if namespaces.value.IsFullyKnown() && admission.Namespaces != nil && len(admission.Namespaces) == 0 {
		namespaces.reject(errors.New("it is empty; list some, or leave it out for all"))
	}
	admission.Warn = in.get("enforcement").checked(oneOf(enforceDeny, enforceWarn)) == enforceWarn
	return in.get("cluster").checked(spec.CheckClusterName), admission
}

func clusterIdentity(cluster string) values { return values{"cluster": textValue(cluster)} }

func admissionState(cluster string, admission backend.Admission, intact bool) values {
	enforcement := enforceDeny
	if admission.Warn {
		enforcement = enforceWarn
	}
	return clusterIdentity(cluster).with(values{
		"id": textValue(cluster), "namespaces": textsValue(textSetType, admission.Namespaces), "enforcement": textValue(enforcement), "intact": flagValue(intact),
	})
}

func (r *admissionResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, planned := newInput(req.Config.Raw), valuesOf(req.Plan.Raw)
	planReplacement(req, resp, planned, "cluster")
	planned.setDefault(config, "enforcement", textValue(enforceDeny))
	planned["intact"] = flagValue(true)
	resp.Plan.Raw = planned.object()
	if cluster := config.get("cluster").text(); cluster != "" && !resp.Plan.Raw.Equal(req.State.Raw) {
		tell(&resp.Diagnostics, r.client.CheckAdmission(ctx, cluster), "cluster")
	}
}

func (r *admissionResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	cluster, admission := readAdmission(newInput(req.Plan.Raw))
	started, err := r.client.SaveAdmission(ctx, cluster, nil, admission)
	failed(&resp.Diagnostics, fmt.Sprintf("Cannot install the admission policy on cluster %q", cluster), err)
	// Half an installation goes into state too, so that destroy removes it.
	if started {
		resp.State.Raw, resp.Identity.Raw = admissionState(cluster, admission, err == nil).object(), clusterIdentity(cluster).object()
	}
}

func (r *admissionResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := newInput(req.State.Raw)
	cluster, importing := state.get("cluster").text(), !state.get("id").present()
	resp.Identity.Raw = clusterIdentity(cluster).object()
	switch stored, intact, err := r.client.Admission(ctx, cluster); {
	case err != nil && importing:
		failed(&resp.Diagnostics, fmt.Sprintf("Cannot read the admission policy of cluster %q", cluster), err)
	case errors.Is(err, backend.ErrUnknown):
	case err != nil:
		resp.Diagnostics.AddWarning(fmt.Sprintf("The admission policy of cluster %q cannot be refreshed", cluster), backend.Sentence(err)+"\n\nIt stays in state as it was.")
	case stored == nil:
		resp.State.RemoveResource(ctx)
	default:
		resp.State.Raw = admissionState(cluster, *stored, intact).object()
	}
}

func (r *admissionResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	_, prior := readAdmission(newInput(req.State.Raw))
	cluster, admission := readAdmission(newInput(req.Plan.Raw))
	_, err := r.client.SaveAdmission(ctx, cluster, &prior, admission)
	if !failed(&resp.Diagnostics, fmt.Sprintf("Cannot update the admission policy on cluster %q", cluster), err) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *admissionResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	cluster, admission := readAdmission(newInput(req.State.Raw))
	left, err := r.client.DeleteAdmission(ctx, cluster, admission)
	failed(&resp.Diagnostics, fmt.Sprintf("Cannot remove the admission policy from cluster %q", cluster), err)
	tell(&resp.Diagnostics, left)
}

func (r *admissionResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importByName(ctx, "cluster", spec.CheckClusterName, req, resp)
}
