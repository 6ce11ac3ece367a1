package reason

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// UnknownUntilApply is attributes of a planned resource.
type UnknownUntilApply struct{ Attributes []string }

func (c UnknownUntilApply) Words(v Voice) Words {
	return v.found("It was not checked: the plan does not show %s.", wording.Few(c.Attributes)).
		fix("Apply what that depends on first, with terraform's -target, and plan again.")
}

// Redacted is fields of an object in a Helm release.
type Redacted struct {
	Object Ref
	Fields []string
}

func (c Redacted) Words(v Voice) Words {
	return v.found("The %s was not checked: Helm's provider has redacted %s.", c.Object, wording.Few(c.Fields)).
		fix("Keep that value out of set_sensitive, or check the rendered chart and ignore the release.")
}

// ResourceUnread is a changed resource whose effect is not known.
type ResourceUnread struct{ Why, Address string }

func (c ResourceUnread) Words(v Voice) Words {
	fix := "Once you have checked it in another way, pass it over with --ignore '" + c.Address + "'."
	return v.found("It was not checked: %s.", c.Why).fix(fix)
}

// PoolHasNoNodes is a pool that should have some.
type PoolHasNoNodes struct{ Label, Name string }

func (c PoolHasNoNodes) Words(v Voice) Words {
	return v.found("It was not checked: no node has the label %s=%s, so the plan may be another cluster's.", c.Label, c.Name).
		fix("Check --context or --snapshot.")
}

// MachinesUnknown is a pool whose new nodes could have any size.
type MachinesUnknown struct {
	Of Ref
	// Types is empty where the pool does not name them. Sharing is set where only their cards are not known.
	Types   []string
	Sharing string
}

func (c MachinesUnknown) Words(v Voice) Words {
	words := v.found("The %s may add machines of types that are not in the table, and that no node has.", c.Of)
	switch types := wording.Few(c.Types); {
	case c.Sharing != "":
		words = v.found("The %s divides the cards of its %s (%s), and no node shows what that gives.", c.Of, types, c.Sharing)
	case types != "":
		words = v.found("The %s has the machine type %s, of which neither the table nor a node gives the size.", c.Of, types)
	}
	return words.fix("Check again once such a node has joined.")
}

// Outage is pods that have nowhere to run between the deletion of a pool and its new nodes.
type Outage struct{ Workloads []string }

func (c Outage) Words(v Voice) Words {
	return v.found("The pool is deleted before it is made again. Until its new nodes are ready, pods of %s are down.", wording.Few(c.Workloads)).
		fix("Give the new pool another name, and set create_before_destroy.")
}
