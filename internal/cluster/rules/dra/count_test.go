package dra

import (
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestASearchThatRunsOutOfStepsSpoilsOnlyItsOwnQuestion(t *testing.T) {
	var objects inventory.Inventory
	Must(t, objects.DeviceClasses.Add([]byte(`{"metadata": {"name": "gpu"}}`)))
	Must(t, objects.ResourceSlices.Add([]byte(`{"spec": {"driver": "d.io", "nodeName": "a", "pool": {"name": "p", "resourceSliceCount": 1},
		"devices": [{"name": "x"}, {"name": "y"}]}}`)))
	objects.ResourceSlices.SetCoverage(inventory.Given)
	const key = fit.ClassKeyPrefix + "gpu"
	node := &fit.Node{Name: "a"}
	devices := New(&objects, []fit.Node{*node})
	two := &fit.Pod{Requests: spec.Amounts{key: 2}}

	devices.Steps = 0
	Equal(t, "unverified", devices.Count(node, key, two).Unverified, true)
	Contains(t, devices.Explain([]*fit.Node{node}, key, two).Words(reason.Voice{}).Finding, "ran out of steps")

	devices.Steps = defaultSteps
	Equal(t, "another question", devices.Count(node, key, &fit.Pod{Requests: spec.Amounts{key: 1}}), fit.Allocation{Empty: 2, Now: 2, IfHealthy: 2, Nearest: 2})
}
