package testenv

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// Kubelets stands in for those of all nodes. It marks a bound pod Ready, and removes one that is being deleted.
type Kubelets struct{ lastChange atomic.Pointer[time.Time] }

// StartKubelets runs them until the test ends.
func (c *ControlPlane) StartKubelets(t testing.TB) *Kubelets {
	k := &Kubelets{}
	k.lastChange.Store(new(time.Now()))
	follow := func(object any) {
		k.lastChange.Store(new(time.Now()))
		if pod, isPod := object.(*corev1.Pod); isPod && pod.Spec.NodeName != "" {
			c.runPod(t.Context(), pod.DeepCopy())
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.Admin.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: follow, UpdateFunc: func(_, object any) { follow(object) }},
	})
	go informer.RunWithContext(t.Context())
	return k
}

// runPod ignores a conflict, since the change that caused it brings the pod here again.
func (c *ControlPlane) runPod(ctx context.Context, pod *corev1.Pod) {
	pods := c.Admin.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		_ = pods.Delete(ctx, pod.Name, now)
	} else if pod.Status.Phase == corev1.PodPending {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, append(pod.Status.Conditions, ready)
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

// Reach waits until isDone holds, and reports false once no pod has changed for as long as patience.
func (k *Kubelets) Reach(patience time.Duration, isDone func() bool) bool {
	for start := time.Now(); !isDone(); time.Sleep(20 * time.Millisecond) {
		if min(time.Since(start), time.Since(*k.lastChange.Load())) > patience {
			return false
		}
	}
	return true
}
