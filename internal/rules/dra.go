package rules

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
)

// deviceClassKeyPrefix and the name of any DeviceClass make a key that DRA serves.
const deviceClassKeyPrefix = "deviceclass.resource.kubernetes.io/"

// dynamicResources mirrors kube-scheduler, which leaves a mapped key to DRA on each node that reports none.
type dynamicResources struct{ keys []string }

func newDynamicResources(classes []inventory.DeviceClass) *dynamicResources {
	var dra dynamicResources
	for _, class := range classes {
		dra.keys = append(dra.keys, deviceClassKeyPrefix+class.Name, class.Spec.ExtendedResourceName)
	}
	return &dra
}

func (d *dynamicResources) Owns(node *fit.Node, key string) bool {
	return slices.Contains(d.keys, key) && node.Resources[key].Allocatable == 0
}

func (*dynamicResources) Count(*fit.Node, string, fit.Request) fit.Allocation {
	return fit.NotCounted()
}

func (*dynamicResources) Explain(nodes []*fit.Node, key string, _ fit.Request) string {
	return fmt.Sprintf("A DRA DeviceClass serves %s on nodes that do not report it (%d here), and its devices were not counted.", key, len(nodes))
}
