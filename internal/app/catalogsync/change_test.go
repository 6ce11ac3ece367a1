package catalogsync

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// newClient has a snapshot "lab" with one node of 8 CPUs, and a live cluster "down" that nothing answers for.
func newClient(t *testing.T, failOn ...fit.Status) *session.Client {
	config := session.Config{FailOn: failOn, CatalogPath: t.TempDir(), Clusters: []session.ClusterConfig{
		{Name: "lab", Snapshot: TempFile(t, "lab.json", `{"kind": "Node", "metadata": {"name": "a"}, "status": {"allocatable": {"cpu": 8, "pods": 9}}}`)},
		{Name: "down", Publish: true, Connection: kube.Connection{Host: "https://127.0.0.1:1", Token: "marker-secret"}},
		{Name: "later", Unknown: true},
	}}
	return session.New(config)
}

func offerOf(cpu spec.Quantity, onMismatch string) spec.Offer {
	return spec.Offer{Accepted: spec.Spec{Name: "s", CPU: cpu}, MinInstances: 1, OnMismatch: onMismatch}
}

func offerOn(cluster string, offer spec.Offer) store.Contents {
	return store.Contents{Offers: map[spec.OfferID]spec.Offer{{Cluster: cluster, Spec: "s"}: offer}}
}

func severity(notes []Note) string {
	switch {
	case notes == nil:
		return "none"
	case notes[0].IsWarning:
		return "warning"
	}
	return "error"
}

func TestWhatAVerdictDoesToAPlan(t *testing.T) {
	fitting := offerOf("8", spec.MismatchError)
	tooLarge := offerOf("9", spec.MismatchError)
	tolerated := offerOf("9", spec.MismatchWarn)
	for name, test := range map[string]struct {
		cluster string
		prior   *spec.Offer
		next    spec.Offer
		strict  bool
		want    string
	}{
		"a new offer that fits":                  {"lab", nil, fitting, false, "none"},
		"a new misfit":                           {"lab", nil, tooLarge, false, "error"},
		"a new misfit with on_mismatch = warn":   {"lab", nil, tolerated, false, "warning"},
		"the same under strict":                  {"lab", nil, tolerated, true, "error"},
		"a resize to a misfit":                   {"lab", &fitting, tooLarge, false, "error"},
		"an unchanged misfit":                    {"lab", &tooLarge, tooLarge, false, "warning"},
		"an unchanged misfit under strict":       {"lab", &tooLarge, tooLarge, true, "error"},
		"a new offer on a cluster that is down":  {"down", nil, fitting, false, "error"},
		"an old offer on a cluster that is down": {"down", &fitting, fitting, false, "warning"},
		"a cluster that is known at apply":       {"later", nil, tooLarge, true, "warning"},
	} {
		client := newClient(t)
		c := Change{Next: offerOn(test.cluster, test.next)}
		if test.strict {
			client = newClient(t, fit.NoFit)
		}
		if test.prior != nil {
			c.Prior = offerOn(test.cluster, *test.prior)
			c.Checked = c.Prior.Offers
		}
		Equal(t, name, severity(NewRunner(client).Plan(t.Context(), c)), test.want)
	}
}

// specs has count specs of this CPU, each offered on the clusters.
func specs(count int, cpu spec.Quantity, clusters ...string) store.Contents {
	contents := store.NewContents()
	for i := range count {
		offer := offerOf(cpu, spec.MismatchError)
		offer.Accepted.Name = fmt.Sprintf("s%02d", i)
		contents.Specs[offer.Accepted.Name] = offer.Accepted
		for _, cluster := range clusters {
			contents.Offers[spec.OfferID{Cluster: cluster, Spec: offer.Accepted.Name}] = offer
		}
	}
	return contents
}

func TestARefusalSaysHowMuchWasWritten(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	open := func() (*Runner, *store.Opened) {
		client := session.New(session.Config{CatalogPath: root})
		catalog, err := client.CreateCatalog(ctx)
		Must(t, err)
		return NewRunner(client), catalog
	}
	runner, catalog := open()
	_, err := runner.Apply(ctx, catalog, Change{Next: specs(12, "1"), Owner: "one", IsCreate: true})
	Must(t, err)

	// The edit comes after the first run has listed the store, and before the second has.
	path := filepath.Join(root, "resourcespecs", "s11.yaml")
	WriteFile(t, path, strings.Replace(ReadFile(t, path), `cpu: "1"`, `cpu: "3"`, 1))
	resize := Change{Prior: specs(12, "1"), Next: specs(12, "2"), Owner: "one"}
	second, secondStore := open()
	_, err = second.Apply(ctx, secondStore, resize)
	ErrorContains(t, err, `Spec "s11" was changed by someone else`, "Nothing was written")

	_, err = runner.Apply(ctx, catalog, resize)
	resized := 0
	for name := range resize.Next.Specs {
		resized += strings.Count(ReadFile(t, filepath.Join(root, "resourcespecs", name+".yaml")), `cpu: "2"`)
	}
	ErrorContains(t, err, fmt.Sprintf("the apply changed %d objects", resized))
	Lacks(t, err.Error(), "Nothing was written")
}

func TestLikeWarningsAreGroupedAndErrorsCounted(t *testing.T) {
	clusters := []string{"a", "b", "c"}
	config := session.Config{CatalogPath: t.TempDir()}
	for _, name := range clusters {
		dump := TempFile(t, "lab.json", `{"kind": "Node", "metadata": {"name": "a"}, "status": {"allocatable": {"cpu": 8, "pods": 9}}}`)
		config.Clusters = append(config.Clusters, session.ClusterConfig{Name: name, Snapshot: dump})
	}
	misfits := specs(30, "9", clusters...)
	notes := NewRunner(session.New(config)).Plan(t.Context(), Change{Prior: misfits, Checked: misfits.Offers, Next: misfits, Owner: "one"})
	Equal(t, "warnings", len(notes), mostWarnings+1)
	Contains(t, notes[0].Error(), `"s00" fits no node of cluster "a", and has a like warning on 2 more clusters`, "b and c")
	Contains(t, notes[mostWarnings].Detail, "30 offers are not shown", "aiinfra_catalog_report")

	notes = NewRunner(session.New(config)).Plan(t.Context(), Change{Next: misfits, Owner: "one", IsCreate: true})
	Equal(t, "errors", len(notes), mostErrors+1)
	Equal(t, "the last", severity(notes[mostErrors:]), "error")
	Contains(t, notes[mostErrors].Summary, "40 more offers")
}

func TestReadsWritesAndVerdictsAreLoggedWithNoCredential(t *testing.T) {
	var log lockedBuffer
	ctx := tflogtest.RootLogger(t.Context(), &log)
	client := newClient(t)
	offer := offerOf("1", spec.MismatchError)
	NewRunner(client).Plan(ctx, Change{Next: offerOn("lab", offer)})
	NewRunner(client).Plan(ctx, Change{Next: offerOn("down", offer)})
	_, err := client.CreateCatalog(ctx)
	Must(t, err)
	Contains(t, log.text.String(), "Snapshot read", "Verdict", `"status":"fits"`, "Kubernetes request", "/api/v1/", "Catalog write")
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
