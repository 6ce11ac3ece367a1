package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// failing is a proxy that answers the requests which match with an error, as many times as left says.
func failing(t *testing.T, c *ControlPlane, method, path string, left *atomic.Int32) string {
	return fmt.Sprintf("host = %q\n", c.Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != method || !strings.Contains(r.URL.Path, path) || left.Add(-1) < 0 {
			return false
		}
		http.Error(w, "etcd is slow", http.StatusInternalServerError)
		return true
	}))
}

func TestEveryResourceIsCreatedUpdatedUpgradedAndImportedOnBothCLIs(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		other := strings.NewReplacer("a100", "h100", "small", "medium").Replace(wholeCatalog)
		w.Configure(provider("", reaching(c, AdminToken)), allThree, other, admissionPolicy(`enforcement = "deny"`)).Apply().Silent()
		t.Cleanup(func() { w.Destroy().OK() })
		w.Edit("main.tf", `"deny"`, `"warn"`).Edit("main.tf", `"64Gi"`, `"32Gi"`).Edit("main.tf", `["NVIDIA-A100"]`, `["NVIDIA-A100", "T4"]`).Apply().Warns("changes while it is offered").
			Plans(metricAddress+" update", specAddress+" update", associationAddress+" update", catalogAddress+" update", policyAddress+" update")

		version := "v1beta1"
		if Newest() {
			version = "v1"
		}
		c.Apply(t, strings.NewReplacer("VERSION", version, "\n", "\n---\n").Replace(ReadFile(t, Path("internal", "catalog", "specpolicy", "testdata", "policies-0.1.0.jsonl"))))
		w.Apply().Silent().Plans(policyAddress + " update")

		Must(t, os.Remove(w.Path("terraform.tfstate")))
		var blocks string
		var imports []string
		for address, id := range map[string]string{
			metricAddress: "a100", specAddress: "small", associationAddress: "lab/small", catalogAddress: "h100,medium,large", policyAddress: "lab",
		} {
			blocks += importBlock(address, id)
			imports = append(imports, address+" import")
		}
		w.Write("imports.tf", blocks)
		w.Apply().Silent().Plans(imports...)
		w.Write("imports.tf", "")
	})
}

func TestWhatAKilledOrFailedUpdateLeftIsNamed(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	w := terraform(t).Configure(provider("", reaching(c, AdminToken)), wholeCatalog)
	w.Apply().OK()
	// With its old state put back, the run might as well have been killed.
	state := w.Read("terraform.tfstate")
	w.Edit("main.tf", largeSpec, largeSpec+"\nadded = { cpu = 1 }").Apply().OK()
	w.Write("terraform.tfstate", state)
	w.Edit("main.tf", "added = { cpu = 1 }", "")
	Contains(t, w.Text("plan", "-no-color"), `"spec added" = "is left over from an apply that did not finish"`)
	w.Run("destroy", "-auto-approve", "-refresh=false").Silent()
	Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), nil)
	Contains(t, c.Kubectl(t, "get", "publishedspecs"), "No resources found")
}

func TestACopyThatCannotBeRemovedIsKeptInViewUntilItIs(t *testing.T) {
	for form, withoutOffer := range map[string][2]string{wholeCatalog: {"lab = {}", `lab = { specs = ["large"] }`}, allThree: {association, ""}} {
		var failures atomic.Int32
		c := cluster(t, gpuNodes()...)
		lab := failing(t, c, http.MethodDelete, "publishedspecs", &failures)
		w := terraform(t).Configure(provider("", lab), form)
		w.Apply().OK()
		state, entry := w.Read("terraform.tfstate"), w.Read(specFile)

		w.Edit("main.tf", withoutOffer[0], withoutOffer[1]).Edit("main.tf", lab, lab+"publish = false").Apply().Warns("kubectl delete publishedspec small")
		if form == wholeCatalog {
			w.Plan().Warns("kubectl delete publishedspec small").Plans()
			Contains(t, w.Edit("main.tf", "publish = false", "").Text("plan", "-no-color"), `"offer lab/small" = "is still published"`)
		} else {
			w.Write("terraform.tfstate", state)
			w.Write(specFile, entry)
			w.Edit("main.tf", "publish = false", "")
		}
		failures.Store(100)
		w.Apply().Fails("its copy could not be removed", "500")
		failures.Store(1)
		w.Apply().Silent()
		Lacks(t, c.Kubectl(t, "get", "publishedspecs"), "small")
	}
}

