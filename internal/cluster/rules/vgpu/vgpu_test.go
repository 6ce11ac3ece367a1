package vgpu

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

type plainCard struct{ splits, memory, cores, pods int64 }

// placeOneByOne gives each pod the cards that have the most room left, until one finds too few.
func placeOneByOne(cards []plainCard, count, memory, cores int64) (pods int64) {
	var room func(c plainCard) int64
	room = func(c plainCard) int64 {
		if c.splits == 0 || c.memory < memory || c.cores < max(cores, 1) || cores == 100 && c.pods > 0 {
			return 0
		}
		return 1 + room(plainCard{c.splits - 1, c.memory - memory, c.cores - cores, c.pods + 1})
	}
	for cards = slices.Clone(cards); ; pods++ {
		slices.SortFunc(cards, func(a, b plainCard) int { return cmp.Compare(room(b), room(a)) })
		if int64(len(cards)) < count || room(cards[count-1]) == 0 {
			return pods
		}
		for i, c := range cards[:count] {
			cards[i] = plainCard{c.splits - 1, c.memory - memory, c.cores - cores, c.pods + 1}
		}
	}
}

func TestCountsMatchAPlacementCardByCard(t *testing.T) {
	placed := int64(0)
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 7))
		s, format := HAMi(), "c%d,%d,%d,100,T4,0,true:"
		if seed%2 == 1 {
			s, format = Volcano(), "c%d,%d,%d,T4,true,hami-core:"
		}
		plenty := fit.Supply{Capacity: 1e6, Allocatable: 1e6, Room: 1e6, Free: 1e6}
		node := &fit.Node{Annotations: map[string]string{}, Resources: map[string]fit.Supply{s.countKey: plenty, s.memoryKey: plenty, s.coresKey: plenty}}
		var empty, now []plainCard
		for i := range 1 + random.IntN(6) {
			c := plainCard{splits: 1 + random.Int64N(10), memory: 1000 * (8 + random.Int64N(30)), cores: 100}
			node.Annotations[s.annotation] += fmt.Sprintf(format, i, c.splits, c.memory)
			empty = append(empty, c)
			for range random.Int64N(min(c.splits, 3)) {
				memory, cores := 1000*random.Int64N(4), 25*random.Int64N(3)
				node.Add(&fit.RunningPod{SharedCards: fmt.Sprintf("c%d,NVIDIA,%d,%d:;", i, memory, cores)})
				c = plainCard{c.splits - 1, c.memory - memory, c.cores - cores, c.pods + 1}
			}
			now = append(now, c)
		}
		count := 1 + random.Int64N(3)
		memory := 500 * (1 + random.Int64N(30))
		cores := []int64{0, 0, 10, 30, 100}[random.IntN(5)]
		request := s.podOf(spec.Amounts{s.countKey: count, s.memoryKey: memory, s.coresKey: cores})
		got := s.Count(node, s.countKey, request)
		Equal(t, fmt.Sprint("seed ", seed), []int64{got.Empty, got.Now}, []int64{placeOneByOne(empty, count, memory, cores), placeOneByOne(now, count, memory, cores)})
		placed += got.Now
	}
	Equal(t, "enough pods were placed to mean something", placed > 4000, true)
}

func TestPercentageAndAmount(t *testing.T) {
	for allocator, want := range map[*Scheduler]int64{HAMi(): 3000, Volcano(): 5000} {
		s := allocator
		Equal(t, s.name, s.askOf(s.podOf(spec.Amounts{s.memoryKey: 3000, s.percentageKey: 50})).memoryOn(card{Memory: 10001}), want)
	}
}

func FuzzAnnotations(f *testing.F) {
	f.Add("c0,10,16000,100,T4,0,true,0,hami-core:", "c0,NVIDIA,100,10:;,,0,0:;")
	f.Add(`[{"id": "c0", "count": 10, "devmem": 2147483647, "devcore": 100, "health": true}]`, "")
	f.Add("c0,10,9000,T4,true,hami-core:", "c0,NVIDIA,2147483647,0")
	f.Fuzz(func(t *testing.T, register, held string) {
		for _, allocator := range []*Scheduler{HAMi(), Volcano()} {
			s := allocator
			twenty := fit.Supply{Capacity: 20, Allocatable: 20, Room: 20, Free: 20}
			node := &fit.Node{Annotations: map[string]string{s.annotation: register}, Resources: map[string]fit.Supply{s.countKey: twenty, s.memoryKey: twenty, s.coresKey: twenty}}
			node.Add(&fit.RunningPod{SharedCards: held})
			request := s.podOf(spec.Amounts{s.countKey: 2, s.percentageKey: 1})
			if got := s.Count(node, s.countKey, request); got.Now < 0 || got.Now > got.Empty || got.Empty > got.IfHealthy || got.IfHealthy > 10 || s.Explain([]*fit.Node{node}, s.countKey, request) == nil {
				t.Fatalf("%s: %+v", s.name, got)
			}
		}
	})
}

func (s *Scheduler) podOf(requests spec.Amounts) *fit.Pod {
	pod := &fit.Pod{Own: requests, Requests: requests}
	pod.Spec.SchedulerName = s.schedulerName
	return pod
}
