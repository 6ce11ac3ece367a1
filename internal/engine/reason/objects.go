package reason

import (
	"cmp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Gap is kinds of object that a source did not give.
type Gap struct {
	Kinds []string
	Why   GapCause
	// Role is the one that may list them.
	Role string
}

// GapCause is why a source lacks a kind.
type GapCause int

// The causes of a gap.
const (
	NotSaved GapCause = iota
	OnlyPlanned
	Forbidden
	// ReadFailed may pass next time.
	ReadFailed
)

// String is empty for no gap.
func (g *Gap) String() string {
	if g == nil {
		return ""
	}
	switch kinds := wording.Listed(g.Kinds); g.Why {
	case ReadFailed:
		return "The API server failed to list " + kinds + ". Try again when it and its webhooks are healthy."
	case Forbidden:
		return "The credentials may not list " + kinds + ". Grant them the " + g.Role + " role."
	case OnlyPlanned:
		return "The cluster is only planned, so it has no " + kinds + " to read."
	default:
		return "The saved file has no " + kinds + ". Save a new one with `kubectl aiinfra snapshot`."
	}
}

// NotRead is an object that the check needs, of a kind that the source did not give. With no name, it is all of that kind.
type NotRead struct {
	Object Ref
	Gap    *Gap
}

func (c NotRead) Words(v Voice) Words {
	if c.Object.Name == "" {
		return v.found("The %s were not checked.", c.Object.Kind).fix(c.Gap.String())
	}
	return v.found("The %s was not checked.", c.Object).fix(c.Gap.String())
}

// Unreadable is an object that does not parse.
type Unreadable struct {
	Object Ref
	Fault  string
}

func (c Unreadable) Words(v Voice) Words {
	return v.found("The %s was not checked, because it cannot be read: %s.", c.Object, c.Fault)
}

// NotFound is an object that is named, and does not exist.
type NotFound struct {
	Object   Ref
	Existing []string
	// NamedBy is zero where the pod itself names it.
	NamedBy Ref
}

// namingFields has the field by which a pod names each kind.
var namingFields = map[string]string{
	"namespace": "{namespaces}", "PriorityClass": "{priority_class}", "RuntimeClass": "{runtime_class}", "LocalQueue": "{kueue_queue}",
	"Volcano queue": "{volcano_queue}", "KAI queue": "{kai_queue}", "AIHC queue": "aihc_queue", "PersistentVolumeClaim": "claimName",
}

func (c NotFound) Words(v Voice) Words {
	nearest := wording.Nearest(c.Object.Name, c.Existing)
	if c.NamedBy != (Ref{}) {
		return v.found("The %s names the %s, which does not exist. %s", c.NamedBy, c.Object, nearest).
			fix("Create it, or correct that name.")
	}
	return v.found("There is no %s. %s", c.Object, nearest).
		fix(v.Say("Correct " + cmp.Or(namingFields[c.Object.Kind], "the name") + ", or create it."))
}

// BeingDeleted is an object that takes no new pod.
type BeingDeleted struct{ Object Ref }

func (c BeingDeleted) Words(v Voice) Words {
	return v.found("The %s is being deleted, and takes no new pod.", c.Object).fix("Use another.")
}

// Unsupported is a setting whose effect this release does not work out.
type Unsupported struct {
	Object  Ref
	Setting string
}

func (c Unsupported) Words(v Voice) Words {
	return v.found("The %s was not fully checked: it has %s, whose effect this release does not work out.", c.Object, c.Setting)
}

// Reported is the cluster's own words about an object.
type Reported struct {
	Object          Ref
	Reason, Message string
}

func (c Reported) Words(v Voice) Words {
	words := strings.Trim(c.Reason+": "+strings.Join(strings.Fields(c.Message), " "), ": ")
	return v.found("The cluster says of the %s: %.1000s", c.Object, strings.TrimSuffix(words, ".")+".")
}
