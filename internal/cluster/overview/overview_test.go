package overview

import (
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestWhatIsInUseIsKnownOnlyWithThePods(t *testing.T) {
	objects := sample.Inventory(t, sample.Nodes(8, 4), sample.Workload{Name: "llm", Resources: sample.Cards(3)}.On("gpu-1"))
	cards := Describe(rules.NewCluster("lab", objects, rules.Settings{}), objects).Accelerators
	Equal(t, "capacity, allocated and rate", []float64{*cards.Capacity, *cards.Allocated, *cards.AllocationRate}, []float64{12, 3, 0.25})

	objects.Pods.SetCoverage(inventory.Denied)
	Equal(t, "allocated, where the pods were refused", Describe(rules.NewCluster("lab", objects, rules.Settings{}), objects).Accelerators.Allocated, nil)
}
