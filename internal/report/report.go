// Package report shows every offer of a catalog against the fleet, as text, JSON, Markdown or HTML.
package report

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/explain"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/finding"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Fit is the result of one check, as aiinfra_spec_fit and a report give it. A nil figure is one that is not known.
type Fit struct {
	Status               fit.Status `json:"status" tfsdk:"status"`
	MaxInstances         *int64     `json:"max_instances" tfsdk:"max_instances"`
	AvailableInstances   *int64     `json:"available_instances" tfsdk:"available_instances"`
	MaxInstancesScaled   *int64     `json:"max_instances_scaled" tfsdk:"max_instances_scaled"`
	StrandedAccelerators *int64     `json:"stranded_accelerators" tfsdk:"stranded_accelerators"`
	LimitedBy            *fit.Step  `json:"limited_by" tfsdk:"limited_by"`
	LimitingResource     *string    `json:"limiting_resource" tfsdk:"limiting_resource"`
	SuggestedCPU         *string    `json:"suggested_cpu" tfsdk:"suggested_cpu"`
	SuggestedMemory      *string    `json:"suggested_memory" tfsdk:"suggested_memory"`
	Reasons              []string   `json:"reasons" tfsdk:"reasons"`
}

// NewFit copies the figures, so that the result need not be kept.
func NewFit(result *fit.Result) Fit {
	f := Fit{Status: result.Status, LimitedBy: new(result.LimitedBy), Reasons: append([]string{}, explain.Reasons(result)...)}
	if result.Counted {
		f.MaxInstances, f.AvailableInstances, f.StrandedAccelerators = new(result.MaxInstances), new(result.AvailableInstances), new(result.StrandedCards)
	}
	if result.ScaledInstances < fit.Unbounded {
		f.MaxInstancesScaled = new(result.ScaledInstances)
	}
	if key := result.LimitingResource(); key != "" {
		f.LimitingResource = &key
	}
	if size, ok := suggest.Largest(result); ok {
		f.SuggestedCPU, f.SuggestedMemory = new(spec.Readable(spec.CPU, size.CPU)), new(spec.Readable(spec.Memory, size.Memory))
	}
	return f
}

// Row is one offer.
type Row struct {
	Spec    string `json:"spec" tfsdk:"spec"`
	Cluster string `json:"cluster" tfsdk:"cluster"`
	Enabled bool   `json:"enabled" tfsdk:"enabled"`
	Fit
	RunningPods *int64  `json:"running_pods" tfsdk:"running_pods"`
	Fix         *string `json:"fix" tfsdk:"fix"`

	// Unread is set where the cluster could not be read at all.
	Unread  bool      `json:"-" tfsdk:"-"`
	Size    string    `json:"-" tfsdk:"-"`
	Caveats []string  `json:"-" tfsdk:"-"`
	Packing []Packing `json:"-" tfsdk:"-"`
}

// Stranded is 0 where it is not known, and for a spec that cannot run, which keeps no card from other specs.
func (r Row) Stranded() int64 {
	if !r.Status.Passes() {
		return 0
	}
	return *cmp.Or(r.StrandedAccelerators, new(int64))
}

// NeedsAttention is false only for an offer that fits and strands nothing.
func (r Row) NeedsAttention() bool { return r.Status != fit.Fits || r.Stranded() > 0 }

// Report is all the offers of a catalog.
type Report struct {
	// Rows has the worst first.
	Rows []Row
	// Specs is by kind of card, the smallest first, and Clusters is by name.
	Specs, Clusters []string
}

// New checks every offer. One on a cluster that cannot be read is unverified, and says why.
func New(ctx context.Context, client *backend.Client, contents catalog.Contents) *Report {
	r := &Report{Rows: append([]Row{}, backend.Survey(ctx, client, contents, newRow)...)}
	for _, row := range r.Rows {
		r.Clusters = append(r.Clusters, row.Cluster)
	}
	r.Clusters = slices.Compact(r.Clusters)
	card := func(s spec.Spec) string { return cmp.Or(s.Accelerator, &spec.Metric{}).Name }
	for _, s := range slices.SortedFunc(maps.Values(contents.Specs), func(a, b spec.Spec) int { return cmp.Or(cmp.Compare(card(a), card(b)), spec.CompareSize(a, b)) }) {
		r.Specs = append(r.Specs, s.Name)
	}
	slices.SortStableFunc(r.Rows, func(a, b Row) int { return cmp.Or(b.Status.Compare(a.Status), cmp.Compare(b.Stranded(), a.Stranded())) })
	return r
}

