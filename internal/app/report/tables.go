package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// table is a part of the report that the text, the Markdown and the page all show.
type table struct {
	ID, Title string

	Header []string
	// Texts is the number of columns that hold text. Those after them hold figures.
	Texts int
	Rows  [][]string
	// Links has, for each row of the lead, the ID of its offer on the page, or nothing.
	Links []string
}

// fleetTables leaves out those that have no rows.
func (r *Report) fleetTables() []table {
	number := func(count int64) string { return figure(&count) }
	cards := table{
		Title:  "Cards by model",
		Header: []string{"Cluster", "Model", "Total", "Unhealthy", "Used", "Free", "Blocked", "Unoffered", "Waiting", "Largest"},
		Texts:  2,
	}
	for _, row := range r.Fleet.Rows {
		cards.Rows = append(cards.Rows, []string{
			row.Cluster,
			row.Title(),

			number(row.Total),
			number(row.Unhealthy),
			figure(row.Used),
			figure(row.Free),
			figure(row.Blocked),
			figure(row.Unoffered),
			figure(row.Waiting),
			figure(row.Largest),
		})
	}
	blockers := table{Title: "What blocks cards", Header: []string{"Cluster", "Cause", "Blocked"}, Texts: 2}
	for _, blocker := range r.Blockers {
		if blocker.Unit != fit.WholeCard {
			blocker.Name += " (" + blocker.Unit + "s)"
		}
		blockers.Rows = append(blockers.Rows, []string{blocker.Cluster, blocker.Name, number(blocker.Count)})
	}
	namespaces := table{Title: "Cards by namespace", Header: []string{"Cluster", "Namespace", "In use", "Waiting"}, Texts: 2}
	for _, namespace := range r.Namespaces {
		if namespace.InUse+namespace.Waiting > 0 {
			namespaces.add("", namespace.Cluster, namespace.Namespace, number(namespace.InUse), number(namespace.Waiting))
		}
		if namespace.PartsInUse+namespace.PartsWaiting > 0 {
			title := namespace.Namespace + " (slices and shares)"
			namespaces.add("", namespace.Cluster, title, number(namespace.PartsInUse), number(namespace.PartsWaiting))
		}
	}
	others := table{
		Title:  "Other resources (name a card's with --card-key or card_keys)",
		Header: []string{"Cluster", "Key", "Total"},
		Texts:  2,
	}
	for _, other := range r.Others {
		others.Rows = append(others.Rows, []string{other.Cluster, other.Name, number(other.Count)})
	}
	demand := table{Title: "How the offers serve the cluster's pods", Header: []string{"Cluster", "Covered", "Padding"}, Texts: 1}
	for _, cluster := range slices.Sorted(maps.Keys(r.Demand)) {
		if coverage := r.Demand[cluster]; coverage.Covered != nil {
			demand.Rows = append(demand.Rows, []string{cluster, percent(coverage.Covered), percent(coverage.Padding)})
		}
	}
	return withRows(cards, blockers, namespaces, others, demand)
}

func percent(part *float64) string {
	if part == nil {
		return figure(nil)
	}
	return fmt.Sprintf("%.1f%%", math.Floor(*part*1000+1e-6)/10)
}

func (r *Report) sources() table {
	t := table{Title: "Sources", Header: []string{"Cluster", "Source", "Notes"}, Texts: 3}
	for _, source := range r.Sources {
		notes := slices.DeleteFunc(slices.Clone(source.Notes), func(note string) bool {
			return source.TakenAt != nil && strings.Contains(note, source.TakenAt.Format(time.RFC3339))
		})
		t.Rows = append(t.Rows, []string{source.Cluster, source.String(), strings.Join(notes, " ")})
	}
	return t
}

// shortened keeps the first rows, and gives the sentence that says so. That may be empty.
func (t table) shortened(most int) (table, string) {
	rest := len(t.Rows) - most
	if rest <= 0 {
		return t, ""
	}
	t.Rows = t.Rows[:most]
	return t, fmt.Sprintf("Not shown: %s. The JSON and HTML reports have them all.", wording.Counted(rest, "more row"))
}
