package inventory

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Node is what the check reads of one.
type Node struct {
	NodeMeta `json:"metadata"`
	Spec     struct {
		Unschedulable bool   `json:"unschedulable,omitzero"`
		Taints        Taints `json:"taints,omitempty"`
	} `json:"spec,omitzero"`
	Status struct {
		Capacity    corev1.ResourceList `json:"capacity,omitempty"`
		Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
		Conditions  readiness           `json:"conditions"`
	} `json:"status"`
}

// NodeMeta is what is kept of a node's metadata.
type NodeMeta struct {
	Meta
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// NodeList refuses a node that does not parse, since every count rests on the nodes.
type NodeList struct{ List[*Node] }

// Add decodes a node from JSON.
func (l *NodeList) Add(object []byte) error {
	var node Node
	if err := Unmarshal(object, &node); err != nil {
		return err
	}
	for key := range node.Annotations {
		if !strings.HasPrefix(key, "hami.io/") && !strings.HasPrefix(key, "volcano.sh/node-vgpu-") {
			delete(node.Annotations, key)
		} else if strings.Contains(key, "handshake") || strings.Contains(key, "lock") {
			node.Annotations[key] = "" // It is a time, which would change every snapshot.
		}
	}
	return l.append(&node, maxNodes)
}

// Taints leaves out the time of each, which would change every snapshot.
type Taints []struct {
	Key    string             `json:"key"`
	Value  string             `json:"value,omitzero"`
	Effect corev1.TaintEffect `json:"effect"`
}

// Typed gives Kubernetes' own type.
func (t Taints) Typed() (taints []corev1.Taint) {
	for _, taint := range t {
		taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	return taints
}

// Condition is one of an object's conditions, without its times.
type Condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitzero"`
	Message string                 `json:"message,omitzero"`
}

// Conditions is all of an object's.
type Conditions []Condition

// Find is the condition of a type if it has that status, and else nil.
func (all Conditions) Find(conditionType string, status corev1.ConditionStatus) *Condition {
	if i := slices.IndexFunc(all, func(c Condition) bool { return c.Type == conditionType && c.Status == status }); i >= 0 {
		return &all[i]
	}
	return nil
}

// readiness is a node's conditions, of which a snapshot keeps only Ready.
type readiness []Condition

// notReady is false for a node with no Ready condition, such as a template written by hand.
func (r readiness) notReady() bool {
	return slices.ContainsFunc(r, func(c Condition) bool {
		return c.Type == string(corev1.NodeReady) && c.Status != corev1.ConditionTrue
	})
}

func (r readiness) MarshalJSON() ([]byte, error) {
	ready := Condition{Type: string(corev1.NodeReady), Status: corev1.ConditionTrue}
	if r.notReady() {
		ready.Status = corev1.ConditionFalse
	}
	return json.Marshal([]Condition{ready})
}

// Allocatable defaults to capacity, as in the API server.
func (n Node) Allocatable() corev1.ResourceList {
	if n.Status.Allocatable == nil {
		return n.Status.Capacity
	}
	return n.Status.Allocatable
}

// empty is the node with no pods on it.
func (n Node) empty() fit.Node {
	node := fit.Node{
		Name:        n.Name,
		Labels:      n.Labels,
		Annotations: n.Annotations,
		Taints:      n.Spec.Taints.Typed(),
		NotReady:    n.Status.Conditions.notReady(),
		Cordoned:    n.Spec.Unschedulable,
		Resources:   make(map[string]fit.Supply, len(n.Status.Capacity)),
	}
	for key, capacity := range spec.AmountsOf(n.Status.Capacity) {
		node.Resources[key] = fit.Supply{Capacity: capacity}
	}
	for key, amount := range spec.AmountsOf(n.Allocatable()) {
		node.Resources[key] = fit.Supply{
			Capacity:    max(node.Resources[key].Capacity, amount),
			Allocatable: amount,
			Room:        amount,
			Free:        amount,
		}
	}
	return node
}

// NodesWithPods gives each node with what its pods leave of it.
func (i *Inventory) NodesWithPods() []fit.Node {
	nodes := make([]fit.Node, len(i.Nodes.Items))
	byName := make(map[string]*fit.Node, len(nodes))
	pools := i.NodePools.ByID()
	for n, node := range i.Nodes.Items {
		nodes[n] = node.empty()
		byName[node.Name] = &nodes[n]
		if pool := pools[node.Labels[NodePoolLabel]]; pool != nil {
			nodes[n].StartupTaints = pool.Spec.Template.Spec.StartupTaints.Typed()
		}
	}
	for _, pod := range i.Pods.Items {
		if node := byName[pod.Node]; node != nil {
			node.Add(&pod.RunningPod)
		}
	}
	for n := range nodes {
		holdKAICards(&nodes[n])
	}
	return nodes
}

// kaiGroupLabel has one value on all the pods that KAI has given shares of one card.
const kaiGroupLabel = "runai-gpu-group"

// holdKAICards takes each card that KAI shares out, since it serves no pod that wants a whole one.
// KAI holds it with a pod of its own, which a dump of some namespaces lacks.
func holdKAICards(node *fit.Node) {
	holders := map[string]*fit.RunningPod{}
	for _, pod := range node.Pods {
		if !strings.Contains(string(pod.Labels), kaiGroupLabel) {
			continue
		}
		for key, group := range pod.Labels.Map() {
			if strings.HasPrefix(key, kaiGroupLabel) && (holders[group] == nil || pod.Takes(fit.NVIDIACard) > 0) {
				holders[group] = pod
			}
		}
	}
	for _, pod := range holders {
		if cards, reported := node.Resources[fit.NVIDIACard]; reported && pod.Takes(fit.NVIDIACard) == 0 {
			cards.Free--
			node.Resources[fit.NVIDIACard] = cards
		}
	}
}

// NodeResourceTopology is a node's NUMA zones, as an exporter publishes them.
type NodeResourceTopology struct {
	Meta       `json:"metadata"`
	Policies   []string `json:"topologyPolicies,omitempty"`
	Attributes []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"attributes,omitempty"`
	Zones []struct {
		Name      string `json:"name"`
		Type      string `json:"type"`
		Resources []struct {
			Name        string            `json:"name"`
			Capacity    resource.Quantity `json:"capacity"`
			Allocatable resource.Quantity `json:"allocatable"`
			Available   resource.Quantity `json:"available"`
		} `json:"resources,omitempty"`
	} `json:"zones"`
}
