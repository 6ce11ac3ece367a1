package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// mostExplained bounds the rows, and the updates, that get a paragraph of their own.
const mostExplained = 10

// reasons has each cause with its fix, the worst first, and then what was not checked.
func (v *verdict) reasons() (all advice.Paragraphs) {
	for _, limit := range v.findings.Limits {
		all = append(all, advice.About("", nil, limit.Cause))
	}
	ofRows := v.explainRows()
	all = append(all, ofRows...)
	// Where the stopped pods are all that there is to place, their rows have said why that fails.
	isSaid := v.simulation.Of(v.submitted).Size().Pods == 0 && slices.ContainsFunc(v.rows, func(found *row) bool {
		return found.Effect == Pending && found.explain != nil
	})
	if !isSaid {
		all = append(all, v.explainPlacing()...)
	}
	all = slices.Concat(all, v.explainOutages(), v.rollsLater(), v.explainStartingOver())
	for _, cause := range v.findings.Unchecked {
		all = append(all, advice.About("", nil, cause))
	}
	for _, note := range v.findings.Notes {
		all = append(all, advice.About("", nil, note.Cause))
	}
	unchecked := advice.Unchecked(v.simulation.Of(slices.Concat(v.submitted, v.stopped.jobs)), v.empty.Status)
	return slices.Concat(all, unchecked, v.explainIgnored())
}

func (v *verdict) explainRows() (all advice.Paragraphs) {
	explained := 0
	for _, found := range v.rows {
		if found.explain != nil && explained < mostExplained {
			explained++
			all = append(all, found.explain()...)
		}
	}
	return all
}

func (v *verdict) explainPlacing() advice.Paragraphs {
	all := slices.Concat(advice.Causes(v.empty.Simulation, v.empty.Answer), v.empty.explainStalls())
	for _, job := range v.empty.Jobs {
		for _, set := range job.PodSets {
			if set.IsPartial {
				all = append(all, advice.About(set.Title(), set.Origin, reason.AdmittedInPart{Pods: set.Count}))
			}
		}
	}
	differs := v.now.worst() != v.empty.worst() || !maps.Equal(v.now.NewNodes, v.empty.NewNodes)
	if differs && v.empty.Status.Compare(fit.Degraded) < 0 {
		now := slices.Concat(advice.Now(v.now.Simulation, v.now.Answer), v.now.explainStalls())
		said := sets.New(all.Texts()...)
		now = slices.DeleteFunc(now, func(paragraph advice.Paragraph) bool { return said.Has(paragraph.Text) })
		all = append(all, now.Prefixed(besideJobs)...)
	}
	return all
}

func (p placing) explainStalls() (all advice.Paragraphs) {
	for _, stalled := range p.stalls[:min(len(p.stalls), mostExplained)] {
		all = append(all, advice.About(stalled.Object.Kind+"/"+stalled.Object.Name, stalled.Submitted[0].Origin, stalled.cause))
		if at := stalled.at; at.Simulation != nil && !stalled.status.Schedules() {
			all = append(all, advice.Obstacles(at.Simulation, at.Answer).Prefixed("At that step:")...)
		}
	}
	return all
}

func (v *verdict) explainStartingOver() advice.Paragraphs {
	var jobs []string
	for _, found := range v.rows {
		if found.startsOver {
			jobs = append(jobs, found.Object)
		}
	}
	if jobs == nil {
		return nil
	}
	return advice.Paragraphs{advice.About("", nil, reason.StartsOver{Jobs: jobs})}
}

func (v *verdict) explainIgnored() advice.Paragraphs {
	if v.change.Ignored == nil {
		return nil
	}
	return advice.Paragraphs{{Text: "Ignored, and so not checked:\n" + wording.Indented(v.change.Ignored)}}
}

