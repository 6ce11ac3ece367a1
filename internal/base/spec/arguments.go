package spec

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"
)

// A Role is what an argument bears on. Each includes those before it.
type Role int

// The roles.
const (
	// Descriptive arguments change no pod.
	Descriptive Role = iota
	// InDemand arguments are part of the Demand.
	InDemand
	// InRequests arguments are part of its Requests.
	InRequests
)

// argument is one Terraform argument of T. The lists below are the one place that names them all.
type argument[T any] struct {
	name string
	role Role
	// same compares by value: "1024Mi" equals "1Gi".
	same func(a, b T) bool
}

var metricArguments = []argument[Metric]{
	{"name", Descriptive, func(a, b Metric) bool { return a.Name == b.Name }},
	{"k8s_key", InRequests, func(a, b Metric) bool { return a.K8sKey == b.K8sKey }},
	{"selector_key", InDemand, func(a, b Metric) bool { return a.SelectorKey == b.SelectorKey }},
	{"selector_values", InDemand, func(a, b Metric) bool { return sameSet(a.SelectorValues, b.SelectorValues) }},
	{"max_per_pod", InDemand, func(a, b Metric) bool { return a.MaxPerPod == b.MaxPerPod }},
	{"vendor", Descriptive, func(a, b Metric) bool { return a.Vendor == b.Vendor }},
	{"model", Descriptive, func(a, b Metric) bool { return a.Model == b.Model }},
	{"device_memory", Descriptive, func(a, b Metric) bool { return a.DeviceMemory == b.DeviceMemory }},
	{"description", Descriptive, func(a, b Metric) bool { return a.Description == b.Description }},
}

var specArguments = []argument[Spec]{
	{"name", Descriptive, func(a, b Spec) bool { return a.Name == b.Name }},
	{"display_name", Descriptive, func(a, b Spec) bool { return a.DisplayName == b.DisplayName }},
	{"description", Descriptive, func(a, b Spec) bool { return a.Description == b.Description }},
	{"cpu", InRequests, func(a, b Spec) bool { return sameAmount(CPU, a.CPU, b.CPU) }},
	{"memory", InRequests, func(a, b Spec) bool { return sameAmount(Memory, a.Memory, b.Memory) }},
	{"ephemeral_storage", InRequests, func(a, b Spec) bool {
		return sameAmount(EphemeralStorage, a.EphemeralStorage, b.EphemeralStorage)
	}},
	{"shared_memory", InDemand, func(a, b Spec) bool { return sameAmount(Memory, a.SharedMemory, b.SharedMemory) }},
	{"cpu_limit", InDemand, func(a, b Spec) bool { return sameAmount(CPU, a.CPULimit, b.CPULimit) }},
	{"memory_limit", InDemand, func(a, b Spec) bool { return sameAmount(Memory, a.MemoryLimit, b.MemoryLimit) }},
	{"accelerator_count", InRequests, func(a, b Spec) bool { return a.Cards() == b.Cards() }},
	{"scenarios", Descriptive, func(a, b Spec) bool { return sameSet(a.Scenarios, b.Scenarios) }},
	{"enabled", Descriptive, func(a, b Spec) bool { return a.IsEnabled() == b.IsEnabled() }},
}

// These tell nil from empty: in an offer's overrides the first inherits, and the second clears.
var perClusterArguments = []argument[PerCluster]{
	// The metric's own arguments have their roles.
	{"accelerator", Descriptive, func(a, b PerCluster) bool {
		return a.Accelerator == b.Accelerator || a.Accelerator != nil && b.Accelerator != nil && a.Accelerator.Diff(*b.Accelerator) == nil
	}},
	{"extra_resources", InRequests, func(a, b PerCluster) bool {
		return sameAmounts(a.ExtraResources, b.ExtraResources) && (a.ExtraResources == nil) == (b.ExtraResources == nil)
	}},
	{"node_selector", InDemand, func(a, b PerCluster) bool {
		return maps.Equal(a.NodeSelector, b.NodeSelector) && (a.NodeSelector == nil) == (b.NodeSelector == nil)
	}},
	{"tolerations", InDemand, func(a, b PerCluster) bool {
		return sameSet(a.Tolerations, b.Tolerations) && (a.Tolerations == nil) == (b.Tolerations == nil)
	}},
	{"runtime_class", InDemand, func(a, b PerCluster) bool { return ptr.Equal(a.RuntimeClass, b.RuntimeClass) }},
	{"priority_class", InDemand, func(a, b PerCluster) bool { return ptr.Equal(a.PriorityClass, b.PriorityClass) }},
	{"scheduler_name", InDemand, func(a, b PerCluster) bool { return ptr.Equal(a.SchedulerName, b.SchedulerName) }},
}

