package fit_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var questions = flag.Int("questions", 500, "how many generated questions to compare with the plain search")

var inDefault = spec.Scope{Namespaces: []string{"default"}}

func clusterFor(t *testing.T, q sample.SmallQuestion) *fit.Cluster {
	var text string
	for _, node := range q.Nodes {
		text += sample.Document("%s", kube.Encode(node))
	}
	for _, pod := range q.Running {
		text += sample.Document("%s", kube.Encode(pod))
	}
	objects, err := snapshot.Read(sample.Dump(t, text), nil)
	Must(t, err)
	return rules.NewCluster("lab", objects, rules.Settings{})
}

func TestTheStatusIsThatOfAPlainSearch(t *testing.T) {
	t.Parallel()
	statuses := map[fit.Status]int{}
	for seed := range *questions {
		q := sample.NewSmallQuestion(seed)
		var sets []*fit.PodSet
		var jobs []*fit.Job
		for i, pod := range q.Templates {
			template := corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
			sets = append(sets, fit.NewPodSet(fmt.Sprint("set-", i), int64(q.Counts[i]), template, inDefault))
			jobs = append(jobs, fit.JobOf(sets[i]))
		}
		simulation := clusterFor(t, q).Simulate(jobs)
		empty, now := simulation.Answer(fit.Empty), simulation.Answer(fit.Now)
		Equal(t, fmt.Sprint("seed ", seed), empty.Status, sample.SearchPlainly(q, nil).Status())
		Equal(t, fmt.Sprint("seed ", seed, ", now"), now.Status, sample.SearchPlainly(q, q.Running).Status())
		statuses[empty.Status]++

		var placed []int
		var nodes []string
		for _, some := range empty.Placement {
			placed = append(placed, slices.Repeat([]int{slices.Index(sets, some.Set)}, int(some.Count))...)
			nodes = append(nodes, slices.Repeat([]string{some.Node}, int(some.Count))...)
		}
		Equal(t, fmt.Sprint("seed ", seed, ": the placement is a run"), q.Allows(placed, nodes), true)
		Equal(t, fmt.Sprint("seed ", seed, ": it is whole"), int64(len(placed)) == simulation.Size().Pods, empty.Status != fit.NoFit)
	}
	t.Log(statuses)
	Equal(t, "each status is common", min(statuses[fit.Fits], statuses[fit.OrderDependent], statuses[fit.NoFit]) > *questions/20, true)
}

func TestASpecAndTheSamePodsAsAJobAgree(t *testing.T) {
	t.Parallel()
	statuses := map[fit.Status]int{}
	for seed := range *questions {
		q, random := sample.NewSmallQuestion(seed), rand.New(rand.NewPCG(uint64(seed), 31))
		for _, node := range q.Nodes {
			switch random.IntN(10) {
			case 0:
				node.Labels[corev1.LabelOSStable] = "windows"
			case 1:
				node.Labels["nvidia.com/gpu.sharing-strategy"], node.Labels["nvidia.com/gpu.replicas"] = "mps", "2"
			case 2:
				node.Status.Conditions[0].Status = corev1.ConditionUnknown
			}
		}
		pod, count := q.Templates[0].Spec, int64(q.Counts[0])
		pod.Affinity, pod.TopologySpreadConstraints, pod.Containers[0].Ports = nil, nil, nil
		set := fit.NewPodSet(fit.MainSet, count, corev1.PodTemplateSpec{Spec: pod}, inDefault)
		cluster := clusterFor(t, q)
		want := cluster.Simulate([]*fit.Job{fit.JobOf(set)}).Verdict().Status
		statuses[want]++
		if want == fit.OrderDependent {
			want = fit.Unverified
		}
		Equal(t, fmt.Sprint("seed ", seed), cluster.Check(set.Demand, count).Status, want)
	}
	t.Log(statuses)
	Equal(t, "each status comes up", min(statuses[fit.Fits], statuses[fit.OrderDependent], statuses[fit.Degraded], statuses[fit.NoFit]) > 0, true)
}
