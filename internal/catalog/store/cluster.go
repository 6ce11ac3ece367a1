package store

import (
	"context"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

type clusterStore struct{ client *kube.Client }

// InCluster stores manifests as custom resources.
func InCluster(client *kube.Client) Store { return clusterStore{client} }

func (k Kind) resource() kube.Resource { return kube.CatalogResource(k.plural) }

func (s clusterStore) Get(ctx context.Context, kind Kind, name string) ([]byte, error) {
	return s.client.Get(ctx, kind.resource(), name)
}

func (s clusterStore) List(ctx context.Context, kind Kind) (map[string]Stored[[]byte], error) {
	listed, err := s.client.List(ctx, kind.resource())
	manifests := make(map[string]Stored[[]byte], len(listed))
	for name, manifest := range listed {
		manifests[name] = Stored[[]byte]{Object: manifest}
	}
	return manifests, err
}

func (s clusterStore) Modify(ctx context.Context, kind Kind, name string, change kube.Change) error {
	// The API server holds back writes for seconds after each new CRD. Installed together, they share one wait.
	if kind == markerKind {
		if err := s.client.Define(ctx, specKind.resource(), metricKind.resource()); err != nil {
			return err
		}
	}
	return s.client.Modify(ctx, kind.resource(), name, change)
}

func (s clusterStore) Locate(kind Kind, name string) string {
	return fmt.Sprintf("%s.%s/%s in %s", kind.plural, kube.Group, name, s)
}

func (s clusterStore) String() string { return fmt.Sprintf("cluster %q", s.client.Name()) }

// Resources are those that hold a catalog in a cluster.
func Resources() []kube.Resource {
	return []kube.Resource{markerKind.resource(), metricKind.resource(), specKind.resource()}
}
