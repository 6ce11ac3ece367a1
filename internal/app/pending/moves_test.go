package pending

import (
	"flag"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var fleets = flag.Int("fleets", 90, "how many generated fleets that need moves to compare with brute force")

// makesRoom tries one recipe. nodes and pods are sets of bits: the nodes that the job takes, and the pods that leave them.
// The job is the fleet's last server.
func makesRoom(fleet *sample.Fleet, wanted int, nodes, pods uint) bool {
	fleet = fleet.Clone()
	job := len(fleet.Servers) - 1
	var moved []int
	for i, server := range fleet.Servers {
		var kept []int
		for _, node := range server.On {
			if pods&1 == 0 {
				kept = append(kept, node)
			} else if moved = append(moved, i); nodes>>node&1 == 0 || server.Name == "s1" {
				return false
			}
			pods >>= 1
		}
		fleet.Servers[i].On = kept
	}
	for node := range fleet.Nodes {
		fleet.Nodes[node].IsCordoned = nodes>>node&1 == 1
	}
	passes := true
	fleet.Runs(moved, func(after *sample.Fleet, left []int) {
		after, takesAll := after.Clone(), false
		for node := range after.Nodes {
			after.Nodes[node].IsCordoned = nodes>>node&1 == 0
		}
		after.Runs(slices.Repeat([]int{job}, wanted), func(end *sample.Fleet, unplaced []int) {
			passes = passes && len(unplaced) == 0
			takesAll = takesAll || len(slices.Compact(slices.Clone(end.Servers[job].On))) == bits.OnesCount(nodes)
		})
		passes = passes && takesAll && len(left) == 0
	})
	return passes
}

// fewestMoves is -1 where no moves make room.
func fewestMoves(fleet *sample.Fleet, wanted int) int {
	running := 0
	for _, server := range fleet.Servers {
		running += len(server.On)
	}
	for count := range running + 1 {
		for pods := range uint(1) << running {
			for nodes := uint(1); nodes < 1<<len(fleet.Nodes) && bits.OnesCount(pods) == count; nodes++ {
				if bits.OnesCount(nodes) <= wanted && makesRoom(fleet, wanted, nodes, pods) {
					return count
				}
			}
		}
	}
	return -1
}

func TestMovesAreAsFewAsBruteForceFinds(t *testing.T) {
	seen := map[string]int{}
	for seed, found := uint64(0), 0; found < *fleets; seed++ {
		random := rand.New(rand.NewPCG(seed, 35))
		fleet, wanted := sample.NewFleet(random, 2+random.IntN(3)), 1+found%3
		job := sample.Server{Name: "train", Cards: 2 + random.IntN(5), Tolerates: random.IntN(2) == 0, IsApart: random.IntN(5) == 0}
		workload := job.Workload()
		workload.Kind = "Job"
		cluster := fleet.String() + sample.Budget("s1", "maxUnavailable: 0") + workload.On(make([]string, wanted)...)
		fleet.Servers = append(fleet.Servers, job)
		want := fewestMoves(fleet, wanted)
		if want == 0 || want < 0 && seed%20 > 0 {
			continue
		}
		found += min(max(want, 0), 1)
		seen[fmt.Sprint(wanted, " pods, ", want, " moves")]++
		got := explain(t, cluster, "job/train")
		if len(got.Moves) != max(want, 0) || got.MovesAreFewest != (want > 0) {
			t.Errorf("seed %d: want %d moves for %d pods\n%+v\n%s", seed, want, wanted, *fleet, got.Text())
		}
	}
	t.Log(seen)
}

func TestWhichPodsMove(t *testing.T) {
	waiting := sample.Nodes(8, 8) + sample.Budget("other", "minAvailable: 1") + trainer.On("")
	server := sample.Workload{Name: "web", Resources: sample.Cards(2)}
	annotated := func(annotation string) string {
		return strings.ReplaceAll(server.On("gpu-1", "gpu-2"), "labels: {app: web}, ownerReferences", "annotations: {"+annotation+"}, ownerReferences")
	}
	named := func(kind, name string, cards int) sample.Workload {
		return sample.Workload{Kind: kind, Name: name, Resources: sample.Cards(cards)}
	}
	lastTry := named("Job", "tune", 1)
	lastTry.Spec = "backoffLimit: 0"
	for name, row := range map[string][2]string{
		"a server before a job":   {named("Job", "tune", 1).On("gpu-1") + server.On("gpu-2"), "default/web-0"},
		"the fewest cards":        {server.On("gpu-1") + named("", "small", 1).On("gpu-2"), "default/small-0"},
		"the fewest pods":         {named("Job", "tune", 4).On("gpu-1") + server.On("gpu-2", "gpu-2"), "default/tune-0"},
		"none of a DaemonSet":     {named("DaemonSet", "agent", 1).On("gpu-1") + named("", "big", 8).On("gpu-2"), ""},
		"none that asks to stay":  {annotated(`karpenter.sh/do-not-disrupt: "true"`), ""},
		"none that fails its job": {lastTry.On("gpu-1", "gpu-2"), ""},
		"none under a budget":     {server.On("gpu-1", "gpu-2") + sample.Budget("web", "minAvailable: 2"), ""},
	} {
		var moved []string
		for _, move := range explain(t, waiting+row[0], "job/train").Moves {
			moved = append(moved, move.Pod)
		}
		Equal(t, name, strings.Join(moved, " "), row[1])
	}
}
