package rules

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// unreportedKeys leaves to another scheduler the keys that the operator says it handles, where no rule before it counts them.
type unreportedKeys struct{ keys []string }

func (u *unreportedKeys) Owns(_ *fit.Node, key string) bool { return slices.Contains(u.keys, key) }

func (*unreportedKeys) Count(*fit.Node, string, *fit.Pod) fit.Allocation { return fit.NotCounted() }

func (*unreportedKeys) Explain(_ []*fit.Node, key string, _ *fit.Pod) reason.Cause {
	return reason.LeftToOtherScheduler{Key: key}
}
