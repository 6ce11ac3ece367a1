package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var draCases = flag.Int("dra-cases", 12, "how many generated cases to compare with the newest kube-scheduler's DRA")

// generateDRACase has nodes, a driver, a class and a key of its own.
func generateDRACase(seed int, name string) (offer spec.Offer, nodes []*corev1.Node, objects []string) {
	random := rand.New(rand.NewPCG(uint64(seed), 6))
	add := func(format string, values ...any) {
		objects = append(objects, strings.NewReplacer("NAME", name, "DRA", "apiVersion: resource.k8s.io/v1").Replace(fmt.Sprintf(format, values...)))
	}
	key := sample.Pick(random, "example.com/"+name, "example.com/"+name, fit.ClassKeyPrefix+name)
	offer = spec.Offer{MinInstances: 1, Accepted: spec.Spec{CPU: "1", AcceleratorCount: sample.Pick[int64](random, 1, 1, 1, 2, 2, 3)}}
	offer.Accepted.Accelerator = &spec.Metric{K8sKey: key}
	offer.Accepted.NodeSelector = map[string]string{"case": name}
	add(`{DRA, kind: DeviceClass, metadata: {name: NAME}, spec: {extendedResourceName: example.com/NAME, selectors: [{cel: {expression: "device.driver == 'NAME.example.com'%s"}}]}}`,
		sample.Pick(random, "", " && device.attributes['NAME.example.com'].type == 'gpu'", " && device.attributes['NAME.example.com'].type == 'slice'",
			" && device.capacity['NAME.example.com'].memory.compareTo(quantity('40Gi')) >= 0"))
	for n := range 1 + random.IntN(3) {
		node := fmt.Sprint(name, "-", n)
		nodes = append(nodes, Node(node, fmt.Sprint("cpu=", sample.Pick(random, 3, 8, 8), sample.Pick(random, "", "", "", "", " example.com/"+name+"=0", " example.com/"+name+"=2")), map[string]string{"case": name}))
		kind := sample.Pick(random, "plain", "plain", "partitioned", "shared", "none")
		var devices, counters []string
		device := func(name, deviceType string, memory int, more string) {
			if random.IntN(10) == 0 {
				more += ", taints: [{key: broken, effect: " + sample.Pick(random, "NoSchedule", "NoExecute", "None") + "}]"
			}
			policy := ""
			if kind == "shared" {
				policy = fmt.Sprintf(", requestPolicy: {default: %dGi}", sample.Pick(random, 10, 20))
				more += ", allowMultipleAllocations: true"
			}
			devices = append(devices, fmt.Sprintf("{name: %s, attributes: {type: {string: %s}}, capacity: {memory: {value: %dGi%s}}%s}", name, deviceType, memory, policy, more))
		}
		for card := range 1 + random.IntN(4) {
			if kind != "partitioned" {
				device(fmt.Sprint("gpu-", card), sample.Pick(random, "gpu", "gpu", "gpu", "slice"), sample.Pick(random, 20, 40, 40), "")
				continue
			}
			consumes := func(memory int) string {
				return fmt.Sprintf(", consumesCounters: [{counterSet: card-%d, counters: {memory: {value: %dGi}}}]", card, memory)
			}
			counters = append(counters, fmt.Sprintf("{name: card-%d, counters: {memory: {value: 40Gi}}}", card))
			device(fmt.Sprint("gpu-", card), "gpu", 40, consumes(40))
			for part := range random.IntN(4) {
				device(fmt.Sprint("gpu-", card, "-", part), "slice", 20, consumes(20))
			}
		}
		parts := []string{"devices: [" + strings.Join(devices, ", ") + "]"}
		if counters != nil {
			parts = append(parts, "sharedCounters: ["+strings.Join(counters, ", ")+"]")
		}
		const slice = `{DRA, kind: ResourceSlice, metadata: {name: %s-%d}, spec: {driver: NAME.example.com, nodeName: %[1]s, pool: {name: %[1]s, generation: %[3]d, resourceSliceCount: %d}, %s}}`
		count := len(parts) + sample.Pick(random, 0, 0, 0, 0, 0, 0, 0, 0, 1)
		for i, part := range parts {
			if kind != "none" {
				add(slice, node, i, 2, count, part)
			}
		}
		if random.IntN(8) == 0 {
			add(slice, node, 9, 1, 1, "devices: [{name: stale, attributes: {type: {string: gpu}}, capacity: {memory: {value: 40Gi}}}]")
		}
	}
	if random.IntN(8) == 0 {
		add(`{DRA, kind: DeviceTaintRule, metadata: {name: NAME}, spec: {deviceSelector: {driver: NAME.example.com, device: gpu-0}, taint: {key: drained, effect: NoSchedule}}}`)
	}
	return offer, nodes, objects
}

// Each case is built twice, with jobs and without, and both are filled with pods. The check sees the first.
func TestCountsMatchDRA(t *testing.T) {
	if !Newest() {
		t.Skip("needs KUBERNETES=newest")
	}
	const batch = 50
	var compared comparison
	for first := 0; first < *draCases; first += batch {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			c := StartControlPlane(t, false)
			t.Cleanup(c.Stop)
			last := min(first+batch, *draCases)
			for seed := first; seed < last; seed++ {
				for _, copied := range []string{"busy", "idle"} {
					_, nodes, objects := generateDRACase(seed, fmt.Sprint(copied, "-", seed))
					c.AddNodes(t, nodes...)
					c.Create(t, objects...)
				}
			}
			// Started after them, it has seen every object before it schedules.
			c.StartScheduler(t)
			c.AwaitScheduler(t)
			for seed := first; seed < last; seed++ {
				offer, _, _ := generateDRACase(seed, fmt.Sprint("busy-", seed))
				offer.Accepted.AcceleratorCount = 1
				for range seed % 4 {
					c.Schedule(t, podOf(offer, "default"))
				}
			}
			client := liveClient(c)
			for seed := first; seed < last; seed++ {
				busy, _, objects := generateDRACase(seed, fmt.Sprint("busy-", seed))
				idle, _, _ := generateDRACase(seed, fmt.Sprint("idle-", seed))
				result, err := client.CheckOffer(t.Context(), "lab", busy)
				Must(t, err)
				compared.add(t, seed, result, c.Fill(t, podOf(idle, "default")), c.Fill(t, podOf(busy, "default")), strings.Join(objects, "\n"))
			}
		})
	}
	compared.report(t, "fits by nodes", "no_fit by nodes")
}
