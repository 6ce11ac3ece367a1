package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// DefaultImage is on every node already. A test job ends at binding, so it need not even be pulled.
const DefaultImage = "registry.k8s.io/pause:3.10"

var priorityClasses = Resource{groupVersion: "scheduling.k8s.io/v1", plural: "priorityclasses", role: "aiinfra-test-job"}

// TestJob is one pod, submitted to see where the scheduler puts it.
type TestJob struct {
	Spec      spec.Spec
	Namespace string
	Image     string
	Timeout   time.Duration
	Progress  func(message string)
}

// harmlessPod passes the restricted Pod Security Standard.
func harmlessPod(demand spec.Demand, image string) corev1.PodSpec {
	pod := demand.PodSpec(corev1.Container{Name: "test", Image: image, SecurityContext: &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true), RunAsUser: new(int64(65535)),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}})
	pod.RestartPolicy, pod.AutomountServiceAccountToken = corev1.RestartPolicyNever, new(false)
	// If the provider is killed before it removes the pod, the kubelet still frees the cards.
	pod.ActiveDeadlineSeconds, pod.TerminationGracePeriodSeconds = new(int64(60)), new(int64(0))
	return pod
}

// RunTestJob returns the node that the pod was bound to. It removes what it created, also when ctx ends.
func (c *Client) RunTestJob(ctx context.Context, job TestJob) (node string, err error) {
	name := uniqueName("aiinfra-test")
	inNamespace := Resource{groupVersion: "v1", plural: "pods", namespace: job.Namespace, role: "aiinfra-test-job"}
	// A request that is cut off may still take effect, after the clean-up. So writes always run to their end.
	uninterrupted := context.WithoutCancel(ctx)
	removeOnReturn := func(of Resource, command string) {
		if _, failure := c.send(uninterrupted, http.MethodDelete, of, name, nil); failure != nil && !apierrors.IsNotFound(failure) {
			err = errors.Join(err, fmt.Errorf("%w. To clean up, run `%s`", failure, command))
		}
	}

	// Only a PriorityClass can keep a pod from preempting: the API server refuses the field on its own.
	if _, err := c.send(uninterrupted, http.MethodPost, priorityClasses, "", encode(struct {
		metav1.TypeMeta
		Metadata         metav1.ObjectMeta       `json:"metadata"`
		PreemptionPolicy corev1.PreemptionPolicy `json:"preemptionPolicy"`
	}{metav1.TypeMeta{APIVersion: priorityClasses.groupVersion, Kind: "PriorityClass"}, metav1.ObjectMeta{Name: name}, corev1.PreemptNever})); err != nil {
		return "", err
	}
	defer removeOnReturn(priorityClasses, "kubectl delete priorityclass "+name)

	pod := corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kindPod}, Spec: harmlessPod(job.Spec.Demand(), job.Image)}
	pod.Name, pod.Labels, pod.Spec.PriorityClassName = name, map[string]string{Group + "/test-job": "true"}, name
	var failure error
	// Admission learns of the new class a moment after it is stored.
	_ = wait.PollUntilContextTimeout(uninterrupted, 50*time.Millisecond, 3*time.Second, true, func(context.Context) (bool, error) {
		_, failure = c.send(uninterrupted, http.MethodPost, inNamespace, "", encode(pod))
		return failure == nil || !strings.Contains(failure.Error(), "no PriorityClass"), nil
	})
	if _, refused := errors.AsType[*apierrors.StatusError](failure); !refused {
		defer removeOnReturn(inNamespace, fmt.Sprintf("kubectl delete pod -n %s %s", job.Namespace, name))
	}
	if failure != nil {
		return "", failure
	}
	job.Progress(fmt.Sprintf("Submitted pod %s/%s to cluster %q.", job.Namespace, name, c.name))
	return c.awaitBinding(ctx, job, inNamespace, name)
}

// awaitBinding waits on after a first refusal, since a job may end or an autoscaler add a node.
func (c *Client) awaitBinding(ctx context.Context, job TestJob, inNamespace Resource, name string) (string, error) {
	var pod corev1.Pod
	var reason string
	var failure error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, job.Timeout, true, func(context.Context) (bool, error) {
		var reply []byte
		if reply, failure = c.send(ctx, http.MethodGet, inNamespace, name, nil); failure == nil {
			failure = json.Unmarshal(reply, &pod)
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse && condition.Message != reason {
				reason = condition.Message
				job.Progress("Waiting: " + reason)
			}
		}
		return pod.Spec.NodeName != "", failure
	})
	switch {
	case err == nil:
		return pod.Spec.NodeName, nil
	case ctx.Err() != nil || failure != nil:
		return "", cmp.Or(ctx.Err(), failure)
	}
	return "", c.newError(err, "did not bind the pod within %s. The scheduler says: %s", job.Timeout, cmp.Or(reason, "nothing; check that it is running"))
}
