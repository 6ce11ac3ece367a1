package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Status is the verdict of a check.
type Status string

// The verdicts, best first.
const (
	Fits       Status = "fits"
	Declared   Status = "declared"
	Unverified Status = "unverified"
	Degraded   Status = "degraded"
	NoFit      Status = "no_fit"
)

// Compare orders verdicts best first.
func (s Status) Compare(other Status) int {
	order := []Status{Fits, Declared, Unverified, Degraded, NoFit}
	return cmp.Compare(slices.Index(order, s), slices.Index(order, other))
}

// Schedules reports whether the check showed that the pods will be scheduled.
func (s Status) Schedules() bool { return s == Fits || s == Declared }

// Result is the outcome of a check. Its methods explain it, at a cost that only their callers pay.
type Result struct {
	Status Status
	// Counted is false where the source gives nothing to count with.
	Counted bool
	// MaxInstances is what usable nodes hold with no jobs running. It is an upper bound when Unverified.
	MaxInstances int64
	// AvailableInstances is what they hold beside the jobs that run now.
	AvailableInstances int64
	// StrandedCards could serve further instances, had something else not run out.
	StrandedCards int64

	cluster      *Cluster
	demand       spec.Demand
	minInstances int64
	asks         []ask
	barriers     []barrier
	// unchecked has a sentence for each part of the demand that the source cannot answer.
	unchecked []string
}

// ask is one resource that a pod takes, overhead included, beside each node's supply of it.
type ask struct {
	key     string
	amount  int64
	supply  []Supply
	device  bool
	dynamic bool
}

// delegated mirrors kube-scheduler, which leaves a mapped key to DRA on each node that reports none.
func (a *ask) delegated(node int) bool { return a.dynamic && a.supply[node].Allocatable == 0 }

func (a *ask) room(node int) int64 { return a.supply[node].Room }
func (a *ask) free(node int) int64 { return a.supply[node].Free }

// healed is the room that the node would have with all its devices healthy.
func (a *ask) healed(node int) int64 { return a.room(node) + a.sick(node) }

func (a *ask) sick(node int) int64 {
	if !a.device {
		return 0
	}
	return max(a.supply[node].Capacity-a.supply[node].Allocatable, 0)
}

// unbounded is the count where nothing that was checked sets a limit.
const unbounded = spec.MaxAmount

// holds counts the pods that one node takes, given how much it has of each resource.
func holds(asks []ask, node int, has func(*ask, int) int64) int64 {
	count := unbounded
	for i := range asks {
		if a := &asks[i]; !a.delegated(node) {
			count = min(count, max(has(a, node), 0)/a.amount)
		}
	}
	return count
}

// Check counts the pods of a valid demand that the cluster holds, and compares with minInstances.
func (c *Cluster) Check(demand spec.Demand, minInstances int64) *Result {
	r := &Result{Status: NoFit, Counted: true, cluster: c, demand: demand, minInstances: minInstances, barriers: c.barriersFor(demand)}
	r.sortAsks()
	if r.overMaxPerPod() {
		return r
	}
	sums := r.tally()
	unlisted := r.unlistedBound()
	counted := sums.verified
	switch {
	case len(r.unchecked) == 0 && sums.verified.room >= minInstances:
		r.Status = Fits
	case len(r.unchecked) == 0 && sums.declared:
		r.Status = Declared
	case sums.possiblyDeclared || spec.Add(sums.possible.room, unlisted) >= minInstances:
		r.Status, counted = Unverified, sums.possible
		r.Counted = unlisted == 0 && counted.room < unbounded
	case r.onceHealed() >= minInstances:
		r.Status = Degraded
	}
	if r.Counted {
		r.MaxInstances, r.AvailableInstances, r.StrandedCards = counted.room, counted.free, sums.stranded
	}
	if demand.CardKey != "" {
		// At worst, each card in use on an unknown node blocks an instance of its own.
		r.AvailableInstances = max(r.AvailableInstances-c.inventory.UnplacedCards, 0)
	}
	return r
}

func (r *Result) overMaxPerPod() bool {
	return r.demand.MaxPerPod > 0 && r.demand.Requests[r.demand.CardKey] > r.demand.MaxPerPod
}

