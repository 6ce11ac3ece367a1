package inventory

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Index finds the objects of one kind for the pods that refer to them.
type Index[T indexed] struct {
	byID map[string]T
	list *List[T]
	// Missing is nil where the source gave the kind.
	Missing *reason.Gap
}

// IndexOf takes a kind and the inventory's list of it.
func IndexOf[T indexed](objects *Inventory, kind *Kind, list *List[T]) Index[T] {
	return Index[T]{byID: list.ByID(), list: list, Missing: objects.Missing(kind)}
}

// Get takes namespace/name, or the name of an object that is in no namespace. It is nil where there is none.
func (x Index[T]) Get(id string) T { return x.byID[id] }

// Len is the number of objects.
func (x Index[T]) Len() int { return len(x.byID) }

// Need is an object that a pod cannot do without.
type Need struct {
	Step   fit.Step
	Object reason.Ref
	// NamedBy is zero where the pod itself names it.
	NamedBy reason.Ref
}

// Require gives the object. Where it cannot, it records why and is nil: the kind was not read, there is no such object, or it does not parse.
func (x Index[T]) Require(findings *fit.Findings, need Need) (none T) {
	switch found := x.byID[need.Object.ID()]; {
	case found == none && x.Missing != nil:
		findings.CannotRead(need.Object, x.Missing)
	case found == none:
		existing := Names(x.list.ByNamespace()[need.Object.Namespace])
		findings.Refuse(need.Step, reason.NotFound{Object: need.Object, NamedBy: need.NamedBy, Existing: existing})
	case found.meta().Unreadable != "":
		findings.CannotCheck(found.meta().NotRead(need.Object.Kind))
	default:
		return found
	}
	return none
}

type indexed interface {
	Object
	comparable
}