var scopeArguments = []argument[Scope]{
	{"namespaces", InDemand, func(a, b Scope) bool { return sameSet(a.Namespaces, b.Namespaces) }},
	{"kueue_queue", InDemand, func(a, b Scope) bool { return a.KueueQueue == b.KueueQueue }},
	{"volcano_queue", InDemand, func(a, b Scope) bool { return a.VolcanoQueue == b.VolcanoQueue }},
	{"kai_queue", InDemand, func(a, b Scope) bool { return a.KAIQueue == b.KAIQueue }},
	{"aihc_queue", InDemand, func(a, b Scope) bool { return a.AIHCQueue == b.AIHCQueue }},
	{"topology_key", InDemand, func(a, b Scope) bool { return a.TopologyKey == b.TopologyKey }},
}

var offerArguments = []argument[Offer]{
	{"spec", Descriptive, func(a, b Offer) bool { return a.Accepted.Diff(b.Accepted) == nil }},
	{"min_instances", Descriptive, func(a, b Offer) bool { return a.MinInstances == b.MinInstances }},
	{"on_mismatch", Descriptive, func(a, b Offer) bool { return a.OnMismatch == b.OnMismatch }},
}

func names[T any](arguments []argument[T], least Role, prefix string) (found []string) {
	for _, argument := range arguments {
		if argument.role >= least {
			found = append(found, prefix+argument.name)
		}
	}
	return found
}

// MetricArguments names the arguments of a metric.
func MetricArguments() []string { return names(metricArguments, Descriptive, "") }

// PerClusterArguments names the arguments of a spec that an offer can replace.
func PerClusterArguments() []string { return names(perClusterArguments, Descriptive, "") }

// ScopeArguments names the arguments of an offer that say where it is checked.
func ScopeArguments() []string { return names(scopeArguments, Descriptive, "") }

// Arguments names the arguments of a spec that have at least this role. Those of its metric start with "accelerator.".
func Arguments(least Role) []string {
	return slices.Concat(
		names(specArguments, least, ""),
		names(metricArguments, least, "accelerator."),
		names(perClusterArguments, least, ""),
	)
}

// Differences lists the arguments in which two objects differ by value.
type Differences []string

func diff[T any](arguments []argument[T], a, b T) (found Differences) {
	for _, argument := range arguments {
		if !argument.same(a, b) {
			found = append(found, argument.name)
		}
	}
	return found
}

// Diff compares two metrics.
func (m Metric) Diff(other Metric) Differences { return diff(metricArguments, m, other) }

// Diff compares two specs.
func (s Spec) Diff(other Spec) Differences {
	// In a spec itself, an empty map or list is the same as none.
	empty := Spec{PerCluster: PerCluster{ExtraResources: map[string]Quantity{}, NodeSelector: map[string]string{}, Tolerations: []string{},
		RuntimeClass: new(""), PriorityClass: new(""), SchedulerName: new("")}}
	return append(
		diff(specArguments, s, other),
		diff(perClusterArguments, empty.With(s.PerCluster).PerCluster, empty.With(other.PerCluster).PerCluster)...)
}

// Diff compares two offers.
func (o Offer) Diff(other Offer) Differences {
	return slices.Concat(
		diff(offerArguments, o, other),
		diff(perClusterArguments, o.Overrides, other.Overrides),
		diff(scopeArguments, o.Scope, other.Scope),
	)
}

func sameSet(a, b []string) bool { return slices.Equal(sortedSet(a), sortedSet(b)) }

func sameAmounts(a, b map[string]Quantity) bool {
	for key, quantity := range a {
		if !sameAmount(key, quantity, b[key]) {
			return false
		}
	}
	return len(a) == len(b)
}

func sameAmount(key string, a, b Quantity) bool {
	if a == b {
		return true
	}
	left, leftErr := a.Amount(key)
	right, rightErr := b.Amount(key)
	return leftErr == nil && rightErr == nil && left == right
}

// Comparable is a metric, a spec or an offer.
type Comparable[T any] interface{ Diff(T) Differences }

// Same compares by value.
func Same[T Comparable[T]](a, b T) bool { return a.Diff(b) == nil }
