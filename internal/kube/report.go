// Package kube is all that the provider knows of Kubernetes: reading nodes from a live cluster or a dump,
// publishing specs, the admission policies and the test job.
package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// deviceClassKeyPrefix and the name of any DeviceClass make a key that DRA serves.
const deviceClassKeyPrefix = "deviceclass.resource.kubernetes.io/"

// Report is a cluster's nodes and what runs on them, read live or from a dump.
type Report struct {
	objects
	header snapshotHeader
	saved  bool
}

// Inventory is the report as the fit check takes it.
func (r *Report) Inventory() fit.Inventory {
	inventory := fit.Inventory{Nodes: r.Nodes(), Caveats: r.caveats(), Incomplete: slices.Contains(r.header.Denied, pods.plural)}
	for _, class := range r.deviceClasses {
		inventory.DynamicKeys = append(inventory.DynamicKeys, deviceClassKeyPrefix+class.Metadata.Name)
		if key := class.Spec.ExtendedResourceName; key != "" {
			inventory.DynamicKeys = append(inventory.DynamicKeys, key)
		}
	}
	return inventory
}

func (r *Report) caveats() []string {
	var caveats []string
	switch {
	case slices.Contains(r.header.Denied, pods.plural):
		caveats = append(caveats, "The credentials may not list pods, so DaemonSet overhead and running jobs were not counted. "+
			"Grant the aiinfra-reader role to count them.")
	case !r.sawPods:
		caveats = append(caveats, "The dump has no pods, so DaemonSet overhead and running jobs were not counted. "+
			"`terraform-provider-aiinfra snapshot` saves them.")
	case r.saved && r.header.TakenAt.IsZero() && !slices.ContainsFunc(r.pods, func(p pod) bool { return p.permanent }):
		caveats = append(caveats, "The dump has no DaemonSet pods. If it was saved without -A, their overhead was not counted.")
	}
	if slices.Contains(r.header.Denied, deviceClasses.plural) {
		caveats = append(caveats, "The credentials may not list DeviceClasses, so devices that only DRA serves were not seen.")
	}
	if r.saved && !r.header.TakenAt.IsZero() {
		caveats = append(caveats, "These figures are from a snapshot taken at "+r.header.TakenAt.Format(time.RFC3339)+".")
	}
	return caveats
}

// Nodes gives each node with what its pods leave of it.
func (r *Report) Nodes() []fit.Node {
	nodes := make([]fit.Node, len(r.nodes))
	byName := make(map[string]*fit.Node, len(nodes))
	for i, node := range r.nodes {
		nodes[i] = node.asNode()
		byName[nodes[i].Name] = &nodes[i]
	}
	for _, pod := range r.pods {
		if node := byName[pod.node]; node != nil {
			take(node, request{spec.Pods, 1}, pod.permanent)
			for _, request := range pod.requests {
				take(node, request, pod.permanent)
			}
		}
	}
	return nodes
}

func take(node *fit.Node, taken request, permanent bool) {
	supply := node.Resources[taken.key]
	supply.Free = max(supply.Free-taken.amount, -spec.MaxAmount)
	if permanent {
		supply.Room = max(supply.Room-taken.amount, -spec.MaxAmount)
	}
	node.Resources[taken.key] = supply
}

// allocatable defaults to capacity, as in the API server.
func (i *item) allocatable() resourceList {
	if i.Status.Allocatable == nil {
		return i.Status.Capacity
	}
	return i.Status.Allocatable
}

// notReady is false for a node with no Ready condition, such as a template written by hand.
func (i *item) notReady() bool {
	return slices.ContainsFunc(i.Status.Conditions, func(c condition) bool {
		return c.Type == string(corev1.NodeReady) && c.Status != corev1.ConditionTrue
	})
}

func (i *item) asNode() fit.Node {
	node := fit.Node{
		Name: i.Metadata.Name, Labels: i.Metadata.Labels, NotReady: i.notReady(), Cordoned: i.Spec.Unschedulable,
		Resources: make(map[string]fit.Supply, len(i.Status.Capacity)),
	}
	for _, t := range i.Spec.Taints {
		node.Taints = append(node.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	for key, capacity := range i.Status.Capacity {
		node.Resources[key] = fit.Supply{Capacity: spec.AmountOf(key, capacity.value)}
	}
	for key, allocatable := range i.allocatable() {
		amount := spec.AmountOf(key, allocatable.value)
		node.Resources[key] = fit.Supply{Capacity: max(node.Resources[key].Capacity, amount), Allocatable: amount, Room: amount, Free: amount}
	}
	return node
}
