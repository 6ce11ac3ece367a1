package rules

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/machine"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Machines gives the nodes that a cloud would add to a cluster.
type Machines struct {
	objects *inventory.Inventory
	// shared has the labels that the cloud has given every node alike. varying has the keys of its others.
	shared  map[string]string
	varying sets.Set[string]
	// addedKeys are the resources that some agent reports, and that no machine type lists.
	addedKeys sets.Set[string]
	// systemPods has those that a new node would get too, and that no DaemonSet of the source accounts for.
	systemPods func() map[string][]*fit.RunningPod
}

var (
	// cloudLabel matches those that a cloud or an agent gives a node, and not its owner.
	cloudLabel = regexp.MustCompile(
		`^([\w.-]*\.)?(nvidia\.com|amd\.com|habana\.ai|kubernetes\.io|k8s\.io|gke\.io|google\.com|amazonaws\.com|aws\.com|azure\.com|k8s\.aws)/`,
	)
	// machineLabel matches those of them that follow from the machine, and poolLabel those that name what the node belongs to.
	machineLabel = regexp.MustCompile(
		`(?i)nvidia|amd\.com|habana|gpu|accelerator|feature\.node|instance-|machine-family|sku-|/arch$|cpu-scaling`,
	)
	poolLabel = regexp.MustCompile(`^(node-role|karpenter)|nodegroup|nodepool|agentpool|/(gke-spot|gke-preemptible|scalesetpriority)$`)
	cardLabel = regexp.MustCompile(`nvidia|amd\.com|habana|gpu|accelerator|pci-10de`)
)

// plenty is more of a resource than any machine has.
const plenty = spec.MaxAmount >> 20

// NewMachines learns from the nodes that the cluster has.
func NewMachines(objects *inventory.Inventory) *Machines {
	m := &Machines{
		objects:   objects,
		varying:   sets.New[string](),
		addedKeys: sets.New("vpc.amazonaws.com/efa", "hugepages-2Mi", "hugepages-1Gi"),
	}
	for i, node := range objects.Nodes.Items {
		if i == 0 {
			m.shared = maps.Clone(node.Labels)
		}
		maps.DeleteFunc(m.shared, func(key, value string) bool { return node.Labels[key] != value })
		m.varying.Insert(slices.Collect(maps.Keys(node.Labels))...)
		for key := range node.Allocatable() {
			name := string(key)
			replicas, _ := strconv.Atoi(node.Labels[name+".replicas"])
			if spec.IsExtended(name) && (!fit.IsCardKey(name) || fit.IsPartOfCard(name) || replicas > 1) {
				m.addedKeys.Insert(name)
			}
		}
	}
	isCloudsOwn := func(key string) bool { return cloudLabel.MatchString(key) && !poolLabel.MatchString(key) }
	maps.DeleteFunc(m.shared, func(key, _ string) bool {
		return !isCloudsOwn(key) || machineLabel.MatchString(key) || IsZoneLabel(key)
	})
	maps.DeleteFunc(m.varying, func(key string, _ sets.Empty) bool { return !isCloudsOwn(key) })
	m.systemPods = sync.OnceValue(m.findSystemPods)
	return m
}

// IsZoneLabel reports whether a label names a node's zone.
func IsZoneLabel(key string) bool {
	return strings.HasSuffix(key, "/zone") || strings.HasSuffix(key, "/zone-id")
}

func (m *Machines) findSystemPods() map[string][]*fit.RunningPod {
	pods := map[string][]*fit.RunningPod{}
	lacksDaemonSets := m.objects.Missing(inventory.DaemonSetKind) != nil
	for _, pod := range m.objects.Pods.Items {
		if pod.IsNodeBound() && (lacksDaemonSets || pod.Controller().Kind == inventory.NodeKind.Name) {
			pods[pod.Node] = append(pods[pod.Node], &pod.RunningPod)
		}
	}
	return pods
}

// Like is a pool of nodes with the size of a live one, and with the labels that follow from its machine.
func (m *Machines) Like(live *inventory.Node) fit.Pool {
	node := live.Empty().AsNew()
	node.Taints, node.Labels = nil, labels.Merge(m.shared, nil)
	for key, value := range live.Labels {
		if IsMachineLabel(key) {
			node.Labels[key] = value
		}
	}
	node.Add(m.systemPods()[live.Name]...)
	pool := fit.Pool{Node: node, Machine: live.Labels[corev1.LabelInstanceTypeStable], Cost: spec.Amounts{}}
	for key, supply := range node.Resources {
		pool.Cost[key] = supply.Capacity
	}
	pool.IsOpen = func(key string) bool { return IsZoneLabel(key) || m.varying.Has(key) && !machineLabel.MatchString(key) }
	return pool
}

