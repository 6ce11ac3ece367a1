package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// Choice is some things of which Count happen, and no one knows which: the nodes that a pool loses, or the pods that stop or are preempted.
type Choice struct {
	Candidates []Candidate
	Count      int
	// Subject is what is chosen, as in "the nodes that pool a loses".
	Subject string
}

// Candidate is one of those, with the edits that it takes.
type Candidate struct {
	Edits []inventory.Edit
	// Pods are those that it stops.
	Pods []*inventory.Pod
	// Likeness is equal where it makes no difference which is taken, and Shape where that would hold with no pods.
	Likeness, Shape string
}

// ChoiceOfNodes takes an edit for each node.
func ChoiceOfNodes(objects *inventory.Inventory, edits []inventory.Edit, count int, subject string) Choice {
	choice := Choice{Count: count, Subject: subject}
	nodes := newLikenesses(objects, nil)
	for _, edit := range edits {
		name := edit.Object.Name
		pods := slices.DeleteFunc(slices.Clone(nodes.pods[name]), func(pod *inventory.Pod) bool { return pod.IsNodeBound() })
		choice.Candidates = append(choice.Candidates, Candidate{[]inventory.Edit{edit}, pods, nodes.likenessOf(name), nodes.shapeOf(name)})
	}
	slices.SortStableFunc(choice.Candidates, func(a, b Candidate) int { return compareLoads(b.Pods, a.Pods) })
	return choice
}

func compareLoads(a, b []*inventory.Pod) int {
	load := func(pods []*inventory.Pod) (cards, cpu int64) {
		for _, pod := range pods {
			cards, cpu = cards+pod.Cards(), cpu+pod.Takes(spec.CPU)
		}
		return cards, cpu
	}
	cardsOfA, cpuOfA := load(a)
	cardsOfB, cpuOfB := load(b)
	return cmp.Or(cmp.Compare(cardsOfA, cardsOfB), cmp.Compare(cpuOfA, cpuOfB))
}

// ChoiceOfPods is for pods of one controller. Its first candidates are each on another node. beside has pods that the inventory lacks.
func ChoiceOfPods(objects *inventory.Inventory, pods, beside []*inventory.Pod, count int, cause string) Choice {
	choice := Choice{Count: count, Subject: "the pods that stop"}
	nodes := newLikenesses(objects, beside)
	onNode, rank := map[string]int{}, map[*inventory.Pod]int{}
	for _, pod := range pods {
		rank[pod] = onNode[pod.Node]
		onNode[pod.Node]++
	}
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), func(a, b *inventory.Pod) int { return cmp.Compare(rank[a], rank[b]) }) {
		likeness := nodes.likenessOf(pod.Node)
		if onNode[pod.Node] > 1 {
			likeness = pod.Node // Two pods from one node free other room than two from two.
		}
		candidate := Candidate{Edits: []inventory.Edit{inventory.Delete(inventory.PodKind, pod, cause)}, Pods: []*inventory.Pod{pod}}
		candidate.Likeness = fmt.Sprintf("%p %s", pod.Template, likeness)
		choice.Candidates = append(choice.Candidates, candidate)
	}
	return choice
}

// ChoiceOfVictims takes one of some sets of pods, all on one node.
func ChoiceOfVictims(ways [][]*inventory.Pod, cause string) Choice {
	choice := Choice{Count: 1, Subject: "the pods that are preempted"}
	for i, pods := range ways {
		candidate := Candidate{Pods: pods, Likeness: fmt.Sprint(i)}
		for _, pod := range pods {
			candidate.Edits = append(candidate.Edits, inventory.Interrupt(pod, inventory.Killed, cause))
		}
		choice.Candidates = append(choice.Candidates, candidate)
	}
	slices.SortStableFunc(choice.Candidates, func(a, b Candidate) int { return compareLoads(b.Pods, a.Pods) })
	return choice
}

// likenesses tells nodes apart by all that a pod could.
type likenesses struct {
	nodes map[string]*inventory.Node
	pods  map[string][]*inventory.Pod
	// volumes is the text of the volumes' node affinities, in which a node may be named.
	volumes string
}

func newLikenesses(objects *inventory.Inventory, more []*inventory.Pod) likenesses {
	l := likenesses{nodes: objects.Nodes.ByID(), pods: map[string][]*inventory.Pod{}}
	for _, pod := range slices.Concat(objects.Pods.Items, more) {
		l.pods[pod.Node] = append(l.pods[pod.Node], pod)
	}
	var volumes strings.Builder
	for _, volume := range objects.Volumes.Items {
		volumes.WriteString(volume.Spec.NodeAffinity.Required.String())
	}
	l.volumes = volumes.String()
	return l
}

