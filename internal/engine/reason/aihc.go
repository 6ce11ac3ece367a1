package reason

import "github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"

// NotAnAIHCPool is aihc_queue on a Kubernetes cluster.
type NotAnAIHCPool struct{}

func (NotAnAIHCPool) Words(v Voice) Words {
	return v.found("aihc_queue was not checked: the cluster is not read as an AIHC pool.").
		fix("Use volcano_queue, or the pool's ID as the cluster.")
}

// PoolLacksKey is a resource that an AIHC pool does not report.
type PoolLacksKey struct{ Key string }

func (c PoolLacksKey) Words(v Voice) Words { return v.found("The pool does not report %s.", c.Key) }

// PoolLacksLabels is a selector on an AIHC pool. CardLabel is empty for the pod's own.
type PoolLacksLabels struct{ CardLabel string }

func (c PoolLacksLabels) Words(v Voice) Words {
	if c.CardLabel == "" {
		return v.found("The pool reports no labels to compare {node_selector} with.")
	}
	return v.found("The pool reports no labels to look for %s in.", c.CardLabel).fix("Set selector_values to the card model.")
}

// PoolLacksObjects is a setting that needs objects which an AIHC pool does not show.
type PoolLacksObjects struct{ Setting string }

func (c PoolLacksObjects) Words(v Voice) Words {
	return v.found("The pool reports nothing to check %s against.", c.Setting).
		fix("Give the provider a cluster block for it, with its kubeconfig.")
}

// QuotaUnstated is resources that an AIHC queue gives no amount for.
type QuotaUnstated struct {
	Object Ref
	Keys   []string
}

func (c QuotaUnstated) Words(v Voice) Words {
	return v.found(
		"The %s states no quota for %s. The vendor does not say whether that means none or no limit.",
		c.Object,
		wording.Listed(c.Keys),
	)
}

// BoundToNodes is an AIHC queue that has nodes of its own.
type BoundToNodes struct{ Object Ref }

func (c BoundToNodes) Words(v Voice) Words {
	return v.found("The %s is bound to some nodes, and the pods were counted on all of the pool's.", c.Object)
}

// BeyondDeserved is pods past what an AIHC queue deserves.
type BeyondDeserved struct{ Object Ref }

func (c BeyondDeserved) Words(v Voice) Words {
	return v.found("The pods need more than the %s deserves. The vendor does not say whether it may use more.", c.Object)
}

// NodeUnclear is something that AIHC reports of a node, or leaves out, and does not explain.
type NodeUnclear struct{ Fault string }

func (c NodeUnclear) Words(v Voice) Words { return v.found("The node %s.", c.Fault) }
