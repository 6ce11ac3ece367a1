package reason

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// ClaimTooLarge is more devices than one claim holds.
type ClaimTooLarge struct {
	Key         string
	Asked, Most int64
}

func (c ClaimTooLarge) Words(v Voice) Words {
	return v.found("The pod asks for %d of %s, which DRA serves, and one claim holds at most %d devices.", c.Asked, c.Key, c.Most)
}

// DevicesUnseen is nodes whose ResourceSlices the source does not show.
type DevicesUnseen struct {
	Key        string
	Nodes      int
	Gap        *Gap
	Unreadable Several
}

func (c DevicesUnseen) Words(v Voice) Words {
	return v.found("A DRA DeviceClass serves %s on nodes that do not report it (%d here), and its devices were not counted.", c.Key, c.Nodes).
		fix(wording.Sentences(c.Gap.String(), c.Unreadable.Words(v).String()))
}

// Served is a key that a DeviceClass serves on some nodes.
type Served struct {
	Class, Key string
	Nodes      []string
}

func (s Served) String() string {
	return fmt.Sprintf("The DeviceClass %s serves %s on %s", s.Class, s.Key, wording.Few(s.Nodes))
}

// DevicesNotCounted has one of four causes.
type DevicesNotCounted struct {
	Served
	SelectorFault, SearchFault error
	// Rival is another of the pod's keys that the same devices serve. With none of the three, several nodes reach the devices.
	Rival string
}

func (c DevicesNotCounted) Words(v Voice) Words {
	switch {
	case c.SelectorFault != nil:
		return v.found("%s, and its selector fails: %v.", c.Served, c.SelectorFault)
	case c.SearchFault != nil:
		return v.found("%s, and its devices were not counted: %v.", c.Served, c.SearchFault)
	case c.Rival != "":
		return v.found("%s, with the same devices as %s. The two were counted apart.", c.Served, c.Rival)
	}
	return v.found("%s, with devices that several nodes can reach. They were counted on each, so the sum is an upper bound.", c.Served)
}

// DevicesTooFew is the node that has most.
type DevicesTooFew struct {
	Served
	Node                         string
	Asked                        int64
	Devices, Tainted, Incomplete int
}

func (c DevicesTooFew) Words(v Voice) Words {
	words := v.found(
		"%s. The pod needs %d on one node, and the most is %s, on %s.",
		c.Served,
		c.Asked,
		wording.Counted(c.Devices, "device"),
		c.Node,
	)
	if c.Tainted > 0 {
		words.Finding += fmt.Sprintf(" Device taints keep pods off %d of them.", c.Tainted)
	}
	if c.Incomplete > 0 {
		words.Fix = "Their pool lacks some of its ResourceSlices, so the scheduler skips it; check the driver."
	}
	if int64(c.Devices-c.Tainted-c.Incomplete) >= c.Asked {
		words.Finding += " Their shared counters, or pods that always run, leave too few."
	}
	return words.assuming(v, AssumesNewestDRA)
}

// ClaimsUnseen is a source with no ResourceClaims.
type ClaimsUnseen struct{ Gap *Gap }

func (c ClaimsUnseen) Words(v Voice) Words {
	return v.found("What is available now leaves out devices that pods claim by name.").fix(c.Gap.String())
}

// ClassSelectsNothing is a DeviceClass with no device on any node.
type ClassSelectsNothing struct{ Class, Key string }

func (c ClassSelectsNothing) Words(v Voice) Words {
	return v.found("The DeviceClass %s serves %s, and no node has a device that it selects.", c.Class, c.Key).
		fix("Check its selectors, and that its DRA driver runs.")
}

// KeyNotMapped is a key that no node has, where a DRA driver publishes what was probably meant.
type KeyNotMapped struct {
	Key string
	// Class is empty where the Driver's devices have none. MappedAs is the key that the class maps, and ClassKey the one that any class has.
	Class, MappedAs, ClassKey, Driver string
}

func (c KeyNotMapped) Words(v Voice) Words {
	switch {
	case c.Class == "":
		return v.found("No node has %s. The DRA driver %s publishes devices, and no DeviceClass selects them.", c.Key, c.Driver).
			fix(v.Say("Create a DeviceClass for them, with %s as its spec.extendedResourceName.", c.Key))
	case c.MappedAs != "":
		return v.found("No node has %s.", c.Key).
			fix(v.Say("The DeviceClass %s serves its devices as %s; ask for that key.", c.Class, c.MappedAs))
	}
	return v.found("No node has %s. A DRA driver serves devices of the DeviceClass %s, which maps no key.", c.Key, c.Class).
		fix(v.Say("Set its spec.extendedResourceName to %s, or ask for %s.", c.Key, c.ClassKey))
}
