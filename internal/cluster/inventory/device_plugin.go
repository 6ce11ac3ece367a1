package inventory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

const devicePluginFolder = "/device-plugins"

// isPluginFolder reports whether a path on the node is where the kubelet meets device plugins and DRA drivers.
func isPluginFolder(path string) bool {
	return strings.Contains(path, devicePluginFolder) || strings.Contains(path, "kubelet/plugins")
}

var (
	pluginName = regexp.MustCompile(`device-?plugin|dra-(driver|plugin)|kubelet-?plugin`)
	// These hand out something other than cards, or only stand beside a plugin.
	notForCards = regexp.MustCompile(`csi|efa|rdma|sriov|fuse|kvm|vfio|mps|sandbox|validator|exporter|feature-discovery`)
	vendorWord  = regexp.MustCompile(`nvidia|amd|neuron|habana|gaudi|huawei|ascend|tpu|intel|cambricon|metax|kunlun|baidu`)
)

// vendorAliases are the further words by which a plugin may name the vendor of a key.
var vendorAliases = map[string]string{"gaudi": "habana", "ascend": "huawei"}

// Supplies reports whether it is the plugin that gives nodes a key's cards.
// It goes by the mount of the kubelet's folders or by the usual names, and by the vendor where its name has one.
func (d *Daemon) Supplies(key string) bool {
	mounts := func(folder string) bool {
		return slices.ContainsFunc(d.spec.Volumes, func(volume corev1.Volume) bool {
			return volume.HostPath != nil && strings.Contains(volume.HostPath.Path, folder)
		})
	}
	vendor := vendorWord.FindString(d.Name)
	isPlugin := pluginName.MatchString(d.Name) || mounts(devicePluginFolder) || vendor != "" && mounts("kubelet/plugins")
	isVendors := vendor == "" || strings.Contains(strings.ToLower(key), cmp.Or(vendorAliases[vendor], vendor))
	return isPlugin && isVendors && !notForCards.MatchString(d.Name)
}

// SuppliersAmong picks those that supply a key. One that names no vendor counts only where none does.
func SuppliersAmong(daemons []*Daemon, key string) []*Daemon {
	suppliers := slices.DeleteFunc(slices.Clone(daemons), func(d *Daemon) bool { return !d.Supplies(key) })
	named := slices.DeleteFunc(slices.Clone(suppliers), func(d *Daemon) bool { return !vendorWord.MatchString(d.Name) })
	if len(named) > 0 {
		return named
	}
	return suppliers
}

// cardKeysOf has a node's keys of cards, and the drivers of the DRA devices that it has.
func (i *Inventory) cardKeysOf(node *Node) (keys []string) {
	for key := range spec.AmountsOf(node.Allocatable()).Positive() {
		if fit.IsCardKey(key) {
			keys = append(keys, key)
		}
	}
	for _, slice := range i.ResourceSlices.Items {
		if ptr.Deref(slice.Spec.NodeName, "") == node.Name && fit.IsAcceleratorClass(fit.ClassKeyPrefix+slice.Spec.Driver) {
			keys = append(keys, slice.Spec.Driver)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// takeCards leaves a node without the cards whose plugin has left it, unless another comes in its place.
func (a *application) takeCards(stops []Stop) {
	was, is := a.before.Daemons(), a.Daemons()
	nodes := a.Nodes.ByID()
	var edits []Edit
	for n, stop := range stops {
		if stop.How != Left || nodes[stop.Node] == nil {
			continue
		}
		node := *nodes[stop.Node]
		for _, key := range a.cardKeysOf(&node) {
			isOwn := func(d *Daemon) bool { return d.Ref(DaemonSetKind.Name) == stop.Controller() }
			wasOwn := slices.ContainsFunc(SuppliersAmong(was, key), isOwn)
			if wasOwn && !slices.ContainsFunc(SuppliersAmong(is, key), func(d *Daemon) bool { return d.Reaches(&node) }) {
				stops[n].Supplied = append(stops[n].Supplied, key)
				a.takeKey(&node, key)
			}
		}
		nodes[node.Name] = &node
		edits = append(edits, Put(NodeKind, &node, stop.Cause))
	}
	a.Nodes.edit(edits)
}

func (a *application) takeKey(node *Node, key string) {
	node.Status.Capacity, node.Status.Allocatable = maps.Clone(node.Status.Capacity), maps.Clone(node.Status.Allocatable)
	delete(node.Status.Capacity, corev1.ResourceName(key))
	delete(node.Status.Allocatable, corev1.ResourceName(key))
	a.ResourceSlices.Items = slices.DeleteFunc(slices.Clone(a.ResourceSlices.Items), func(slice *ResourceSlice) bool {
		return slice.Spec.Driver == key && ptr.Deref(slice.Spec.NodeName, "") == node.Name
	})
}
