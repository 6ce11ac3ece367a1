package dra

import (
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

func TestADeadlineThatPassesIsNoAnswer(t *testing.T) {
	var objects inventory.Inventory
	Must(t, objects.DeviceClasses.Add([]byte(`{"metadata": {"name": "gpu"}}`)))
	Must(t, objects.ResourceSlices.Add([]byte(`{"spec": {"driver": "d.io", "nodeName": "a", "pool": {"name": "p", "resourceSliceCount": 1}, "devices": [{"name": "x"}]}}`)))
	objects.ResourceSlices.SetCoverage(inventory.Given)
	const key = ClassKeyPrefix + "gpu"
	node, request := &fit.Node{Name: "a"}, &fit.Request{Demand: spec.Demand{Requests: spec.Amounts{key: 1}}}
	Equal(t, "in time", New(&objects, []fit.Node{*node}).Count(node, key, request), fit.Allocation{Empty: 1, Now: 1, IfHealthy: 1, Nearest: 1})
	late := New(&objects, []fit.Node{*node})
	late.Deadline = 0
	Equal(t, "unverified", late.Count(node, key, request).Unverified, true)
	Contains(t, late.Explain([]*fit.Node{node}, key, request), "deadline")
}
