// Package store keeps metrics and specs as manifests, in a directory or in a cluster.
package store

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// Kind is a kind of manifest.
type Kind struct{ name, plural string }

var (
	markerKind = Kind{"Catalog", "catalogs"}
	metricKind = Kind{"SpecMetric", "specmetrics"}
	specKind   = Kind{"ResourceSpec", "resourcespecs"}
)

// Stored is one object, or why it cannot be read. One damaged object does not hide the others.
type Stored[T any] struct {
	Object T
	Err    error
}

// Store holds manifests as JSON. Reading writes nothing, not even a lock.
type Store interface {
	// Get returns nil where there is no such manifest.
	Get(ctx context.Context, kind Kind, name string) ([]byte, error)
	List(ctx context.Context, kind Kind) (map[string]Stored[[]byte], error)
	// Modify is atomic: no other writer gets between its read and its write, and no reader sees half of it.
	Modify(ctx context.Context, kind Kind, name string, change kube.Change) error
	// Locate says where a manifest is, for messages.
	Locate(kind Kind, name string) string
	// String says where the catalog is.
	String() string
}
