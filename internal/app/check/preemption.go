package check

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// state is a cluster once a change has been applied. It is not safe for concurrent use.
type state struct {
	objects *inventory.Inventory
	cluster *fit.Cluster
	// simulation has no jobs. Every other on this cluster is made of it.
	simulation *fit.Simulation
	pools      []fit.Pool
	build      change.Builder

	// priorities has, in order, those of the pods that could be preempted.
	priorities func() []int32
	priorityOf func(*inventory.Pod) int32
	// views is by tier.
	views map[int]*fit.Simulation
}

func newState(objects *inventory.Inventory, pools []fit.Pool, build change.Builder) *state {
	s := &state{objects: objects, cluster: build(objects, pools), pools: pools, build: build}
	s.simulation = s.cluster.Simulate(nil)
	s.views = map[int]*fit.Simulation{0: s.simulation}
	s.priorityOf = inventory.ByTemplate(func(template corev1.PodTemplateSpec) int32 { return objects.PriorityOf(&template.Spec) })
	s.priorities = sync.OnceValue(func() []int32 {
		found := sets.New[int32]()
		for _, pod := range objects.Pods.Items {
			if !pod.IsNodeBound() && objects.MissingDetail(inventory.PodTemplates) == nil {
				found.Insert(s.priorityOf(pod))
			}
		}
		return sets.List(found)
	})
	return s
}

func (s *state) after(edits []inventory.Edit) (*state, []inventory.Stop) {
	objects, stops := s.objects.Apply(edits)
	return newState(objects, s.pools, s.build), stops
}

// placing is what some jobs come to in one scenario.
type placing struct {
	fit.Answer
	// Simulation is on the cluster that gave the answer.
	*fit.Simulation
	// preempts is set where no run is complete unless pods of lower priority give way.
	preempts bool
	stalls   []stall
}

// worst counts the updates too.
func (p placing) worst() fit.Status {
	status := p.Status
	for _, stall := range p.stalls {
		status = fit.Worst(status, stall.status)
	}
	return status
}

// A tier is the number of the running pods' priorities that a job may preempt. Most jobs are of tier 0.
const noTier = -1

// tierOf is noTier for a job that has no pod to place.
func (s *state) tierOf(job *fit.Job) int {
	tier := noTier
	for _, set := range job.PodSets {
		own, pod := 0, &set.Template.Spec
		if rules.Preempts(pod) && s.objects.MayPreempt(pod) {
			own, _ = slices.BinarySearch(s.priorities(), s.objects.PriorityOf(pod))
		}
		if set.BoundTo == nil && (tier == noTier || own < tier) {
			tier = own
		}
	}
	return tier
}

// byTier also lists the tiers, the lowest first.
func (s *state) byTier(jobs []*fit.Job) (grouped map[int][]*fit.Job, tiers []int) {
	grouped = map[int][]*fit.Job{}
	for _, job := range jobs {
		tier := s.tierOf(job)
		grouped[tier] = append(grouped[tier], job)
	}
	return grouped, slices.DeleteFunc(slices.Sorted(maps.Keys(grouped)), func(tier int) bool { return tier == noTier })
}

func (s *state) givesWay(pod *inventory.Pod, tier int) bool {
	return tier > 0 && !pod.IsNodeBound() && s.priorityOf(pod) <= s.priorities()[tier-1]
}

// view is the cluster as a tier sees it. The pods that give way keep their quota, since their controllers make them again.
func (s *state) view(tier int) *fit.Simulation {
	if s.views[tier] == nil {
		var edits []inventory.Edit
		for _, pod := range s.objects.Pods.Items {
			if s.givesWay(pod, tier) {
				edits = append(edits, inventory.Put(inventory.PodKind, pod.On(""), ""))
			}
		}
		without, _ := s.after(edits)
		s.views[tier] = without.simulation
	}
	return s.views[tier]
}

func (s *state) try(tier int, jobs []*fit.Job, scenario fit.Scenario) placing {
	simulation := s.view(tier).Of(jobs).InPart(scenario)

	return placing{Answer: simulation.Answer(scenario), Simulation: simulation}
}

// place answers for some jobs together. Pods of lower priority count as gone for a job that may preempt them.
func (s *state) place(jobs []*fit.Job, scenario fit.Scenario) placing {
	plain := s.try(0, jobs, scenario)
	if plain.Status == fit.Fits {
		return plain
	}
	found := plain
	grouped, tiers := s.byTier(jobs)
	if len(tiers) > 0 && tiers[0] > 0 {
		found = betterOf(found, s.try(tiers[0], jobs, scenario))
	}
	if len(tiers) > 1 && found.Status != fit.Fits {
		found = betterOf(found, s.placeByTier(found, grouped, tiers, scenario))
	}
	found.preempts = found.Placement != nil && (plain.Placement == nil || plain.Status == fit.Declared && found.Status == fit.Fits)
	return found
}

