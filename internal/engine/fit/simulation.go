package fit

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// MaxPods is the most pods that one question can have.
const MaxPods = 100_000

// Job is the pods of one object, or the copies of a spec.
type Job struct {
	// Workload is the name that the question gives it. Several jobs can share one.
	Workload string
	Object   reason.Ref
	PodSets  []*PodSet
	// Units is the number of equal parts that a queue admits one by one. It divides each set's count.
	Units int64
	// Phases lists, by index, each group of sets that can run at once. It is nil where all can.
	Phases [][]int
	// Surge is the pods that an update has to start before it may stop any.
	Surge []*PodSet
	// Replaces has the running pods that the job takes the place of, by node. The cluster is without them already.
	Replaces map[*RunningPod]string
	// Origin is nil for a spec.
	Origin *reason.Origin
	// Findings are about the object as it was written.
	Findings
}

// Simulation is some jobs that are to run together. It is not safe for concurrent use.
type Simulation struct {
	Cluster *Cluster
	Jobs    []*Job
	// Steps is the budget of each search.
	Steps     int64
	members   []*member
	evaluated evaluations
}

// Simulate takes each pod set through the rules. Each set has one namespace, or none.
func (c *Cluster) Simulate(jobs []*Job) *Simulation { return c.simulate(jobs, evaluations{}) }

func (c *Cluster) simulate(jobs []*Job, evaluated evaluations) *Simulation {
	m := &Simulation{Cluster: c, Jobs: jobs, Steps: search.DefaultSteps, evaluated: evaluated}
	for j, job := range jobs {
		for i, set := range job.PodSets {
			pod, on := c.follow(set, cmp.Or(set.Demand.Namespaces...), evaluated)
			if key := set.Demand.TopologyKey; key != "" {
				pod.keepTogether(key, fmt.Sprint(j, ".", i))
			}
			for _, review := range c.rules.Reviews {
				review(pod)
			}
			m.members = append(m.members, &member{Pod: pod, on: on, job: j})
		}
	}
	return m
}

// keepTogether is topology_key as a constraint: the pods follow the first of them.
func (p *Pod) keepTogether(key, id string) {
	const label = "(pod set)"
	p.Labels = labels.Merge(p.Labels, labels.Set{label: id})
	p.Constraints = append(p.Constraints, Constraint{
		Rule: search.Follow, TopologyKey: key, ID: label + id, About: reason.Constraint{Kind: reason.OneDomain, TopologyKey: key},
		Counts: func(other *PodInfo) bool { return other.Labels.Get(label) == id },
	})
}

// With is another simulation on the same cluster, with a smaller budget. It is for trying a change.
func (m *Simulation) With(jobs []*Job) *Simulation {
	other := m.Cluster.simulate(jobs, m.evaluated)
	other.Steps = m.Steps / 10
	return other
}

// Changing is the simulation with a change to some of its sets.
func (m *Simulation) Changing(sets []*PodSet, change func(*spec.Demand)) *Simulation {
	jobs := make([]*Job, len(m.Jobs))
	for j, job := range m.Jobs {
		jobs[j] = new(*job)
		jobs[j].PodSets = slices.Clone(job.PodSets)
		for i, set := range job.PodSets {
			if slices.Contains(sets, set) {
				jobs[j].PodSets[i] = set.With(change)
			}
		}
	}
	return m.With(jobs)
}

// Pods gives each set's pod, as the rules have left it, with how the nodes take it.
func (m *Simulation) Pods() iter.Seq2[*Pod, *OnEachNode] {
	return func(yield func(*Pod, *OnEachNode) bool) {
		for _, member := range m.members {
			if !yield(member.Pod, member.on) {
				return
			}
		}
	}
}

// byJob has the members of each job, in the order of its sets.
func (m *Simulation) byJob() [][]*member {
	members, rest := make([][]*member, len(m.Jobs)), m.members
	for j, job := range m.Jobs {
		members[j], rest = rest[:len(job.PodSets)], rest[len(job.PodSets):]
	}
	return members
}

// Size is the most pods that run at once as submitted, and their cards.
type Size struct{ Pods, Cards int64 }

// Size is that of all the jobs.
func (m *Simulation) Size() (size Size) {
	for j, members := range m.byJob() {
		var peak Size
		for _, phase := range m.Jobs[j].phases() {
			var inPhase Size
			for _, i := range phase {
				inPhase.Pods += members[i].Set.Count
				inPhase.Cards = spec.Add(inPhase.Cards, spec.Times(members[i].Set.Count, members[i].Cards()))
			}
			peak = Size{max(peak.Pods, inPhase.Pods), max(peak.Cards, inPhase.Cards)}
		}
		size = Size{size.Pods + peak.Pods, spec.Add(size.Cards, peak.Cards)}
	}
	return size
}

func (j *Job) phases() [][]int {
	if j.Phases != nil {
		return j.Phases
	}
	all := make([]int, len(j.PodSets))
	for i := range all {
		all[i] = i
	}
	return [][]int{all}
}

// ByWorkload gives each workload a simulation of its own.
func (m *Simulation) ByWorkload() map[string]*Simulation {
	simulations := map[string]*Simulation{}
	for j, members := range m.byJob() {
		name := m.Jobs[j].Workload
		if simulations[name] == nil {
			simulations[name] = &Simulation{Cluster: m.Cluster, Steps: m.Steps, evaluated: m.evaluated}
		}
		alone := simulations[name]
		for _, member := range members {
			own := *member
			own.job = len(alone.Jobs)
			alone.members = append(alone.members, &own)
		}
		alone.Jobs = append(alone.Jobs, m.Jobs[j])
	}
	return simulations
}

// Likeness is equal for simulations that have the same status. It is empty where that is not easily seen.
func (m *Simulation) Likeness() string {
	if len(m.Jobs) != 1 || len(m.members) != 1 {
		return ""
	}
	only, job := m.members[0], m.Jobs[0]
	if len(only.Constraints)+len(only.Accounts)+len(only.Limits)+len(only.Unchecked)+len(job.Limits)+len(job.Unchecked) > 0 || only.Queue != nil {
		return ""
	}
	return fmt.Sprintf("%p %d", only.on, only.Set.Count)
}

// MayDifferNow is false where nothing that the pods need is in use, so that one answer serves for both.
func (m *Simulation) MayDifferNow() bool {
	hasJobs := slices.ContainsFunc(m.Cluster.Nodes, func(node Node) bool {
		return slices.ContainsFunc(node.Pods, func(pod *RunningPod) bool { return !pod.Permanent })
	})
	return hasJobs || m.Cluster.CardsOnly || slices.ContainsFunc(m.members, func(each *member) bool {
		return each.Accounts != nil || each.Queue != nil || each.on.OnNodes[NowAtMost] != each.on.OnNodes[EmptyAtMost]
	})
}
