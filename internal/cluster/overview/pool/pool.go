// Package pool is the one shape in which every source gives its overview. CPU is in cores and
// memory in bytes. A nil figure is one that the source does not report.
//
// The tfsdk tags are the attribute names of aiinfra_pool_overview.
package pool

import "maps"

// Overview is one source's pools by cluster name, and its totals by pool type.
type Overview struct {
	ByType map[string]Totals
	Pools  map[string]Pool
}

// Statistic sums one resource over some nodes.
type Statistic struct {
	Capacity        *float64 `tfsdk:"capacity"`
	Allocated       *float64 `tfsdk:"allocated"`
	Free            *float64 `tfsdk:"free"`
	Idle            *float64 `tfsdk:"idle"`
	AllocationRate  *float64 `tfsdk:"allocation_rate"`
	UtilizationRate *float64 `tfsdk:"utilization_rate"`
}

// Totals describes a pool, or all pools of one type.
type Totals struct {
	NodeCount     *int64               `tfsdk:"node_count"`
	NodeHealth    map[string]bool      `tfsdk:"node_health"`
	CPU           Statistic            `tfsdk:"cpu"`
	Memory        Statistic            `tfsdk:"memory"`
	Accelerators  Statistic            `tfsdk:"accelerators"`
	CardsByModel  map[string]Statistic `tfsdk:"cards_by_model"`
	PhysicalCards *int64               `tfsdk:"physical_cards"`
}

// Pool is one cluster.
type Pool struct {
	Totals
	ID        string              `tfsdk:"id"`
	Name      string              `tfsdk:"name"`
	Type      string              `tfsdk:"type"`
	Nodes     map[string]Node     `tfsdk:"nodes"`
	Queues    []Queue             `tfsdk:"queues"`
	NodePools map[string]NodePool `tfsdk:"node_pools"`
}

// Amount is some of a node.
type Amount struct {
	CPU               *float64           `tfsdk:"cpu"`
	Memory            *float64           `tfsdk:"memory"`
	Accelerators      *float64           `tfsdk:"accelerators"`
	AcceleratorMemory *float64           `tfsdk:"accelerator_memory"`
	CardsByModel      map[string]float64 `tfsdk:"cards_by_model"`
}

// Node is one machine.
type Node struct {
	Healthy           *bool     `tfsdk:"healthy"`
	HasAccelerators   bool      `tfsdk:"has_accelerators"`
	PhysicalCards     *int64    `tfsdk:"physical_cards"`
	AcceleratorModel  *string   `tfsdk:"accelerator_model"`
	AcceleratorKey    *string   `tfsdk:"accelerator_key"`
	ResourceConfig    *string   `tfsdk:"resource_config"`
	Capacity          Amount    `tfsdk:"capacity"`
	Allocatable       Amount    `tfsdk:"allocatable"`
	Allocated         Amount    `tfsdk:"allocated"`
	WorkloadAvailable Amount    `tfsdk:"workload_available"`
	WorkloadAllocated Amount    `tfsdk:"workload_allocated"`
	Remaining         Amount    `tfsdk:"remaining"`
	Free              Amount    `tfsdk:"free"`
	TaskPods          []TaskPod `tfsdk:"task_pods"`
}

// TaskPod names a pod that is not part of the system.
type TaskPod struct {
	Name      string `tfsdk:"name"`
	Namespace string `tfsdk:"namespace"`
}

// Plus sums two statistics. A figure is reported only if both report it, and utilization cannot be summed.
func (s Statistic) Plus(other Statistic) Statistic {
	return Statistic{
		Capacity: sum(s.Capacity, other.Capacity), Allocated: sum(s.Allocated, other.Allocated),
		Free: sum(s.Free, other.Free), Idle: sum(s.Idle, other.Idle),
	}.WithRate()
}

// Per divides each amount.
func (s Statistic) Per(unit int64) Statistic {
	for _, figure := range []**float64{&s.Capacity, &s.Allocated, &s.Free, &s.Idle} {
		if *figure != nil {
			*figure = new(**figure / float64(unit))
		}
	}
	return s
}

// WithRate works out AllocationRate.
func (s Statistic) WithRate() Statistic {
	if s.Capacity != nil && s.Allocated != nil {
		s.AllocationRate = new(0.0)
		if *s.Capacity > 0 {
			s.AllocationRate = new(*s.Allocated / *s.Capacity)
		}
	}
	return s
}

// Plus sums the totals of two sets of nodes.
func (t Totals) Plus(other Totals) Totals {
	total := Totals{
		NodeCount: sum(t.NodeCount, other.NodeCount), PhysicalCards: sum(t.PhysicalCards, other.PhysicalCards),
		CPU: t.CPU.Plus(other.CPU), Memory: t.Memory.Plus(other.Memory), Accelerators: t.Accelerators.Plus(other.Accelerators),
	}
	if t.NodeHealth != nil || other.NodeHealth != nil {
		total.NodeHealth = map[string]bool{}
		maps.Copy(total.NodeHealth, t.NodeHealth)
		maps.Copy(total.NodeHealth, other.NodeHealth)
	}
	if t.CardsByModel != nil && other.CardsByModel != nil {
		total.CardsByModel = maps.Clone(t.CardsByModel)
		for model, cards := range other.CardsByModel {
			AddCards(total.CardsByModel, model, cards)
		}
	}
	return total
}

// AddCards counts more cards of one model.
func AddCards(byModel map[string]Statistic, model string, cards Statistic) {
	if known, ok := byModel[model]; ok {
		cards = cards.Plus(known)
	}
	byModel[model] = cards.WithRate()
}

// Cores converts millicores.
func Cores(millicores float64) *float64 { return new(millicores / 1000) }

func sum[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return nil
	}
	// Cores and cards come in thousandths; summing those keeps 0.1 + 0.2 at 0.3.
	if total := float64(*a + *b); total < 1e12 {
		return new(N(float64(int64(total*1000+0.5)) / 1000))
	}
	return new(*a + *b)
}
