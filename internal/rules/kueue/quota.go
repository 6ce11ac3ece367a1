package kueue

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// flavorResource is what quota is kept for.
type flavorResource struct{ flavor, key string }

// member is a ClusterQueue or a cohort, in the tree that shares quota.
type member struct {
	name     string
	parent   *member
	children []*member
	quotas   map[flavorResource]quota
	used     map[flavorResource]int64
	balances lazy.Map[flavorResource, balance]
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
				quotas[flavorResource{flavor.Name, r.Name}] = quota{spec.AmountOf(r.Name, r.NominalQuota), limit(r.BorrowingLimit), limit(r.LendingLimit)}
			}
		}
	}
	return quotas
}

// newTree gives each ClusterQueue by name. A cohort exists by being named.
func newTree(objects *inventory.Inventory) map[string]*member {
	queues, cohorts := map[string]*member{}, map[string]*member{}
	join := func(child *member, cohort string) {
		if cohort != "" {
			cohorts[cohort] = cmp.Or(cohorts[cohort], &member{name: cohort})
			child.parent, cohorts[cohort].children = cohorts[cohort], append(cohorts[cohort].children, child)
		}
	}
	for _, cohort := range objects.Cohorts.Items {
		cohorts[cohort.Name] = &member{name: cohort.Name, quotas: quotasOf(cohort.Spec.ResourceGroups)}
	}
	for _, cohort := range objects.Cohorts.Items {
		join(cohorts[cohort.Name], cohort.Spec.ParentName)
	}
	for _, queue := range objects.ClusterQueues.Items {
		m := &member{name: queue.Name, quotas: quotasOf(queue.Spec.ResourceGroups), used: map[flavorResource]int64{}}
		for _, flavor := range queue.Status.FlavorsReservation {
			for _, r := range flavor.Resources {
				m.used[flavorResource{flavor.Name, r.Name}] = spec.AmountOf(r.Name, r.Total)
			}
		}
		queues[queue.Name] = m
		join(m, cmp.Or(queue.Spec.CohortName, queue.Spec.Cohort))
	}
	return queues
}

// loop lists the cohorts above a queue that are their own ancestors. Nothing else may be asked of a queue that has any.
func (m *member) loop() (names []string) {
	var above []*member
	for cohort := m.parent; cohort != nil; cohort = cohort.parent {
		if start := slices.Index(above, cohort); start >= 0 {
			for _, member := range above[start:] {
				names = append(names, member.name)
			}
			return names
		}
		above = append(above, cohort)
	}
	return nil
}

// balance is a member's quota with all that its children lend it, the part of that which it lends nobody, and what is in use.
type balance struct{ total, keeps, used int64 }

func (m *member) balance(of flavorResource) balance {
	return m.balances.Compute(of, func() balance {
		b := balance{total: m.quotas[of].nominal, used: m.used[of]}
		for _, child := range m.children {
			theirs := child.balance(of)
			b.total, b.used = spec.Add(b.total, theirs.total-theirs.keeps), spec.Add(b.used, max(theirs.used-theirs.keeps, 0))
		}
		if limit := m.quotas[of].lending; limit != nil {
			b.keeps = max(b.total-*limit, 0)
		}
		return b
	})
}

// room is what the member can take with no jobs running, and now. The second can be negative.
func (m *member) room(of flavorResource) (empty, now int64) {
	b := m.balance(of)
	if m.parent == nil {
		return b.total, b.total - b.used
	}
	empty, now = m.parent.room(of)
	empty, now = spec.Add(empty, b.keeps), spec.Add(now, max(b.keeps-b.used, 0))
	if limit := m.quotas[of].borrowing; limit != nil {
		empty, now = min(empty, b.total+*limit), min(now, b.total+*limit-b.used)
	}
	return empty, now
}
