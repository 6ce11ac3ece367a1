package sample

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// SmallQuestion is a few pods and a few nodes, with every filter that the scheduler has but volumes.
type SmallQuestion struct {
	Nodes   []*corev1.Node
	Running []*corev1.Pod
	// Templates has one pod of each set, and Counts the size of that set.
	Templates []*corev1.Pod
	Counts    []int
}

// NewSmallQuestion is the same for the same seed.
func NewSmallQuestion(seed int) SmallQuestion {
	random := rand.New(rand.NewPCG(uint64(seed), 23))
	var q SmallQuestion
	for i := range 2 + random.IntN(3) {
		name := fmt.Sprint("node-", i)
		labels := map[string]string{corev1.LabelHostname: name}
		if zone := Pick(random, "a", "a", "b", "b", ""); zone != "" {
			labels["zone"] = zone
		}
		node := testenv.Node(name, fmt.Sprintf("cpu=%d nvidia.com/gpu=%d", Pick(random, 4, 8, 12), Pick(random, 0, 2, 4, 4)), labels)
		if random.IntN(6) == 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}
		q.Nodes = append(q.Nodes, node)
	}
	for i, node := range q.Nodes[:random.IntN(3)] {
		pod := newPod(random, "cpu=1")
		pod.Name, pod.Spec.NodeName = fmt.Sprint("running-", i), node.Name
		q.Running = append(q.Running, pod)
	}
	for range 1 + random.IntN(3) {
		size := fmt.Sprintf("cpu=%d nvidia.com/gpu=%d", Pick(random, 1, 1, 2, 3, 5), Pick(random, 0, 0, 1, 1, 2, 4))
		q.Templates = append(q.Templates, newPod(random, size))
		q.Counts = append(q.Counts, Pick(random, 1, 1, 2, 2, 3))
	}
	return q
}

func newPod(random *rand.Rand, size string) *corev1.Pod {
	pod := testenv.Pod("", "", "", size)
	sometimes := func(oneIn int) bool { return random.IntN(oneIn) == 0 }
	pod.Labels = map[string]string{"app": Pick(random, "x", "y")}
	pod.Spec.Affinity = &corev1.Affinity{}
	term := func() []corev1.PodAffinityTerm {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": Pick(random, pod.Labels["app"], "x", "y")}}
		return []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: Pick(random, corev1.LabelHostname, "zone")}}
	}
	if sometimes(6) {
		pod.Spec.NodeSelector = map[string]string{"zone": Pick(random, "a", "b")}
	}
	if sometimes(2) {
		pod.Spec.Tolerations = []corev1.Toleration{{Key: "reserved", Operator: corev1.TolerationOpExists}}
	}
	if sometimes(7) {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
	}
	if sometimes(6) {
		pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term()}
	}
	if sometimes(7) {
		pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term()}
	}
	if spread := term()[0]; sometimes(6) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{
				MaxSkew: Pick[int32](
					random,
					1,
					1,
					2,
				),
				TopologyKey:       spread.TopologyKey,
				LabelSelector:     spread.LabelSelector,
				WhenUnsatisfiable: corev1.DoNotSchedule,
			},
		}
	}
	return pod
}

// PlainSearch tries every run, pod by pod. It shares no code with the engine.
type PlainSearch struct {
	SmallQuestion
	placed []*corev1.Pod
	seen   map[string]bool
	// Complete and DeadEnd are the first run of each kind that was found.
	Complete, DeadEnd *Run
}

// Run is pods placed one by one, until no more can be.
type Run struct {
	// Moves has the set and the node of each pod in turn, and Left the pods of each set that are not placed.
	Moves [][2]int
	Left  []int
}

// SearchPlainly places the pods of a question beside some that run.
func SearchPlainly(q SmallQuestion, running []*corev1.Pod) *PlainSearch {
	s := &PlainSearch{SmallQuestion: q, placed: slices.Clone(running), seen: map[string]bool{}}
	s.extend(nil, slices.Clone(q.Counts))
	return s
}

// Status is what the runs come to.
func (s *PlainSearch) Status() fit.Status {
	switch {
	case s.Complete == nil:
		return fit.NoFit
	case s.DeadEnd == nil:
		return fit.Fits
	}
	return fit.OrderDependent
}

