package fit

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Step is a part of a job's path that can set the count.
type Step string

// The steps, as limited_by names them.
const (
	StepNodes         Step = "nodes"
	StepNamespace     Step = "namespace"
	StepLimitRange    Step = "limit_range"
	StepPriorityClass Step = "priority_class"
	StepRuntimeClass  Step = "runtime_class"
	StepQuota         Step = "quota"
	StepTopology      Step = "topology"
	// StepVolume is for claims, of volumes or of devices. No spec has any.
	StepVolume Step = "volume"
	StepQueue  Step = "queue"
)

// Findings is what the rules, and then the engine, have found of a pod.
type Findings struct {
	Limits []Limit
	// Unchecked are the parts that could not be checked.
	Unchecked []reason.Cause
	Notes     []Note
	// Gaps are the kinds that a rule needed, and the source did not give.
	Gaps []*reason.Gap
}

// Limit is the most pods that one step lets through.
type Limit struct {
	Step Step
	// Allows says whether the step is to blame, and Counts gives the figures that are reported. They differ where the order of the pods matters.
	Allows, Counts Counts
	// Cause is nil where the limit only follows from nodes that hold too few anyway.
	Cause reason.Cause
	// Key is the resource that runs out first, if one does.
	Key string
	// Largest is the most of each key that one pod may request for all to pass, where asking for less would help.
	Largest spec.Amounts
}

func newLimit(step Step, allows Counts, cause reason.Cause) Limit {
	return Limit{Step: step, Allows: allows, Counts: allows, Cause: cause}
}

// Refuses reports whether the limit alone lets fewer through than are wanted, whatever is repaired.
func (l Limit) Refuses(wanted int64) bool {
	return max(l.Allows[IfHealthy], l.Allows[ScaledAtMost]) < wanted
}

// Delays reports whether it does so only until something is repaired or opened.
func (l Limit) Delays(wanted int64) bool {
	return l.Allows[ScaledAtMost] < wanted && !l.Refuses(wanted)
}

// IsHold reports whether the limit lets nothing through until someone opens it.
func (l Limit) IsHold() bool { return l.Allows[EmptyAtMost] == 0 && l.Allows[IfHealthy] == Unbounded }

// IsUnsure reports whether the limit cannot say that so many pass.
func (l Limit) IsUnsure(wanted int64) bool {
	return l.Allows[Scaled] < wanted && l.Allows[ScaledAtMost] >= wanted
}

// Note changes neither the status nor a count.
type Note struct {
	When  When
	Cause reason.Cause
}

// When is when a note is shown.
type When int

// The occasions.
const (
	// WithRefusal is for how a rule changed the pod, or what it assumed.
	WithRefusal When = iota
	// Always is for what a rule left out.
	Always
	// AsWarning is Always, and makes a plan warn.
	AsWarning
)

// Refuse records a step that lets no pod through. The limit can be added to until the next is recorded.
func (f *Findings) Refuse(step Step, cause reason.Cause) *Limit {
	f.Limits = append(f.Limits, newLimit(step, Ceiling(0, 0), cause))
	return &f.Limits[len(f.Limits)-1]
}

// Hold records a step that lets no pod through until someone opens it.
func (f *Findings) Hold(step Step, cause reason.Cause) {
	held := Ceiling(0, 0)
	held[IfHealthy] = Unbounded
	f.Limits = append(f.Limits, newLimit(step, held, cause))
}

// CannotCheck records a part that could not be checked.
func (f *Findings) CannotCheck(cause reason.Cause) { f.Unchecked = append(f.Unchecked, cause) }

// CannotRead records an object that could not be checked, because the source did not give its kind.
func (f *Findings) CannotRead(object reason.Ref, gap *reason.Gap) {
	f.CannotCheck(reason.NotRead{Object: object, Gap: gap})
	f.Gaps = append(f.Gaps, gap)
}

// Note records a remark.
func (f *Findings) Note(when When, cause reason.Cause) { f.Notes = append(f.Notes, Note{when, cause}) }

// Include adds the findings of other.
func (f *Findings) Include(other Findings) {
	f.Limits = append(f.Limits, other.Limits...)
	f.Unchecked = append(f.Unchecked, other.Unchecked...)
	f.Notes = append(f.Notes, other.Notes...)
	f.Gaps = append(f.Gaps, other.Gaps...)
}
