// Package rules is what a cluster applies to a pod on its way to a node. Each rule is one file or package,
// with its own reasons, and one line in a list here.
package rules

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Settings is what the operator says about a cluster, because no object shows it.
type Settings struct {
	TolerateExtendedResources bool
	UnreportedKeys            []string
	PodOverhead               spec.Amounts
	// Templates each stand for any number of nodes that an autoscaler can add.
	Templates []fit.Node
}

// Kubernetes lists the rules of a Kubernetes cluster. Adjusters are in the order of admission.
func Kubernetes(objects *inventory.Inventory, settings Settings) fit.Rules {
	return fit.Rules{
		Adjusters: []fit.Adjuster{
			extendedResourceToleration(settings.TolerateExtendedResources),
			podOverhead(settings.PodOverhead),
			unreportedKeys(settings.UnreportedKeys),
			modelWithoutLabel,
		},
		Allocators: []fit.Allocator{
			newDynamicResources(objects.DeviceClasses.Items),
		},
		Pools: nodeTemplates(settings.Templates),
		Limits: []fit.Limit{
			maxPerPod,
		},
	}
}

// AIHC lists the rules of a pool of Baidu AIHC.
func AIHC(pool fit.Source) fit.Rules {
	return fit.Rules{
		Adjusters: []fit.Adjuster{
			cardsOnly(pool.Nodes),
		},
		Limits: []fit.Limit{
			maxPerPod,
		},
	}
}
