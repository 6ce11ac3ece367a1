package rules

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
)

// nodeTemplates lets each saved node stand for any number of new ones.
func nodeTemplates(templates []fit.Node) []fit.Pool {
	pools := make([]fit.Pool, len(templates))
	for i, template := range templates {
		pools[i] = fit.Pool{Node: withNewHostname(template.AsNew()), MaxNew: fit.Unbounded}
	}
	return pools
}

// withNewHostname gives a node that is not there yet a hostname that no selector can name.
func withNewHostname(node fit.Node) fit.Node {
	node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelHostname: fit.NewHostname})
	return node
}
