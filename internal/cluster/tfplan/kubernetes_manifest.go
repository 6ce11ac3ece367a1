package tfplan

import (
	"cmp"
	"encoding/json"
)

// readKubernetesManifest goes by manifest. The attribute object keeps an old value where the new one is unknown.
func readKubernetesManifest(r *resource) (effects, error) {
	type state struct {
		Manifest json.RawMessage `json:"manifest"`
	}
	before, after, err := states[state](r)
	if err != nil {
		return effects{}, err
	}
	var unknown []string
	for _, path := range r.unknownAttributes() {
		if len(path) > 0 && path[0] == "manifest" && !path.isInert() {
			unknown = append(unknown, path.String())
		}
	}
	return r.oneObject(cmp.Or(before, &state{}).Manifest, cmp.Or(after, &state{}).Manifest, "", unknown)
}
