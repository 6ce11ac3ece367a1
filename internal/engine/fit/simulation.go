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
	// OnDemand has the first pods of each set that starts at 0 and is scaled up later. They are in no run, but must be able to run.
	OnDemand []*PodSet
	// Rollout is nil where an update stops all the old pods first.
	Rollout *Rollout
	// OrdinalLabel numbers the replicas, where the highest is stopped first. Without it, any may be.
	OrdinalLabel string

	// Origin is nil for a spec.
	Origin *reason.Origin
	// Findings are about the object as it was written.
	Findings
}

// Rollout is how far an update may run ahead of its replicas, and fall behind them. A replica is a pod, or a group of them.
type Rollout struct {
	Replicas, MaxSurge, MaxUnavailable int64
	// Held is the number of lower ordinals that the update leaves alone. Replicas does not count them.
	Held int64
	// IsAllAtOnce is set where all the pods are one replica.
	IsAllAtOnce bool
	// ReplicaLabel is equal on the pods of one replica, where that has several and no ordinal.
	ReplicaLabel string
	// IsAtWorst is set where the controller may need less room than this.
	IsAtWorst bool
}

// Simulation is some jobs that are to run together. It is not safe for concurrent use.
type Simulation struct {
	Cluster *Cluster
	Jobs    []*Job
	// Steps is the budget of each search.
	Steps int64

	members []*member
	*followed
	// coming has each pool once for each node that it adds in any case.
	coming Nodes
}

// followed is what the rules have made of each set. Simulations of one cluster share it.
type followed struct {
	evaluated evaluations
	bySet     map[*PodSet]member
}

// Simulate takes each pod set through the rules. Each set has one namespace, or none.
func (c *Cluster) Simulate(jobs []*Job) *Simulation { return c.newSimulation(evaluations{}).Of(jobs) }

// Of is the simulation of other jobs on the same cluster. No set goes through the rules twice.
func (m *Simulation) Of(jobs []*Job) *Simulation {
	other := &Simulation{Cluster: m.Cluster, Jobs: jobs, Steps: m.Steps, followed: m.followed, coming: m.coming}
	for j, job := range jobs {
		for _, set := range job.PodSets {
			each, isKnown := m.bySet[set]
			if !isKnown {
				each = newMember(m.Cluster.follow(set, cmp.Or(set.Demand.Namespaces...), m.evaluated))
				m.bySet[set] = each
			}
			each.job = j
			other.members = append(other.members, &each)
		}
	}
	return other
}

func (c *Cluster) newSimulation(evaluated evaluations) *Simulation {
	m := &Simulation{Cluster: c, Steps: search.DefaultSteps, followed: &followed{evaluated, map[*PodSet]member{}}}
	for i, pool := range c.rules.Pools {
		node := len(c.Nodes) - len(c.rules.Pools) + i
		m.coming = append(m.coming, slices.Repeat([]int{node}, int(pool.Coming))...)
	}
	return m
}

func newMember(pod *Pod, on *OnEachNode) member {
	if key := pod.Set.Demand.TopologyKey; key != "" {
		pod.keepTogether(key, fmt.Sprintf("%p", pod))
	}
	if pod.Set.Exists && pod.Set.BoundTo != nil {
		pod.Findings = Findings{} // It runs, whatever would be said of a new pod.
	}
	return member{Pod: pod, on: on}
}

// alone is the copies of one pod, in one namespace, as a job.
func (c *Cluster) alone(followed *Pod, on *OnEachNode, evaluated evaluations) *Simulation {
	pod, set := *followed, *followed.Set
	pod.Set, pod.Constraints = &set, slices.Clip(pod.Constraints)
	if len(set.Demand.Namespaces) > 1 {
		set.Demand.Namespaces = []string{pod.Namespace}
	}
	m := c.newSimulation(evaluated)
	m.bySet[&set] = newMember(&pod, on)
	return m.Of([]*Job{JobOf(&set)})
}

// JobOf is the pods of one set. Unless they are one job, a queue admits them one by one.
func JobOf(set *PodSet) *Job {
	job := &Job{Object: set.Job, Origin: set.Origin, PodSets: []*PodSet{set}}
	if !set.IsOneJob {
		job.Units = set.Count
	}
	return job
}

// keepTogether is topology_key as a constraint: the pods follow the first of them.
func (p *Pod) keepTogether(key, id string) {
	const label = "(pod set)"
	p.Labels = labels.Merge(p.Labels, labels.Set{label: id})
	p.Constraints = append(p.Constraints, Constraint{
		Rule: search.Follow, TopologyKey: key, ID: label + id, About: reason.Constraint{Kind: reason.OneDomain, TopologyKey: key},
		Lookup: LookupByLabel(label, id),
		Counts: func(other *PodInfo) bool { return other.Labels.Get(label) == id },
	})
}

// With is another simulation on the same cluster, with a smaller budget. It is for trying a change.
func (m *Simulation) With(jobs []*Job) *Simulation {
	other := m.Of(jobs)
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

// NeedsOthers reports whether a pod may have a node only because of the pods of other jobs.
func (m *Simulation) NeedsOthers() bool {
	return slices.ContainsFunc(m.members, func(each *member) bool {
		return slices.ContainsFunc(each.Constraints, func(c Constraint) bool { return c.Rule == search.Follow })
	})
}

// MayDifferNow is false where nothing that the pods need is in use, so that one answer serves for both.
func (m *Simulation) MayDifferNow() bool {
	hasJobs := slices.ContainsFunc(m.Cluster.Nodes, func(node Node) bool {
		return slices.ContainsFunc(node.Pods, func(pod *RunningPod) bool { return !node.Horizon.Keeps(pod) })
	})
	return hasJobs || m.Cluster.CardsOnly || slices.ContainsFunc(m.members, func(each *member) bool {
		return each.Accounts != nil || each.Queue != nil || each.on.OnNodes()[NowAtMost] != each.on.OnNodes()[EmptyAtMost]
	})
}

// AllAtOnce is the rollout that starts every new pod before it stops an old one.
func AllAtOnce() *Rollout { return &Rollout{Replicas: 1, MaxSurge: 1, IsAllAtOnce: true} }

// Pods is the number in all its sets.
func (j *Job) Pods() (pods int64) {
	for _, set := range j.PodSets {
		pods += set.Count
	}
	return pods
}

// IsDaemonSet reports whether the job is one pod on each of some nodes.
func (j *Job) IsDaemonSet() bool { return len(j.PodSets) == 1 && j.PodSets[0].OnePerNode != nil }
