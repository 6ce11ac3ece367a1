package advice

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func generate(seed uint64) (*fit.Cluster, spec.Spec, int64) {
	random := rand.New(rand.NewPCG(seed, 2))
	var nodes []fit.Node
	for i := range random.IntN(6) {
		n := node(fmt.Sprint("node-", i), fmt.Sprintf("cpu=%dm memory=%dMi pods=%d ephemeral-storage=%dGi %s=%d/%d rdma/hca=%d",
			random.IntN(pick(random, 3000, 130000)), random.IntN(pick(random, 4000, 1<<20)), pick(random, 4, 110, 110), random.IntN(400),
			pick(random, fit.NVIDIACard, fit.NVIDIACard, fit.NVIDIACard+fit.SharedSuffix), pick(random, 0, 1, 7, 8, 8), pick(random, 0, 8), pick(random, 0, 2, 1000)),
			labelled(product, pick(random, "A100", "A100", "T4")), labelled("zone", pick(random, "a", "b")))
		if taint := pick(random, "", "", "", "sku", "team", fit.NVIDIACard); taint != "" {
			tainted(taint, pick(random, "", "x"))(&n)
		}
		n.Cordoned = random.IntN(10) == 0
		nodes = append(nodes, n)
	}
	var options rules.Settings
	if random.IntN(4) == 0 {
		options.PodOverhead = spec.Amounts{spec.CPU: 100, spec.Memory: 128 * spec.Mi}
	}
	if len(nodes) > 0 && random.IntN(8) == 0 {
		nodes, options.Templates = nodes[1:], nodes[:1]
	}
	s := size(pick[spec.Quantity](random, "", "500m", "16", "128"), pick[spec.Quantity](random, "1Gi", "128G", "1Ti"), "", 0)
	if random.IntN(4) > 0 {
		s.Accelerator = &spec.Metric{K8sKey: fit.NVIDIACard, MaxPerPod: pick[int64](random, 0, 0, 0, 4)}
		s.AcceleratorCount = pick[int64](random, 1, 1, 2, 8, 16)
		if model := pick(random, "", "", "A100", "H100"); model != "" {
			ofModel(product, model)(&s)
		}
	}
	s.EphemeralStorage = pick[spec.Quantity](random, "", "", "100Gi")
	s.SharedMemory = pick(random, "", s.Memory)
	s.ExtraResources = pick(random, nil, nil, map[string]spec.Quantity{"rdma/hca": "4"})
	s.NodeSelector = pick(random, nil, nil, map[string]string{"zone": pick(random, "a", "c")})
	s.Tolerations = pick(random, nil, []string{"sku"})
	return newCluster(fit.Snapshot{Nodes: nodes}, nil, options), s, pick[int64](random, 1, 1, 1, 3, 20)
}

const setting = `([a-z0-9_]+)(?:\["([^"]+)"\])? = (\d+|"[^"]*"|\[[^\]]*\])`

var (
	settingPattern = regexp.MustCompile(setting)
	promisePattern = regexp.MustCompile(`(?:` + setting + `(?:, | and )?)+ (?:fits?|uses?)\b`)
)

// applied edits a spec as an operator would, from the text of a message.
func applied(t *testing.T, s spec.Spec, minInstances int64, text string) (spec.Spec, int64) {
	s.ExtraResources = maps.Clone(s.ExtraResources)
	s.NodeSelector = maps.Clone(s.NodeSelector)
	if s.Accelerator != nil {
		s.Accelerator = new(*s.Accelerator)
	}
	for _, match := range settingPattern.FindAllStringSubmatch(text, -1) {
		key, value := match[2], strings.Trim(match[3], `"`)
		count, _ := strconv.ParseInt(value, 10, 64)
		var list []string
		_ = json.Unmarshal([]byte(value), &list)
		edit, known := map[string]func(){
			"cpu": func() { s.CPU = spec.Quantity(value) }, "memory": func() { s.Memory = spec.Quantity(value) },
			"shared_memory": func() { s.SharedMemory = spec.Quantity(value) }, "ephemeral_storage": func() {
				s.EphemeralStorage = spec.Quantity(value)
			},
			"accelerator_count": func() { s.AcceleratorCount = count }, "min_instances": func() { minInstances = count },
			"extra_resources": func() { s.ExtraResources[key] = spec.Quantity(value) }, "node_selector": func() { s.NodeSelector[key] = value },
			"tolerations": func() { s.Tolerations = list }, "selector_values": func() { s.Accelerator.SelectorValues = list },
			"k8s_key": func() { s.Accelerator.K8sKey = value },
		}[match[1]]
		if !known {
			t.Fatalf("%q is not an argument", match[1])
		}
		edit()
	}
	return s, minInstances
}

