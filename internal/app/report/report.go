// Package report shows a fleet as it is used, and every offer of a catalog against it, as text, JSON, Markdown, HTML or gauges.
package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/pending"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report/fleet"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// Report is a fleet, and all the offers of a catalog.
type Report struct {
	// Changes is nil where there is no baseline.
	Changes []Change `json:"changes"`
	Sources []Source `json:"sources"`
	fleet.Fleet
	// Causes is empty unless cards are free on a cluster where pods wait for cards.
	Causes []Cause `json:"causes"`

	// Demand is how well each cluster's offers serve its pods.
	Demand map[string]suggest.Coverage `json:"demand"`
	// Stranded is the whole cards left idle if each empty node fills up with the enabled spec that strands most of it.
	Stranded int64 `json:"stranded_accelerators"`
	// Rows has the worst first, and the disabled last.
	Rows []Row `json:"rows"`
	// Specs is by kind of card, the smallest first. Clusters has those with offers, by name.
	Specs    []spec.Spec `json:"-"`
	Clusters []string    `json:"-"`

	// shrunkModels counts those that have lost more than a tenth of their healthy cards since the baseline, on a cluster with no offers.
	shrunkModels int
	// uncompared counts the baseline's clusters that were not read this time.
	uncompared int
}

// Options are what a report takes beside its catalog.
type Options struct {
	// Baseline may be nil.
	Baseline *Report
	// HowToAddSource replaces the advice for a cluster that has none. It is a format for the cluster's name.
	HowToAddSource string
}

// New checks every offer, and counts every cluster. An offer on a cluster that cannot be read is unverified, and says why.
func New(ctx context.Context, client *session.Client, contents store.Contents, options Options) *Report {
	r := &Report{Rows: []Row{}, Sources: []Source{}, Causes: []Cause{}, Fleet: fleet.New(), Demand: map[string]suggest.Coverage{}}
	for _, id := range contents.OfferIDs() {
		r.Clusters = append(r.Clusters, id.Cluster)
	}
	r.Clusters = slices.Compact(r.Clusters)
	names := slices.Compact(slices.Sorted(slices.Values(append(client.ClusterNames(ctx), r.Clusters...))))
	parts := make([]*Report, len(names))
	var clusters sync.WaitGroup
	for i, name := range names {
		clusters.Go(func() { parts[i] = newPart(ctx, client, contents, name, options) })
	}
	clusters.Wait()
	for _, part := range parts {
		r.Rows = append(r.Rows, part.Rows...)
		r.Sources = append(r.Sources, part.Sources...)
		r.Causes = append(r.Causes, part.Causes...)
		r.Stranded += part.Stranded

		r.Add(part.Fleet)
		maps.Copy(r.Demand, part.Demand)
	}
	card := func(s spec.Spec) string { return cmp.Or(s.Accelerator, &spec.Metric{}).Name }
	r.Specs = slices.SortedFunc(maps.Values(contents.Specs), func(a, b spec.Spec) int {
		return cmp.Or(cmp.Compare(card(a), card(b)), spec.CompareSize(a, b))
	})
	slices.SortStableFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.Status.Compare(a.Status), cmp.Compare(b.Stranded(), a.Stranded()))
	})
	if options.Baseline != nil {
		r.compareWith(options.Baseline)
	}
	return r
}

// newPart is the report of one cluster.
func newPart(ctx context.Context, client *session.Client, contents store.Contents, name string, options Options) *Report {
	part, source := &Report{}, Source{Cluster: name, Kind: Unreadable}
	cluster, err := client.Cluster(ctx, name)
	fix := "Make the cluster readable: nothing was checked."
	if _, hasNone := errors.AsType[session.NotConfiguredError](err); hasNone {
		source.Kind, fix = NoSource, "Give the cluster a source: nothing was checked."
		if options.HowToAddSource != "" {
			err = fmt.Errorf(options.HowToAddSource, name)
		}
	}
	var offers fleet.Offers
	var served []suggest.Shape
	client.Survey(ctx, contents, name, func(surveyed session.Surveyed) {
		surveyed.Err = cmp.Or(err, surveyed.Err)
		row := newRow(surveyed, fix)
		part.Rows = append(part.Rows, row)
		if row.Enabled && !row.Unread {
			offers.Add(surveyed.Result)
		}
		if row.Enabled && !row.Unread && row.Status.Passes() {
			served = append(served, suggest.ShapeOf(surveyed.Result.Demand))
		}
	})
	if err != nil {
		source.Notes = []string{diagnostic.Sentence(err)}
		part.Sources = []Source{source}
		return part
	}
	var cardKeys []string
	for _, metric := range contents.Metrics {
		cardKeys = append(cardKeys, metric.K8sKey)
	}
	for _, shape := range served {
		cardKeys = append(cardKeys, shape.Key)
	}
	cardKeys = slices.Compact(slices.Sorted(slices.Values(cardKeys)))
	origin := client.OriginOf(ctx, name)
	var pods []*inventory.Pod
	if origin.Objects != nil {
		pods = slices.Collect(origin.Objects.Pods.All())
	}
	part.Sources = []Source{sourceOf(cluster, origin)}
	part.Stranded = offers.Stranded()
	part.Fleet = fleet.Count(cluster, &offers, cardKeys, pods)
	if part.Rows != nil && cluster.UnreadPods == nil {
		part.Demand = map[string]suggest.Coverage{name: suggest.Cover(cluster, served, suggest.DemandOf(cluster, origin.Waiting, cardKeys))}
	}
	if part.IsFreeWhilePodsWait() {
		offered := check.OffersOf(contents, name).Demands
		explainer := &pending.Explainer{Client: client, Cluster: name, Kinds: origin.Objects.Registry, Offered: offered}
		part.Causes = causesOn(ctx, explainer, askingForDevices(origin.Waiting))
	}
	return part
}

