package fit

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Request is one pod on its way to a node.
type Request struct {
	spec.Demand
	MinInstances int64
	// Namespace is the one of Demand.Namespaces that is being checked, if there are any.
	Namespace string
	// Submitted is the selection as the job has it, before admission adds to its pod.
	Submitted spec.Selection
	// Overhead is what the pod takes from its node beyond the demand's requests.
	Overhead spec.Amounts
	// Injected is the part of Overhead that no job's template shows.
	Injected spec.Amounts
	// ExtraLimits is what the limits of other containers add beyond their requests.
	ExtraLimits spec.Amounts
	// Uncounted has the keys that are not compared with the nodes.
	Uncounted []string
	// Alternatives replace Selection where a queue sends some pods to some nodes and others to others.
	Alternatives []spec.Selection
	// DryRuns is what the API server made of the pod, by namespace.
	DryRuns map[string]DryRun
	RealPod
}

// RealPod is what an existing pod or Job can have, and a spec cannot.
type RealPod struct {
	// Others are its containers and init containers, less the one that Demand stands for.
	Others []Container
	// Admitted is set for a pod that exists, and so has passed its namespace and been charged there.
	Admitted bool
	// Dequeued is set for one that no queue of Kueue holds back.
	Dequeued    bool
	HasDeadline bool
	// OneJob is set where MinInstances are the pods of one job.
	OneJob bool
}

// Container is what one container asks for.
type Container struct {
	Name             string
	Requests, Limits spec.Amounts
	// RunsFirst marks an init container that ends before the others start.
	RunsFirst bool
	// Sidecar marks an init container that goes on running.
	Sidecar bool
}

// DryRun has either the pod as it was admitted, or the server's words.
type DryRun struct {
	// Sent and Selection are the pod's requests and selection as they were sent.
	Sent      spec.Amounts
	Selection spec.Selection
	Admitted  *corev1.Pod
	Failure   string
}

// Total is all that the pod takes from its node.
func (r *Request) Total() spec.Amounts { return r.Requests.Plus(r.Overhead) }

// Selects reports whether the pod's node selector, as it would reach the node, has a label.
func (r *Request) Selects(node *Node, label string) bool {
	return r.NodeSelector[label] != "" || slices.ContainsFunc(r.Alternatives, func(other spec.Selection) bool {
		return other.NodeSelector[label] != "" && labels.SelectorFromSet(other.NodeSelector).Matches(labels.Set(node.Labels))
	})
}

// IsOneJob is false where the instances are separate jobs of one pod each.
func (r *Request) IsOneJob() bool { return r.OneJob || r.TopologyKey != "" }

// Containers lists all the pod's containers, the demand's first.
func (r *Request) Containers() []Container {
	return append([]Container{{Requests: r.Requests, Limits: r.ContainerLimits()}}, r.Others...)
}

// PodAmounts is what containers need at their peak: all that run side by side, or an init container and the sidecars before it.
func PodAmounts(containers []Container) (requests, limits spec.Amounts) {
	peak := func(of func(Container) spec.Amounts) spec.Amounts {
		running, sidecars, starting := spec.Amounts{}, spec.Amounts{}, spec.Amounts{}
		for _, container := range containers {
			if container.RunsFirst {
				starting = starting.Plus(sidecars.Plus(of(container)).Minus(starting))
				continue
			}
			if running = running.Plus(of(container)); container.Sidecar {
				sidecars = sidecars.Plus(of(container))
			}
		}
		return running.Plus(starting.Minus(running))
	}
	return peak(func(c Container) spec.Amounts { return c.Requests }), peak(func(c Container) spec.Amounts { return c.Limits })
}

// Select adds to a node selector, as admission does. It changes nothing where a key has another value already, and returns that key.
func Select(selection *spec.Selection, more map[string]string) (conflict string) {
	for _, key := range slices.Sorted(maps.Keys(more)) {
		if value, set := selection.NodeSelector[key]; set && value != more[key] {
			return key
		}
	}
	selection.NodeSelector = labels.Merge(selection.NodeSelector, more)
	return ""
}
