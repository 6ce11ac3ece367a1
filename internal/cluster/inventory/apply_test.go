package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func stoppedBy(objects *inventory.Inventory, edits ...inventory.Edit) (names []string) {
	_, stops := objects.Apply(edits)
	for _, stop := range stops {
		names = append(names, stop.Name)
	}
	return names
}

func TestWhichPodsAnEditStops(t *testing.T) {
	tolerant := sample.Workload{Name: "tolerant", Pod: "tolerations: [{operator: Exists}]"}
	agent := sample.Workload{Kind: "DaemonSet", Name: "agent", Pod: tolerant.Pod}
	objects := sample.Inventory(t, sample.Nodes(8, 8), sample.Workload{Name: "web"}.On("gpu-1", "gpu-2"), tolerant.On("gpu-1"), agent.On("gpu-1", "gpu-2"))
	node := objects.Nodes.Items[0]
	tainted := sample.Inventory(t, sample.Node{Name: "gpu-1", Cards: 8, Taints: "{key: a, effect: NoExecute}"}.String()).Nodes.Items[0]
	Equal(t, "a cordon", stoppedBy(objects, inventory.Cordon(node, "")), nil)
	Equal(t, "a drain", stoppedBy(objects, inventory.Drain(node, "")), []string{"web-0", "tolerant-0"})
	Equal(t, "a loss", stoppedBy(objects, inventory.Delete(inventory.NodeKind, node, "")), []string{"web-0", "tolerant-0", "agent-0"})
	Equal(t, "a taint", stoppedBy(objects, inventory.Put(inventory.NodeKind, tainted, "")), []string{"web-0"})
	Equal(t, "the inventory that was edited", []any{len(objects.Pods.Items), len(objects.Nodes.Items), node.Spec.Unschedulable}, []any{5, 2, false})
}

func TestPodsShareTheirTemplateAndHaveTheirControllersOwners(t *testing.T) {
	const other = "{apiVersion: v1, kind: ConfigMap, name: last}"
	running := sample.Workload{Name: "web", Pod: "nodeSelector: {zone: a}"}.On("gpu-1", "gpu-1")
	pods := sample.Inventory(t, sample.Nodes(8), strings.ReplaceAll(running, "controller: true}", "controller: true}, "+other)).Pods.Items
	Equal(t, "one template", pods[0].Template == pods[1].Template, true)
	Equal(t, "its selector", pods[0].Typed().Spec.NodeSelector, map[string]string{"zone": "a"})
	Equal(t, "owners", fmt.Sprint(pods[0].Owners), "[ReplicaSet default/web-1 Deployment default/web]")
}
