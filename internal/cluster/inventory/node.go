package inventory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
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
		NodeInfo    struct {
			KubeletVersion string `json:"kubeletVersion,omitzero"`
		} `json:"nodeInfo,omitzero"`
	} `json:"status"`
	// IsDrained is set by an edit.
	IsDrained bool `json:"-"`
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
type Taints []Taint

// Taint is one of them.
type Taint struct {
	Key    string             `json:"key"`
	Value  string             `json:"value,omitzero"`
	Effect corev1.TaintEffect `json:"effect"`
}

// TaintsOf takes Kubernetes' own type.
func TaintsOf(typed []corev1.Taint) (taints Taints) {
	for _, t := range typed {
		taints = append(taints, Taint{t.Key, t.Value, t.Effect})
	}
	return taints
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

// Empty is the node with no pods on it.
func (n *Node) Empty() fit.Node {
	node := fit.Node{
		Name:        n.Name,
		Labels:      n.Labels,
		Annotations: n.Annotations,
		Taints:      n.Spec.Taints.Typed(),
		NotReady:    n.Status.Conditions.notReady(),
		Cordoned:    n.Spec.Unschedulable,
		IsDrained:   n.IsDrained,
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
	index := make(map[string]int, i.Nodes.Len())
	for n, node := range i.Nodes.Items {
		index[node.Name] = n
	}
	pods := make([][]*fit.RunningPod, i.Nodes.Len())
	for _, pod := range i.Pods.Items {
		if n, isThere := index[pod.Node]; isThere {
			pods[n] = append(pods[n], &pod.RunningPod)
		}
	}
	nodes := make([]fit.Node, i.Nodes.Len())
	pools := i.NodePools.ByID()
	for n, node := range i.Nodes.Items {
		nodes[n] = node.Empty()
		nodes[n].Horizon = i.Horizon
		if pool := pools[node.Labels[NodePoolLabel]]; pool != nil {
			nodes[n].StartupTaints = pool.Spec.Template.Spec.StartupTaints.Typed()
		}
		nodes[n].Add(pods[n]...)
		if nodes[n].Resources[fit.NVIDIACard].Exists() {
			holdKAICards(&nodes[n])
		}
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
			if node.Horizon.Keeps(pod) {
				cards.Room--
			}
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

// SelectNodes takes names with commas between them, or a label selector. One that matches nothing is an error.
func (i *Inventory) SelectNodes(text string) ([]*Node, error) {
	byName, names := i.Nodes.ByID(), strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	var named []*Node
	for n, name := range names {
		names[n] = strings.TrimPrefix(name, "node/")
		named = append(named, byName[names[n]])
	}
	missing := slices.Index(named, nil)
	if missing < 0 {
		return named, nil
	}
	selector, err := labels.Parse(text)
	if strings.TrimSpace(text) != "" && err == nil {
		if selected := i.NodesMatching(selector); selected != nil {
			return selected, nil
		}
	}
	switch {
	case !strings.ContainsAny(text, "=!("):
		return nil, fmt.Errorf("%q matches no node. %s", names[missing], wording.Nearest(names[missing], Names(i.Nodes.Items)))
	case err != nil:
		return nil, fmt.Errorf("%q is neither names of nodes nor a label selector: %w", text, err)
	}
	return nil, fmt.Errorf("the selector %s matches no node; see `kubectl get nodes --show-labels`", text)
}

// NodesMatching is nil where none do.
func (i *Inventory) NodesMatching(selector labels.Selector) (nodes []*Node) {
	for _, node := range i.Nodes.Items {
		if selector.Matches(labels.Set(node.Labels)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// IsReady is true for a node with no such condition, as in a dump written by hand.
func (n *Node) IsReady() bool { return !n.Status.Conditions.notReady() }