// askingForDevices has the namespace/name of each pod that asks for an extended resource.
func askingForDevices(pods []*fit.RunningPod) sets.Set[string] {
	names := sets.New[string]()
	for _, pod := range pods {
		if slices.ContainsFunc(pod.Amounts().Positive().Keys(), spec.IsExtended) {
			names.Insert(pod.Title())
		}
	}
	return names
}

// Tally is the number of offers that have one status.
type Tally struct {
	Status fit.Status
	Offers int
}

// Tallies has the worst first, and only the statuses that occur.
func (r *Report) Tallies() (tallies []Tally) {
	for i, row := range r.Rows {
		if i == 0 || row.Standing() != r.Rows[i-1].Standing() {
			tallies = append(tallies, Tally{Status: row.Standing()})
		}
		tallies[len(tallies)-1].Offers++
	}
	return tallies
}

// fleetHeadline is empty where no whole card was seen.
func (r *Report) fleetHeadline() string {
	cards := r.Cards()
	if cards.Total == 0 {
		return ""
	}
	all, verb := wording.Counted(cards.Total, "card"), wording.Agree(cards.Blocked, "is", "are")
	uses := fmt.Sprintf("%d in use, %d unhealthy, %d free", cards.Used, cards.Unhealthy, cards.Free)
	return fmt.Sprintf("%s: %s. Of the free, %d %s blocked.", all, uses, cards.Blocked, verb)
}

func (r *Report) headline() string {
	if len(r.Rows) == 0 {
		return "The catalog has no offers, so none was checked."
	}
	var parts []string
	for _, tally := range r.Tallies() {
		parts = append(parts, fmt.Sprintf("%d %s", tally.Offers, tally.Status))
	}
	text := fmt.Sprintf(
		"%s on %s: %s.",
		wording.Counted(len(r.Rows), "offer"),
		wording.Counted(len(r.Clusters), "cluster"),
		strings.Join(parts, ", "),
	)
	if r.Stranded > 0 {
		text += fmt.Sprintf(" On empty nodes, the most wasteful specs would strand %s.", wording.Counted(r.Stranded, "card"))
	}
	return text
}

// Failing lists the enabled offers that have one of the statuses. With any status given, a cluster that could not be read fails too.
func (r *Report) Failing(statuses []fit.Status) []Row {
	has := func(status fit.Status) bool { return slices.Contains(statuses, status) }
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool {
		fails := has(row.Status) || row.Unread && len(statuses) > 0 || row.Stranded() > 0 && has(session.Stranded) ||
			row.Shrunk && has(session.Shrunk)
		return !row.Enabled || !fails
	})
}

// Failures counts all that has one of the statuses, as "2 offers and 1 model of card". It is empty where nothing has.
func (r *Report) Failures(statuses []fit.Status) string {
	var counts []string
	if offers := len(r.Failing(statuses)); offers > 0 {
		counts = append(counts, wording.Counted(offers, "offer"))
	}
	if r.shrunkModels > 0 && slices.Contains(statuses, session.Shrunk) {
		counts = append(counts, wording.Counted(r.shrunkModels, "card model"))
	}
	if r.uncompared > 0 && slices.Contains(statuses, session.Shrunk) {
		counts = append(counts, wording.Counted(r.uncompared, "unread cluster"))
	}
	return wording.Listed(counts)
}

// JSON has the rows and the fleet as aiinfra_catalog_report does. It serves as a later report's baseline.
func (r *Report) JSON() string {
	text, _ := json.MarshalIndent(r, "", "  ")
	return string(text) + "\n"
}
