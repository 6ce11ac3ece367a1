package kueue

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// flavorResource is what quota is kept for.
type flavorResource struct{ flavor, key string }

// member is a ClusterQueue or a cohort, in the tree that shares quota.
type member struct {
	name     string
	isCohort bool
	parent   *member
	children []*member
	quotas   map[flavorResource]quota
	// reported is what its status says is reserved, and uses what the pods of all queues take.
	reported map[flavorResource]int64
	uses     func() map[queueLine]inventory.Use
	balances lazy.Memo[flavorResource, balance]
	budgets  lazy.Memo[flavorResource, *fit.Budget]
}

type quota struct {
	nominal            int64
	borrowing, lending *int64
}

func quotasOf(groups []inventory.ResourceGroup) map[flavorResource]quota {
	quotas := map[flavorResource]quota{}
	for _, group := range groups {
		for _, flavor := range group.Flavors {
			for _, r := range flavor.Resources {
				limit := func(quantity *resource.Quantity) *int64 {
					if quantity == nil {
						return nil
					}
					return new(spec.AmountOf(r.Name, *quantity))
				}
				quotas[flavorResource{flavor.Name, r.Name}] = quota{
					spec.AmountOf(r.Name, r.NominalQuota),
					limit(r.BorrowingLimit),
					limit(r.LendingLimit),
				}
			}
		}
	}
	return quotas
}

// newTree gives each ClusterQueue by name. A cohort exists by being named.
func newTree(objects *inventory.Inventory, uses func() map[queueLine]inventory.Use) map[string]*member {
	queues, cohorts := map[string]*member{}, map[string]*member{}
	join := func(child *member, cohort string) {
		if cohort != "" {
			cohorts[cohort] = cmp.Or(cohorts[cohort], &member{name: cohort, isCohort: true})
			child.parent, cohorts[cohort].children = cohorts[cohort], append(cohorts[cohort].children, child)
		}
	}
	for _, cohort := range objects.Cohorts.Items {
		cohorts[cohort.Name] = &member{name: cohort.Name, isCohort: true, quotas: quotasOf(cohort.Spec.ResourceGroups)}
	}
	for _, cohort := range objects.Cohorts.Items {
		join(cohorts[cohort.Name], cohort.Spec.ParentName)
	}
	for _, queue := range objects.ClusterQueues.Items {
		m := &member{name: queue.Name, quotas: quotasOf(queue.Spec.ResourceGroups), reported: reservedBy(queue), uses: uses}
		queues[queue.Name] = m
		join(m, cmp.Or(queue.Spec.CohortName, queue.Spec.Cohort))
	}
	return queues
}

// loop lists the cohorts above a queue that are their own ancestors. Nothing else may be asked of a queue that has any.
func (m *member) loop() (names []string) {
	depths := map[*member]int{}
	for cohort := m.parent; cohort != nil; cohort = cohort.parent {
		if depth, seen := depths[cohort]; seen {
			return names[depth:]
		}
		depths[cohort] = len(names)
		names = append(names, cohort.name)
	}
	return nil
}

// balance is a member's quota with all that its children lend it, and the part of that which it lends nobody.
// used is what is in use of it now, and kept what stays in use.
type balance struct{ total, keeps, used, kept int64 }

// own is what a queue's own pods take. A cohort has none.
func (m *member) own(of flavorResource) (used, kept int64) {
	if m.isCohort {
		return 0, 0
	}
	use := m.uses()[queueLine{m.name, of}]
	return use.Now(m.reported[of]), use.Kept
}

func (m *member) balance(of flavorResource) balance {
	return m.balances.Get(of, func() balance {
		b := balance{total: m.quotas[of].nominal}
		b.used, b.kept = m.own(of)
		for _, child := range m.children {
			theirs := child.balance(of)
			b.total = spec.Add(b.total, theirs.total-theirs.keeps)
			b.used = spec.Add(b.used, max(theirs.used-theirs.keeps, 0))
			b.kept = spec.Add(b.kept, max(theirs.kept-theirs.keeps, 0))
		}
		if limit := m.quotas[of].lending; limit != nil {
			b.keeps = max(b.total-*limit, 0)
		}
		return b
	})
}

// budget is what the member can take, its own and borrowed.
func (m *member) budget(of flavorResource) *fit.Budget {
	return m.budgets.Get(of, func() *fit.Budget {
		budget, b := m.newBudget("all", of), m.balance(of)
		quota, isListed := m.quotas[of]
		switch {
		case !isListed && !m.isCohort:
			return budget
		case m.parent == nil:
			budget.Room = fit.RoomOf(b.total-b.kept, b.total-b.used)
			return budget
		case quota.borrowing != nil:
			most := spec.Add(b.total, *quota.borrowing)
			budget.Room = fit.RoomOf(most-b.kept, most-b.used)
		default:
			budget.Room = fit.RoomOf(fit.Unbounded, fit.Unbounded)
		}
		budget.Parent = m.parent.budget(of)
		budget.Keeps = fit.RoomOf(max(b.keeps-b.kept, 0), max(b.keeps-b.used, 0))
		return budget
	})
}

// ownBudget is what a queue can take without borrowing.
func (m *member) ownBudget(of flavorResource) *fit.Budget {
	budget, nominal := m.newBudget("own", of), m.quotas[of].nominal
	used, kept := m.own(of)
	budget.Room = fit.RoomOf(nominal-kept, nominal-used)
	return budget
}

func (m *member) newBudget(part string, of flavorResource) *fit.Budget {
	name := of.key + " in the flavor " + of.flavor
	return &fit.Budget{
		ID:      fmt.Sprint("kueue ", part, " ", m.isCohort, " ", m.name, " ", name),
		Name:    name,
		Key:     of.key,
		Setting: "its nominalQuota for " + name,
	}
}
