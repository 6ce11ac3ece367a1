package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var kaiCases = flag.Int("kai-cases", 0, "how many generated cases to compare with KAI's scheduler, which scripts/component.sh builds")

// podsForKAI is one more than a case's node holds.
const podsForKAI = 7

// generateKAICase has a queue and its parent, both named after it.
func generateKAICase(seed int, name string) (offer spec.Offer, objects []string) {
	random := rand.New(rand.NewPCG(uint64(seed), 11))
	offer = spec.Offer{MinInstances: 1, Accepted: spec.Spec{CPU: "2", Memory: "4Gi", AcceleratorCount: sample.Pick[int64](random, 1, 1, 2)}}
	offer.Namespaces = []string{"default"}
	offer.KAIQueue = sample.Pick(random, name, name, name, name, name, name, name, name, name+"-parent", "absent")
	s := &offer.Accepted
	s.Accelerator = &spec.Metric{K8sKey: fit.NVIDIACard}
	s.NodeSelector = map[string]string{"case": name}
	s.PriorityClass = new(sample.Pick(random, "train", "build"))
	resources := func() string {
		cards := fmt.Sprintf("gpu: {quota: %d, limit: %d}", sample.Pick(random, -1, -1, 0, 2, 3, 5), sample.Pick(random, -1, -1, 1, 3, 4))
		if random.IntN(15) == 0 {
			return cards
		}
		return fmt.Sprintf("%s, cpu: {quota: %d, limit: %d}, memory: {quota: %d, limit: %d}", cards,
			sample.Pick(random, -1, -1, -1, 5000), sample.Pick(random, -1, -1, -1, 6000), sample.Pick(random, -1, -1, -1, 9000), sample.Pick(random, -1, -1, -1, 12800))
	}
	const queue = `{apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: %s}, spec: {parentQueue: %q, resources: {%s}}}`
	return offer, []string{fmt.Sprintf(queue, name+"-parent", "", resources()), fmt.Sprintf(queue, name, name+"-parent", resources())}
}

// The test makes each pod's PodGroup, as KAI's pod grouper would. No queue controller runs, so the cases have no running jobs.
func TestCountsMatchKAI(t *testing.T) {
	if *kaiCases == 0 {
		t.Skip("runs only with -kai-cases")
	}
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	c.InstallKAI(t)
	c.Create(t,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: train}, value: 50}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: build}, value: 100}`)
	offers := make([]spec.Offer, *kaiCases)
	objects := make([][]string, *kaiCases)
	for seed := range offers {
		name := fmt.Sprint("case-", seed)
		offers[seed], objects[seed] = generateKAICase(seed, name)
		c.AddNodes(t, Node(name, "cpu=64 memory=64Gi nvidia.com/gpu=6", map[string]string{"case": name}))
		c.Create(t, objects[seed]...)
	}
	client, results := liveClient(c), make([]*fit.Result, len(offers))
	var pods []*corev1.Pod
	for seed, offer := range offers {
		var err error
		results[seed], err = client.CheckOffer(t.Context(), "lab", offer)
		Must(t, err)
		for i := range podsForKAI {
			pod := podOf(offer, "default")
			pod.Name = fmt.Sprint("case-", seed, "-", i)
			pod.Annotations = map[string]string{"pod-group-name": pod.Name}
			pods = append(pods, pod)
			c.Create(t, fmt.Sprintf(`{apiVersion: scheduling.run.ai/v2alpha2, kind: PodGroup, metadata: {name: %s, namespace: default},
			  spec: {minMember: 1, queue: %s, priorityClassName: %s}}`, pod.Name, offer.KAIQueue, pod.Spec.PriorityClassName))
		}
	}

	// KAI starts last, so that its first cycle sees every pod: a cycle with many pods that find no room takes minutes to end.
	c.AddPods(t, pods...)
	c.StartKAI(t)
	defer c.RequireLoopback(t)

	var before, placed string
	for tries := 0; placed == "" || placed != before; tries++ {
		time.Sleep(10 * time.Second)
		if tries > 15 {
			t.Fatalf("KAI did not settle: %.3000s", c.Log(t, "kai"))
		}
		before = placed
		placed = c.Kubectl(t, "get", "bindrequests", "-o", `jsonpath={range .items[*]}{.spec.selectedNode}{"\n"}{end}`)
	}
	statuses := map[string]int{}
	for seed, result := range results {
		statuses[fmt.Sprint(result.Status, " by ", result.LimitedBy)]++
		count := int64(strings.Count(placed+"\n", fmt.Sprint("case-", seed, "\n")))
		if result.Status == fit.Unverified || result.MaxInstances != count {
			t.Errorf("seed %d: the check says %s and %d; KAI placed %d\n%s\n%s", seed, result.Status, result.MaxInstances, count, advice.Reasons(result), objects[seed])
		}
	}
	t.Log(statuses)
}
