package search

import (
	"cmp"
	"slices"
)

// listClearings tries each number of pods of the sets from one on, and reports whether the node could take the numbers so far.
func (u *unbinder) listClearings(node int, occupants []Occupant, pods []int64, set int) bool {
	if set == len(pods) {
		return sum(pods) == 0 || u.listSubsets(node, occupants, slices.Clone(pods))
	}
	if !u.listClearings(node, occupants, pods, set+1) {
		return false
	}
	for u.Sets[set].Access[node] == Open && pods[set] < u.Sets[set].Count {
		pods[set]++
		if !u.listClearings(node, occupants, pods, set+1) {
			break
		}
	}
	pods[set] = 0
	return true
}

// subsets lists the occupants that could go to make room for some pods on one node.
type subsets struct {
	*unbinder
	Clearing
	occupants []Occupant
	// optional has the occupants that may go or stay, and lacking what is still short of each resource.
	optional []int
	lacking  []int64
	found    int
}

// listSubsets goes by their size. It reports whether the node could take the pods with every occupant gone.
func (u *unbinder) listSubsets(node int, occupants []Occupant, pods []int64) bool {
	s := &subsets{unbinder: u, Clearing: Clearing{Node: node, Pods: pods}, occupants: occupants, lacking: make([]int64, len(u.free[node]))}
	for set, count := range pods {
		addTimes(s.lacking, u.Sets[set].Request, count)
	}
	for r, asked := range s.lacking {
		s.lacking[r] = min(asked, 1) * max(asked-u.free[node][r], 0)
	}
	repelling, canShare := u.repelling(node, occupants, pods)
	freed := make([]int64, len(s.lacking))
	for i, occupant := range occupants {
		addTimes(freed, occupant.Request, 1)
		if slices.Contains(repelling, i) {
			s.take(i, 1)
		} else {
			s.optional = append(s.optional, i)
		}
	}
	for _, i := range repelling {
		addTimes(freed, occupants[i].Request, -1)
	}
	if !canShare || !isWithin(s.lacking, freed) {
		return false
	}
	s.takeIndispensable(freed)
	for size := 0; size <= len(s.optional); size++ {
		s.choose(0, size)
		if u.isSpent() {
			u.isCutShort, u.lacksFewest = true, u.lacksFewest || s.found == 0
			break
		}
	}
	return true
}

// repelling lists the occupants that a rule of the pods allows no place beside them. canShare is false where the pods repel each other.
func (u *unbinder) repelling(node int, occupants []Occupant, pods []int64) (found []int, canShare bool) {
	for set, count := range pods {
		for other, others := range pods {
			if count > 0 && (others > 1 || others > 0 && other != set) && u.repelsOn(other, set, node) {
				return nil, false
			}
		}
		for _, rule := range u.Sets[set].Rules {
			for i, occupant := range occupants {
				if count > 0 && rule.Kind == Avoid && slices.Contains(occupant.Raises, rule.Counter) {
					found = append(found, i)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found))), true
}

// takeIndispensable takes the occupants without which the others free too little.
func (s *subsets) takeIndispensable(freed []int64) {
	spare := slices.Clone(freed)
	addTimes(spare, s.lacking, -1)
	s.optional = slices.DeleteFunc(s.optional, func(i int) bool {
		isIndispensable := !isWithin(s.occupants[i].Request, spare)
		if isIndispensable {
			s.take(i, 1)
		}
		return isIndispensable
	})
	slices.SortStableFunc(s.optional, func(a, b int) int { return cmp.Compare(s.occupants[a].Cost, s.occupants[b].Cost) })
}

// take is undone by -1.
func (s *subsets) take(i int, times int64) {
	addTimes(s.lacking, s.occupants[i].Request, -times)
	s.cost += times * s.occupants[i].Cost
	if times > 0 {
		s.Occupants = append(s.Occupants, i)
	} else {
		s.Occupants = s.Occupants[:len(s.Occupants)-1]
	}
}

// choose adds so many more of the optional occupants, from one on.
func (s *subsets) choose(from, more int) {
	isEnough := slices.Max(s.lacking) <= 0
	if more == 0 && isEnough {
		s.found++
		option := s.Clearing
		option.Occupants = slices.Clone(s.Occupants)
		for set, count := range s.Pods {
			if count > 0 {
				s.options[set] = append(s.options[set], option)
			}
		}
	}
	// More room than is needed helps only pods of several sizes, which may take each other's nodes.
	if more == 0 || isEnough && len(s.Sets) == 1 || !s.mayBeEnough(from, more) {
		return
	}
	for at := from; at <= len(s.optional)-more && !s.isSpent(); at++ {
		s.take(s.optional[at], 1)
		s.choose(at+1, more-1)
		s.take(s.optional[at], -1)
	}
}

// mayBeEnough is false where even the largest of the remaining occupants, taken so many times, frees too little.
func (s *subsets) mayBeEnough(from, more int) bool {
	s.steps -= int64(len(s.optional) - from + 1)
	for r, lacking := range s.lacking {
		var largest int64
		for _, i := range s.optional[from:] {
			largest = max(largest, s.occupants[i].Request[r])
		}
		if lacking > largest*int64(more) {
			return false
		}
	}
	return true
}
