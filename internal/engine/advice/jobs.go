package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// jobsExplainer words the answer for some jobs together.
type jobsExplainer struct {
	*fit.Simulation
	answer fit.Answer
	voice  reason.Voice
}

func newJobsExplainer(simulation *fit.Simulation, answer fit.Answer) jobsExplainer {
	m := jobsExplainer{Simulation: simulation, answer: answer}
	for _, job := range simulation.Jobs {
		m.voice.Origin = cmp.Or(m.voice.Origin, job.Origin)
	}
	return m
}

// Now gives the causes of an answer beside the jobs that run.
func Now(simulation *fit.Simulation, now fit.Answer) Paragraphs {
	m := newJobsExplainer(simulation, now)
	return m.together(fit.Now).Distinct()
}

// Causes gives those of an answer in the scenario Empty.
func Causes(simulation *fit.Simulation, empty fit.Answer) Paragraphs {
	m := newJobsExplainer(simulation, empty)
	return append(m.causes(), m.explainServices()...).Distinct()
}

// at starts a paragraph with what it is about, and where that was written.
func at(title string, source *reason.Origin, paragraph Paragraph) Paragraph {
	if source != nil && source.File != "" {
		title = strings.TrimSuffix(source.String()+": "+title, ": ")

	}
	if title == "" {
		return paragraph
	}
	return plain(title + ":").and(paragraph)
}

func titleOf(job *fit.Job) string {
	if job.Object == (reason.Ref{}) {
		return job.Workload
	}
	return job.Object.Kind + "/" + job.Object.Name
}

func (m jobsExplainer) causes() (reasons Paragraphs) {
	if m.answer.Status != fit.NoFit && m.answer.Status != fit.Degraded {
		return m.together(fit.Empty)
	}
	for _, job := range m.Jobs {
		for _, limit := range job.Limits {
			reasons = append(reasons, at(titleOf(job), job.Origin, worded(limit.Cause, m.voice, Paragraph{})))
		}
	}
	reasons = append(reasons, m.eachAlone()...)
	if reasons != nil {
		return reasons
	}
	if m.answer.Status == fit.NoFit {
		return m.together(fit.Empty)
	}
	var lines []string
	for _, on := range m.Pods() {
		lines = append(lines, unhealthyNodes(on)...)
	}
	return Paragraphs{worded(reason.NeedsRepair{Nodes: slices.Compact(slices.Sorted(slices.Values(lines)))}, m.voice, Paragraph{})}
}

// The most sets that are counted again on their own, and the most of those that are explained.
const (
	mostCounted   = 50
	mostExplained = 5
)

// eachAlone explains the sets that do not run even with the cluster to themselves. That is the shortest cause.
func (m jobsExplainer) eachAlone() (reasons Paragraphs) {
	var rest []string
	counted, explained := 0, 0
	for pod, on := range m.Pods() {
		set := pod.Set
		isShort := on.OnNodes()[fit.ScaledAtMost] < set.Count || len(pod.Limits) > 0
		if set.Count == 0 || set.BoundTo != nil ||
			!isShort &&
				(counted >= mostCounted || pod.Constraints == nil && pod.Accounts == nil && pod.Queue == nil && set.Demand.TopologyKey == "") {
			continue
		}
		if isShort && explained == mostExplained {
			rest = append(rest, set.Title())
			continue
		}
		counted++
		// A pod may follow those of another set, which it would not find on its own.
		result := m.Cluster.Count(set)
		if result.Status == m.answer.Status && explained < mostExplained && (isShort || !followsOthers(pod, m.Simulation)) {
			explained++
			for _, cause := range newExplainer(result).causes().Distinct() {
				if cause.Edits != nil && m.Size().Pods > set.Count {
					cause = cause.and(plain("That was checked for these pods alone, so check again with the others."))
				}
				reasons = append(reasons, at(set.Title(), set.Origin, cause))
			}
		}
	}
	if rest != nil {
		reasons = append(reasons, plain("Nor "+wording.Agree(len(rest), "does ", "do ")+wording.Few(rest)+" fit, even alone."))
	}
	return reasons
}

func followsOthers(pod *fit.Pod, simulation *fit.Simulation) bool {
	isConstrained := slices.ContainsFunc(pod.Constraints, func(constraint fit.Constraint) bool {
		return constraint.Rule == search.Follow || constraint.Rule == search.Spread
	})
	return isConstrained && (len(simulation.Jobs) > 1 || len(simulation.Jobs[0].PodSets) > 1)
}

// together gives what the engine found of the pods as a whole.
func (m jobsExplainer) together(scenario fit.Scenario) (reasons Paragraphs) {
	for _, cause := range m.answer.Causes {
		reasons = append(reasons, worded(cause, m.voice, Paragraph{}))
	}
	if stuck := m.answer.Stuck; stuck != nil && stuck.Set != nil {
		paragraph := worded(reason.NoRun{Stuck: stuck.Stuck}, stuck.Set.Voice(), Paragraph{})
		if m.answer.Placement != nil {
			paragraph = worded(reason.DeadEnd{Stuck: stuck.Stuck}, stuck.Set.Voice(), m.ruleOut(stuck, scenario))
		}
		reasons = append(reasons, at(stuck.Set.Title(), stuck.Set.Origin, paragraph))
	}
	for _, on := range m.Pods() {
		if m.answer.Status == fit.Declared || m.answer.Status == fit.Unverified {
			reasons = append(reasons, sizingOf(on, m.voice)...)
		}
	}
	return reasons
}