func TestDriftThatIsEditedAgainAfterThePlanIsNotOverwritten(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog).Apply().OK()
		w.Edit(specFile, "64Gi", "32Gi").Plan("-out=plan").Plans(catalogAddress + " update")
		w.Edit(specFile, "32Gi", "16Gi").Run("apply", "plan").Fails(`Spec "small" was changed by someone else`, "Nothing was written")
		Contains(t, w.Read(specFile), "16Gi")
	})
}

func TestASlowApplyLeavesTheCopyOfALaterOne(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	var stalls atomic.Bool
	stalled, resume := make(chan struct{}), make(chan struct{})
	host := c.Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && stalls.Swap(false) {
			close(stalled)
			<-resume
		}
		return false
	})
	block := provider(fmt.Sprintf("catalog_path = %q", t.TempDir()), fmt.Sprintf("host = %q", host))
	slow := terraform(t).Configure(block, wholeCatalog)
	later := terraform(t).Configure(block, wholeCatalog)
	slow.Apply().OK()
	later.Write("terraform.tfstate", slow.Read("terraform.tfstate"))
	stalls.Store(true)
	running := slow.Edit("main.tf", "cpu = 8", "cpu = 7").Start("apply", "-auto-approve")
	<-stalled
	later.Edit("main.tf", "cpu = 8", "cpu = 6").Apply().OK()
	close(resume)
	running.Wait().Fails("was changed by someone else")
	Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 6 64Gi")
}

func TestAReadThatFailedHoldsANewOfferBack(t *testing.T) {
	var failures atomic.Int32
	c := withQuota(t)
	lab := failing(t, c, http.MethodGet, "resourcequotas", &failures)
	w := terraform(t).Configure(provider("", lab), allThree).Edit("main.tf", "# association", "namespaces = [\"quota\"]\nmin_instances = 16")
	failures.Store(2)
	w.Plan().Fails("ResourceQuota")
	failures.Store(1000)
	w.Plan().Fails("cannot be checked", "failed to list resourcequotas")
	w.Configure(provider("", lab), wholeCatalog).Edit("main.tf", "lab = {}", `lab = { namespaces = ["quota"] }`).Apply().Warns("did not get its new and changed specs")
	Contains(t, c.Kubectl(t, "get", "publishedspecs"), "No resources found")

	// A list that is forbidden stays so, and only warns unless fail_on says otherwise.
	reader := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-publisher"))
	w = terraform(t).Configure(provider("# fail_on", reader), allThree).Edit("main.tf", "# association", `namespaces = ["quota"]`)
	w.Plan().Warns("could not be fully checked")
	w.Edit("main.tf", "# fail_on", `fail_on = ["unverified"]`).Plan().Fails("could not be fully checked")
}

func TestALongTokenThatAProxyQuotesIsHidden(t *testing.T) {
	t.Parallel()
	token := strings.Repeat("s3cr3t-", 430) + "12345"
	for _, quoted := range []int{len(token), 100} {
		proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "upstream refused "+r.Header.Get("Authorization")[:quoted], http.StatusBadGateway)
		}))
		t.Cleanup(proxy.Close)
		w := terraform(t).Configure(provider("", fmt.Sprintf("host = %q\ninsecure = true\ntoken = var.token", proxy.URL)), `variable "token" {}`,
			`data "aiinfra_catalog_report" "all" { catalog = { specs = { a = { cpu = 1 } }, clusters = { lab = {} } } }`)
		w.Env = append(w.Env, "TF_VAR_token="+token)
		printed := w.Apply().OK().Raw + w.Read("terraform.tfstate")
		Contains(t, printed, "upstream refused Bearer (hidden)")
		Lacks(t, printed, "s3cr3t")
	}
}

func TestWhatTheStoreCannotHoldIsRefusedAtValidate(t *testing.T) {
	t.Parallel()
	description := func(bytes int) string { return fmt.Sprintf("description = %q", strings.Repeat("x", bytes)) }
	w := terraform(t).Configure(onLab, metric, smallSpec).Edit("main.tf", "# spec", description(1_100_000))
	w.Run("validate").Fails("the limit for one object is 1024 KiB", "Shorten its description")
	w.Configure(onLab, wholeCatalog).Edit("main.tf", "cpu = 8", "cpu = 8, "+description(600_000)).Run("validate").Fails("specs.small", "holds a copy")
	w.Configure(onLab, wholeCatalog).Edit("main.tf", "cpu = 8", "cpu = 8, "+description(500_000)).Apply().Silent()
}
