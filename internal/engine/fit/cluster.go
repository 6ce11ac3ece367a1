// Package fit is the one engine that answers for specs, jobs and simulations of jobs. It does no I/O and counts in integers.
// Package rules has what a cluster applies to a pod, and package advice puts a result into words.
package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Snapshot is what a live cluster, a dump or a cloud reports about a cluster's nodes.
type Snapshot struct {
	Nodes []Node
	// CardsOnly marks a source that reports CPU, memory and cards with their model, and nothing else.
	CardsOnly bool
	Unlisted  Unlisted
	// UnplacedCards are in use, on nodes that the source does not name.
	UnplacedCards int64
	// CardKeys count cards, beside the keys that are known to.
	CardKeys []string
	// Caveats are sentences about what the source left out. They end every explanation.
	Caveats []string
	// UnreadPods is nil unless a live cluster refused its pods.
	UnreadPods *reason.Gap
}

// Unlisted sums the capacity of the nodes that a source counts but does not describe.
type Unlisted struct {
	Nodes int64
	// Totals holds spec.CPU, spec.Memory and AnyCard, where they are reported.
	Totals spec.Amounts
}

// AnyCard is the key of accelerators in Unlisted.Totals, which does not tell one kind from another.
const AnyCard = "cards"

// Cluster checks pods against a source. It is safe for concurrent use, and nothing may change its fields.
type Cluster struct {
	Name string
	// Snapshot has the real nodes by name, then one for each pool. A node is known by its index there.
	Snapshot
	rules Rules

	// Specs differ mostly in amounts, so these make a check a pass over a few flat slices.
	columns        lazy.Memo[string, column]
	filters        lazy.Memo[string, []NodeFilter]
	cards          lazy.Memo[struct{}, []int64]
	distinctTaints lazy.Memo[struct{}, []corev1.Taint]
	podIndexes     lazy.Memo[string, map[string][]podOnNode]
}

// NewCluster takes ownership of its arguments.
func NewCluster(name string, source Snapshot, rules Rules) *Cluster {
	source.Nodes = slices.SortedFunc(slices.Values(source.Nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	for i, pool := range rules.Pools {
		pool.Node.Pool = &rules.Pools[i]
		source.Nodes = append(source.Nodes, pool.Node)
	}
	return &Cluster{Name: name, Snapshot: source, rules: rules}
}

// AsNew is the cluster with every node as new.
func (c *Cluster) AsNew() *Cluster {
	source := c.Snapshot
	source.Nodes = make([]Node, len(c.Nodes))
	for i, node := range c.Nodes {
		source.Nodes[i] = node.AsNew()
	}
	return &Cluster{Name: c.Name, Snapshot: source, rules: c.rules}
}

// column is one resource on every node.
type column struct {
	supply []Supply
	// owners is nil where no allocator owns the resource on any node.
	owners []Allocator
	// distinct has each of them once.
	distinct []Allocator
}

func (c *Cluster) column(key string) column {
	return c.columns.Get(key, func() column {
		found := column{supply: make([]Supply, len(c.Nodes))}
		for i := range c.Nodes {
			node := &c.Nodes[i]
			found.supply[i] = node.Resources[key]
			if owner := slices.IndexFunc(c.rules.Allocators, func(a Allocator) bool { return a.Owns(node, key) }); owner >= 0 {
				if found.owners == nil {
					found.owners = make([]Allocator, len(c.Nodes))
				}
				found.owners[i] = c.rules.Allocators[owner]
				if !slices.Contains(found.distinct, found.owners[i]) {
					found.distinct = append(found.distinct, found.owners[i])
				}
			}
		}
		return found
	})
}

// Supply is what each node has of a resource.
func (c *Cluster) Supply(key string) []Supply { return c.column(key).supply }

// Where lists the nodes that keep accepts.
func (c *Cluster) Where(keep func(node int) bool) Nodes {
	var nodes Nodes
	for node := range c.Nodes {
		if keep(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Nodes is some of a cluster's nodes, by index.
type Nodes []int

// Where lists those that keep accepts.
func (n Nodes) Where(keep func(node int) bool) Nodes {
	return slices.DeleteFunc(slices.Clone(n), func(node int) bool { return !keep(node) })
}

// Preferring is Where, unless that would leave none.
func (n Nodes) Preferring(keep func(node int) bool) Nodes {
	if kept := n.Where(keep); len(kept) > 0 {
		return kept
	}
	return n
}

// Names lists the nodes' names.
func (c *Cluster) Names(nodes Nodes) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = c.Nodes[node].Title()
	}
	return names
}

// IndexOf finds a node that exists by its name.
func (c *Cluster) IndexOf(name string) (node int, isThere bool) {
	existing := c.Nodes[:len(c.Nodes)-len(c.rules.Pools)]
	return slices.BinarySearchFunc(existing, name, func(node Node, name string) int { return cmp.Compare(node.Name, name) })
}

// HasPools reports whether there may be more nodes than there are.
func (c *Cluster) HasPools() bool { return len(c.rules.Pools) > 0 }

// IsChosen is false for the machines that an autoscaler only could launch.
func (c *Cluster) IsChosen(node int) bool {
	return c.Nodes[node].Pool == nil || !c.Nodes[node].Pool.IsOneOfMany
}
