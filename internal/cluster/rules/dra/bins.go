package dra

import (
	"slices"

	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Bins has one for each device that a node reaches. It is nil unless each serves one claim, and draws on nothing shared.
func (d *Devices) Bins(node *fit.Node, scenario fit.Scenario) (bins [][]int64) {
	if d.isUnseen(node) || scenario == fit.Now && d.missingClaims != nil {
		return nil
	}
	for _, s := range d.byNode[node.Name] {
		for _, device := range s.Spec.Devices {
			if device.ConsumesCounters != nil || ptr.Deref(device.AllowMultipleAllocations, false) {
				return nil
			}
			holders := d.holders[structured.MakeDeviceID(s.Spec.Driver, s.Spec.Pool.Name, device.Name)]
			isHeld := slices.ContainsFunc(holders, func(held holding) bool { return held.kept || scenario == fit.Now })
			bins = append(bins, []int64{int64(bit(s.complete && !isTainted(&device) && !isHeld))})
		}
	}
	return bins
}

// BinRequest is nil for a pod that asks for devices of several classes.
func (d *Devices) BinRequest(node *fit.Node, pod *fit.Pod) *search.BinRequest {
	keys := slices.DeleteFunc(pod.Requests.Positive().Keys(), func(key string) bool { return !d.Owns(node, key) })
	if len(keys) != 1 || d.isUnseen(node) {
		return nil
	}
	v := d.viewOf(node, d.classes[keys[0]])
	request := &search.BinRequest{Count: int(pod.Requests[keys[0]])}
	for _, s := range v.slices {
		for _, device := range s.Spec.Devices {
			var takes []int64
			if slices.Contains(v.matching, structured.MakeDeviceID(s.Spec.Driver, s.Spec.Pool.Name, device.Name)) {
				takes = []int64{1}
			}
			request.Takes = append(request.Takes, takes)
		}
	}
	return request
}
