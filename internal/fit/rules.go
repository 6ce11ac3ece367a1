package fit

import (
	"cmp"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Rules is all that a cluster applies to a pod, beyond comparing it with each node's allocatable.
// A check runs the adjusters in order, counts on the nodes, and takes the tightest limit.
type Rules struct {
	Adjusters []Adjuster
	// Allocators are asked in order. The first that owns a key on a node counts it there.
	Allocators []Allocator
	Pools      []Pool
	Limits     []Limit
}

// An Adjuster changes the pod before the nodes see it, as an admission plugin does. It owns the request that it is given.
type Adjuster func(Request) (Request, []Verdict)

// An Allocator hands out a resource by rules of its own, so that a node's allocatable does not give the count.
type Allocator interface {
	Owns(node *Node, key string) bool
	Count(node *Node, key string, request *Request) Allocation
	// Explain says why Count could not count on these nodes, or allowed no pod on them.
	Explain(nodes []*Node, key string, request *Request) string
}

// A CardLister is an Allocator that knows more of a node's cards than their keys show.
type CardLister interface {
	// Cards returns a corrected copy of cards.
	Cards(node *Node, cards []Card) []Card
}

// Allocation is the number of pods that an allocator can serve on one node.
type Allocation struct {
	Empty, Now, IfHealthy int64
	// ByAllocatable leaves this request to the node's allocatable after all.
	ByAllocatable bool
	// Unverified makes the numbers upper bounds.
	Unverified bool
	// Misleading makes the whole result unverified, since the scheduler may send pods to this node first.
	Misleading bool
	// FailsAfterBinding marks a node that the scheduler may pick, and where the pod would then fail.
	FailsAfterBinding bool
	// Nearest is an amount of the key that the node would serve, where it serves no pod as it is.
	Nearest int64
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
	// Template is set for a saved node, and not for a node_pool.
	Template bool
	// MaxNew is how many can be added, or Unbounded.
	MaxNew int64
	// Budget may be shared with other pools. Each new node takes its Cost from it.
	Budget *Budget
	Cost   spec.Amounts
	// Bound says, in whole sentences, what sets MaxNew and Budget.
	Bound string
}

// Budget is what new nodes may have in all.
type Budget struct{ Left spec.Amounts }

// NewNodes is how many nodes the pool can add, given what is left of its budget.
func (p *Pool) NewNodes(left spec.Amounts) int64 {
	count := p.MaxNew
	for key, amount := range left {
		if p.Cost[key] > 0 {
			count = min(count, max(amount, 0)/p.Cost[key])
		}
	}
	return count
}

// MostNew is how many nodes the pool can add if no other pool grows.
func (p *Pool) MostNew() int64 { return p.NewNodes(cmp.Or(p.Budget, &Budget{}).Left) }

// A Limit caps the number of pods, whatever room the nodes have.
type Limit func(*Placement) []Verdict
