package spec

import (
	"maps"
	"slices"
)

// Differences lists the Terraform arguments in which two objects differ by value: "1024Mi" equals "1Gi".
type Differences []string

func (d *Differences) note(field string, same bool) {
	if !same {
		*d = append(*d, field)
	}
}

// Diff compares two metrics.
func (m Metric) Diff(other Metric) Differences {
	var d Differences
	d.note("name", m.Name == other.Name)
	d.note("k8s_key", m.K8sKey == other.K8sKey)
	d.note("selector_key", m.SelectorKey == other.SelectorKey)
	d.note("selector_values", sameSet(m.SelectorValues, other.SelectorValues))
	d.note("max_per_pod", m.MaxPerPod == other.MaxPerPod)
	d.note("vendor", m.Vendor == other.Vendor)
	d.note("model", m.Model == other.Model)
	d.note("device_memory", m.DeviceMemory == other.DeviceMemory)
	d.note("description", m.Description == other.Description)
	return d
}

// Diff compares two specs.
func (s Spec) Diff(other Spec) Differences {
	var d Differences
	d.note("name", s.Name == other.Name)
	d.note("display_name", s.DisplayName == other.DisplayName)
	d.note("description", s.Description == other.Description)
	d.note("cpu", sameAmount(CPU, s.CPU, other.CPU))
	d.note("memory", sameAmount(Memory, s.Memory, other.Memory))
	d.note("ephemeral_storage", sameAmount(EphemeralStorage, s.EphemeralStorage, other.EphemeralStorage))
	d.note("shared_memory", sameAmount(Memory, s.SharedMemory, other.SharedMemory))
	d.note("accelerator_count", s.Cards() == other.Cards())
	d.note("scenarios", sameSet(s.Scenarios, other.Scenarios))
	d.note("enabled", s.IsEnabled() == other.IsEnabled())
	return append(d, s.diff(other.Placement, false)...)
}

// Diff compares two associations.
func (a Association) Diff(other Association) Differences {
	var d Differences
	d.note("spec", len(a.Accepted.Diff(other.Accepted)) == 0)
	d.note("min_instances", a.MinInstances == other.MinInstances)
	d.note("on_mismatch", a.OnMismatch == other.OnMismatch)
	return append(d, a.Overrides.diff(other.Overrides, true)...)
}

// diff tells nil from empty only in overrides, where the first inherits and the second clears.
func (p Placement) diff(other Placement, overrides bool) Differences {
	sameExtras := len(p.ExtraResources) == len(other.ExtraResources)
	for key, quantity := range p.ExtraResources {
		sameExtras = sameExtras && sameAmount(key, quantity, other.ExtraResources[key])
	}
	alike := func(leftNil, rightNil bool) bool { return !overrides || leftNil == rightNil }

	var d Differences
	d.note("accelerator", p.Accelerator == other.Accelerator ||
		p.Accelerator != nil && other.Accelerator != nil && len(p.Accelerator.Diff(*other.Accelerator)) == 0)
	d.note("extra_resources", sameExtras && alike(p.ExtraResources == nil, other.ExtraResources == nil))
	d.note("node_selector", maps.Equal(p.NodeSelector, other.NodeSelector) && alike(p.NodeSelector == nil, other.NodeSelector == nil))
	d.note("tolerations", sameSet(p.Tolerations, other.Tolerations) && alike(p.Tolerations == nil, other.Tolerations == nil))
	return d
}

func sameSet(a, b []string) bool { return slices.Equal(sortedSet(a), sortedSet(b)) }

func sameAmount(key string, a, b Quantity) bool {
	if a == b {
		return true
	}
	left, leftErr := a.Amount(key)
	right, rightErr := b.Amount(key)
	return leftErr == nil && rightErr == nil && left == right
}
