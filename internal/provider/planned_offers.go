package provider

import (
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/tfplan"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// PlannedOffers is the offers of a plan's own resources.
type PlannedOffers struct {
	Before, After map[spec.OfferID]spec.Offer
	// Findings has those that are not known until apply. They are taken to stay as they are.
	fit.Findings
}

// OffersOf reads a plan's resources as an apply would read their configuration.
func OffersOf(resources []tfplan.CatalogResource) PlannedOffers {
	planned := PlannedOffers{Before: map[spec.OfferID]spec.Offer{}, After: map[spec.OfferID]spec.Offer{}}
	for _, r := range resources {
		if r.Unknown != nil {
			planned.CannotCheck(reason.At{Where: r.Address, Cause: reason.UnknownUntilApply{Attributes: r.Unknown}})
			r.After = r.Before
		}
		maps.Copy(planned.Before, offersIn(r.Type, r.Before))
		maps.Copy(planned.After, offersIn(r.Type, r.After))
	}
	return planned
}

func offersIn(resourceType string, attributes json.RawMessage) map[spec.OfferID]spec.Offer {
	if attributes == nil {
		return nil
	}
	state := valueOfJSON(attributes)
	if resourceType == typePrefix+"catalog" {
		return readCatalogContents(state).Offers
	}
	in := newInput(state)
	offer := validated(in, readOffer)
	if !isSound(in) {
		return nil
	}
	return map[spec.OfferID]spec.Offer{{Cluster: readClusterName(in), Spec: offer.Accepted.Name}: offer}
}

// valueOfJSON gives each part the type that HCL would.
func valueOfJSON(text json.RawMessage) tftypes.Value {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case string(text) == "null":
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	case json.Unmarshal(text, &fields) == nil:
		values, object := map[string]tftypes.Value{}, tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
		for name, field := range fields {
			values[name] = valueOfJSON(field)
			object.AttributeTypes[name] = values[name].Type()
		}
		return tftypes.NewValue(object, values)
	case json.Unmarshal(text, &items) == nil:
		values, tuple := []tftypes.Value{}, tftypes.Tuple{ElementTypes: []tftypes.Type{}}
		for i, item := range items {
			values = append(values, valueOfJSON(item))
			tuple.ElementTypes = append(tuple.ElementTypes, values[i].Type())
		}
		return tftypes.NewValue(tuple, values)
	}
	primitive := map[byte]tftypes.Type{'"': tftypes.String, 't': tftypes.Bool, 'f': tftypes.Bool}[text[0]]
	if primitive == nil {
		primitive = tftypes.Number
	}
	value, _ := tftypes.ValueFromJSONWithOpts(text, primitive, tftypes.ValueFromJSONOpts{}) // It is of that type.
	return value
}
