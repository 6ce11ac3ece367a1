package acceptance

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// traceRows is a file of the public trace cluster-trace-gpu-v2023, less its header.
func traceRows(t testing.TB, name string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(ReadFile(t, filepath.Join(Outside(t, "traces"), name)))).ReadAll()
	Must(t, err)
	return rows[1:]
}

func traceSize(row []string) string {
	size := fmt.Sprintf("cpu=%sm memory=%sMi", row[1], row[2])
	if row[3] != "0" {
		size += " nvidia.com/gpu=" + row[3]
	}
	return size
}

func traceNodes(t testing.TB) (nodes []*corev1.Node) {
	for _, row := range traceRows(t, "openb-nodes.csv") {
		nodes = append(nodes, Node(row[0], traceSize(row), map[string]string{corev1.LabelHostname: row[0], "nvidia.com/gpu.product": row[4]}))
	}
	return nodes
}

// tracePods gives a pod that shares a card a whole one.
func tracePods(t testing.TB, withCardsOnly bool) (pods []*corev1.Pod) {
	for _, row := range traceRows(t, "openb-pods.csv") {
		if row[3] != "0" || !withCardsOnly {
			pods = append(pods, Pod(row[0], "", "", traceSize(row)))
		}
	}
	return pods
}

func TestThePodsOfATraceGetAProvenAnswer(t *testing.T) {
	t.Parallel()
	nodes := dump(t, traceNodes(t)) + wholeCluster
	pods := tracePods(t, true)
	for _, count := range []int{200, 4000, 7000} {
		answer := checkFiles(t, nodes, dump(t, nil, pods[:count]...))
		t.Log(count, answer.Status, answer.Accelerators)
		Equal(t, fmt.Sprint(count, " pods: ", answer.Reasons), answer.Status != fit.Unverified, true)
	}
}

// generateMix has jobs that ask for a half to all of the cards of some of the nodes.
func generateMix(seed int, all []*corev1.Node) (nodes []*corev1.Node, jobs string) {
	random := rand.New(rand.NewPCG(uint64(seed), 4))
	var cards int64
	for _, i := range random.Perm(len(all))[:50+random.IntN(451)] {
		nodes = append(nodes, all[i])
		cards += all[i].Status.Allocatable.Name(fit.NVIDIACard, resource.DecimalSI).Value()
	}
	count := 2 + random.IntN(5)
	share := int(float64(cards) * (0.5 + random.Float64()/2) / float64(count))
	for job := range count {
		each := sample.Pick(random, 1, 1, 2, 4, 8)
		size := fmt.Sprintf("cpu=%d memory=%dGi nvidia.com/gpu=%d", each*sample.Pick(random, 2, 4, 8, 11), each*sample.Pick(random, 8, 16, 32, 40), each)
		jobs += replicaSet(fmt.Sprint("job-", job), max(share/each, 1), Pod("", "", "", size))
	}
	return nodes, jobs
}

var mixes = flag.Int("mixes", 40, "how many generated mixes of jobs to check on the trace's nodes")

func TestFewMixesAreUnverified(t *testing.T) {
	t.Parallel()
	all, statuses := traceNodes(t), map[fit.Status]int{}
	for seed := range *mixes {
		nodes, jobs := generateMix(seed, all)
		statuses[checkFiles(t, dump(t, nodes)+wholeCluster, jobs).Status]++
	}
	t.Log(statuses)
	Equal(t, "at most 5% are unverified", statuses[fit.Unverified]*20 <= *mixes, true)
}

func traceCluster(t testing.TB) *fit.Cluster {
	objects, err := snapshot.Read(TempFile(t, "nodes.json", dump(t, traceNodes(t))), nil)
	Must(t, err)
	return rules.NewCluster("trace", objects, rules.Settings{})
}

// The bounds are those of a plain greedy choice with swaps.
func TestTheMenuForATrace(t *testing.T) {
	t.Parallel()
	var needs []suggest.Need
	for _, pod := range tracePods(t, false) {
		asked := spec.AmountsOf(pod.Spec.Containers[0].Resources.Requests)
		needs = append(needs, suggest.Need{Count: 1, Shape: suggest.Shape{Cards: asked[fit.NVIDIACard], CPU: asked[spec.CPU], Memory: asked[spec.Memory]}})
	}
	nodes := traceCluster(t)
	for most, padding := range map[int]float64{12: 0.0825, 22: 0.0325} {
		menu := suggest.Choose(nodes, needs, most)
		t.Log(most, *menu.Covered, *menu.Padding)
		Equal(t, fmt.Sprint(most, " specs: all covered, and with little padding"), []bool{len(menu.Specs) <= most, *menu.Covered == 1, *menu.Padding <= padding}, []bool{true, true, true})
	}
}
