package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Run under the race detector, this also shows that a reply which outlives its timeout touches nothing that is in use.
func TestAListThatTimesOutGivesNoneOfItsObjects(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Write([]byte(`{"kind": "PodList", "items": [`))
		for i := 0; r.Context().Err() == nil; i++ {
			_, _ = fmt.Fprintf(w, `{"metadata": {"name": "a%d"}, "spec": {"nodeName": "a", "containers": [{}]}},`, i)
		}
	}))
	t.Cleanup(server.Close)
	for range 5 {
		var objects inventory.Inventory
		client := kube.NewClient("lab", kube.Connection{Host: server.URL, Timeout: 30 * time.Millisecond})
		ErrorContains(t, ReadSome(t.Context(), client, inventory.PodKind, Filter{}, &objects), "did not answer")
		Equal(t, "pods", objects.Pods.Len(), 0)
		Equal(t, "coverage", objects.Pods.Coverage(), inventory.Failed)
	}
}
