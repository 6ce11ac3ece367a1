package acceptance

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	aiinfra "github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const everyArgument = `
resource "aiinfra_spec_metric" "a100" {
  name            = "a100"
  k8s_key         = "nvidia.com/gpu"
  selector_key    = "nvidia.com/gpu.product"
  selector_values = ["NVIDIA-A100", "NVIDIA-A800"]
  max_per_pod     = 8
  vendor          = "NVIDIA"
  model           = "A100"
  device_memory   = "80Gi"
  description     = "on"
}
resource "aiinfra_resource_spec" "small" {
  name              = "small"
  display_name      = "2024-01-01"
  description       = "两张卡 <&>\nyes: no"
  cpu               = "16 vCPU"
  memory            = "128 GiB"
  ephemeral_storage = "10G"
  shared_memory     = "1024Mi"
  accelerator       = aiinfra_spec_metric.a100
  accelerator_count = 2
  extra_resources   = { "rdma/hca" = 1, "hugepages-2Mi" = "4Mi" }
  node_selector     = { zone = "a" }
  tolerations       = ["sku=gpu:NoSchedule", "spot"]
  scenarios         = ["training", "inference"]
  enabled           = false
  cpu_limit         = "none"
  memory_limit      = "160Gi"
  runtime_class     = "nvidia"
  priority_class    = "batch"
  scheduler_name    = "other"
}
resource "aiinfra_cluster_association" "lab" {
  spec            = aiinfra_resource_spec.small
  cluster         = "lab"
  min_instances   = 2
  on_mismatch     = "warn"
  accelerator     = aiinfra_spec_metric.a100
  extra_resources = {}
  node_selector   = { zone = "b" }
  tolerations     = []
  runtime_class   = "kata"
  priority_class  = "high"
  namespaces      = ["team-a", "team-b"]
  kueue_queue     = "gpu"
  topology_key    = "zone"
}
`

// The framework's own harness checks that each step ends in an empty plan, and that imports equal state.
func TestCreateImportUpdateDelete(t *testing.T) {
	t.Setenv("TF_ACC_TERRAFORM_PATH", Tool(t, "terraform"))
	t.Setenv("TF_CLI_CONFIG_FILE", TempFile(t, "cli.tfrc", fmt.Sprintf("provider_installation {\nfilesystem_mirror { path = %q }\n}", t.TempDir())))
	t.Setenv("CHECKPOINT_DISABLE", "1")
	t.Setenv("AIINFRA_STRICT", "")
	settings := provider(fmt.Sprintf("catalog_path = %q", t.TempDir()), fmt.Sprintf("snapshot = %q", TempFile(t, "lab.json", dump(t, gpuNodes()))))
	is := func(address, attribute string, value knownvalue.Check) statecheck.StateCheck {
		return statecheck.ExpectKnownValue(address, tfjsonpath.New(attribute), value)
	}

	steps := []resource.TestStep{{
		Config: settings + everyArgument,
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectUnknownValue(specAddress, tfjsonpath.New("id")),
			plancheck.ExpectKnownValue(specAddress, tfjsonpath.New("requests").AtMapKey("memory"), knownvalue.StringExact("128Gi")),
			plancheck.ExpectKnownValue(associationAddress, tfjsonpath.New("pod_settings_json"), knownvalue.StringRegexp(regexp.MustCompile(`"sizeLimit":"1Gi"`))),
		}},
		ConfigStateChecks: []statecheck.StateCheck{
			is(specAddress, "cpu", knownvalue.StringExact("16 vCPU")),
			statecheck.ExpectIdentity(associationAddress, map[string]knownvalue.Check{"cluster": knownvalue.StringExact("lab"), "spec": knownvalue.StringExact("small")}),
		},
	}}
	for _, address := range allAddresses {
		steps = append(steps,
			resource.TestStep{ResourceName: address, ImportState: true, ImportStateVerify: true},
			resource.TestStep{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithResourceIdentity})
	}
	resource.UnitTest(t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){"aiinfra": func() (tfprotov6.ProviderServer, error) { //nolint:unparam // The harness sets the signature.
			return aiinfra.NewServer("test"), nil
		}},
		Steps: append(steps, resource.TestStep{
			Config: settings + allThree,
			ConfigStateChecks: []statecheck.StateCheck{
				is(specAddress, "accelerator_count", knownvalue.Int64Exact(1)), is(specAddress, "enabled", knownvalue.Bool(true)),
				is(specAddress, "tolerations", knownvalue.Null()), is(associationAddress, "on_mismatch", knownvalue.StringExact("error")),
			},
		}, resource.TestStep{
			Config:            settings + association + "\nresource \"aiinfra_resource_spec\" \"small\" {\nname = \"small\"\ncpu = 1\ndescription = \"\"\nscenarios = []\n}",
			ConfigStateChecks: []statecheck.StateCheck{is(specAddress, "accelerator_count", knownvalue.Null())},
		}),
	})
}
