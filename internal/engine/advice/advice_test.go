package advice

import (
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func reasonsOf(result *fit.Result) string { return strings.Join(Reasons(result), "\n") }

func TestOverheadOfAKeyThatNoNodeHas(t *testing.T) {
	for _, key := range []string{"rdma/hcaa", "rdma/HCA", "hugepages-2Mi"} {
		source := fit.Snapshot{Nodes: []fit.Node{node("a", "cpu=8 rdma/hca=1")}}
		result := newCluster(source, nil, rules.Settings{PodOverhead: spec.Amounts{key: 1}}).Check(size("1", "", "", 0).Demand(), 1)
		Equal(t, key, result.Status, fit.NoFit)
		Contains(t, reasonsOf(result), "No node has "+key, "pod_overhead adds")
	}
}

func TestATemplateDoesNotKeepItsHostname(t *testing.T) {
	const hostname = "kubernetes.io/hostname"
	cluster := newCluster(fit.Snapshot{}, nil, rules.Settings{Templates: []fit.Node{node("a", "cpu=8", labelled(hostname, "a"))}})
	result := cluster.Check(size("1", "", "", 0, func(s *spec.Spec) { s.NodeSelector = map[string]string{hostname: "a"} }).Demand(), 1)
	Equal(t, "status", result.Status, fit.NoFit)
	Lacks(t, reasonsOf(result), "fits")
}

func TestARefusalCountsNodesWhoseCardsAreUnverified(t *testing.T) {
	cluster := newCluster(fit.Snapshot{Nodes: []fit.Node{node("a", "cpu=8 memory=8Gi")}}, mapping(fit.NVIDIACard), rules.Settings{})
	result := cluster.Check(size("4", "", fit.NVIDIACard, 1).Demand(), 3)
	Equal(t, "result", []int64{result.MaxInstances, result.AvailableInstances}, []int64{2, 2})
	Contains(t, Summary(result, "s")+reasonsOf(result), "fits at most 2 of 3", "at most 2 instances", "cpu runs out first")
	Lacks(t, reasonsOf(result), "Ready")
}

func TestAdviceThatIsUnverifiedSaysSo(t *testing.T) {
	source := fit.Snapshot{Nodes: []fit.Node{node("a", "cpu=64 memory=64Gi nvidia.com/gpu=8", labelled(product, "A100"))}}
	cluster := newCluster(source, nil, rules.Settings{UnreportedKeys: []string{"a.com/b"}})
	for setting, s := range map[string]spec.Spec{
		"cpu = 64":                   size("100", "", "", 0),
		`k8s_key = "nvidia.com/gpu"`: size("1", "", "nvidia.com/GPU", 1),
		`selector_values = ["A100"]`: size("1", "", fit.NVIDIACard, 1, ofModel(product, "A10")),
	} {
		extra("a.com/b", "1")(&s)
		reasons := reasonsOf(cluster.Check(s.Demand(), 1))
		Contains(t, reasons, setting+" may fit", "unverified")
		Lacks(t, reasons, " fits")
	}
}
