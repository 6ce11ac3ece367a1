// Package dra counts the devices that Dynamic Resource Allocation serves under an extended resource key, as Kubernetes 1.37 does.
package dra

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// features are those that are on by default in 1.37.
var features = structured.Features{
	AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
	DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
}

// Devices is a cluster's classes, slices and claims. It is a fit.Allocator.
type Devices struct {
	classes map[string]*inventory.DeviceClass
	// missing and missingClaims say what the source left out.
	missing, missingClaims *reason.Gap
	unreadable             reason.Several
	byNode                 map[string][]*slice
	// holders has what claims hold of each device.
	holders map[structured.DeviceID][]holding
	cel     *cel.Cache

	// Steps bounds the search for one count.
	Steps int64

	// views has each class's by node.
	views  map[*inventory.DeviceClass]func() map[string]*view
	counts lazy.Memo[countKey, count]
	claims
}

// slice is a ResourceSlice of its pool's latest generation.
type slice struct {
	resourcev1.ResourceSlice
	// nodes is how many can reach it.
	nodes int
	// complete is set where its pool has all its slices.
	complete bool
}

type holding struct {
	resourcev1.DeviceRequestAllocationResult
	kept bool
}

// New indexes the objects. It matches and counts only when it is asked.
func New(objects *inventory.Inventory, nodes []fit.Node) *Devices {
	d := &Devices{
		classes: map[string]*inventory.DeviceClass{}, holders: map[structured.DeviceID][]holding{}, Steps: defaultSteps,
		missing: objects.Missing(inventory.ResourceSliceKind), missingClaims: objects.Missing(inventory.ResourceClaimKind),
		views: map[*inventory.DeviceClass]func() map[string]*view{},
		cel:   cel.NewCache(100, cel.Features{EnableConsumableCapacity: true}),
	}
	for _, class := range objects.DeviceClasses.Items {
		d.addClass(fit.ClassKeyPrefix+class.Name, class, nodes)
		d.noteUnreadable("DeviceClass", class.Meta)
		// Of the classes that map a key, the newest serves it, and then the first by name.
		key := class.Spec.ExtendedResourceName
		if other := d.classes[key]; key != "" &&
			(other == nil || cmp.Or(cmp.Compare(other.Created, class.Created), cmp.Compare(class.Name, other.Name)) < 0) {
			d.classes[key] = class
		}
	}
	d.indexSlices(objects, nodes)
	d.indexClaims(objects)
	d.indexRequests(objects, nodes)
	return d
}

func (d *Devices) addClass(key string, class *inventory.DeviceClass, nodes []fit.Node) {
	d.classes[key], d.views[class] = class, sync.OnceValue(func() map[string]*view { return d.newViews(nodes, class) })
}

func (d *Devices) noteUnreadable(kind string, meta inventory.Meta) {
	if meta.Unreadable != "" {
		d.unreadable = append(d.unreadable, meta.NotRead(kind))
	}
}

// ClassFor is nil for a key that DRA does not serve.
func (d *Devices) ClassFor(key string) *inventory.DeviceClass { return d.classes[key] }

func (d *Devices) indexSlices(objects *inventory.Inventory, nodes []fit.Node) {
	pools := map[[2]string][]*slice{}
	for _, object := range objects.ResourceSlices.Items {
		d.noteUnreadable("ResourceSlice", object.Meta)
		id := [2]string{object.Spec.Driver, object.Spec.Pool.Name}
		next := &slice{}
		next.Name = object.Name
		next.Spec = withTaints(object.Spec, objects.DeviceTaintRules.Items)
		if known := pools[id]; known == nil || known[0].Spec.Pool.Generation < next.Spec.Pool.Generation {
			pools[id] = []*slice{next}
		} else if known[0].Spec.Pool.Generation == next.Spec.Pool.Generation {
			pools[id] = append(known, next)
		}
	}
	d.byNode = map[string][]*slice{}
	for _, id := range slices.SortedFunc(maps.Keys(pools), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		pool := pools[id]
		slices.SortFunc(pool, func(a, b *slice) int { return cmp.Compare(a.Name, b.Name) })
		reaching := map[string]bool{}
		for _, s := range pool {
			if s.Spec.NodeName != nil {
				reaching[*s.Spec.NodeName] = true
				continue
			}
			for i := range nodes {
				if slices.ContainsFunc(s.Spec.Devices, func(device resourcev1.Device) bool { return reaches(&nodes[i], s, &device) }) {
					reaching[nodes[i].Name] = true
				}
			}
		}
		// A node gets a pool whole, since its counters may be in a slice of their own.
		for _, s := range pool {
			s.nodes = len(reaching)
			s.complete = int64(len(pool)) == s.Spec.Pool.ResourceSliceCount
			for name := range reaching {
				d.byNode[name] = append(d.byNode[name], s)
			}
		}
	}
}

func asNode(node *fit.Node) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
}

func reaches(node *fit.Node, s *slice, device *resourcev1.Device) bool {
	if name := cmp.Or(s.Spec.NodeName, device.NodeName); name != nil {
		return *name == node.Name
	}
	matches, _ := structured.NodeMatches(
		features,
		asNode(node),
		"",
		ptr.Deref(cmp.Or(s.Spec.AllNodes, device.AllNodes), false),
		cmp.Or(s.Spec.NodeSelector, device.NodeSelector),
	)
	return matches
}

// withTaints adds the taints of the rules that select each device.
func withTaints(slice resourcev1.ResourceSliceSpec, rules []*inventory.DeviceTaintRule) resourcev1.ResourceSliceSpec {
	for _, rule := range rules {
		selector := rule.Spec.DeviceSelector
		if selector == nil || ptr.Deref(selector.Driver, slice.Driver) != slice.Driver ||
			ptr.Deref(selector.Pool, slice.Pool.Name) != slice.Pool.Name {
			continue
		}
		slice.Devices = slices.Clone(slice.Devices)
		for i, device := range slice.Devices {
			if ptr.Deref(selector.Device, device.Name) == device.Name {
				slice.Devices[i].Taints = append(slices.Clip(device.Taints), rule.Spec.Taint)
			}
		}
	}
	return slice
}

func (d *Devices) indexClaims(objects *inventory.Inventory) {
	kept := map[[2]string]bool{}
	for _, pod := range objects.Pods.Items {
		if objects.Horizon.Keeps(&pod.RunningPod) && objects.ResourceClaims.Len() > 0 {
			kept[[2]string{pod.Namespace, pod.Name}] = true
		}
	}
	for _, claim := range objects.ResourceClaims.Items {
		d.noteUnreadable("ResourceClaim", claim.Meta)
		stays := false
		for _, user := range claim.Status.ReservedFor {
			stays = stays || kept[[2]string{claim.Namespace, user.Name}]
		}
		for _, result := range claim.Status.Allocation.Devices.Results {
			if id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device); !ptr.Deref(result.AdminAccess, false) {
				d.holders[id] = append(d.holders[id], holding{result, stays})
			}
		}
	}
}
