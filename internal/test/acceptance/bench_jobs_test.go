//go:build linux

package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report/fleet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// timedCommand is the median time of a command, as a process of its own.
func timedCommand(b *testing.B, w *Workspace, code int, arguments ...string) float64 {
	return median(generated(0, *rounds, func(int) float64 {
		return seconds(func() { run(b, w, code, arguments...) })
	}))
}

func reportRatio(b *testing.B, elapsed, baseline float64) {
	b.ReportMetric(elapsed, "s")
	b.ReportMetric(baseline, "baseline-s")
	b.ReportMetric(elapsed/baseline, "times-the-baseline")
}

// The control plane runs once, and is timed from the first pod's creation to the last one's binding.
func BenchmarkCheckAgainstTheControlPlane(b *testing.B) {
	nodes, pods := traceNodes(b), tracePods(b, true)[:4000]
	w := terraform(b)
	w.Write("nodes.json", dump(b, nodes)+wholeCluster)
	w.Write("pods.json", dump(b, nil, pods...))
	check := timedCommand(b, w, 0, "check", "--snapshot", "nodes.json", "-f", "pods.json", "--fail-on", "unverified")

	c := StartControlPlane(b, false)
	b.Cleanup(c.Stop)
	c.AddNodes(b, nodes...)
	c.StartScheduler(b)
	c.AwaitScheduler(b)
	binding := seconds(func() {
		c.AddPods(b, pods...)
		for undecided := true; undecided; time.Sleep(250 * time.Millisecond) {
			unbound, err := c.Admin.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=", ResourceVersion: "0"})
			Must(b, err)
			undecided = false
			for _, pod := range unbound.Items {
				undecided = undecided || len(pod.Status.Conditions) == 0
			}
		}
	})
	b.ReportMetric(check, "check-s")
	b.ReportMetric(binding, "control-plane-s")
	b.ReportMetric(binding/check, "times-faster")
}

const jobOnePerNode = `
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 1000
  template:
    metadata: {labels: {app: train}}
    spec:
      restartPolicy: Never
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: train}}}]}}
      containers: [{name: main, image: none, resources: {limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}}}]
`

func BenchmarkOnAFleetInUse(b *testing.B) {
	w := wrapped(b, "echo $$ >provider.pid")
	writeFleet(b, w.Path("lab.json"), 5000, 5000*podsPerNode)
	b.Run("a job with anti-affinity", func(b *testing.B) {
		w.Write("job.yaml", jobOnePerNode)
		oneSpec, _ := timedPlan(w.Configure(onLab, fitOf("fit", `{ cpu = 8, memory = "64Gi", accelerator = { k8s_key = "nvidia.com/gpu" } }`)))
		job, megabytes := timedPlan(w.Configure(onLab, `data "aiinfra_workload_fit" "job" {
		  cluster   = "lab"
		  workloads = { train = { manifest = file("job.yaml") } }
		}`))
		reportRatio(b, job, oneSpec)
		b.ReportMetric(megabytes, "provider-MB")
	})
	b.Run("the fleet's part of a report", func(b *testing.B) {
		whole := timedCommand(b, w, 0, "report", "--snapshot", "lab.json")
		client := session.New(session.Config{Clusters: []session.ClusterConfig{{Name: "lab", Snapshot: w.Path("lab.json")}}})
		cluster, err := client.Cluster(b.Context(), "lab")
		Must(b, err)
		pods := slices.Collect(client.OriginOf(b.Context(), "lab").Objects.Pods.All())
		part := median(generated(0, *rounds, func(int) float64 {
			return seconds(func() { fleet.Count(cluster, &fleet.Offers{}, nil, pods) })
		}))
		reportRatio(b, part, whole)
	})
}

func BenchmarkGroupingWaitingPods(b *testing.B) {
	waiting := generated(0, 5000, func(i int) *corev1.Pod {
		return Pod(fmt.Sprint("waiting-", i), "", "", fmt.Sprintf("cpu=%d memory=64Gi nvidia.com/gpu=8", 130+i%50))
	})
	w := terraform(b)
	w.Write("lab.json", dump(b, generated(0, 5000, fleetNode), waiting...)+wholeCluster)
	one := timedCommand(b, w, 3, "explain", "--snapshot", "lab.json", "default/waiting-0")
	reportRatio(b, timedCommand(b, w, 3, "explain", "--snapshot", "lab.json", "-A"), one)
}

// Each side is check on 5,000 nodes, for a Job of 8 pods in a queue of Kueue's.
func BenchmarkRacksAndNUMAZones(b *testing.B) {
	nodes := generated(0, 5000, fleetNode)
	objects := teamObjects(1, 1)
	timed := func(b *testing.B, annotations string, objects ...string) float64 {
		w := terraform(b)
		writeItems(b, w.Path("lab.json"), nodes, objects...)
		w.Write("job.yaml", `{apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: team-0, labels: {kueue.x-k8s.io/queue-name: gpu}},
		  spec: {parallelism: 8, template: {metadata: {annotations: {`+annotations+`}},
		  spec: {restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}}}]}}}}`)
		return timedCommand(b, w, 0, "check", "--snapshot", "lab.json", "-f", "job.yaml", "--fail-on", "no_fit,unverified")
	}
	plain := timed(b, "", objects...)
	b.Run("racks", func(b *testing.B) {
		withTopology := strings.Replace(strings.Join(objects, ",\n"), `"nodeLabels"`, `"topologyName": "racks", "nodeLabels"`, 1)
		topology := `{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Topology", "metadata": {"name": "racks"},
		  "spec": {"levels": [{"nodeLabel": "rack"}, {"nodeLabel": "kubernetes.io/hostname"}]}}`
		reportRatio(b, timed(b, "kueue.x-k8s.io/podset-required-topology: rack", withTopology, topology), plain)
	})
	b.Run("NUMA zones", func(b *testing.B) {
		const resources = `"type": "Node", "resources": [{"name": "cpu", "capacity": "60", "allocatable": "60", "available": "60"},
		  {"name": "nvidia.com/gpu", "capacity": "4", "allocatable": "4", "available": "4"}]`
		zones := generated(0, len(nodes), func(i int) string {
			return fmt.Sprintf(`{"apiVersion": "topology.node.k8s.io/v1alpha2", "kind": "NodeResourceTopology", "metadata": {"name": %s},
			  "attributes": [{"name": "topologyManagerPolicy", "value": "single-numa-node"}, {"name": "topologyManagerScope", "value": "container"}],
			  "zones": [{"name": "node-0", %s}, {"name": "node-1", %[2]s}]}`, kube.Encode(nodes[i].Name), resources)
		})
		reportRatio(b, timed(b, "", append(zones, objects...)...), plain)
	})
}

func BenchmarkAMenuForManySizes(b *testing.B) {
	nodes := traceCluster(b)
	timed := func(sizes int) float64 {
		needs := generated(0, sizes, func(i int) suggest.Need {
			shape := suggest.Shape{Cards: int64(i % 3), CPU: int64(500 + i*7919%60000), Memory: int64(1024+i) * spec.Mi}
			return suggest.Need{Count: 1, Shape: shape}
		})
		return median(generated(0, *rounds, func(int) float64 {
			return seconds(func() { suggest.Choose(nodes, needs, 12) })
		}))
	}
	reportRatio(b, timed(100_000), timed(10_000))
}
