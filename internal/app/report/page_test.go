package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// scene is one cluster, and the specs that it is offered in the default namespace, each as its cards and its cores.
type scene struct {
	name, objects string
	specs         [][2]int64
	baseline      *Report
}

func (s scene) report(t testing.TB, more ...session.ClusterConfig) *Report {
	contents := store.NewContents()
	for _, size := range s.specs {
		offered := spec.Spec{Name: fmt.Sprintf("gpu-%dx%d", size[0], size[1]), AcceleratorCount: size[0], CPU: spec.Quantity(fmt.Sprint(size[1]))}
		offered.Accelerator = &spec.Metric{Name: "gpu", K8sKey: fit.NVIDIACard}
		contents.Specs[offered.Name] = offered
		offer := spec.Offer{Accepted: offered, MinInstances: 1, Scope: spec.Scope{Namespaces: []string{"default"}}}
		contents.Offers[spec.OfferID{Cluster: "lab" + s.name, Spec: offered.Name}] = offer
	}
	clusters := slices.Concat(more, []session.ClusterConfig{{Name: "lab" + s.name, Snapshot: sample.Dump(t, s.objects)}})
	return New(t.Context(), session.New(session.Config{Clusters: clusters}), contents, Options{Baseline: s.baseline})
}

func nodesOf(model string, count, cards int) (text string) {
	for i := range count {
		text += sample.Node{Name: fmt.Sprint(model, "-", i), Cards: cards, Labels: "nvidia.com/gpu.product: " + model}.String()
	}
	return text
}

func podOf(name, model string, cards int) sample.Workload {
	return sample.Workload{Name: name, Resources: "cpu: 4, " + sample.Cards(cards), Pod: "nodeSelector: {nvidia.com/gpu.product: " + model + "}"}
}

type viewer struct {
	*testing.T
	browser *rod.Browser
}

func (v viewer) open(r *Report, width int) *rod.Page {
	return testenv.OpenPage(v.T, v.browser, r.HTML(), width, "light")
}

func textOf(page *rod.Page, selector string) string {
	return page.MustEval(`selector => [...document.querySelectorAll(selector)].map(element => element.textContent).join(" ")`, selector).Str()
}

// isInView reports whether the top of an element, and all its width, are on the screen.
func isInView(page *rod.Page, selector string) bool {
	return page.MustEval(`selector => {
		const box = document.querySelector(selector).getBoundingClientRect();
		return box.top >= -1 && box.top + 40 < innerHeight && box.left >= 0 && box.right <= innerWidth;
	}`, selector).Bool()
}

func TestWhatThePageShows(t *testing.T) {
	browser := testenv.Browser(t)
	for name, look := range map[string]func(viewer){
		"blocked counts the sizes that may use a node": blockedCards,
		"lost nodes come first":                        lostNodes,
		"stranded has one meaning":                     strandedCards,
		"shares are not cards":                         sharesOfCards,
		"the address follows the offer":                addressOfOffer,
		"the first screen":                             firstScreen,
	} {
		t.Run(name, func(t *testing.T) { look(viewer{t, browser}) })
	}
}

func blockedCards(v viewer) {
	hungry := sample.Workload{Name: "etl", Resources: "cpu: 58"}
	a100 := nodesOf("a100", 4, 8) + hungry.On("a100-0", "a100-1", "a100-2", "a100-3")
	training := podOf("train", "a100", 2).On("a100-0", "a100-1", "a100-2", "a100-3")
	small := podOf("small", "l4", 1)
	small.Resources = sample.Cards(1)
	for _, objects := range []string{a100 + training + nodesOf("l4", 2, 1), a100 + training + nodesOf("l4", 2, 1) + small.On("l4-0")} {
		Equal(v, "blocked", textOf(v.open(scene{objects: objects}.report(v), 1280), "#blocked"), "24")
	}
}

func lostNodes(v viewer) {
	const ready = `conditions: [{type: Ready, status: "True"}]`
	running := podOf("train", "h100", 8).On("h100-0", "h100-1", "h100-2", "h100-3", "h100-4", "h100-5")
	h100, cpu := nodesOf("h100", 6, 8), nodesOf("cpu", 3, 0)
	baseline := scene{objects: h100 + cpu + running}.report(v)

	lost := strings.ReplaceAll(h100, ready, `conditions: [{type: Ready, status: Unknown}]`)
	page := v.open(scene{objects: lost + cpu + running, baseline: baseline}.report(v), 1280)
	Contains(v, textOf(page, "main > :first-child li:first-child"), "h100 on lab: worse: 48 of the 48 that were healthy are lost")
	Equal(v, "unhealthy", textOf(page, "#unhealthy"), "48")

	page = v.open(scene{objects: h100 + running, baseline: baseline}.report(v), 1280)
	Contains(v, textOf(page, "#changes"), "nodes on lab: worse: 3 of the 9")
	page = v.open(scene{name: "-monday", objects: h100 + cpu + running, baseline: baseline}.report(v), 1280)
	Contains(v, textOf(page, "#changes"), "Nothing has changed")

	unread := scene{name: "-2", objects: cpu + running, baseline: baseline}.report(v, session.ClusterConfig{Name: "lab", Snapshot: "absent.json"})
	Contains(v, textOf(v.open(unread, 1280), "#changes"), "It was not read this time")
	Lacks(v, unread.Text(), "lost")
	Equal(v, "what fails on shrunk", unread.Failures([]fit.Status{session.Shrunk}), "1 unread cluster")
}

