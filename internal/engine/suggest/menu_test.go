package suggest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func clusterOf(sizes ...Shape) *fit.Cluster {
	var source fit.Snapshot
	for i, size := range sizes {
		node := fit.Node{Name: fmt.Sprint("node-", i), Labels: map[string]string{"nvidia.com/gpu.product": size.Model}, Resources: map[string]fit.Supply{}}
		for key, amount := range (spec.Amounts{fit.NVIDIACard: size.Cards, spec.CPU: size.CPU, spec.Memory: size.Memory, spec.Pods: 110}) {
			node.Resources[key] = fit.Supply{Capacity: amount, Allocatable: amount, Room: amount, Free: amount}
		}
		source.Nodes = append(source.Nodes, node)
	}
	return fit.NewCluster("c", source, fit.Rules{})
}

// bestOfAll tries every menu of three specs that a node holds.
func bestOfAll(nodes []Shape, needs []Need, t totals) (covered int64, padding float64) {
	var all []Shape
	for size := range int64(3 * 4 * 4) {
		s := Shape{Cards: size / 16, CPU: (size/4%4 + 1) * 1000, Memory: (size%4 + 1) * spec.Gi}
		if slices.ContainsFunc(nodes, func(n Shape) bool { return s.Cards <= n.Cards && s.CPU <= n.CPU && s.Memory <= n.Memory }) {
			all = append(all, s)
		}
	}
	for i := range all {
		for j := range all[:i+1] {
			for k := range all[:j+1] {
				pods, taken, own := int64(0), 0.0, 0.0
				for _, need := range needs {
					least := math.Inf(1)
					for _, s := range []Shape{all[i], all[j], all[k]} {
						if need.Cards <= s.Cards && need.CPU <= s.CPU && need.Memory <= s.Memory && (need.Cards == 0) == (s.Cards == 0) {
							least = min(least, t.share(s))
						}
					}
					if !math.IsInf(least, 1) {
						pods += need.Count
						taken += least * float64(need.Count)
						own += t.share(need.Shape) * float64(need.Count)
					}
				}
				if pods > covered || pods == covered && pods > 0 && taken/own-1 < padding {
					covered, padding = pods, taken/own-1
				}
			}
		}
	}
	return covered, padding
}

func TestNoMenuIsBetter(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 26))
		nodes := []Shape{{Cards: 2, CPU: 4000, Memory: (2 + random.Int64N(3)) * spec.Gi}, {Cards: 1, CPU: 2000, Memory: 4 * spec.Gi}}
		needs := []Need{{Shape{CPU: 1000, Memory: spec.Gi}, 1}}
		pods := int64(1)
		for range 7 {
			need := Need{Shape{Cards: random.Int64N(3), CPU: 500 * (1 + random.Int64N(8)), Memory: spec.Gi * (1 + random.Int64N(4))}, 1 + random.Int64N(9)}
			needs = append(needs, need)
			pods += need.Count
		}
		cluster := clusterOf(nodes...)
		menu := Choose(cluster, needs, 3)
		covered, padding := bestOfAll(nodes, needs, totalsOf(cluster, nil))
		if math.Abs(*menu.Covered-float64(covered)/float64(pods))+math.Abs(*menu.Padding-padding) > 1e-5 {
			t.Errorf("seed %d: covered %v with padding %v; the best covers %d of %d with %v", seed, *menu.Covered, *menu.Padding, covered, pods, padding)
		}
	}
}

func TestAMenuHasSpecsForCPUAloneForAnyModelAndForOne(t *testing.T) {
	cluster := clusterOf(Shape{Model: "T4", Cards: 2, CPU: 16000, Memory: 64 * spec.Gi}, Shape{Model: "A100", Cards: 8, CPU: 64000, Memory: 512 * spec.Gi})
	menu := Choose(cluster, []Need{
		{Shape{CPU: 1500, Memory: spec.Gi}, 5},
		{Shape{Cards: 4, CPU: 8000, Memory: 32 * spec.Gi}, 3},
		{Shape{Key: fit.NVIDIACard, Model: "T4", Cards: 1, CPU: 2000, Memory: 8 * spec.Gi}, 1},
		{Shape{Cards: 16}, 1},
	}, 5)
	var names []string
	for _, s := range menu.Specs {
		Must(t, s.Validate().Err())
		names = append(names, s.Name)
	}
	Equal(t, "covered", *menu.Covered, 0.9)
	Equal(t, "the specs", names, []string{"cpu-2c-1g", "t4-1x-2c-8g", "nvidia-gpu-4x-8c-32g"})
	Contains(t, strings.Join(menu.Notes, " "), "1 pod would fit no node")
}
