package provider

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var associationArguments = slices.Concat(arguments[spec.Association]{
	{
		object("spec", "The spec to offer: a whole `aiinfra_resource_spec`, resource or data source. It must agree with the catalog.",
			append(specArguments.attributes(), text("id", "The spec resource's `id`. While it is unknown, the association is replaced."))...).required(),
		func(from input, into *spec.Association) { into.Accepted = specArguments.read(from) },
		func(from *spec.Association) tftypes.Value {
			return specArguments.write(from.Accepted).with(values{"id": textValue(from.Accepted.Name)}).object()
		},
	},
	countArgument(number("min_instances", "How many pods of the spec the cluster must hold at once, with no jobs running. 1 by default.").defaulted(),
		func(a *spec.Association) *int64 { return &a.MinInstances }),
	textArgument(text("on_mismatch", "What a spec that does not fit gives when it is new or its demand changes: `error`, the default, or `warn`.").defaulted(),
		notEmpty, func(a *spec.Association) *string { return &a.OnMismatch }),
}, overrideArguments())

func overrideArguments() arguments[spec.Association] {
	overrides := inside(placementArguments, func(a *spec.Association) *spec.Placement { return &a.Overrides })
	for i := range overrides {
		overrides[i].description = "Replaces the spec's own on this cluster. " + overrides[i].description
	}
	return overrides
}

func readAssociation(in input) (cluster string, association spec.Association) {
	association = associationArguments.read(in)
	association.MinInstances, association.OnMismatch = cmp.Or(association.MinInstances, 1), cmp.Or(association.OnMismatch, spec.MismatchError)
	return in.get("cluster").checked(spec.CheckClusterName), association
}

func validateAssociation(in input) (string, spec.Association) {
	cluster, association := readAssociation(in)
	in.adopt(association.Validate())
	return cluster, association
}

// effectiveFields are the fields that an association's demand is made from: an override hides the spec's own.
func effectiveFields(in input) []string {
	fields := slices.Clone(demandFields)
	for i, field := range fields {
		if !slices.ContainsFunc(placementArguments.names(), func(name string) bool { return within(field, name) && !in.get(name).value.IsNull() }) {
			fields[i] = "spec." + field
		}
	}
	return fields
}

func associationIdentity(cluster, specName string) values {
	return values{"cluster": textValue(cluster), "spec": textValue(specName)}
}

// associationExports are what an association works out for itself.
func associationExports(cluster string, association spec.Association, published bool) values {
	return values{
		"id": textValue(spec.AssociationID(cluster, association.Accepted.Name)), "published": flagValue(published),
		podSettingsAttribute.name: podSettingsValue(association.Effective().Demand()),
	}
}

func associationState(cluster string, association spec.Association, published bool) values {
	return associationArguments.write(association).with(associationExports(cluster, association, published)).with(values{"cluster": textValue(cluster)})
}
