package fit

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// everyRun places one pod at a time in every way, and gives the fewest and the most with which a run ends.
func everyRun(groups []nodeGroup, quotas []int64) (fewest, most int64) {
	fewest = Unbounded
	for route := range quotas {
		for g := range groups {
			room := &groups[g].counts[Empty]
			if quotas[route] == 0 || *room == 0 || groups[g].routes&(1<<route) == 0 {
				continue
			}
			quotas[route]--
			*room--
			low, high := everyRun(groups, quotas)
			fewest, most = min(fewest, low+1), max(most, high+1)
			quotas[route]++
			*room++
		}
	}
	return min(fewest, most), most
}

func TestRoutesThatOverlapAreCountedAsEveryRunWould(t *testing.T) {
	var differing int
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		groups, quotas := make([]nodeGroup, 3), make([]int64, 3)
		for i := range groups {
			groups[i] = nodeGroup{routes: 1 + random.Uint64N(7), counts: Counts{Empty: random.Int64N(3)}}
			quotas[i] = random.Int64N(3)
		}
		fewest, most := everyRun(groups, quotas)
		Equal(t, fmt.Sprint("seed ", seed), [2]int64{atWorst(groups, quotas, Empty), atBest(groups, quotas, Empty)}, [2]int64{fewest, most})
		if fewest < most {
			differing++
		}
	}
	if differing == 0 {
		t.Error("no case depends on where the pods go")
	}
}
