package inventory

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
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
)

// Meta is what is kept of an object's metadata.
type Meta struct {
	Name      string            `json:"name,omitzero"`
	Namespace string            `json:"namespace,omitzero"`
	Labels    map[string]string `json:"labels,omitempty"`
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

// maxObjects is four times the nodes that Kubernetes itself supports, and maxPods likewise.
const (
	maxObjects = 20_000
	maxPods    = 600_000
)

var errTooMany = fmt.Errorf("it is past the limit of %d nodes or %d running pods", maxObjects, maxPods)

// Add decodes an object from JSON.
func (l *List[T]) Add(object []byte) error {
	var decoded T
	if err := Unmarshal(object, &decoded); err != nil {
		return err
	}
	if l.Items = append(l.Items, decoded); len(l.Items) > maxObjects {
		return errTooMany
	}
	return nil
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
