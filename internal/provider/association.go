package provider

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/numberdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

type acceptedModel struct {
	specModel
	ID string `tfsdk:"id"`
}

type associationModel struct {
	ID           string        `tfsdk:"id"`
	Cluster      string        `tfsdk:"cluster"`
	Spec         acceptedModel `tfsdk:"spec"`
	MinInstances int64         `tfsdk:"min_instances"`
	OnMismatch   string        `tfsdk:"on_mismatch"`
	Accelerator  *metricModel  `tfsdk:"accelerator"`
	Published    bool          `tfsdk:"published"`
	PodSettings  string        `tfsdk:"pod_settings_json"`
	perClusterModel
	scopeModel
}

type associationIdentity struct {
	Cluster string `tfsdk:"cluster"`
	Spec    string `tfsdk:"spec"`
}

const clusterAbout = "The name of a `cluster` block, or the ID of an AIHC pool."

func associationAttributes() resourceAttributes {
	return merged(merged(perClusterAttributes("Replaces the spec's own on this cluster. "), scopeAttributes()), resourceAttributes{
		"id":      idAttribute("The cluster and the spec's name, as `cluster/spec`."),
		"cluster": namingAttribute(clusterAbout),
		"spec": schema.SingleNestedAttribute{
			Required:            true,
			MarkdownDescription: "The spec to offer: a whole `aiinfra_resource_spec`, resource or data source. It must agree with the catalog.",
			Attributes: merged(specAttributes(), resourceAttributes{
				"id": schema.StringAttribute{
					Optional:            true,
					MarkdownDescription: "The spec resource's `id`. While it is unknown, the association is replaced.",
				},
			}),
		},
		"min_instances": schema.NumberAttribute{Optional: true, Computed: true, Default: numberdefault.StaticBigFloat(big.NewFloat(1)),
			MarkdownDescription: "How many pods of the spec the cluster must hold at once, with no jobs running. 1 by default."},
		"on_mismatch": schema.StringAttribute{
			Optional:            true,
			Computed:            true,
			Default:             stringdefault.StaticString(spec.MismatchError),
			MarkdownDescription: "What a spec that does not fit gives when it is new or its demand changes: `error`, the default, or `warn`.",
		},
		"published": schema.BoolAttribute{
			Computed: true,
			MarkdownDescription: "Whether the cluster holds a current `PublishedSpec`. Where a live cluster does not, the next apply repairs it. " +
				"A snapshot, an AIHC pool and a cluster with `publish = false` get none.",
		},
		"pod_settings_json": podSettingsAttribute,
	})
}

func newAssociationModel(cluster string, a spec.Offer, published bool) associationModel {
	return associationModel{
		ID: spec.OfferID{
			Cluster: cluster,
			Spec:    a.Accepted.Name,
		}.String(),
		Cluster:      cluster,
		Spec:         acceptedModel{newSpecModel(a.Accepted), a.Accepted.Name},
		MinInstances: a.MinInstances,
		OnMismatch:   a.OnMismatch,
		Published:    published,
		PodSettings:  a.Demand().PodSettingsJSON(),
		Accelerator: newAcceleratorModel(
			a.Overrides.Accelerator,
		),
		perClusterModel: newPerClusterModel(a.Overrides),
		scopeModel:      newScopeModel(a.Scope),
	}
}

func readOffer(in input) spec.Offer {
	return spec.Offer{
		Accepted:  readSpec(in.get("spec")),
		Overrides: readPerCluster(in),
		Scope:     readScope(in),
		MinInstances: cmp.Or(
			in.get("min_instances").count(),
			1,
		),
		OnMismatch: cmp.Or(in.get("on_mismatch").checked(notEmpty), spec.MismatchError),
	}
}

func readClusterName(in input) string { return in.get("cluster").checked(spec.CheckClusterName) }

// demandFields are the fields that an association's demand is made from: an override hides the spec's own.
func demandFields(in input) []string {
	fields := spec.Arguments(spec.InDemand)
	overrides := spec.PerClusterArguments()
	for i, field := range fields {
		if !slices.ContainsFunc(overrides, func(name string) bool { return within(field, name) && !in.get(name).value.IsNull() }) {
			fields[i] = "spec." + field
		}
	}
	return append(fields, spec.ScopeArguments()...)
}
