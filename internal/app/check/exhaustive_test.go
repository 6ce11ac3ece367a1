package check

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var changes = flag.Int("changes", 1000, "how many generated changes are compared with an exhaustive search")

// ends records how the runs of a change end.
type ends struct{ well, badly bool }

func (e *ends) add(isWell bool) { e.well, e.badly = e.well || isWell, e.badly || !isWell }

func (e *ends) status() fit.Status {
	switch {
	case !e.badly:
		return fit.Fits
	case e.well:
		return fit.OrderDependent
	}
	return fit.NoFit
}

func placingAll(fleet *sample.Fleet, waiting []int) fit.Status {
	var found ends
	fleet.Runs(waiting, func(_ *sample.Fleet, left []int) { found.add(len(left) == 0) })
	return found.status()
}

// generated is a change to a fleet, with the status that trying every run gives it.
type generated struct {
	budget, nodes, manifest string
	want                    fit.Status
}

// stopping takes some pods off a node, and lists them.
func stopping(fleet *sample.Fleet, node int, isStopped func(sample.Server) bool) (stopped []int) {
	for i, server := range fleet.Servers {
		for isStopped(server) && slices.Contains(fleet.Servers[i].On, node) {
			at := slices.Index(fleet.Servers[i].On, node)
			fleet.Servers[i].On, stopped = slices.Delete(fleet.Servers[i].On, at, at+1), append(stopped, i)
		}
	}
	return stopped
}

func emptying(random *rand.Rand, fleet *sample.Fleet, isLoss bool) (g generated) {
	var names []string
	var stopped []int
	for _, node := range random.Perm(len(fleet.Nodes))[:sample.Pick(random, 1, 1, len(fleet.Nodes)/2)] {
		fleet.Nodes[node].IsCordoned, fleet.Nodes[node].IsLost = true, isLoss
		names = append(names, sample.NodeName(node))
		stopped = append(stopped, stopping(fleet, node, func(sample.Server) bool { return true })...)
	}
	g.nodes, g.want = strings.Join(names, ","), placingAll(fleet, stopped)
	allowed := sample.Pick(random, 0, 1, 1, 3, 3, 3)
	g.budget = sample.Budget(fleet.Servers[0].Name, fmt.Sprint("maxUnavailable: ", allowed))
	if !isLoss && allowed == 0 && slices.Contains(stopped, 0) {
		g.want = fit.NoFit
	}
	return g
}

func tainting(random *rand.Rand, fleet *sample.Fleet) (g generated) {
	node := random.IntN(len(fleet.Nodes))
	fleet.Nodes[node].Effect = sample.Pick(random, "NoExecute", "NoSchedule")
	g.manifest = fleet.Node(node).String()
	g.want = placingAll(fleet, stopping(fleet, node, func(server sample.Server) bool { return !server.Tolerates }))
	if fleet.Nodes[node].Effect == "NoSchedule" && g.want == fit.OrderDependent {
		g.want = fit.Fits // They keep running, and there is a way to place them again.
	}
	return g
}

// rollingAll follows every way in which a Deployment's controller and the scheduler can take turns. The new template is the last server.
func rollingAll(fleet *sample.Fleet, replicas, surge, unavailable int) fit.Status {
	var found ends
	seen := map[string]bool{}
	var visit func(*sample.Fleet)
	visit = func(f *sample.Fleet) {
		last := len(f.Servers) - 1
		old, updated := f.Servers[0].On, f.Servers[last].On
		key, isStuck := fmt.Sprint(old, updated), true
		if seen[key] {
			return
		}
		seen[key] = true
		for _, node := range f.NodesFor(last) {
			if len(updated) < replicas && len(old)+len(updated) < replicas+surge {
				isStuck = false
				visit(f.With(last, node))
			}
		}
		for i := range old {
			if len(old)+len(updated) > replicas-unavailable {
				next := f.Clone()
				next.Servers[0].On, isStuck = slices.Delete(next.Servers[0].On, i, i+1), false
				visit(next)
			}
		}
		if isStuck {
			found.add(len(old) == 0 && len(updated) == replicas)
		}
	}
	visit(fleet)
	return found.status()
}

func updating(random *rand.Rand, fleet *sample.Fleet, isRolling bool) (g generated) {
	next := sample.Pick(random, fleet.Servers[0], sample.NewServer(random, fleet.Servers[0].Name))
	next.On, next.Cards = nil, sample.Pick(random, next.Cards, 1, 2)
	workload := next.Workload()
	workload.Image, workload.Replicas = "second", max(len(fleet.Servers[0].On)+sample.Pick(random, -1, 0, 0, 0, 1), 1)
	alone := fleet.Clone()
	alone.Servers[0] = next
	g.want, workload.Spec = placingAll(alone, make([]int, workload.Replicas)), "strategy: {type: Recreate}"

	if isRolling {
		surge := random.IntN(2)
		unavailable := max(random.IntN(2), 1-surge)
		workload.Spec = fmt.Sprintf("strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: %d}}", surge, unavailable)
		fleet.Servers = append(fleet.Servers, next)
		// Spread pods can roll into places that they could not take again after a restart. That does not pass.
		if g.want != fit.NoFit {
			g.want = rollingAll(fleet, workload.Replicas, surge, unavailable)
		}
	}
	g.manifest = workload.String()
	return g
}

func generate(random *rand.Rand, fleet *sample.Fleet, kind string) generated {
	switch kind {
	case "drain", "loss":
		return emptying(random, fleet, kind == "loss")
	case "taint":
		return tainting(random, fleet)
	}
	return updating(random, fleet, kind == "roll")
}

func TestTheStatusOfAChangeIsThatOfAnExhaustiveSearch(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(*changes) {
		random := rand.New(rand.NewPCG(seed, 32))
		kind := []string{"drain", "loss", "taint", "recreate", "roll"}[seed%5]
		// One change in a hundred depends on the order, so each status is looked for in turn.
		wanted := []fit.Status{fit.Fits, fit.OrderDependent, fit.NoFit}[seed%3]
		var fleet *sample.Fleet
		var g generated
		for tries := 0; tries < 100 && g.want != wanted; tries++ {
			fleet = sample.NewFleet(random, 2+random.IntN(4))
			g = generate(random, fleet.Clone(), kind)
		}
		var input change.Input
		switch kind {
		case "drain":
			input = draining(g.nodes)
		case "loss":
			input = losing(g.nodes)
		default:
			input = applying(t, g.manifest)
		}
		seen[kind+" "+string(g.want)]++
		if got := ask(t, fleet.String()+g.budget, input); got.Status != g.want {
			t.Errorf("seed %d, a %s: %s; want %s\n%+v\n%+v\n%s", seed, kind, got.Status, g.want, *fleet, g, got.Text())
		}
	}
	t.Log(seen)
	Equal(t, "all but a Recreate have come to each status", len(seen) >= 14, true)
}
