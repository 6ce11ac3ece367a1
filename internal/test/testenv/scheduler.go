package testenv

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Schedule submits a copy of pod, and reports whether it was admitted and bound. One that stays pending is deleted.
func (c *ControlPlane) Schedule(t testing.TB, pod *corev1.Pod) (bound bool) {
	t.Helper()
	pods := c.Admin.CoreV1().Pods(pod.Namespace)
	pod = pod.DeepCopy()
	pod.Name = "submitted-" + strings.ToLower(rand.Text()[:10])
	_, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return false
	}
	expect.Must(t, err)
	expect.Eventually(t, "the scheduler's decision", func() bool {
		current, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		expect.Must(t, err)
		bound = current.Spec.NodeName != ""
		return bound || len(current.Status.Conditions) > 0 && current.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable
	})
	if !bound {
		expect.Must(t, pods.Delete(t.Context(), pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}))
	}
	return bound
}

// AwaitScheduler returns once the scheduler has seen every node so far. It gets nodes and pods
// through separate watches, so this sends a last node down one and waits for a pod to land on it.
func (c *ControlPlane) AwaitScheduler(t testing.TB) {
	t.Helper()
	name := "marker-" + strings.ToLower(rand.Text()[:10])
	node := Node(name, "", map[string]string{"marker": name})
	pod := Pod("", "", "", "")
	node.Spec.Taints = []corev1.Taint{{Key: "marker", Effect: corev1.TaintEffectNoSchedule}}
	pod.Spec.NodeSelector = node.Labels
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "marker", Operator: corev1.TolerationOpExists}}
	c.AddNodes(t, node)
	expect.Eventually(t, "the scheduler to catch up", func() bool { return c.Schedule(t, pod) })
	expect.Must(t, c.Admin.CoreV1().Nodes().Delete(context.Background(), name, metav1.DeleteOptions{}))
}

// Fill submits copies of pod until one is refused, and returns how many were bound.
func (c *ControlPlane) Fill(t testing.TB, pod *corev1.Pod) (bound int64) {
	t.Helper()
	for c.Schedule(t, pod) {
		bound++
	}
	return bound
}
