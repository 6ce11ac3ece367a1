//go:build linux

package acceptance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/cloudtest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var rounds = flag.Int("rounds", 5, "how many times each side of a benchmark runs; the median counts")

// installed is a workspace that gets its providers from a mirror, as users do, so it pays for their checksums too.
func installed(b *testing.B, configuration string) *Workspace {
	b.Helper()
	w := terraform(b)
	w.Install(Mirror(b, map[string]string{
		"terraform.local/aiinfra/aiinfra/0.4.0":            providerBinary(b),
		"registry.terraform.io/hashicorp/kubernetes/3.1.0": Tool(b, "terraform-provider-kubernetes"),
	}))
	w.Write("main.tf", configuration)
	w.Text("init")
	return w
}

func seconds(run func()) float64 {
	start := time.Now()
	run()
	return time.Since(start).Seconds()
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

// cycle times a plan, its apply and a plan with no changes, from empty state.
func cycle(b *testing.B, name string, w *Workspace) float64 {
	b.Helper()
	for _, leftover := range []string{"terraform.tfstate", "aiinfra-catalog"} {
		Must(b, os.RemoveAll(w.Path(leftover)))
	}
	plan := seconds(func() { w.Text("plan", "-out=plan") })
	apply := seconds(func() { w.Text("apply", "plan") })
	again := seconds(func() { w.Text("plan", "-detailed-exitcode") })
	fmt.Printf("%-28s plan %6.2f s, apply %6.2f s, no-change plan %6.2f s\n", name, plan, apply, again)
	return plan + apply + again
}

// fleetNode differs from every other in its CPU, memory and labels, and carries what a kubelet really reports.
func fleetNode(i int) *corev1.Node {
	name := fmt.Sprintf("node-%04d", i)
	node := Node(name, fmt.Sprintf("cpu=%dm memory=%dKi ephemeral-storage=1Ti hugepages-2Mi=0 nvidia.com/gpu=8", 120000+i, 1000000000+i), map[string]string{
		"nvidia.com/gpu.product": "NVIDIA-A100", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		"topology.kubernetes.io/zone": fmt.Sprint("zone-", i%3), "node.kubernetes.io/instance-type": "gpu.8xlarge", "rack": fmt.Sprint(i / 20),
	})
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse, Message: "kubelet has enough"})
	}
	for image := range 5 {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("images.example/app@sha256:%064d", image)}, SizeBytes: 1 << 30})
	}
	return node
}

const podsPerNode = 30

func fleetPod(i int) *corev1.Pod {
	kind := "ReplicaSet"
	if i%podsPerNode < 5 {
		kind = "DaemonSet"
	}
	pod := Pod(fmt.Sprintf("pod-%06d", i), fmt.Sprintf("node-%04d", i/podsPerNode), kind, fmt.Sprintf("cpu=%dm memory=%dMi", 100+i%900, 128+i%4000))
	pod.Labels = map[string]string{"app": fmt.Sprint("app-", i%500), "pod-template-hash": "64c6fc5d9d"}
	pod.Spec.Containers = append(pod.Spec.Containers, Container("sidecar", "cpu=10m memory=32Mi"))
	for variable := range 8 {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", variable), Value: strings.Repeat("x", 40)})
	}
	return pod
}

func generated[T any](from, to int, generate func(int) T) (items []T) {
	for i := from; i < to; i++ {
		items = append(items, generate(i))
	}
	return items
}

func writeFleet(b *testing.B, path string, nodes, pods int) {
	writeFleetOf(b, path, nodes, pods, fleetPod)
}

// writeFleetOf indents as kubectl does.
func writeFleetOf(b *testing.B, path string, nodes, pods int, podOf func(int) *corev1.Pod) {
	file, err := os.Create(path)
	Must(b, err)
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	encoder.SetIndent("        ", "    ")
	separator := `{"apiVersion": "v1", "items": [`
	for i := range nodes + pods {
		_, _ = out.WriteString(separator)
		separator = ","
		if i < nodes {
			Must(b, encoder.Encode(fleetNode(i)))
		} else {
			Must(b, encoder.Encode(podOf(i-nodes)))
		}
	}
	_, _ = out.WriteString(`], "kind": "List"}`)
	Must(b, out.Flush())
	Must(b, file.Close())
}

