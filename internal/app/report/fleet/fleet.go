// Package fleet counts a cluster's cards as they are used now, and says what keeps the free ones idle.
package fleet

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Row is one card model on one cluster. The pointers are nil where its pods could not be read.
type Row struct {
	Cluster string `json:"cluster" tfsdk:"cluster"`
	K8sKey  string `json:"k8s_key" tfsdk:"k8s_key"`
	Model   string `json:"model" tfsdk:"model"`
	// Unit is card, or else slice or share.
	Unit string `json:"unit" tfsdk:"unit"`
	// Total is the sum of the next three. Blocked is a part of Free.
	Total     int64  `json:"total" tfsdk:"total"`
	Unhealthy int64  `json:"unhealthy" tfsdk:"unhealthy"`
	Used      *int64 `json:"used" tfsdk:"used"`
	Free      *int64 `json:"free" tfsdk:"free"`
	Blocked   *int64 `json:"blocked" tfsdk:"blocked"`
	// Unoffered is nil where the catalog offers no cards on the cluster.
	Unoffered *int64 `json:"unoffered" tfsdk:"unoffered"`
	// Waiting has a pod under each model that it selects.
	Waiting *int64 `json:"waiting" tfsdk:"waiting"`
	// Largest is the most that one pod could get now.
	Largest *int64 `json:"largest" tfsdk:"largest"`
}

// Title tells it from the other rows of its cluster.
func (r Row) Title() string {
	if r.Unit == fit.WholeCard {
		return cmp.Or(r.Model, r.K8sKey)
	}
	return cmp.Or(r.Model, r.K8sKey) + " (" + r.Unit + "s of " + r.K8sKey + ")"
}

// Counts is the figures of a Row that add up.
type Counts struct{ Total, Unhealthy, Used, Free, Blocked int64 }

func (c *Counts) add(more Counts) {
	c.Total = spec.Add(c.Total, more.Total)
	c.Unhealthy = spec.Add(c.Unhealthy, more.Unhealthy)
	c.Used = spec.Add(c.Used, more.Used)
	c.Free = spec.Add(c.Free, more.Free)
	c.Blocked = spec.Add(c.Blocked, more.Blocked)
}

// Amount is some cards, or some of a resource, under a name.
type Amount struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Count   int64  `json:"count"`
	// Unit is that of a Row. It is empty for what is no card.
	Unit string `json:"unit,omitempty"`
}

// Namespace is the whole cards that one's pods hold and that its waiting pods ask for, and then the same of slices and shares.
type Namespace struct {
	Cluster      string `json:"cluster"`
	Namespace    string `json:"namespace"`
	InUse        int64  `json:"in_use"`
	Waiting      int64  `json:"waiting"`
	PartsInUse   int64  `json:"parts_in_use"`
	PartsWaiting int64  `json:"parts_waiting"`
}

// Fleet is some clusters.
type Fleet struct {
	Rows []Row `json:"fleet"`
	// Blockers has the blocked cards by what blocks them, the most first.
	Blockers   []Amount    `json:"blockers"`
	Namespaces []Namespace `json:"namespaces"`
	// Others has the extended resources that are not taken for cards.
	Others []Amount `json:"other_resources"`
}

// New is a fleet of no clusters.
func New() Fleet { return Fleet{[]Row{}, []Amount{}, []Namespace{}, []Amount{}} }

// Add takes in more clusters.
func (f *Fleet) Add(more Fleet) {
	f.Rows = append(f.Rows, more.Rows...)
	f.Blockers = append(f.Blockers, more.Blockers...)
	f.Namespaces = append(f.Namespaces, more.Namespaces...)
	f.Others = append(f.Others, more.Others...)
	slices.SortStableFunc(f.Blockers, func(a, b Amount) int { return cmp.Compare(b.Count, a.Count) })
	slices.SortStableFunc(f.Namespaces, func(a, b Namespace) int { return cmp.Compare(b.InUse+b.Waiting, a.InUse+a.Waiting) })
}

// Cards adds up the whole cards of the clusters whose pods were read.
func (f *Fleet) Cards() (sum Counts) {
	for _, row := range f.Rows {
		if row.Unit == fit.WholeCard && row.Used != nil {
			sum.add(Counts{row.Total, row.Unhealthy, *row.Used, *row.Free, *row.Blocked})
		}
	}
	return sum
}

// IsFreeWhilePodsWait reports whether both hold, of any model.
func (f *Fleet) IsFreeWhilePodsWait() bool {
	return slices.ContainsFunc(f.Rows, func(row Row) bool { return row.Free != nil && *row.Free > 0 }) &&
		slices.ContainsFunc(f.Namespaces, func(namespace Namespace) bool { return namespace.Waiting+namespace.PartsWaiting > 0 })
}
