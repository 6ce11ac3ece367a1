package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	shellquote "github.com/kballard/go-shellquote"
	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var recipes = flag.Int("recipes", 1, "how many recipes of explain to carry out on a real control plane")

var printedCommand = regexp.MustCompile(`(?m)^ +kubectl (.*)$`)

func TestThePrintedCommandsStartTheJob(t *testing.T) {
	t.Parallel()
	f, byCommands := startFleet(t), map[string]int{}
	for seed, done := uint64(0), 0; done < *recipes; seed++ {
		f.clear()
		random := rand.New(rand.NewPCG(seed, 5))
		nodes := 3 + random.IntN(3)
		for i := range nodes {
			f.Create(t, sample.Node{Name: sample.NodeName(i), Cards: 8, Labels: "zone: " + sample.Pick(random, "a", "b")}.String())
		}
		for i := range 2 + random.IntN(2) {
			server := sample.NewServer(random, fmt.Sprint("s", i)).Workload()
			server.Replicas, server.Kind = 2+random.IntN(2), sample.Pick(random, "", "", "StatefulSet", "Job")
			f.apply(server)
		}
		f.Apply(t, sample.Budget("s0", sample.Pick(random, "maxUnavailable: 0", "maxUnavailable: 1", "minAvailable: 1")))
		if !f.Reach(untilItStays, f.allRun) {
			continue
		}
		f.apply(sample.Workload{Kind: "Job", Name: "train", Replicas: 1 + random.IntN(2), Resources: sample.Cards(7 + random.IntN(2))})
		Eventually(t, "the scheduler to try the job", func() bool {
			tried := slices.DeleteFunc(f.pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != "train" || pod.Status.Conditions == nil })
			return len(tried) == f.wanted["train"].Replicas
		})
		printed := runInProcess(t, "explain", "job/train", "--kubeconfig", f.Kubeconfig).output
		commands := printedCommand.FindAllStringSubmatch(printed, -1)
		if commands == nil {
			continue
		}
		done++
		byCommands[fmt.Sprint(len(commands), " commands")]++
		for _, command := range commands {
			words, err := shellquote.Split(command[1])
			Must(t, err)
			if words[0] == "drain" {
				words = append(words, "--timeout=2m") // It would wait for a budget without end.
			}
			f.Kubectl(t, words...)
		}
		if !f.Reach(untilItRuns, f.allRun) {
			t.Errorf("seed %d:\n%s\n%s", seed, printed, f.Kubectl(t, "get", "pods", "-o", "wide"))
		}
	}
	t.Log(byCommands)
}

func TestAJobWithNoRetriesFailsInADrain(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.Create(t, sample.Nodes(8, 8))
	f.apply(sample.Workload{Kind: "Job", Name: "once", Replicas: 1, Spec: "backoffLimit: 0"})
	Eventually(t, "the job to run", f.allRun)
	node := f.pods()[0].Spec.NodeName
	snapshot := TempFile(t, "snapshot.json", runInProcess(t, "snapshot", "--kubeconfig", f.Kubeconfig).output)
	Contains(t, runInProcess(t, "check", "--snapshot", snapshot, "--drain", node).output, "no_fit", "lost default/Job/once")

	f.Kubectl(t, "drain", node)
	f.Kubectl(t, "wait", "job/once", "--for=condition=Failed")
}

func TestABudgetOfAShareOfAJobBlocksADrain(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.Create(t, sample.Nodes(8, 8))
	f.apply(sample.Workload{Kind: "Job", Name: "train", Replicas: 2})
	Eventually(t, "the job to run", f.allRun)
	drain := f.evicting(f.pods()[0].Spec.NodeName)
	budget := sample.Budget("train", "maxUnavailable: 1")
	said := runInProcess(t, append(drain.arguments, "check", "--kubeconfig", f.Kubeconfig, "-f", TempFile(t, "budget.yaml", budget))...)
	Contains(t, said.output, "no_fit", "blocks default/Job/train")

	f.Apply(t, budget)
	drain.make()
	Equal(t, "the drain ends", f.Reach(untilItStays, drain.isMade), false)
}
