package inventory

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// moveDisplaced puts the jobs of the excluded nodes on the others, the largest first, and says how that went.
// A running pod's selector and tolerations are not kept, so each goes to the first node with room and no taint that its own lacked.
func (i *Inventory) moveDisplaced(nodes []fit.Node) string {
	text := fmt.Sprintf("exclude_nodes leaves out %s.", wording.Counted(len(i.Excluded), "node"))
	tolerations := map[string][]corev1.Toleration{}
	for _, node := range i.Excluded {
		tolerations[node.Name] = []corev1.Toleration{}
		for _, taint := range node.Spec.Taints.Typed() {
			tolerations[node.Name] = append(tolerations[node.Name], spec.TolerationOf(taint))
		}
	}
	pods := slices.DeleteFunc(slices.Clone(i.Pods.Items), func(pod *Pod) bool {
		return tolerations[pod.Node] == nil || pod.Permanent || pod.Terminating
	})
	if len(pods) == 0 {
		return text
	}
	slices.SortFunc(pods, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.devices(), a.devices()), cmp.Compare(b.Takes(spec.CPU), a.Takes(spec.CPU)), ComparePods(a, b))
	})
	// Room only shrinks, so a pod starts where the last one like it stopped.
	next, homeless := map[string]int{}, 0
	for _, pod := range pods {
		like := fmt.Sprint(pod.Requests, tolerations[pod.Node])
		found := slices.IndexFunc(
			nodes[next[like]:],
			func(node fit.Node) bool { return node.HasRoomFor(&pod.RunningPod, tolerations[pod.Node]) },
		)
		if found >= 0 {
			next[like] += found
			nodes[next[like]].Add(&pod.RunningPod)
		} else {
			next[like] = len(nodes)
			homeless++
		}
	}
	return fmt.Sprintf(
		"%s Their %s moved to the others for the counts of now, and %d %s no room.",
		text,
		wording.Counted(len(pods), "job pod")+wording.Agree(len(pods), " was", " were"),
		homeless,
		wording.Agree(homeless, "finds", "find"),
	)
}

// devices is the number of all its extended resources.
func (p *Pod) devices() (count int64) {
	for _, request := range p.Requests {
		if spec.IsExtended(request.Key) {
			count = spec.Add(count, request.Amount)
		}
	}
	return count
}
