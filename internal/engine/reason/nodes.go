package reason

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// RunsWindows is nodes where a Linux job is bound, and then cannot start.
type RunsWindows struct{ Nodes []string }

func (c RunsWindows) Words(v Voice) Words {
	return v.found("%s %s Windows, where a Linux job cannot start.", wording.Few(c.Nodes), wording.Agree(len(c.Nodes), "runs", "run")).
		fix(v.selects(corev1.LabelOSStable, "linux") + " keeps pods off such nodes.")
}

// NamesANode is a pod with a nodeName.
type NamesANode struct{ Node string }

func (c NamesANode) Words(v Voice) Words {
	return v.found("The pod's nodeName keeps it to the node %s.", c.Node).fix("Correct it, or leave it to the scheduler.")
}

// OutOfReach is nodes that cannot reach the volume or the devices of a claim.
type OutOfReach struct {
	Claim, By Ref
	Allowed   *corev1.NodeSelector
	Nodes     []string
}

func (c OutOfReach) Words(v Voice) Words {
	return v.found("The %s can be used only on nodes with %s, as the %s says. That leaves out %s.", c.Claim, DescribeSelector(c.Allowed), c.By, wording.Few(c.Nodes)).
		fix("Use a claim that those nodes can reach, or add nodes where this one is.")
}

// DescribeSelector is "zone In a,b and sku Exists".
func DescribeSelector(selector *corev1.NodeSelector) string {
	var terms []string
	for _, term := range selector.NodeSelectorTerms {
		var parts []string
		for _, required := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			parts = append(
				parts,
				strings.TrimSpace(fmt.Sprintf("%s %s %s", required.Key, required.Operator, strings.Join(required.Values, ","))),
			)
		}
		terms = append(terms, strings.Join(parts, " and "))
	}
	return strings.Join(terms, "; or ")
}

// ClaimUnbound is a volume claim that has no volume, and whose class does not wait for a pod to make one.
type ClaimUnbound struct {
	Claim Ref
	// IsImmediate is set where the class makes volumes at once, wherever it likes.
	IsImmediate bool
}

func (c ClaimUnbound) Words(v Voice) Words {
	if c.IsImmediate {
		return v.found("The %s is not bound. Its class makes a volume with no regard to the pod, which waits until then.", c.Claim).
			fix("See `kubectl describe pvc`, or use a class with volumeBindingMode: WaitForFirstConsumer.")
	}
	return v.found("The %s is not bound, and no provisioner makes volumes for it. Whether an existing volume suits it was not checked.", c.Claim).
		fix("See `kubectl describe pvc`.")
}

// ClassAbsent is a claim that names a StorageClass which does not exist. Only a volume that was made by hand can serve it.
type ClassAbsent struct {
	Claim    Ref
	Class    string
	Existing []string
}

func (c ClassAbsent) Words(v Voice) Words {
	return v.found("The %s names the StorageClass %s, which does not exist. %s Whether an existing volume suits it was not checked.",
		c.Claim, c.Class, wording.Nearest(c.Class, c.Existing)).fix("Correct storageClassName, or create the class.")
}

// TopologyKeyAbsent is a label that none of the pod's nodes has.
type TopologyKeyAbsent struct {
	Key    string
	Labels []string
}

func (c TopologyKeyAbsent) Words(v Voice) Words {
	return v.found("No node that holds the pod has the label %s. %s", c.Key, wording.Nearest(c.Key, c.Labels)).
		fix("Correct topology_key, or label the nodes and pools.")
}

// BestDomain is the value of a label whose nodes hold most.
type BestDomain struct {
	Key, Value string
	Domains    int
	Held       int64
}

func (c BestDomain) Words(v Voice) Words {
	return v.found("The pods must share one value of %s. The best of %d is %s, whose usable nodes hold %s.", c.Key, c.Domains, c.Value, v.Pods(c.Held)).
		fix(v.Say("Lower {min_instances}, or add nodes there."))
}

// DaemonSetsUnseen is new nodes whose overhead is not known.
type DaemonSetsUnseen struct{ Gap *Gap }

func (c DaemonSetsUnseen) Words(v Voice) Words {
	return v.found("No DaemonSet overhead was counted on new nodes.").fix(c.Gap.String())
}

// MaxNodes is a pool's own bound.
type MaxNodes struct{ Most, Existing int64 }

func (c MaxNodes) Words(v Voice) Words {
	return v.found("Its max_nodes is %d, of which %d %s.", c.Most, c.Existing, wording.Agree(c.Existing, "exists", "exist"))
}

// NodePoolDisallows is a pool whose label its NodePool would not give a node. Gives is empty where a requirement rules it out.
type NodePoolDisallows struct {
	NodePool, Key, Value string
	Gives                map[string]string
}

func (c NodePoolDisallows) Words(v Voice) Words {
	if c.Gives != nil {
		return v.found("The NodePool %s gives its nodes the labels %s, and this pool has other values.", c.NodePool, labels.Set(c.Gives)).
			fix("Correct its labels.")
	}
	return v.found("The requirements of the NodePool %s do not allow %s=%s.", c.NodePool, c.Key, c.Value).fix("Add it to them.")
}

// NodePoolFixed is one with replicas.
type NodePoolFixed struct{ NodePool string }

func (c NodePoolFixed) Words(v Voice) Words {
	return v.found("The NodePool %s has a fixed number of replicas, so pods do not grow it.", c.NodePool)
}

// NodePoolLimit is the tightest of its limits.
type NodePoolLimit struct {
	NodePool, Key string
	Left, Cost    int64
}

