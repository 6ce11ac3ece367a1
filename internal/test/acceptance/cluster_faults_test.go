package acceptance

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestAFaultNamesTheClusterAndKeepsState(t *testing.T) {
	t.Parallel()
	c := cluster(t, gpuNodes()...)
	const specs = 30
	w := terraform(t).Configure(provider("", reaching(c, AdminToken)), manySpecs(specs, "lab"))
	w.Apply().OK()
	otherCA, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Must(t, err)
	var stalled atomic.Int32
	stalling := c.Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		stalled.Add(1)
		<-r.Context().Done()
		return true
	})
	loginPage := c.Proxy(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Write([]byte("<html>Sign in</html>"))
		return true
	})

	for cause, connection := range map[string]string{
		"does not accept the credentials (401":           reaching(c, "expired-token"),
		"does not let the credentials list nodes (403":   reaching(c, c.Token(t)),
		"has a certificate that is not trusted":          fmt.Sprintf("host = %q\ncluster_ca_certificate = %q", c.Host, otherCA),
		"did not answer within 500ms":                    fmt.Sprintf("host = %q\nrequest_timeout = \"500ms\"", stalling),
		"sent nodes that cannot be used: it is empty, c": fmt.Sprintf("host = %q", loginPage),
		"did not answer within 400ms": reaching(c, "") + "request_timeout = \"400ms\"\n" +
			"exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = \"sleep\"\nargs = [\"2\"]\n}",
	} {
		w.Configure(provider("", connection), manySpecs(specs, "lab")).Apply().Warns(`Cluster "lab" ` + cause).Plans()
		w.Configure(provider("", connection), manySpecs(specs+1, "lab")).Plan().Fails(`Cluster "lab" ` + cause)
		Equal(t, "resources in state", len(w.State()), 2*specs+1)
	}
	// Two plans, each with at most its lists of nodes, pods and copies under way when the first gives up.
	if requests := stalled.Load(); requests > 6 {
		t.Errorf("%d requests waited out the timeout", requests)
	}
	w.Configure(provider("", reaching(c, AdminToken)), manySpecs(specs, "lab")).Plan().Silent().Plans()
}

