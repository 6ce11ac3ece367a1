//go:build linux

package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// writeItems writes a dump. Each of items is JSON.
func writeItems(b *testing.B, path string, nodes []*corev1.Node, items ...string) {
	for _, node := range nodes {
		items = append(items, string(kube.Encode(node)))
	}
	WriteFile(b, path, `{"kind": "List", "items": [`+strings.Join(items, ",\n")+"]}")
}

// teamObjects is namespaces, each with a quota, a limit range and a LocalQueue, and ClusterQueues in cohorts of ten.
func teamObjects(namespaces, queues int) (objects []string) {
	add := func(apiVersion, kind, metadata, spec string) {
		objects = append(objects, fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {%s}, "spec": {%s}}`, apiVersion, kind, metadata, spec))
	}
	const kueue = "kueue.x-k8s.io/v1beta2"
	for i := range namespaces {
		in := fmt.Sprintf(`"name": "gpu", "namespace": "team-%d"`, i)
		add("v1", "Namespace", fmt.Sprintf(`"name": "team-%d"`, i), "")
		add("v1", "ResourceQuota", in, fmt.Sprintf(`"hard": {"requests.nvidia.com/gpu": "%d", "requests.cpu": "900"}`, 8+i%50))
		add("v1", "LimitRange", in, `"limits": [{"type": "Container", "max": {"cpu": "128"}}]`)
		if queues > 0 {
			add(kueue, "LocalQueue", in, fmt.Sprintf(`"clusterQueue": "queue-%d"`, i%queues))
		}
	}
	for i := range queues {
		add(kueue, "ClusterQueue", fmt.Sprintf(`"name": "queue-%d"`, i), fmt.Sprintf(`"namespaceSelector": {}, "cohortName": "cohort-%d", "resourceGroups": [{"coveredResources": ["cpu", "memory", "nvidia.com/gpu"],
		  "flavors": [{"name": "a100", "resources": [{"name": "cpu", "nominalQuota": 900}, {"name": "memory", "nominalQuota": "9Ti"}, {"name": "nvidia.com/gpu", "nominalQuota": %d}]}]}]`, i/10, 8+i%20))
	}
	if queues > 0 {
		add(kueue, "ResourceFlavor", `"name": "a100"`, `"nodeLabels": {"nvidia.com/gpu.product": "NVIDIA-A100"}`)
		add("scheduling.k8s.io/v1", "PriorityClass", `"name": "any"`, "") // It shows that a dump has no Cohort to save.
	}
	return objects
}

func inNamespaces(count int) string {
	return fmt.Sprintf(`namespaces = [for i in range(%d) : "team-${i}"]`, count)
}

func BenchmarkRequestsWithNamespaces(b *testing.B) {
	c := StartControlPlane(b, false)
	b.Cleanup(c.Stop)
	c.AddNodes(b, gpuNodes()...)
	c.Create(b, teamObjects(200, 0)...)
	var log requestLog
	live := provider("", fmt.Sprintf("host = %q", c.Proxy(b, log.record)))
	for specs, namespaces := range map[int]int{10: 2, 500: 200} {
		terraform(b).Configure(live, manyInACatalog(0, specs, 1024, "{ lab = { "+inNamespaces(namespaces)+" } }")).Plan().OK()
		total := 0
		for _, count := range log.take() {
			total += count
		}
		b.ReportMetric(float64(total), fmt.Sprintf("requests/%d-specs", specs))
	}
}

// A catalog has next to none of Terraform's own cost, so its ratio is the stricter one.
func BenchmarkNamespacesAndQueues(b *testing.B) {
	w := wrapped(b, "echo $$ >provider.pid")
	writeItems(b, w.Path("lab.json"), generated(0, 5000, fleetNode), teamObjects(2000, 500)...)
	for form, configuration := range map[string]func(scope string) string{
		"catalog": func(scope string) string { return manyInACatalog(0, 200, 1024, "{ lab = {\n"+scope+"\n} }") },
		"singles": func(scope string) string {
			return strings.Replace(manySpecs(200, "lab"), "spec     = each.value", "spec = each.value\n"+scope, 1)
		},
	} {
		b.Run(form, func(b *testing.B) {
			none, _ := timedPlan(w.Configure(onLab, configuration("")))
			twenty, megabytes := timedPlan(w.Configure(onLab, configuration(inNamespaces(20)+"\nkueue_queue = \"gpu\"")))
			w.Plan().Silent()
			b.ReportMetric(twenty, "s")
			b.ReportMetric(twenty/none, "times-no-namespaces")
			b.ReportMetric(megabytes, "provider-MB")
		})
	}
}

// Each node has 8 cards with IDs of their own, and from none to three jobs on them.
func BenchmarkSharedAndDynamicCards(b *testing.B) {
	w := wrapped(b, "echo $$ >provider.pid").Configure(onLab, manyInACatalog(0, 50, 1024, "{ lab = {} }"))
	timed := func(describe func(node *corev1.Node, jobs []*corev1.Pod) []string, items ...string) (elapsed, megabytes float64) {
		nodes := generated(0, 5000, fleetNode)
		for i, node := range nodes {
			jobs := generated(0, i%4, func(job int) *corev1.Pod {
				return Pod(fmt.Sprint(node.Name, "-", job), node.Name, "Job", "cpu=1 nvidia.com/gpu=1")
			})
			items = append(items, describe(node, jobs)...)
			for _, job := range jobs {
				items = append(items, string(kube.Encode(job)))
			}
		}
		writeItems(b, w.Path("lab.json"), nodes, append(items, teamObjects(1, 0)[0])...)
		w.Plan().Silent()
		return timedPlan(w)
	}
	plain, _ := timed(func(*corev1.Node, []*corev1.Pod) []string { return nil })
	report := func(kind string, elapsed, megabytes float64) {
		b.ReportMetric(elapsed/plain, kind+"-times-plain")
		b.ReportMetric(megabytes, kind+"-MB")
	}
	b.ReportMetric(plain, "plain-s")

	elapsed, megabytes := timed(func(node *corev1.Node, jobs []*corev1.Pod) []string {
		node.Status.Capacity["nvidia.com/gpu"] = resource.MustParse("80")
		node.Status.Allocatable = node.Status.Capacity
		node.Annotations = map[string]string{"hami.io/node-nvidia-register": strings.Join(generated(0, 8, func(card int) string {
			return fmt.Sprintf("GPU-%s-%d,10,81920,100,NVIDIA-A100,0,true:", node.Name, card)
		}), "")}
		for card, job := range jobs {
			job.Annotations = map[string]string{"hami.io/vgpu-devices-allocated": fmt.Sprintf("GPU-%s-%d,NVIDIA,81920,100:;", node.Name, card)}
		}
		return nil
	})
	report("hami", elapsed, megabytes)

	const dra = `{"apiVersion": "resource.k8s.io/v1", "kind": `
	elapsed, megabytes = timed(func(node *corev1.Node, jobs []*corev1.Pod) (items []string) {
		delete(node.Status.Capacity, "nvidia.com/gpu")
		node.Status.Allocatable = node.Status.Capacity
		for card, job := range jobs {
			items = append(items, fmt.Sprintf(dra+`"ResourceClaim", "metadata": {"name": %q, "namespace": "default"}, "status": {"reservedFor": [{"resource": "pods", "name": %[1]q}],
			  "allocation": {"devices": {"results": [{"request": "gpu", "driver": "gpu.nvidia.com", "pool": %q, "device": "gpu-%d"}]}}}}`, job.Name, node.Name, card))
		}
		devices := generated(0, 8, func(card int) string {
			return fmt.Sprintf(`{"name": "gpu-%d", "capacity": {"memory": {"value": "80Gi"}}, "attributes": {"type": {"string": "gpu"}, "uuid": {"string": "GPU-%s-%[1]d"},
			  "productName": {"string": "NVIDIA A100"}, "architecture": {"string": "Ampere"}, "brand": {"string": "Nvidia"}, "driverVersion": {"version": "580.65.6"}}}`, card, node.Name)
		})
		return append(items, fmt.Sprintf(dra+`"ResourceSlice", "metadata": {"name": %q}, "spec": {"driver": "gpu.nvidia.com", "nodeName": %[1]q,
		  "pool": {"name": %[1]q, "generation": 1, "resourceSliceCount": 1}, "devices": [%s]}}`, node.Name, strings.Join(devices, ",")))
	}, dra+`"DeviceClass", "metadata": {"name": "gpu.nvidia.com"}, "spec": {"extendedResourceName": "nvidia.com/gpu",
	  "selectors": [{"cel": {"expression": "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]}}`)
	report("dra", elapsed, megabytes)

	binary, err := os.Stat(providerBinary(b))
	Must(b, err)
	b.ReportMetric(float64(binary.Size())/1e6, "binary-MB")
}

func BenchmarkAdmittingAnUnlabelledDeployment(b *testing.B) {
	c := cluster(b, gpuNodes()...)
	deployment := FromYAML[appsv1.Deployment](b, `{metadata: {name: plain}, spec: {selector: {matchLabels: {app: a}},
	  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: none}]}}}}`)
	w := terraform(b)
	milliseconds := func(specs int) float64 {
		w.Configure(provider("", reaching(c, AdminToken)), manyInACatalog(0, specs, 1024, "{ lab = {} }"), `resource "aiinfra_admission_policy" "lab" { cluster = "lab" }`).Apply().OK()
		time.Sleep(2 * time.Second) // The API server learns of the specs through a watch.
		return 1000 * median(generated(0, 300, func(int) float64 {
			return seconds(func() {
				_, err := c.Admin.AppsV1().Deployments("default").Create(b.Context(), &deployment, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				Must(b, err)
			})
		}))
	}
	one, many := milliseconds(1), milliseconds(200)
	w.Destroy().OK()
	b.ReportMetric(one, "ms/1-spec")
	b.ReportMetric(many, "ms/200-specs")
	b.ReportMetric(many/one, "times-1-spec")
}

func BenchmarkACatalogAgainstSingleResources(b *testing.B) {
	const clusters = `{ for i in range(50) : "c${i}" => {} }`
	fleet := func(configuration string) *Workspace {
		blocks := generated(0, 50, func(i int) string { return clusterBlock(fmt.Sprint("c", i), `snapshot = "lab.json"`) })
		return installed(b, RequiredProviders+"provider \"aiinfra\" {\n"+strings.Join(blocks, "")+"}\n"+configuration)
	}
	small := fleet(manyInACatalog(0, 20, 1024, clusters))
	large := fleet(manyInACatalog(0, 200, 1024, clusters))
	var smallTimes, largeTimes []float64
	for range *rounds {
		smallTimes = append(smallTimes, cycle(b, "1,000 offers", small))
		largeTimes = append(largeTimes, cycle(b, "10,000 offers", large))
	}
	// It takes minutes, so it runs once.
	singles := cycle(b, "1,000 associations", fleet(strings.NewReplacer(
		"for_each = aiinfra_resource_spec.many", `for_each = { for pair in setproduct(keys(local.specs), keys(`+clusters+`)) : join("/", pair) => pair }`,
		"= each.value\n", "= local.specs[each.value[0]]\n", `"lab"`, "each.value[1]",
	).Replace(manySpecs(20, "lab"))+"locals { specs = aiinfra_resource_spec.many }"))
	b.ReportMetric(median(smallTimes), "1000-offers-s")
	b.ReportMetric(singles/median(smallTimes), "times-faster")
	b.ReportMetric(median(largeTimes)/median(smallTimes), "10000-times-1000")

	arguments := generated(0, 50, func(i int) string { return fmt.Sprintf("--snapshot=c%d=lab.json", i) })
	b.ReportMetric(float64(len(run(b, small, 0, append([]string{"report", "--format=html"}, arguments...)...)))/1e6, "report-MB")
}
