package fit

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Room is an amount with no jobs running, beside those that run now, and with every pool at its maximum. Each can be negative.
type Room struct{ Empty, Now, Scaled int64 }

// RoomOf is room that does not depend on the nodes.
func RoomOf(empty, now int64) Room { return Room{Empty: empty, Now: now, Scaled: empty} }

func (r Room) in(scenario Scenario) int64 {
	switch scenario {
	case Now, NowAtMost:
		return min(r.Now, r.Empty)
	case Scaled, ScaledAtMost, IfHealthy:
		return r.Scaled
	}
	return r.Empty
}

// Budget is how much of one resource a quota or a queue lets its pods have.
type Budget struct {
	// ID is the same wherever the same budget is charged.
	ID string
	// Name is what the object calls the resource, and Key what a pod does. Setting is what to raise for more.
	Name, Key, Setting string
	Room               Room
	// Parent, if there is one, is charged whatever is used here beyond Keeps.
	Parent *Budget
	Keeps  Room
}

// ledger has what has been charged to each budget, by ID.
type ledger map[string]int64

// left is what can still be charged to a budget.
func (l ledger) left(b *Budget, scenario Scenario) int64 {
	left := b.Room.in(scenario) - l[b.ID]
	if b.Parent == nil {
		return left
	}
	return min(left, spec.Add(max(b.Keeps.in(scenario)-l[b.ID], 0), l.left(b.Parent, scenario)))
}

func (l ledger) charge(b *Budget, amount int64, scenario Scenario) {
	before, keeps := l[b.ID], b.Keeps.in(scenario)
	l[b.ID] = spec.Add(before, amount)
	if b.Parent != nil {
		l.charge(b.Parent, max(l[b.ID]-keeps, 0)-max(before-keeps, 0), scenario)
	}
}

// Charge is what one pod takes from one budget. The engine does the adding.
type Charge struct {
	Budget *Budget
	// Amount is above 0. Fixed is the part of it that a smaller request would not lower.
	Amount, Fixed int64
}

// Charges all apply to one pod.
type Charges []Charge

// allow is the number of pods that all the budgets let through.
func (all Charges) allow() Counts {
	counts := Ceiling(Unbounded, Unbounded)
	for _, charge := range all {
		for scenario := range scenarios {
			if left := ledger(nil).left(charge.Budget, scenario); left < Unbounded {
				counts[scenario] = min(counts[scenario], max(left, 0)/charge.Amount)
			}
		}
	}
	return counts
}

// Account is what one object charges a pod.
type Account struct {
	Step    Step
	Object  reason.Ref
	Charges Charges
	Assumes reason.Assumption
	// OnlyUnder, if it is set, charges only the pods on nodes where that allocator hands out their cards.
	OnlyUnder Allocator
	// Beyond, if it is set, is why it is not known whether pods past the budgets pass. They are then unverified, and not refused.
	Beyond reason.Cause
}

// Charge adds an account, unless it has no charges.
func (p *Pod) Charge(account Account) {
	if len(account.Charges) > 0 {
		p.Accounts = append(p.Accounts, account)
	}
}

// allowance has the room as it is, unless even new nodes would not give enough.
func (a Account) allowance(wanted int64) reason.Allowance {
	scenario := Empty
	if a.Charges.allow()[Scaled] < wanted {
		scenario = Scaled
	}
	found := reason.Allowance{Object: a.Object, Wanted: wanted, Assumes: a.Assumes}
	for _, charge := range a.Charges {
		line := charge.line(scenario)
		line.RoomNow = ledger(nil).left(charge.Budget, Now)
		found.Lines = append(found.Lines, line)
	}
	return found
}

func (c Charge) line(scenario Scenario) reason.Line {
	b := c.Budget
	return reason.Line{Name: b.Name, Key: b.Key, Setting: b.Setting, Asked: c.Amount, Room: ledger(nil).left(b, scenario)}
}

// limit is what the account lets through, on any nodes.
func (a Account) limit(wanted int64) Limit {
	allows := a.allows()
	if a.Beyond != nil {
		limit := newLimit(a.Step, allows, a.allowance(0))
		if allows[Scaled] < wanted {
			limit.Cause = a.Beyond
		}
		return limit
	}
	allowance := a.allowance(wanted)
	limit := newLimit(a.Step, allows, allowance)
	limit.Key, limit.Largest = allowance.Binding()[0].Key, spec.Amounts{}
	for i, line := range allowance.Lines {
		largest := spec.RoundedDown(line.Key, line.Room/wanted-a.Charges[i].Fixed)
		if line.Pods() < wanted && largest > 0 && a.Charges[i].Fixed < line.Asked {
			limit.Largest[line.Key] = min(largest, cmp.Or(limit.Largest[line.Key], largest))
		}
	}
	return limit
}

// allows has no upper bound where pods past the budgets may pass.
func (a Account) allows() Counts {
	allows := a.Charges.allow()
	for scenario := range scenarios {
		if a.Beyond != nil && !scenario.isSure() {
			allows[scenario] = Unbounded
		}
	}
	return allows
}

// ChargeOf charges a budget all that the pod requests of its resource.
func (p *Pod) ChargeOf(budget *Budget) Charge {
	return Charge{Budget: budget, Amount: p.Requests[budget.Key], Fixed: p.Overhead(budget.Key)}
}

// AllLimits is the pod's limits, and what each of its accounts lets through on its own.
func (p *Pod) AllLimits() []Limit {
	limits := slices.Clone(p.Limits)
	for _, account := range p.Accounts {
		limits = append(limits, account.limit(1))
	}
	return limits
}

// Overdraft is a budget of the pod's of which the pods that run now take more than it has, or nil.
func (p *Pod) Overdraft() *reason.OverdrawnBy {
	within := func(object reason.Ref, charges Charges) *reason.OverdrawnBy {
		for _, charge := range charges {
			if line := charge.line(Now); line.Room < 0 {
				return &reason.OverdrawnBy{Object: object, Line: line}
			}
		}
		return nil
	}
	for _, account := range p.Accounts {
		if cause := within(account.Object, account.Charges); cause != nil && account.Beyond == nil {
			return cause
		}
	}
	var first *reason.OverdrawnBy
	for _, route := range p.routes {
		charges, _ := route.charges()
		cause := within(p.Queue.Object, charges)
		if cause == nil {
			return nil // That flavor takes it.
		}
		first = cmp.Or(first, cause)
	}
	return first
}
