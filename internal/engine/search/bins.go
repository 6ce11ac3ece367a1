package search

import "slices"

// podsIn is how many pods one bin can still serve.
func (s *state) podsIn(request *BinRequest, node, bin int) int64 {
	room := s.bins[node][bin]
	if request.Takes[bin] == nil || request.Needs != nil && copies(room, request.Needs) == 0 {
		return 0
	}
	return min(copies(room, request.Takes[bin]), s.remaining+1)
}

// servingBins lists those with room for the request, the fullest first.
func (s *state) servingBins(request *BinRequest, node int) []int {
	s.steps -= int64(len(request.Takes))
	bins := slices.DeleteFunc(indexes(len(request.Takes)), func(bin int) bool { return s.podsIn(request, node, bin) == 0 })
	slices.SortStableFunc(bins, func(a, b int) int { return slices.Compare(s.bins[node][a], s.bins[node][b]) })
	return bins
}

func (s *state) binsServe(request *BinRequest, node int) bool {
	return len(s.servingBins(request, node)) >= request.Count
}

// firstBins is nil where the pod takes no bins, or gets none.
func (s *state) firstBins(set, node int) []int {
	request := s.Sets[set].binsOn(node)
	if request == nil {
		return nil
	}
	if bins := s.servingBins(request, node); len(bins) >= request.Count {
		return bins[:request.Count]
	}
	return nil
}

// binChoices lists each way in which a node's bins can serve a pod. Bins that are alike count as one.
func (s *state) binChoices(set, node int) (choices [][]int) {
	if s.firstBins(set, node) == nil {
		return [][]int{nil}
	}
	request := s.Sets[set].Bins[node]
	bins := s.servingBins(request, node)
	var extend func(chosen []int, from int)
	extend = func(chosen []int, from int) {
		if len(chosen) == request.Count {
			choices = append(choices, slices.Clone(chosen))
			return
		}
		for i := from; i < len(bins) && !s.isSpent(); i++ {
			s.steps--
			if i == from || !s.areAlikeBins(node, bins[i-1], bins[i]) {
				extend(append(chosen, bins[i]), i+1)
			}
		}
	}
	extend(nil, 0)
	return choices
}

func (s *state) areAlikeBins(node, a, b int) bool {
	return slices.Equal(s.bins[node][a], s.bins[node][b]) && !slices.ContainsFunc(s.Sets, func(pods Set) bool {
		request := pods.binsOn(node)
		return request != nil && !slices.Equal(request.Takes[a], request.Takes[b])
	})
}

// mostInBins is what a node's bins serve at best.
func (s *state) mostInBins(request *BinRequest, node int) int64 {
	pods := make([]int64, len(request.Takes))
	for bin := range pods {
		pods[bin] = s.podsIn(request, node, bin)
	}
	return MostOnDistinct(pods, int64(request.Count))
}

// MostOnDistinct is the most pods that some bins serve, when each pod needs that many different ones.
// room has the number of pods that each bin serves.
func MostOnDistinct(room []int64, each int64) int64 {
	for pods := sum(room) / each; ; {
		var usable int64
		for _, inBin := range room {
			usable += min(inBin, pods)
		}
		if usable/each >= pods {
			return pods
		}
		pods = usable / each
	}
}

// surelyInBins is what a node's bins serve whichever of them are chosen, and the most of that which one bin holds.
func (s *state) surelyInBins(request *BinRequest, node int) (pods, inOneBin int64) {
	bins := s.servingBins(request, node)
	if request.Count > 1 {
		return int64(len(bins) / request.Count), 1
	}
	for _, bin := range bins {
		inBin := s.podsIn(request, node, bin)
		pods, inOneBin = pods+inBin, max(inOneBin, inBin)
	}
	return pods, inOneBin
}