func TestEveryValueThatAMessageSuggestsFits(t *testing.T) {
	suggested := map[string]int{}
	for seed := range uint64(5000) {
		cluster, s, minInstances := generate(seed)
		paragraphs := Explain(cluster.Check(s.Demand(), minInstances))
		// A report shows the fix alone, so it has to stand alone too.
		message := strings.Join(append(paragraphs.Texts(), paragraphs.Fix().Text), "\n")
		for _, promise := range promisePattern.FindAllString(message, -1) {
			fixed, fixedMin := applied(t, s, minInstances, promise)
			if err := fixed.Validate().Err(); err != nil || !cluster.Check(fixed.Demand(), fixedMin).Status.Schedules() {
				t.Fatalf("seed %d: %q does not fit (%v), in:\n%s", seed, promise, err, message)
			}
			for _, match := range settingPattern.FindAllStringSubmatch(promise, -1) {
				suggested[match[1]]++
			}
		}
	}
	Equal(t, fmt.Sprint("kinds of argument suggested: ", suggested), len(suggested), 11)
}

func TestTheSuggestedSizeIsTheMostThatStrandsNothing(t *testing.T) {
	suggestions := 0
	for seed := range uint64(5000) {
		cluster, s, minInstances := generate(seed)
		suggestion, ok := suggest.Largest(cluster.Check(s.Demand(), minInstances))
		if !ok {
			continue
		}
		suggestions++
		sound := func(size suggest.Size) bool {
			s.CPU = spec.Quantity(spec.Readable(spec.CPU, size.CPU))
			s.Memory = spec.Quantity(spec.Readable(spec.Memory, size.Memory))
			result := cluster.Check(s.Demand(), minInstances)
			return result.Status.Schedules() && result.StrandedCards == 0
		}
		if !sound(suggestion) {
			t.Fatalf("seed %d: %+v does not fit, or strands cards", seed, suggestion)
		}
		larger := sound(suggest.Size{CPU: suggestion.CPU + 1000, Memory: suggestion.Memory}) || sound(suggest.Size{CPU: suggestion.CPU, Memory: suggestion.Memory + spec.Gi})
		if larger && s.Accelerator != nil && cluster.Nodes[len(cluster.Nodes)-1].Pool == nil {
			t.Fatalf("seed %d: more than %+v would do", seed, suggestion)
		}
	}
	Equal(t, "there are enough suggestions to mean something", suggestions > 500, true)
}

func TestDerivedSpecsFitAndStrandNothing(t *testing.T) {
	derived := 0
	for seed := range uint64(1000) {
		cluster, _, _ := generate(seed)
		for _, s := range suggest.Derive(cluster, []int64{1, 2, 4, 8}).Specs {
			derived++
			Must(t, s.Validate().Err())
			if result := cluster.Check(s.Demand(), 1); result.Status == fit.NoFit || result.StrandedCards > 0 && result.LimitingOnNodes() != spec.Pods && !strings.Contains(reasonsOf(result), "room for pods") {
				t.Fatalf("seed %d: %s: %s", seed, Summary(result, s.Name), Reasons(result))
			}
		}
	}
	Equal(t, "there are enough specs to mean something", derived > 1000, true)
}

func TestDeriveNamesEachVendorsCards(t *testing.T) {
	var nodes []fit.Node
	for i, kind := range [][3]string{
		{"nvidia.com/gpu=8 rdma/hca=1", product, "NVIDIA-A100-SXM4-80GB"}, {"nvidia.com/gpu=0 nvidia.com/mig-1g.5gb=7", product, "NVIDIA-A100-SXM4-40GB"},
		{"nvidia.com/gpu.shared=4", product, "Tesla-T4"}, {"amd.com/gpu=8", "amd.com/gpu.product-name", "AMD_Instinct_MI300X_OAM"},
		{"huawei.com/Ascend910=8 huawei.com/Ascend910-memory=1000", "", ""}, {"habana.ai/gaudi=8", "", ""},
		{"aws.amazon.com/neuron=1 aws.amazon.com/neuroncore=2", "node.kubernetes.io/instance-type", "trn1.2xlarge"},
		{"google.com/tpu=8", "cloud.google.com/gke-tpu-accelerator", "tpu-v5p-slice"}, {"baidu.com/a100_80g_cgpu=8 baidu.com/a100_80g_cgpu_memory=640", "", ""},
	} {
		nodes = append(nodes, node(fmt.Sprint(i), "cpu=63 memory=500Gi "+kind[0], labelled(kind[1], kind[2])))
	}
	tainted("sku", "gpu")(&nodes[0])
	var lines strings.Builder
	for _, s := range suggest.Derive(newCluster(fit.Snapshot{Nodes: nodes}, nil, rules.Settings{}), []int64{1, 8}).Specs {
		fmt.Fprintln(&lines, s.Name, s.CPU, s.Memory, s.Tolerations, s.Accelerator.Vendor, s.Accelerator.K8sKey, s.Accelerator.SelectorValues, s.Accelerator.MaxPerPod)
	}
	Golden(t, "testdata/derived.txt", lines.String())
}
