// Package machine works out what EKS, GKE and AKS leave for pods of a machine of some advertised size.
// The rules are from their documentation, and err low.
package machine

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Platforms are those that SizeOf knows.
var Platforms = []string{"eks", "gke", "aks"}

// Size is what a node of some machine has for pods.
type Size struct {
	// Safe errs low. A real node may have up to Margin more.
	Safe, Margin spec.Amounts
	// Assumed has the keys that the capacity left out, and that a node has some of all the same.
	Assumed []string
	// IsTooSmall is set for a machine on which the safe rule is known to fail.
	IsTooSmall bool
}

// reserve is what a platform takes of one resource. Its settings decide where between the two it lies.
type reserve struct{ least, most int64 }

// platform is the rules of one, for one machine.
type platform struct {
	cpu, memory reserve
	// pods is the slots that a node has.
	pods reserve
	disk int64
}

const (
	// evictionThreshold is the memory that every kubelet keeps free by default.
	evictionThreshold = 100 * spec.Mi
	// anyDisk stands for the disk of a machine whose capacity gives none.
	anyDisk = 64 << 40
)

// SizeOf is for one of Platforms, and a capacity that has CPU and memory.
func SizeOf(name string, capacity spec.Amounts) Size {
	p := map[string]func(spec.Amounts) platform{"eks": eks, "gke": gke, "aks": aks}[name](capacity)
	size := Size{Safe: capacity.Clone(), Margin: spec.Amounts{}, IsTooSmall: capacity[spec.Memory] < 8*spec.Gi}
	between := func(key string, safe, most int64) {
		size.Safe[key] = max(safe, 0)
		size.Margin[key] = max(most-max(safe, 0), 0)
	}
	cpu, memory := capacity[spec.CPU], capacity[spec.Memory]
	between(spec.CPU, cpu-p.cpu.most, cpu-p.cpu.least)
	var hugePages int64
	for key, amount := range capacity {
		if strings.HasPrefix(key, corev1.ResourceHugePagesPrefix) {
			hugePages = spec.Add(hugePages, amount)
		}
	}
	// The kernel and the firmware take a part that no cloud promises. On real nodes it is 1.6% to 6.7%.
	between(spec.Memory, memory/1000*925-p.memory.most-hugePages, memory-p.memory.least-hugePages)
	if _, stated := capacity[spec.Pods]; !stated {
		between(spec.Pods, p.pods.least, p.pods.most)
		if p.pods.least < p.pods.most {
			size.Assumed = append(size.Assumed, spec.Pods)
		}
	}
	if disk, stated := capacity[spec.EphemeralStorage]; stated {
		filesystem := disk/100*96 - 9*spec.Gi/2
		between(spec.EphemeralStorage, filesystem/10*9-p.disk, disk/10*9)
	} else {
		between(spec.EphemeralStorage, 0, anyDisk)
		size.Assumed = append(size.Assumed, spec.EphemeralStorage)
	}
	return size
}

// tier takes so many parts in 10,000 of what lies between the last tier's bound and its own.
type tier struct{ upTo, parts int64 }

func tiered(amount int64, tiers ...tier) (taken int64) {
	var from int64
	for _, t := range tiers {
		taken += int64(float64(max(min(amount, t.upTo)-from, 0)) * float64(t.parts) / 10_000)
		from = t.upTo
	}
	return taken
}

func commonCPU(millicores int64) int64 {
	return tiered(millicores, tier{1000, 600}, tier{2000, 100}, tier{4000, 50}, tier{spec.MaxAmount, 25})
}

func gkeMemory(memory int64) int64 {
	return tiered(
		memory,
		tier{4 * spec.Gi, 2500},
		tier{8 * spec.Gi, 2000},
		tier{16 * spec.Gi, 1000},
		tier{128 * spec.Gi, 600},
		tier{spec.MaxAmount, 200},
	)
}

// eks reserves memory for each pod that the network interfaces could serve, which does not follow from the size.
func eks(capacity spec.Amounts) platform {
	millicores := capacity[spec.CPU]
	// This is the most of any type of that many CPUs.
	slots := int64(1514)
	for _, bound := range [][2]int64{{72, 1010}, {40, 632}, {8, 254}, {4, 118}} {
		if millicores <= bound[0]*1000 {
			slots = bound[1]
		}
	}
	slots = max(slots, capacity[spec.Pods])
	const fewestSlots = 8
	cpu, fixed := commonCPU(millicores), 255*spec.Mi+evictionThreshold
	return platform{
		cpu:    reserve{cpu, cpu},
		memory: reserve{fixed, fixed + 11*spec.Mi*slots},
		pods:   reserve{fewestSlots, slots},
		disk:   spec.Gi,
	}
}

func gke(capacity spec.Amounts) platform {
	const slots, forMoreSlots = 110, 400
	cpu := commonCPU(capacity[spec.CPU])
	memory := gkeMemory(capacity[spec.Memory])
	disk := capacity[spec.EphemeralStorage]
	p := platform{
		cpu: reserve{cpu, cpu},
		// Real nodes reserve up to 165Mi less than the published tiers. Image streaming adds a twenty-fifth.
		memory: reserve{memory - 165*spec.Mi + evictionThreshold, memory + memory/25 + evictionThreshold},
		pods:   reserve{slots, slots},
		disk:   min(disk/2, disk/100*35+6*spec.Gi, 100*spec.Gi),
	}
	if pods, stated := capacity[spec.Pods]; !stated || pods > slots {
		p.cpu.most += forMoreSlots
	}
	return p
}

// aks takes the greater of its two rules for memory, since Karpenter's nodes still follow the older one.
func aks(capacity spec.Amounts) platform {
	const fewestSlots, mostSlots, olderThreshold = 30, 250, 750 * spec.Mi
	memory := capacity[spec.Memory]
	newer := func(pods int64) int64 {
		return min(50*spec.Mi+spec.Times(20*spec.Mi, pods), memory/4) + evictionThreshold
	}
	older := gkeMemory(memory) + olderThreshold
	cpu := tiered(capacity[spec.CPU], tier{1000, 600}, tier{2000, 400}, tier{4000, 200}, tier{spec.MaxAmount, 100})
	least := newer(cmp.Or(capacity[spec.Pods], fewestSlots))
	most := newer(cmp.Or(capacity[spec.Pods], mostSlots))
	return platform{cpu: reserve{cpu, cpu}, memory: reserve{min(least, older), max(most, older)}, pods: reserve{fewestSlots, mostSlots}}
}
