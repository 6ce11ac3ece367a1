package report

import (
	"embed"
	"html/template"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

//go:embed page.html page.css page.js
var assets embed.FS

var page = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"figure": figure, "counted": wording.Counted[int], "counted64": wording.Counted[int64], "label": label,
	"asset": func(name string) (template.HTML, error) {
		content, err := assets.ReadFile(name)
		tag := map[string]string{".css": "style", ".js": "script"}[path.Ext(name)]
		return template.HTML("<" + tag + ">" + string(content) + "</" + tag + ">"), err
	},
}).ParseFS(assets, "page.html"))

func label(status fit.Status) string {
	return map[fit.Status]string{
		fit.Fits: "Fits", fit.Declared: "Declared", fit.Unverified: "Unverified", fit.Degraded: "Degraded", fit.NoFit: "No fit", disabled: "Disabled",
	}[status]
}

// cell is a row on the page.
type cell struct{ *Row }

// HeldBack names the step that lets fewer pods through than the nodes hold. It may be empty.
func (c cell) HeldBack() string {
	if !c.Status.Passes() || c.LimitedBy == nil || *c.LimitedBy == fit.StepNodes {
		return ""
	}
	return advice.DescribeStep(*c.LimitedBy)
}

const mostKinds = 3

// Kinds is the packings that are shown. A node that holds none of the pods makes no picture.
func (c cell) Kinds() []Packing {
	shown := slices.IndexFunc(c.Packing, func(p Packing) bool { return p.Pods == 0 })
	if shown < 0 {
		shown = len(c.Packing)
	}
	return c.Packing[:min(shown, mostKinds)]
}

// MoreKinds is the number of those that are not.
func (c cell) MoreKinds() int { return len(c.Packing) - len(c.Kinds()) }

// MoreStranded is the cards that are stranded on all their nodes.
func (c cell) MoreStranded() (cards int64) {
	for _, packing := range c.Packing[len(c.Kinds()):] {
		cards += packing.Stranded * int64(packing.Nodes)
	}
	return cards
}

// Segments is how many cards the bar tells apart. More than 32 would blur.
func (p Packing) Segments() int64 { return map[bool]int64{true: p.Cards, false: 1}[p.Cards <= 32] }

// CardsPercent is the part of the cards that serve pods.
func (p Packing) CardsPercent() string {
	return strconv.FormatFloat(100*float64(p.Used)/float64(max(p.Cards, 1)), 'f', 1, 64)
}

type gridRow struct {
	Spec, DisplayName, Size string
	// Cells has one for each cluster, with no Row where the spec is not offered.
	Cells []cell
}

// HTML is one page that needs no network.
func (r *Report) HTML() string {
	view := struct {
		*Report
		Origins      table
		Lead, Tables []table
		Grid         []gridRow
		Details      []cell
		HasFigures   bool
	}{Report: r, Lead: r.lead(), Origins: r.sources(), Tables: r.fleetTables()}
	cells := map[spec.OfferID]cell{}
	for i, row := range r.Rows {
		view.Details = append(view.Details, cell{&r.Rows[i]})
		view.HasFigures = view.HasFigures || !row.Unread
		cells[spec.OfferID{Cluster: row.Cluster, Spec: row.Spec}] = view.Details[i]
	}
	for _, s := range r.Specs {
		line := gridRow{Spec: s.Name, DisplayName: s.DisplayName, Size: describeSize(s)}
		for _, cluster := range r.Clusters {
			line.Cells = append(line.Cells, cells[spec.OfferID{Cluster: cluster, Spec: s.Name}])
		}
		view.Grid = append(view.Grid, line)
	}
	var text strings.Builder
	if err := page.Execute(&text, view); err != nil {
		panic(err) // The template is embedded, and its input typed.
	}
	return text.String()
}
