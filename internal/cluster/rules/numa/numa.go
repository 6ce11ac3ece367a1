// Package numa counts the pods that a kubelet's topology manager admits, from the zones that NodeResourceTopology publishes.
// The scheduler does not see them: it binds the pod, and the kubelet rejects it. The rules were read from the kubelet's source.
package numa

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

const (
	singleZone = "single-numa-node"
	restricted = "restricted"
)

// Zones is the nodes whose policy can reject a pod. It is a fit.Divider.
type Zones struct{ byNode map[string]*machine }

// machine is one node's zones.
type machine struct {
	policy string
	// byPod is set where the pod is aligned as a whole, and not container by container.
	byPod bool
	// keys are those that some zone hands out. Each zone has a supply of each.
	keys  []string
	zones [][]fit.Supply
}

// New indexes the objects.
func New(objects *inventory.Inventory, nodes []fit.Node) *Zones {
	z := &Zones{byNode: map[string]*machine{}}
	for _, object := range objects.NUMA.Items {
		if m := newMachine(object); m.policy == singleZone || m.policy == restricted {
			z.byNode[object.Name] = m
		}
	}
	for i := 0; i < len(nodes) && len(z.byNode) > 0; i++ {
		if m := z.byNode[nodes[i].Name]; m != nil {
			m.keepServices(&nodes[i])
		}
	}
	return z
}

// keepServices takes what is in use as staying, for each key that only pods which stay are using. No object shows which pod has which zone.
func (m *machine) keepServices(node *fit.Node) {
	for k, key := range m.keys {
		hasService := slices.ContainsFunc(node.Pods, func(pod *fit.RunningPod) bool {
			return pod.Lifetime == fit.Service && node.Horizon.Keeps(pod) && pod.Takes(key) > 0
		})
		if supply := node.Resources[key]; hasService && supply.Room == supply.Free {
			for _, zone := range m.zones {
				zone[k].Room = zone[k].Free
			}
		}
	}
}

func newMachine(object *inventory.NodeResourceTopology) *machine {
	m := &machine{}
	if older := cmp.Or(object.Policies...); strings.HasPrefix(older, "SingleNUMANode") {
		m.policy, m.byPod = singleZone, strings.HasSuffix(older, "PodLevel")
	} else if strings.HasPrefix(older, "Restricted") {
		m.policy, m.byPod = restricted, strings.HasSuffix(older, "PodLevel")
	}
	for _, attribute := range object.Attributes {
		switch attribute.Name {
		case "topologyManagerPolicy":
			m.policy = attribute.Value
		case "topologyManagerScope":
			m.byPod = attribute.Value == "pod"
		}
	}
	for _, zone := range object.Zones {
		for _, r := range zone.Resources {
			if zone.Type == "Node" && r.Allocatable.Sign() > 0 && !slices.Contains(m.keys, r.Name) {
				m.keys = append(m.keys, r.Name)
			}
		}
	}
	for _, zone := range object.Zones {
		supplies := make([]fit.Supply, len(m.keys))
		for _, r := range zone.Resources {
			if k := slices.Index(m.keys, r.Name); k >= 0 {
				room := spec.AmountOf(r.Name, r.Allocatable)
				supplies[k] = fit.Supply{
					Capacity: max(spec.AmountOf(r.Name, r.Capacity), room),
					Room:     room,
					Free:     spec.AmountOf(r.Name, r.Available),
				}
			}
		}
		if zone.Type == "Node" {
			m.zones = append(m.zones, supplies)
		}
	}
	return m
}

// Owns is true for each key that a zone of the node hands out.
func (z *Zones) Owns(node *fit.Node, key string) bool {
	m := z.byNode[node.Name]
	return m != nil && node.Pool == nil && slices.Contains(m.keys, key) && node.Resources[key].Exists()
}

// aligned is what the pod takes from zones, by m.keys. Devices are aligned for any pod, the rest only for a Guaranteed one.
func (m *machine) aligned(pod *fit.Pod) []int64 {
	requests, amounts := pod.Own, make([]int64, len(m.keys))
	if m.byPod {
		requests = pod.Requests
	}
	for k, key := range m.keys {
		if spec.IsExtended(key) || pod.IsGuaranteed() && (key != spec.CPU || pod.Own[key]%1000 == 0) {
			amounts[k] = requests[key]
		}
		if key == spec.CPU {
			amounts[k] -= amounts[k] % 1000
		}
	}
	return amounts
}

