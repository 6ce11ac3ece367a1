package check

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Effect is how a change makes something worse.
type Effect string

// The effects.
const (
	Pending       Effect = "pending"
	Lost          Effect = "lost"
	Blocks        Effect = "blocks"
	CannotRestart Effect = "cannot_restart"
	Leaves        Effect = "leaves"
	Breaks        Effect = "breaks"
	Shrinks       Effect = "shrinks"
	Preempted     Effect = "preempted"
	Moves         Effect = "moves"
)

var worstFirst = []Effect{Pending, Lost, Blocks, CannotRestart, Leaves, Breaks, Shrinks, Preempted, Moves}

// Affected is one thing that a change makes worse.
type Affected struct {
	// Object is namespace/Kind/name of the top owner, or spec/NAME.
	Object string     `json:"object" tfsdk:"object"`
	Effect Effect     `json:"effect" tfsdk:"effect"`
	Status fit.Status `json:"status" tfsdk:"status"`
	Pods   int64      `json:"pods"   tfsdk:"pods"`
	// Cause is the Terraform address, the file and line, or the flag.
	Cause string `json:"cause" tfsdk:"cause"`

	// remark stands for the pods in the row of an offer.
	remark string
}

func compareAffected(a, b Affected) int {
	return cmp.Or(
		b.Status.Compare(a.Status),
		cmp.Compare(slices.Index(worstFirst, a.Effect), slices.Index(worstFirst, b.Effect)),
		cmp.Compare(b.Pods, a.Pods),
		cmp.Compare(a.Object, b.Object),
	)
}

type row struct {
	Affected
	// explain is nil where there is nothing to say beyond the row.
	explain func() advice.Paragraphs
	// startsOver is set for a job whose pods are stopped.
	startsOver bool
}

// row gives the latest, if that is of the same object and effect. A new one passes.
func (v *verdict) row(object reason.Ref, effect Effect, cause string) *row {
	title := change.Title(object)
	for _, known := range slices.Backward(v.rows) {
		if known.Effect != effect || effect != Preempted && known.Object != title {
			break
		}
		if known.Object == title {
			return known
		}
	}
	v.rows = append(v.rows, &row{Affected: Affected{Object: title, Effect: effect, Status: fit.Fits, Cause: cause}})
	return v.rows[len(v.rows)-1]
}

func (r *row) fail(status fit.Status, cause reason.Cause) {
	r.Status = status
	r.explain = func() advice.Paragraphs { return advice.Paragraphs{advice.About(r.Object, nil, cause)} }
}

// causeOf is what has brought a job's pods to the scheduler.
func (v *verdict) causeOf(job *fit.Job) string {
	for _, update := range v.outcome.Updates {
		if update.Object == job.Object && update.Workload == job.Workload {
			return update.Cause
		}
	}
	if v.stopped != nil && v.stopped.byOwner[job.Object] != nil {
		return v.stopped.byOwner[job.Object].cause
	}
	return job.Workload
}
