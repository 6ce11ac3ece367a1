package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestDirectoryStore(t *testing.T) {
	root := filepath.Join(t.TempDir(), "catalog")
	conformance(t, func() Store { return InDirectory(root) })
}

func TestClusterStore(t *testing.T) {
	c := testenv.StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	connection := kube.Connection{Host: c.Host, ClusterCACertificate: c.CA, Token: c.Token(t, "aiinfra-catalog", "aiinfra-crd-installer")}
	conformance(t, func() Store { return InCluster(kube.NewClient("test", connection)) })
}

func put[T any](object *T) func(*T) (*T, error) { return func(*T) (*T, error) { return object, nil } }

func sample(name string) *Entry {
	s := spec.Spec{Name: name, Description: "no\n<&> 核\u0085\u007f\u0092", DisplayName: "1.10", CPU: "16", Memory: "128 GiB", Enabled: new(false), PerCluster: spec.PerCluster{
		Accelerator: &spec.Metric{Name: "a100", K8sKey: "nvidia.com/gpu"}, NodeSelector: map[string]string{"spot": "true", "empty": ""},
	}}
	return &Entry{Spec: s, UpdatedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Offers: map[string]Offer{
		"arn:aws:eks/prod": {Offer: spec.Offer{Accepted: s, MinInstances: 2, OnMismatch: "warn", Overrides: spec.PerCluster{Tolerations: []string{}, NodeSelector: map[string]string{}}}},
	}}
}

// conformance is what both stores must do. Each call of open stands for another run.
func conformance(t *testing.T, open func() Store) {
	ctx := t.Context()
	stored := func(name string) *Entry {
		entry, err := New(open()).Specs.Get(ctx, name)
		Must(t, err)
		return entry
	}

	t.Run("it starts with nothing", func(t *testing.T) {
		id, err := New(open()).StoredID(ctx)
		Must(t, err)
		Equal(t, "ID", id, "")
		Equal(t, "spec", stored("a"), nil)
	})

	t.Run("runs that start at once agree on one ID", func(t *testing.T) {
		var group errgroup.Group
		ids := make([]string, 4)
		for i := range ids {
			group.Go(func() (err error) { ids[i], err = New(open()).Create(ctx); return err })
		}
		Must(t, group.Wait())
		id, err := New(open()).StoredID(ctx)
		Must(t, err)
		Equal(t, "IDs", ids, []string{id, id, id, id})
		Equal(t, "there is an ID", id != "", true)
	})

	t.Run("what is written is read back whole", func(t *testing.T) {
		catalog := New(open())
		before, err := catalog.Specs.All(ctx)
		Must(t, errors.Join(err, catalog.Specs.Modify(ctx, "a", put(sample("a")))))
		after, err := catalog.Specs.All(ctx)
		Must(t, err)
		Equal(t, "the run's own view", [][]Entry{before, after}, [][]Entry{nil, {*sample("a")}})
		Equal(t, "another run's view", stored("a"), sample("a"))
	})

	t.Run("a refused change writes nothing", func(t *testing.T) {
		err := New(open()).Specs.Modify(ctx, "a", func(*Entry) (*Entry, error) { return nil, errors.New("refused") })
		ErrorContains(t, err, "refused")
		Equal(t, "spec", stored("a"), sample("a"))
	})

	t.Run("fields from a later release are kept", func(t *testing.T) {
		Must(t, open().Modify(ctx, specKind, "a", func(current []byte) ([]byte, error) {
			return kube.Rewrite(current, []byte("{}"), []byte(`{"metadata": {"labels": {"team": "x"}}, "spec": {"later": 1, "accelerator": {"later": 2},
			  "associations": {"arn:aws:eks/prod": {"later": 3, "accepted": {"later": 4}}}}}`))
		}))
		changed := sample("a")
		changed.CPU, changed.NodeSelector = "8", nil
		Must(t, New(open()).Specs.Modify(ctx, "a", put(changed)))
		Equal(t, "spec", stored("a"), changed)
		manifest, err := open().Get(ctx, specKind, "a")
		Must(t, err)
		Contains(t, string(manifest), `"team":"x"`, `"later":1`, `"later":2`, `"later":3`, `"later":4`)
	})

	t.Run("no update is lost", func(t *testing.T) {
		var group errgroup.Group
		for run := range 8 {
			catalog := New(open())
			for i := range 5 {
				group.Go(func() error {
					return catalog.Specs.Modify(ctx, "a", func(entry *Entry) (*Entry, error) {
						entry.Offers[fmt.Sprint(run, "-", i)] = entry.Offers["arn:aws:eks/prod"]
						return entry, nil
					})
				})
			}
		}
		Must(t, group.Wait())
		Equal(t, "associations", len(stored("a").Offers), 41)
	})

	t.Run("a damaged object is named, and hides no other", func(t *testing.T) {
		Must(t, open().Modify(ctx, specKind, "bad", func([]byte) ([]byte, error) {
			return []byte(`{"apiVersion": "aiinfra.internal/v1", "kind": "ResourceSpec", "metadata": {"name": "bad"}, "spec": {"memory": "1GB"}}`), nil
		}))
		catalog := New(open())
		_, getErr := catalog.Specs.Get(ctx, "bad")
		_, allErr := catalog.Specs.All(ctx)
		for _, err := range []error{getErr, allErr, catalog.Specs.Modify(ctx, "bad", put(sample("bad")))} {
			ErrorContains(t, err, open().Locate(specKind, "bad")+" is damaged: memory:")
		}
		Equal(t, "the other spec", stored("a").Name, "a")
	})

	t.Run("deleting twice is no error", func(t *testing.T) {
		for range 2 {
			Must(t, New(open()).Specs.Modify(ctx, "a", put[Entry](nil)))
			Equal(t, "spec", stored("a"), nil)
		}
	})
}

func TestAFileHasStableBytes(t *testing.T) {
	catalog := InDirectory(t.TempDir())
	path := catalog.Locate(specKind, "a")
	Must(t, New(catalog).Specs.Modify(t.Context(), "a", put(sample("a"))))
	Golden(t, "testdata/resourcespec.yaml", ReadFile(t, path))

	commented := "\ufeff# Kept while nothing changes.\r\n" + ReadFile(t, path)
	WriteFile(t, path, commented)
	Must(t, New(catalog).Specs.Modify(t.Context(), "a", put(sample("a"))))
	Equal(t, "the file", ReadFile(t, path), commented)
}

func TestWaitingForTheLockEndsWithItsContext(t *testing.T) {
	root := t.TempDir()
	held := flock.New(filepath.Join(root, ".lock"))
	Must(t, held.Lock())
	defer func() { _ = held.Unlock() }()
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	catalog := InDirectory(root)
	Equal(t, "cancelled", errors.Is(New(catalog).Specs.Modify(ctx, "a", put(sample("a"))), context.Canceled), true)
	_, err := os.Stat(catalog.Locate(specKind, "a"))
	Equal(t, "nothing was written", os.IsNotExist(err), true)
}
