package change

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Outcome is a cluster once a change has been applied, and before any pod has been placed.
type Outcome struct {
	Before, After *inventory.Inventory
	// Reconciled is After with the pods of DaemonSets on their nodes, and with those that updates stop.
	Reconciled *inventory.Inventory
	// Edits has those to objects and nodes.
	Edits []inventory.Edit
	// Stopped has the pods that those have taken out.
	Stopped []inventory.Stop
	Updates []*Update
	// Spare has the pods that a scale-down stops. They are still in After, since it is not known which they are.
	Spare []Choice
	fit.Findings

	// deleted has the pods that the updates stop for good.
	deleted map[*inventory.Pod]bool
	// replaced has those of them that were still there once the edits were applied.
	replaced []inventory.Stop
}

// Apply leaves out the choices. offered has the specs that a label can name.
func (c Change) Apply(before *inventory.Inventory, offered map[string]spec.Demand) (*Outcome, error) {
	o := &Outcome{Before: before, deleted: map[*inventory.Pod]bool{}}
	o.Include(c.Findings)
	o.Edits = slices.Clone(c.Recreated)
	for _, workload := range c.Workloads {
		for _, object := range workload.Objects {
			edits, err := object.Edits(before, workload.Namespace)
			if err != nil {
				return nil, err
			}
			o.Edits = append(o.Edits, edits...)
			if fault := object.FaultOfVersion(); fault != nil {
				o.Refuse(fit.StepNamespace, reason.At{Where: object.Where(), Cause: fault})
			}
			for _, cause := range object.Misspelt() {
				o.CannotCheck(reason.At{Where: object.Where(), Cause: cause})
			}
		}
	}
	o.Edits = append(o.Edits, c.Edits...)
	o.After, o.Stopped = before.Apply(o.Edits)
	o.Reconciled = o.After
	o.checkEdits(c.Recreated)

	u := newUpdater(o, c.Workloads, offered)
	if err := u.applyWorkloads(c.Workloads); err != nil {
		return nil, err
	}
	u.applyAutoscalers()
	u.takePlannedDaemonPods()
	u.checkObjectQuotas()
	manifest.CheckGangs(o.Jobs(), o.After)
	o.After, o.replaced = o.After.Apply(u.deletions)
	return o, nil
}

// Jobs has the pods of the updates that are still to be placed.
func (o *Outcome) Jobs() (jobs []*fit.Job) {
	for _, update := range o.Updates {
		jobs = append(jobs, update.Jobs...)
	}
	return jobs
}

// Replicas has the number that the change leaves to each workload that it has, where a replica is one pod.
func (o *Outcome) Replicas() map[reason.Ref]int64 {
	replicas := map[reason.Ref]int64{}
	for _, update := range o.Updates {
		if update.Replicas != nil && (update.Submitted == nil || update.Pods() == *update.Replicas) {
			replicas[update.Object] = *update.Replicas
		}
	}
	return replicas
}

// IsMadeAgain reports whether a controller makes a stopped pod again as it was.
func (o *Outcome) IsMadeAgain(stop inventory.Stop) bool {
	return stop.IsInterrupted() && stop.Owners != nil && !o.deleted[stop.Pod]
}
