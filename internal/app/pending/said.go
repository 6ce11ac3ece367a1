package pending

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// quotePod takes a waiting pod's own condition.
func quotePod(d *Diagnosis, pod *inventory.Pod) {
	if condition := pod.Status.Conditions.Find(string(corev1.PodScheduled), corev1.ConditionFalse); condition != nil {
		d.quote(reason.Ref{Kind: "pod", Namespace: pod.Namespace, Name: pod.Name}, condition.Reason, condition.Message)
	}
}

// quoteQueues takes what Kueue's Workloads and Volcano's PodGroups say of some owners, or of the gang of that name.
func quoteQueues(d *Diagnosis, objects *inventory.Inventory, owners []reason.Ref, gangName string, isQueued bool) {
	namespace := owners[0].Namespace
	isOwned := func(meta inventory.OwnedMeta) bool { return objects.IsOwnedBy(meta, owners) }
	for _, workload := range objects.Workloads.Items {
		conditions := workload.Status.Conditions
		if !isOwned(workload.OwnedMeta) || conditions.Find("Admitted", corev1.ConditionTrue) != nil ||
			conditions.Find("Finished", corev1.ConditionTrue) != nil {
			continue
		}
		said := cmp.Or(conditions.Find("QuotaReserved", corev1.ConditionFalse), conditions.Find("Admitted", corev1.ConditionFalse))
		if said != nil {
			d.quote(workload.Ref("Workload"), said.Reason, said.Message)
		}
		if !ptr.Deref(workload.Spec.Active, true) {
			d.add("The Workload " + workload.ID() + " is deactivated, so Kueue does not admit it. Set its spec.active to true.")
		}
	}
	if gap := objects.Missing(inventory.WorkloadKind); gap != nil && isQueued {
		d.addCause(reason.NotRead{Object: reason.Ref{Kind: "words of Kueue's Workloads"}, Gap: gap})
	}
	for _, gang := range objects.PodGroups.Items {
		said := gang.Status.Conditions.Find("Unschedulable", corev1.ConditionTrue)
		if said != nil && gang.Status.Phase != "Running" &&
			(isOwned(gang.OwnedMeta) || gang.Namespace == namespace && gang.Name == gangName) {
			d.quote(gang.Ref("PodGroup"), said.Reason, said.Message)
		}
	}
}

// The reasons of the events in which an autoscaler says that it adds no node. The first is no warning.
const noScaleUp, failedScheduling = "NotTriggerScaleUp", "FailedScheduling"

// quoteEvents takes what an autoscaler has last said of an object, and its latest warning if nothing else has been said.
func (s *Explainer) quoteEvents(ctx context.Context, d *Diagnosis, object reason.Ref) {
	about := live.Filter{Namespace: object.Namespace, Fields: "involvedObject.name=" + object.Name}
	objects, _ := s.readSome(ctx, inventory.EventKind, about)
	if objects == nil {
		return
	}
	var warning, autoscaler inventory.Event
	for _, event := range objects.Events.Items {
		isAbout := event.Namespace == object.Namespace && event.About.Name == object.Name &&
			strings.HasSuffix(object.Kind, event.About.Kind)
		isAutoscalers := slices.Contains([]string{"cluster-autoscaler", "karpenter"}, event.Source.Component) || event.Reason == noScaleUp
		switch {
		case isAbout && isAutoscalers && event.Last >= autoscaler.Last:
			autoscaler = *event
		case isAbout && !isAutoscalers && event.Type == corev1.EventTypeWarning && event.Last >= warning.Last:
			warning = *event
		}
	}
	isSilent := len(d.ClusterSays) == 0
	if isSilent && warning.Reason != "" {
		d.quote(object, warning.Reason, warning.Message)
	}
	if autoscaler.Reason != "" {
		d.quote(object, autoscaler.Reason, autoscaler.Message)
		d.isRefusedByAutoscaler = autoscaler.Reason == noScaleUp || autoscaler.Reason == failedScheduling
	}
	if isSilent && objects.Events.Coverage() == inventory.Denied {
		d.addCause(reason.NotRead{Object: reason.Ref{Kind: "events"}, Gap: objects.Missing(inventory.EventKind)})
	}
}

// quoteContainers takes back a pass where a pod has its node, and the kubelet cannot run one of its containers.
func quoteContainers(d *Diagnosis, pods []*inventory.Pod) {
	for _, pod := range pods {
		if pod.NotRunning == "" || d.Verdict == Ended {
			continue
		}
		d.quote(reason.Ref{Kind: "pod", Namespace: pod.Namespace, Name: pod.Name}, pod.NotRunning, "")
		if d.Verdict.Passes() {
			d.conclude(Unconfirmed, "has a container that does not run on the node "+pod.Node+". That is past scheduling, "+
				"so the check could not confirm why: see `kubectl describe pod` and `kubectl logs`.")
		}
	}
}
