package backend

import (
	"bytes"
	"fmt"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// newClient has a snapshot "lab" with one node of 8 CPUs, and a live cluster "down" that nothing answers for.
func newClient(t *testing.T, change func(*Config)) *Client {
	config := Config{CatalogPath: t.TempDir(), Clusters: []ClusterConfig{
		{Name: "lab", Snapshot: TempFile(t, "lab.json", `{"kind": "Node", "metadata": {"name": "a"}, "status": {"allocatable": {"cpu": 8, "pods": 9}}}`)},
		{Name: "down", Publish: true, Connection: kube.Connection{Host: "https://127.0.0.1:1", Token: "marker-secret"}},
		{Name: "later", Unknown: true},
	}}
	if change != nil {
		change(&config)
	}
	return New(config)
}

func offerOf(cpu spec.Quantity, onMismatch string) spec.Association {
	return spec.Association{Accepted: spec.Spec{Name: "s", CPU: cpu}, MinInstances: 1, OnMismatch: onMismatch}
}

func severity(finding *Finding) string {
	switch {
	case finding == nil:
		return "none"
	case finding.Warning:
		return "warning"
	}
	return "error"
}

func TestWhatAVerdictDoesToAPlan(t *testing.T) {
	fitting, tooLarge, tolerated := offerOf("8", spec.MismatchError), offerOf("9", spec.MismatchError), offerOf("9", spec.MismatchWarn)
	for name, test := range map[string]struct {
		cluster string
		prior   *spec.Association
		next    spec.Association
		strict  bool
		want    string
	}{
		"a new offer that fits":                  {"lab", nil, fitting, false, "none"},
		"a new misfit":                           {"lab", nil, tooLarge, false, "error"},
		"a new misfit with on_mismatch = warn":   {"lab", nil, tolerated, true, "warning"},
		"a resize to a misfit":                   {"lab", &fitting, tooLarge, false, "error"},
		"an unchanged misfit":                    {"lab", &tooLarge, tooLarge, false, "warning"},
		"an unchanged misfit under strict":       {"lab", &tooLarge, tooLarge, true, "error"},
		"a new offer on a cluster that is down":  {"down", nil, fitting, false, "error"},
		"an old offer on a cluster that is down": {"down", &fitting, fitting, false, "warning"},
		"a cluster that is known at apply":       {"later", nil, tooLarge, true, "warning"},
	} {
		client := newClient(t, func(c *Config) { c.FailOn = map[bool][]fit.Status{true: {fit.NoFit}}[test.strict] })
		Equal(t, name, severity(client.CheckAssociation(t.Context(), test.cluster, test.prior, test.next)), test.want)
	}
}

func TestTheCatalogIsWrittenBeforeTheCluster(t *testing.T) {
	ctx, offer := t.Context(), offerOf("1", spec.MismatchError)
	catalog, err := newClient(t, nil).CreateCatalog(ctx)
	Must(t, err)
	_, _, err = catalog.SaveAssociation(ctx, "down", nil, offer)
	ErrorContains(t, err, `Spec "s" is not in the catalog`)

	Must(t, catalog.SaveSpec(ctx, nil, offer.Accepted))
	published, finding, err := catalog.SaveAssociation(ctx, "down", nil, offer)
	Must(t, err)
	Equal(t, "published, and the finding", fmt.Sprint(published, " ", severity(finding)), "false error")
	stored, err := catalog.Association(ctx, "down", "s")
	Must(t, err)
	Equal(t, "the association", stored, &offer)

	finding, err = catalog.DeleteAssociation(ctx, "down", Applied{Association: offer})
	Must(t, err)
	Contains(t, finding.Detail, "kubectl delete publishedspec s")
	_, err = catalog.DeleteSpec(ctx, offer.Accepted)
	Must(t, err)
}

func TestReadsWritesAndVerdictsAreLoggedWithNoCredential(t *testing.T) {
	var log lockedBuffer
	ctx, client, offer := tflogtest.RootLogger(t.Context(), &log), newClient(t, nil), offerOf("1", spec.MismatchError)
	_ = client.CheckAssociation(ctx, "lab", nil, offer)
	_ = client.CheckAssociation(ctx, "down", nil, offer)
	_, err := client.CreateCatalog(ctx)
	Must(t, err)
	Contains(t, log.text.String(), "Snapshot read", "Verdict", `"status":"fits"`, "Kubernetes request", "/api/v1/nodes", "Catalog write")
	Lacks(t, log.text.String(), "marker-secret")
}

type lockedBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}
