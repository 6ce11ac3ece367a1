package fleet

import (
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestAWaitingPodCountsUnderEachModelThatItSelects(t *testing.T) {
	node := func(name string, cards int) string {
		return sample.Node{Name: name, Cards: cards, Labels: "nvidia.com/gpu.product: " + name}.String()
	}
	objects := sample.Inventory(t, node("a100", 8), node("l4", 4),
		sample.Workload{Name: "runs", Resources: sample.Cards(3)}.On("a100"),
		sample.Workload{Name: "any", Resources: sample.Cards(6)}.On(""),
		sample.Workload{Name: "l4", Resources: sample.Cards(5), Pod: "nodeSelector: {nvidia.com/gpu.product: l4}"}.On(""))
	counted := Count(rules.NewCluster("lab", objects, rules.Settings{}), &Offers{}, nil, slices.Collect(objects.Pods.All()))
	got := map[string][]int64{}
	for _, row := range counted.Rows {
		got[row.Model] = []int64{*row.Waiting, *row.Largest}
	}
	Equal(t, "waiting and largest", got, map[string][]int64{"a100": {6, 5}, "l4": {11, 4}})
	Equal(t, "the namespace has each pod once", counted.Namespaces, []Namespace{{Cluster: "lab", Namespace: "default", InUse: 3, Waiting: 11}})
}

func TestTheCardsOfCambriconAndMetaX(t *testing.T) {
	for _, key := range []string{"cambricon.com/mlu", "metax-tech.com/gpu"} {
		objects := sample.Inventory(t, strings.ReplaceAll(sample.Nodes(8), "nvidia.com/gpu", key))
		counted := Count(rules.NewCluster("lab", objects, rules.Settings{}), &Offers{}, nil, nil)
		Equal(t, key, counted.Cards(), Counts{Total: 8, Free: 8})
	}
}

func TestANodeThatReportsNoSlotsForPodsTakesOne(t *testing.T) {
	cards := fit.Supply{Capacity: 8, Allocatable: 8, Room: 8, Free: 8}
	node := fit.Node{Name: "a", Resources: map[string]fit.Supply{fit.NVIDIACard: cards}}
	counted := Count(fit.NewCluster("pool", fit.Snapshot{Nodes: []fit.Node{node}}, fit.Rules{}), &Offers{}, nil, nil)
	Equal(t, "largest", *counted.Rows[0].Largest, 8)
}
