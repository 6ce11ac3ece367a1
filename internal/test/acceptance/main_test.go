// Package acceptance tests the built provider through the Terraform and OpenTofu CLIs, against a real control plane.
package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var providerDir string

func TestMain(m *testing.M) {
	var err error
	providerDir, err = os.MkdirTemp("", "aiinfra-provider")
	if err != nil {
		panic(err)
	}
	defer func() {
		for _, idle := range planes.idle {
			idle.Stop()
		}
		_ = os.RemoveAll(providerDir)
	}()
	m.Run()
}

var buildProvider = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s -w", "-o", providerDir, Path()).CombinedOutput()
})

func providerBinary(t testing.TB) string {
	t.Helper()
	Tool(t, "terraform")
	if output, err := buildProvider(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(providerDir, "terraform-provider-aiinfra")
}

// workspace has the dump that onLab reads.
func workspace(t testing.TB, cli string) *Workspace {
	t.Helper()
	w := NewWorkspace(t, cli, filepath.Dir(providerBinary(t)))
	w.Write("lab.json", dump(t, gpuNodes()))
	return w
}

func terraform(t testing.TB) *Workspace { t.Helper(); return workspace(t, "terraform") }

// offline runs a test on both CLIs, beside other tests.
func offline(t *testing.T, test func(t *testing.T, w *Workspace)) {
	t.Parallel()
	onBothCLIs(t, test)
}

var clis = []string{"terraform", "tofu"}

func onBothCLIs(t *testing.T, test func(t *testing.T, w *Workspace)) {
	for _, cli := range clis {
		t.Run(cli, func(t *testing.T) { test(t, workspace(t, cli)) })
	}
}

// gpuNodes each hold eight of smallSpec exactly.
func gpuNodes() []*corev1.Node {
	const resources = "cpu=64 memory=512Gi nvidia.com/gpu=8"
	labels := map[string]string{"nvidia.com/gpu.product": "NVIDIA-A100", "zone": "a"}
	return []*corev1.Node{Node("gpu-1", resources, labels), Node("gpu-2", resources, labels)}
}

func dump(t testing.TB, nodes []*corev1.Node, pods ...*corev1.Pod) string {
	t.Helper()
	items := []any{}
	for _, node := range nodes {
		items = append(items, node)
	}
	for _, pod := range pods {
		items = append(items, pod)
	}
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	Must(t, err)
	return string(text)
}

// provider has one cluster, "lab", with these arguments.
func provider(settings, clusterArguments string) string {
	return fmt.Sprintf("provider \"aiinfra\" {\n%s\ncluster {\nname = \"lab\"\n%s\n}\n}\n", settings, clusterArguments)
}

func reaching(c *ControlPlane, token string) string {
	return fmt.Sprintf("host = %q\ncluster_ca_certificate = %q\ntoken = %q\n", c.Host, c.CA, token)
}

var onLab = provider("", `snapshot = "lab.json"`)

const (
	catalogInLab = `catalog_cluster = "lab"`
	// nowhere is a loopback port that nothing listens on.
	nowhere = `host = "https://127.0.0.1:1"`

	metric = `resource "aiinfra_spec_metric" "a100" {
  name            = "a100"
  k8s_key         = "nvidia.com/gpu"
  selector_key    = "nvidia.com/gpu.product"
  selector_values = ["NVIDIA-A100"]
}`
	smallSpec = `resource "aiinfra_resource_spec" "small" {
  name        = "small"
  cpu         = 8
  memory      = "64Gi"
  accelerator = aiinfra_spec_metric.a100
  # spec
}`
	association = `resource "aiinfra_cluster_association" "lab" {
  spec    = aiinfra_resource_spec.small
  cluster = "lab"
  # association
}`
	allThree = metric + "\n" + smallSpec + "\n" + association + "\n"

	metricAddress      = "aiinfra_spec_metric.a100"
	specAddress        = "aiinfra_resource_spec.small"
	associationAddress = "aiinfra_cluster_association.lab"
	specFile           = "aiinfra-catalog/resourcespecs/small.yaml"
)

var allAddresses = []string{associationAddress, specAddress, metricAddress}

func output(name, expression string) string {
	return fmt.Sprintf("output %q {\n  value = %s\n}\n", name, expression)
}

// manySpecs is count specs of different sizes, each associated with a cluster.
func manySpecs(count int, clusterName string) string {
	return metric + fmt.Sprintf(`
resource "aiinfra_resource_spec" "many" {
  for_each    = { for i in range(%d) : "spec-${i}" => i }
  name        = each.key
  cpu         = "${1000 + each.value}m"
  memory      = "${1024 + each.value}Mi"
  accelerator = aiinfra_spec_metric.a100
}
resource "aiinfra_cluster_association" "many" {
  for_each = aiinfra_resource_spec.many
  spec     = each.value
  cluster  = %q
}
`, count, clusterName)
}
