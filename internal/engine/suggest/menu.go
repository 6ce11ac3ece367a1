package suggest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Menu is a catalog that was chosen for a demand.
type Menu struct {
	Catalog
	Coverage
}

// family is the specs of one metric, or of none, with the largest that its nodes hold.
type family struct {
	template spec.Spec
	rooms    []Shape
}

// Metrics has one for each kind of card, and one for any model of each key that has several.
func Metrics(c *fit.Cluster) (metrics []spec.Metric) {
	for _, f := range familiesOf(c.AsNew()) {
		if f.template.Accelerator != nil {
			metrics = append(metrics, *f.template.Accelerator)
		}
	}
	return metrics
}

func familiesOf(c *fit.Cluster) []family {
	families := []family{newFamily(c, spec.Spec{Name: "cpu"})}
	taken := map[string]bool{"cpu": true}
	cards := c.Cards()
	for i, card := range cards {
		families = append(families, newFamily(c, templateOf(card, taken)))
		isLast := i+1 == len(cards) || cards[i+1].Key != card.Key
		if isLast && i > 0 && cards[i-1].Key == card.Key && cards[i-1].Model != "" && card.SelectorKey == "" {
			card.Model, card.ModelLabel = "", ""
			families = append(families, newFamily(c, templateOf(card, taken)))
		}
	}
	return families
}

// newFamily takes the nodes that a spec with the fewest tolerations can use.
func newFamily(c *fit.Cluster, template spec.Spec) family {
	template.CPU, template.Memory = "1m", "1Mi"
	nodes := c.Where(c.IsChosen)
	if template.Accelerator != nil {
		nodes = nodesWithCards(c, template.Demand())
	}
	if len(nodes) == 0 {
		return family{template: template}
	}
	template.Tolerations = leastTolerations(c, nodes)
	f, r := family{template: template}, c.Check(template.Demand(), 1)
	for _, node := range c.Where(c.IsChosen) {
		if r.CountsOn(node)[fit.ScaledAtMost] == 0 {
			continue
		}
		room := ShapeOf(r.Demand)
		room.CPU = (c.Supply(spec.CPU)[node].Room - r.Pod.Overhead(spec.CPU)) / 1000 * 1000
		room.Memory = (c.Supply(spec.Memory)[node].Room - r.Pod.Overhead(spec.Memory)) / spec.Gi * spec.Gi
		for _, card := range c.CardsOn(node) {
			if card.Key == room.Key {
				room.Cards = min(
					card.Supply.Room,
					cmp.Or(card.MaxPerPod, card.Supply.Room),
					cmp.Or(card.Physical*max(card.Whole, 1), card.Supply.Room),
				)
			}
		}
		if !slices.ContainsFunc(f.rooms, func(other Shape) bool { return other.holds(room) }) {
			f.rooms = append(slices.DeleteFunc(f.rooms, room.holds), room)
		}
	}
	return f
}

// wholeUp is the smallest shape in whole cores and Gi that holds one.
func wholeUp(s Shape) Shape {
	s.CPU = max((s.CPU+999)/1000, 1) * 1000
	s.Memory = max((s.Memory+spec.Gi-1)/spec.Gi, 1) * spec.Gi
	return s
}

