package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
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

func (neuron) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	asked, own := max(pod.Own[key], 1), node.Resources[key]
	if machine := node.Labels[corev1.LabelInstanceTypeStable]; machine == "trn1.32xlarge" || machine == "trn1n.32xlarge" {
		if key == neuronCores && !slices.Contains(trn1Groups, (asked+1)/2) {
			return node.AtMost(key, pod)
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
			left.Room -= inOwnUnits(supply.Allocatable - supply.Room)
			left.Free -= inOwnUnits(supply.Allocatable - supply.Free)
			view.Resources[key] = left
		}
	}
	allocation := view.ByAllocatable(key, asked)
	allocation.ByAllocatable = view.Resources[key] == own || asked > own.Capacity
	return allocation
}

func (neuron) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	group := reason.Trn1Group{Node: nodes[0].Name, Key: key, Asked: pod.Own[key], IsCores: key == neuronCores}
	if group.IsCores && !slices.Contains(trn1Groups, (group.Asked+1)/2) || !group.IsCores && !slices.Contains(trn1Groups, group.Asked) {
		return group
	}
	return reason.HeldUnderOtherKey{Node: nodes[0].Name, Key: key}
}

// Bins has one, of all the chips, in the units of the finest key.
func (neuron) Bins(node *fit.Node, scenario fit.Scenario) [][]int64 {
	room := inFinestUnits(node, func(key string) int64 {
		supply := node.Resources[key]
		if scenario == fit.Now {
			return supply.Allocatable - supply.Free
		}
		return supply.Allocatable - supply.Room
	})
	return [][]int64{{finestCapacity(node) - room}}
}

func (neuron) BinRequest(node *fit.Node, pod *fit.Pod) *search.BinRequest {
	return &search.BinRequest{Count: 1, Takes: [][]int64{{inFinestUnits(node, func(key string) int64 { return pod.Requests[key] })}}}
}

func finestCapacity(node *fit.Node) (most int64) {
	for _, key := range neuronKeys {
		most = max(most, node.Resources[key].Capacity)
	}
	return most
}

func inFinestUnits(node *fit.Node, amountOf func(key string) int64) (sum int64) {
	for _, key := range neuronKeys {
		if capacity := node.Resources[key].Capacity; capacity > 0 {
			sum = spec.Add(sum, spec.Times(amountOf(key), finestCapacity(node)/capacity))
		}
	}
	return sum
}
