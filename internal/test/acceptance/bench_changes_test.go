package acceptance

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// busyFleet has as many ReplicaSets as nodes, each of its own size and on 25 nodes. On each node, three pods hold 6 of the 8 cards.
func busyFleet(b *testing.B, nodes int, more ...string) *Workspace {
	w := terraform(b)
	writeFleetOf(b, w.Path("lab.json"), nodes, nodes*podsPerNode, func(i int) *corev1.Pod {
		pod, node, slot := fleetPod(i), i/podsPerNode, i%podsPerNode
		app := (node/25*25+slot*7)%nodes/25*25 + max(slot-5, 0)
		size := fmt.Sprintf("cpu=%dm memory=%dMi", 100+app%900, 128+app%4000)
		if slot < 5 {
			app, size = -slot-1, "cpu=100m"
		} else if slot < 8 {
			size += " nvidia.com/gpu=2"
		}
		pod.Labels["app"], pod.OwnerReferences[0].Name = fmt.Sprint("app", app), fmt.Sprint("app", app)
		pod.Spec.Containers[0].Resources = Container("", size).Resources
		return pod
	})
	budget := `{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "a", "namespace": "default"},
		"spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "app0"}}}}`
	w.Write("lab.json", w.Read("lab.json")+wholeCluster+budget+strings.Join(more, ""))
	w.Write("nothing.yaml", sample.Namespace("default"))
	return w
}

func timedOnLab(b *testing.B, w *Workspace, code int, arguments ...string) float64 {
	return timedCommand(b, w, code, append(arguments, "--snapshot", "lab.json")...)
}

func timedReading(b *testing.B, w *Workspace) float64 {
	return timedOnLab(b, w, 0, "check", "-f", "nothing.yaml")
}

func BenchmarkDrainingATenth(b *testing.B) {
	w := busyFleet(b, 5000)
	racks := "rack in (" + strings.Join(generated(0, 25, func(i int) string { return fmt.Sprint(i * 10) }), ",") + ")"
	reportRatio(b, timedOnLab(b, w, 0, "check", "--drain", racks), timedReading(b, w))
}

func BenchmarkLosingEachNode(b *testing.B) {
	w := busyFleet(b, 500)
	reportRatio(b, timedOnLab(b, w, 0, "check", "--lose-each", corev1.LabelHostname), timedOnLab(b, w, 0, "check", "--lose", "node-0001"))
}

func BenchmarkMovesForAJobOfFourNodes(b *testing.B) {
	w := busyFleet(b, 2000, generated(0, 4, func(i int) string {
		pod := Pod(fmt.Sprint("train-", i), "", "Job", "cpu=64 nvidia.com/gpu=8")
		pod.OwnerReferences[0].APIVersion, pod.OwnerReferences[0].Name = "batch/v1", "train"
		return string(kube.Encode(pod))
	})...)
	Contains(b, run(b, w, 3, "explain", "--snapshot", "lab.json", "job/train"), "Moving 12 pods", "no fewer do")
	reportRatio(b, timedOnLab(b, w, 3, "explain", "job/train"), timedReading(b, w))
}

func BenchmarkTenTimesTheNodesAndTheWorkloads(b *testing.B) {
	const own = "labelSelector: {matchLabels: {app: app-%d}}"
	compare := func(b *testing.B, timed func(w *Workspace, nodes int) float64) {
		small := timed(terraform(b), 200)
		reportRatio(b, timed(terraform(b), 2000), small)
	}
	for name, rule := range map[string]string{
		"anti-affinity": "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, " + own + "}]}}",
		"zone spread":   "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, " + own + "}]",
		"tolerations":   "tolerations: [{key: team-%d, operator: Exists}]",
	} {
		b.Run(name, func(b *testing.B) {
			compare(b, func(w *Workspace, nodes int) float64 {
				w.Write("lab.json", dump(b, generated(0, nodes, fleetNode))+wholeCluster)
				w.Write("apps.yaml", strings.Join(generated(0, nodes/2, func(i int) string {
					return sample.Workload{Name: fmt.Sprint("app-", i), Replicas: 3, Resources: fmt.Sprintf("cpu: %dm", 100+i), Pod: fmt.Sprintf(rule, i)}.String()
				}), ""))
				return timedOnLab(b, w, 0, "check", "-f", "apps.yaml")
			})
		})
	}
	b.Run("explain -A", func(b *testing.B) {
		compare(b, func(w *Workspace, nodes int) float64 {
			waiting := generated(0, nodes/2*3, func(i int) *corev1.Pod {
				return Pod(fmt.Sprint("waiting-", i), "", "", fmt.Sprintf("cpu=%dm nvidia.com/gpu=8", 130000+i/3))
			})
			w.Write("lab.json", dump(b, generated(0, nodes, fleetNode), waiting...)+wholeCluster)
			return timedOnLab(b, w, 3, "explain", "-A")
		})
	})
}

// The time is what the other resources add to a check, against the time that Terraform takes to print their plan.
func BenchmarkAPlanOfManyOtherResources(b *testing.B) {
	w := terraform(b)
	w.Write("lab.json", w.Read("lab.json")+wholeCluster)
	timed := func(count int) float64 {
		// Terraform plans one block of many instances in quadratic time.
		w.Write("main.tf", strings.Join(generated(0, count/100, func(i int) string {
			return fmt.Sprintf("resource \"terraform_data\" \"r%d\" {\ncount = 100\ninput = { name = \"a${count.index}\", tags = { team = \"a\" } }\n}\n", i)
		}), ""))
		return timedOnLab(b, w, 0, "check", "--plan", savedPlan(w))
	}
	few := timed(100)
	added := timed(20100) - few
	reportRatio(b, added, median(generated(0, *rounds, func(int) float64 { return seconds(func() { w.Text("show", "-json", "plan.out") }) })))
}

func BenchmarkOneMapOfManyKeys(b *testing.B) {
	w := terraform(b)
	w.Write("lab.json", w.Read("lab.json")+wholeCluster)
	timed := func(keys int) float64 {
		data := generated(0, keys, func(i int) string { return fmt.Sprintf("  key-%d: value\n", i) })
		w.Write("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"+strings.Join(data, "")+sample.Workload{Name: "a", Replicas: 1}.String())
		return timedOnLab(b, w, 0, "check", "-f", "a.yaml")
	}
	reportRatio(b, timed(50000), timed(5000))
}
