package publish

import (
	"errors"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestACopyBelongsToTheCatalogThatWroteIt(t *testing.T) {
	plane := testenv.StartControlPlane(t, false)
	t.Cleanup(plane.Stop)
	publisher := func() *Publisher {
		return New(kube.NewClient("lab", kube.Connection{ConfigPaths: []string{plane.Kubeconfig}, Timeout: time.Minute}))
	}
	offer := spec.Offer{Accepted: spec.Spec{Name: "small", CPU: "2"}, MinInstances: 1}
	Must(t, publisher().Publish(t.Context(), "ours", offer, Unguarded))
	offered, err := publisher().Offered(t.Context())
	Must(t, err)
	Equal(t, "what it asks for", offered["small"].Requests, offer.Demand().Requests)

	_, isForeign := errors.AsType[*ForeignCopyError](publisher().Publish(t.Context(), "theirs", offer, Unguarded))
	Equal(t, "another catalog is refused", isForeign, true)
	for _, catalog := range []string{"theirs", "ours"} {
		removed, err := publisher().Unpublish(t.Context(), catalog, "small", Unguarded)
		Must(t, err)
		Equal(t, "removed by "+catalog, removed, catalog == "ours")
	}
}
