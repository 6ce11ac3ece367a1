package acceptance

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const marker = "MARKER0secret"

// brokenKubeconfigs has, for each, a part of the message that names its cause. SERVER quotes back the credentials that it gets.
func brokenKubeconfigs() map[string]string {
	with := func(cluster, user string) string {
		return fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nclusters: [{name: c, cluster: {insecure-skip-tls-verify: true, %s}}]\nusers:\n- {name: u, user: {%s}}\n", cmp.Or(cluster, "server: SERVER"), user)
	}
	plugin := func(command string) string {
		return fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: %s, env: [{name: KEY, value: MARKER}]}", command)
	}
	const oidc = "auth-provider: {name: oidc, config: {client-secret: MARKER, idp-issuer-url: SERVER, "
	return map[string]string{
		with("", "token: MARKER") + "- {name: u, user: {token: MARKER}}":        "twice under one name",
		with("", "token: MARKER") + "MARKER: [":                                 "not valid YAML, at line",
		with("", "token: *MARKER"):                                              "not valid YAML",
		with("", "token: [MARKER]"):                                             "has the wrong type",
		"MARKER":                                                                "no kubeconfig",
		"{kind: Secret, apiVersion: v1, data: {a: MARKER}}":                     "not Config and v1",
		with("", "client-key-data: MARKER!"):                                    "not base64",
		with("", "client-certificate-data: YQ==, client-key: MARKER"):           "client-key cannot be read",
		with("", "client-certificate: MARKER, client-key-data: YQ=="):           "client-certificate cannot be read",
		with("", "client-certificate-data: YQ==, client-key-data: YQ=="):        "is not PEM",
		with("", "tokenFile: MARKER"):                                           "tokenFile",
		with("", "token: MARKER, username: a, password: MARKER"):                "remove one",
		with("", `token: "MARKER\nMARKER"`):                                     "line break",
		with("", "token: MARKER"):                                               "Bearer (hidden)",
		with("", "username: a, password: MARKER"):                               "Basic (hidden) (hidden)",
		with(`server: SERVER, proxy-url: "http://a:MARKER%zz@127.0.0.1:1"`, ""): "Percent-encode",
		with(`server: SERVER, proxy-url: "http://a:MARKER@127.0.0.1:1"`, ""):    "connection refused",
		with(`server: "https://MARKER@127.0.0.1:1/?key=MARKER"`, ""):            "connection refused",
		with(`server: "https://a:MARKER%zz@127.0.0.1:1"`, ""):                   "is not a URL",
		with("", plugin("printenv, args: [KEY]")):                               "did not print an ExecCredential",
		with("", plugin(`echo, args: ['{"token": "MARKER"}']`)):                 "credential plugin",
		with("", plugin(`echo, args: ['{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "MARKER"}}']`)): "Bearer (hidden)",
		with("", plugin("'false', args: [MARKER]")):                            "exit code 1",
		with("", plugin("'login --password MARKER'")):                          "was not found",
		with("", oidc+"client-id: a, id-token: MARKER}}"):                      "log in again",
		with("", oidc+"client-id: b, refresh-token: MARKER}}"):                 "certificate",
		with("", "auth-provider: {name: gcp, config: {access-token: MARKER}}"): "gke-gcloud-auth-plugin",
	}
}

