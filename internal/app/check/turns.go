package check

import (
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// turnsOf lists each group of the jobs that can run at one time: at most one of Helm's hooks, the CronJobs of one day, and all the rest.
func turnsOf(updates []*change.Update, jobs []*fit.Job) (turns [][]*fit.Job) {
	var hooks, scheduled []*change.Update
	takesTurns := sets.New[*fit.Job]()
	for _, update := range updates {
		switch {
		case update.IsUnchanged || len(update.Jobs) == 0 || update.Jobs[0].IsDaemonSet():
			continue
		case update.IsHook:
			hooks = append(hooks, update)
		case update.Schedule != "":
			scheduled = append(scheduled, update)
		default:
			continue
		}
		takesTurns.Insert(update.Jobs...)
	}
	rest := slices.DeleteFunc(slices.Clone(jobs), takesTurns.Has)
	if hooks == nil {
		hooks = []*change.Update{{}}
	}
	for _, day := range byDay(scheduled) {
		for _, hook := range hooks {
			turns = append(turns, slices.Concat(rest, day, hook.Jobs))
		}
	}
	return turns
}

// calendarCycle is the days after which dates fall on the same days of the week again.
const calendarCycle = 28*365 + 7

// byDay has each largest group of CronJobs that start on one day. It has one group where there are none.
func byDay(updates []*change.Update) (groups [][]*fit.Job) {
	if updates == nil {
		return [][]*fit.Job{nil}
	}
	// A day in one time zone overlaps two in another.
	hasSeveralZones := slices.ContainsFunc(updates, func(update *change.Update) bool { return update.TimeZone != updates[0].TimeZone })
	days := make([]big.Int, calendarCycle+1)
	for i, update := range updates {
		startsOn := daysOf(update.Schedule)
		for day := range calendarCycle {
			if startsOn(day) || hasSeveralZones && startsOn(day+1) {
				days[day].SetBit(&days[day], i, 1)
			}
		}
	}
	slices.SortFunc(days, func(a, b big.Int) int { return b.Cmp(&a) })
	var largest []*big.Int
	for i := range days {
		holds := func(larger *big.Int) bool { return new(big.Int).AndNot(&days[i], larger).Sign() == 0 }
		if !slices.ContainsFunc(largest, holds) {
			largest = append(largest, &days[i])
		}
	}
	for _, members := range largest {
		var jobs []*fit.Job
		for i, update := range updates {
			if members.Bit(i) == 1 {
				jobs = append(jobs, update.Jobs...)
			}
		}
		groups = append(groups, jobs)
	}
	return groups
}

// daysOf numbers the days from the start of 2001. A schedule that does not parse, or that has no day, may run on any.
func daysOf(text string) func(day int) bool {
	first := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
	parsed, _ := cron.ParseStandard(text)
	schedule, isByCalendar := parsed.(*cron.SpecSchedule)
	if !isByCalendar || strings.Contains(text, "TZ=") || schedule.Next(first).IsZero() {
		return func(int) bool { return true }
	}
	daily := *schedule
	daily.Hour, daily.Minute, daily.Location = 1, 1, time.UTC
	starts := sets.New[int]()
	for next := daily.Next(first.Add(-time.Second)); !next.IsZero() && next.Year() <= first.Year()+28; next = daily.Next(next.Add(24*time.Hour - time.Second)) {
		starts.Insert(int(next.Sub(first).Hours()) / 24)
	}
	return starts.Has
}
