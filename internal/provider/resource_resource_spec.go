package provider

import (
	"context"
	"math/big"

	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

type specResourceModel struct {
	specModel
	exportsModel
	ID string `tfsdk:"id"`
}

type specResource struct {
	namedResource[spec.Spec, specResourceModel]
}

func specResourceAttributes() resourceAttributes {
	return merged(merged(specAttributes(), exportAttributes()), resourceAttributes{
		"name": namingAttribute(specNameAbout),
		"id":   idAttribute("The spec's name. It is unknown until the spec exists, which makes its associations follow a replacement."),
		"enabled": schema.BoolAttribute{
			Optional:            true,
			Computed:            true,
			Default:             booldefault.StaticBool(true),
			MarkdownDescription: specEnabledAbout,
		},
		"accelerator_count": schema.NumberAttribute{
			Optional:            true,
			Computed:            true,
			PlanModifiers:       []planmodifier.Number{oneCardByDefault{}},
			MarkdownDescription: cardCountAbout,
		},
	})
}

func newSpecResource() *specResource {
	return &specResource{
		namedResource[spec.Spec, specResourceModel]{
			resourceBase: resourceBase{
				name: "resource_spec",
				description: "A named size of one pod: CPU, memory and cards. It needs at least one quantity. " +
					"`aiinfra_cluster_association` checks it against a cluster and offers it there.",
				identity: map[string]string{"name": "The spec's name."}, attributes: specResourceAttributes,
			},
			noun:    "spec",
			read:    readSpec,
			nameOf:  func(s spec.Spec) string { return s.Name },
			exports: []string{"requests", "pod_settings_json"},
			model: func(s spec.Spec) specResourceModel {
				return specResourceModel{newSpecModel(withDefaults(s)), newExportsModel(s), s.Name}
			},
			listSchema: listschema.Schema{
				MarkdownDescription: "Lists the catalog's specs, smallest first, for `terraform query`.",
				Attributes: map[string]listschema.Attribute{
					"cluster": listschema.StringAttribute{
						Optional:            true,
						MarkdownDescription: "Only the specs that are associated with this cluster.",
					},
				},
			},

			get:      (*store.Opened).Spec,
			contents: func(s spec.Spec) store.Contents { return store.Contents{Specs: map[string]spec.Spec{s.Name: s}} },
			list: func(opened *store.Opened, ctx context.Context, config input) (specs []spec.Spec, err error) {
				entries, err := opened.Find(ctx, store.Filter{Cluster: config.get("cluster").text()})
				for _, entry := range entries {
					specs = append(specs, entry.Spec)
				}
				return specs, err
			},
		},
	}
}

func (r *specResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return // Its associations go first, and name the pods that run it.
	}
	defer r.warnOfDefinitions(ctx, req, resp)
	config := newInput(req.Config.Raw)
	next := validated(config, readSpec)
	if !config.report(&resp.Diagnostics) {
		return
	}
	// The framework has left the exports unknown wherever an argument is.
	exports := newExportsModel(next)
	if config.firstUnknown(spec.Arguments(spec.InRequests)...) == "" {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("requests"), exports.Requests)...)
	}
	if config.firstUnknown(spec.Arguments(spec.InDemand)...) != "" {
		return
	}
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("pod_settings_json"), exports.PodSettings)...)
	if isUpdate(req, "name") {
		addFinding(&resp.Diagnostics, r.changes.WarnOfSpecChange(ctx, readSpec(newInput(req.State.Raw)), next))
	}
}

// oneCardByDefault is a default that depends on another argument, which the framework's own cannot.
type oneCardByDefault struct{}

func (oneCardByDefault) Description(context.Context) string { return "1 where there is an accelerator" }

func (m oneCardByDefault) MarkdownDescription(ctx context.Context) string { return m.Description(ctx) }

func (oneCardByDefault) PlanModifyNumber(_ context.Context, req planmodifier.NumberRequest, resp *planmodifier.NumberResponse) {
	switch accelerator := newInput(req.Config.Raw).get("accelerator").value; {
	case !req.ConfigValue.IsNull():
	case !accelerator.IsKnown():
		resp.PlanValue = types.NumberUnknown()
	case accelerator.IsNull():
		resp.PlanValue = types.NumberNull()
	default:
		resp.PlanValue = types.NumberValue(big.NewFloat(1))
	}
}
