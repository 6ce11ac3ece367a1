package rules

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// addDaemonSets gives a new node the pods that its DaemonSets will, but for those that a template was saved with.
// It takes away the cards whose plugin cannot run there.
func addDaemonSets(pool *fit.Pool, daemons []*inventory.Daemon) {
	node := &pool.Node
	node.Pool = pool
	saved := node.Pods
	for _, daemon := range daemons {
		isSaved := slices.ContainsFunc(saved, func(pod *fit.RunningPod) bool {
			return pod.Controller().Kind == inventory.DaemonSetKind.Name && pod.Controller().Name == daemon.Name
		})
		if daemon.Unreadable != "" {
			node.Unverified = daemon.NotRead(inventory.DaemonSetKind.Name)
		} else if !isSaved && daemon.Selects("", labelsForDaemon(node, daemon)) && daemon.Untolerated(node.Taints) == nil {
			node.Add(&daemon.Pod().RunningPod)
		}
	}
	for key := range node.Resources {
		if !fit.IsCardKey(key) {
			continue
		}
		if cause := pluginKeptOff(node, inventory.SuppliersAmong(daemons, key), key); cause != nil {
			node.Resources[key], node.LacksCards = fit.Supply{}, cause
		}
	}
}

// labelsForDaemon has the architecture, which a DaemonSet may well select and a node_pool seldom states.
func labelsForDaemon(node *fit.Node, daemon *inventory.Daemon) map[string]string {
	return labels.Merge(labels.Set{corev1.LabelArchStable: "amd64"}, node.LabelsFor(daemon.Selection()))
}

// pluginKeptOff says why none of a key's plugins can run on a node. It is nil where one can, or where the cluster shows none.
func pluginKeptOff(node *fit.Node, plugins []*inventory.Daemon, key string) reason.Cause {
	var first reason.Cause
	for _, plugin := range plugins {
		own := node.Labels
		if node.Pool != nil {
			joined := *node
			// A cloud or an agent puts these on a node once it has joined.
			isDiscovered := func(key string) bool { return cloudLabel.MatchString(key) || key == "accelerator" }
			joined.Pool = &fit.Pool{IsOpen: isDiscovered, Choose: node.Pool.Choose}
			own = joined.LabelsFor(plugin.Selection())
		}
		cause := reason.PluginKeptOff{Plugin: plugin.Ref(inventory.DaemonSetKind.Name), Node: node.Title(), Key: key}
		if !plugin.Selects(node.Name, own) {
			cause.Selector = reason.DescribeSelection(plugin.Selection())
		} else if cause.Taint = plugin.Untolerated(node.Taints); cause.Taint == nil {
			return nil
		}
		if first == nil || cause.Taint != nil {
			first = cause
		}
	}
	return first
}

// cardPlugins says why a node that the pod could use has none of its cards, where their plugin is the cause.
func cardPlugins(objects *inventory.Inventory) func(*fit.Pod, *fit.OnEachNode) {
	daemons := sync.OnceValue(objects.Daemons)
	return func(pod *fit.Pod, on *fit.OnEachNode) {
		cards := on.Cards()
		if cards == nil || len(objects.DaemonSets()) == 0 {
			return
		}
		pod.Note(fit.WithRefusal, reason.Later(func() reason.Cause {
			if on.OnNodes()[fit.IfHealthy] >= pod.Set.Count {
				return nil
			}
			return firstPluginFault(pod, on, inventory.SuppliersAmong(daemons(), cards.Key))
		}))
	}
}

// firstPluginFault looks at the nodes that are meant for cards: those that the pod picks, or that have a taint for it.
// If no node has the cards, any node may be, unless the pod has just had them on another.
func firstPluginFault(pod *fit.Pod, on *fit.OnEachNode, plugins []*inventory.Daemon) reason.Cause {
	cluster, cards := on.Cluster, on.Cards()
	bare := cluster.Where(func(node int) bool { return on.Filters[node].Eligible() && !cards.Exists(node) })
	picks := fit.RequirementsOf(pod.Selection()) != nil
	meant := bare.Where(func(node int) bool {
		return picks || cluster.Nodes[node].Taints != nil && on.Filters[node].Usable() || cluster.Nodes[node].LacksCards != nil
	})
	if len(meant) == 0 && len(cluster.Where(cards.Exists)) == 0 {
		meant = cluster.Where(func(node int) bool { return cluster.Nodes[node].LacksCards != nil })
		if !pod.Set.IsMadeAgain {
			meant = append(meant, bare...)
		}
	}
	for _, index := range meant {
		node := &cluster.Nodes[index]
		if node.Pool != nil && node.LacksCards != nil {
			return node.LacksCards
		}
		if cause := pluginKeptOff(node, plugins, cards.Key); node.Pool == nil && cause != nil {
			return cause
		}
	}
	return nil
}

// daemonSetsOfPools says where a count rests on pools whose DaemonSets were not seen.
func daemonSetsOfPools(objects *inventory.Inventory) func(*fit.Pod, *fit.OnEachNode) {
	missing := objects.Missing(inventory.DaemonSetKind)
	return func(pod *fit.Pod, on *fit.OnEachNode) {
		isDeclared := func(node int) bool { return !on.Cluster.Nodes[node].Pool.Template }
		if missing != nil && !objects.Planned && slices.ContainsFunc(on.GrowingPools(), isDeclared) {
			pod.Note(fit.Always, reason.DaemonSetsUnseen{Gap: missing})
			pod.Gaps = append(pod.Gaps, missing)
		}
	}
}
