package pending

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Move is a running pod that makes room by going elsewhere.
type Move struct {
	// Pod is namespace/name.
	Pod  string `json:"pod"`
	From string `json:"from"`
	// To is one node that it can go to. The scheduler may pick another.
	To string `json:"to"`
}

// mover looks for a recipe: cordon the nodes that the job will take, evict some of their pods, wait until those run, and uncordon.
type mover struct {
	*judgement
	pods map[*fit.RunningPod]*inventory.Pod
	// canRestart is by template and controller.
	canRestart map[restartOf]bool
	retries    inventory.Retries
	successors *inventory.Successors
	// accepted is the latest recipe that was proven.
	accepted *recipe
}

type restartOf struct {
	*inventory.Template
	controller reason.Ref
}

type recipe struct {
	cordoned []string
	pods     []*inventory.Pod
	moves    []Move
}

func (j *judgement) addMoves() {
	if gap := cmp.Or(j.views.objects.Missing(inventory.BudgetKind), j.views.objects.MissingDetail(inventory.PodTemplates)); gap != nil {
		j.add("No moves were looked for. " + gap.String())
		return
	}
	m := &mover{judgement: j, pods: map[*fit.RunningPod]*inventory.Pod{}, canRestart: map[restartOf]bool{}}
	m.retries, m.successors = j.views.objects.Retries(), j.views.objects.Successors()
	for _, pod := range j.views.objects.Pods.Items {
		m.pods[&pod.RunningPod] = pod
	}
	found := j.simulation.Unbind(fit.Now, m.mayMove, m.accept)
	if found == nil || len(found.Pods) == 0 {
		return
	}
	j.Moves, j.MovesAreFewest = m.accepted.moves, found.IsFewest
	j.Summary += " Moving " + wording.Counted(len(j.Moves), "pod") + " would let it start now."
	j.add(m.accepted.describe(found.IsFewest, j.views.objects), m.describeRivals())
}

// stayAnnotations are those by which a pod asks not to be evicted, each with its value.
var stayAnnotations = map[string]string{
	"cluster-autoscaler.kubernetes.io/safe-to-evict":     "false",
	"karpenter.sh/do-not-disrupt":                        "true",
	"karpenter.sh/do-not-evict":                          "true",
	"descheduler.alpha.kubernetes.io/prefer-no-eviction": "",
}

func (m *mover) mayMove(running *fit.RunningPod, _ int) bool {
	pod := m.pods[running]
	if pod == nil || !pod.IsRunning() || pod.Terminating || pod.Owners == nil || pod.IsNodeBound() || pod.Owner() == m.owner {
		return false
	}
	key := restartOf{pod.Template, pod.Controller()}
	if _, isKnown := m.canRestart[key]; !isKnown {
		m.canRestart[key] = m.mayRestart(pod)
	}
	return m.canRestart[key] && !m.successors.IsOutdated(pod) && !m.retries.UsedUpBy(pod) && m.views.budgets().Refusal(pod) == nil
}

// mayRestart is false for a pod that asks to stay, that a cordon would not keep off, or that no node or namespace would take again.
func (m *mover) mayRestart(running *inventory.Pod) bool {
	set := m.successors.SetOf(running, 1)
	for key, wanted := range stayAnnotations {
		if value, isSet := set.Template.Annotations[key]; isSet && (wanted == "" || value == wanted) {
			return false
		}
	}
	for pod, on := range m.simulation.Of([]*fit.Job{fit.JobOf(set)}).Pods() {
		if pod.Refusal() != nil || pod.Overdraft() != nil || pod.Unchecked != nil || on.OnNodes()[fit.Now] == 0 {
			return false
		}
	}
	return set.Template.Spec.NodeName == "" && !fit.ToleratesCordon(set.Template.Spec.Tolerations)
}

// accept proves a recipe: every run places the moved pods on the other nodes, and then the job.
func (m *mover) accept(found *fit.Unbinding) (passes bool, steps int64) {
	r := &recipe{}
	for _, placed := range found.Placement {
		r.cordoned = append(r.cordoned, placed.Node)
	}
	r.cordoned = slices.Compact(slices.Sorted(slices.Values(r.cordoned)))
	for _, pod := range found.Pods {
		r.pods = append(r.pods, m.pods[pod])
	}
	slices.SortFunc(r.pods, inventory.ComparePods)
	steps = int64(len(m.views.objects.Nodes.Items))
	if m.retries.UsedUpBy(r.pods...) || !m.mayHaveRoom(r) {
		return false, steps
	}
	passes = m.prove(r)
	if passes {
		m.accepted = r
	}
	return passes, steps*2 + int64(m.views.objects.Pods.Len())
}