func TestAnExpiredPagingTokenRestartsTheList(t *testing.T) {
	nodes := gpuNodes()[:0]
	for i := range 501 {
		nodes = append(nodes, Node(fmt.Sprintf("cpu-%d", i), "cpu=1 memory=1Gi", nil))
	}
	var expiries atomic.Int32
	host := cluster(t, nodes...).Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("continue") || expiries.Add(-1) < 0 {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusGone)
		w.Write([]byte(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}`))
		return true
	})
	w := terraform(t).Configure(provider("", fmt.Sprintf("host = %q", host)), fitOf("all", "{ cpu = 1 }"), output("count", "data.aiinfra_spec_fit.all.max_instances"))
	expiries.Store(1)
	w.Apply().Output("count", "501")
	expiries.Store(100)
	w.Plan().Fails(`Cluster "lab" let the paging token for nodes expire 3 times`)
}

// These need a control plane of their own: one with no CRDs, no mutating policies, and an API server to kill.
func TestOnABareCluster(t *testing.T) {
	t.Parallel()
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	c.AddNodes(t, gpuNodes()...)
	const revision = `jsonpath={.metadata.annotations.aiinfra\.internal/revision} {.spec.names.categories}`

	t.Run("the admission policy fails at plan", func(t *testing.T) {
		if Newest() {
			t.Skip("the newest Kubernetes always serves mutating policies")
		}
		terraform(t).Configure(provider("", reaching(c, AdminToken)), admissionPolicy("")).
			Plan().Fails(`Cluster "lab" cannot run the admission policy`, "--feature-gates=MutatingAdmissionPolicy=true")
	})

	t.Run("CRDs are installed at the first write, and never downgraded", func(t *testing.T) {
		roles := []string{"aiinfra-reader", "aiinfra-publisher", "aiinfra-catalog"}
		w := terraform(t).Configure(provider(catalogInLab, reaching(c, c.Token(t, roles...))), allThree)
		w.Apply().Fails("has no CRD for catalogs", "kubectl apply -f deploy/crds")
		w.Configure(provider(catalogInLab, reaching(c, c.Token(t, append(roles, "aiinfra-crd-installer")...))), allThree).
			Plan().Warns(`will install or upgrade a CRD on cluster "lab"`, "resourcespecs.aiinfra.internal", "publishedspecs.aiinfra.internal")
		Contains(t, c.Kubectl(t, "get", "crds"), "No resources found")
		w.Apply().OK()
		w.Plan().Silent().Plans()

		for name, revision := range map[string]string{"resourcespecs": "99", "publishedspecs": "0"} {
			c.Kubectl(t, "patch", "crd", name+".aiinfra.internal", "--type=merge", "-p",
				`{"metadata": {"annotations": {"aiinfra.internal/revision": "`+revision+`"}}, "spec": {"names": {"categories": ["other"]}}}`)
		}
		w.Edit("main.tf", "cpu         = 8", "cpu = 4").Apply().Warns("That is publishedspecs.aiinfra.internal,")
		Equal(t, "a newer CRD", c.Kubectl(t, "get", "crd", "resourcespecs.aiinfra.internal", "-o", revision), `99 ["other"]`)
		Equal(t, "an older CRD", c.Kubectl(t, "get", "crd", "publishedspecs.aiinfra.internal", "-o", revision), `3 ["aiinfra"]`)

		_, err := c.TryKubectl(t, `{apiVersion: aiinfra.internal/v1, kind: ResourceSpec, metadata: {name: bad}, spec: {acceleratorCount: half}}`, "apply", "-f", "-")
		ErrorContains(t, err, "spec.acceleratorCount")
		w.Destroy().OK()
	})

	t.Run("an API server that stops mid-apply", func(t *testing.T) {
		const specs = 20
		var published atomic.Int32
		host := c.Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/publishedspecs") && published.Add(1) == 5 {
				c.Kill("kube-apiserver")
			}
			return false
		})
		w := terraform(t).Configure(provider("", fmt.Sprintf("host = %q\nrequest_timeout = \"3s\"", host)), manySpecs(specs, "lab"))
		w.Apply().Fails(`is not published on cluster "lab"`)
		Equal(t, "resources in state", len(w.State()), 2*specs+1)
		c.StartAPIServer(t)
		w.Apply().Silent()
		w.Plan().Silent().Plans()
		Equal(t, "copies", strings.Count(c.Kubectl(t, "get", "publishedspecs", "-o", "name"), "\n"), specs)
	})
}

func TestAHostThatIsNoAPIServerLosesNothing(t *testing.T) {
	t.Parallel()
	c := cluster(t, gpuNodes()...)
	w := terraform(t).Configure(provider("", reaching(c, AdminToken)), allThree, admissionPolicy(""))
	w.Apply().OK()
	applied, configured := w.Read("terraform.tfstate"), w.Read("main.tf")
	t.Cleanup(func() {
		w.Write("terraform.tfstate", applied)
		w.Write("main.tf", configured)
		w.Apply("-destroy", "-target="+policyAddress).OK()
	})
	for _, answer := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(`{"message": "sign in"}`)) }, http.NotFound,
	} {
		host := c.Proxy(t, func(w http.ResponseWriter, r *http.Request) bool { answer(w, r); return true })
		w.Configure(provider("", fmt.Sprintf("host = %q", host)), allThree, admissionPolicy("")).
			Plan().Warns("admission policy of cluster \"lab\" cannot be refreshed", "does not answer as a Kubernetes API server").Plans()
	}
	w.Destroy().Warns("may still be in force", "may still be published")
}

func TestAReplyThatStallsKubernetesDecoderEndsAtTheTimeout(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	c.AddPods(t, Pod("job", "gpu-1", "", "cpu=1000000000000000001"))
	pods, err := c.Admin.CoreV1().RESTClient().Get().Resource("pods").SetHeader("Accept", "application/vnd.kubernetes.protobuf").DoRaw(t.Context())
	Must(t, err)
	host := c.Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/v1/pods" {
			w.Write(bytes.ReplaceAll(pods, []byte("1000000000000000001"), []byte("477e872036859223307")))
		}
		return r.URL.Path == "/api/v1/pods"
	})
	terraform(t).Configure(provider("", fmt.Sprintf("host = %q\nrequest_timeout = \"2s\"", host)), allThree).Plan().Fails("did not answer within 2s")
}
