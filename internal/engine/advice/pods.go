package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// holders names the pods that take some resources on a node, the largest by the first resource first. It is empty where there are none.
func (r explainer) holders(node int, areKept bool, keys ...string) string {
	pods := slices.DeleteFunc(slices.Clone(r.Cluster.Nodes[node].Pods), func(pod *fit.RunningPod) bool {
		isTaken := func(key string) bool { return pod.Takes(key) > 0 }
		return r.Cluster.Nodes[node].Horizon.Keeps(pod) != areKept || !slices.ContainsFunc(keys, isTaken)
	})
	slices.SortFunc(pods, func(a, b *fit.RunningPod) int {
		return cmp.Or(cmp.Compare(b.Takes(keys[0]), a.Takes(keys[0])), cmp.Compare(a.Name, b.Name))
	})
	names := make([]string, len(pods))
	for i, pod := range pods {
		var details []string
		for _, key := range keys {
			if key != spec.Pods {
				details = append(details, spec.Readable(key, pod.Takes(key)))
			}
		}
		if owner := pod.Owner(); owner.Name != "" && pod.Owners != nil && owner.Kind != "Node" {
			details = append(details, "of the "+owner.Kind+" "+owner.Name)
		}
		names[i] = pod.Title()
		if details != nil {
			names[i] += " (" + strings.Join(details, ", ") + ")"
		}
	}
	return wording.Few(names)
}

// explainTaken says, after a space, what jobs have taken on a node that would otherwise hold the pod. It may be empty.
func (r explainer) explainTaken() string {
	if r.OnNodes()[fit.NowAtMost] >= r.Wanted {
		return ""
	}
	for node, filter := range r.Filters {
		if !filter.Usable() || r.Resources.PodsThatFit(node, fit.Empty) == 0 {
			continue
		}
		for _, resource := range r.Resources {
			if holders := r.holders(node, false, resource.Key); holders != "" && resource.PodsThatFit(node, fit.Now) == 0 {
				return fmt.Sprintf(" On %s, they take the %s: %s.", r.nodeName(node), describeKey(resource.Key), holders)
			}
		}
	}
	return ""
}