// sortAsks splits the demand into what can be checked, cards first, and what cannot.
func (r *Result) sortAsks() {
	c, demand := r.cluster, r.demand
	amounts := demand.Requests.Plus(c.options.PodOverhead)
	if !c.inventory.CardsOnly {
		amounts[spec.Pods] = 1
	}
	keys := slices.Sorted(maps.Keys(amounts))
	if i := slices.Index(keys, demand.CardKey); i > 0 {
		keys = slices.Insert(slices.Delete(keys, i, i+1), 0, demand.CardKey)
	}
	for _, key := range keys {
		switch {
		case slices.Contains(c.options.UnreportedKeys, key):
			r.skip("%s is in the cluster's unreported_keys, so another scheduler decides on it.", key)
		case c.inventory.CardsOnly && !slices.Contains([]string{spec.CPU, spec.Memory, demand.CardKey}, key) && !c.has(key):
			r.skip("The pool does not report %s.", key)
		default:
			r.asks = append(r.asks, ask{
				key: key, amount: amounts[key], supply: c.column(key),
				device: spec.IsExtended(key), dynamic: slices.Contains(c.inventory.DynamicKeys, key),
			})
		}
	}
	if !c.inventory.CardsOnly {
		if demand.CardLabel == "" && len(demand.CardModels) > 0 {
			r.skip("Kubernetes nodes name their card model only in labels, and the metric has selector_values but no " +
				"selector_key. Jobs will take any model; set selector_key.")
		}
		return
	}
	if len(demand.NodeSelector) > 0 {
		r.skip("The pool reports no labels to compare node_selector with.")
	}
	if demand.CardLabel != "" && len(demand.CardModels) == 0 {
		r.skip("The pool reports no labels to look for %s in. Set selector_values to the card model.", demand.CardLabel)
	}
}

func (r *Result) skip(format string, values ...any) {
	r.unchecked = append(r.unchecked, fmt.Sprintf(format, values...))
}

// cards is the ask for accelerators, or nil where there is none to check.
func (r *Result) cards() *ask {
	if len(r.asks) == 0 || r.asks[0].key != r.demand.CardKey {
		return nil
	}
	return &r.asks[0]
}

type instances struct{ room, free int64 }

func (i *instances) add(more instances) {
	i.room, i.free = spec.Add(i.room, more.room), spec.Add(i.free, more.free)
}

type sums struct {
	// possible includes the nodes where DRA would have to supply something.
	verified, possible         instances
	declared, possiblyDeclared bool
	stranded                   int64
}

func (r *Result) tally() sums {
	var total sums
	for node := range r.barriers {
		barrier := &r.barriers[node]
		if !barrier.open() {
			continue
		}
		room, verified := holds(r.asks, node, (*ask).room), !r.delegates(node)
		if r.cluster.nodes[node].template {
			total.declared = total.declared || room > 0 && verified
			total.possiblyDeclared = total.possiblyDeclared || room > 0
			continue
		}
		if !barrier.usable() {
			continue
		}
		held := instances{room, min(room, holds(r.asks, node, (*ask).free))}
		total.possible.add(held)
		if verified {
			total.verified.add(held)
		}
		total.stranded = spec.Add(total.stranded, r.strandedOn(node, room))
	}
	return total
}

// onceHealed is what the nodes would hold if all were Ready, uncordoned and had all their devices healthy.
func (r *Result) onceHealed() (total int64) {
	for node := range r.barriers {
		if r.barriers[node].open() && !r.cluster.nodes[node].template {
			total = spec.Add(total, holds(r.asks, node, (*ask).healed))
		}
	}
	return total
}

func (r *Result) delegates(node int) bool {
	for i := range r.asks {
		if r.asks[i].delegated(node) {
			return true
		}
	}
	return false
}

func (r *Result) strandedOn(node int, held int64) int64 {
	cards := r.cards()
	if cards == nil || cards.delegated(node) {
		return 0
	}
	return (max(cards.room(node), 0)/cards.amount - held) * cards.amount
}

// unlistedBound is the most that the undescribed nodes could hold, were they one machine.
func (r *Result) unlistedBound() int64 {
	if r.cluster.inventory.Unlisted.Nodes == 0 {
		return 0
	}
	bound := unbounded
	for _, a := range r.asks {
		if total, reported := r.unlistedTotal(a.key); reported {
			bound = min(bound, total/a.amount)
		}
	}
	return bound
}

func (r *Result) unlistedTotal(key string) (int64, bool) {
	if key == r.demand.CardKey {
		key = AnyCard
	}
	total, reported := r.cluster.inventory.Unlisted.Totals[key]
	return total, reported
}
