package store

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// maxManifest is below etcd's own limit, so whatever a directory holds can move into a cluster.
const maxManifest = 1 << 20

// SizeError reports an object that is too large to store.
type SizeError struct{ Bytes, Copies int }

func (e *SizeError) Error() string {
	text := fmt.Sprintf("it would take %d KiB in the store, and the limit for one object is %d KiB", e.Bytes>>10+1, maxManifest>>10)
	if e.Copies > 0 {
		text += fmt.Sprintf(". Each of its offers (%d) holds a copy of it", e.Copies)
	}
	return text + ". Shorten its description or its other texts"
}

// CheckSize refuses a metric that is too large to store.
func (m Metric) CheckSize() error { return checkSize(m, 0) }

// CheckSize refuses a spec that, with its offers, is too large to store.
func (e Entry) CheckSize() error { return checkSize(e, len(e.Offers)) }

func checkSize[T any](object T, copies int) error {
	// roomForMetadata covers the kind, the name, a date and an Origin.
	const roomForMetadata = 512
	encoded := kube.Encode(manifest[T]{Spec: &object})
	// YAML is slow to write, and its indents and escapes make no text ten times as long.
	if len(encoded) < maxManifest/10 {
		return nil
	}
	text, err := toYAML(encoded)
	if size := len(text) + roomForMetadata; size > maxManifest {
		return &SizeError{Bytes: size, Copies: copies}
	}
	return err
}

// Entries is each spec of the contents, and each that they only offer, as the store would hold it.
func (c Contents) Entries() map[string]Entry {
	entries := make(map[string]Entry, len(c.Specs))
	for name, s := range c.Specs {
		entries[name] = Entry{Spec: s, Offers: map[string]Offer{}}
	}
	for id, offer := range c.Offers {
		if _, known := entries[id.Spec]; !known {
			entries[id.Spec] = Entry{Spec: offer.Accepted, Offers: map[string]Offer{}}
		}
		entries[id.Spec].Offers[id.Cluster] = Offer{Offer: offer}
	}
	return entries
}