// width is the number of zones that the pod must have. It is 0 where no number satisfies the policy.
func (m *machine) width(amounts []int64) (width int) {
	if m.policy == singleZone {
		return 1
	}
	for k, amount := range amounts {
		if amount == 0 {
			continue
		}
		var largest int64
		for _, zone := range m.zones {
			size := zone[k].Room
			if !spec.IsBytes(m.keys[k]) {
				size = zone[k].Capacity
			}
			largest = max(largest, size)
		}
		own := int((amount + largest - 1) / largest)
		if width != 0 && own != width {
			return 0
		}
		width = own
	}
	return width
}

// pods counts zones side by side, in groups of the pod's width.
func (m *machine) pods(amounts []int64, room func(fit.Supply) int64) (pods int64) {
	width := m.width(amounts)
	for first := 0; width > 0 && first+width <= len(m.zones); first += width {
		inGroup := fit.Unbounded
		for k, amount := range amounts {
			var sum int64
			for _, zone := range m.zones[first : first+width] {
				sum = spec.Add(sum, room(zone[k]))
			}
			if amount > 0 {
				inGroup = min(inGroup, sum/amount)
			}
		}
		pods = spec.Add(pods, inGroup)
	}
	return pods
}

// Count is the lesser of what the zones hold and what the node does.
func (z *Zones) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	m := z.byNode[node.Name]
	amounts, k := m.aligned(pod), slices.Index(m.keys, key)
	if amounts[k] == 0 {
		return fit.Allocation{ByAllocatable: true}
	}
	whole := node.ByAllocatable(key, pod.Requests[key])
	empty := m.pods(amounts, func(s fit.Supply) int64 { return s.Room })
	now := m.pods(amounts, func(s fit.Supply) int64 { return s.Free })
	if whole.IfHealthy == 0 || empty >= whole.IfHealthy && now >= whole.Now {
		return fit.Allocation{ByAllocatable: true}
	}
	ifHealthy := empty
	if whole.IfHealthy > whole.Empty {
		ifHealthy = m.pods(amounts, func(s fit.Supply) int64 { return s.Capacity })
	}
	return fit.Allocation{
		Empty: min(empty, whole.Empty), Now: min(now, whole.Now), IfHealthy: min(ifHealthy, whole.IfHealthy),
		FailsAfterBinding: ifHealthy == 0,
		Nearest:           min(pod.Own[key], m.inZone()[key]),
	}
}

// inZone is the most of each key that one zone has.
func (m *machine) inZone() spec.Amounts {
	most := spec.Amounts{}
	for _, zone := range m.zones {
		for k, key := range m.keys {
			most[key] = max(most[key], spec.RoundedDown(key, zone[k].Room))
		}
	}
	return most
}

// Explain is the same for each key, since they are aligned together.
func (z *Zones) Explain(nodes []*fit.Node, _ string, pod *fit.Pod) reason.Cause {
	m := z.byNode[nodes[0].Name]
	cause := reason.NotAligned{Nodes: fit.NamesOf(nodes), Policy: m.policy, Asked: spec.Amounts{}, InZone: spec.Amounts{}}
	for k, amount := range m.aligned(pod) {
		if key := m.keys[k]; amount > 0 {
			cause.Asked[key], cause.InZone[key] = amount, m.inZone()[key]
		}
	}
	return cause
}

// Bins has one for each zone.
func (z *Zones) Bins(node *fit.Node, scenario fit.Scenario) (bins [][]int64) {
	for _, zone := range z.byNode[node.Name].zones {
		room := make([]int64, len(zone))
		for k, supply := range zone {
			room[k] = supply.Room
			if scenario == fit.Now {
				room[k] = supply.Free
			}
		}
		bins = append(bins, room)
	}
	return bins
}

// BinRequest is nil for a pod that spans zones, since the kubelet may then divide it in any way.
func (z *Zones) BinRequest(node *fit.Node, pod *fit.Pod) *search.BinRequest {
	m := z.byNode[node.Name]
	amounts := m.aligned(pod)
	if m.width(amounts) > 1 {
		return nil
	}
	return &search.BinRequest{Count: 1, Takes: slices.Repeat([][]int64{amounts}, len(m.zones)), Unseen: true}
}

// IsUnseen marks that no scheduler looks at the zones.
func (*Zones) IsUnseen() {}