func (l likenesses) shapeOf(name string) string {
	if l.nodes[name] == nil {
		return name
	}
	node := *l.nodes[name]
	node.Labels = maps.Clone(node.Labels)
	namesNode := func(pod *inventory.Pod) bool { return !pod.IsNodeBound() && pod.Template.Mentions(name) }
	isPinned := slices.ContainsFunc(l.pods[name], namesNode)
	if !isPinned && !strings.Contains(l.volumes, name) {
		node.Name = ""
		maps.DeleteFunc(node.Labels, func(key, value string) bool { return key == corev1.LabelHostname || value == name })
	}
	shape, _ := inventory.Marshal(node)
	return string(shape)
}

func (l likenesses) likenessOf(name string) string {
	pods := make([]string, len(l.pods[name]))
	for i, pod := range l.pods[name] {
		pods[i] = fmt.Sprintf("%p %v %t", pod.Template, pod.Owner(), pod.IsUnready)
	}
	slices.Sort(pods)
	return l.shapeOf(name) + strings.Join(pods, ";")
}

// Ways lists the candidates that may be taken together, without two lists that are alike. It is nil where there are more than most.
func (c Choice) Ways(most int) [][]Candidate {
	return c.waysBy(most, func(candidate Candidate) string { return candidate.Likeness })
}

func (c Choice) waysBy(most int, likenessOf func(Candidate) string) (ways [][]Candidate) {
	var classes [][]Candidate
	index := map[string]int{}
	for _, candidate := range c.Candidates {
		likeness := likenessOf(candidate)
		if _, isKnown := index[likeness]; !isKnown {
			index[likeness] = len(classes)
			classes = append(classes, nil)
		}
		classes[index[likeness]] = append(classes[index[likeness]], candidate)
	}
	// extend takes some of the first class. rest is the number of candidates in the others.
	var extend func(taken []Candidate, classes [][]Candidate, rest int)
	extend = func(taken []Candidate, classes [][]Candidate, rest int) {
		wanted := c.Count - len(taken)
		if wanted == 0 {
			ways = append(ways, taken)
			return
		}
		rest -= len(classes[0])
		for count := min(wanted, len(classes[0])); count >= max(wanted-rest, 0) && len(ways) <= most; count-- {
			extend(slices.Concat(taken, classes[0][:count]), classes[1:], rest)
		}
	}
	extend(nil, classes, len(c.Candidates))
	if len(ways) > most {
		return nil
	}
	return ways
}

// Samples has at most so many ways: the first candidates, the last, and then others, so that each is in one if it can be.
func (c Choice) Samples(most int) [][]Candidate {
	last := len(c.Candidates) - c.Count
	samples := [][]Candidate{c.Candidates[:c.Count], c.Candidates[last:]}
	for start := c.Count; start < last && len(samples) < most; start += max(c.Count, 1) {
		samples = append(samples, c.Candidates[start:start+c.Count])
	}
	return samples
}

// Bounds has edits that are at least as hard as any way: the pods of every candidate are stopped, and not only of those that are taken.
// The pods that would have stayed can take their old nodes first, so each run of a real way is a run of one of these.
// It is nil where there are more than most.
func (c Choice) Bounds(most int) (bounds [][]inventory.Edit) {
	for _, way := range c.waysBy(most, func(candidate Candidate) string { return candidate.Shape }) {
		var edits []inventory.Edit
		for _, candidate := range c.Candidates {
			how := inventory.Killed
			if candidate.Edits[0].Evicts {
				how = inventory.Evicted
			}
			for _, pod := range candidate.Pods {
				edits = append(edits, inventory.Interrupt(pod, how, candidate.Edits[0].Cause))
			}
		}
		bounds = append(bounds, append(edits, EditsOf(way)...))
	}
	return bounds
}

// EditsOf lists the candidates' edits.
func EditsOf(way []Candidate) (edits []inventory.Edit) {
	for _, candidate := range way {
		edits = append(edits, candidate.Edits...)
	}
	return edits
}

// FirstWay is the change with the first candidates of each choice taken.
func (c Change) FirstWay() Change {
	for _, choice := range c.Choices {
		c.Edits = slices.Concat(c.Edits, EditsOf(choice.Candidates[:choice.Count]))
	}
	c.Choices = nil
	return c
}
