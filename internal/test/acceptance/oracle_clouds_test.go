package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var cloudProviders = flag.Bool("cloud-providers", false, "plan with the providers of Azure and Google, which scripts/tools.sh installs")

// offTheCloud sends all that is not for loopback to a proxy that refuses it.
func offTheCloud(t *testing.T, w *Workspace) {
	if !*cloudProviders {
		t.Skip("runs only with -cloud-providers")
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(proxy.Close)
	w.Env = append(w.Env, "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "GCE_METADATA_HOST="+strings.TrimPrefix(proxy.URL, "http://"))
}

// asIfApplied writes the state that creating the one resource would leave, with an ID and nothing else that the cloud would fill in.
func asIfApplied(t *testing.T, w *Workspace, id string) {
	var plan struct {
		Planned struct {
			Root struct {
				Resources []struct {
					Type, Name string
					Provider   string                     `json:"provider_name"`
					Version    int                        `json:"schema_version"`
					Values     map[string]json.RawMessage `json:"values"`
				}
			} `json:"root_module"`
		} `json:"planned_values"`
	}
	Must(t, json.Unmarshal([]byte(ReadFile(t, savedPlan(w))), &plan))
	r := plan.Planned.Root.Resources[0]
	maps.Copy(r.Values, map[string]json.RawMessage{"id": json.RawMessage(`"` + id + `"`)})
	values, err := json.Marshal(r.Values)
	Must(t, err)
	w.Write("terraform.tfstate", fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "a", "resources": [{"mode": "managed", "type": %q, "name": %q,
		"provider": %q, "instances": [{"schema_version": %d, "attributes": %s}]}]}`, r.Type, r.Name, `provider["`+r.Provider+`"]`, r.Version, values))
}

// poolOf has four nodes of 8 cards with these labels, and three pods that each fill one.
func poolOf(t *testing.T, labels string) string {
	objects := sample.Budget("other", "minAvailable: 1") + sample.Workload{Name: "llm", Resources: sample.Cards(8)}.On("gpu-1", "gpu-2", "gpu-3")
	for i := range 4 {
		objects += sample.Node{Name: sample.NodeName(i), Cards: 8, Labels: labels}.String()
	}
	return sample.Dump(t, objects)
}

// expectOfEdits plans each edit on its own, as an old text and its replacement, and looks for the third text in the answer.
func expectOfEdits(t *testing.T, w *Workspace, dump string, edits ...[3]string) {
	configured := w.Read("main.tf")
	for _, edit := range edits {
		plan := savedPlan(w.Edit("main.tf", edit[0], edit[1]), "-refresh=false")
		Contains(t, runInProcess(t, "check", "--snapshot", dump, "--plan", plan).output, edit[2])
		w.Write("main.tf", configured)
	}
}

func TestTheDefaultPoolOfAKS(t *testing.T) {
	w := terraform(t)
	offTheCloud(t, w)
	const zeros = "00000000-0000-0000-0000-000000000000"
	azure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		claims := base64.RawURLEncoding.EncodeToString([]byte(`{"oid": "` + zeros + `", "tid": "` + zeros + `", "appid": "` + zeros + `"}`))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "e30.%s.e30", "token_type": "Bearer", "expires_in": 3600, "value": [],
			"name": "lab", "resourceManager": "https://%s", "microsoftGraphResourceId": "https://%[2]s", "suffixes": {"storage": "invalid", "keyVaultDns": "invalid"},
			"authentication": {"loginEndpoint": "https://%[2]s", "audiences": ["https://%[2]s"], "tenant": "common", "identityProvider": "AAD"}}`, claims, r.Host)
	}))
	t.Cleanup(azure.Close)
	w.Write("azure.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: azure.Certificate().Raw})))
	w.Env = append(w.Env, "SSL_CERT_FILE="+w.Path("azure.pem"), "ARM_PROVIDER_ENHANCED_VALIDATION=false", "ARM_CLIENT_SECRET=none")
	w.Write("main.tf", withProviders(t, w, "azurerm")+fmt.Sprintf(`
provider "azurerm" {
  features {}
  metadata_host   = %q
  subscription_id = %q
  tenant_id       = %[2]q
  client_id       = %[2]q
  use_cli         = false
  resource_provider_registrations = "none"
}
resource "azurerm_kubernetes_cluster" "prod" {
  name                = "prod"
  location            = "westeurope"
  resource_group_name = "lab"
  dns_prefix          = "prod"
  identity { type = "SystemAssigned" }
  default_node_pool {
    name       = "gpu"
    vm_size    = "Standard_ND96asr_v4"
    node_count = 4
    temporary_name_for_rotation = "next"
  }
}`, strings.TrimPrefix(azure.URL, "https://"), zeros))
	asIfApplied(t, w, "/subscriptions/"+zeros+"/resourceGroups/lab/providers/Microsoft.ContainerService/managedClusters/prod")
	expectOfEdits(t, w, poolOf(t, "kubernetes.azure.com/agentpool: gpu, node.kubernetes.io/instance-type: Standard_ND96asr_v4"),
		[3]string{"node_count = 4", "node_count = 3", "fits: "},
		[3]string{"node_count = 4", "node_count = 2", "no_fit: "},
		[3]string{"Standard_ND96asr_v4", "Standard_NC24ads_A100_v4", "no_fit: "},
		[3]string{"Standard_ND96asr_v4", "Standard_ND96isr_H100_v5", "declared: "},
		[3]string{"Standard_ND96asr_v4", "Standard_Next", "Standard_Next"},
	)
}

func TestTheOwnPoolsOfAGKECluster(t *testing.T) {
	w := terraform(t)
	offTheCloud(t, w)
	w.Write("main.tf", withProviders(t, w, "google")+`
provider "google" {
  project      = "lab"
  access_token = "none"
}
resource "google_container_cluster" "prod" {
  name     = "prod"
  location = "us-central1-a"
  node_pool {
    name       = "gpu"
    node_count = 4
    node_config { machine_type = "a2-highgpu-8g" }
  }
}`)
	asIfApplied(t, w, "projects/lab/locations/us-central1-a/clusters/prod")
	expectOfEdits(t, w, poolOf(t, "cloud.google.com/gke-nodepool: gpu, node.kubernetes.io/instance-type: a2-highgpu-8g"),
		[3]string{"node_count = 4", "node_count = 3", "fits: "},
		[3]string{"node_count = 4", "node_count = 2", "no_fit: "},
		[3]string{"a2-highgpu-8g", "a2-highgpu-4g", "no_fit: "},
	)
}
