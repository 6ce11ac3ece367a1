package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const neuronCores = "aws.amazon.com/neuroncore"

// neuronKeys are views of the same chips.
var neuronKeys = []string{"aws.amazon.com/neuron", "aws.amazon.com/neurondevice", neuronCores}

// trn1Groups are the numbers of devices that the ring of a 16-device Trn1 can give a container.
var trn1Groups = []int64{1, 4, 8, 16}

// neuron is the rules of AWS's scheduler extension for Trainium and Inferentia.
type neuron struct{}

func (neuron) Owns(node *fit.Node, key string) bool {
	return slices.Contains(neuronKeys, key) && node.Resources[key].Exists()
}

func (neuron) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	asked, own := max(request.Requests[key], 1), node.Resources[key]
	if machine := node.Labels[corev1.LabelInstanceTypeStable]; machine == "trn1.32xlarge" || machine == "trn1n.32xlarge" {
		if key == neuronCores && !slices.Contains(trn1Groups, (asked+1)/2) {
			return node.AtMost(key, request)
		} else if key != neuronCores && !slices.Contains(trn1Groups, asked) {
			above, _ := slices.BinarySearch(trn1Groups, asked)
			return fit.Allocation{Nearest: trn1Groups[above-1]}
		}
	}
	// What pods hold under another key is gone under this one too.
	view := fit.Node{Resources: map[string]fit.Supply{key: own}}
	for _, other := range neuronKeys {
		if supply, left := node.Resources[other], view.Resources[key]; other != key && supply.Capacity > 0 {
			inOwnUnits := func(held int64) int64 {
				return (spec.Times(held, own.Capacity) + supply.Capacity - 1) / supply.Capacity
			}
			left.Room, left.Free = left.Room-inOwnUnits(supply.Allocatable-supply.Room), left.Free-inOwnUnits(supply.Allocatable-supply.Free)
			view.Resources[key] = left
		}
	}
	allocation := view.ByAllocatable(key, asked)
	allocation.ByAllocatable = view.Resources[key] == own || asked > own.Capacity
	return allocation
}

func (neuron) Explain(nodes []*fit.Node, key string, request *fit.Request) string {
	asked := request.Requests[key]
	switch {
	case key == neuronCores && !slices.Contains(trn1Groups, (asked+1)/2):
		return fmt.Sprintf("A 16-device Trn1 such as %s gives a container 1, 4, 8 or 16 devices. AWS does not say whether it gives %d of %s.", nodes[0].Name, asked, key)
	case key != neuronCores && !slices.Contains(trn1Groups, asked):
		return fmt.Sprintf("The pod asks for %d of %s, and a 16-device Trn1 such as %s gives a container 1, 4, 8 or 16. "+
			"That assumes Neuron's scheduler extension.", asked, key, nodes[0].Name)
	}
	return fmt.Sprintf("Pods that always run on %s hold the chips of %s under another of Neuron's keys.", nodes[0].Name, key)
}