func (c NodePoolLimit) Words(v Voice) Words {
	return v.found(
		"The limits of the NodePool %s leave %s of %s, and each new node takes %s.",
		c.NodePool,
		wording.Exactly(c.Key, max(c.Left, 0)),
		c.Key,
		wording.Exactly(c.Key, c.Cost),
	).fix(v.Say("For more nodes, raise spec.limits[%q].", c.Key))
}

// NotInInstanceType is a resource that Karpenter does not model.
type NotInInstanceType struct {
	Key   string
	Pools []string
}

func (c NotInInstanceType) Words(v Voice) Words {
	return v.found("Karpenter launches nodes by what their instance type lists, which leaves out %s as %s has it. "+
		"It may launch none for this pod, unless a NodeOverlay adds the key.", c.Key, wording.Few(c.Pools))
}

// NodePoolNotReady is one that Karpenter passes over.
type NodePoolNotReady struct{ NodePool, State string }

func (c NodePoolNotReady) Words(v Voice) Words {
	return v.found("Karpenter passes over the NodePool %s, which is %s.", c.NodePool, c.State).
		fix(v.Say("See `kubectl describe nodepool %s`.", c.NodePool))
}

// LabelUnknownToKarpenter is labels that a pod requires, and that no NodePool of some pools defines.
type LabelUnknownToKarpenter struct{ Labels, Pools []string }

func (c LabelUnknownToKarpenter) Words(v Voice) Words {
	return v.found("Karpenter launches no node of %s for a pod that requires %s: the NodePool does not define it, though a node gains it later.",
		wording.Few(c.Pools),
		wording.Listed(c.Labels)).
		fix("Add it to the labels of the NodePool's template, or select a label that Karpenter knows.")
}

// MemoryGuess is a pod above what Karpenter takes a machine to have, until it has seen one.
type MemoryGuess struct {
	Pool         string
	Asked, Guess int64
}

func (c MemoryGuess) Words(v Voice) Words {
	amounts := wording.Apart(spec.Memory, c.Asked, c.Guess)
	return v.found("The pod needs %s of memory. Until Karpenter has seen a node of %s, it guesses room for %s, and launches none for a larger pod.",
		amounts[0], c.Pool, amounts[1]).
		fix("Ask for less memory, or lower Karpenter's vmMemoryOverheadPercent.")
}

// Sized is how a platform's reserves were taken off a machine's advertised size.
type Sized struct {
	// IsOfTable is set where Pool is a machine type.
	IsOfTable         bool
	Pool, Platform    string
	Advertised, Taken spec.Amounts
	// Assumed has the keys that the machine's size does not settle.
	Assumed []string
}

func (c Sized) Words(v Voice) Words {
	var parts []string
	for _, key := range c.Taken.Keys() {
		parts = append(
			parts,
			fmt.Sprintf("%s of its %s of %s", wording.Roughly(key, c.Taken[key]), wording.Exactly(key, c.Advertised[key]), key),
		)
	}
	words := v.found("For the node_pool %s, %s were taken off for %s, with a margin. A real node may have a little more.",
		c.Pool, wording.Listed(parts), strings.ToUpper(c.Platform))
	if c.IsOfTable {
		platform := strings.ToUpper(c.Platform)
		return v.found(
			"No node of %s runs yet, so %s were taken off for what %s keeps, with a margin.",
			c.Pool,
			wording.Listed(parts),
			platform,
		)
	}
	if c.Assumed != nil {
		words.Finding += " Its capacity does not give " + wording.Listed(c.Assumed) + ", so the least was assumed."
	}
	return words.fix("Give the pool the allocatable of a real node to be sure.")
}

// LabelOpen is a label that a pod selects by, and that only a real node can show.
type LabelOpen struct{ Key string }

func (c LabelOpen) Words(v Voice) Words {
	return v.found("The pod goes by the label %s, and its value on a new node is not known.", c.Key).
		fix("Set that label on the pool, or check again once a node has joined.")
}

// PluginKeptOff is a node that has no cards, because the DaemonSet that supplies them cannot run there.
type PluginKeptOff struct {
	Plugin    Ref
	Node, Key string
	// Taint is nil where the node lacks what Selector asks for.
	Taint    *corev1.Taint
	Selector string
}

func (c PluginKeptOff) Words(v Voice) Words {
	if c.Taint != nil {
		return v.found("The %s supplies %s, and does not tolerate the taint %s of %s.", c.Plugin, c.Key, c.Taint.ToString(), c.Node).
			fix("Add that toleration to the DaemonSet.")
	}
	return v.found("The %s supplies %s, and does not run on %s: it needs %s.", c.Plugin, c.Key, c.Node, c.Selector).
		fix("If the node has cards, label it, or check the agent that should.")
}

// IsPluginFault reports whether a cause is that the DaemonSet which supplies some cards is kept off a node.
func IsPluginFault(cause Cause) bool {
	if later, isLater := cause.(Later); isLater {
		cause = later()
	}
	_, isFault := cause.(PluginKeptOff)
	return isFault
}

// DescribeSelection is all that a selection asks of labels.
func DescribeSelection(selection spec.Selection) string {
	var parts []string
	if len(selection.NodeSelector) > 0 {
		parts = append(parts, labels.FormatLabels(selection.NodeSelector))
	}
	if selection.NodeAffinity != nil {
		parts = append(parts, DescribeSelector(selection.NodeAffinity))
	}
	return wording.Listed(parts)
}