// OfType is a pool of machines from the table. stated has what their settings add to that, such as a disk.
func (m *Machines) OfType(t machine.Type, stated spec.Amounts) fit.Pool {
	const mostPodsOnEKS, mostWithPrefixes = 110, 250
	capacity := t.Capacity.Clone()
	if t.Pods > 0 {
		capacity[spec.Pods] = min(t.Pods, mostPodsOnEKS)
	}
	maps.Copy(capacity, stated.Positive())
	pool := NodePool{Name: t.Name, Platform: t.Platform, Capacity: capacity, MaxNodes: fit.Unbounded}.pool(nil)
	pool.Machine = t.Name
	if sized, isSized := pool.Sizing.(reason.Sized); isSized {
		sized.IsOfTable = true
		pool.Sizing = sized
	}

	ofType := labels.Set{corev1.LabelInstanceTypeStable: t.Name, corev1.LabelInstanceType: t.Name, corev1.LabelArchStable: t.Arch}
	pool.Node.Labels = labels.Merge(m.shared, ofType)
	mayHave := func(key string, margin int64) {
		supply := pool.Node.Resources[key]
		supply.Margin = max(supply.Margin, margin)
		pool.Node.Resources[key] = supply
	}
	for key := range m.addedKeys {
		if t.CardKey != "" || !fit.IsCardKey(key) {
			mayHave(key, plenty)
		}
	}
	if t.Pods > 0 && stated[spec.Pods] == 0 {
		mayHave(spec.Pods, max(t.Pods, mostWithPrefixes)-capacity[spec.Pods])
	}
	if t.CardKey == "aws.amazon.com/neuron" {
		mayHave(neuronCores, plenty)
	}
	if t.CardKey == fit.NVIDIACard && m.varying.Has("nvidia.com/gpu.present") {
		pool.Node.Labels["nvidia.com/gpu.present"] = "true"
	}
	pool.IsOpen = func(key string) bool {
		if cardLabel.MatchString(key) {
			return t.CardKey != "" && cloudLabel.MatchString(key) && !poolLabel.MatchString(key)
		}
		return IsZoneLabel(key) || m.varying.Has(key) || strings.HasPrefix(key, "feature.node.")
	}
	pool.Choose = func(asked []corev1.NodeSelectorRequirement) map[string]string { return ruleOutOtherModels(t, asked) }
	return pool
}

// ruleOutOtherModels gives a model's label a value, where the pod asks for a chip that the machine does not have.
// How an agent will spell the right one is not known, so that stays open.
func ruleOutOtherModels(t machine.Type, asked []corev1.NodeSelectorRequirement) map[string]string {
	namesChip := func(model string) bool { return slices.Contains(strings.Split(strings.ToLower(model), "-"), t.Chip()) }
	chosen := map[string]string{}
	for _, requirement := range asked {
		isOfModel := fit.IsModelLabel(requirement.Key) && requirement.Operator == corev1.NodeSelectorOpIn
		if t.CardKey != "" && isOfModel && !slices.ContainsFunc(requirement.Values, namesChip) {
			chosen[requirement.Key] = t.CardModel
		}
	}
	return chosen
}

// Unknown is a pool whose nodes may hold anything.
func (m *Machines) Unknown(why reason.Cause) fit.Pool {
	pool := fit.Pool{Node: fit.Node{Labels: labels.Merge(m.shared, nil), Resources: map[string]fit.Supply{}, Unverified: why}}
	pool.Cost = spec.Amounts{spec.CPU: 1000, spec.Memory: spec.Gi}
	keys := m.addedKeys.Clone().Insert(instanceTypeKeys...).Insert("google.com/tpu")
	for key := range keys {
		pool.Node.Resources[key] = fit.Supply{Margin: plenty}
	}
	pool.IsOpen = func(key string) bool { return cloudLabel.MatchString(key) && !poolLabel.MatchString(key) }
	return pool
}

// IsMachineLabel reports whether a label follows from a node's machine.
func IsMachineLabel(key string) bool {
	return cloudLabel.MatchString(key) && machineLabel.MatchString(key)
}