func (s *PlainSearch) extend(moves [][2]int, left []int) {
	state := fmt.Sprint(slices.SortedFunc(slices.Values(moves), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }))
	if s.seen[state] || s.Complete != nil && s.DeadEnd != nil {
		return
	}
	s.seen[state] = true
	isEnd := true
	for set, template := range s.Templates {
		for n, node := range s.Nodes {
			if left[set] == 0 || !s.allows(template, node) {
				continue
			}
			pod := new(*template)
			pod.Spec.NodeName, isEnd = node.Name, false
			s.placed = append(s.placed, pod)
			left[set]--
			s.extend(append(moves, [2]int{set, n}), left)
			left[set]++
			s.placed = s.placed[:len(s.placed)-1]
		}
	}
	if run := (&Run{slices.Clone(moves), slices.Clone(left)}); isEnd && slices.Max(left) == 0 {
		s.Complete = cmp.Or(s.Complete, run)
	} else if isEnd {
		s.DeadEnd = cmp.Or(s.DeadEnd, run)
	}
}

func (s *PlainSearch) nodeOf(pod *corev1.Pod) *corev1.Node {
	return s.Nodes[slices.IndexFunc(s.Nodes, func(node *corev1.Node) bool { return node.Name == pod.Spec.NodeName })]
}

func selectsNode(pod *corev1.Pod, node *corev1.Node) bool {
	return pod.Spec.NodeSelector == nil || pod.Spec.NodeSelector["zone"] == node.Labels["zone"]
}

func selectsPod(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	return selector.MatchLabels["app"] == pod.Labels["app"]
}

func (s *PlainSearch) allows(pod *corev1.Pod, node *corev1.Node) bool {
	if !selectsNode(pod, node) || node.Spec.Taints != nil && pod.Spec.Tolerations == nil {
		return false
	}
	isNear := func(other *corev1.Pod, key string) bool {
		return node.Labels[key] != "" && s.nodeOf(other).Labels[key] == node.Labels[key]
	}
	repels := func(holder, target, placed *corev1.Pod) bool {
		apart := holder.Spec.Affinity.PodAntiAffinity
		return apart != nil &&
			slices.ContainsFunc(apart.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
				return selectsPod(term.LabelSelector, target) && isNear(placed, term.TopologyKey)
			})
	}
	for key, asked := range pod.Spec.Containers[0].Resources.Requests {
		left := node.Status.Allocatable[key].DeepCopy()
		for _, other := range s.placed {
			if other.Spec.NodeName == node.Name {
				left.Sub(other.Spec.Containers[0].Resources.Requests[key])
			}
		}
		if left.Cmp(asked) < 0 {
			return false
		}
	}
	return s.follows(pod, node, isNear) && s.spreads(pod, node) && !slices.ContainsFunc(s.placed, func(other *corev1.Pod) bool {
		sharesPort := other.Spec.NodeName == node.Name && pod.Spec.Containers[0].Ports != nil && other.Spec.Containers[0].Ports != nil
		return sharesPort || repels(pod, other, other) || repels(other, pod, other)
	})
}

func (s *PlainSearch) follows(pod *corev1.Pod, node *corev1.Node, isNear func(*corev1.Pod, string) bool) bool {
	if pod.Spec.Affinity.PodAffinity == nil {
		return true
	}
	term, isFirst := pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0], true
	for _, other := range s.placed {
		if selectsPod(term.LabelSelector, other) && isNear(other, term.TopologyKey) {
			return true
		}
		isFirst = isFirst && (!selectsPod(term.LabelSelector, other) || s.nodeOf(other).Labels[term.TopologyKey] == "")
	}
	return isFirst && selectsPod(term.LabelSelector, pod) && node.Labels[term.TopologyKey] != ""
}

func (s *PlainSearch) spreads(pod *corev1.Pod, node *corev1.Node) bool {
	if pod.Spec.TopologySpreadConstraints == nil {
		return true
	}
	spread := pod.Spec.TopologySpreadConstraints[0]
	counts := map[string]int32{}
	for _, each := range s.Nodes {
		if domain := each.Labels[spread.TopologyKey]; domain != "" && selectsNode(pod, each) {
			counts[domain] += 0
			for _, other := range s.placed {
				if other.Spec.NodeName == each.Name && selectsPod(spread.LabelSelector, other) {
					counts[domain]++
				}
			}
		}
	}
	own, isInDomain := counts[node.Labels[spread.TopologyKey]]
	if selectsPod(spread.LabelSelector, pod) {
		own++
	}
	return isInDomain && own-slices.Min(slices.Collect(maps.Values(counts))) <= spread.MaxSkew
}

// Allows reports whether the filters let these pods of the sets take these nodes, in this order, on an empty cluster.
func (q SmallQuestion) Allows(sets []int, nodes []string) bool {
	s := &PlainSearch{SmallQuestion: q}
	for i, set := range sets {
		pod := new(*q.Templates[set])
		pod.Spec.NodeName = nodes[i]
		if !s.allows(pod, s.nodeOf(pod)) {
			return false
		}
		s.placed = append(s.placed, pod)
	}
	return true
}
