package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var karpenterCases = flag.Int("karpenter-cases", 0, "how many generated cases to compare with Karpenter, which scripts/component.sh builds")

const (
	// kwokMachine is what the simulated cloud sells. It keeps 100m and 10Mi for the system.
	kwokMachine = `[{"name": "gpu.large", "architecture": "amd64", "operatingSystems": ["linux"], "resources": {"cpu": "32", "memory": "128Gi", "nvidia.com/gpu": "4"}, "offerings": [
	  {"Price": 1, "Requirements": [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]}, {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a"]}]},
	  {"Price": 2, "Requirements": [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]}, {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a"]}]}]}]`
	podsForKarpenter = 9
	// Karpenter holds to a limit of nodes only between batches of pods, and kwok, which reports too little capacity, to one of CPU only within a batch.
	oneNode  = "nodes: 1, cpu: 32"
	twoNodes = "nodes: 2, cpu: 70"
)

// generateKarpenterCase has a NodePool with a limit of one or two nodes, and perhaps a DaemonSet. Both are named after it.
func generateKarpenterCase(seed int, name string) (offer spec.Offer, objects []string) {
	random := rand.New(rand.NewPCG(uint64(seed), 10))
	offer = spec.Offer{MinInstances: 1, Accepted: spec.Spec{CPU: sample.Pick[spec.Quantity](random, "4", "7", "8", "15", "30")}}
	s := &offer.Accepted
	s.Accelerator = &spec.Metric{K8sKey: fit.NVIDIACard}
	s.AcceleratorCount = sample.Pick[int64](random, 1, 1, 2)
	s.Tolerations = sample.Pick(random, nil, []string{"sku"}, []string{"sku"})
	s.NodeSelector = map[string]string{"case": name}
	if key, value, selects := strings.Cut(sample.Pick(random, "", "",
		"karpenter.sh/capacity-type=on-demand",
		"topology.kubernetes.io/zone=a",
		"example.com/tier=gold",
		"nvidia.com/gpu.product=A100"), "="); selects {
		s.NodeSelector[key] = value
	}
	requirements := []string{
		sample.Pick(random, "{key: karpenter.sh/capacity-type, operator: In, values: [spot]}", "{key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}"),
		sample.Pick(random, "{key: kubernetes.io/os, operator: In, values: [linux]}",
			"{key: example.com/tier, operator: In, values: [gold, silver]}",
			"{key: example.com/tier, operator: In, values: [silver]}",
			"{key: example.com/tier, operator: Exists}"),
	}
	objects = append(objects, fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {limits: {%s}, template: {metadata: {labels: {case: %[1]s}},
	  spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: %[3]s}, requirements: [%s], taints: [%s]}}}}`,
		name,
		sample.Pick(random, oneNode, oneNode, twoNodes, twoNodes, twoNodes, "nvidia.com/gpu: 3", "cpu: 31"),
		sample.Pick(random, "default", "default", "default", "default", "default", "default", "default", "absent"),
		strings.Join(requirements, ", "),
		sample.Pick(random, "", "", "{key: sku, effect: NoSchedule}")))
	if random.IntN(2) == 0 {
		objects = append(objects, fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: default}, spec: {selector: {matchLabels: {app: %[1]s}},
		  template: {metadata: {labels: {app: %[1]s}}, spec: {nodeSelector: {case: %[1]s%s}, tolerations: [%s], containers: [{name: main, image: none, resources: {requests: {cpu: 4}}}]}}}}`,
			name, sample.Pick(random, "", ", topology.kubernetes.io/zone: a", ", kubernetes.io/os: windows"), sample.Pick(random, "", "{operator: Exists}")))
	}
	return offer, objects
}

// Each case is given more pods than it can take. The cards of its NodeClaims show for how many Karpenter launched a node.
func TestCountsMatchKarpenter(t *testing.T) {
	if *karpenterCases == 0 {
		t.Skip("runs only with -karpenter-cases")
	}
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	c.InstallKarpenter(t)
	c.StartScheduler(t)
	offers := make([]spec.Offer, *karpenterCases)
	objects := make([][]string, *karpenterCases)
	lab := session.ClusterConfig{Name: "lab", Connection: kube.Connection{ConfigPaths: []string{c.Kubeconfig}}}
	var pods []*corev1.Pod
	for seed := range offers {
		name := fmt.Sprint("case-", seed)
		offers[seed], objects[seed] = generateKarpenterCase(seed, name)
		c.Create(t, objects[seed]...)
		for i := range podsForKarpenter {
			pod := podOf(offers[seed], "default")
			pod.Name = fmt.Sprint(name, "-", i)
			pods = append(pods, pod)
		}
		lab.Settings.NodePools = append(lab.Settings.NodePools, rules.NodePool{
			Name:        name,
			Labels:      map[string]string{"karpenter.sh/nodepool": name},
			Capacity:    spec.AmountsOf(Resources("cpu=32 memory=128Gi nvidia.com/gpu=4")),
			Allocatable: spec.AmountsOf(Resources("cpu=31900m memory=131062Mi nvidia.com/gpu=4")),
			MaxNodes:    fit.Unbounded,
		})
	}
	c.StartKarpenter(t, kwokMachine)
	defer c.RequireLoopback(t)

	Eventually(t, "Karpenter to see the NodePools", func() bool {
		ready := c.Kubectl(t, "get", "nodepools", "-o", `jsonpath={..conditions[?(@.type=="Ready")].status}`)
		return strings.Count(ready, "True")+strings.Count(ready, "False") == len(offers)
	})
	client := session.New(session.Config{Clusters: []session.ClusterConfig{lab}})
	results := make([]*fit.Result, len(offers))
	for seed, offer := range offers {
		var err error
		results[seed], err = client.CheckOffer(t.Context(), "lab", offer)
		Must(t, err)
	}

	c.AddPods(t, pods...)
	var before, claims string
	for tries := 0; claims == "" || claims != before; tries++ {
		time.Sleep(20 * time.Second)
		if tries > 15 {
			t.Fatalf("Karpenter did not settle: %.3000s", c.Log(t, "karpenter"))
		}
		before = claims
		claims = c.Kubectl(t, "get", "nodeclaims", "-o",
			`jsonpath={range .items[*]}{.metadata.labels.karpenter\.sh/nodepool} {.spec.resources.requests.nvidia\.com/gpu}{"\n"}{end}`)
	}
	cards, statuses := map[string]int64{}, map[fit.Status]int{}
	for line := range strings.Lines(claims) {
		var pool string
		var count int64
		_, err := fmt.Sscan(line, &pool, &count)
		Must(t, err)
		cards[pool] += count
	}
	for seed, result := range results {
		statuses[result.Status]++
		launched := cards[fmt.Sprint("case-", seed)] / offers[seed].Accepted.AcceleratorCount
		if result.Status == fit.Unverified || result.ScaledInstances != launched || (result.Status == fit.Declared) != (launched > 0) {
			t.Errorf("seed %d: the check says %s and %d; Karpenter launched nodes for %d\n%+v\n%s\n%s",
				seed, result.Status, result.ScaledInstances, launched, result.Demand, advice.Reasons(result), objects[seed])
		}
	}
	t.Log(statuses)
}