// Unchecked names what could not be read, and what was left out. What many pods have in common is said once.
func Unchecked(simulation *fit.Simulation, status fit.Status) (reasons Paragraphs) {
	seen := map[string]bool{}
	add := func(title string, source *reason.Origin, found Paragraphs) {
		for _, paragraph := range found {
			if paragraph.Text != "" && !seen[paragraph.Text] && len(seen) < mostCounted {
				seen[paragraph.Text] = true
				reasons = append(reasons, at(title, source, paragraph))
			}
		}
	}
	remarks := func(findings *fit.Findings, voice reason.Voice) (found Paragraphs) {
		for _, unchecked := range findings.Unchecked {
			found = append(found, worded(unchecked, voice, Paragraph{}))
		}
		return slices.Concat(found, notesOf(findings, fit.AsWarning, voice), notesOf(findings, fit.Always, voice))
	}
	for _, job := range simulation.Jobs {
		add(titleOf(job), job.Origin, remarks(&job.Findings, reason.Voice{Origin: job.Origin}))
	}
	looked := map[*fit.OnEachNode]bool{}
	for pod, on := range simulation.Pods() {
		found := remarks(&pod.Findings, pod.Set.Voice())
		if status == fit.Unverified && !looked[on] {
			looked[on] = true
			r := newExplainer(&fit.Result{Pod: pod, OnEachNode: on})
			found = append(found, r.uncheckedNodes(simulation.Cluster.Where(func(node int) bool { return on.Filters[node].Usable() }))...)
		}
		add(pod.Set.Title(), pod.Set.Origin, found)
	}
	if unlisted := simulation.Cluster.Unlisted.Nodes; unlisted > 0 && status == fit.Unverified {
		reasons = append(reasons, plain("The pool gives only totals for "+wording.Counted(unlisted, "node")+"."))
	}
	return append(reasons, plainAll(simulation.Cluster.Caveats)...)
}

// explainServices names the pods that do not end, where they hold what a pod which does not fit would need.
func (m jobsExplainer) explainServices() Paragraphs {
	if m.answer.Status != fit.NoFit {
		return nil
	}
	var owners []string
	for pod, on := range m.Pods() {
		if pod.Set.BoundTo != nil || len(pod.Limits) > 0 || on.OnNodes()[fit.ScaledAtMost] >= pod.Set.Count {
			continue
		}
		for _, service := range servicesInTheWay(on) {
			if owner := service.Owner().String(); len(owners) < mostCounted && !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	if owners == nil {
		return nil
	}
	return Paragraphs{worded(reason.HeldByServices{Owners: owners}, m.voice, Paragraph{})}
}

// servicesInTheWay has those that take something which runs out on a node that would otherwise hold more of the pod.
func servicesInTheWay(on *fit.OnEachNode) (services []*fit.RunningPod) {
	for index := range on.Cluster.Nodes {
		node := &on.Cluster.Nodes[index]
		isTooSmall := slices.ContainsFunc(on.Resources, func(r fit.ResourceRequest) bool {
			return r.Owner(index) == nil && r.Supply[index].Allocatable < r.Amount
		})
		if !on.Filters[index].Usable() || isTooSmall {
			continue
		}
		for _, pod := range node.Pods {
			takesWhatRunsOut := func(r fit.ResourceRequest) bool { return pod.Takes(r.Key) > 0 && on.RunsOut(&r, index) }
			isInTheWay := slices.ContainsFunc(on.Resources, takesWhatRunsOut)
			if pod.Lifetime == fit.Service && node.Horizon.Keeps(pod) && isInTheWay {
				services = append(services, pod)
			}
		}
	}
	return services
}

// About words a cause, and starts it with the object that it is about.
func About(title string, origin *reason.Origin, cause reason.Cause) Paragraph {
	return at(title, origin, worded(cause, reason.Voice{Origin: cmp.Or(origin, &reason.Origin{})}, Paragraph{}))
}

// Prefixed starts each paragraph with the same words.
func (all Paragraphs) Prefixed(words string) (prefixed Paragraphs) {
	for _, paragraph := range all {
		prefixed = append(prefixed, plain(words).and(paragraph))
	}
	return prefixed
}

// Obstacles is what stops the pods of an answer, with no fix.
func Obstacles(simulation *fit.Simulation, answer fit.Answer) (found Paragraphs) {
	voice := newJobsExplainer(simulation, answer).voice
	causes := answer.Causes
	if stuck := answer.Stuck; stuck != nil && stuck.Set != nil {
		causes = append(slices.Clip(causes), reason.NoRun{Stuck: stuck.Stuck})
	}
	for _, cause := range causes {
		found = append(found, plain(cause.Words(voice).Finding))
	}
	return found
}
