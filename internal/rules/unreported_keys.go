package rules

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
)

// unreportedKeys leaves to another scheduler the keys that the operator says it handles.
func unreportedKeys(keys []string) fit.Adjuster {
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		for _, key := range fit.CardsFirst(request.Total(), request.CardKey) {
			if slices.Contains(keys, key) {
				request.Uncounted = append(request.Uncounted, key)
				verdicts = append(verdicts, fit.NotChecked("%s is in the cluster's unreported_keys, so another scheduler decides on it.", key))
			}
		}
		return request, verdicts
	}
}
