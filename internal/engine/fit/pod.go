package fit

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Pod is one pod of a set on its way to a node. The rules change it, and record on it what they find.
type Pod struct {
	corev1.Pod
	Set *PodSet
	// Injected is what sidecars add that no template shows, and InjectedLimits what their limits add beyond that.
	Injected, InjectedLimits spec.Amounts
	// Claimed is the devices of its DRA claims, each under a key of its class.
	Claimed spec.Amounts
	// Uncounted has the keys that are not compared with the nodes.
	Uncounted []string

	// Requests is all that the pod takes from its node, and Own is its main container's part. Both are set once admission has ended.
	Requests, Own spec.Amounts

	Restrictions []*Restriction
	Constraints  []Constraint
	Accounts     []Account
	// Queue is nil where no queue chooses flavors for the pod.
	Queue *Queue
	Findings

	// Stalls counts the searches for devices that have run out of steps in this question.
	Stalls   int
	routes   []route
	cardKeys []string
}

// newPod gives a pod the defaults that the API server gives pods, and not templates.
func newPod(set *PodSet, namespace string) *Pod {
	template := set.Template.DeepCopy()
	pod := &Pod{Set: set, Pod: corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}}
	pod.Namespace = namespace
	SetDefaults(&pod.Pod)
	return pod
}

// SetDefaults lets a limit stand for a missing request, and makes each port a host port under hostNetwork.
func SetDefaults(pod *corev1.Pod) {
	for container := range Containers(&pod.Spec) {
		container.Resources.Requests = withDefaults(container.Resources.Requests, container.Resources.Limits)
		for i, port := range container.Ports {
			if pod.Spec.HostNetwork && port.HostPort == 0 {
				container.Ports[i].HostPort = port.ContainerPort
			}
		}
	}
	if whole := pod.Spec.Resources; whole != nil && len(whole.Limits) > 0 {
		together := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
		maps.DeleteFunc(together, func(key corev1.ResourceName, _ resource.Quantity) bool {
			return key != corev1.ResourceCPU && key != corev1.ResourceMemory
		})
		whole.Requests = withDefaults(withDefaults(whole.Requests, together), whole.Limits)
	}
}

func withDefaults(list, defaults corev1.ResourceList) corev1.ResourceList {
	for key, quantity := range defaults {
		if list == nil {
			list = corev1.ResourceList{}
		}
		if _, isSet := list[key]; !isSet {
			list[key] = quantity
		}
	}
	return list
}