// betterOf prefers the second where they are as good, since it names no pod that could have given way.
func betterOf(first, second placing) placing {
	if !second.Status.Schedules() && (first.Status.Schedules() || second.Status.Compare(first.Status) > 0) {
		return first
	}
	return second
}

// placeByTier is for jobs of several tiers. lowest is their answer in the view of the lowest.
//
// Each tier has to fit in its own view. It must also fit beside the tiers above it, even if their pods took every node
// on which preempting would make room for them. That is more than they can take, so it proves a pass, and no failure.
func (s *state) placeByTier(lowest placing, grouped map[int][]*fit.Job, tiers []int, scenario fit.Scenario) placing {
	mayBeLeft := lowest.MayLeave(scenario)
	needsRoom := func(job *fit.Job) bool { return mayBeLeft[job] != search.None }
	if !slices.ContainsFunc(tiers[1:], func(tier int) bool { return slices.ContainsFunc(grouped[tier], needsRoom) }) {
		return lowest
	}
	together := s.try(tiers[len(tiers)-1], lowest.Jobs, scenario)
	above := grouped[noTier]
	for _, tier := range slices.Backward(tiers) {
		own := s.try(tier, slices.Concat(grouped[noTier], grouped[tier]), scenario)
		if own.Status.Compare(together.Status) > 0 {
			together = own
		}
		proofs := s.view(tier).Of(slices.Concat(above, grouped[tier])).MayLeave(scenario)
		mayWait := func(job *fit.Job) bool { return proofs[job] != search.None }
		if together.Status.Schedules() && slices.ContainsFunc(grouped[tier], mayWait) {
			together.Status, together.Causes = fit.Unverified, []reason.Cause{reason.MixedPriorities{}}
		}
		for _, job := range grouped[tier] {
			above = append(slices.Clip(above), job)
			if needsRoom(job) {
				above = append(above, s.onEveryContestedNode(job, tier, scenario))
			}
		}
	}
	return together
}

// onEveryContestedNode binds a job's pods wherever more of them fit once they preempt.
func (s *state) onEveryContestedNode(job *fit.Job, tier int, scenario fit.Scenario) *fit.Job {
	var plain []*fit.OnEachNode
	for _, on := range s.simulation.Of([]*fit.Job{job}).Pods() {
		plain = append(plain, on)
	}
	everywhere := &fit.Job{Workload: job.Workload}
	for pod, on := range s.view(tier).Of([]*fit.Job{job}).Pods() {
		var nodes []string
		for node := range on.Cluster.Nodes {
			held := min(on.Resources.PodsThatFit(node, scenario), pod.Set.Count)
			if on.Filters[node].Usable() && held > plain[len(everywhere.PodSets)].Resources.PodsThatFit(node, scenario) {
				nodes = append(nodes, slices.Repeat([]string{on.Cluster.Nodes[node].Name}, int(held))...)
			}
		}
		everywhere.PodSets = append(everywhere.PodSets, pod.Set.Bound(nodes))
	}
	return everywhere
}

// victimsOf is the fewest pods that must give way to some jobs of one tier. It reports whether it has found any that do.
func (s *state) victimsOf(jobs []*fit.Job, tier int, scenario fit.Scenario) (victims []*inventory.Pod, isFound bool) {
	candidates := map[*fit.RunningPod]*inventory.Pod{}
	for _, pod := range s.objects.Pods.Items {
		if s.givesWay(pod, tier) {
			candidates[&pod.RunningPod] = pod
		}
	}
	mayGo := func(pod *fit.RunningPod, _ int) bool { return candidates[pod] != nil }
	found := s.simulation.Of(jobs).Unbind(scenario, mayGo, func(*fit.Unbinding) (bool, int64) { return true, 0 })
	if found == nil {
		return nil, false
	}
	for _, pod := range found.Pods {
		victims = append(victims, candidates[pod])
	}
	return victims, true
}

// addPreemptedRows is for now, unless the jobs start only once others have ended.
func (v *verdict) addPreemptedRows() {
	found, scenario := v.now, fit.Now
	if found.Placement == nil {
		found, scenario = v.empty, fit.Empty
	}
	if !found.preempts {
		return
	}
	grouped, tiers := v.byTier(found.Jobs)
	for _, tier := range tiers {
		if tier == 0 {
			continue
		}
		victims, isFound := v.victimsOf(slices.Concat(grouped[noTier], grouped[tier]), tier, scenario)
		if !isFound {
			const unnamed = "Some pods of lower priority have to give way. There are too many ways to name them."
			v.findings.Note(fit.Always, reason.Remark{Finding: unnamed})
		}
		for _, pod := range victims {
			v.row(pod.Owner(), Preempted, v.causeOf(grouped[tier][0])).Pods++
		}
	}
}
