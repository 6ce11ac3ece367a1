package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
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
func (m Meta) ID() string { return strings.TrimPrefix(m.Namespace+"/"+m.Name, "/") }

// NotRead is the verdict on an object that is Unreadable.
func (m Meta) NotRead(kind string) fit.Verdict {
	return fit.NotChecked("The %s %s was not checked, because it cannot be read: %s.", kind, m.ID(), m.Unreadable)
}

func (m Meta) meta() Meta { return m }

// Object is one of the types of this package. Each marshals to what a snapshot keeps of it.
type Object interface{ meta() Meta }

// Collection is a List of any type.
type Collection interface {
	// Add decodes an object from JSON.
	Add(object []byte) error
	Clear()
	// Deduplicate keeps the last of the objects that have one name.
	Deduplicate()
	Len() int
	// Sorted is by namespace and name.
	Sorted() iter.Seq[Object]
	Coverage() Coverage
	SetCoverage(Coverage)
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

// Add decodes an object from JSON.
func (l *List[T]) Add(object []byte) error {
	var decoded T
	if err := Unmarshal(object, &decoded); err != nil {
		if decoded, err = unreadable[T](object, err); err != nil {
			return err
		}
	}
	return l.append(decoded, maxPods)
}

func (l *List[T]) append(item T, limit int) error {
	if l.Items = append(l.Items, item); len(l.Items) > limit {
		return errTooMany
	}
	return nil
}

// unreadable keeps the name of an object that does not parse. It then spoils only the checks that rest on it.
func unreadable[T Object](object []byte, cause error) (named T, err error) {
	var partial struct {
		Meta `json:"metadata"`
	}
	if Unmarshal(object, &partial) != nil {
		return named, cause
	}
	partial.Unreadable = describe("", cause).Error()
	if object, err = json.Marshal(partial); err == nil {
		err = Unmarshal(object, &named)
	}
	return named, err
}

// Names lists the objects' names.
func Names[T Object](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.meta().Name
	}
	return names
}

// ByName indexes objects that are in no namespace.
func (l *List[T]) ByName() map[string]*T {
	byName := make(map[string]*T, len(l.Items))
	for i, item := range l.Items {
		byName[item.meta().Name] = &l.Items[i]
	}
	return byName
}

// ByNamespace has each namespace's objects in order of name.
func (l *List[T]) ByNamespace() map[string][]T {
	byNamespace := map[string][]T{}
	for object := range l.Sorted() {
		byNamespace[object.meta().Namespace] = append(byNamespace[object.meta().Namespace], object.(T))
	}
	return byNamespace
}

// Clear forgets the objects.
func (l *List[T]) Clear() { *l = List[T]{} }

// Len is the number of objects.
func (l *List[T]) Len() int { return len(l.Items) }

// Sorted is by namespace and name.
func (l *List[T]) Sorted() iter.Seq[Object] {
	return sorted(l.Items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.meta().Namespace, b.meta().Namespace), cmp.Compare(a.meta().Name, b.meta().Name))
	})
}

func sorted[T Object](items []T, compare func(a, b T) int) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, item := range slices.SortedFunc(slices.Values(items), compare) {
			if !yield(item) {
				return
			}
		}
	}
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
func keepLast[T any](items []T, identity func(T) [3]string) []T {
	last := make(map[[3]string]int, len(items))
	for i, item := range items {
		last[identity(item)] = i
	}
	kept := items[:0]
	for i, item := range items {
		if id := identity(item); id[0] == "" || last[id] == i {
			kept = append(kept, item)
		}
	}
	return kept
}
