// Package rules is what a cluster applies to a pod on its way to a node. Each rule is one file or package,
// and one line in a list here. It filters, reserves or charges; package fit adds up, and package reason has the words.
package rules

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/dra"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/kueue"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/numa"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Settings is what the operator says about a cluster, because no object shows it.
type Settings struct {
	// TolerateExtendedResources is nil where the nodes are to show it.
	TolerateExtendedResources *bool
	UnreportedKeys            []string
	PodOverhead               spec.Amounts
	// CardKeys count cards, beside the keys that are known to.
	CardKeys []string
	// Templates is saved nodes, each of which stands for any number that an autoscaler can add.
	Templates []fit.Node
	NodePools []NodePool
	// Pools are those of a plan.
	Pools []fit.Pool

	// Findings hold for every pod, and Caveats end every explanation.
	Findings fit.Findings
	Caveats  []string
}

// NewCluster is a Kubernetes cluster with its rules.
func NewCluster(name string, objects *inventory.Inventory, settings Settings) *fit.Cluster {
	source := objects.ForEngine()
	source.CardKeys = settings.CardKeys
	source.Caveats = slices.Concat(settings.Caveats, source.Caveats)
	return fit.NewCluster(name, source, Kubernetes(objects, source.Nodes, settings))
}

// Kubernetes lists the rules of a Kubernetes cluster, whose nodes those are.
func Kubernetes(objects *inventory.Inventory, nodes []fit.Node, settings Settings) fit.Rules {
	autoscaler := newKarpenter(objects)
	pools := newPools(objects, settings, autoscaler)
	devices, quotas := dra.New(objects, nodes), newQuotas(objects)
	hami, zones := vgpu.HAMi(), numa.New(objects, nodes)
	return fit.Rules{
		Admission: []fit.Rule{
			namespace(objects),
			limitRanges(objects),
			serviceAccount(objects),
			podSecurity(objects),
			priorityClass(objects),
			runtimeClass(objects),
			extendedResourceToleration(ptr.Deref(settings.TolerateExtendedResources, isManaged(objects, settings))),
			hamiWebhook(objects, nodes),
			dryRun,
			podOverhead(settings.PodOverhead),
			devices.Claim,
		},
		Scheduling: []fit.Rule{
			modelWithoutLabel,
			maxPerPod,
			skippedSteps(objects),
			unmodelledRules,
			unreadKinds(objects),
			func(pod *fit.Pod) { pod.Include(settings.Findings) },
			quotas.chargePod,
			nodeName,
			onePerNode,
			notOn,
			windows(nodes, pools),
			hamiNodes(nodes),
			autoscaler.knownLabels,
			hostPorts(objects),
			podAffinity(objects, nodes, pools),
			topologySpread(objects),
			volumes(objects),
			kueue.New(objects).Enqueue,
			newVolcano(objects, pools).charge,
			newKAI(objects).charge,
		},
		Allocators: []fit.Allocator{
			karpenterKeys{hami},
			autoscaler,
			hami,
			vgpu.Volcano(),
			unreadableSharing{},
			partsOfCards{},
			sharesPerPod{},
			tpu{},
			neuron{},
			zones,
			devices,
			&unreportedKeys{settings.UnreportedKeys},
		},
		Pools: pools,
		OnNodes: []func(*fit.Pod, *fit.OnEachNode){
			devices.UnservedKeys,
			cardsOfOtherContainers(devices, zones),
			daemonSetsOfPools(objects),
			cardPlugins(objects),
			quotas.chargeClaims(devices),
			quotas.chargeSharedCards(hami),
		},
		Reviews: []fit.Rule{
			dryRunFailure,
		},
	}
}

// AIHC lists the rules of a pool of Baidu AIHC.
func AIHC(pool fit.Snapshot, queues AIHCQueues) fit.Rules {
	return fit.Rules{
		Admission:  []fit.Rule{cardsOnly(pool.Nodes)},
		Scheduling: []fit.Rule{maxPerPod},
		OnNodes:    []func(*fit.Pod, *fit.OnEachNode){queues.charge},
	}
}
