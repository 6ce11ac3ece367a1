package inventory

import (
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Use is what pods take of one line of a quota or a queue.
type Use struct {
	// Kept is by the pods that the horizon keeps, and Running by all that there are.
	Kept, Running int64
	// Unreported is by those that edits have added, less those that they have taken out. No status shows either yet.
	Unreported int64
}

// Now is the sum of the pods, or what the status reports where that is more.
func (u Use) Now(reported int64) int64 { return max(u.Running, reported+u.Unreported) }

// RoomIn is what the pods leave of a limit.
func (u Use) RoomIn(limit, reported int64) fit.Room {
	return fit.RoomOf(limit-u.Kept, limit-u.Now(reported))
}

// Charger gives what a pod takes of each line.
type Charger[Line comparable] func(pod *Pod, charge func(line Line, amount int64))

// UseBy adds up, pod by pod. removed are pods that a status still counts.
func UseBy[Line comparable](horizon fit.Horizon, pods iter.Seq[*Pod], removed []Stop, charger Charger[Line]) map[Line]Use {
	uses := map[Line]Use{}
	for pod := range pods {
		charger(pod, func(line Line, amount int64) {
			use := uses[line]
			use.Running = spec.Add(use.Running, amount)
			if horizon.Keeps(&pod.RunningPod) {
				use.Kept = spec.Add(use.Kept, amount)
			}
			if pod.IsPlanned {
				use.Unreported += amount
			}
			uses[line] = use
		})
	}
	for _, stop := range removed {
		charger(stop.Pod, func(line Line, amount int64) {
			use := uses[line]
			use.Unreported -= amount
			uses[line] = use
		})
	}
	return uses
}

// ByTemplate works a thing out once for all the pods of a template. The result is not safe for concurrent use.
func ByTemplate[T any](of func(corev1.PodTemplateSpec) T) func(*Pod) T {
	known := map[*Template]T{}
	return func(pod *Pod) T {
		value, isKnown := known[pod.Template]
		if !isKnown {
			value = of(pod.Template.Typed())
			known[pod.Template] = value
		}
		return value
	}
}
