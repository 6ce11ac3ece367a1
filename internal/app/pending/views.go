package pending

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// views is the cluster under the two horizons that tell whether waiting helps. Each has no jobs, and others are made of it.
type views struct {
	objects *inventory.Inventory
	// lasting keeps the pods that will not go by themselves: those that do not end, those of own, and those of neverStart.
	lasting *fit.Simulation
	// idle keeps only the system's.
	idle func() *fit.Simulation
	// own has the owners of the pods that are explained.
	own map[reason.Ref]bool
	// neverStart has the waiting pods that hold quota, and that fit no node.
	neverStart []*inventory.Pod
	budgets    func() *inventory.Evictions
}

// prepare makes the views once. It leaves out the room that the scheduler holds for the waiting pods, since that is their own.
func (s *Explainer) prepare(ctx context.Context, waiting []*inventory.Pod, own map[reason.Ref]bool) error {
	objects, err := s.readWhole(ctx)
	if err != nil || s.views != nil {
		return err
	}
	objects = objects.WithoutNominations(waiting)
	v := &views{own: own}
	v.idle = sync.OnceValue(func() *fit.Simulation { return s.whole.Build(objects.Under(fit.NoWorkloads), nil).Simulate(nil) })
	v.budgets = sync.OnceValue(func() *inventory.Evictions { return objects.Evictions(objects, nil) })
	v.findNeverStarting(objects)
	stuck := sets.New(v.neverStart...)
	v.objects = objects.Keeping(func(pod *inventory.Pod) bool {
		return stuck.Has(pod) || pod.IsRunning() && !pod.Terminating && own[pod.Owner()]
	})
	v.lasting = s.whole.Build(v.objects, nil).Simulate(nil)
	s.views = v
	return nil
}

func (v *views) findNeverStarting(objects *inventory.Inventory) {
	quotas := objects.Quotas.ByNamespace()
	alike, members := inventory.SetsOf(slices.DeleteFunc(slices.Clone(objects.Pods.Waiting.Items), func(pod *inventory.Pod) bool {
		return quotas[pod.Namespace] == nil
	}))
	if alike == nil {
		return
	}
	for pod, on := range v.idle().Of([]*fit.Job{{PodSets: alike}}).Pods() {
		if on.OnNodes()[fit.IfHealthy] == 0 {
			v.neverStart = append(v.neverStart, members[pod.Set]...)
		}
	}
}
