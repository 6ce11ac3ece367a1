package dra

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// view is the devices of one class that one node can reach.
type view struct {
	node   *fit.Node
	slices []*slice
	// matching has them all, and the two counts are of those that no claim can have.
	matching            []structured.DeviceID
	tainted, incomplete int
	// sharedWithNodes is set where another node can reach one of them too.
	sharedWithNodes bool
	// reusable is set where one can serve several claims.
	reusable bool
	// partitioned is set where one draws on shared counters.
	partitioned bool
	// shape is equal for two views that the allocator cannot tell apart with no jobs running. heldNow has what jobs hold.
	shape, heldNow string
	err            error
}

// viewOf is nil where the class has no device on the node.
func (d *Devices) viewOf(node *fit.Node, class *inventory.DeviceClass) *view {
	if node.Pool != nil {
		return nil
	}
	return d.views[class]()[node.Name]
}

// newViews runs the class's selectors on every device, which takes long enough to share among the cores.
func (d *Devices) newViews(nodes []fit.Node, class *inventory.DeviceClass) map[string]*view {
	views, cores := make([]*view, len(nodes)), runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for first := range cores {
		workers.Go(func() {
			for i := first; i < len(nodes); i += cores {
				views[i] = d.newView(&nodes[i], class)
			}
		})
	}
	workers.Wait()
	byNode := make(map[string]*view, len(nodes))
	for i, v := range views {
		byNode[nodes[i].Name] = v
	}
	return byNode
}

func (d *Devices) newView(node *fit.Node, class *inventory.DeviceClass) *view {
	v := &view{node: node, slices: d.byNode[node.Name]}
	var shape, heldNow strings.Builder
	describe := json.NewEncoder(&shape)
	for _, s := range v.slices {
		fmt.Fprint(&shape, "|", s.complete, s.Spec.Pool.Name == v.slices[0].Spec.Pool.Name, s.Spec.Driver)
		if s.Spec.SharedCounters != nil {
			_ = describe.Encode(s.Spec.SharedCounters)
		}
		for i := range s.Spec.Devices {
			device := &s.Spec.Devices[i]
			id := structured.MakeDeviceID(s.Spec.Driver, s.Spec.Pool.Name, device.Name)
			matches, err := d.matches(class, s, device)
			matches = matches && reaches(node, s, device)
			v.err = cmp.Or(v.err, err)
			tainted := isTainted(device)
			reusable := ptr.Deref(device.AllowMultipleAllocations, false)
			shape.WriteByte('a' + bit(matches) + 2*bit(tainted) + 4*bit(reusable))
			if device.ConsumesCounters != nil {
				_ = describe.Encode(device.ConsumesCounters)
			}
			if reusable {
				_ = describe.Encode(device.Capacity)
			}
			for _, held := range d.holders[id] {
				into := &heldNow
				if held.kept {
					into = &shape
				}
				fmt.Fprint(into, "@", shape.Len(), held.ShareID != nil)
				if held.ConsumedCapacity != nil {
					_ = json.NewEncoder(into).Encode(held.ConsumedCapacity)
				}
			}
			if matches {
				v.matching = append(v.matching, id)
				v.reusable = v.reusable || reusable
				v.partitioned = v.partitioned || device.ConsumesCounters != nil
				v.sharedWithNodes = v.sharedWithNodes || s.nodes > 1 && s.Spec.NodeName == nil && device.NodeName == nil
				v.tainted += int(bit(tainted))
				v.incomplete += int(bit(!s.complete))
			}
		}
	}
	v.shape, v.heldNow = shape.String(), heldNow.String()
	if v.matching == nil && v.err == nil {
		return nil
	}
	return v
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (d *Devices) matches(class *inventory.DeviceClass, s *slice, device *resourcev1.Device) (bool, error) {
	for _, selector := range class.Spec.Selectors {
		if selector.CEL == nil {
			return false, errors.New("it has a selector that is not CEL")
		}
		compiled := d.cel.GetOrCompile(selector.CEL.Expression)
		if compiled.Error != nil {
			return false, compiled.Error
		}
		matches, _, err := compiled.DeviceMatches(
			context.Background(),
			cel.Device{
				Driver:                   s.Spec.Driver,
				AllowMultipleAllocations: device.AllowMultipleAllocations,
				Attributes:               device.Attributes,
				Capacity:                 device.Capacity,
			},
		)
		if !matches || err != nil {
			return false, err
		}
	}
	return true, nil
}