func newRow(surveyed backend.Surveyed) Row {
	s := surveyed.Offer.Effective()
	row := Row{Spec: surveyed.Spec, Cluster: surveyed.Cluster, Enabled: s.IsEnabled(), RunningPods: surveyed.RunningPods, Size: describeSize(s)}
	if surveyed.Err != nil {
		row.Status, row.Unread, row.Reasons = fit.Unverified, true, []string{finding.Sentence(surveyed.Err)}
		row.Fix = new("Make the cluster readable: nothing was checked.")
		return row
	}
	row.Fit, row.Packing = NewFit(surveyed.Result), packingOf(surveyed.Result)
	row.Caveats = explain.Caveats(surveyed.Result)
	if fix := explain.Fix(surveyed.Result, row.Reasons); fix != "" {
		row.Fix = &fix
	}
	return row
}

func describeSize(s spec.Spec) string {
	var parts []string
	requests := s.Requests()
	if s.Accelerator != nil {
		parts = append(parts, fmt.Sprintf("%d × %s", s.Cards(), cmp.Or(s.Accelerator.Model, s.Accelerator.Name)))
	}
	if requests[spec.CPU] > 0 {
		parts = append(parts, wording.Exactly(spec.CPU, requests[spec.CPU])+" CPU")
	}
	if requests[spec.Memory] > 0 {
		parts = append(parts, spec.Readable(spec.Memory, requests[spec.Memory]))
	}
	return strings.Join(parts, ", ")
}

// Stranded sums, over the clusters, the most cards that any one enabled spec leaves idle. Specs compete for the same cards, so theirs do not add up.
func (r *Report) Stranded() (cards int64) {
	worst := map[string]int64{}
	for _, row := range r.Rows {
		if row.Enabled {
			worst[row.Cluster] = max(worst[row.Cluster], row.Stranded())
		}
	}
	for _, stranded := range worst {
		cards += stranded
	}
	return cards
}

// Tally is the number of offers that have one status.
type Tally struct {
	Status fit.Status
	Offers int
}

// Tallies has the worst first, and only the statuses that occur.
func (r *Report) Tallies() (tallies []Tally) {
	for i, row := range r.Rows {
		if i == 0 || row.Status != r.Rows[i-1].Status {
			tallies = append(tallies, Tally{Status: row.Status})
		}
		tallies[len(tallies)-1].Offers++
	}
	return tallies
}

func (r *Report) headline() string {
	parts := make([]string, 0, 5)
	for _, tally := range r.Tallies() {
		parts = append(parts, fmt.Sprintf("%d %s", tally.Offers, tally.Status))
	}
	text := fmt.Sprintf("%s on %s: %s.", wording.Counted(len(r.Rows), "offer"), wording.Counted(len(r.Clusters), "cluster"), cmp.Or(strings.Join(parts, ", "), "nothing was checked"))
	if stranded := r.Stranded(); stranded > 0 {
		text += fmt.Sprintf(" Up to %s stranded.", wording.Counted(stranded, "card"))
	}
	return text
}

// Failing lists the enabled offers that have one of the statuses. With any status given, a cluster that could not be read fails too.
func (r *Report) Failing(statuses []fit.Status) []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool {
		return !row.Enabled || !slices.Contains(statuses, row.Status) && (!row.Unread || len(statuses) == 0)
	})
}

// JSON has the rows as aiinfra_catalog_report does.
func (r *Report) JSON() string {
	text, _ := json.MarshalIndent(struct {
		Stranded int64 `json:"stranded_accelerators"`
		Rows     []Row `json:"rows"`
	}{r.Stranded(), r.Rows}, "", "  ")
	return string(text) + "\n"
}

// figure is a dash for what is not known.
func figure(count *int64) string {
	if count == nil {
		return "-"
	}
	return strconv.FormatInt(*count, 10)
}

func (r Row) statusLabel() string {
	if !r.Enabled {
		return string(r.Status) + " (disabled)"
	}
	return string(r.Status)
}

func (r Row) strandedFigure() string {
	if !r.Status.Passes() {
		return figure(nil)
	}
	return figure(r.StrandedAccelerators)
}
