package fit

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// clusterOf has a node with each number of cards, and one rule. The tests' rules are made up: they show what the engine does with each seam.
func clusterOf(rule Rule, cards ...int64) *Cluster {
	all := func(amount int64) Supply {
		return Supply{Capacity: amount, Allocatable: amount, Room: amount, Free: amount}
	}
	var source Snapshot
	for i, count := range cards {
		source.Nodes = append(source.Nodes, Node{Name: fmt.Sprint("n", i), Resources: map[string]Supply{NVIDIACard: all(count), spec.Pods: all(110)}})
	}
	return NewCluster("c", source, Rules{Scheduling: []Rule{rule}})
}

func noRule(*Pod) {}

func setOf(pods, cards int64) *PodSet {
	container := corev1.Container{Resources: corev1.ResourceRequirements{Limits: spec.Amounts{NVIDIACard: cards}.ResourceList()}}
	return NewPodSet(MainSet, pods, corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}, spec.Scope{})
}

func jobsOf(sets ...*PodSet) (jobs []*Job) {
	for i, set := range sets {
		jobs = append(jobs, &Job{Workload: fmt.Sprint("w", i), PodSets: []*PodSet{set}})
	}
	return jobs
}

func TestOneRuleServesCopiesAndMixes(t *testing.T) {
	rules := map[string]struct {
		rule   Rule
		copies int64
	}{
		"none": {noRule, 8},
		"a restriction": {func(pod *Pod) {
			pod.Restrict(Restriction{
				ID:     "not n0",
				Allows: func(node *Node) bool { return node.Name != "n0" },
				Cause:  func([]string) reason.Cause { return reason.Several{} },
			})
		}, 4},
		"a charge": {func(pod *Pod) {
			budget := &Budget{ID: "team", Key: NVIDIACard, Room: RoomOf(7, 7)}
			pod.Charge(Account{Step: StepQuota, Charges: Charges{pod.ChargeOf(budget)}})
		}, 3},
		"a tie": {func(pod *Pod) {
			pod.Constraints = append(pod.Constraints, Constraint{Rule: search.Avoid, TopologyKey: EachNode, ID: "all", Counts: func(*PodInfo) bool { return true }})
		}, 2},
	}
	for name, each := range rules {
		t.Run(name, func(t *testing.T) {
			cluster := clusterOf(each.rule, 8, 8)
			Equal(t, "copies", cluster.Count(setOf(1, 2)).MaxInstances, each.copies)
			Equal(t, "so many, in two jobs", cluster.Simulate(jobsOf(setOf(1, 2), setOf(each.copies-1, 2))).Answer(Empty).Status, Fits)
			Equal(t, "one more", cluster.Simulate(jobsOf(setOf(1, 2), setOf(each.copies, 2))).Answer(Empty).Status, NoFit)
		})
	}
}

func TestADeadEndComesWithBothRuns(t *testing.T) {
	whole := setOf(1, 8)
	answer := clusterOf(noRule, 8, 2).Simulate(jobsOf(whole, setOf(1, 1))).Answer(Empty)
	describe := func(run []Placed) map[string]string {
		nodes := map[string]string{}
		for _, placed := range run {
			nodes[placed.Workload] = placed.Node
		}
		return nodes
	}
	Equal(t, "status", answer.Status, OrderDependent)
	Equal(t, "placement", describe(answer.Placement), map[string]string{"w0": "n0", "w1": "n1"})
	Equal(t, "dead end", describe(answer.DeadEnd), map[string]string{"w1": "n0"})
	Equal(t, "the whole node's pod is stuck", answer.Stuck.Set == whole, true)
}

func TestADoubtTakesBackAPassAndNotARefusal(t *testing.T) {
	cluster := clusterOf(func(pod *Pod) { pod.CannotCheck(reason.Several{}) }, 8)
	Equal(t, "with room", cluster.Simulate(jobsOf(setOf(1, 8))).Answer(Empty).Status, Unverified)
	Equal(t, "without", cluster.Simulate(jobsOf(setOf(2, 8))).Answer(Empty).Status, NoFit)
}

func TestPhasesAreJudgedApart(t *testing.T) {
	inTurn := func(jobs int, first, second *PodSet) (all []*Job) {
		for range jobs {
			all = append(all, &Job{PodSets: []*PodSet{first, second}, Phases: [][]int{{0}, {1}}})
		}
		return all
	}
	cluster := clusterOf(noRule, 8)
	Equal(t, "each fills the node", cluster.Simulate(inTurn(1, setOf(8, 1), setOf(1, 8))).Answer(Empty).Status, Fits)
	Equal(t, "the second is too large", cluster.Simulate(inTurn(1, setOf(8, 1), setOf(2, 8))).Answer(Empty).Status, NoFit)

	// Only the last of the 64 ways, with every job in its second phase, has too many cards.
	tooMany := clusterOf(noRule, 11).Simulate(inTurn(6, setOf(1, 1), setOf(1, 2))).Answer(Empty)
	Equal(t, "past the most phases that are tried", tooMany.Status, Unverified)
	Equal(t, "its placement", len(tooMany.Placement), 0)
}

func TestAParentIsChargedWhatAChildDoesNotKeep(t *testing.T) {
	parent := &Budget{ID: "cohort", Room: RoomOf(4, 4)}
	lender := &Budget{ID: "lender", Room: RoomOf(Unbounded, Unbounded), Parent: parent, Keeps: RoomOf(3, 3)}
	borrower := &Budget{ID: "borrower", Room: RoomOf(6, 6), Parent: parent}
	used := ledger{}
	left := func() [2]int64 { return [2]int64{used.left(lender, Empty), used.left(borrower, Empty)} }

	Equal(t, "at first", left(), [2]int64{7, 4})
	used.charge(lender, 2, Empty)
	Equal(t, "within what is kept", left(), [2]int64{5, 4})
	used.charge(lender, 2, Empty)
	Equal(t, "beyond it", left(), [2]int64{3, 3})
}
