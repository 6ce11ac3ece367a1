package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// smallQuestion is a few pods and a few nodes, with every filter that the scheduler has but volumes.
type smallQuestion struct {
	nodes   []*corev1.Node
	running []*corev1.Pod
	// templates has one pod of each set, and counts the size of that set.
	templates []*corev1.Pod
	counts    []int
}

func generateSmallQuestion(seed int) smallQuestion {
	random := rand.New(rand.NewPCG(uint64(seed), 23))
	var q smallQuestion
	for i := range 2 + random.IntN(3) {
		name := fmt.Sprint("node-", i)
		labels := map[string]string{corev1.LabelHostname: name}
		if zone := pick(random, "a", "a", "b", "b", ""); zone != "" {
			labels["zone"] = zone
		}
		node := Node(name, fmt.Sprintf("cpu=%d nvidia.com/gpu=%d", pick(random, 4, 8, 12), pick(random, 0, 2, 4, 4)), labels)
		if random.IntN(6) == 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}
		q.nodes = append(q.nodes, node)
	}
	for i, node := range q.nodes[:random.IntN(3)] {
		pod := generateSmallPod(random, "cpu=1")
		pod.Name, pod.Spec.NodeName = fmt.Sprint("running-", i), node.Name
		q.running = append(q.running, pod)
	}
	for range 1 + random.IntN(3) {
		size := fmt.Sprintf("cpu=%d nvidia.com/gpu=%d", pick(random, 1, 1, 2, 3, 5), pick(random, 0, 0, 1, 1, 2, 4))
		q.templates = append(q.templates, generateSmallPod(random, size))
		q.counts = append(q.counts, pick(random, 1, 1, 2, 2, 3))
	}
	return q
}

func generateSmallPod(random *rand.Rand, size string) *corev1.Pod {
	pod := Pod("", "", "", size)
	sometimes := func(oneIn int) bool { return random.IntN(oneIn) == 0 }
	pod.Labels = map[string]string{"app": pick(random, "x", "y")}
	pod.Spec.Affinity = &corev1.Affinity{}
	term := func() []corev1.PodAffinityTerm {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(random, pod.Labels["app"], "x", "y")}}
		return []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: pick(random, corev1.LabelHostname, "zone")}}
	}
	if sometimes(6) {
		pod.Spec.NodeSelector = map[string]string{"zone": pick(random, "a", "b")}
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
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: pick[int32](random, 1, 1, 2), TopologyKey: spread.TopologyKey, LabelSelector: spread.LabelSelector, WhenUnsatisfiable: corev1.DoNotSchedule,
		}}
	}
	return pod
}

// plainSearch tries every run, pod by pod. It shares no code with the engine.
type plainSearch struct {
	smallQuestion
	placed []*corev1.Pod
	seen   map[string]bool
	// complete and deadEnd are the first run of each kind that was found.
	complete, deadEnd *plainRun
}

type plainRun struct {
	// moves has the set and the node of each pod in turn, and left the pods of each set that are not placed.
	moves [][2]int
	left  []int
}

func searchPlainly(q smallQuestion, running []*corev1.Pod) *plainSearch {
	s := &plainSearch{smallQuestion: q, placed: slices.Clone(running), seen: map[string]bool{}}
	s.extend(nil, slices.Clone(q.counts))
	return s
}

func (s *plainSearch) status() fit.Status {
	switch {
	case s.complete == nil:
		return fit.NoFit
	case s.deadEnd == nil:
		return fit.Fits
	}
	return fit.OrderDependent
}

func (s *plainSearch) extend(moves [][2]int, left []int) {
	state := fmt.Sprint(slices.SortedFunc(slices.Values(moves), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }))
	if s.seen[state] || s.complete != nil && s.deadEnd != nil {
		return
	}
	s.seen[state] = true
	isEnd := true
	for set, template := range s.templates {
		for n, node := range s.nodes {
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
	if run := (&plainRun{slices.Clone(moves), slices.Clone(left)}); isEnd && slices.Max(left) == 0 {
		s.complete = cmp.Or(s.complete, run)
	} else if isEnd {
		s.deadEnd = cmp.Or(s.deadEnd, run)
	}
}

func (s *plainSearch) nodeOf(pod *corev1.Pod) *corev1.Node {
	return s.nodes[slices.IndexFunc(s.nodes, func(node *corev1.Node) bool { return node.Name == pod.Spec.NodeName })]
}

func selectsNode(pod *corev1.Pod, node *corev1.Node) bool {
	return pod.Spec.NodeSelector == nil || pod.Spec.NodeSelector["zone"] == node.Labels["zone"]
}

func selectsPod(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	return selector.MatchLabels["app"] == pod.Labels["app"]
}

func (s *plainSearch) allows(pod *corev1.Pod, node *corev1.Node) bool {
	if !selectsNode(pod, node) || node.Spec.Taints != nil && pod.Spec.Tolerations == nil {
		return false
	}
	isNear := func(other *corev1.Pod, key string) bool {
		return node.Labels[key] != "" && s.nodeOf(other).Labels[key] == node.Labels[key]
	}
	repels := func(holder, target, placed *corev1.Pod) bool {
		apart := holder.Spec.Affinity.PodAntiAffinity
		return apart != nil && slices.ContainsFunc(apart.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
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

func (s *plainSearch) follows(pod *corev1.Pod, node *corev1.Node, isNear func(*corev1.Pod, string) bool) bool {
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

func (s *plainSearch) spreads(pod *corev1.Pod, node *corev1.Node) bool {
	if pod.Spec.TopologySpreadConstraints == nil {
		return true
	}
	spread := pod.Spec.TopologySpreadConstraints[0]
	counts := map[string]int32{}
	for _, each := range s.nodes {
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
