package tfplan

import (
	"cmp"
)

type kubectlManifest struct {
	Body      string `json:"yaml_body"`
	Namespace string `json:"override_namespace"`
	// Parsed is the body as the provider shows it, with the fields that are secret hidden.
	Parsed      string `json:"yaml_body_parsed"`
	IsApplyOnly bool   `json:"apply_only"`
}

func (m *kubectlManifest) text() []byte {
	if m == nil || m.Body == "" {
		return nil
	}
	return []byte(m.Body)
}

func readKubectlManifest(r *resource) (effects, error) {
	before, after, err := states[kubectlManifest](r)
	if err != nil {
		return effects{}, err
	}
	if before != nil && before.IsApplyOnly && after == nil {
		return effects{}, nil
	}
	unknown := r.unknownAmong(nil, []string{"yaml_body", "override_namespace"}, nil)
	return r.oneObject(before.text(), after.text(), cmp.Or(after, before, &kubectlManifest{}).Namespace, unknown)
}
