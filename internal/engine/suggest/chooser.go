package suggest

import (
	"math"
	"math/big"
	"slices"
)

const (
	// mostGroups bounds the sizes that are told apart. Beyond it, those that are near each other are taken as one.
	mostGroups = 250
	// searchSteps bounds the pods of a candidate that are looked at in all. No clock has a say.
	searchSteps = 400_000_000
	// mostMenus is how many are tried one by one, where there are no more than that.
	mostMenus = 300_000
)

// group is pods that take the same spec. Its shape holds them all.
type group struct {
	Shape
	pods int64
	own  float64
}

// candidate is a spec that is no larger than the groups that it holds make it.
type candidate struct {
	Shape
	share  float64
	groups []int32
}

type chooser struct {
	groups     []group
	candidates []candidate
	steps      int64
}

func newChooser(t totals, rooms []Shape, needs []Need) *chooser {
	c := &chooser{steps: searchSteps}
	for ratio := 1.0; c.groups == nil || len(c.groups) > mostGroups && ratio < 1e6; ratio = max(ratio*ratio, 1.03) {
		c.groups = groupsOf(t, rooms, needs, ratio)
	}
	c.addCandidates(t, rooms)
	return c
}

// groupsOf leaves out the pods that no room holds. It joins those that the same rooms hold, and that are within a ratio of each other.
func groupsOf(t totals, rooms []Shape, needs []Need, ratio float64) []group {
	type likeness struct {
		Shape
		room int
	}
	step := func(amount int64) int64 {
		if ratio == 1 {
			return amount
		}
		return int64(math.Log(float64(amount+1)) / math.Log(ratio))
	}
	groups, index := []group{}, map[likeness]int{}
	for _, need := range needs {
		whole := wholeUp(need.Shape)
		key := likeness{whole, slices.IndexFunc(rooms, func(room Shape) bool { return room.holds(whole) })}
		if key.room < 0 {
			continue
		}
		key.CPU, key.Memory, key.Cards = step(whole.CPU), step(whole.Memory), step(whole.Cards)+min(whole.Cards, 1)
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, group{Shape: whole})
		}
		g := &groups[index[key]]
		*g = group{g.joined(whole), g.pods + need.Count, g.own + float64(need.Count)*t.share(need.Shape)}
	}
	slices.SortFunc(groups, func(a, b group) int { return a.compare(b.Shape) })
	return groups
}

// addCandidates tries each number of cards with each CPU and each memory that a group has.
func (c *chooser) addCandidates(t totals, rooms []Shape) {
	valuesOf := func(amount func(Shape) int64) (values []int64) {
		for _, g := range c.groups {
			values = append(values, amount(g.Shape))
		}
		slices.Sort(values)
		return slices.Compact(values)
	}
	cpus := valuesOf(func(s Shape) int64 { return s.CPU })
	memories := valuesOf(func(s Shape) int64 { return s.Memory })
	seen := map[Shape]bool{}
	for _, room := range rooms {
		for _, cards := range valuesOf(func(s Shape) int64 { return s.Cards }) {
			for _, cpu := range cpus {
				for _, memory := range memories {
					if shape := (Shape{room.Key, room.Model, cards, cpu, memory}); room.holds(shape) && !seen[shape] {
						seen[shape] = true
						c.addIfTight(candidate{Shape: shape, share: t.share(shape)})
					}
				}
			}
		}
	}
}

func (c *chooser) addIfTight(next candidate) {
	least := Shape{Key: next.Key, Model: next.Model}
	for i := range c.groups {
		if next.holds(c.groups[i].Shape) {
			next.groups = append(next.groups, int32(i))
			least = least.joined(c.groups[i].Shape)
		}
	}
	if least == next.Shape {
		c.candidates = append(c.candidates, next)
	}
}

// sharesUnder has the share of the spec that each group takes, or 0 for none.
func (c *chooser) sharesUnder(menu []int) (shares []float64, total score) {
	shares = make([]float64, len(c.groups))
	for _, i := range menu {
		for _, g := range c.candidates[i].groups {
			if shares[g] == 0 || c.candidates[i].share < shares[g] {
				shares[g] = c.candidates[i].share
			}
		}
	}
	for g, share := range shares {
		if share > 0 {
			total.add(score{c.groups[g].pods, share * float64(c.groups[g].pods), c.groups[g].own})
		}
	}
	return shares, total
}

// extended is a menu with the one more spec that helps most, if any does.
func (c *chooser) extended(menu []int) ([]int, score) {
	shares, start := c.sharesUnder(menu)
	best, bestScore := menu, start
	for i, next := range c.candidates {
		with := start
		for _, g := range next.groups {
			if pods := c.groups[g].pods; shares[g] == 0 {
				with.add(score{pods, next.share * float64(pods), c.groups[g].own})
			} else if next.share < shares[g] {
				with.taken -= (shares[g] - next.share) * float64(pods)
			}
		}
		c.steps -= int64(len(next.groups))
		if with.beats(bestScore) {
			best = append(slices.Clip(menu), i)
			bestScore = with
		}
	}
	return best, bestScore
}

// choose adds specs greedily, and then swaps one or two at a time while that helps.
func (c *chooser) choose(most int) (specs []Shape) {
	var menu []int
	var best score
	for size := 0; size < most && len(menu) == size; size++ {
		menu, best = c.extended(menu)
	}
	for count := 1; count <= 2 && c.steps > 0; count++ {
		if better, betterScore := c.swapped(menu, best, count); better != nil {
			menu, best, count = better, betterScore, 0
		}
	}
	candidates := int64(len(c.candidates))
	count := min(most, len(c.candidates))
	if count > 0 && new(big.Int).Binomial(candidates, int64(count-1)).Cmp(big.NewInt(mostMenus/candidates)) <= 0 {
		c.eachMenu(nil, count-1, func(start []int) {
			if other, otherScore := c.extended(start); otherScore.beats(best) {
				menu, best = slices.Clone(other), otherScore
			}
		})
	}
	for _, i := range menu {
		specs = append(specs, c.candidates[i].Shape)
	}
	return specs
}

// swapped goes once through the menu, and replaces so many specs at a time. It is nil where that never helps.
func (c *chooser) swapped(menu []int, best score, count int) (better []int, _ score) {
	for first := 0; first < len(menu); first++ {
		for second := first; second < len(menu) && c.steps > 0 && (count == 2 || second == first); second++ {
			if count == 2 && second == first {
				continue
			}
			other := slices.DeleteFunc(slices.Clone(menu), func(i int) bool { return i == menu[first] || i == menu[second] })
			var otherScore score
			for range count {
				other, otherScore = c.extended(other)
			}
			if otherScore.beats(best) {
				menu, better, best = other, other, otherScore
			}
		}
	}
	return better, best
}

func (c *chooser) eachMenu(start []int, count int, visit func([]int)) {
	if len(start) >= count {
		visit(start)
		return
	}
	from := 0
	if len(start) > 0 {
		from = start[len(start)-1] + 1
	}
	for i := from; i+count-len(start) <= len(c.candidates); i++ {
		c.eachMenu(append(slices.Clip(start), i), count, visit)
	}
}
