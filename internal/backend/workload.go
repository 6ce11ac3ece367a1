package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Workload is a pod or a Job, as the check takes it.
type Workload struct {
	// Kind is Pod or Job. A Job whose pod waits stands for that pod.
	Kind, Namespace, Name string
	// Settled says why there is nothing to check, as in "is on the node a already".
	Settled string
	// HeldBy says what holds it back on purpose, beside any queue.
	HeldBy string
	// Container is the one that sizes are suggested for.
	Container string
	Unchecked []string
	Result    *fit.Result
	// HasAutoscaler is set where Karpenter could add a node that the check does not know.
	HasAutoscaler bool
}

const kueueGatePrefix = "kueue.x-k8s.io/"

// FindWorkload checks the pod of that name, or else the Job. kind is empty for either. It has to come before any other check of the cluster.
func (c *Client) FindWorkload(ctx context.Context, cluster, kind, namespace, name string) (*Workload, error) {
	block := c.clusters[cluster]
	objects, err := block.inventory(ctx)
	if err != nil {
		return nil, err
	}
	w := &Workload{Kind: inventory.PodKind.Name, Namespace: namespace, Name: name, HasAutoscaler: objects.NodePools.Len() > 0}
	waiting := objects.Pods.Waiting.ByNamespace()[namespace]
	var request fit.Request
	i := slices.IndexFunc(waiting, func(pod inventory.WaitingPod) bool {
		return pod.Name == name && kind != inventory.JobKind.Name || kind != inventory.PodKind.Name && slices.Contains(pod.OwnerReferences, inventory.Owner{Kind: inventory.JobKind.Name, Name: name})
	})
	running := slices.IndexFunc(objects.Pods.Items, func(pod inventory.Pod) bool {
		return pod.IsRunning() && pod.Namespace == namespace && pod.Name == name && kind != inventory.JobKind.Name
	})
	switch {
	case running >= 0:
		w.Settled = "is on the node " + objects.Pods.Items[running].Node + " already. If it is still Pending, the cause is there: see `kubectl describe pod`"
		return w, nil
	case i >= 0 && waiting[i].Unreadable != "":
		return nil, fmt.Errorf("the pod %s cannot be read: %s", waiting[i].ID(), waiting[i].Unreadable)
	case i >= 0:
		w.Name = waiting[i].Name
		request = w.requestOfPod(waiting[i])
		// The room that the scheduler holds for this pod is its own.
		objects.Pods.Items = slices.DeleteFunc(objects.Pods.Items, func(pod inventory.Pod) bool { return pod.Namespace == namespace && pod.Name == w.Name })
	default:
		job, err := block.findJob(ctx, objects, namespace, name)
		if job == nil || kind == inventory.PodKind.Name {
			return nil, cmp.Or(err, notFound(objects, namespace, name, waiting))
		}
		w.Kind = inventory.JobKind.Name
		if request = w.requestOfJob(job, objects); w.Settled != "" {
			return w, nil
		}
	}
	nodes, err := block.nodes(ctx)
	if err == nil {
		w.Result = nodes.CheckRequest(request)
	}
	return w, err
}

func notFound(objects *inventory.Inventory, namespace, name string, waiting []inventory.WaitingPod) error {
	text := fmt.Sprintf("there is no unfinished pod or Job %s/%s. ", namespace, name)
	if len(waiting) > 0 {
		text += wording.Nearest(name, inventory.Names(waiting))
	}
	if objects.Saved {
		text = strings.TrimSpace(text) + " A snapshot has no Jobs; add jobs to the kinds that kubectl saves."
	}
	return errors.New(strings.TrimSpace(text + " " + objects.Missing(inventory.PodKind).String()))
}

// findJob returns nil where there is none.
func (c *cluster) findJob(ctx context.Context, objects *inventory.Inventory, namespace, name string) (*inventory.Job, error) {
	if c.api != nil {
		kind := inventory.JobKind
		object, err := c.api.Get(ctx, kube.Resource{GroupVersion: kind.GroupVersions[0], Plural: kind.Plural, Namespace: namespace, Role: kind.Role}, name)
		if object == nil {
			return nil, err
		}
		if err := objects.Jobs.Add(object); err != nil {
			return nil, err
		}
	}
	for _, job := range objects.Jobs.ByNamespace()[namespace] {
		if job.Name == name && job.Unreadable != "" {
			return nil, fmt.Errorf("the Job %s cannot be read: %s", job.ID(), job.Unreadable)
		} else if job.Name == name {
			return &job, nil
		}
	}
	return nil, nil
}

func (w *Workload) requestOfPod(pod inventory.WaitingPod) fit.Request {
	request := w.requestOf(&pod.Spec)
	request.Admitted, request.Dequeued, request.VolcanoQueue = true, true, pod.Annotations.VolcanoQueue
	for _, gate := range pod.Spec.SchedulingGates {
		if strings.HasPrefix(gate.Name, kueueGatePrefix) {
			request.Dequeued, request.KueueQueue = false, pod.Labels.KueueQueue
		} else {
			w.HeldBy = "the scheduling gate " + gate.Name
		}
	}
	return request
}