// Containers gives a pod's containers, and then its init containers.
func Containers(pod *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// TemplateRequests is what the pod's own containers and overhead take, as they are at this moment.
func (p *Pod) TemplateRequests() spec.Amounts {
	return spec.AmountsOf(podresource.PodRequests(&p.Pod, podresource.PodResourcesOptions{}))
}

// TemplateLimits is that for limits.
func (p *Pod) TemplateLimits() spec.Amounts {
	return spec.AmountsOf(podresource.PodLimits(&p.Pod, podresource.PodResourcesOptions{}))
}

// Main is the container that sizes are suggested for.
func (p *Pod) Main() *corev1.Container { return &p.Spec.Containers[p.Set.Main] }

// Overhead is what the pod takes of a resource beyond its main container.
func (p *Pod) Overhead(key string) int64 { return p.Requests[key] - p.Own[key] }

// CardKey is the key that counts the pod's accelerators, if any does.
func (p *Pod) CardKey() string { return p.Set.Demand.CardKey }

// Cards is the number of accelerators in the pod.
func (p *Pod) Cards() (cards int64) {
	for key, amount := range p.Requests {
		if key == p.CardKey() || IsCardKey(key) || IsAcceleratorClass(key) || slices.Contains(p.cardKeys, key) {
			cards = spec.Add(cards, amount)
		}
	}
	return cards
}

// Selection is the part of the pod that picks nodes, whatever its size.
func (p *Pod) Selection() spec.Selection {
	selection := SelectionOf(&p.Spec)
	selection.CardModels = p.Set.Demand.CardModels
	return selection
}

// Select adds to the node selector, as admission does. It changes nothing where a key has another value already, and returns that key.
func (p *Pod) Select(more map[string]string) (conflict string) {
	for _, key := range slices.Sorted(maps.Keys(more)) {
		if value, set := p.Spec.NodeSelector[key]; set && value != more[key] {
			return key
		}
	}
	p.Spec.NodeSelector = labels.Merge(p.Spec.NodeSelector, more)
	return ""
}

// Selects reports whether the pod, as it would reach the node, asks for something of a label.
func (p *Pod) Selects(node *Node, label string) bool {
	return slices.ContainsFunc(RequirementsOf(p.Selection()), func(r corev1.NodeSelectorRequirement) bool { return r.Key == label }) ||
		slices.ContainsFunc(p.routes, func(r route) bool {
			return r.selection.NodeSelector[label] != "" &&
				labels.SelectorFromSet(r.selection.NodeSelector).Matches(labels.Set(node.Labels))
		})
}

// RequirementsOf lists all that a selection asks of labels, in any of its terms.
func RequirementsOf(selection spec.Selection) (all []corev1.NodeSelectorRequirement) {
	for _, key := range slices.Sorted(maps.Keys(selection.NodeSelector)) {
		all = append(
			all,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selection.NodeSelector[key]}},
		)
	}
	if selection.NodeAffinity != nil {
		for _, term := range selection.NodeAffinity.NodeSelectorTerms {
			all = append(all, term.MatchExpressions...)
		}
	}
	return all
}

// keyOnNodes is equal for two pods that every node takes alike. It starts from the whole pod, and leaves out only what cannot matter.
func (p *Pod) keyOnNodes(c *Cluster) string {
	pod := p.Spec
	pod.Containers = sizesOf(pod.Containers)
	pod.InitContainers = sizesOf(pod.InitContainers)
	pod.Volumes, pod.Hostname, pod.Subdomain = nil, "", "" // Volumes act through restrictions.
	// The rules between pods are constraints, and the rest of these is in the selection's key.
	pod.Affinity, pod.TopologySpreadConstraints, pod.Tolerations = nil, nil, nil
	encoded, _ := (&corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: p.Annotations}, Spec: pod}).Marshal()
	demand := &p.Set.Demand
	encoded = fmt.Append(encoded, c.keyOf(p.Selection()), p.Requests, p.Uncounted, p.Set.Main)
	encoded = fmt.Append(encoded, " ", demand.CardKey, " ", demand.CardModels, demand.TopologyKey)
	for _, restriction := range p.Restrictions {
		encoded = append(append(encoded, 0), restriction.ID...)
	}
	for _, route := range p.routes {
		encoded = fmt.Append(encoded, c.keyOf(route.selection), route.levels())
	}
	return string(encoded)
}

func sizesOf(containers []corev1.Container) []corev1.Container {
	sizes := make([]corev1.Container, len(containers))
	for i, container := range containers {
		sizes[i] = corev1.Container{Resources: container.Resources, RestartPolicy: container.RestartPolicy}
	}
	return sizes
}

// IsGuaranteed reports whether each container's CPU and memory have a limit that equals the request.
func (p *Pod) IsGuaranteed() bool {
	for container := range Containers(&p.Spec) {
		for _, key := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if limit := container.Resources.Limits[key]; limit.IsZero() || !limit.Equal(container.Resources.Requests[key]) {
				return false
			}
		}
	}
	return true
}

// Refusal is why a step before the nodes lets no such pod through, or nil.
func (p *Pod) Refusal() reason.Cause {
	for _, limit := range p.Limits {
		if limit.Allows[EmptyAtMost] == 0 {
			return limit.Cause
		}
	}
	return nil
}
