package rules

import "github.com/aiinfra/terraform-provider-aiinfra/internal/fit"

// nodeTemplates lets each saved node stand for any number of new ones.
func nodeTemplates(templates []fit.Node) []fit.Pool {
	pools := make([]fit.Pool, len(templates))
	for i, template := range templates {
		pools[i] = fit.Pool{Node: template.AsNew(), MaxNew: fit.Unbounded}
	}
	return pools
}
