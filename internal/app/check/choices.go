package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// The most ways of one change that are judged, on a small cluster and on a large one, and the pods that they may have in all.
const (
	mostWays, fewestWays = 256, 8
	podsInAllWays        = 3_000_000
)

// judgeChoices is for a change that leaves open which nodes or pods go. That choice is part of a run.
// It judges every way where there are few. Otherwise it judges some, which can prove a failure, and then a bound, which can prove a pass.
func (c *checker) judgeChoices(whole change.Change) (*verdict, error) {
	choices := whole.Choices
	whole.Choices = nil
	most := min(max(podsInAllWays/(c.Objects.Pods.Len()+1), fewestWays), mostWays)
	ways := combined(choices, most, func(choice change.Choice) [][]inventory.Edit { return editsOf(choice.Ways(most)) })
	if ways != nil {
		return c.judgeWays(whole, ways, true)
	}
	found, err := c.judgeWays(whole, samplesOf(choices, most), false)
	if err != nil {
		return nil, err
	}
	bounds := combined(choices, most, func(choice change.Choice) [][]inventory.Edit { return choice.Bounds(most) })
	bound := &verdict{status: fit.Unverified, statusNow: fit.Unverified}
	if bounds != nil {
		if bound, err = c.judgeWays(whole, bounds, true); err != nil {
			return nil, err
		}
	}
	isSettled := true
	for _, pair := range [][2]*fit.Status{{&found.status, &bound.status}, {&found.statusNow, &bound.statusNow}} {
		switch sampled, bounded := pair[0], *pair[1]; {
		case sampled.Schedules() && bounded.Schedules():
			*sampled = fit.Worst(*sampled, bounded)
		case sampled.Schedules():
			*sampled, isSettled = fit.Unverified, false
		case *sampled == fit.NoFit && bound.empty.Status != fit.NoFit && bound.now.Status != fit.NoFit:
			*sampled = fit.OrderDependent // Some way that was not tried may pass.
		}
	}
	if !isSettled {
		const fix = "Make the change in smaller steps, or name the nodes with --drain."
		found.findings.CannotCheck(reason.TooManyWays{Choice: choices[0].Subject, Fix: fix})
	}
	return found, nil
}

func editsOf(ways [][]change.Candidate) (edits [][]inventory.Edit) {
	for _, way := range ways {
		edits = append(edits, change.EditsOf(way))
	}
	return edits
}

// combined takes one way of each choice, in every combination. It is nil where there are more than most.
func combined(choices []change.Choice, most int, waysOf func(change.Choice) [][]inventory.Edit) [][]inventory.Edit {
	all := [][]inventory.Edit{nil}
	for _, choice := range choices {
		var longer [][]inventory.Edit
		for _, way := range waysOf(choice) {
			for _, earlier := range all {
				longer = append(longer, slices.Concat(earlier, way))
			}
		}
		if all = longer; len(all) > most {
			return nil
		}
	}
	return all
}

// samplesOf takes the first sample of every choice together, then the second, and so on.
func samplesOf(choices []change.Choice, most int) (all [][]inventory.Edit) {
	var samples [][][]inventory.Edit
	var longest int
	for _, choice := range choices {
		samples = append(samples, editsOf(choice.Samples(most)))
		longest = max(longest, len(samples[len(samples)-1]))
	}
	all = make([][]inventory.Edit, longest)
	for i := range all {
		for _, own := range samples {
			all[i] = append(all[i], own[i%len(own)]...)
		}
	}
	return all
}

// judgeWays gives the worst way's verdict, with the rows of all. What fails in only some is order_dependent.
func (c *checker) judgeWays(whole change.Change, ways [][]inventory.Edit, isAll bool) (*verdict, error) {
	var worst *verdict
	var statuses, statusesNow []fit.Status
	rows := newMergedRows()
	for i, edits := range ways {
		c.report(i, len(ways))
		found, err := c.judge(whole.Plus(change.Change{Edits: edits}))
		if err != nil {
			return nil, err
		}
		statuses, statusesNow = append(statuses, found.status), append(statusesNow, found.statusNow)
		rows.add(found.rows)
		worst = worseOf(worst, found)
	}
	worst.status, worst.statusNow, worst.rows = acrossWays(statuses), acrossWays(statusesNow), rows.of(len(ways))
	if worst.status == fit.OrderDependent && len(ways) > 1 && isAll && slices.Contains(statuses, fit.Fits) {
		worst.findings.Note(fit.Always, reason.Remark{Finding: "That is for the worst choice of what goes. Another choice passes."})
	}
	return worst, nil
}

func worseOf(known, found *verdict) *verdict {
	if known == nil || found.severity().compare(known.severity()) > 0 {
		return found
	}
	return known
}

func acrossWays(statuses []fit.Status) fit.Status {
	mayPass := func(status fit.Status) bool { return status.Compare(fit.Degraded) < 0 }
	failsAlways, worst := !slices.ContainsFunc(statuses, mayPass), fit.Worst(statuses...)
	if !failsAlways && (!mayPass(worst) || slices.Contains(statuses, fit.OrderDependent)) {
		return fit.OrderDependent
	}
	return worst
}

// mergedRows has the worst row of each object and effect, and the number of ways in which that is no_fit.
type mergedRows struct {
	worst    map[[2]string]*row
	failures map[[2]string]int
}

func newMergedRows() mergedRows { return mergedRows{map[[2]string]*row{}, map[[2]string]int{}} }

func (m mergedRows) add(rows []*row) {
	for _, found := range rows {
		key := [2]string{found.Object, string(found.Effect)}
		if known := m.worst[key]; known == nil || compareAffected(found.Affected, known.Affected) < 0 {
			m.worst[key] = found
		}
		if found.Status == fit.NoFit {
			m.failures[key]++
		}
	}
}

func (m mergedRows) of(ways int) (rows []*row) {
	for key, found := range m.worst {
		if found.Status == fit.NoFit && m.failures[key] < ways {
			found.Status = fit.OrderDependent
		}
		if found.Effect != Moves || m.worst[[2]string{found.Object, string(Pending)}] == nil {
			rows = append(rows, found)
		}
	}
	return rows
}
