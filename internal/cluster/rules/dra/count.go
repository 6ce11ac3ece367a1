package dra

import (
	"context"
	"errors"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// mostClaims bounds the count on a node whose devices serve any number of claims. No node runs that many pods.
const mostClaims = 1024

// defaultSteps is what a search takes in about a second, where every step is a dead end.
const defaultSteps = 100_000

var errOutOfSteps = errors.New("the search for an allocation ran out of steps")

type countKey struct {
	shape  string
	amount int64
}

// count is the claims that were allocated before the search ended, or failed.
type count struct {
	claims int64
	err    error
}

// stepCounter ends after so many calls of Err, which the allocator makes once for each step. No clock has a say.
type stepCounter struct {
	context.Context //nolint:containedctx // It is one.
	left            int64
}

func (c *stepCounter) Err() error {
	c.left--
	if c.left < 0 {
		return errOutOfSteps
	}
	return nil
}

// count asks Kubernetes' own allocator, once for all the nodes that look alike to it.
func (d *Devices) count(v *view, class *inventory.DeviceClass, amount int64, now bool) count {
	key := countKey{v.shape, amount}
	if now {
		key.shape += v.heldNow
	}
	return d.counts.Get(key, func() (found count) {
		steps := &stepCounter{context.Background(), d.Steps}
		found.claims, found.err = d.fill(steps, v, class, amount, func(held holding) bool { return now || held.kept })
		if steps.left < 0 {
			found.err = errOutOfSteps
		}
		return found
	})
}

// fill allocates one claim after another, beside the holdings that stay.
func (d *Devices) fill(ctx context.Context, v *view, class *inventory.DeviceClass, amount int64, stays func(holding) bool) (int64, error) {
	state := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	take := func(result resourcev1.DeviceRequestAllocationResult) {
		id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		if result.ShareID == nil {
			state.AllocatedDevices.Insert(id)
			return
		}
		state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, result.ShareID))
		if result.ConsumedCapacity != nil {
			state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity))
		}
	}
	all := make([]*resourcev1.ResourceSlice, len(v.slices))
	usable := sets.New(v.matching...)
	for i, s := range v.slices {
		all[i] = &s.ResourceSlice
		for _, device := range s.Spec.Devices {
			id := structured.MakeDeviceID(s.Spec.Driver, s.Spec.Pool.Name, device.Name)
			if !s.complete || isTainted(&device) {
				usable.Delete(id)
			}
			for _, held := range d.holders[id] {
				if stays(held) {
					take(held.DeviceRequestAllocationResult)
				}
			}
		}
	}
	claim := &resourcev1.ResourceClaim{
		Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{
			{
				Name: "devices",
				Exactly: &resourcev1.ExactDeviceRequest{
					DeviceClassName: class.Name,
					AllocationMode:  resourcev1.DeviceAllocationModeExactCount,
					Count:           amount,
				},
			},
		}}},
	}
	classes := oneClass{
		&resourcev1.DeviceClass{
			ObjectMeta: metav1.ObjectMeta{Name: class.Name},
			Spec:       resourcev1.DeviceClassSpec{Selectors: class.Spec.Selectors},
		},
	}
	for claims := range int64(mostClaims) {
		// The search backtracks, and can stall on a claim that just fails to fit.
		if int64(usable.Difference(state.AllocatedDevices).Len()) < amount {
			return claims, nil
		}
		allocator, err := structured.NewAllocator(ctx, features, state, classes, all, d.cel)
		if err != nil {
			return 0, err
		}
		results, err := allocator.Allocate(ctx, asNode(v.node), []*resourcev1.ResourceClaim{claim})
		if errors.Is(err, structured.ErrFailedAllocationOnNode) {
			return claims, nil // A pool that is not valid fails the node, and not the pod.
		} else if len(results) == 0 || err != nil {
			return claims, err
		}
		for _, result := range results[0].Devices.Results {
			take(result)
		}
	}
	return mostClaims, nil
}

func isTainted(device *resourcev1.Device) bool {
	return slices.ContainsFunc(device.Taints, func(t resourcev1.DeviceTaint) bool {
		return t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute
	})
}

type oneClass struct{ class *resourcev1.DeviceClass }

func (o oneClass) List() ([]*resourcev1.DeviceClass, error) {
	return []*resourcev1.DeviceClass{o.class}, nil
}
func (o oneClass) Get(string) (*resourcev1.DeviceClass, error) { return o.class, nil }