// mayHaveRoom is a quick look at the cluster as it is, where the moved pods still count on their old nodes.
// That changes nothing for pods that no rule ties to others.
func (m *mover) mayHaveRoom(r *recipe) bool {
	alike, _ := inventory.SetsOf(r.pods)
	for _, set := range alike {
		set.Exists, set.IsDequeued, set.NotOn = true, true, r.cordoned
	}
	moved := m.simulation.Cluster.Simulate([]*fit.Job{{PodSets: alike}})
	for pod := range moved.Pods() {
		if pod.Constraints != nil {
			return true
		}
	}
	return moved.Answer(fit.Now).Status == fit.Fits
}

func (m *mover) prove(r *recipe) bool {
	nodes := m.views.objects.Nodes.ByID()
	var evictions, cordons []inventory.Edit
	for _, pod := range r.pods {
		evictions = append(evictions, inventory.Interrupt(pod, inventory.Evicted, ""))
	}
	for _, name := range r.cordoned {
		cordons = append(cordons, inventory.Cordon(nodes[name], ""))
	}
	evicted, _ := m.views.objects.Apply(evictions)
	cordoned, _ := evicted.Apply(cordons)
	alike, members := m.successors.SetsOf(r.pods)
	var jobs []*fit.Job
	for _, set := range alike {
		jobs = append(jobs, fit.JobOf(set))
	}
	moved := m.whole.Build(cordoned, nil).Simulate(jobs).Answer(fit.Now)
	if moved.Status != fit.Fits {
		return false
	}
	var arrivals []inventory.Edit
	for _, placed := range moved.Placement {
		for _, pod := range members[placed.Set][:placed.Count] {
			r.moves = append(r.moves, Move{Pod: pod.Title(), From: pod.Node, To: placed.Node})
			arrivals = append(arrivals, inventory.Put(inventory.PodKind, pod.On(placed.Node), ""))
		}
		members[placed.Set] = members[placed.Set][placed.Count:]
	}
	slices.SortFunc(r.moves, func(a, b Move) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Pod, b.Pod)) })
	settled, _ := evicted.Apply(arrivals)
	after := m.whole.Build(settled, nil).Simulate(m.jobs)
	// Wherever the moved pods go, the job has the cordoned nodes.
	return after.Answer(fit.Now).Status == fit.Fits && after.Of(m.onlyOn(r.cordoned)).Answer(fit.Now).Status == fit.Fits
}

func (m *mover) onlyOn(nodes []string) (jobs []*fit.Job) {
	isListed := func(name string) bool { return slices.Contains(nodes, name) }
	others := slices.DeleteFunc(inventory.Names(m.views.objects.Nodes.Items), isListed)
	for _, whole := range m.jobs {
		job := *whole
		job.PodSets = nil
		for _, set := range whole.PodSets {
			kept := *set
			kept.NotOn = others
			job.PodSets = append(job.PodSets, &kept)
		}
		jobs = append(jobs, &job)
	}
	return jobs
}

// describeRivals names the other waiting pods that could take the room first.
func (m *mover) describeRivals() string {
	objects := m.views.objects
	others := slices.DeleteFunc(slices.Clone(objects.Pods.Waiting.Items), func(pod *inventory.Pod) bool { return pod.Owner() == m.owner })
	alike, members := inventory.SetsOf(others)
	own := objects.PriorityOf(&m.jobs[0].PodSets[0].Template.Spec)
	var rivals []string
	for pod, on := range m.views.idle().Of([]*fit.Job{{PodSets: alike}}).Pods() {
		mayTake := slices.ContainsFunc(m.accepted.cordoned, func(name string) bool {
			node, _ := on.Cluster.IndexOf(name)
			return on.CountsOn(node)[fit.Empty] > 0
		})
		if mayTake && objects.PriorityOf(&pod.Spec) >= own {
			rivals = append(rivals, members[pod.Set][0].Title())
		}
	}
	if rivals == nil {
		return ""
	}
	return fmt.Sprintf("%s also %s, and may take that room first.", wording.Few(rivals), wording.Agree(len(rivals), "waits", "wait"))
}