func TestNoCredentialReachesAMessageOrALog(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		w.Write(fmt.Appendf(nil, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 400, "message": "no: %s %s"}`, r.Header.Get("Authorization"), password))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	filled := strings.NewReplacer("MARKER", marker, "SERVER", server.URL).Replace
	content := "users:\n- name: u\n  user: {token: " + marker + "}\n" + strings.Repeat("# more\n", 9)
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	hidden := func(t *testing.T, text string) {
		t.Helper()
		Lacks(t, text, marker, encoded[:40], base64.StdEncoding.EncodeToString([]byte("a:"+marker)))
	}

	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		blocks := map[string]string{
			fmt.Sprintf("config_path = %q", content):                                                              "looks like its content",
			fmt.Sprintf("config_paths = [%q]", encoded):                                                           "looks like its content",
			`host = "SERVER"` + "\ninsecure = true\nusername = \"a\"\npassword = \"MARKER\"":                      "Basic (hidden)",
			`host = "SERVER"` + "\ninsecure = true\ntoken = \"MARKER\"":                                           "Bearer (hidden)",
			`host = "SERVER"` + "\nclient_certificate = \"MARKER\"\nclient_key = \"MARKER\"":                      "base64decode",
			`host = "SERVER"` + "\ncluster_ca_certificate = \"MARKER\"":                                           "base64decode",
			`host = "SERVER"` + "\nproxy_url = \"a:MARKER@127.0.0.1:1\"":                                          "Percent-encode",
			`host = "https://a:MARKER@127.0.0.1:1"`:                                                               "connection refused",
			`host = "SERVER"` + "\nexec {\napi_version = \"v1\"\ncommand = \"true\"\nenv = { A = \"MARKER\" }\n}": "API version",
		}
		sources := map[string]string{content: "looks like its content"}
		for kubeconfig, cause := range brokenKubeconfigs() {
			name := fmt.Sprint("kubeconfig-", len(sources))
			w.Write(name, filled(kubeconfig))
			blocks[fmt.Sprintf("config_path = %q", name)], sources[name] = cause, cause
		}
		var clusters, checks string
		causes := map[string]string{}
		for arguments, cause := range blocks {
			name := fmt.Sprint("c", len(causes))
			clusters += clusterBlock(name, filled(arguments))
			causes[name] = cause
			checks += fmt.Sprintf("data \"aiinfra_spec_fit\" %q {\ncluster = %[1]q\nspec = { cpu = 1 }\n}\n", name)
		}
		clouds := filled("aihc {\nendpoint = \"SERVER\"\naccess_key = \"MARKER\"\nsecret_key = \"MARKER\"\nsession_token = \"MARKER\"\n}\n" +
			"eflo {\nendpoint = \"SERVER\"\naccess_key = \"MARKER MARKER\"\nsecret_key = \"MARKER\"\n}\n")
		w.Env = append(w.Env, "TF_LOG=TRACE", "TF_LOG_PATH="+w.Path("trace.log"))
		result := w.Configure(provider(clusters+clouds, `snapshot = "lab.json"`), checks, `data "aiinfra_pool_overview" "all" {}`, `data "aiinfra_experiment_plans" "all" {}`).Plan().Fails()
		for _, diagnostic := range result.Diagnostics {
			name := strings.TrimPrefix(diagnostic.Address, "data.aiinfra_spec_fit.")
			Contains(t, diagnostic.Detail, causes[name])
			delete(causes, name)
		}
		Equal(t, "clusters with no error", causes, map[string]string{})
		Contains(t, w.Read("trace.log"), "Kubernetes request")
		hidden(t, result.Raw+w.Read("trace.log"))

		for source, cause := range sources {
			for _, command := range [][]string{{"snapshot"}, {"report"}, {"explain", "default/pod"}} {
				printed := run(t, w, 1, append(command, "--kubeconfig", source)...)
				Contains(t, printed, cause)
				hidden(t, printed)
			}
		}
	})
}

func TestASecretInAManifestIsCheckedAndNotStored(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Write("lab.json", w.Read("lab.json")+wholeCluster)
		w.Write("job.yaml", sample.Document(`{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {token: hunter2}}`)+
			sample.Workload{Kind: "Job", Name: "train", Replicas: 2, Resources: sample.Cards(8)}.String())
		applied := w.Configure(onLab, `data "aiinfra_workload_fit" "job" {
		  cluster   = "lab"
		  workloads = { train = { manifest = file("job.yaml") } }
		}`, output("status", "data.aiinfra_workload_fit.job.status")).Apply().Output("status", `"fits"`)
		Lacks(t, applied.Raw+w.Read("terraform.tfstate"), "hunter2")
	})
}
