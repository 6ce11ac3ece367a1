package advice

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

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

// Jobs gives each cause with its fix, and then what was not checked. now is the answer beside the jobs that run.
func Jobs(simulation *fit.Simulation, empty, now fit.Answer) Paragraphs {
	m := newJobsExplainer(simulation, empty)
	reasons := m.causes()
	if empty.Status.Compare(fit.Declared) <= 0 {
		reasons = append(reasons, m.explainRollouts()...)
	}
	if now.Status != empty.Status && empty.Status.Compare(fit.Degraded) < 0 {
		for _, cause := range Now(simulation, now) {
			reasons = append(reasons, plain("Beside the jobs that run now:").and(cause))
		}
	}
	return slices.Concat(reasons, Unchecked(simulation, empty.Status)).distinct()
}

// Now gives the causes of an answer beside the jobs that run.
func Now(simulation *fit.Simulation, now fit.Answer) Paragraphs {
	m := newJobsExplainer(simulation, now)
	return append(m.together(true), m.explainPreemption()...).distinct()
}

// Causes gives those of an answer with no jobs running.
func Causes(simulation *fit.Simulation, empty fit.Answer) Paragraphs {
	return newJobsExplainer(simulation, empty).causes().distinct()
}

// at starts a paragraph with what it is about, and where that was written.
func at(title string, source *reason.Origin, paragraph Paragraph) Paragraph {
	if source != nil && source.File != "" {
		title = fmt.Sprintf("%s:%d: %s", source.File, source.Line, title)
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
		return m.together(false)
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
		return m.together(false)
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
		isShort := on.OnNodes[fit.ScaledAtMost] < set.Count || len(pod.Limits) > 0
		if set.Count == 0 ||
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
			for _, cause := range newExplainer(result).causes() {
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
func (m jobsExplainer) together(now bool) (reasons Paragraphs) {
	for _, cause := range m.answer.Causes {
		reasons = append(reasons, worded(cause, m.voice, Paragraph{}))
	}
	if stuck := m.answer.Stuck; stuck != nil && stuck.Set != nil {
		paragraph := worded(reason.NoRun{Stuck: stuck.Stuck}, stuck.Set.Voice(), Paragraph{})
		if m.answer.Placement != nil {
			paragraph = worded(reason.DeadEnd{Stuck: stuck.Stuck}, stuck.Set.Voice(), m.ruleOut(stuck, now))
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

// explainRollouts names each update that has to start pods for which there is no room.
func (m jobsExplainer) explainRollouts() (reasons Paragraphs) {
	for j, job := range m.Jobs {
		if job.Surge == nil || len(reasons) == mostExplained || j >= mostCounted {
			continue
		}
		surge := &fit.Job{Workload: job.Workload, Object: job.Object, PodSets: job.Surge}
		if m.With(append(slices.Clip(m.Jobs), surge)).Completes() == search.None {
			reasons = append(reasons, at(titleOf(job), job.Origin, worded(reason.NoRoomToRoll{Object: job.Object}, m.voice, Paragraph{})))
		}
	}
	return reasons
}

// explainPreemption is for pods that lack room now, and outrank a job on one of their nodes.
func (m jobsExplainer) explainPreemption() Paragraphs {
	if m.answer.Status == fit.Fits {
		return nil
	}
	for pod, on := range m.Pods() {
		priority := ptr.Deref(pod.Spec.Priority, 0)
		if pod.Spec.PriorityClassName == "" {
			continue
		}
		for node, filter := range on.Filters {
			outranks := func(other *fit.RunningPod) bool { return !other.Permanent && other.Priority < priority }
			if filter.Usable() && slices.ContainsFunc(m.Cluster.Nodes[node].Pods, outranks) {
				return Paragraphs{worded(reason.PreemptionLeftOut{Class: pod.Spec.PriorityClassName}, m.voice, Paragraph{})}
			}
		}
	}
	return nil
}

// Unchecked names what could not be read, and what was left out. What many pods have in common is said once.
func Unchecked(simulation *fit.Simulation, status fit.Status) (reasons Paragraphs) {
	seen := map[string]bool{}
	add := func(title string, source *reason.Origin, found Paragraphs) {
		for _, paragraph := range found {
			if !seen[paragraph.Text] && len(seen) < mostCounted {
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
