package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// PodInfo is what a constraint can see of another pod, running or still to be placed.
type PodInfo struct {
	Namespace string
	Labels    Labels
	// Exclusions is nil for the many pods that have none.
	Exclusions *Exclusions
}

// Exclusions is what a pod keeps other pods from.
type Exclusions struct {
	Ports []corev1.ContainerPort
	// Claims are the names of its PersistentVolumeClaims.
	Claims       []string
	AntiAffinity []corev1.PodAffinityTerm
}

// PodInfoOf is for a pod that has its defaults.
func PodInfoOf(pod *corev1.Pod) PodInfo {
	return PodInfo{Namespace: pod.Namespace, Labels: LabelsOf(pod.Labels), Exclusions: ExclusionsOf(&pod.Spec)}
}

// ExclusionsOf is nil where there are none.
func ExclusionsOf(pod *corev1.PodSpec) *Exclusions {
	var held Exclusions
	for i, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for _, container := range containers {
			for _, port := range container.Ports {
				// An init container that ends holds no port.
				if port.HostPort > 0 && (i == 0 || container.RestartPolicy != nil) {
					held.Ports = append(
						held.Ports,
						corev1.ContainerPort{HostPort: port.HostPort, HostIP: port.HostIP, Protocol: port.Protocol},
					)
				}
			}
		}
	}
	for _, volume := range pod.Volumes {
		if volume.PersistentVolumeClaim != nil {
			held.Claims = append(held.Claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		held.AntiAffinity = pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if len(held.Ports)+len(held.Claims)+len(held.AntiAffinity) == 0 {
		return nil
	}
	return new(held)
}

// The topologies that no label gives.
const (
	// EachNode makes every node a domain, and WholeCluster makes one of them all.
	EachNode     = "(node)"
	WholeCluster = "(cluster)"
)

// A Constraint is a rule between a pod and those that are already placed. The engine counts those pods, and reserves for each that it places.
type Constraint struct {
	Rule search.RuleKind
	// TopologyKey is a node label, EachNode or WholeCluster.
	TopologyKey string
	// Counts picks the pods that it counts. ID is equal only for constraints that pick the same pods on the same nodes.
	Counts func(*PodInfo) bool
	ID     string
	// Lookup narrows the pods that Counts is asked about. With the zero Lookup, that is all of them.
	Lookup Lookup
	// LabelKeys are the labels that Counts reads.
	LabelKeys []string
	// IsMutual keeps the pods that it counts away from this one too.
	IsMutual bool
	// Spread is nil unless that is the rule.
	Spread *Spread
	About  reason.Constraint
}

// Spread is the settings of a topology spread constraint.
type Spread struct {
	MaxSkew, MinDomains int64
	// Includes picks the nodes whose domains count. ID is equal only where it goes by the same rule.
	ID       string
	Includes func(*Node, *NodeFilter) bool
}
