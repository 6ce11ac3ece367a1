package inventory

import (
	"cmp"
	"slices"
	"sync"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// DisruptionBudget is what the check reads of a PodDisruptionBudget.
type DisruptionBudget struct {
	Meta   `json:"metadata"`
	Spec   policyv1.PodDisruptionBudgetSpec `json:"spec"`
	Status struct {
		ExpectedPods int64             `json:"expectedPods,omitzero"`
		Conditions   []budgetCondition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

type budgetCondition struct {
	Reason string `json:"reason"`
}

// needsScale reports whether the budget is relative to the replicas that the pods' controllers want.
func (b *DisruptionBudget) needsScale() bool {
	return b.Spec.MaxUnavailable != nil || b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.String
}

// Evictions says whether the budgets let pods go.
type Evictions struct {
	budgets map[string][]*budgetState
	pods    func() map[string][]*Pod
	// controllers has the numbers of replicas.
	controllers func() map[reason.Ref]*Controller
	// scaled has those that a change sets.
	scaled map[reason.Ref]int64
}

type budgetState struct {
	*DisruptionBudget
	selector         labels.Selector
	counted          sync.Once
	healthy, desired int64
	// lacksScale is set where the controller cannot work the budget out, and so allows no eviction.
	lacksScale bool
}

// Evictions takes the budgets of one inventory and the pods of another, so that a change can edit a budget and drain a node.
// scaled has the replicas that the change leaves to some workloads. New pods are taken to become Ready where all the others are.
func (i *Inventory) Evictions(running *Inventory, scaled map[reason.Ref]int64) *Evictions {
	e := &Evictions{budgets: map[string][]*budgetState{}, controllers: sync.OnceValue(running.Controllers), scaled: scaled}
	for _, budget := range i.Budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil {
			e.budgets[budget.Namespace] = append(e.budgets[budget.Namespace], &budgetState{DisruptionBudget: budget, selector: selector})
		}
	}
	e.pods = sync.OnceValue(func() map[string][]*Pod {
		pods := map[string][]*Pod{}
		for pod := range running.Pods.All() {
			if e.budgets[pod.Namespace] != nil {
				pods[pod.Namespace] = append(pods[pod.Namespace], pod)
			}
		}
		return pods
	})
	return e
}

// Refusal is why the eviction API will not let a pod go, however long a drain waits. It is nil where it will.
func (e *Evictions) Refusal(pod *Pod) reason.Cause {
	var covering []*budgetState
	for _, budget := range e.budgets[pod.Namespace] {
		if budget.selector.Matches(pod.Labels) {
			covering = append(covering, budget)
		}
	}
	switch {
	case covering == nil || pod.isStarting:
		return nil
	case len(covering) > 1:
		return reason.TwoBudgets{First: covering[0].Ref(BudgetKind.Name), Second: covering[1].Ref(BudgetKind.Name)}
	}
	budget := covering[0]
	budget.counted.Do(func() { e.count(budget) })
	isAlwaysAllowed := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	if budget.lacksScale && (!pod.IsUnready || !isAlwaysAllowed) {
		return reason.BudgetLacksScale{Budget: budget.Ref(BudgetKind.Name)}
	}
	if budget.healthy > budget.desired || pod.IsUnready && (isAlwaysAllowed || budget.healthy >= budget.desired && budget.desired > 0) {
		return nil
	}
	return reason.BudgetAllowsNone{Budget: budget.Ref(BudgetKind.Name), Healthy: budget.healthy, Desired: budget.desired}
}

// covered is the pods of one workload that a budget selects.
type covered struct {
	pods, healthy, replicas int64
	lacksScale              bool
}

func (e *Evictions) coveredBy(budget *budgetState) map[reason.Ref]covered {
	byOwner := map[reason.Ref]covered{}
	for _, pod := range e.pods()[budget.Namespace] {
		if pod.Terminating || !budget.selector.Matches(pod.Labels) {
			continue
		}
		own := byOwner[pod.Owner()]
		own.lacksScale = own.lacksScale || pod.Controller().Kind == kinds.Job || pod.Controller().Kind == kinds.DaemonSet
		own.pods++
		if pod.IsRunning() && !pod.IsUnready {
			own.healthy++
		}
		if owner := e.controllers()[pod.Owner()]; owner != nil {
			own.replicas = ptr.Deref(owner.Spec.Replicas, 0)
		}
		byOwner[pod.Owner()] = own
	}
	return byOwner
}

// coversNewPods is false for a budget that selects by a label which an operator adds later, such as a leader's.
func (e *Evictions) coversNewPods(budget *budgetState, owner reason.Ref) bool {
	template := cmp.Or(e.controllers()[owner], &Controller{}).Spec.Template
	return template != nil && budget.selector.Matches(labels.Set(template.Metadata.Labels))
}

// count follows the disruption controller.
func (e *Evictions) count(budget *budgetState) {
	var pods, scale int64
	reported := budget.Status.ExpectedPods
	// Whether an operator's kind has a scale shows only in the budget's status.
	lacksScale := slices.Contains(budget.Status.Conditions, budgetCondition{policyv1.SyncFailedReason})
	for owner, own := range e.coveredBy(budget) {
		lacksScale = lacksScale || own.lacksScale
		was := cmp.Or(own.replicas, own.pods)
		if is, isScaled := e.scaled[owner]; isScaled && is != was {
			if own.healthy == was && e.coversNewPods(budget, owner) {
				own.healthy = is
			}
			own = covered{pods: min(own.pods, is), healthy: min(own.healthy, is), replicas: is}
			reported = 0
		}
		pods += own.pods
		scale += own.replicas
		budget.healthy += own.healthy
	}
	budget.lacksScale = lacksScale && budget.needsScale()
	expected := max(pods, scale, reported)
	scaled := func(value *intstr.IntOrString) int64 {
		count, _ := intstr.GetScaledValueFromIntOrPercent(value, int(expected), true)
		return int64(count)
	}
	switch {
	case budget.Spec.MaxUnavailable != nil:
		budget.desired = max(expected-scaled(budget.Spec.MaxUnavailable), 0)
	case budget.Spec.MinAvailable != nil:
		budget.desired = scaled(budget.Spec.MinAvailable)
	default:
		budget.desired = expected // With neither, the controller expects no pods, and so allows nothing.
	}
}
