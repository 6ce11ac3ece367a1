package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// hostile would be markup, a link, a mention or a terminal's command, if it did not stay text.
const hostile = "<img src=x onerror=\"document.title='ran'\"></pre></script>|\\|``` @team [a](http://127.0.0.1:1)\n# b\x1b[2J"

// someClusters has clusters of two 8-card nodes. Every third has too little CPU, and the last one cannot be read.
func someClusters(t testing.TB, specs, clusters int) *Report {
	config, contents := session.Config{}, store.NewContents()
	for i := range specs {
		cards := int64(1) << (i % 4)
		s := spec.Spec{Name: fmt.Sprint("spec-", i), CPU: spec.Quantity(fmt.Sprint(cards * 8)), AcceleratorCount: cards}
		s.Accelerator = &spec.Metric{Name: "a100", K8sKey: "nvidia.com/gpu", Model: hostile}
		if i == 0 {
			s.DisplayName = "One card"
		}
		contents.Specs[s.Name] = s
	}
	for i := range clusters {
		var nodes string
		for _, name := range []string{"a", "b"} {
			encoded, err := json.Marshal(testenv.Node(name+hostile, fmt.Sprintf("cpu=%d memory=512Gi nvidia.com/gpu=8", 64-4*(i%3/2)), map[string]string{"node.kubernetes.io/instance-type": hostile}))
			Must(t, err)
			nodes += string(encoded)
		}
		cluster := session.ClusterConfig{Name: fmt.Sprint("cluster-", i), Snapshot: TempFile(t, "dump.json", nodes)}
		if i == clusters-1 {
			cluster.Snapshot += hostile
		}
		config.Clusters = append(config.Clusters, cluster)
		for name, s := range contents.Specs {
			contents.Offers[spec.OfferID{Cluster: cluster.Name, Spec: name}] = spec.Offer{Accepted: s, MinInstances: 1}
		}
	}
	return New(t.Context(), session.New(config), contents, Options{})
}

func TestTheWorstComesFirst(t *testing.T) {
	r := someClusters(t, 4, 4)
	Equal(t, "headline", r.headline(), "16 offers on 4 clusters: 1 no_fit, 4 unverified, 11 fits. On empty nodes, the most wasteful specs would strand 8 cards.")
	Equal(t, "first row", []string{r.Rows[0].Spec, r.Rows[0].Cluster, *r.Rows[0].Fix}, []string{"spec-3", "cluster-2", "cpu = 60 fits both nodes."})
	Equal(t, "the packing of the most wasteful", r.Rows[5].Packing, []Packing{{Kind: hostile + ", 60 CPU, 512Gi", Nodes: 2, Pods: 1, Cards: 8, Used: 4, Stranded: 4, Unit: "card", CPU: 53, CPURunsOut: true}})
	Equal(t, "offers that fail on no_fit, with those that were not read", len(r.Failing([]fit.Status{fit.NoFit})), 5)
	Equal(t, "offers that fail on nothing", len(r.Failing(nil)), 0)
}

func TestTextStaysText(t *testing.T) {
	r := someClusters(t, 4, 4)
	r.Rows[0].Fix = new(hostile)
	Contains(t, r.Text(), "<img src=x")
	Lacks(t, r.Text()+r.Markdown(), "\x1b")

	var decoded struct{ Rows []Row }
	Must(t, json.Unmarshal([]byte(r.JSON()), &decoded))
	Equal(t, "the fix in JSON", *decoded.Rows[0].Fix, hostile)

	var rendered strings.Builder
	Must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(r.Markdown()), &rendered))
	Equal(t, "cells", strings.Count(strings.Split(strings.Split(rendered.String(), "<th>Status")[1], "</table>")[0], "<td"), 16*8)
	Lacks(t, regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(rendered.String(), ""), "img", "@team", "<a ", "<h1")
}

func TestAThousandOffersStaySmall(t *testing.T) {
	r := someClusters(t, 20, 50)
	Equal(t, "the Markdown fits in a comment", len(r.Markdown()) < 65536, true)
	Contains(t, r.Markdown(), "Not shown: 960 more offers")
	Equal(t, "the page is under 2 MB", len(r.HTML()) < 2e6, true)
}