// Choose gives at most so many specs that each fit some node. It first covers as many pods as it can, and then has the least padding.
func Choose(c *fit.Cluster, needs []Need, most int) Menu {
	c = c.AsNew()
	families, t := familiesOf(c), totalsOf(c, nil)
	var rooms []Shape
	for _, f := range families {
		isNamed := func(need Need) bool { return len(f.rooms) > 0 && need.Model != "" && need.Model == f.rooms[0].Model }
		hasWider := func(other family) bool {
			return len(other.rooms) > 0 && len(f.rooms) > 0 && other.rooms[0].Key == f.rooms[0].Key && other.rooms[0].Model == "" &&
				f.rooms[0].Model != ""
		}
		if slices.ContainsFunc(needs, isNamed) || !slices.ContainsFunc(families, hasWider) {
			rooms = append(rooms, f.rooms...)
		}
	}
	// Of two specs that serve alike, the first is taken, and that is to be the one for any model.
	slices.SortStableFunc(rooms, func(a, b Shape) int { return cmp.Compare(a.Model, b.Model) })
	chosen := tighten(t, newChooser(t, rooms, needs).choose(most), needs)
	var menu Menu
	for _, f := range families {
		for _, shape := range chosen {
			if len(f.rooms) > 0 && f.rooms[0].Key == shape.Key && f.rooms[0].Model == shape.Model {
				menu.add(c, f.template, shape)
			}
		}
		if f.template.Accelerator != nil {
			menu.Metrics = append(menu.Metrics, *f.template.Accelerator)
		}
	}
	var kept []Shape
	for _, s := range menu.Specs {
		kept = append(kept, ShapeOf(s.Demand()))
	}
	var tooLarge, leftOut int64
	menu.Coverage = t.cover(kept, needs, func(taken int, need Need) {
		if taken < 0 && slices.ContainsFunc(rooms, func(room Shape) bool { return room.holds(wholeUp(need.Shape)) }) {
			leftOut += need.Count
		} else if taken < 0 {
			tooLarge += need.Count
		}
	})
	menu.explain(len(needs), tooLarge, leftOut)
	return menu
}

// add checks the spec in full, since an allocator may refuse a size that a node has room for.
func (m *Menu) add(c *fit.Cluster, s spec.Spec, shape Shape) {
	size := fmt.Sprintf("%dc-%dg", shape.CPU/1000, shape.Memory/spec.Gi)
	s.CPU = spec.Quantity(spec.Readable(spec.CPU, shape.CPU))
	s.Memory = spec.Quantity(spec.Readable(spec.Memory, shape.Memory))
	s.DisplayName = fmt.Sprintf("%s CPU, %s", s.CPU, s.Memory)
	if s.Accelerator != nil {
		s.AcceleratorCount = shape.Cards
		s.DisplayName = fmt.Sprintf("%d x %s, %s", shape.Cards, s.Name, s.DisplayName)
		size = fmt.Sprintf("%dx-%s", shape.Cards, size)
	}
	const longest = 63
	s.Name = spec.Slug(s.Name[max(len(s.Name)+len(size)+1-longest, 0):] + "-" + size)
	if result := c.Check(s.Demand(), 1); !result.Status.Passes() {
		m.Notes = append(m.Notes, s.Name+" is left out: the nodes have room for it, and a rule of their cards refuses that size.")
	} else if !slices.ContainsFunc(m.Specs, func(other spec.Spec) bool { return other.Name == s.Name }) {
		m.Specs = append(m.Specs, s)
	}
}

func (m *Menu) explain(sizes int, tooLarge, leftOut int64) {
	if sizes == 0 {
		m.Notes = append(m.Notes, "There are no pods to choose specs for. Give demand, or a cluster source that has its pods.")
	}
	if tooLarge > 0 {
		m.Notes = append(
			m.Notes,
			wording.Counted(tooLarge, "pod")+" would fit no node in whole cores and Gi, so no spec can hold that size.",
		)
	}
	if leftOut > 0 {
		m.Notes = append(m.Notes, "No spec holds "+wording.Counted(leftOut, "pod")+" that a node would. Raise max_specs.")
	}
}

// tighten lowers each spec to the pods that take it, and drops one that none takes.
func tighten(t totals, specs []Shape, needs []Need) []Shape {
	tight := make([]Shape, len(specs))
	t.cover(specs, needs, func(i int, need Need) {
		if i >= 0 {
			tight[i] = wholeUp(tight[i].joined(need.Shape))
			tight[i].Key, tight[i].Model = specs[i].Key, specs[i].Model
		}
	})
	tight = slices.DeleteFunc(tight, func(s Shape) bool { return s == Shape{} })
	slices.SortFunc(tight, Shape.compare)
	return tight
}

// joined has the greater of each amount.
func (s Shape) joined(other Shape) Shape {
	s.Cards = max(s.Cards, other.Cards)
	s.CPU = max(s.CPU, other.CPU)
	s.Memory = max(s.Memory, other.Memory)
	return s
}
