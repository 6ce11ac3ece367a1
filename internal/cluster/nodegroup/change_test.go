package nodegroup

import (
	"fmt"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestWhatAnUpdateDoesToTheNodes(t *testing.T) {
	var nodes string
	for i := range 3 {
		const labels = "eks.amazonaws.com/nodegroup: gpu, node.kubernetes.io/instance-type: p4d.24xlarge"
		nodes += sample.Node{Name: sample.NodeName(i), Cards: 8, Labels: labels}.String()
	}
	objects := sample.Inventory(t, nodes)
	group := func(machineType string, size int64) *Group {
		return &Group{Platform: inventory.EKS, Name: "gpu", MachineTypes: []string{machineType}, Size: size, Max: 9}
	}
	for want, update := range map[string]Update{
		"3 nodes, 0 new of 0 cards": {After: group("p4d.24xlarge", 3)},
		"2 nodes, 0 new of 0 cards": {After: group("p4d.24xlarge", 2)},
		"3 nodes, 2 new of 8 cards": {After: group("p4d.24xlarge", 5)},
		"0 nodes, 3 new of 4 cards": {After: group("g5.12xlarge", 3), ReplacesNodes: true},
		"0 nodes, 0 new of 0 cards": {},
	} {
		update.Before = group("p4d.24xlarge", 3)
		found := In(objects).Change(update).FirstWay()
		after, _ := objects.Apply(found.Edits)
		var added, cards int64
		for _, pool := range found.PoolsAfter {
			if pool.MostNew() > 0 {
				added, cards = added+pool.MostNew(), pool.Node.Resources[fit.NVIDIACard].Allocatable
			}
		}
		Equal(t, "the nodes", fmt.Sprintf("%d nodes, %d new of %d cards", after.Nodes.Len(), added, cards), want)
	}
	unknown := In(objects).Change(Update{Before: group("p4d.24xlarge", 3), After: group("p99.large", 3), ReplacesNodes: true})
	Contains(t, fmt.Sprint(unknown.Unchecked, unknown.PoolsAfter), "p99.large")
}
