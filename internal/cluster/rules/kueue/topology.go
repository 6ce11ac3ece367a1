package kueue

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const annotationPrefix = "kueue.x-k8s.io/podset-"

// topologyChoice is what a pod asks of the topologies of a queue's flavors.
type topologyChoice struct {
	fit.TopologyRequest
	*Queues
	// isAsked is set where the pod has an annotation, or every flavor has a topology.
	isAsked bool
}

// topologyOf also reports whether Kueue accepts the pod's annotations.
func (q *Queues) topologyOf(pod *fit.Pod, queue *inventory.ClusterQueue) (choice topologyChoice, passes bool) {
	annotation := func(name string) string { return pod.Annotations[annotationPrefix+name] }
	required := annotation("required-topology")
	preferred := annotation("preferred-topology")
	size := annotation("slice-size")
	choice = topologyChoice{Queues: q, TopologyRequest: fit.TopologyRequest{
		Level: cmp.Or(
			required,
			preferred,
		),
		IsRequired: required != "",
		SliceLevel: annotation("slice-required-topology"),
		Group:      annotation("group-name"),
	}}
	choice.SliceSize, _ = strconv.ParseInt(size, 10, 32)
	isImplied := true
	for _, group := range queue.Spec.ResourceGroups {
		for _, listed := range group.Flavors {
			isImplied = isImplied && q.flavors.Get(listed.Name).Spec.TopologyName != ""
		}
	}
	choice.isAsked = isImplied || choice.Level+choice.SliceLevel+annotation("unconstrained-topology") != ""
	object := reason.Ref{Kind: "pod", Name: "template"}
	switch {
	case required != "" && preferred != "":
		pod.Refuse(fit.StepQueue, reason.Invalid{Object: object, Fault: "it has both a required and a preferred topology"})
		return choice, false
	case choice.SliceLevel != "" && (choice.SliceSize < 1 || choice.SliceSize > pod.Set.Count):
		pod.Refuse(fit.StepQueue, reason.Invalid{Object: object, Fault: "its podset-slice-size must be from 1 to the number of pods"})
		return choice, false
	case choice.SliceLevel != "" && pod.Set.Count%choice.SliceSize != 0:
		pod.CannotCheck(reason.Unsupported{Object: object, Setting: "a podset-slice-size that does not divide its pods"})
	case annotation("slice-required-topology-constraints") != "":
		pod.CannotCheck(reason.Unsupported{Object: object, Setting: "slices within slices"})
	}
	return choice, true
}

// passesOver is nil for a flavor that suits, and for one whose topology was not read.
func (c topologyChoice) passesOver(flavor *inventory.ResourceFlavor) *reason.PassedOver {
	name := flavor.Spec.TopologyName
	if !c.isAsked && name != "" {
		return &reason.PassedOver{Flavor: flavor.Name, Topology: name}
	}
	if c.isAsked && name == "" {
		return &reason.PassedOver{Flavor: flavor.Name, Level: cmp.Or(c.Level, c.SliceLevel)}
	}
	for _, level := range []string{c.Level, c.SliceLevel} {
		if levels := c.levels(name); level != "" && levels != nil && !slices.Contains(levels, level) {
			return &reason.PassedOver{Flavor: flavor.Name, Level: level}
		}
	}
	return nil
}

func (q *Queues) levels(name string) (levels []string) {
	for _, level := range cmp.Or(q.topologies.Get(name), &inventory.Topology{}).Spec.Levels {
		levels = append(levels, level.NodeLabel)
	}
	return levels
}

// levelsOf is nil for a flavor that has no topology, or one that cannot be used.
func (c topologyChoice) levelsOf(pod *fit.Pod, flavor *inventory.ResourceFlavor) []string {
	object := reason.Ref{Kind: "Topology", Name: flavor.Spec.TopologyName}
	levels := c.levels(object.Name)
	need := inventory.Need{Step: fit.StepQueue, Object: object, NamedBy: flavor.Ref(flavorKind)}
	switch {
	case object.Name == "" || c.topologies.Require(&pod.Findings, need) == nil:
	case levels == nil:
		pod.CannotCheck(reason.Unreadable{Object: object, Fault: "it has no levels"})
	case levels[len(levels)-1] != corev1.LabelHostname:
		// Kueue then adds up the nodes of each lowest domain, and may admit pods that none of them holds.
		pod.CannotCheck(reason.Unsupported{Object: object, Setting: "a last level other than " + corev1.LabelHostname})
	}
	return levels
}
