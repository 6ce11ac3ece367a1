package pending

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// rejections has what to do about each of the kubelet's reasons.
var rejections = map[string]string{
	"UnexpectedAdmissionError": "The device plugin could not give it its devices. Check the plugin and the cards on that node, or cordon it.",
	"TopologyAffinityError":    "Its CPU, memory and cards did not line up on the node's NUMA zones. Ask for what one zone has, or change the topology manager's policy.",
	"SMTAlignmentError":        "The node gives out whole cores only. Ask for an even number of CPUs.",
	"NodeAffinity":             "The node did not have the labels that the pod selects, as can happen while it restarts.",
	"NodePorts":                "One of its host ports was taken.",
}

func (s *Explainer) explainRejected(ctx context.Context, d *Diagnosis, pods []*inventory.Pod) error {
	var nodes []string
	for _, pod := range pods {
		d.quote(reason.Ref{Kind: "pod", Namespace: pod.Namespace, Name: pod.Name}, pod.Status.Reason, pod.Status.Message)
		if slices.Contains(nodes, pod.Node) {
			continue
		}
		nodes = append(nodes, pod.Node)
		if len(nodes) <= mostNodes {
			if err := s.describeRejection(ctx, d, pod); err != nil {
				return err
			}
		}
	}
	predicate := "was rejected by"
	if d.Kind != podKind {
		predicate = "had " + wording.Counted(len(pods), "pod") + " rejected by"
	}
	d.conclude(Rejected, fmt.Sprintf("%s the %s %s, with %s. A rejected pod never starts, so waiting will not help it.",
		predicate, wording.Agree(len(nodes), "node", "nodes"), wording.Few(nodes), pods[0].Status.Reason))
	return nil
}

// mostNodes is how many of the nodes that rejected a job's pods are described.
const mostNodes = 3

// describeRejection reads only that node and its pods.
func (s *Explainer) describeRejection(ctx context.Context, d *Diagnosis, pod *inventory.Pod) error {
	name := pod.Node
	objects, err := s.readSome(ctx, inventory.PodKind, live.Filter{Fields: "spec.nodeName=" + name})
	if api := s.Client.API(s.Cluster); err == nil && api != nil {
		err = live.ReadSome(ctx, api, inventory.NodeKind, live.Filter{Fields: "metadata.name=" + name}, objects)
	}
	if err != nil {
		return err
	}
	advice := rejections[pod.Status.Reason]
	if key, isShort := strings.CutPrefix(pod.Status.Reason, "OutOf"); isShort {
		advice = "The node had less " + key + " than the pod asks for. Either it lost some, or the pod came by nodeName or a second scheduler."
	}
	d.add(advice, describeNode(objects, name, &pod.RunningPod))
	var others []string
	for _, other := range objects.Pods.Rejected.Items {
		if other.Node == name && other.Title() != pod.Title() {
			others = append(others, other.Title())
		}
	}
	slices.Sort(others)
	if others == nil {
		d.add("No other pod that is still listed was rejected on " + name + ".")
	} else {
		d.add(fmt.Sprintf("%s also rejected %s: %s.", name, wording.Counted(len(others), "other pod"), wording.Few(others)))
	}
	return nil
}

// describeNode is what a node shows today of what a pod asks for.
func describeNode(objects *inventory.Inventory, name string, pod *fit.RunningPod) string {
	nodes := objects.NodesWithPods()
	i := slices.IndexFunc(nodes, func(node fit.Node) bool { return node.Name == name })
	if i < 0 {
		return "The node " + name + " is no longer there."
	}
	state := "is Ready"
	if nodes[i].NotReady {
		state = "is not Ready"
	} else if nodes[i].Cordoned {
		state = "is cordoned"
	}
	rows := [][]string{{"", "asked", "free", "allocatable", "capacity"}}
	for _, asked := range pod.Requests {
		supply := nodes[i].Resources[asked.Key]
		rows = append(
			rows,
			append(
				[]string{asked.Key},
				wording.Apart(asked.Key, asked.Amount, max(supply.Free, 0), supply.Allocatable, supply.Capacity)...),
		)
	}
	return fmt.Sprintf("Today %s %s, and shows:\n%s", name, state, wording.Aligned(rows))
}
