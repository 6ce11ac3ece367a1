// Package lazy reads or computes a thing once per run, however many resources ask for it.
package lazy

import (
	"context"
	"sync"
)

// Value keeps the outcome of its first load, an error too. The zero Value is ready for use.
type Value[T any] struct {
	start sync.Once
	done  chan struct{}
	value T
	err   error
}

// Get waits for the load, or until ctx ends. The load outlives a caller that gives up,
// since others share it, so it must bound its own time.
func (v *Value[T]) Get(ctx context.Context, load func(context.Context) (T, error)) (T, error) {
	v.start.Do(func() {
		v.done = make(chan struct{})
		go func() {
			defer close(v.done)
			v.value, v.err = load(context.WithoutCancel(ctx))
		}()
	})
	select {
	case <-v.done:
		return v.value, v.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// Map is a Value for each key. The zero Map is ready for use.
type Map[K comparable, T any] struct{ values sync.Map }

// Get is Value.Get for one key.
func (m *Map[K, T]) Get(ctx context.Context, key K, load func(context.Context) (T, error)) (T, error) {
	value, _ := m.values.LoadOrStore(key, &Value[T]{})
	return value.(*Value[T]).Get(ctx, load)
}

// Memo is a value for each key that takes no I/O and cannot fail. The zero Memo is ready for use.
type Memo[K comparable, T any] struct{ values sync.Map }

// Get computes a key's value once.
func (m *Memo[K, T]) Get(key K, compute func() T) T {
	once, known := m.values.Load(key)
	if !known {
		once, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() T)()
}
