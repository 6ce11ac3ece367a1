package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// DamagedError reports a manifest that is there but cannot be used. It is never taken for an absent one.
type DamagedError struct {
	Location string
	Cause    error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged: %v. Restore it from version control or correct it; nothing was changed", e.Location, e.Cause)
}

func (e *DamagedError) Unwrap() error { return e.Cause }

type manifest[T any] struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       *T       `json:"spec"`
}

type metadata struct {
	Name        string `json:"name"`
	Annotations struct {
		UpdatedAt string `json:"aiinfra.internal/updated-at,omitempty"`
	} `json:"annotations,omitzero"`
}

// Collection holds the objects of one kind. It lists them once per run, and keeps that list up with its own writes.
type Collection[T any] struct {
	store Store
	kind  Kind
	// unpack completes an object from its metadata and validates it; pack is the reverse.
	unpack func(*T, metadata) error
	pack   func(*T, *metadata)

	listed  lazy.Value[map[string]Stored[*T]]
	turns   lazy.Memo[string, *sync.Mutex]
	mutex   sync.Mutex
	written map[string]Stored[*T]
}

func (c *Collection[T]) decode(name string, stored []byte) (*T, error) {
	if stored == nil {
		return nil, nil
	}
	var decoded manifest[T]
	err := textfile.UnmarshalJSON(stored, &decoded)
	switch {
	case err != nil:
	case decoded.APIVersion != kube.APIVersion || decoded.Kind != c.kind.name:
		err = fmt.Errorf("it is not a %s of %s", c.kind.name, kube.APIVersion)
	case decoded.Metadata.Name != name:
		err = fmt.Errorf("its metadata.name is %q, not %q", decoded.Metadata.Name, name)
	case decoded.Spec == nil:
		err = errors.New("it has no spec")
	default:
		err = c.unpack(decoded.Spec, decoded.Metadata)
	}
	if err != nil {
		return nil, &DamagedError{Location: c.store.Locate(c.kind, name), Cause: err}
	}
	return decoded.Spec, nil
}

func (c *Collection[T]) encode(name string, object T) ([]byte, error) {
	encoded := manifest[T]{APIVersion: kube.APIVersion, Kind: c.kind.name, Metadata: metadata{Name: name}, Spec: &object}
	c.pack(&object, &encoded.Metadata)
	return json.Marshal(encoded)
}

func (c *Collection[T]) list(ctx context.Context) (map[string]Stored[*T], error) {
	return c.listed.Get(ctx, func(ctx context.Context) (map[string]Stored[*T], error) {
		manifests, err := c.store.List(ctx, c.kind)
		tflog.Debug(
			ctx,
			"Catalog read",
			map[string]any{"catalog": c.store.String(), "kind": c.kind.name, "objects": len(manifests), "succeeded": err == nil},
		)
		objects := make(map[string]Stored[*T], len(manifests))
		for name, stored := range manifests {
			object := Stored[*T]{Err: stored.Err}
			if stored.Err == nil {
				object.Object, object.Err = c.decode(name, stored.Object)
			}
			objects[name] = object
		}
		return objects, err
	})
}

// Get returns an object as this run knows it, or nil. The caller must not change it.
func (c *Collection[T]) Get(ctx context.Context, name string) (*T, error) {
	listed, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if written, ok := c.written[name]; ok {
		return written.Object, nil
	}
	return listed[name].Object, listed[name].Err
}

// All returns every object as this run knows it, in order of name.
func (c *Collection[T]) All(ctx context.Context) ([]T, error) {
	known, err := c.known(ctx)
	var objects []T
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if stored := known[name]; stored.Err != nil {
			return nil, stored.Err
		} else if stored.Object != nil {
			objects = append(objects, *stored.Object)
		}
	}
	return objects, err
}

// undamaged is All in no order, for a caller that someone else's damaged object must not stop.
func (c *Collection[T]) undamaged(ctx context.Context) (objects []*T, err error) {
	known, err := c.known(ctx)
	for _, stored := range known {
		if stored.Object != nil {
			objects = append(objects, stored.Object)
		}
	}
	return objects, err
}

func (c *Collection[T]) known(ctx context.Context) (map[string]Stored[*T], error) {
	listed, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	known := maps.Clone(listed)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.Copy(known, c.written)
	return known, nil
}

// Latest reads an object from the store now, or returns nil.
func (c *Collection[T]) Latest(ctx context.Context, name string) (*T, error) {
	stored, err := c.store.Get(ctx, c.kind, name)
	if err != nil {
		return nil, err
	}
	return c.decode(name, stored)
}

// Modify replaces an object with what change makes of it, where nil means none. change owns
// its argument, and may be called more than once. Stored fields that T does not have are kept.
func (c *Collection[T]) Modify(ctx context.Context, name string, change func(current *T) (*T, error)) error {
	// Writes of one object take turns, so that the last to be stored is also the last to be noted.
	turn := c.turns.Get(name, func() *sync.Mutex { return new(sync.Mutex) })
	turn.Lock()
	defer turn.Unlock()
	var next *T
	err := c.store.Modify(ctx, c.kind, name, func(stored []byte) ([]byte, error) {
		current, err := c.decode(name, stored)
		if err != nil {
			return nil, err
		}
		var known []byte
		if current != nil {
			known, err = c.encode(name, *current)
			if err != nil {
				return nil, err
			}
		}
		next, err = change(current)
		if next == nil || err != nil {
			return nil, err
		}
		wanted, err := c.encode(name, *next)
		if stored == nil || err != nil {
			return wanted, err
		}
		return kube.Rewrite(stored, known, wanted)
	})
	tflog.Debug(
		ctx,
		"Catalog write",
		map[string]any{"object": c.store.Locate(c.kind, name), "deleted": next == nil, "succeeded": err == nil},
	)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.written == nil {
		c.written = map[string]Stored[*T]{}
	}
	c.written[name] = Stored[*T]{Object: next}
	return nil
}
