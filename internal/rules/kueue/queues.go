// Package kueue applies Kueue's queues, flavors and cohorts to a pod, as Kueue v0.17 does with its default configuration.
package kueue

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

const assumed = "That assumes Kueue's default configuration, which excludes and transforms no resource."

// Queues is a cluster's Kueue objects.
type Queues struct {
	objects    *inventory.Inventory
	local      map[string][]inventory.LocalQueue
	cluster    map[string]*inventory.ClusterQueue
	flavors    map[string]*inventory.ResourceFlavor
	namespaces map[string]*inventory.Namespace
	tree       map[string]*member
	// unreadable has the objects that may belong to any cohort.
	unreadable []fit.Verdict
}

// New indexes the objects.
func New(objects *inventory.Inventory) *Queues {
	q := &Queues{
		objects: objects, local: objects.LocalQueues.ByNamespace(), cluster: objects.ClusterQueues.ByName(),
		flavors: objects.Flavors.ByName(), namespaces: objects.Namespaces.ByName(), tree: newTree(objects),
	}
	for _, queue := range objects.ClusterQueues.Items {
		if queue.Unreadable != "" {
			q.unreadable = append(q.unreadable, queue.NotRead("ClusterQueue"))
		}
	}
	for _, cohort := range objects.Cohorts.Items {
		if cohort.Unreadable != "" {
			q.unreadable = append(q.unreadable, cohort.NotRead("Cohort"))
		}
	}
	return q
}

// find gives the ClusterQueue whose quota decides, or nil where the verdicts say it all.
func (q *Queues) find(request *fit.Request) (_ *inventory.ClusterQueue, verdicts []fit.Verdict) {
	if request.Namespace == "" || request.Dequeued {
		return nil, nil
	}
	name, inNamespace := cmp.Or(request.KueueQueue, "default"), q.local[request.Namespace]
	i := slices.IndexFunc(inNamespace, func(queue inventory.LocalQueue) bool { return queue.Name == name })
	missing := q.objects.Missing(inventory.LocalQueueKind, inventory.ClusterQueueKind, inventory.ResourceFlavorKind)
	switch {
	case i < 0 && request.KueueQueue == "" && inNamespace != nil:
		return nil, append(verdicts, fit.Remark(fit.Always, "The namespace %s has LocalQueues, which were not checked. Set kueue_queue if jobs will use one.", request.Namespace))
	case i < 0 && request.KueueQueue == "" && q.objects.LocalQueues.Coverage() != inventory.Failed:
		return nil, nil
	case missing != nil:
		return nil, append(verdicts, missing.Unseen("The LocalQueue %s was not checked.", name))
	case i < 0:
		return nil, append(verdicts, fit.Refusal(fit.StepQueue, "The namespace %s has no LocalQueue %s. %s Correct kueue_queue, or create it.", request.Namespace, name, wording.Nearest(name, inventory.Names(inNamespace))))
	case inNamespace[i].Unreadable != "":
		return nil, append(verdicts, inNamespace[i].NotRead("LocalQueue"))
	case request.KueueQueue == "":
		verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "A job that names no queue takes the LocalQueue %s.", inNamespace[i].ID()))
	}
	local := inNamespace[i]
	queue := q.cluster[local.Spec.ClusterQueue]
	switch {
	case queue == nil:
		return nil, append(verdicts, fit.Refusal(fit.StepQueue, "The LocalQueue %s points to the ClusterQueue %s, which does not exist. %s Correct its spec.clusterQueue.",
			local.ID(), local.Spec.ClusterQueue, wording.Nearest(local.Spec.ClusterQueue, inventory.Names(q.objects.ClusterQueues.Items))))
	case queue.Unreadable != "":
		return nil, append(verdicts, queue.NotRead("ClusterQueue"))
	}
	if fault := q.checkFlavors(queue); fault != nil {
		return nil, append(verdicts, *fault)
	}
	verdicts = append(verdicts, q.checkNamespace(queue, request.Namespace)...)
	if loop := q.tree[queue.Name].loop(); loop != nil {
		return nil, append(verdicts, fit.NotChecked("The quota of the ClusterQueue %s was not checked: the cohorts %s are in a loop, and Kueue admits nothing from one. Remove a parentName.", queue.Name, wording.Listed(loop)))
	}
	verdicts = append(verdicts, checkActive(local, queue)...)
	if q.tree[queue.Name].parent == nil {
		return queue, verdicts
	}
	// Quota that was not seen could make room, so what was seen gives no bound.
	if missing := q.objects.Missing(inventory.CohortKind); missing != nil {
		return nil, append(verdicts, missing.Unseen("The quota of the ClusterQueue %s was not checked, because it is in a cohort.", queue.Name))
	}
	if q.unreadable != nil {
		return nil, append(verdicts, q.unreadable...)
	}
	return queue, verdicts
}

func (q *Queues) checkFlavors(queue *inventory.ClusterQueue) *fit.Verdict {
	for _, group := range queue.Spec.ResourceGroups {
		for _, listed := range group.Flavors {
			if flavor := q.flavors[listed.Name]; flavor == nil {
				return new(fit.Refusal(fit.StepQueue, "The ClusterQueue %s lists the ResourceFlavor %s, which does not exist, so the queue admits nothing. %s Create it, or take it out of the queue.",
					queue.Name, listed.Name, wording.Nearest(listed.Name, inventory.Names(q.objects.Flavors.Items))))
			} else if flavor.Unreadable != "" {
				return new(flavor.NotRead("ResourceFlavor"))
			}
		}
	}
	return nil
}

func (q *Queues) checkNamespace(queue *inventory.ClusterQueue, name string) []fit.Verdict {
	selector, err := metav1.LabelSelectorAsSelector(queue.Spec.NamespaceSelector)
	switch namespace := q.namespaces[name]; {
	case err != nil:
		return []fit.Verdict{fit.NotChecked("The namespaceSelector of the ClusterQueue %s cannot be read: %v.", queue.Name, err)}
	case queue.Spec.NamespaceSelector == nil:
		return []fit.Verdict{fit.Refusal(fit.StepQueue, "The ClusterQueue %s has no namespaceSelector, so it admits from no namespace. Set it to {} for all.", queue.Name)}
	case namespace != nil && namespace.Unreadable == "" && !selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: name})):
		return []fit.Verdict{fit.Refusal(fit.StepQueue, "The ClusterQueue %s admits only from namespaces with %s, and %s is not one. Label it, or widen the namespaceSelector.", queue.Name, selector, name)}
	}
	return nil
}

func checkActive(local inventory.LocalQueue, queue *inventory.ClusterQueue) []fit.Verdict {
	const held = "The %s %s has the stopPolicy %s, so it admits nothing. Set it to None."
	inactive := slices.IndexFunc(queue.Status.Conditions, func(c inventory.Condition) bool { return c.Type == "Active" && c.Status == corev1.ConditionFalse })
	switch {
	case strings.HasPrefix(local.Spec.StopPolicy, "Hold"):
		return []fit.Verdict{fit.Held(fit.StepQueue, held, "LocalQueue", local.ID(), local.Spec.StopPolicy)}
	case strings.HasPrefix(queue.Spec.StopPolicy, "Hold"):
		return []fit.Verdict{fit.Held(fit.StepQueue, held, "ClusterQueue", queue.Name, queue.Spec.StopPolicy)}
	case inactive >= 0:
		return []fit.Verdict{fit.Held(fit.StepQueue, "The ClusterQueue %s is not active (%s), so it admits nothing. See `kubectl describe clusterqueue %[1]s`.",
			queue.Name, queue.Status.Conditions[inactive].Reason)}
	}
	return nil
}
