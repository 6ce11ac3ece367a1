package rules

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// windows takes the pod slots of Windows nodes, where a Linux job is bound and then cannot start.
type windows struct{}

func (windows) Owns(node *fit.Node, key string) bool {
	return key == spec.Pods && node.Labels[corev1.LabelOSStable] == string(corev1.Windows)
}

func (windows) Count(node *fit.Node, _ string, request *fit.Request) fit.Allocation {
	// A pod that selects a node by either label, or by an affinity of its own, means to run there.
	meant := request.Selects(node, corev1.LabelOSStable) || request.Selects(node, corev1.LabelWindowsBuild) ||
		request.NodeAffinity != nil && strings.Contains(request.NodeAffinity.String(), string(corev1.Windows))
	return fit.Allocation{ByAllocatable: meant, FailsAfterBinding: !meant}
}

func (windows) Explain(nodes []*fit.Node, _ string, _ *fit.Request) string {
	return fmt.Sprintf(`%s %s Windows, where a Linux job cannot start. node_selector = { %q = "linux" } keeps pods off such nodes.`,
		wording.Few(fit.NamesOf(nodes)), wording.Agree(len(nodes), "runs", "run"), corev1.LabelOSStable)
}
