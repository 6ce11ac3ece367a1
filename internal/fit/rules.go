package fit

import "github.com/aiinfra/terraform-provider-aiinfra/internal/spec"

// Rules is all that a cluster applies to a pod, beyond comparing it with each node's allocatable.
// A check runs the adjusters in order, counts on the nodes, and takes the tightest limit.
type Rules struct {
	Adjusters []Adjuster
	// Allocators are asked in order. The first that owns a key on a node counts it there.
	Allocators []Allocator
	Pools      []Pool
	Limits     []Limit
}

// Request is one pod on its way to a node.
type Request struct {
	spec.Demand
	MinInstances int64
	// Overhead is what the pod takes from its node beyond its own requests.
	Overhead spec.Amounts
	// Uncounted has the keys that are not compared with the nodes.
	Uncounted []string
}

// Total is all that the pod takes from its node.
func (r Request) Total() spec.Amounts { return r.Requests.Plus(r.Overhead) }

// An Adjuster changes the pod before the nodes see it, as an admission plugin does. It owns the request that it is given.
type Adjuster func(Request) (Request, []Verdict)

// An Allocator hands out a resource by rules of its own, so that a node's allocatable does not give the count.
type Allocator interface {
	Owns(node *Node, key string) bool
	Count(node *Node, key string, request Request) Allocation
	// Explain says why Count could not count on these nodes, or allowed no pod on them.
	Explain(nodes []*Node, key string, request Request) string
}

// Allocation is the number of pods that an allocator can serve on one node.
type Allocation struct {
	Empty, Now, IfHealthy int64
	// Unverified makes the numbers upper bounds.
	Unverified bool
}

// NotCounted is the allocation on a node whose devices cannot be counted.
func NotCounted() Allocation {
	return Allocation{Empty: Unbounded, Now: Unbounded, IfHealthy: Unbounded, Unverified: true}
}

// NewHostname is the hostname label of a node that is not there yet. It is no valid label value.
const NewHostname = "(a new node)"

// A Pool stands for nodes that are not there yet.
type Pool struct {
	// Node is what each of them will look like.
	Node Node
	// MaxNew is how many can be added, or Unbounded.
	MaxNew int64
}

// A Limit caps the number of pods, whatever room the nodes have.
type Limit func(*Placement) []Verdict
