// Package sample writes small clusters and manifests for tests. Each is YAML that ends a document, so they join with +.
package sample

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Document takes a format, whose tabs are spaces.
func Document(format string, values ...any) string {
	return "---\n" + strings.ReplaceAll(fmt.Sprintf(format, values...), "\t", " ") + "\n"
}

// Dump saves objects as the guide's kubectl command would, with what every cluster has.
func Dump(t testing.TB, objects ...string) string {
	t.Helper()
	always := PriorityClass("system-node-critical", 2000001000) + Namespace("default")
	return expect.TempFile(t, "cluster.yaml", always+strings.Join(objects, ""))
}

// Namespace has no labels.
func Namespace(name string) string {
	return Document(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
}

// PriorityClass may preempt.
func PriorityClass(name string, value int) string {
	return Document(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}`, name, value)
}

// Quota is in the default namespace. hard is the fields of a map.
func Quota(hard string) string {
	return Document(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: default}, spec: {hard: {%s}}}`, hard)
}

// Budget is for the pods of a workload. rule is minAvailable or maxUnavailable, with its value.
func Budget(name, rule string) string {
	return Document(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: default},
		spec: {selector: {matchLabels: {app: %[1]s}}, %s}}`, name, rule)
}

// Cards is the resources of a pod that asks only for so many.
func Cards(count int) string { return fmt.Sprint("nvidia.com/gpu: ", count) }

// Node is Ready, and has 64 cores and 512Gi. Labels and Taints are the entries of a map and of a list.
type Node struct {
	Name           string
	Cards          int
	Labels, Taints string
}

func (n Node) String() string {
	return Document(`{apiVersion: v1, kind: Node,
		metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, kubernetes.io/os: linux, %s}},
		spec: {taints: [%s]},
		status: {capacity: {%s}, allocatable: {%[4]s}, conditions: [{type: Ready, status: "True"}]}}`,
		n.Name, n.Labels, n.Taints, "cpu: 64, memory: 512Gi, pods: 110, "+Cards(n.Cards))
}

// Nodes are called gpu-1, gpu-2 and so on.
func Nodes(cards ...int) (text string) {
	for i, count := range cards {
		text += Node{Name: fmt.Sprint("gpu-", i+1), Cards: count}.String()
	}
	return text
}

// Workload is a Deployment, unless Kind is StatefulSet, DaemonSet or Job. Its pods have the label app, with its name.
type Workload struct {
	Kind, Name string
	Replicas   int
	// Resources has its container's limits, Pod more fields of its pod's spec, and Spec more of its own.
	Resources, Pod, Spec string
	// Image only has to differ for a template to differ.
	Image string
}

func (w Workload) kind() (apiVersion, kind string) {
	if w.Kind == "Job" {
		return "batch/v1", w.Kind
	}
	return "apps/v1", cmp.Or(w.Kind, "Deployment")
}

func (w Workload) podFields() string {
	const container = `containers: [{name: main, image: %s, resources: {requests: {%s}, limits: {%[2]s}}}], `
	return fmt.Sprintf(container, cmp.Or(w.Image, "first"), w.Resources) + w.Pod
}

func (w Workload) String() string {
	apiVersion, kind := w.kind()
	selector, pod := fmt.Sprintf("selector: {matchLabels: {app: %s}}", w.Name), w.podFields()
	own := fmt.Sprintf("%s, replicas: %d", selector, w.Replicas)
	switch kind {
	case "Job":
		own, pod = fmt.Sprint("parallelism: ", w.Replicas), "restartPolicy: Never, "+pod
	case "DaemonSet":
		own = selector
	}
	return Document(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: default},
		spec: {%s, template: {metadata: {labels: {app: %[3]s}}, spec: {%[5]s}}, %s}}`, apiVersion, kind, w.Name, own, pod, w.Spec)
}

// On is the workload as it runs, with one pod on each of these nodes. The pod of an empty name waits.
func (w Workload) On(nodes ...string) string {
	const ownedBy = `ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}]`
	w.Replicas = len(nodes)
	apiVersion, kind := w.kind()
	text, owner := w.String(), fmt.Sprintf(ownedBy, apiVersion, kind, w.Name)
	if kind == "Deployment" {
		text += Document(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s-1, namespace: default, %s}}`, w.Name, owner)
		owner = fmt.Sprintf(ownedBy, apiVersion, "ReplicaSet", w.Name+"-1")
	}
	for i, node := range nodes {
		status := `{phase: Running, conditions: [{type: Ready, status: "True"}]}`
		if node == "" {
			status = `{phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`
		}
		text += Document(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, namespace: default, labels: {app: %[1]s}, %[3]s},
			spec: {nodeName: %q, %s}, status: %s}`, w.Name, i, owner, node, w.podFields(), status)
	}
	return text
}

// Inventory is what a dump of these objects is read as.
func Inventory(t testing.TB, objects ...string) *inventory.Inventory {
	t.Helper()
	read, err := snapshot.Read(Dump(t, objects...), nil)
	expect.Must(t, err)
	return read
}
