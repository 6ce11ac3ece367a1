package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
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

// compareWith lists what changed, and marks the offers that have shrunk. The worse come first, and of those the causes: cards and nodes.
func (r *Report) compareWith(baseline *Report) {
	r.Changes = []Change{}
	r.compareClusters(baseline)
	before := map[spec.OfferID]Row{}
	for _, row := range baseline.Rows {
		before[spec.OfferID{Cluster: row.Cluster, Spec: row.Spec}] = row
	}
	for i := range r.Rows {
		row := &r.Rows[i]
		id := spec.OfferID{Cluster: row.Cluster, Spec: row.Spec}
		if earlier, existed := before[id]; !existed {
			text := "It is new, and its status is " + string(row.Standing()) + "."
			r.Changes = append(r.Changes, Change{row.Cluster, row.Spec, text, row.NeedsAttention()})
		} else if !row.Unread {
			r.compareOffer(earlier, row)
		}
		delete(before, id)
	}
	for _, id := range slices.SortedFunc(maps.Keys(before), spec.OfferID.Compare) {
		r.Changes = append(r.Changes, Change{id.Cluster, id.Spec, "It is no longer offered.", false})
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return cmp.Compare(*oneIf(b.IsWorse), *oneIf(a.IsWorse)) })
}

func (r *Report) compareOffer(earlier Row, row *Row) {
	var sentences []string
	differs := func(format, is, was string) {
		if was != is {
			sentences = append(sentences, fmt.Sprintf(format, is, was))
		}
	}
	differs("Its status is %s, and was %s.", string(row.Standing()), string(earlier.Standing()))
	differs("It fits %s times, and fitted %s.", figure(row.MaxInstances), figure(earlier.MaxInstances))
	differs("It strands %s, and stranded %s.", fmt.Sprint(row.Stranded()), fmt.Sprint(earlier.Stranded()))
	if was, is := earlier.MaxInstances, row.MaxInstances; was != nil && is != nil && fit.HasShrunk(*was, *is) {
		row.Shrunk = true
		sentences = append(sentences, "It has shrunk by more than a tenth.")
	}
	if sentences != nil {
		isWorse := row.Shrunk || row.Status.Compare(earlier.Status) > 0 || row.Stranded() > earlier.Stranded()
		r.Changes = append(r.Changes, Change{row.Cluster, row.Spec, strings.Join(sentences, " "), isWorse && row.Enabled})
	}
}

// compareClusters takes two reports of one cluster each for the same one, since a dump goes by the name of its file.
func (r *Report) compareClusters(baseline *Report) {
	isRenamed := len(r.Sources) == 1 && len(baseline.Sources) == 1 && r.Clusters == nil
	for _, was := range baseline.Sources {
		i := slices.IndexFunc(r.Sources, func(is Source) bool { return is.Cluster == was.Cluster || isRenamed })
		switch {
		case !was.wasRead():
		case i < 0 || !r.Sources[i].wasRead():
			r.uncompared++
			r.Changes = append(r.Changes, Change{was.Cluster, "all of it", "It was not read this time, so nothing was compared.", false})
		default:
			is := r.Sources[i]
			r.compareModels(is.Cluster, baseline.healthyCards(was.Cluster), r.healthyCards(is.Cluster))
			if was.HealthyNodes != nil {
				r.compareHealthy(is.Cluster, "nodes", *was.HealthyNodes, *is.HealthyNodes)
			}
		}
	}
}

// healthyCards is by model. It takes no account of what is in use, which changes all day.
func (r *Report) healthyCards(cluster string) spec.Amounts {
	healthy := spec.Amounts{}
	for _, row := range r.Fleet.Rows {
		if row.Cluster == cluster {
			healthy[row.Title()] += row.Total - row.Unhealthy
		}
	}
	return healthy
}

func (r *Report) compareModels(cluster string, was, is spec.Amounts) {
	for _, model := range was.Plus(is).Keys() {
		r.compareHealthy(cluster, model, was[model], is[model])
		if fit.HasShrunk(was[model], is[model]) && !slices.Contains(r.Clusters, cluster) {
			r.shrunkModels++
		}
	}
}

func (r *Report) compareHealthy(cluster, subject string, was, is int64) {
	if is < was {
		text := fmt.Sprintf("%d of the %d that were healthy %s lost or unhealthy.", was-is, was, wording.Agree(was-is, "is", "are"))
		r.Changes = append(r.Changes, Change{cluster, subject, text, true})
	} else if is > was {
		r.Changes = append(r.Changes, Change{cluster, subject, fmt.Sprintf("The healthy ones have grown from %d to %d.", was, is), false})
	}
}
