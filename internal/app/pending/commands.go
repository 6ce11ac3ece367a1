package pending

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	shellquote "github.com/kballard/go-shellquote"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// moveLabel marks the pods that the drain is to evict. Their replacements do not have it.
const moveLabel = "aiinfra.internal/move"

func (r *recipe) describe(isFewest bool, objects *inventory.Inventory) string {
	rows := make([][]string, len(r.moves))
	for i, move := range r.moves {
		rows[i] = []string{move.Pod, "from " + move.From, "to " + move.To + ", for example"}
	}
	text := "These moves make room, and no fewer do:\n"
	if !isFewest {
		text = "These moves make room. Fewer may do too:\n"
	}
	text += wording.Aligned(rows)
	var jobs []string
	for _, pod := range r.pods {
		if pod.Lifetime == fit.UntilDone && !slices.Contains(jobs, pod.Owner().String()) {
			jobs = append(jobs, pod.Owner().String())
		}
	}
	if jobs != nil {
		text += reason.StartsOver{Jobs: jobs}.Words(voice).String() + " "
	}
	return text + "To make them, run:\n  " + strings.Join(r.commands(objects), "\n  ")
}

// commands evicts through kubectl drain, which keeps to the disruption budgets and tries again until they allow it.
func (r *recipe) commands(objects *inventory.Inventory) []string {
	var labels, waits []string
	names := map[string][]string{}
	for _, pod := range r.pods {
		names[pod.Namespace] = append(names[pod.Namespace], pod.Name)
		for _, wait := range waitsFor(pod, objects) {
			if !slices.Contains(waits, wait) {
				waits = append(waits, wait)
			}
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(names)) {
		words := slices.Concat([]string{"kubectl", "label", "pods", "-n", namespace}, names[namespace], []string{moveLabel + "=true"})
		labels = append(labels, shellquote.Join(words...))
	}
	nodes := shellquote.Join(r.cordoned...)
	drain := "kubectl drain " + nodes + " --pod-selector " + moveLabel + " --delete-emptydir-data"
	return slices.Concat(labels, []string{drain}, waits, []string{"kubectl uncordon " + nodes})
}

// waitsFor gives the commands that end once the pod's replacement has a node.
// A ReplicaSet makes that before the drain ends. Other controllers wait until the pod is gone, and a Job for some seconds more.
func waitsFor(pod *inventory.Pod, objects *inventory.Inventory) []string {
	wait := func(what ...string) string {
		return "kubectl wait " + shellquote.Join(append([]string{"-n", pod.Namespace}, what...)...) + " --timeout=10m"
	}
	selector := strings.TrimPrefix(string(fit.LabelsOf(pod.Labels.Map())), ",")
	scheduled := wait("pods", "-l", selector, "--for=condition=PodScheduled")
	switch controller := pod.Controller(); controller.Kind {
	case kinds.ReplicaSet:
		return []string{scheduled}
	case kinds.StatefulSet:
		return []string{wait("pod/"+pod.Name, "--for=create"), scheduled}
	case kinds.Job:
		active := 0
		for other := range objects.Pods.All() {
			if other.Controller() == controller && !other.Terminating {
				active++
			}
		}
		return []string{wait("job/"+controller.Name, fmt.Sprint("--for=jsonpath=.status.active=", active)), scheduled}
	}
	return []string{wait("pods", "-l", selector, "--for=create"), scheduled}
}
