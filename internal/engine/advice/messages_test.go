package advice

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const product = "nvidia.com/gpu.product"

// node has 110 pod slots and these resources, each written key=room or key=room/capacity.
func node(name, resources string, changes ...func(*fit.Node)) fit.Node {
	n := fit.Node{Name: name, Labels: map[string]string{}, Resources: map[string]fit.Supply{}}
	for pair := range strings.FieldsSeq("pods=110 " + resources) {
		key, amounts, _ := strings.Cut(pair, "=")
		parse := func(text string) int64 {
			quantity, _ := spec.ParseReported(text)
			return spec.AmountOf(key, quantity)
		}
		room, capacity, _ := strings.Cut(amounts, "/")
		n.Resources[key] = fit.Supply{Capacity: max(parse(capacity), parse(room)), Allocatable: parse(room), Room: parse(room), Free: parse(room)}
	}
	for _, change := range changes {
		change(&n)
	}
	return n
}

func labelled(key, value string) func(*fit.Node) { return func(n *fit.Node) { n.Labels[key] = value } }

func tainted(key, value string) func(*fit.Node) {
	return func(n *fit.Node) {
		n.Taints = append(n.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule})
	}
}

func size(cpu, memory spec.Quantity, key string, count int64, changes ...func(*spec.Spec)) spec.Spec {
	s := spec.Spec{CPU: cpu, Memory: memory, AcceleratorCount: count}
	if key != "" {
		s.Accelerator = &spec.Metric{K8sKey: key}
	}
	for _, change := range changes {
		change(&s)
	}
	return s
}

func ofModel(key string, values ...string) func(*spec.Spec) {
	return func(s *spec.Spec) { s.Accelerator.SelectorKey, s.Accelerator.SelectorValues = key, values }
}

func extra(key string, quantity spec.Quantity) func(*spec.Spec) {
	return func(s *spec.Spec) { s.ExtraResources = map[string]spec.Quantity{key: quantity} }
}

func newCluster(source fit.Snapshot, objects *inventory.Inventory, settings rules.Settings) *fit.Cluster {
	if source.CardsOnly {
		return fit.NewCluster("prod", source, rules.AIHC(source, rules.AIHCQueues{}))
	}
	return fit.NewCluster("prod", source, rules.Kubernetes(cmp.Or(objects, &inventory.Inventory{}), source.Nodes, settings))
}

// mapping has a DeviceClass that serves key.
func mapping(key string) *inventory.Inventory {
	var objects inventory.Inventory
	objects.DeviceClasses.Items = []*inventory.DeviceClass{{}}
	objects.DeviceClasses.Items[0].Spec.ExtendedResourceName = key
	return &objects
}

