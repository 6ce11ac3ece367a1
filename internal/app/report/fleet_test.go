package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// generatedFleet is a cluster in use, with what a plain recount needs of it.
type generatedFleet struct {
	nodes []*corev1.Node
	pods  []*corev1.Pod
	// sizes are the specs' cards and CPU. They are for the model A alone.
	sizes [][2]int64
}

func generateFleet(seed uint64) (g generatedFleet) {
	random := rand.New(rand.NewPCG(seed, 26))
	for i := range 3 + random.IntN(8) {
		cards, cpu := int64(4<<random.IntN(2)), int64(16<<random.IntN(3))
		model := map[string]string{"nvidia.com/gpu.product": string(rune('A' + random.IntN(2)))}
		node := testenv.Node(fmt.Sprint("node-", i), fmt.Sprintf("cpu=%d memory=512Gi nvidia.com/gpu=%d", cpu, cards), model)
		cards -= random.Int64N(5) / 4
		node.Status.Allocatable[fit.NVIDIACard] = *resource.NewQuantity(cards, resource.DecimalSI)
		node.Spec.Unschedulable = random.IntN(6) == 0
		if random.IntN(10) == 0 {
			node.Status.Conditions[0].Status = corev1.ConditionUnknown
		}

		for j := range random.IntN(4) {
			own := min(random.Int64N(3), cards)
			ownCPU := min(1+random.Int64N(20), cpu)
			cards, cpu = cards-own, cpu-ownCPU
			g.pods = append(g.pods, testenv.Pod(fmt.Sprint("pod-", i, "-", j), node.Name, "", fmt.Sprintf("cpu=%d nvidia.com/gpu=%d", ownCPU, own)))
		}
		g.nodes = append(g.nodes, node)
	}
	for range random.IntN(3) {
		g.sizes = append(g.sizes, [2]int64{1 << random.IntN(3), 4 + random.Int64N(16)})
	}
	return g
}

func (g generatedFleet) report(t testing.TB, options Options) *Report {
	var text []byte
	for _, node := range g.nodes {
		text = append(text, kube.Encode(node)...)
	}
	for _, pod := range g.pods {
		text = append(text, kube.Encode(pod)...)
	}
	contents := store.NewContents()
	for i, size := range g.sizes {
		s := spec.Spec{Name: fmt.Sprint("spec-", i), CPU: spec.Quantity(fmt.Sprint(size[1])), AcceleratorCount: size[0]}
		s.Accelerator = &spec.Metric{Name: "a", K8sKey: fit.NVIDIACard, SelectorKey: "nvidia.com/gpu.product", SelectorValues: []string{"A"}}
		contents.Specs[s.Name] = s
		contents.Offers[spec.OfferID{Cluster: "c", Spec: s.Name}] = spec.Offer{Accepted: s, MinInstances: 1}
	}
	config := session.Config{Clusters: []session.ClusterConfig{{Name: "c", Snapshot: TempFile(t, "dump.json", string(text))}}}
	return New(t.Context(), session.New(config), contents, options)
}

func cardsAndCPU(list corev1.ResourceList) [2]int64 {
	return [2]int64{list.Name(fit.NVIDIACard, resource.DecimalSI).Value(), list.Cpu().Value()}
}

// recount has, by model, the total, unhealthy, used, free, blocked and unoffered cards.
func (g generatedFleet) recount() map[string][6]int64 {
	sizes, rows := g.sizes, map[string][6]int64{}
	for _, pod := range g.pods {
		if size := cardsAndCPU(pod.Spec.Containers[0].Resources.Requests); g.sizes == nil && size[0] > 0 {
			sizes = append(sizes, size)
		}
	}
	for _, node := range g.nodes {
		model := node.Labels["nvidia.com/gpu.product"]
		whole := cardsAndCPU(node.Status.Capacity)
		left := cardsAndCPU(node.Status.Allocatable)
		var used, usable int64
		for _, pod := range g.pods {
			if size := cardsAndCPU(pod.Spec.Containers[0].Resources.Requests); pod.Spec.NodeName == node.Name {
				used += size[0]
				left = [2]int64{left[0] - size[0], left[1] - size[1]}
			}
		}
		if node.Spec.Unschedulable {
			left[0] = 0
		}
		if node.Status.Conditions[0].Status != corev1.ConditionTrue {
			left[0], used = 0, 0
		}
		isOffered, isWanted := g.sizes == nil, false

		for _, size := range sizes {
			for pods := int64(1); pods*size[0] <= left[0] && pods*size[1] <= left[1]; pods++ {
				usable = max(usable, pods*size[0])
			}
			isOffered = isOffered || model == "A" && size[0] <= whole[0] && size[1] <= whole[1]
			isWanted = isWanted || size[0] <= cardsAndCPU(node.Status.Allocatable)[0] && size[1] <= whole[1]

		}
		counts := [6]int64{whole[0], whole[0] - used - left[0], used, left[0]}
		if !isOffered {
			counts[5] = whole[0]
		} else if isWanted || g.sizes != nil {
			counts[4] = left[0] - usable
		}
		for i := range counts {
			counts[i] += rows[model][i]
		}
		rows[model] = counts
	}
	return rows
}