func wholePod(pod *inventory.PodSpec) spec.Amounts {
	whole := spec.Amounts{}
	for _, amount := range pod.AsPod().Requests {
		whole[amount.Key] = amount.Amount
	}
	return whole
}

func (w *Workload) requestOfJob(job *inventory.Job, objects *inventory.Inventory) fit.Request {
	template := &job.Spec.Template
	request := w.requestOf(&template.Spec)
	request.KueueQueue, request.VolcanoQueue, request.Dequeued = job.Labels.KueueQueue, template.Metadata.Annotations.VolcanoQueue, !job.Spec.Suspend
	hasDefaultQueue := slices.Contains(inventory.Names(objects.LocalQueues.ByNamespace()[w.Namespace]), "default")
	if job.Spec.Suspend && request.KueueQueue == "" && !hasDefaultQueue {
		w.HeldBy = "spec.suspend, and it names no queue that would lift that"
	} else if job.Spec.Suspend {
		// Kueue admits all of a Job's pods at once.
		parallelism := ptr.Deref(job.Spec.Parallelism, 1)
		request.OneJob, request.MinInstances = true, max(min(parallelism, ptr.Deref(job.Spec.Completions, parallelism)), 1)
	}
	for _, condition := range job.Status.Conditions {
		if (condition.Type == "Complete" || condition.Type == "Failed") && condition.Status == corev1.ConditionTrue {
			w.Settled = "has ended: it is " + condition.Type
		}
	}
	running := int64(0)
	for _, pod := range objects.Pods.Items {
		if pod.Namespace == w.Namespace && pod.OwnerKind == inventory.JobKind.Name && pod.OwnerName == w.Name {
			running++
		}
	}
	if running > 0 && running >= ptr.Deref(job.Spec.Parallelism, 1) {
		w.Settled = "has all its pods on nodes already"
	}
	return request
}

// requestOf lets the container that has the most cards, or else the most CPU, stand for the pod.
func (w *Workload) requestOf(pod *inventory.PodSpec) fit.Request {
	containers := pod.AllContainers()
	cardKey := func(c fit.Container) string {
		keys := slices.DeleteFunc(c.Requests.Minus(nil).Keys(), func(key string) bool { return !fit.IsCardKey(key) })
		return append(keys, "")[0]
	}
	main := 0
	for i, c := range containers {
		if !c.RunsFirst && !c.Sidecar && cmp.Or(cmp.Compare(cardKey(c), cardKey(containers[main])), cmp.Compare(c.Requests[cardKey(c)], containers[main].Requests[cardKey(c)]),
			cmp.Compare(c.Requests[spec.CPU], containers[main].Requests[spec.CPU])) > 0 {
			main = i
		}
	}
	request := fit.Request{MinInstances: 1, Demand: spec.Demand{
		Selection: pod.Selection(), RuntimeClass: pod.RuntimeClassName, PriorityClass: pod.PriorityClassName, SchedulerName: pod.SchedulerName,
		Scope: spec.Scope{Namespaces: []string{w.Namespace}},
	}}
	request.HasDeadline, w.Unchecked = pod.ActiveDeadlineSeconds != nil, pod.Unchecked()
	if len(containers) == 0 {
		return request
	}
	own := containers[main]
	w.Container, request.Requests, request.CardKey, request.Limits = own.Name, own.Requests, cardKey(own), spec.Amounts{}
	for key, amount := range own.Requests {
		if own.Limits[key] != amount {
			request.Limits[key] = own.Limits[key]
		}
	}
	request.Others = append([]fit.Container(nil), slices.Delete(containers, main, main+1)...)
	together, _ := fit.PodAmounts(request.Containers())
	request.Overhead = wholePod(pod).Minus(together) // The runtime's, and requests at the level of the pod.
	return request
}

// RunnableNow lists the enabled specs of a cluster that could start now in a namespace. A live cluster's
// own copies say what it offers. For any other, offered does.
func (c *Client) RunnableNow(ctx context.Context, cluster, namespace string, offered map[string]spec.Demand) (names []string, err error) {
	block := c.clusters[cluster]
	if block.api != nil && offered == nil {
		if offered, err = block.publisher.Offered(ctx); err != nil {
			return nil, err
		}
	}
	nodes, err := block.nodes(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		demand := offered[name]
		demand.Namespaces, demand.TopologyKey = []string{namespace}, ""
		if result := nodes.Check(demand, 1); result.Status.Passes() && result.AvailableInstances > 0 {
			names = append(names, name+map[bool]string{true: " (unverified)"}[result.Status == fit.Unverified])
		}
	}
	return names, nil
}