func writeFleetAsYAML(b *testing.B, path string, nodes, pods int) {
	var text bytes.Buffer
	text.WriteString("apiVersion: v1\nitems:\n")
	add := func(item runtime.Object) {
		text.WriteString(AsYAML(b, []runtime.Object{item}))
	}
	for i := range nodes {
		add(fleetNode(i))
	}
	for i := range pods {
		add(fleetPod(i))
	}
	WriteFile(b, path, text.String()+"kind: List\n")
}

func BenchmarkAgainstKubernetesManifest(b *testing.B) {
	c := cluster(b, generated(0, 100, fleetNode)...)
	ours := installed(b, RequiredProviders+provider(catalogInLab, reaching(c, AdminToken))+manySpecs(50, "lab"))
	peer := installed(b, "provider \"kubernetes\" {\n"+reaching(c, AdminToken)+`}
	resource "kubernetes_manifest" "many" {
	  for_each = { for i in range(100) : "spec-${i}" => i }
	  manifest = {
	    apiVersion = "aiinfra.internal/v1"
	    kind       = "PublishedSpec"
	    metadata   = { name = each.key }
	    spec       = { enabled = true, requests = { cpu = "${1000 + each.value}m", memory = "${1024 + each.value}Mi", "nvidia.com/gpu" = "1" } }
	  }
	}`)
	var oursTimes, firstTimes, peerTimes []float64
	for range *rounds {
		c.Kubectl(b, "delete", "-f", Path("deploy", "crds"))
		cluster(b, generated(0, 100, fleetNode)...)
		firstTimes = append(firstTimes, cycle(b, "aiinfra, installing its CRDs", ours))
		// The API server delays writes to a CRD for its first seconds.
		time.Sleep(5 * time.Second)
		cluster(b, generated(0, 100, fleetNode)...)
		oursTimes = append(oursTimes, cycle(b, "aiinfra", ours))
		cluster(b, generated(0, 100, fleetNode)...)
		peerTimes = append(peerTimes, cycle(b, "kubernetes_manifest", peer))
	}
	b.ReportMetric(median(oursTimes), "aiinfra-s")
	b.ReportMetric(median(peerTimes), "peer-s")
	b.ReportMetric(median(peerTimes)/median(oursTimes), "times-faster")
	b.ReportMetric(median(firstTimes), "first-install-s")
	b.ReportMetric(median(peerTimes)/median(firstTimes), "times-faster-with-first-install")
}

// manyData is manySpecs(200, "lab") with terraform_data for both types of resource: the same arguments, and the same references.
const manyData = `
resource "terraform_data" "many" {
  for_each = { for i in range(200) : "spec-${i}" => i }
  input = {
    name = each.key, cpu = "${1000 + each.value}m", memory = "${1024 + each.value}Mi"
    accelerator = { name = "a100", k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-A100"] }
  }
}
resource "terraform_data" "associations" {
  for_each = terraform_data.many
  input    = { spec = each.value, cluster = "lab" }
}`

