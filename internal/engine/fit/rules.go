package fit

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Rules is all that a cluster applies to a pod, beyond comparing it with each node's allocatable. The stages run in the order of the fields.
type Rules struct {
	// Admission changes or refuses the pod, in the order of the API server's plugins.
	Admission []Rule
	// Scheduling sees the pod as it was admitted. It restricts it to some nodes, ties it to other pods, charges it, or gives it a queue.
	Scheduling []Rule
	// Allocators count on each node. The first that owns a key there counts it.
	Allocators []Allocator
	Pools      []Pool
	// OnNodes sees how each node takes the pod.
	OnNodes []func(*Pod, *OnEachNode)
	// Reviews see all that the others have found.
	Reviews []Rule
}

// A Rule changes a pod, or records on it what it finds.
type Rule func(*Pod)

// A Restriction keeps a pod off some nodes, whatever its size and whatever else is placed.
type Restriction struct {
	// ID is equal only for restrictions that allow the same nodes.
	ID     string
	Allows func(*Node) bool
	// Cause is for the nodes that it does not allow.
	Cause func(nodes []string) reason.Cause
	// IsUnseen is set where the scheduler does not know of it. It may bind the pod to such a node, where the pod then fails.
	IsUnseen bool
	// Selects is what it asks of labels, if it goes by those.
	Selects spec.Selection
}

// Restrict adds a restriction.
func (p *Pod) Restrict(restriction Restriction) {
	p.Restrictions = append(p.Restrictions, &restriction)
}

// An Allocator hands out a resource by rules of its own, so that a node's allocatable does not give the count.
type Allocator interface {
	Owns(node *Node, key string) bool
	Count(node *Node, key string, pod *Pod) Allocation
	// Explain says why Count could not count on these nodes, or allowed no pod on them.
	Explain(nodes []*Node, key string, pod *Pod) reason.Cause
}

// A Divider is an Allocator that can reserve for pods of different sizes. It divides a node into bins, such as its cards.
type Divider interface {
	// Bins has the room in each, in Empty, Now or IfHealthy. It is nil where the node cannot be divided.
	Bins(node *Node, scenario Scenario) [][]int64
	// BinRequest is what a pod takes from them. It is nil where that is not known.
	BinRequest(node *Node, pod *Pod) *search.BinRequest
}

// An UnseenAllocator refuses pods that the scheduler has already bound, as the kubelet does over NUMA zones.
type UnseenAllocator interface{ IsUnseen() }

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

// WithinReach keeps a pod to the nodes that a claim's volume or devices are on, as the object by says.
func WithinReach(claim, by reason.Ref, allowed *corev1.NodeSelector) Restriction {
	selector := nodeaffinity.NewLazyErrorNodeSelector(allowed)
	return Restriction{
		ID:      claim.String() + reason.DescribeSelector(allowed),
		Selects: spec.Selection{NodeAffinity: allowed},
		Allows: func(node *Node) bool {
			labels := node.LabelsFor(spec.Selection{NodeAffinity: allowed})
			matches, _ := selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: labels}})
			return matches
		},
		Cause: func(nodes []string) reason.Cause {
			return reason.OutOfReach{Claim: claim, By: by, Allowed: allowed, Nodes: nodes}
		},
	}
}
