package search

import (
	"cmp"
	"math"
	"slices"
)

// fractionalChoice looks for a fractional choice of patterns whose pods add up to at least some amounts, or to at most those.
// That is a game between weights on the sets and choices of patterns, which it solves by adding the best choice against
// the present weights until one side wins. Floats only guide it: a proof of None is checked in whole numbers.
type fractionalChoice struct {
	*state
	classes []*class
	// amounts is by set. sign is 1 for at least those, and -1 for at most.
	amounts []int64
	sign    int64
	best    func(*knapsack) (pattern []int64, weight int64)

	// choices each have a pattern for every class, and shares has the part of the nodes that follows each choice.
	choices [][][]int64
	shares  []float64
}

const (
	mostChoices = 120
	weightScale = 1 << 24
	tolerance   = 1e-9
)

// solve gives Exists where a fractional choice does, and None where none can.
func (m *fractionalChoice) solve() Proof {
	sets := slices.DeleteFunc(indexes(len(m.Sets)), func(set int) bool { return m.amounts[set] == 0 })
	strategy := slices.Repeat([]float64{1}, len(sets))
	var payoffs [][]float64
	value := math.Inf(-1)
	for range mostChoices {
		weights := m.wholeWeights(sets, strategy)
		choice := make([][]int64, len(m.classes))
		totals := make([]int64, len(m.Sets))
		var margin int64
		for c, nodes := range m.classes {
			pattern, weight := m.best(m.newKnapsack(nodes, weights))
			if m.isSpent() {
				return Unknown
			} else if pattern == nil {
				return None
			}
			choice[c], margin = pattern, margin+weight*int64(len(nodes.nodes))
			addTimes(totals, pattern, int64(len(nodes.nodes)))
		}
		for set, weight := range weights {
			margin -= weight * m.amounts[set]
		}
		if m.sign*margin < 0 {
			return None
		}
		payoff := make([]float64, len(sets))
		for i, set := range sets {
			payoff[i] = float64(m.sign*(totals[set]-m.amounts[set])) / float64(m.amounts[set])
		}
		if len(sets) == 0 || slices.ContainsFunc(payoffs, func(known []float64) bool { return slices.Equal(known, payoff) }) {
			break
		}
		m.choices = append(m.choices, choice)
		payoffs = append(payoffs, payoff)
		m.steps -= int64(len(payoffs) * len(sets) * len(sets))
		strategy, m.shares, value = solveGame(payoffs)
	}
	if value < -1e-6 {
		return Unknown
	}
	return Exists
}

// wholeWeights is the weight of one pod of each set.
func (m *fractionalChoice) wholeWeights(sets []int, strategy []float64) []int64 {
	var heaviest float64
	for i, set := range sets {
		heaviest = max(heaviest, strategy[i]/float64(m.amounts[set]))
	}
	weights := make([]int64, len(m.Sets))
	for i, set := range sets {
		weights[set] = int64(max(strategy[i], 0) / float64(m.amounts[set]) / heaviest * weightScale)
	}
	return weights
}

// placeWholePart gives each pattern as many nodes as it has in whole, or else gives one node the pattern that comes nearest.
// It returns the nodes that got none.
func (m *fractionalChoice) placeWholePart(usable func(set, node int) bool) (unused []int) {
	type portion struct {
		class   *class
		pattern []int64
		nodes   float64
	}
	var portions []portion
	for c, class := range m.classes {
		first := len(portions)
		for j, choice := range m.choices {
			i := slices.IndexFunc(portions[first:], func(p portion) bool { return slices.Equal(p.pattern, choice[c]) })
			if i < 0 {
				i = len(portions) - first
				portions = append(portions, portion{class, choice[c], 0})
			}
			portions[first+i].nodes += float64(m.shares[j] * float64(len(class.nodes)))
		}
	}
	slices.SortStableFunc(portions, func(a, b portion) int { return cmp.Compare(b.nodes, a.nodes) })
	for i, p := range portions {
		count := int(p.nodes + 1e-6)
		if i == 0 {
			count = max(count, 1)
		}
		count = min(count, len(p.class.nodes))
		for _, node := range p.class.nodes[:count] {
			m.placePattern(p.pattern, node, usable)
		}
		p.class.nodes = p.class.nodes[count:]
	}
	for _, class := range m.classes {
		unused = append(unused, class.nodes...)
	}
	return unused
}

func (m *fractionalChoice) placePattern(pattern []int64, node int, usable func(set, node int) bool) {
	for set, count := range pattern {
		for ; count > 0 && m.amounts[set] > 0 && usable(set, node); count-- {
			m.place(set, node)
			m.amounts[set]--
		}
	}
}

// solveGame solves a zero-sum game by the simplex method. One player mixes rows to get the most, and the other mixes
// columns to pay the least. Products are converted, which keeps a compiler from fusing them: every machine rounds alike.
func solveGame(payoffs [][]float64) (columnMix, rowMix []float64, value float64) {
	rows, columns := len(payoffs), len(payoffs[0])
	shift := 0.0
	for _, row := range payoffs {
		shift = max(shift, 1-slices.Min(row))
	}
	// The last column has the bounds, and the last row the objective. A label is a column's index, or a row's after those.
	table := make([][]float64, rows+1)
	for i, row := range payoffs {
		for _, payoff := range row {
			table[i] = append(table[i], payoff+shift)
		}
		table[i] = append(table[i], 1)
	}
	table[rows] = append(slices.Repeat([]float64{-1}, columns), 0)
	labels := indexes(columns + rows)
	for range 20 * (rows + columns) {
		row, column := choosePivot(table)
		if row < 0 {
			break
		}
		pivot(table, row, column)
		labels[column], labels[columns+row] = labels[columns+row], labels[column]
	}
	total := table[rows][columns]
	columnMix, rowMix = make([]float64, columns), make([]float64, rows)
	for place, label := range labels {
		if place < columns && label >= columns {
			rowMix[label-columns] = table[rows][place] / total
		} else if place >= columns && label < columns {
			columnMix[label] = table[place-columns][columns] / total
		}
	}
	return columnMix, rowMix, 1/total - shift
}

// choosePivot gives a negative row once the table is optimal.
func choosePivot(table [][]float64) (row, column int) {
	objective, last := table[len(table)-1], len(table[0])-1
	column = slices.Index(objective, slices.Min(objective[:last]))
	row = -1
	for i := 0; i < len(table)-1 && objective[column] < -tolerance; i++ {
		if table[i][column] > tolerance && (row < 0 || table[i][last]/table[i][column] < table[row][last]/table[row][column]) {
			row = i
		}
	}
	return row, column
}

func pivot(table [][]float64, row, column int) {
	divisor := table[row][column]
	for i, other := range table {
		if i == row {
			continue
		}
		factor := other[column] / divisor
		for j, entry := range table[row] {
			other[j] -= float64(factor * entry)
		}
		other[column] = -factor
	}
	for j := range table[row] {
		table[row][j] /= divisor
	}
	table[row][column] = 1 / divisor
}
