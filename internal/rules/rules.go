// Package rules is what a cluster applies to a pod on its way to a node. Each rule is one file or package,
// with its own reasons, and one line in a list here.
package rules

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/dra"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/kueue"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Settings is what the operator says about a cluster, because no object shows it.
type Settings struct {
	TolerateExtendedResources bool
	UnreportedKeys            []string
	PodOverhead               spec.Amounts
	// Templates is saved nodes, each of which stands for any number that an autoscaler can add.
	Templates []fit.Node
	NodePools []NodePool
}

// Kubernetes lists the rules of a Kubernetes cluster, whose nodes those are. Adjusters are in the order of admission.
func Kubernetes(objects *inventory.Inventory, nodes []fit.Node, settings Settings) fit.Rules {
	pools := newPools(objects, settings)
	devices, queues, quotas := dra.New(objects, nodes), kueue.New(objects), newQuotas(objects)
	return fit.Rules{
		Adjusters: []fit.Adjuster{
			namespace(objects),
			limitRanges(objects),
			priorityClass(objects),
			runtimeClass(objects),
			otherContainers,
			dryRun,
			extendedResourceToleration(settings.TolerateExtendedResources),
			podOverhead(settings.PodOverhead),
			modelWithoutLabel,
			skippedSteps(objects),
			queues.ChooseFlavors,
		},
		Allocators: []fit.Allocator{
			windows{},
			karpenterKeys{vgpu.HAMi()},
			vgpu.HAMi(),
			vgpu.Volcano(),
			unreadableSharing{},
			slicedCards{},
			sharesPerPod{},
			tpu{},
			neuron{},
			devices,
			&unreportedKeys{settings.UnreportedKeys},
		},
		Pools: pools,
		Limits: []fit.Limit{
			maxPerPod,
			devices.UnservedKeys,
			cardsOfOtherContainers(devices),
			daemonSetsOfPools(objects),
			quotas.onPods,
			quotas.onClaims(devices),
			quotas.onSharedCards,
			topology,
			queues.Limit,
			volcanoQueue(objects, pools),
			dryRunFailure,
		},
	}
}

// AIHC lists the rules of a pool of Baidu AIHC.
func AIHC(pool fit.Source, queues AIHCQueues) fit.Rules {
	return fit.Rules{
		Adjusters: []fit.Adjuster{
			cardsOnly(pool.Nodes),
		},
		Limits: []fit.Limit{
			maxPerPod,
			queues.limit,
		},
	}
}
