package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/sheet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/tfplan"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestEveryAttributeIsDescribed(t *testing.T) {
	schemas, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	Must(t, err)
	Equal(t, "diagnostics", len(schemas.Diagnostics), 0)
	var visit func(at string, attributes []*tfprotov6.SchemaAttribute)
	visit = func(at string, attributes []*tfprotov6.SchemaAttribute) {
		for _, attribute := range attributes {
			Equal(t, at+"."+attribute.Name+" is described", attribute.Description != "", true)
			if attribute.NestedType != nil {
				visit(at+"."+attribute.Name, attribute.NestedType.Attributes)
			}
		}
	}
	for _, all := range []map[string]*tfprotov6.Schema{schemas.ResourceSchemas, schemas.DataSourceSchemas, {"provider": schemas.Provider}} {
		for name, schema := range all {
			visit(name, schema.Block.Attributes)
		}
	}
}

func TestAnAmountOfZeroInADemandAsksForNone(t *testing.T) {
	entry := newInput(valueOfJSON([]byte(`{"cpu": "14000m", "memory": "0Mi", "accelerator_count": 1}`)))
	Equal(t, "the jobs", readNeed(entry), sheet.Jobs{CPU: 14000, Cards: 1, Count: 1})
	Equal(t, "problems", len(entry.problems), 0)
}

func TestTheOffersOfAPlannedCatalog(t *testing.T) {
	const catalog = `{"specs": {"small": {"cpu": %q}}, "clusters": {"prod": {}}}`
	offers := OffersOf([]tfplan.CatalogResource{{Type: "aiinfra_catalog", Before: fmt.Appendf(nil, catalog, "1"), After: fmt.Appendf(nil, catalog, "2")}})
	id := spec.OfferID{Cluster: "prod", Spec: "small"}
	Equal(t, "before and after", []spec.Quantity{offers.Before[id].Accepted.CPU, offers.After[id].Accepted.CPU}, []spec.Quantity{"1", "2"})
}
