// Package fit decides how many pods of a spec a cluster's nodes can hold, and says why.
// It does no I/O, and counts in integers.
package fit

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Supply is what one node has of one resource. Room and Free are negative on an overcommitted node.
type Supply struct {
	Capacity    int64
	Allocatable int64
	// Room is Allocatable less what always runs on the node.
	Room int64
	// Free is Allocatable less all that runs on the node now.
	Free int64
}

// Node is one machine.
type Node struct {
	Name      string
	Labels    map[string]string
	Taints    []corev1.Taint
	NotReady  bool
	Cordoned  bool
	Resources map[string]Supply
	// CardModel stands in for labels in an inventory that is CardsOnly.
	CardModel string

	template bool
}

// Inventory is what a source reports about a cluster.
type Inventory struct {
	Nodes []Node
	// CardsOnly marks a source that reports CPU, memory and cards with their model, and nothing else.
	CardsOnly bool
	Unlisted  Unlisted
	// UnplacedCards are in use, on nodes that the source does not name.
	UnplacedCards int64
	// DynamicKeys can be served through DRA on a node that does not report them.
	DynamicKeys []string
	// Caveats are sentences about what the source left out. They end every explanation.
	Caveats []string
	// Incomplete is set where the source refused something that it has, so a pass deserves a warning.
	Incomplete bool
}

// Unlisted sums the capacity of the nodes that a source counts but does not describe.
type Unlisted struct {
	Nodes int64
	// Totals holds spec.CPU, spec.Memory and AnyCard, where they are reported.
	Totals spec.Amounts
}

// AnyCard is the key of accelerators in Unlisted.Totals, which does not tell one kind from another.
const AnyCard = "cards"

// Options is what the operator says about a cluster.
type Options struct {
	TolerateExtendedResources bool
	UnreportedKeys            []string
	PodOverhead               spec.Amounts
	// Templates each stand for any number of nodes that an autoscaler can add.
	Templates []Node
}

// Cluster checks specs against an inventory. It is safe for concurrent use.
type Cluster struct {
	name      string
	inventory Inventory
	options   Options
	// nodes holds the real nodes by name, then the templates. Columns and barriers share its indexes.
	nodes []Node

	// Specs differ mostly in amounts, so these make a check a pass over a few flat slices.
	columns  memo[[]Supply]
	barriers memo[[]barrier]
}

// NewCluster takes ownership of the inventory.
func NewCluster(name string, inventory Inventory, options Options) *Cluster {
	nodes := slices.SortedFunc(slices.Values(inventory.Nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, template := range options.Templates {
		template.template = true
		nodes = append(nodes, asNewNode(template))
	}
	return &Cluster{name: name, inventory: inventory, options: options, nodes: nodes}
}

// asNewNode drops what passes with a repair: a drain, an outage, a sick card.
func asNewNode(node Node) Node {
	node.NotReady, node.Cordoned = false, false
	node.Taints = slices.DeleteFunc(slices.Clone(node.Taints), func(taint corev1.Taint) bool { return passingTaints[taint.Key] != "" })
	node.Resources = maps.Clone(node.Resources)
	for key, supply := range node.Resources {
		if sick := supply.Capacity - supply.Allocatable; sick > 0 && spec.IsExtended(key) {
			node.Resources[key] = Supply{Capacity: supply.Capacity, Allocatable: supply.Capacity, Room: supply.Room + sick, Free: supply.Free + sick}
		}
	}
	return node
}

func (c *Cluster) column(key string) []Supply {
	return c.columns.get(key, func() []Supply {
		column := make([]Supply, len(c.nodes))
		for i := range c.nodes {
			column[i] = c.nodes[i].Resources[key]
		}
		return column
	})
}

// has reports whether any node has some of key, healthy or not.
func (c *Cluster) has(key string) bool {
	return slices.ContainsFunc(c.column(key), Supply.exists)
}

func (s Supply) exists() bool { return s.Capacity > 0 || s.Allocatable > 0 }

type memo[T any] struct {
	mutex  sync.Mutex
	values map[string]T
}

func (m *memo[T]) get(key string, compute func() T) T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	value, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[string]T{}
		}
		value = compute()
		m.values[key] = value
	}
	return value
}
