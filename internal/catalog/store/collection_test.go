package store

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// slowToReturn holds back the answer to the first write after armed is set.
type slowToReturn struct {
	Store
	armed  atomic.Bool
	stored chan struct{}
}

func (s *slowToReturn) Modify(ctx context.Context, kind Kind, name string, change kube.Change) error {
	err := s.Store.Modify(ctx, kind, name, change)
	if s.armed.Swap(false) {
		close(s.stored)
		time.Sleep(200 * time.Millisecond)
	}
	return err
}

func TestTheRunKnowsBothOfTwoWritesAtOnce(t *testing.T) {
	catalog := &slowToReturn{Store: InDirectory(t.TempDir()), stored: make(chan struct{})}
	specs, size := New(catalog).Specs, spec.Spec{Name: "s", CPU: "1"}
	associate := func(cluster string) {
		err := specs.Modify(t.Context(), "s", func(entry *Entry) (*Entry, error) {
			entry = cmp.Or(entry, &Entry{Spec: size, Offers: map[string]Offer{}})
			entry.Offers[cluster] = Offer{Offer: spec.Offer{Accepted: size, MinInstances: 1, OnMismatch: spec.MismatchError}}
			return entry, nil
		})
		Equal(t, "error", err, nil)
	}
	catalog.armed.Store(true)
	var first sync.WaitGroup
	first.Go(func() { associate("a") })
	<-catalog.stored
	associate("b")
	first.Wait()
	entry, err := specs.Get(t.Context(), "s")
	Must(t, err)
	Equal(t, "clusters", entry.Clusters(), []string{"a", "b"})
}
