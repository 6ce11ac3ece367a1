package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Coverage says whether a source gave a kind.
type Coverage int

// The zero Coverage is NotGiven.
const (
	// NotGiven says nothing of whether the cluster has any.
	NotGiven Coverage = iota
	// Given means that the list is whole, though it may be empty.
	Given
	// Denied means that the credentials may not list the kind.
	Denied
	// Failed means that the API server could not list it.
	Failed
)

// Meta is what is kept of an object's metadata.
type Meta struct {
	Name      string `json:"name,omitzero"`
	Namespace string `json:"namespace,omitzero"`
	// Unreadable says why nothing else of the object could be read.
	Unreadable string `json:"aiinfraUnreadable,omitzero"`
}

// ID is namespace/name, or the name of an object that is in no namespace.
func (m Meta) ID() string {
	if m.Namespace == "" {
		return m.Name
	}
	return m.Namespace + "/" + m.Name
}

// Ref names the object as one of a kind.
func (m Meta) Ref(kind string) reason.Ref {
	return reason.Ref{Kind: kind, Namespace: m.Namespace, Name: m.Name}
}

// NotRead is the cause for an object that is Unreadable.
func (m Meta) NotRead(kind string) reason.Cause {
	return reason.Unreadable{Object: m.Ref(kind), Fault: m.Unreadable}
}

func (m Meta) meta() Meta { return m }

// Object is a pointer to one of the types of this package. Each marshals to what a snapshot keeps of it.
// They are pointers so that the compiler makes one copy of List's code, and not one for each kind.
type Object interface{ meta() Meta }

// Collection is a List of any type.
type Collection interface {
	// Add decodes an object from JSON.
	Add(object []byte) error

	// Deduplicate keeps the last of the objects that have one name.
	Deduplicate()
	Len() int
	// Sorted is by namespace and name.
	Sorted() []Object
	Coverage() Coverage
	SetCoverage(Coverage)
	// edit takes those of one kind, in order. It leaves alone the list that this one was copied from.
	edit([]Edit)
}

// List is the objects of one kind.
type List[T Object] struct {
	Items    []T
	coverage Coverage
}

// maxNodes is four times the nodes that Kubernetes itself supports, and maxPods likewise.
const (
	maxNodes = 20_000
	maxPods  = 600_000
)

var errTooMany = fmt.Errorf("it is past the limit of %d nodes or %d objects of another kind", maxNodes, maxPods)

// Add decodes an object from JSON. One that does not parse keeps its name, and spoils only the checks that rest on it.
func (l *List[T]) Add(object []byte) error {
	var decoded, named T
	if err := Unmarshal(object, &decoded); err != nil {
		object = nameOnly(object, err)
		if object == nil || Unmarshal(object, &named) != nil {
			return err
		}
		decoded = named
	}
	return l.append(decoded, maxPods)
}

// nameOnly is nil where not even the name parses.
func nameOnly(object []byte, cause error) []byte {
	var partial struct {
		Meta `json:"metadata"`
	}
	if Unmarshal(object, &partial) != nil {
		return nil
	}
	partial.Unreadable = textfile.DescribeJSON("", cause).Error()
	object, _ = json.Marshal(partial)
	return object
}

func (l *List[T]) append(item T, limit int) error {
	l.Items = append(l.Items, item)
	if len(l.Items) > limit {
		return errTooMany
	}
	return nil
}

func (l *List[T]) edit(edits []Edit) {
	if len(edits) == 0 {
		return
	}
	items := slices.Clone(l.Items)
	index := make(map[string]int, len(items))
	for n, item := range items {
		index[item.meta().ID()] = n
	}
	isDeleted := map[string]bool{}
	for _, edit := range edits {
		id := edit.Object.ID()
		n, exists := index[id]
		wasDeleted := isDeleted[id]
		isDeleted[id] = edit.After == nil
		switch applied, isOverlay := edit.After.(overlay); {
		case edit.After == nil:
		case !exists:
			index[id], items = len(items), append(items, edit.After.(T))
		case isOverlay && !wasDeleted:
			items[n] = applied.over(items[n]).(T)
		default:
			items[n] = edit.After.(T)
		}
	}
	l.Items = slices.DeleteFunc(items, func(item T) bool { return isDeleted[item.meta().ID()] })
}

// Names lists the objects' names.
func Names[T Object](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.meta().Name
	}
	return names
}

// ByID indexes the objects by Meta.ID.
func (l *List[T]) ByID() map[string]T {
	byID := make(map[string]T, len(l.Items))
	for _, item := range l.Items {
		byID[item.meta().ID()] = item
	}
	return byID
}

// ByNamespace has each namespace's objects in order of name.
func (l *List[T]) ByNamespace() map[string][]T {
	byNamespace := map[string][]T{}
	for _, object := range l.Sorted() {
		byNamespace[object.meta().Namespace] = append(byNamespace[object.meta().Namespace], object.(T))
	}
	return byNamespace
}

// Len is the number of objects.
func (l *List[T]) Len() int { return len(l.Items) }

// Sorted is by namespace and name.
func (l *List[T]) Sorted() []Object {
	objects := make([]Object, len(l.Items))
	for i, item := range l.Items {
		objects[i] = item
	}
	sortByName(objects)
	return objects
}

func sortByName(objects []Object) {
	slices.SortStableFunc(objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.meta().Namespace, b.meta().Namespace), cmp.Compare(a.meta().Name, b.meta().Name))
	})
}

// Coverage says whether the source gave the kind.
func (l *List[T]) Coverage() Coverage { return l.coverage }

// SetCoverage records whether the source gave the kind.
func (l *List[T]) SetCoverage(coverage Coverage) { l.coverage = coverage }

// Deduplicate keeps the last of the objects that have one name. Objects written by hand may have none.
func (l *List[T]) Deduplicate() {
	l.Items = keepLast(l.Items, func(item T) [3]string { return [3]string{item.meta().Name, item.meta().Namespace} })
}

// keepLast compares by an identity that starts with the name.
func keepLast[T Object](items []T, identity func(T) [3]string) (kept []T) {
	last := make(map[[3]string]int, len(items))
	for i, item := range items {
		last[identity(item)] = i
	}
	for i, item := range items {
		if id := identity(item); id[0] == "" || last[id] == i {
			kept = append(kept, item)
		}
	}
	return kept
}

// DeletableMeta is the metadata of an object that counts for nothing once it is being deleted.
type DeletableMeta struct {
	Meta
	Deleted string `json:"deletionTimestamp,omitzero"`
}
