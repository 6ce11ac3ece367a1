package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report/fleet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// MaxBaseline is the most bytes that an earlier report can have.
const MaxBaseline = 64 << 20

// Change is one thing that differs from the baseline.
type Change struct {
	Cluster string `json:"cluster"`
	// Subject is a spec, or a model of card.
	Subject string `json:"subject"`
	Text    string `json:"text"`
	IsWorse bool   `json:"worse"`
}

func (c Change) String() string { return c.Subject + " on " + c.Cluster + ": " + c.Text }

// ParseBaseline reads the JSON of a report, of this release or the last.
func ParseBaseline(text []byte) (*Report, error) {
	var baseline Report
	err := textfile.UnmarshalJSON(text, &baseline)
	if err == nil && baseline.Rows == nil {
		err = errors.New("it has no rows")
	}
	if err != nil {
		return nil, fmt.Errorf("the baseline cannot be used: %w. Save it with `report --format json`", err)
	}
	return &baseline, nil
}

// compareWith lists what changed, the worse first, and marks the offers that have shrunk.
func (r *Report) compareWith(baseline *Report) {
	r.Changes = []Change{}
	before := map[spec.OfferID]Row{}
	for _, row := range baseline.Rows {
		before[spec.OfferID{Cluster: row.Cluster, Spec: row.Spec}] = row
	}
	for i := range r.Rows {
		row := &r.Rows[i]
		id := spec.OfferID{Cluster: row.Cluster, Spec: row.Spec}
		if earlier, existed := before[id]; existed {
			r.compareOffer(earlier, row)
		} else {
			r.Changes = append(r.Changes, Change{row.Cluster, row.Spec, "new, " + string(row.Standing()), row.NeedsAttention()})
		}
		delete(before, id)
	}
	for _, id := range slices.SortedFunc(maps.Keys(before), spec.OfferID.Compare) {
		r.Changes = append(r.Changes, Change{id.Cluster, id.Spec, "no longer offered", false})
	}
	r.compareFleet(baseline)
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return strings.Compare(strconv.FormatBool(b.IsWorse), strconv.FormatBool(a.IsWorse))
	})
}

func (r *Report) compareOffer(earlier Row, row *Row) {
	var parts []string
	differs := func(what, was, is string) {
		if was != is {
			parts = append(parts, strings.TrimSpace(what+" "+was+" to "+is))
		}
	}
	differs("", string(earlier.Standing()), string(row.Standing()))
	differs("max_instances", figure(earlier.MaxInstances), figure(row.MaxInstances))
	differs("stranded cards", fmt.Sprint(earlier.Stranded()), fmt.Sprint(row.Stranded()))
	if was, is := earlier.MaxInstances, row.MaxInstances; was != nil && is != nil && fit.HasShrunk(*was, *is) {
		row.Shrunk = true
		parts = append(parts, "shrunk")
	}
	if parts != nil {
		isWorse := row.Shrunk || row.Status.Compare(earlier.Status) > 0 || row.Stranded() > earlier.Stranded()
		r.Changes = append(r.Changes, Change{row.Cluster, row.Spec, strings.Join(parts, ", "), isWorse && row.Enabled})
	}
}

// compareFleet leaves out what is in use, which changes all day. A report of 0.2.0 has no fleet to compare with.
func (r *Report) compareFleet(baseline *Report) {
	if baseline.Fleet.Rows == nil {
		return
	}
	pairs := map[[2]string]*[2]fleet.Counts{}
	for side, rows := range [][]fleet.Row{baseline.Fleet.Rows, r.Fleet.Rows} {
		for _, row := range rows {
			key := [2]string{row.Cluster, cmp.Or(row.Model, row.K8sKey)}
			pairs[key] = cmp.Or(pairs[key], &[2]fleet.Counts{})
			pairs[key][side].Add(row.Counts)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(pairs), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if was, is := pairs[key][0], pairs[key][1]; was.Total != is.Total || was.Unhealthy != is.Unhealthy {
			text := fmt.Sprintf("total %d to %d, unhealthy %d to %d", was.Total, is.Total, was.Unhealthy, is.Unhealthy)
			r.Changes = append(r.Changes, Change{key[0], key[1], text, is.Total-is.Unhealthy < was.Total-was.Unhealthy})
			if fit.HasShrunk(was.Total-was.Unhealthy, is.Total-is.Unhealthy) && !slices.Contains(r.Clusters, key[0]) {
				r.shrunkModels++
			}
		}
	}
}
