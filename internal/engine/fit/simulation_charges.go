package fit

import (
	"cmp"
	"iter"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// isRefused reports whether a step before the nodes lets too few of the job's pods through, even on their own.
func (j *Job) isRefused(scenario Scenario) bool {
	return slices.ContainsFunc(j.Limits, func(limit Limit) bool { return limit.Allows[scenario] == 0 })
}

func (m *member) isRefused(scenario Scenario) bool {
	return slices.ContainsFunc(m.Limits, func(limit Limit) bool { return limit.Allows[scenario] < m.Set.Count })
}

// overdraft is a budget of which some shares together take more than it has.
type overdraft struct {
	// share is one of those that draw on it.
	share
	cause reason.Cause
	// unchecked is nil where pods past the budget are sure to be refused.
	unchecked reason.Cause
}

// overdrafts adds up what all the shares take from each budget, and gives each share that draws on one which is short.
func (m *Simulation) overdrafts(shares []share, scenario Scenario) iter.Seq[overdraft] {
	used, askers := ledger{}, map[string][]string{}
	for _, s := range shares {
		for _, account := range s.Accounts {
			for _, charge := range account.Charges {
				used.charge(charge.Budget, spec.Times(charge.Amount, s.count), scenario)
				askers[charge.Budget.ID] = append(askers[charge.Budget.ID], cmp.Or(m.Jobs[s.job].Workload, "the job"))
			}
		}
	}
	return func(yield func(overdraft) bool) {
		for _, s := range shares {
			for _, account := range s.Accounts {
				for _, charge := range account.Charges {
					if used.left(charge.Budget, scenario) >= 0 {
						continue
					}
					cause := overBudget(account, charge, used, scenario, askers[charge.Budget.ID])
					if !yield(overdraft{s, cause, s.uncheckedBeyond(account, cause)}) {
						return
					}
				}
			}
		}
	}
}

func overBudget(account Account, charge Charge, used ledger, scenario Scenario, jobs []string) reason.Cause {
	line := charge.line(scenario)
	line.Asked = line.Room - used.left(charge.Budget, scenario)
	return reason.OverBudget{
		Object:  account.Object,
		Line:    line,
		Jobs:    slices.Compact(slices.Sorted(slices.Values(jobs))),
		IsNow:   scenario.onNodes() == Now,
		Assumes: account.Assumes,
	}
}

// uncheckedBeyond is nil where pods past an account's budgets are sure to be refused.
func (s share) uncheckedBeyond(account Account, over reason.Cause) reason.Cause {
	isElsewhere := func(group nodeGroup) bool { return group.owner != account.OnlyUnder }
	if account.OnlyUnder != nil && slices.ContainsFunc(s.on.nodeGroups(), isElsewhere) {
		return reason.Several{
			over,
			reason.Unsupported{Object: account.Object, Setting: "a line that counts only the pods on some of the nodes"},
		}
	}
	return account.Beyond
}
