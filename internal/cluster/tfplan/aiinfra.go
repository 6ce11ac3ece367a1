package tfplan

import (
	"encoding/json"
	"slices"

	"k8s.io/utils/ptr"
)

// CatalogResource is one of this provider's own that has offers.
type CatalogResource struct {
	Address, Type string
	// Before and After are its attributes as JSON, or nil.
	Before, After json.RawMessage
	// Unknown names those that bear on an offer, and that are not known until apply.
	Unknown []string
}

// CatalogResources leaves out specs and metrics, since an association has its own copy of those.
func (p *Plan) CatalogResources(ignore []string) (all []CatalogResource) {
	for _, r := range p.resources {
		isIgnored := slices.ContainsFunc(ignore, func(address string) bool { return isUnder(r.Address, address) })
		if r.Type != "aiinfra_catalog" && r.Type != "aiinfra_cluster_association" || isIgnored || r.DeposedKey != "" {
			continue
		}
		before, after, _ := states[json.RawMessage](r) // Any JSON is of that type.
		found := CatalogResource{Address: r.Address, Type: r.Type, Before: ptr.Deref(before, nil), After: ptr.Deref(after, nil)}
		for _, path := range r.unknownAttributes() {
			results := []string{"id", "owner_id", "pending", "published", "pod_settings_json", "requests"}
			if len(path) == 0 || !slices.Contains(results, path[len(path)-1]) {
				found.Unknown = append(found.Unknown, path.String())
			}
		}
		all = append(all, found)
	}
	return all
}