func TestEveryFormatHasTheFiguresOfAPlainRecount(t *testing.T) {
	var blocked int64
	cells := regexp.MustCompile(`<td[^>]*>`)
	for seed := range uint64(200) {
		g := generateFleet(seed)
		r, got := g.report(t, Options{}), map[string][6]int64{}
		saved, err := ParseBaseline([]byte(r.JSON()))
		Must(t, err)
		page := cells.ReplaceAllString(r.HTML(), "|")
		markdown := strings.ReplaceAll(r.Markdown(), "`", "")
		gauges := r.Prometheus()
		for _, row := range saved.Fleet.Rows {
			got[row.Model] = [6]int64{row.Total, row.Unhealthy, *row.Used, *row.Free, *row.Blocked, ptr.Deref(row.Unoffered, 0)}
			line := fmt.Sprintf("|c|%s|%d|%d|%d|%d|%d|%s|%d|%d", row.Model, row.Total, row.Unhealthy, *row.Used, *row.Free, *row.Blocked, figure(row.Unoffered), *row.Waiting, *row.Largest)
			Contains(t, page, line+" <")
			Contains(t, markdown, strings.ReplaceAll(line, "|", " | ")[1:]+" |")
			for i, name := range []string{"capacity", "unhealthy", "used", "free", "blocked", "unoffered"}[:5+min(len(g.sizes), 1)] {
				Contains(t, gauges, fmt.Sprintf(`aiinfra_fleet_%s{cluster="c",k8s_key="nvidia.com/gpu",model=%q,unit="card"} %d`, name, row.Model, got[row.Model][i]))
			}
		}
		Equal(t, fmt.Sprint("seed ", seed), got, g.recount())
		cards, byCause := saved.Cards(), int64(0)
		for name, count := range map[string]int64{"total": cards.Total, "used": cards.Used, "free": cards.Free, "unhealthy": cards.Unhealthy, "blocked": cards.Blocked} {
			Contains(t, page, fmt.Sprintf(`id=%q>%d<`, name, count))
		}
		for _, blocker := range saved.Blockers {
			byCause += blocker.Count
			Contains(t, page, fmt.Sprintf("|%s|%d", blocker.Name, blocker.Count))
			Contains(t, markdown, fmt.Sprintf("| %s | %d |", blocker.Name, blocker.Count))
		}
		Equal(t, "blocked cards that have a cause", byCause, cards.Blocked)
		verifyStranded(t, r)
		for _, row := range saved.Rows {

			most := figure(row.MaxInstances)
			now := figure(row.AvailableInstances)
			Contains(t, page, fmt.Sprintf("When empty<dd>%s</div><div><dt>Room now<dd>%s<", most, now), fmt.Sprintf(`id="stranded">%d<`, saved.Stranded))
			Contains(t, markdown, fmt.Sprintf("| %s | c | %s | %s | %s |", row.Spec, most, now, row.strandedFigure()))
			Contains(t, gauges, fmt.Sprintf(`aiinfra_offer_max_instances{cluster="c",spec=%q} %s`, row.Spec, most))
			Contains(t, gauges, fmt.Sprintf(`aiinfra_offer_available_instances{cluster="c",spec=%q} %s`, row.Spec, now))
		}
		blocked += cards.Blocked
	}
	Equal(t, "enough cards are blocked to mean something", blocked > 200, true)
}

var pictured = regexp.MustCompile(`(?:<figcaption>(\d+) node.*?, (\d+) stranded|with (\d+) stranded in all)`)

// verifyStranded holds each offer's cell and pictures to its JSON, and the headline to the offers.
func verifyStranded(t *testing.T, r *Report) {
	var most, sum int64
	for _, row := range r.Rows {
		_, details, _ := strings.Cut(r.HTML(), `<details id="`+row.ID())
		details, _, _ = strings.Cut(details, "</details>")
		var inPictures int64
		for _, match := range pictured.FindAllStringSubmatch(details, -1) {
			number := func(group int) int64 { value, _ := strconv.ParseInt(match[group], 10, 64); return value }
			inPictures += number(1)*number(2) + number(3)
		}
		Equal(t, "stranded in the pictures", inPictures, row.Stranded())
		if row.Stranded() > 0 {
			Contains(t, r.HTML(), fmt.Sprintf("<b>%d</b><small>%s stranded", *row.MaxInstances, wording.Counted(row.Stranded(), "card")))
		}
		most, sum = max(most, row.Stranded()), sum+row.Stranded()
	}
	Equal(t, "the headline is between the worst offer and all of them", most <= r.Stranded && r.Stranded <= sum, true)
}

func TestAnOfferThatLosesATenthHasShrunk(t *testing.T) {
	g := generatedFleet{sizes: [][2]int64{{1, 1}}}
	for i := range 10 {
		g.nodes = append(g.nodes, testenv.Node(fmt.Sprint(i), "cpu=8 nvidia.com/gpu=1", map[string]string{"nvidia.com/gpu.product": "A"}))
	}
	baseline, err := ParseBaseline([]byte(g.report(t, Options{}).JSON()))
	Must(t, err)
	Contains(t, g.report(t, Options{Baseline: baseline}).Text(), "Nothing has changed")
	for _, left := range []int{9, 8} {
		g.nodes = g.nodes[:left]
		r := g.report(t, Options{Baseline: baseline})
		Equal(t, "offers that fail", len(r.Failing([]fit.Status{session.Shrunk})), 9-left)
		Contains(t, r.Markdown(), fmt.Sprint("It fits ", left, " times, and fitted 10."), fmt.Sprint(10-left, " of the 10 that were healthy"))
	}
	_, err = ParseBaseline([]byte(`{"kind": "List"}`))
	ErrorContains(t, err, "no rows", "report --format json")
}

func FuzzBaseline(f *testing.F) {
	g := generateFleet(1)
	r := g.report(f, Options{})
	f.Add(r.JSON())
	f.Fuzz(func(t *testing.T, text string) {
		if baseline, err := ParseBaseline([]byte(text)); err == nil {
			r.compareWith(baseline)
			Lacks(t, r.Text(), "\x1b")
		}
	})
}
