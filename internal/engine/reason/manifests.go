package reason

import (
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// UnknownKind is an object of a kind that may make pods, or bear on them.
type UnknownKind struct {
	Object     Ref
	APIVersion string
	// Name is the kind as --ignore takes it.
	Name string
}

func (c UnknownKind) Words(v Voice) Words {
	return v.found("The %s (%s) was not checked: this release does not know which pods that kind makes, or how it bears on them.", c.Object, c.APIVersion).
		fix("Declare the kind with --kinds. If it has no bearing, pass it over with --ignore " + c.Name + ".")
}

// UnknownVersion is an object of a known kind, in a version whose fields may differ.
type UnknownVersion struct {
	Object     Ref
	APIVersion string
	Known      []string
}

func (c UnknownVersion) Words(v Voice) Words {
	return v.found(
		"The %s was not checked: it is in %s, and its kind is declared only for %s.",
		c.Object,
		c.APIVersion,
		wording.Listed(c.Known),
	)
}

// UnknownField is one that Kubernetes would refuse or ignore, where it bears on placement.
type UnknownField struct{ Path, Meant string }

func (c UnknownField) Words(v Voice) Words {
	return v.found("The field %s is not one that Kubernetes knows there, so it was left out.", c.Path).
		fix(v.Say("Did you mean %s?", c.Meant))
}

// SpecLabelMisplaced is the spec's label on an object, and on none of its pod templates.
type SpecLabelMisplaced struct{ Object Ref }

func (c SpecLabelMisplaced) Words(v Voice) Words {
	return v.found("The label %s is on the %s itself, where it gives no pod a size.", spec.NameLabel, c.Object).
		fix("Move it to the pod template's labels.")
}

// DefinedTwice is an object whose name an earlier one of the manifests has too.
type DefinedTwice struct {
	Object  Ref
	Earlier Origin
}

func (c DefinedTwice) Words(v Voice) Words {
	return v.found("The %s is also at %s:%d. That one was not counted, since this one replaces it.", c.Object, c.Earlier.File, c.Earlier.Line).
		fix("If both are to run, rename one.")
}

// Gated is a template whose pods no scheduler sees until a gate is taken off.
type Gated struct{ Gate string }

func (c Gated) Words(v Voice) Words {
	return v.found("The scheduling gate %s holds each pod until something takes it off, and no object shows whether anything will.", c.Gate)
}

// SpecNotOffered is a template whose label names a spec that the cluster does not give.
type SpecNotOffered struct {
	Name    string
	Offered []string
}

func (c SpecNotOffered) Words(v Voice) Words {
	if c.Offered == nil {
		return v.found("The label %s names the spec %s, and there is no catalog to read it from, so its size was not counted.", spec.NameLabel, c.Name).
			fix("Give the catalog, with --catalog or the argument catalog.")
	}
	return v.found("The spec %s is not offered on this cluster, or is disabled. %s", c.Name, wording.Nearest(c.Name, c.Offered)).
		fix("Name one that is.")
}

// Invalid is an object that the API server or its operator would refuse.
type Invalid struct {
	Object Ref
	Fault  string
}

func (c Invalid) Words(v Voice) Words {
	return v.found("The %s would be refused: %s.", c.Object, c.Fault)
}

// MayGrow is an object that can run more pods than it starts with.
type MayGrow struct {
	Object  Ref
	Setting string
}

func (c MayGrow) Words(v Voice) Words {
	return v.found("Under %s, the %s may later run more pods than were counted.", c.Setting, c.Object)
}

// OperatorSetting is a queue that takes effect only if the job's operator is set up for it.
type OperatorSetting struct {
	Object       Ref
	Queue, Needs string
}

func (c OperatorSetting) Words(v Voice) Words {
	return v.found("The queue %s of the %s was counted. It takes effect only with %s.", c.Queue, c.Object, c.Needs)
}

// PartlyRead is an object of which a declaration says that its pods are only a lower bound.
type PartlyRead struct {
	Object  Ref
	Because string
}

func (c PartlyRead) Words(v Voice) Words {
	return v.found("The %s was not fully checked: %s.", c.Object, strings.TrimSuffix(c.Because, "."))
}

// NotAsDeclared is an object on which an expression of its kind's declaration has failed.
type NotAsDeclared struct {
	Object Ref
	Fault  string
}

func (c NotAsDeclared) Words(v Voice) Words {
	return v.found("The %s was not fully checked, since it is not as its kind is declared, at %s.", c.Object, c.Fault).
		fix("Give it that field, or mend the declaration.")
}
