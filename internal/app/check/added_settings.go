package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// checkAddedSettings is for pods that would start again as they are, but may owe that to an object which the change edits.
func (v *verdict) checkAddedSettings(pods []*inventory.Pod, before func() *fit.Simulation) {
	edits := v.touched().Causes(pods[0])
	adding := slices.IndexFunc(edits, func(edit inventory.Edit) bool {
		return edit.Kind == inventory.LimitRangeKind || edit.Kind == inventory.RuntimeClassKind
	})
	if adding < 0 {
		return
	}
	bare := v.successors.BareSetOf(pods[0], int64(len(pods)))
	was, is := restartOf(before(), bare, pods), restartOf(v.simulation, bare, pods)
	if edit := edits[adding]; was.isPlain() && (!is.isPlain() || is.asksMoreThan(was) && is.outgrows(pods[0])) {
		v.addRestartRow(bare, edit.Cause).fail(fit.Unverified, reason.MayHaveAdded{Adder: edit.Object.Ref(edit.Kind.Name)})
	}
}

// judgeRefusal is for pods that admission would refuse as they are. That proves nothing where their template alone would pass:
// an earlier default may have added the rest, which their successors would not get.
func (v *verdict) judgeRefusal(pods []*inventory.Pod, refusal reason.Cause) (fit.Status, reason.Cause) {
	finding := refusal.Words(reason.Voice{}).Finding
	for _, edit := range v.touched().Causes(pods[0]) {
		setsDefaults := edit.Kind == inventory.LimitRangeKind || edit.Kind == inventory.PriorityClassKind
		if !setsDefaults || !edit.IsNamedIn(finding) {
			continue
		}
		if bare := v.successors.BareSetOf(pods[0], int64(len(pods))); restartOf(v.simulation, bare, pods).isPlain() {
			return fit.Unverified, reason.MayHaveAdded{Adder: edit.Object.Ref(edit.Kind.Name)}
		}
	}
	return fit.NoFit, refusal
}
