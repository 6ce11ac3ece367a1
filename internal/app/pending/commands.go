package pending

import (
	"maps"
	"slices"
	"strings"

	shellquote "github.com/kballard/go-shellquote"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// moveLabel marks the pods that the drain is to evict. Their replacements do not have it.
const moveLabel = "aiinfra.internal/move"

func (r *recipe) describe(isFewest bool) string {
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
	return text + "To make them, run:\n  " + strings.Join(r.commands(), "\n  ")
}

// commands evicts through kubectl drain, which keeps to the disruption budgets and tries again until they allow it.
func (r *recipe) commands() []string {
	var labels, waits []string
	names := map[string][]string{}
	for _, pod := range r.pods {
		names[pod.Namespace] = append(names[pod.Namespace], pod.Name)
		selector := strings.TrimPrefix(string(fit.LabelsOf(pod.Labels.Map())), ",")
		wait := "kubectl wait pods " + shellquote.Join("-n", pod.Namespace, "-l", selector) + " --for=condition=PodScheduled --timeout=10m"
		if !slices.Contains(waits, wait) {
			waits = append(waits, wait)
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
