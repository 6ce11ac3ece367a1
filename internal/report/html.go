package report

import (
	"embed"
	"html/template"
	"path"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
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
	return map[fit.Status]string{fit.Fits: "Fits", fit.Declared: "Declared", fit.Unverified: "Unverified", fit.Degraded: "Degraded", fit.NoFit: "No fit"}[status]
}

// cell is a row with the number that links the grid to its details.
type cell struct {
	*Row
	Number int
}

const mostKinds = 3

// Kinds is the packings that are shown.
func (c cell) Kinds() []Packing { return c.Packing[:min(len(c.Packing), mostKinds)] }

// MoreKinds is the number of those that are not.
func (c cell) MoreKinds() int { return len(c.Packing) - len(c.Kinds()) }

// Segments is how many cards the bar tells apart. More than 32 would blur.
func (p Packing) Segments() int64 { return map[bool]int64{true: p.Cards, false: 1}[p.Cards <= 32] }

// CardsPercent is the part of the cards that serve pods.
func (p Packing) CardsPercent() string {
	return strconv.FormatFloat(100*float64(p.Used)/float64(max(p.Cards, 1)), 'f', 1, 64)
}

type gridRow struct {
	Spec, Size string
	// Cells has one for each cluster, with no Row where the spec is not offered.
	Cells []cell
}

// HTML is one page that needs no network.
func (r *Report) HTML() string {
	view := struct {
		*Report
		Grid    []gridRow
		Details []cell
	}{Report: r}
	cells := map[spec.OfferID]cell{}
	for i := range r.Rows {
		view.Details = append(view.Details, cell{&r.Rows[i], i})
		cells[spec.OfferID{Cluster: r.Rows[i].Cluster, Spec: r.Rows[i].Spec}] = view.Details[i]
	}
	for _, name := range r.Specs {
		line := gridRow{Spec: name}
		for _, cluster := range r.Clusters {
			found := cells[spec.OfferID{Cluster: cluster, Spec: name}]
			if line.Cells = append(line.Cells, found); found.Row != nil && line.Size == "" {
				line.Size = found.Size
			}
		}
		view.Grid = append(view.Grid, line)
	}
	var text strings.Builder
	if err := page.Execute(&text, view); err != nil {
		panic(err) // The template is embedded, and its input typed.
	}
	return text.String()
}
