package rules

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

const anyAddress = "0.0.0.0"

// hostPorts keeps a pod off each node where another holds one of its ports.
func hostPorts(objects *inventory.Inventory) fit.Rule {
	return func(pod *fit.Pod) {
		for _, port := range cmp.Or(fit.ExclusionsOf(&pod.Spec), &fit.Exclusions{}).Ports {
			protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
			address := cmp.Or(port.HostIP, anyAddress)
			conflicts := func(other corev1.ContainerPort) bool {
				return other.HostPort == port.HostPort && cmp.Or(other.Protocol, corev1.ProtocolTCP) == protocol &&
					(address == anyAddress || cmp.Or(other.HostIP, anyAddress) == anyAddress || other.HostIP == address)
			}
			addConstraint(pod, objects, fit.Constraint{
				Rule: search.Avoid, TopologyKey: fit.EachNode, ID: fmt.Sprint("port ", port.HostPort, protocol, address),
				Counts: func(other *fit.PodInfo) bool {
					return other.Exclusions != nil && slices.ContainsFunc(other.Exclusions.Ports, conflicts)
				},
				Lookup: fit.Lookup{Index: "ports", KeysOf: portsOf, Keys: []string{fmt.Sprint(port.HostPort)}},
				About:  reason.Constraint{Kind: reason.HostPort, Subject: fmt.Sprintf("%d/%s", port.HostPort, protocol)},
			})
		}
	}
}

// addConstraint also names a source that does not show what the running pods would count for.
func addConstraint(pod *fit.Pod, objects *inventory.Inventory, constraint fit.Constraint) {
	if gap := objects.MissingDetail(inventory.PodExclusions); gap != nil && pod.Constraints == nil {
		pod.CannotRead(reason.Ref{Kind: "rules between this pod and those that run"}, gap)
	}
	pod.Constraints = append(pod.Constraints, constraint)
}

func portsOf(pod *fit.PodInfo) (ports []string) {
	for _, port := range cmp.Or(pod.Exclusions, &fit.Exclusions{}).Ports {
		ports = append(ports, fmt.Sprint(port.HostPort))
	}
	return ports
}