func strandedCards(v viewer) {
	page := v.open(scene{objects: sample.Nodes(8, 4, 4), specs: [][2]int64{{8, 8}}}.report(v), 1280)
	Equal(v, "stranded", textOf(page, "#stranded"), "0")
	Equal(v, "pictures", textOf(page, "figcaption"), "1 node of 64 CPU, 512Gi: 1 pod on each")

	underQuota := scene{objects: sample.Nodes(8, 8, 8, 8, 8) + sample.Quota("requests.nvidia.com/gpu: 28"), specs: [][2]int64{{1, 16}}}
	page = v.open(underQuota.report(v), 1280)
	Equal(v, "the headline and the cell", textOf(page, "#stranded, td small"), "8 8 cards stranded")

	// The nodes that are too small for the spec strand most.
	shapes := sample.Node{Name: "large", Cards: 8}.String()
	for i := range 40 {
		shapes += strings.ReplaceAll(sample.Node{Name: fmt.Sprint("small-", i), Cards: 8}.String(), "cpu: 64", fmt.Sprint("cpu: ", i+1))
	}
	page = v.open(scene{objects: shapes, specs: [][2]int64{{8, 60}}}.report(v), 1280)
	Equal(v, "pictures", textOf(page, "figcaption"), "1 node of 64 CPU, 512Gi: 1 pod on each")
	Contains(v, textOf(page, "details .hint"), "40 more kinds of node, with 320 stranded")
}

func sharesOfCards(v viewer) {
	sliced := sample.Node{Name: "sliced", Cards: 80, Labels: `nvidia.com/gpu.product: t4, nvidia.com/gpu.replicas: "10", nvidia.com/gpu.count: "8"`}
	shared := podOf("notebook", "t4", 1).On("sliced")
	page := v.open(scene{objects: nodesOf("a100", 1, 8) + sliced.String() + shared, specs: [][2]int64{{1, 8}}}.report(v), 1280)
	Equal(v, "cards, and stranded cards", textOf(page, "#total, #stranded"), "8 0")
	Contains(v, textOf(page, "main"), "72 shares stranded", "default (slices and shares)")

	const register = `annotations: {hami.io/node-nvidia-register: "c0,10,16000,100,T4,0,true:c1,10,16000,100,T4,0,true:"}, labels:`
	full := strings.Replace(sample.Node{Name: "hami", Cards: 20}.String(), "labels:", register, 1)
	for _, card := range []string{"c0", "c1"} {
		holds := `annotations: {hami.io/vgpu-devices-allocated: "` + card + `,NVIDIA,16000,0:;"}, ownerReferences:`
		full += strings.ReplaceAll(sample.Workload{Name: card, Resources: sample.Cards(1)}.On("hami"), "ownerReferences:", holds)
	}
	Equal(v, "free shares of two full cards", textOf(v.open(scene{objects: full}.report(v), 1280), "td[data-name=Free]"), "0")
}

func addressOfOffer(v viewer) {
	page := v.open(someClusters(v, 20, 8), 1280)
	page.MustElement("#words").MustInput("cluster-3")
	page.MustElement("a[href='#spec-17~cluster-3']").MustClick()
	page.MustReload().MustWaitLoad()
	Eventually(v, "the offer to be in view", func() bool { return isInView(page, "[id='spec-17~cluster-3']") })
	Equal(v, "the filter", page.MustElement("#words").MustText(), "cluster-3")

	page.MustElement("[id='spec-5~cluster-3'] summary").MustClick()
	Equal(v, "the address", page.MustEval(`() => location.hash`).Str(), "#spec-5~cluster-3")
}

func firstScreen(v viewer) {
	spread := podOf("serve", "a100", 6).On("a100-0", "a100-1", "a100-2") + podOf("train", "a100", 8).On("")
	s := scene{objects: nodesOf("a100", 4, 8) + spread, specs: [][2]int64{{1, 4}, {8, 99}}}
	s.baseline, s.objects = s.report(v), nodesOf("a100", 3, 8)+spread
	withoutPods := session.ClusterConfig{Name: "nodes-only", Snapshot: TempFile(v, "nodes.yaml", sample.Nodes(8))}
	r := s.report(v, session.ClusterConfig{Name: "gone", Snapshot: "absent.json"}, withoutPods)
	for _, width := range []int{1280, 375} {
		page := v.open(r, width)
		order := page.MustEval(`() => [...document.querySelectorAll("main > *")].slice(0, 5).map(element => element.id).join(" ")`)
		Equal(v, "the order", order.Str(), "unread changes broken causes cards")
		Equal(v, fmt.Sprint("the last of the lead is in view at ", width), isInView(page, "#causes"), true)
		Contains(v, textOf(page, "#unread"), "all of it on gone", "its pods on nodes-only: Every healthy card counts as free")
		Contains(v, textOf(page, "#broken a"), "gpu-8x99")
		Contains(v, textOf(page, "#causes"), "1 pod with 8 cards", "default/Deployment/train")
		Contains(v, textOf(page, "#terms dt"), "Blocked", "Stranded", "Unhealthy", "Unoffered", "Waiting", "Largest", "Padding")
		page.MustElement("td[data-name=Free]").MustEval(`() => this.closest("tr").scrollIntoView({block: "center", inline: "start"})`)
		Equal(v, fmt.Sprint("Free and Blocked are in view at ", width), isInView(page, "td[data-name=Free]") && isInView(page, "td[data-name=Blocked]"), true)
	}
	row := r.Fleet.Rows[0]
	Equal(v, "waiting and largest", []int64{*row.Waiting, *row.Largest}, []int64{8, 2})
}