// headline is one sentence: the status, and then what the change does, the worst first.
func (v *verdict) headline(answer *Answer) string {
	var bad, good []string
	add := func(status fit.Status, clause string) {
		if status.Schedules() {
			good = append(good, clause)
		} else {
			bad = append(bad, clause)
		}
	}
	if size := v.simulation.Of(v.submitted).Size(); size.Pods > 0 || v.empty.Status == fit.NoFit && v.stopped.jobs == nil {
		status := v.empty.Status
		if v.stopped.jobs != nil && !status.Schedules() {
			status = v.place(v.submitted, fit.Empty).Status
		}
		add(status, describeStart(status, size))
	}
	if count := len(slices.DeleteFunc(slices.Clone(v.empty.stalls), func(s stall) bool { return s.status.Schedules() })); count > 0 {
		verb := map[bool]string{true: "stalls", false: "may stall"}[v.empty.worst() == fit.NoFit]
		add(fit.NoFit, verb+" in "+wording.Counted(count, "update"))
	}
	for rows := answer.Affected; len(rows) > 0; {
		count := 1
		for count < len(rows) && rows[count].Effect == rows[0].Effect && isSure(rows[count]) == isSure(rows[0]) {
			count++
		}
		add(rows[0].Status, describeRows(rows[0], count))
		rows = rows[count:]
	}
	if v.findings.Limits != nil {
		bad = append(bad, "has a part that will be refused or can never run")
	}
	if answer.Status == fit.Unverified {
		bad = append(bad, "could not be fully checked")
	}
	if bad == nil {
		bad = good
	}
	clauses := cmp.Or(wording.Listed(bad), "breaks nothing")
	if answer.Status == fit.Declared {
		clauses += ", with nodes that are not there yet"
	}
	if v.IsOfNow && answer.StatusNow != answer.Status {
		return fmt.Sprintf(
			"%s now, and %s once the jobs that run have ended: this change then %s.",
			answer.StatusNow,
			answer.Status,
			clauses,
		)
	}
	return fmt.Sprintf("%s: this change %s.", answer.Status, clauses)
}

func isSure(found Affected) bool { return found.Status == fit.NoFit || found.Status.Schedules() }

func describeStart(status fit.Status, size fit.Size) string {
	pods := wording.Counted(size.Pods, "pod")
	if size.Cards > 0 {
		pods += " with " + wording.Counted(size.Cards, "card")
	}
	switch {
	case size.Pods == 0:
		return "would be refused"
	case status == fit.NoFit:
		return "cannot start " + wording.Agree(size.Pods, "its ", "all of its ") + pods
	case status == fit.Degraded:
		return "starts " + pods + " only once nodes recover or a queue opens"
	case status == fit.OrderDependent:
		return "starts " + pods + " only in some orders"
	case status == fit.Unverified:
		return "has " + pods
	}
	return "starts " + pods
}

// phrases has, for each effect, the verb where it is sure, the verb where it is not, the noun that is counted, and the rest.
var phrases = map[Effect][4]string{
	Pending:       {"leaves", "may leave", "workload", " without a node"},
	Lost:          {"loses", "may lose", "workload", " for good"},
	Blocks:        {"is blocked by the budget of", "may be blocked by the budget of", "workload", ""},
	CannotRestart: {"leaves", "may leave", "workload", " unable to restart"},
	Leaves:        {"takes", "may take", "DaemonSet", " off nodes"},
	Breaks:        {"breaks", "may break", "offer", ""},
	Shrinks:       {"shrinks", "may shrink", "offer", ""},
	Preempted:     {"preempts", "may preempt", "workload", ""},
	Moves:         {"moves", "stops", "workload", ""},
}

func describeRows(first Affected, count int) string {
	phrase := phrases[first.Effect]
	verb := phrase[0]
	if !isSure(first) {
		verb = phrase[1]
	}
	return verb + " " + wording.Counted(count, phrase[2]) + phrase[3]
}

// explainOutages names the workloads that rest on the new nodes of a pool which goes first.
func (v *verdict) explainOutages() (all advice.Paragraphs) {
	for _, cause := range v.change.Outages {
		var down []string
		for _, found := range v.rows {
			if found.Cause == cause && found.Effect == Moves && found.Status != fit.Fits {
				down = append(down, found.Object)
			}
		}
		if down != nil {
			all = append(all, advice.About(cause, nil, reason.Outage{Workloads: down}))
		}
	}
	return all
}
