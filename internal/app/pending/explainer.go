package pending

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Explainer is the cluster that is asked about. It reads no more of a live one than an answer needs.
type Explainer struct {
	Client  *session.Client
	Cluster string
	// Offered has the specs that a label can name, and that are tried in place of a pod that is stopped.
	Offered func() map[string]spec.Demand

	whole   *inventory.Inventory
	checker *fit.Cluster
	// lasting has, as permanent, the pods that do not end and those of the jobs that wait.
	lasting *fit.Cluster
}

// readWhole gives every object that the engine needs.
func (s *Explainer) readWhole(ctx context.Context) (objects *inventory.Inventory, err error) {
	if s.whole == nil {
		s.whole, err = s.Client.JobObjects(ctx, s.Cluster)
	}
	return s.whole, err
}

// readSome gives some objects of one kind. From a saved cluster it gives all of every kind.
func (s *Explainer) readSome(ctx context.Context, kind *inventory.Kind, filter live.Filter) (*inventory.Inventory, error) {
	api := s.Client.API(s.Cluster)
	if api == nil {
		return s.readWhole(ctx)
	}
	objects := &inventory.Inventory{}
	return objects, live.ReadSome(ctx, api, kind, filter, objects)
}

// members is the pods of one object.
type members struct {
	running           []*inventory.Pod
	waiting, rejected []*inventory.StoppedPod
}

func (m members) count() int { return len(m.running) + len(m.waiting) + len(m.rejected) }

func membersOf(pods *inventory.PodList, namespace string, belongs func(*fit.RunningPod) bool) (found members) {
	for _, pod := range pods.Items {
		if pod.Namespace == namespace && pod.IsRunning() && belongs(&pod.RunningPod) {
			found.running = append(found.running, pod)
		}
	}
	others := func(pod *inventory.StoppedPod) bool { return !belongs(pod.AsPod()) }
	found.waiting = slices.DeleteFunc(pods.Waiting.ByNamespace()[namespace], others)
	found.rejected = slices.DeleteFunc(pods.Rejected.ByNamespace()[namespace], others)
	return found
}

// Explain is for the pod of that name, or else the job. kind is nil for any.
func (s *Explainer) Explain(ctx context.Context, kind *manifest.Kind, namespace, name string) (*Diagnosis, error) {
	if kind == nil || kind.Title() == podKind {
		found, err := s.explainPod(ctx, reason.Ref{Kind: podKind, Namespace: namespace, Name: name})
		if found != nil || err != nil {
			return found, err
		}
	}
	local, err := s.readSome(ctx, inventory.PodKind, live.Filter{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	var unread error
	for _, candidate := range manifest.Kinds() {
		if candidate.Title() == podKind || kind != nil && kind != candidate {
			continue
		}
		ref := reason.Ref{Kind: candidate.Title(), Namespace: namespace, Name: name}
		pods := membersOf(&local.Pods, namespace, func(pod *fit.RunningPod) bool {
			return slices.Contains(manifest.OwnersOf(pod), ref)
		})
		object, err := s.findObject(ctx, candidate, ref, local)
		// A pod's name only hints at a RayJob's, so that counts where the kind was asked for.
		isHinted := kind == nil && candidate.Title() == "RayJob"
		if object != nil || pods.count() > 0 && !isHinted {
			return s.explainJob(ctx, ref, object, pods, err)
		}
		unread = cmp.Or(unread, err)
	}
	return nil, notFound(local, namespace, name, unread)
}

const podKind = "Pod"

// explainPod is nil where there is no such pod.
func (s *Explainer) explainPod(ctx context.Context, ref reason.Ref) (*Diagnosis, error) {
	local, err := s.readSome(ctx, inventory.PodKind, live.Filter{Namespace: ref.Namespace, Fields: "metadata.name=" + ref.Name})
	if err != nil {
		return nil, err
	}
	d := newDiagnosis(ref)
	switch pods := membersOf(&local.Pods, ref.Namespace, func(pod *fit.RunningPod) bool { return pod.Name == ref.Name }); {
	case len(pods.running) > 0:
		d.conclude(
			Running,
			"is on the node "+pods.running[0].Node+" already. If it is still Pending, the cause is there: see `kubectl describe pod`.",
		)
		quoteContainers(d, pods.running)
		return d, nil
	case len(pods.waiting) > 0:
		return d, s.explainWaiting(ctx, d, pods.waiting)
	case len(pods.rejected) > 0:
		return d, s.explainRejected(ctx, d, pods.rejected)
	}
	return nil, nil
}

// findObject is nil where there is none, or it could not be read.
func (s *Explainer) findObject(
	ctx context.Context,
	kind *manifest.Kind,
	ref reason.Ref,
	saved *inventory.Inventory,
) (*manifest.Object, error) {
	texts := saved.Jobs
	if api := s.Client.API(s.Cluster); api != nil {
		resource := kube.Resource{Namespace: ref.Namespace, Role: inventory.WorkloadReaderRole}
		resource.GroupVersion, resource.Plural = kind.Resource()
		text, err := api.Get(ctx, resource, ref.Name)
		if text == nil {
			return nil, err
		}
		texts = [][]byte{text}
	}
	for _, text := range slices.Backward(texts) {
		if !bytes.Contains(text, []byte(`"`+ref.Name+`"`)) {
			continue
		}
		if object, err := manifest.FromCluster(text); err == nil && object.Ref("") == ref {
			return object, nil
		}
	}
	return nil, nil
}

func notFound(objects *inventory.Inventory, namespace, name string, unread error) error {
	text := fmt.Sprintf("there is no unfinished pod or job %s/%s.", namespace, name)
	if waiting := objects.Pods.Waiting.ByNamespace()[namespace]; len(waiting) > 0 {
		text = wording.Sentences(text, wording.Nearest(name, inventory.Names(waiting)))
	}
	text = wording.Sentences(text, "For a pod that has ended or failed, see `kubectl describe pod`.")
	if objects.Saved {
		text = wording.Sentences(text, "A snapshot has only the pods of jobs; add the job's kind to those that kubectl saves.")
	}
	if unread != nil {
		text = wording.Sentences(text, diagnostic.Sentence(unread))
	}
	return errors.New(wording.Sentences(text, objects.Missing(inventory.PodKind).String()))
}
