package rules

import (
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/machine"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// NodePool is a node_pool block.
type NodePool struct {
	Name                  string
	Labels                map[string]string
	Taints                []corev1.Taint
	Allocatable, Capacity spec.Amounts
	// Platform lets Allocatable be worked out from Capacity.
	Platform string
	// MaxNodes counts the nodes that exist. It can be fit.Unbounded.
	MaxNodes int64
}

const defaultPodSlots = 110

// newPools gives each declared pool, each template and each NodePool as the nodes that an autoscaler would add.
func newPools(objects *inventory.Inventory, settings Settings, autoscaler *karpenter) (pools []fit.Pool) {
	daemons := sync.OnceValue(objects.Daemons)
	for _, template := range settings.Templates {
		pool := fit.Pool{Node: template.AsNew(), Template: true, Noun: "template", MaxNew: fit.Unbounded, Cost: spec.Amounts{}}
		for key, supply := range template.Resources {
			pool.Cost[key] = supply.Capacity
		}
		pools = append(pools, pool)
	}
	for _, declared := range settings.NodePools {
		pools = append(pools, declared.pool(objects.Nodes.Items))
	}
	pools = append(pools, settings.Pools...)
	machines := sync.OnceValue(func() *Machines { return NewMachines(objects) })
	for _, launcher := range objects.NodePools.Items {
		isOfLauncher := func(pool fit.Pool) bool { return pool.Node.Labels[inventory.NodePoolLabel] == launcher.Name }
		isDeclared := slices.ContainsFunc(pools, isOfLauncher)
		if !isDeclared && launcher.Spec.Replicas == nil {
			pools = append(pools, autoscaler.poolsOf(launcher, machines())...)
		}
	}
	for i := range pools {
		node := &pools[i].Node
		node.Resources, node.Pods = maps.Clone(node.Resources), slices.Clip(node.Pods)

		node.Labels = labels.Merge(
			labels.Merge(labels.Set{corev1.LabelOSStable: string(corev1.Linux)}, node.Labels),
			labels.Set{corev1.LabelHostname: fit.NewHostname},
		)
		autoscaler.apply(&pools[i])
		addDaemonSets(&pools[i], daemons())
		if gap := objects.Refused(inventory.DaemonSetKind); gap != nil {
			node.Unverified = reason.NotRead{Object: reason.Ref{Kind: "DaemonSets of new nodes"}, Gap: gap}
		}
	}
	return pools
}

func (p NodePool) pool(nodes []*inventory.Node) fit.Pool {
	var size machine.Size
	if p.Platform != "" && len(p.Allocatable) == 0 {
		size = machine.SizeOf(p.Platform, p.Capacity)
		p.Allocatable = size.Safe
	}
	pool := fit.Pool{
		Node:   fit.Node{Name: p.Name, Labels: p.Labels, Taints: p.Taints, Resources: map[string]fit.Supply{}},
		MaxNew: p.MaxNodes,
		Cost:   p.Allocatable.Clone(),
	}
	var existing int64
	for _, node := range nodes {
		if len(p.Labels) > 0 && labels.SelectorFromSet(p.Labels).Matches(labels.Set(node.Labels)) {
			existing++
			if existing == 1 {
				capacity := spec.AmountsOf(node.Allocatable())
				maps.Copy(capacity, spec.AmountsOf(node.Status.Capacity))
				// A pool can have nodes of several sizes, and none has less than its allocatable.
				pool.Cost = pool.Cost.Plus(capacity.Minus(pool.Cost))
			}
			p.takeSharing(&pool.Node, node)
		}
	}
	maps.Copy(pool.Cost, p.Capacity)
	pool.Advertised = p.Capacity
	allocatable := spec.Amounts{spec.Pods: defaultPodSlots}
	maps.Copy(allocatable, p.Allocatable)
	for key, amount := range allocatable {
		supply := fit.Supply{Capacity: amount, Allocatable: amount, Room: amount, Free: amount, Margin: size.Margin[key]}
		if !spec.IsExtended(key) {
			supply.Capacity = max(amount, pool.Cost[key])
		}
		pool.Node.Resources[key] = supply
	}
	pool.Node = pool.Node.AsNew()
	if p.MaxNodes < fit.Unbounded {
		pool.MaxNew = max(p.MaxNodes-existing, 0)
		pool.Bound = reason.MaxNodes{Most: p.MaxNodes, Existing: existing}
	}
	if size.Safe != nil {
		pool.Sizing = reason.Sized{
			Pool:       p.Name,
			Platform:   p.Platform,
			Advertised: p.Capacity,
			Taken:      p.Capacity.Minus(size.Safe),
			Assumed:    size.Assumed,
		}
	}
	if size.IsTooSmall {
		pool.Node.Unverified = reason.Unsupported{
			Object:  reason.Ref{Kind: "node_pool", Name: p.Name},
			Setting: "a machine of less than 8Gi",
		}
	}
	return pool
}

// takeSharing makes a new node share its cards as a live node of its pool does, if the two report as many.
func (p NodePool) takeSharing(declared *fit.Node, live *inventory.Node) {
	reported := spec.AmountsOf(live.Allocatable())
	if slices.ContainsFunc(
		p.Allocatable.Keys(),
		func(key string) bool { return fit.IsCardKey(key) && reported[key] != p.Allocatable[key] },
	) {
		return
	}
	for label, value := range live.Labels {
		if strings.HasSuffix(label, "sharing-strategy") || label == gkeClientsLabel {
			declared.Labels = labels.Merge(labels.Set{label: value}, declared.Labels)
		}
	}
	if declared.Annotations == nil {
		declared.Annotations = live.Annotations
	}
}
