package numa_test

import (
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestHowManyPodsTheZonesOfANodeHold(t *testing.T) {
	const zone = "{type: Node, resources: [{name: nvidia.com/gpu, capacity: 6, allocatable: 6, available: 6}]}"
	for policy, want := range map[string][]int64{"best-effort": {3, 1}, "restricted": {2, 1}, "single-numa-node": {2, 0}} {
		zones := sample.Document(`{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: gpu-1},
			attributes: [{name: topologyManagerPolicy, value: %s}], zones: [%s, %[2]s]}`, policy, zone)
		cluster := rules.NewCluster("lab", sample.Inventory(t, sample.Nodes(12), zones), rules.Settings{})
		held := func(cards int64) int64 {
			return cluster.Check(spec.Demand{Requests: spec.Amounts{fit.NVIDIACard: cards}, CardKey: fit.NVIDIACard}, 1).MaxInstances
		}
		Equal(t, "pods of 4 cards and of 8 under "+policy, []int64{held(4), held(8)}, want)
	}
}