// Terraform's own cost depends on what resources hold and refer to. The target is against the baseline that passes only
// input on; the others show how much that choice matters.
func BenchmarkAgainstTerraformData(b *testing.B) {
	ours := RequiredProviders + onLab + manySpecs(200, "lab")
	sides := []struct{ name, configuration string }{
		{"aiinfra", ours},
		{"same-configuration", manyData},
		{"passing-input-only", strings.Replace(manyData, "spec = each.value", "spec = each.value.input", 1)},
		{"aiinfra-through-a-local", strings.Replace(ours, "= aiinfra_resource_spec.many", "= local.specs", 1) + "locals { specs = aiinfra_resource_spec.many }"},
	}
	workspaces := make([]*Workspace, len(sides))
	times := make([][]float64, len(sides))
	for i, side := range sides {
		workspaces[i] = installed(b, side.configuration)
		writeFleet(b, workspaces[i].Path("lab.json"), 5000, 0)
	}
	for range *rounds {
		for i, side := range sides {
			times[i] = append(times[i], cycle(b, side.name, workspaces[i]))
		}
	}
	b.ReportMetric(median(times[0]), "aiinfra-s")
	for i := 1; i < len(sides); i++ {
		b.ReportMetric(median(times[0])/median(times[i]), "times-"+sides[i].name)
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// timedPlan is the median time of a plan, and the provider's peak resident memory over all of them.
func timedPlan(w *Workspace) (elapsed, megabytes float64) {
	var times []float64
	for range *rounds {
		start, running := time.Now(), w.Start("plan")
		done := make(chan *Result)
		go func() { done <- running.Wait() }()
		for result := (*Result)(nil); result == nil; {
			select {
			case result = <-done:
				times = append(times, time.Since(start).Seconds())
				result.OK()
			case <-time.After(10 * time.Millisecond):
				pid, _ := os.ReadFile(w.Path("provider.pid"))
				status, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/status")
				if peak := peakMemory.FindSubmatch(status); peak != nil {
					kilobytes, _ := strconv.ParseFloat(string(peak[1]), 64)
					megabytes = max(megabytes, kilobytes*1024/1e6)
				}
			}
		}
	}
	fmt.Printf("plans of %.2f s\n", times)
	return median(times), megabytes
}

func BenchmarkAtKubernetesLimits(b *testing.B) {
	compare := func(b *testing.B, w *Workspace, grow func(from, to int)) {
		grow(0, 500)
		tenth, _ := timedPlan(w)
		grow(500, 5000)
		full, megabytes := timedPlan(w)
		b.ReportMetric(tenth, "tenth-s")
		b.ReportMetric(full, "full-s")
		b.ReportMetric(full/tenth, "times-a-tenth")
		b.ReportMetric(megabytes, "provider-MB")
	}
	fromDump := func(write func(b *testing.B, path string, nodes, pods int)) func(*testing.B) {
		return func(b *testing.B) {
			w := wrapped(b, "echo $$ >provider.pid").Configure(provider("", `snapshot = "dump"`), allThree)
			compare(b, w, func(_, nodes int) { write(b, w.Path("dump"), nodes, nodes*podsPerNode) })
			info, err := os.Stat(w.Path("dump"))
			Must(b, err)
			b.ReportMetric(float64(info.Size())/1e6, "dump-MB")
		}
	}
	b.Run("json", fromDump(writeFleet))
	b.Run("yaml", fromDump(writeFleetAsYAML))
	b.Run("live", func(b *testing.B) {
		c := StartControlPlane(b, false)
		b.Cleanup(c.Stop)
		compare(b, wrapped(b, "echo $$ >provider.pid").Configure(provider("", reaching(c, AdminToken)), allThree), func(from, to int) {
			c.AddNodes(b, generated(from, to, fleetNode)...)
			c.AddPods(b, generated(from*podsPerNode, to*podsPerNode, fleetPod)...)
		})
	})
}

func BenchmarkRequestsInAPlan(b *testing.B) {
	for _, specs := range []int{10, 500} {
		total := 0
		for _, count := range requestsOfAPlan(b, cluster(b, gpuNodes()...), specs) {
			total += count
		}
		b.ReportMetric(float64(total), fmt.Sprintf("kubernetes-requests/%d-specs", specs))

		server := cloudtest.AIHC(b, ReadFile(b, Path("examples", "demo", "pool.json")))
		w := terraform(b).Configure(provider(fmt.Sprintf("aihc { endpoint = %q }", server.URL), nowhere), manySpecs(specs, "cce-ycfzg3te"))
		useCloudCredentials(w)
		w.Edit("main.tf", `"nvidia.com/gpu"`, `"baidu.com/a100_80g_cgpu"`).Edit("main.tf", "NVIDIA-A100", "A100-80G").Plan().Silent()
		b.ReportMetric(float64(len(server.Requests())), fmt.Sprintf("aihc-requests/%d-specs", specs))
	}
}