func TestMessages(t *testing.T) {
	const a100 = "cpu=123405m/128 memory=977Gi/1024Gi nvidia.com/gpu=8"
	model := labelled(product, "NVIDIA-A100-SXM4-80GB")
	pool := []fit.Node{node("gpu-1", a100, model), node("gpu-2", "cpu=122515m/128 memory=975Gi/1024Gi nvidia.com/gpu=8", model), node("cpu-1", "cpu=15/16 memory=57Gi/64Gi")}
	one := size("8", "64Gi", fit.NVIDIACard, 1)
	for name, test := range map[string]struct {
		fit.Snapshot
		rules.Settings
		objects      *inventory.Inventory
		spec         spec.Spec
		minInstances int64
		status       fit.Status
	}{
		"too-large":          {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("128", "1024Gi", fit.NVIDIACard, 8)},
		"too-many-cards":     {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("64", "1000G", fit.NVIDIACard, 16)},
		"too-large-overhead": {Snapshot: fit.Snapshot{Nodes: pool}, Settings: rules.Settings{PodOverhead: spec.Amounts{spec.CPU: 500}}, spec: size("123", "1Gi", "", 0)},
		"too-large-mixed-nodes": {
			Snapshot: fit.Snapshot{Nodes: []fit.Node{pool[0], node("small", "cpu=30/32 memory=240Gi/256Gi nvidia.com/gpu=8")}},
			spec:     size("128", "1024Gi", fit.NVIDIACard, 8, func(s *spec.Spec) { s.SharedMemory = "500Gi" }),
		},
		"too-few-instances":      {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("16", "128Gi", fit.NVIDIACard, 1), minInstances: 16},
		"amounts-never-together": {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("c5-1", "cpu=96 memory=192Gi"), node("r5-1", "cpu=32 memory=1Ti")}}, spec: size("64", "512Gi", "", 0)},
		"keys-never-together":    {Snapshot: fit.Snapshot{Nodes: []fit.Node{pool[0], node("storage", "cpu=64 memory=1Ti rdma/hca=4")}}, spec: size("8", "64Gi", fit.NVIDIACard, 1, extra("rdma/hca", "1"))},
		"key-case":               {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("npu", "cpu=128 memory=251Gi huawei.com/Ascend910=8 rdma/hca=1")}}, spec: size("8", "16Gi", "huawei.com/ascend910", 1)},
		"key-shared":             {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("t4", "cpu=32 memory=256Gi nvidia.com/gpu=0 nvidia.com/gpu.shared=4")}}, spec: one},
		"key-mig":                {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("dgx", "cpu=255 memory=1Ti nvidia.com/gpu=0 nvidia.com/mig-1g.5gb=16 nvidia.com/mig-3g.20gb=8")}}, spec: one},
		"key-no-devices":         {Snapshot: fit.Snapshot{Nodes: pool[2:], Caveats: []string{"The dump has no pods."}}, spec: one},
		"key-unreported":         {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("8", "64Gi", fit.NVIDIACard, 1, extra("nvidia.com/gpumem", "3000"))},
		"label-value": {
			Snapshot: fit.Snapshot{Nodes: append(pool[:2:2], node("t4", a100, labelled(product, "Tesla-T4")))},
			spec:     size("8", "64Gi", fit.NVIDIACard, 1, ofModel(product, "NVIDIA-A100-SXM4-40GB")),
		},
		"label-key": {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("8", "64Gi", fit.NVIDIACard, 1, ofModel("nvidia.com/gpu-product"))},
		"pool-model": {
			Snapshot: fit.Snapshot{CardsOnly: true, Nodes: []fit.Node{node("10.0.0.1", a100, func(n *fit.Node) { n.CardModel = "A100-80G" })}},
			spec:     size("8", "64Gi", fit.NVIDIACard, 1, ofModel("", "A100")),
		},
		"pool-totals":    {Snapshot: fit.Snapshot{CardsOnly: true, Unlisted: fit.Unlisted{Nodes: 4, Totals: spec.Amounts{spec.CPU: 64000, fit.AnyCard: 4}}}, spec: size("8", "64Gi", fit.NVIDIACard, 8)},
		"taint":          {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("gpu", a100, tainted("sku", "gpu"))}}, spec: one},
		"taint-extended": {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("gpu", a100, tainted(fit.NVIDIACard, "present"))}}, spec: one},
		"taint-and-size": {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("gpu", a100, tainted("sku", "gpu"))}}, spec: size("128", "64Gi", fit.NVIDIACard, 8)},
		"empty-cluster":  {spec: one},
		"max-per-pod":    {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("8", "64Gi", fit.NVIDIACard, 4, func(s *spec.Spec) { s.Accelerator.MaxPerPod = 2 })},
		"sick-card": {
			Snapshot: fit.Snapshot{Nodes: []fit.Node{node("gpu-1", "cpu=128 memory=2Ti nvidia.com/gpu=7/8"), node("gpu-2", a100, func(n *fit.Node) { n.NotReady = true })}},
			spec:     size("96", "512Gi", fit.NVIDIACard, 8), status: fit.Degraded,
		},
		"stranded":           {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("16", "128Gi", fit.NVIDIACard, 1), status: fit.Fits},
		"stranded-by-memory": {Snapshot: fit.Snapshot{Nodes: pool}, spec: size("8", "256G", fit.NVIDIACard, 1), status: fit.Fits},
		"stranded-by-slots":  {Snapshot: fit.Snapshot{Nodes: []fit.Node{node("eks", "cpu=191 memory=1998Gi pods=100 nvidia.com/gpu.shared=128")}}, spec: size("1", "4Gi", "nvidia.com/gpu.shared", 1), status: fit.Fits},
		"declared":           {Snapshot: fit.Snapshot{Nodes: pool[2:]}, Settings: rules.Settings{Templates: pool[:1]}, spec: one, status: fit.Declared},
		"unverified-key": {
			Snapshot: fit.Snapshot{Nodes: pool}, Settings: rules.Settings{UnreportedKeys: []string{"nvidia.com/gpumem"}},
			spec: size("8", "64Gi", fit.NVIDIACard, 1, extra("nvidia.com/gpumem", "3000")), status: fit.Unverified,
		},
		"unverified-dra":    {Snapshot: fit.Snapshot{Nodes: pool[2:]}, objects: mapping(fit.NVIDIACard), spec: size("4", "16Gi", fit.NVIDIACard, 1), status: fit.Unverified},
		"unverified-totals": {Snapshot: fit.Snapshot{CardsOnly: true, Unlisted: fit.Unlisted{Nodes: 4, Totals: spec.Amounts{spec.CPU: 64000, fit.AnyCard: 4}}}, spec: one, status: fit.Unverified},
	} {
		t.Run(name, func(t *testing.T) {
			Must(t, test.spec.Validate().Err())
			result := newCluster(test.Snapshot, test.objects, test.Settings).Check(test.spec.Demand(), max(test.minInstances, 1))
			Equal(t, "status", result.Status, cmp.Or(test.status, fit.NoFit))
			Golden(t, filepath.Join("testdata", name+".txt"), fmt.Sprintf("%s\n\n%s\n", Summary(result, "a100"), strings.Join(Reasons(result), "\n\n")))
		})
	}
}
