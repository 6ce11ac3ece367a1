// Package kueue gives a pod the queue, flavors and quotas that Kueue v0.17 would, with its default configuration.
package kueue

import (
	"cmp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const (
	localKind   = "LocalQueue"
	clusterKind = "ClusterQueue"
	flavorKind  = "ResourceFlavor"
)

// Queues is a cluster's Kueue objects.
type Queues struct {
	objects *inventory.Inventory
	local   inventory.Index[*inventory.LocalQueue]
	// hasLocal has the namespaces with any.
	hasLocal   map[string]bool
	cluster    inventory.Index[*inventory.ClusterQueue]
	flavors    inventory.Index[*inventory.ResourceFlavor]
	topologies inventory.Index[*inventory.Topology]
	namespaces map[string]*inventory.Namespace
	tree       map[string]*member
	// unreadable has the objects that may belong to any cohort.
	unreadable []reason.Cause
}

// New indexes the objects.
func New(objects *inventory.Inventory) *Queues {
	q := &Queues{
		objects:    objects,
		local:      inventory.IndexOf(objects, inventory.LocalQueueKind, &objects.LocalQueues),
		hasLocal:   map[string]bool{},
		cluster:    inventory.IndexOf(objects, inventory.ClusterQueueKind, &objects.ClusterQueues),
		flavors:    inventory.IndexOf(objects, inventory.ResourceFlavorKind, &objects.Flavors),
		topologies: inventory.IndexOf(objects, inventory.TopologyKind, &objects.Topologies),
		namespaces: objects.Namespaces.ByID(),
	}
	q.tree = newTree(objects, sync.OnceValue(q.uses))
	for _, queue := range objects.LocalQueues.Items {
		q.hasLocal[queue.Namespace] = true
	}
	for _, queue := range objects.ClusterQueues.Items {
		if queue.Unreadable != "" {
			q.unreadable = append(q.unreadable, queue.NotRead(clusterKind))
		}
	}
	for _, cohort := range objects.Cohorts.Items {
		if cohort.Unreadable != "" {
			q.unreadable = append(q.unreadable, cohort.NotRead("Cohort"))
		}
	}
	return q
}

// Enqueue gives the pod its queue, unless what it finds on the way says it all.
func (q *Queues) Enqueue(pod *fit.Pod) {
	if pod.Namespace == "" || pod.Set.IsDequeued {
		return
	}
	if local := q.findLocal(pod); local != nil {
		if queue := q.findCluster(pod, local); queue != nil && q.knowsQuota(pod, queue) {
			pod.Queue = q.offerFlavors(pod, queue)
		}
	}
}

func (q *Queues) findLocal(pod *fit.Pod) *inventory.LocalQueue {
	named := pod.Set.Demand.KueueQueue
	object := reason.Ref{Kind: localKind, Namespace: pod.Namespace, Name: cmp.Or(named, "default")}
	if named == "" && q.local.Get(object.ID()) == nil && q.objects.Refused(inventory.LocalQueueKind) == nil {
		if q.hasLocal[pod.Namespace] {
			pod.Note(fit.Always, reason.LocalQueuesLeftOut{Namespace: pod.Namespace})
		}
		return nil
	}
	if missing := q.objects.Missing(inventory.LocalQueueKind, inventory.ClusterQueueKind, inventory.ResourceFlavorKind); missing != nil {
		pod.CannotRead(object, missing)
		return nil
	}
	if named == "" {
		pod.Note(fit.WithRefusal, reason.TakesDefaultQueue{Object: object})
	}
	return q.local.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: object})
}

func (q *Queues) findCluster(pod *fit.Pod, local *inventory.LocalQueue) *inventory.ClusterQueue {
	object := reason.Ref{Kind: clusterKind, Name: local.Spec.ClusterQueue}
	queue := q.cluster.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: object, NamedBy: local.Ref(localKind)})
	if queue == nil || !q.hasItsFlavors(pod, queue) {
		return nil
	}
	q.checkNamespace(pod, queue)
	if loop := q.tree[queue.Name].loop(); loop != nil {
		pod.CannotCheck(reason.ParentLoop{Object: object, Names: loop})
		return nil
	}
	checkActive(pod, local, queue)
	return queue
}

// knowsQuota is false where quota that was not seen could make room, so that what was seen gives no bound.
func (q *Queues) knowsQuota(pod *fit.Pod, queue *inventory.ClusterQueue) bool {
	if q.tree[queue.Name].parent == nil {
		return true
	}
	if missing := q.objects.Missing(inventory.CohortKind); missing != nil {
		pod.CannotRead(reason.Ref{Kind: "cohort of the " + clusterKind, Name: queue.Name}, missing)
		return false
	}
	pod.Unchecked = append(pod.Unchecked, q.unreadable...)
	return q.unreadable == nil
}

func (q *Queues) hasItsFlavors(pod *fit.Pod, queue *inventory.ClusterQueue) bool {
	for _, group := range queue.Spec.ResourceGroups {
		for _, listed := range group.Flavors {
			need := inventory.Need{
				Step:    fit.StepQueue,
				Object:  reason.Ref{Kind: flavorKind, Name: listed.Name},
				NamedBy: queue.Ref(clusterKind),
			}
			if q.flavors.Require(&pod.Findings, need) == nil {
				return false
			}
		}
	}
	return true
}

func (q *Queues) checkNamespace(pod *fit.Pod, queue *inventory.ClusterQueue) {
	selector, err := metav1.LabelSelectorAsSelector(queue.Spec.NamespaceSelector)
	refusal := reason.NamespaceNotAdmitted{Object: queue.Ref(clusterKind), Namespace: pod.Namespace}
	switch namespace := q.namespaces[pod.Namespace]; {
	case err != nil:
		pod.CannotCheck(reason.Unreadable{Object: refusal.Object, Fault: "its namespaceSelector is not valid: " + err.Error()})
	case queue.Spec.NamespaceSelector == nil:
		pod.Refuse(fit.StepQueue, refusal)
	case namespace == nil || namespace.Unreadable != "":
	case !selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: pod.Namespace})):
		refusal.Selector = selector.String()
		pod.Refuse(fit.StepQueue, refusal)
	}
}

func checkActive(pod *fit.Pod, local *inventory.LocalQueue, queue *inventory.ClusterQueue) {
	switch inactive := queue.Status.Conditions.Find("Active", corev1.ConditionFalse); {
	case strings.HasPrefix(local.Spec.StopPolicy, "Hold"):
		pod.Hold(fit.StepQueue, reason.Closed{Object: local.Ref(localKind), StopPolicy: local.Spec.StopPolicy})
	case strings.HasPrefix(queue.Spec.StopPolicy, "Hold"):
		pod.Hold(fit.StepQueue, reason.Closed{Object: queue.Ref(clusterKind), StopPolicy: queue.Spec.StopPolicy})
	case inactive != nil:
		pod.Hold(fit.StepQueue, reason.Closed{Object: queue.Ref(clusterKind), State: inactive.Reason})
	}
}
