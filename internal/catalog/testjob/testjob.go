// Package testjob submits one pod of a spec, to see where the real scheduler puts it.
package testjob

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// DefaultImage is on every node already. A test job ends at binding, so it need not even be pulled.
const DefaultImage = "registry.k8s.io/pause:3.10"

var priorityClasses = kube.Resource{GroupVersion: "scheduling.k8s.io/v1", Plural: "priorityclasses", Role: "aiinfra-test-job"}

// Job is one pod, submitted to see where the scheduler puts it.
type Job struct {
	Demand    spec.Demand
	Namespace string
	Image     string
	Timeout   time.Duration
	Progress  func(message string)
}

// HarmlessPod passes the restricted Pod Security Standard.
func HarmlessPod(demand spec.Demand, image string) corev1.PodSpec {
	pod := demand.PodSpec(corev1.Container{Name: "test", Image: image, SecurityContext: &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true), RunAsUser: new(int64(65535)),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}})
	pod.RestartPolicy = corev1.RestartPolicyNever
	pod.AutomountServiceAccountToken = new(false)
	// If the provider is killed before it removes the pod, the kubelet still frees the cards.
	pod.ActiveDeadlineSeconds = new(int64(60))
	pod.TerminationGracePeriodSeconds = new(int64(0))
	return pod
}

// Run returns the node that the pod was bound to. It removes what it created, also when ctx ends.
func Run(ctx context.Context, c *kube.Client, job Job) (node string, err error) {
	name := kube.UniqueName("aiinfra-test")
	inNamespace := kube.Resource{GroupVersion: "v1", Plural: "pods", Namespace: job.Namespace, Role: "aiinfra-test-job"}
	// A request that is cut off may still take effect, after the clean-up. So writes always run to their end.
	uninterrupted := context.WithoutCancel(ctx)
	removeOnReturn := func(of kube.Resource, command string) {
		if failure := c.CleanUp(ctx, of, name); failure != nil {
			err = errors.Join(err, fmt.Errorf("%w. To clean up, run `%s`", failure, command))
		}
	}

	// Only a PriorityClass can keep a pod from preempting: the API server refuses the field on its own.
	// A spec's own class has to stay, since quotas are scoped by it.
	var failure error
	if job.Demand.PriorityClass == "" {
		job.Demand.PriorityClass = name
		class := schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, PreemptionPolicy: new(corev1.PreemptNever)}
		failure = c.Create(uninterrupted, priorityClasses, kube.Encode(class))
		if failure == nil || c.IsDown() {
			defer removeOnReturn(priorityClasses, "kubectl delete priorityclass "+name)
		}
	} else {
		job.Progress(
			fmt.Sprintf("The pod has the PriorityClass %s, and preempts whatever a job of that class would.", job.Demand.PriorityClass),
		)
	}
	if failure != nil {
		return "", failure
	}

	pod := corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		Spec:       HarmlessPod(job.Demand, job.Image),
		ObjectMeta: job.Demand.QueueMetadata(),
	}
	pod.Name = name
	metav1.SetMetaDataLabel(&pod.ObjectMeta, kube.Group+"/test-job", "true")
	// Admission learns of the new class a moment after it is stored.
	_ = wait.PollUntilContextTimeout(uninterrupted, 50*time.Millisecond, 3*time.Second, true, func(context.Context) (bool, error) {
		failure = c.Create(uninterrupted, inNamespace, kube.Encode(pod))
		return failure == nil || !strings.Contains(failure.Error(), "no PriorityClass"), nil
	})
	if failure == nil || c.IsDown() {
		defer removeOnReturn(inNamespace, fmt.Sprintf("kubectl delete pod -n %s %s", job.Namespace, name))
	}
	if failure != nil {
		return "", failure
	}
	job.Progress(fmt.Sprintf("Submitted pod %s/%s to cluster %q.", job.Namespace, name, c.Name()))
	return awaitBinding(ctx, c, job, inNamespace, name)
}

// awaitBinding waits on after a first refusal, since a job may end or an autoscaler add a node.
func awaitBinding(ctx context.Context, c *kube.Client, job Job, inNamespace kube.Resource, name string) (string, error) {
	var pod corev1.Pod
	var reason string
	var failure error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, job.Timeout, true, func(context.Context) (bool, error) {
		var reply []byte
		c = c.Reconnected()
		reply, failure = c.Get(ctx, inNamespace, name)
		if failure == nil && reply == nil {
			failure = c.Errorf(nil, "no longer has the pod: something else deleted it")
		} else if failure == nil {
			failure = json.Unmarshal(reply, &pod)
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse && condition.Message != reason {
				reason = condition.Message
				job.Progress("Waiting: " + reason)
			}
		}
		if c.IsDown() {
			return false, nil // The API server may be back before the time is up.
		}
		return pod.Spec.NodeName != "", failure
	})
	switch {
	case err == nil:
		return pod.Spec.NodeName, nil
	case ctx.Err() != nil || failure != nil:
		return "", cmp.Or(ctx.Err(), failure)
	}
	return "", c.Errorf(
		err,
		"did not bind the pod within %s. The scheduler says: %s",
		job.Timeout,
		cmp.Or(reason, "nothing; check that it is running"),
	)
}
