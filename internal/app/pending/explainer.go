package pending

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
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
	Kinds   kinds.Registry
	// Offered has the specs that a label can name, and that are tried in place of a pod that is stopped.
	Offered func() map[string]spec.Demand

	whole *session.Source
	// isSurvey is set while many pods are explained at once.
	isSurvey bool
	views    *views
	byRef    map[reason.Ref]*inventory.Controller
}

// readWhole gives every object that the engine needs.
func (s *Explainer) readWhole(ctx context.Context) (objects *inventory.Inventory, err error) {
	if s.whole == nil {
		if s.whole, err = s.Client.SettledSource(ctx, s.Cluster); err != nil {
			s.whole = nil
			return nil, err
		}
	}
	return s.whole.Objects, nil
}

// readSome gives some objects of one kind. From a saved cluster it gives all of every kind.
func (s *Explainer) readSome(ctx context.Context, kind *inventory.Kind, filter live.Filter) (*inventory.Inventory, error) {
	api := s.Client.API(s.Cluster)
	if api == nil {
		return s.readWhole(ctx)
	}
	objects := &inventory.Inventory{Registry: s.Kinds}
	err := live.ReadSome(ctx, api, kind, filter, objects)
	objects.FindOwners()
	return objects, err
}

// members is the pods of one object.
type members struct{ running, waiting, rejected []*inventory.Pod }

func (m members) count() int { return len(m.running) + len(m.waiting) + len(m.rejected) }

func membersOf(pods *inventory.PodList, belongs func(*inventory.Pod) bool) members {
	pick := func(all []*inventory.Pod) (found []*inventory.Pod) {
		for _, pod := range all {
			if belongs(pod) && (pod.IsRunning() || pod.Status != nil) {
				found = append(found, pod)
			}
		}
		slices.SortStableFunc(found, func(a, b *inventory.Pod) int { return cmp.Compare(a.Name, b.Name) })
		return found
	}
	return members{pick(pods.Items), pick(pods.Waiting.Items), pick(pods.Rejected.Items)}
}

func ownedBy(owner reason.Ref) func(*inventory.Pod) bool {
	return func(pod *inventory.Pod) bool { return slices.Contains(pod.Owners, owner) }
}

// Explain is for the pod of that name, or else the job. kind is nil for any.
func (s *Explainer) Explain(ctx context.Context, kind *kinds.Kind, namespace, name string) (*Diagnosis, error) {
	if kind == nil || kind.Title == podKind {
		found, err := s.explainPod(ctx, reason.Ref{Kind: podKind, Namespace: namespace, Name: name})
		if found != nil || err != nil {
			return found, err
		}
	}
	objects, err := s.readWhole(ctx)
	if err != nil {
		return nil, err
	}
	pods := objects.Pods
	if api := s.Client.API(s.Cluster); api != nil {
		withRejected := objects.Copy()
		if err := live.AddRejected(ctx, api, namespace, withRejected); err != nil {
			return nil, err
		}
		pods = withRejected.Pods
	}
	var unread error
	for _, candidate := range s.Kinds.All() {
		if candidate.Title == podKind || kind != nil && kind != candidate {
			continue
		}
		ref := reason.Ref{Kind: candidate.Title, Namespace: namespace, Name: name}
		own := membersOf(&pods, ownedBy(ref))
		object, err := s.findObject(ctx, ref)
		if object != nil || own.count() > 0 || s.controllers()[ref] != nil {
			return s.explainJob(ctx, ref, object, own, err)
		}
		unread = cmp.Or(unread, err)
	}
	return nil, notFound(objects, namespace, name, unread)
}

const podKind = "Pod"

// explainPod is nil where there is no such pod.
func (s *Explainer) explainPod(ctx context.Context, ref reason.Ref) (*Diagnosis, error) {
	local, err := s.readSome(ctx, inventory.PodKind, live.Filter{Namespace: ref.Namespace, Fields: "metadata.name=" + ref.Name})
	if err != nil {
		return nil, err
	}
	d := newDiagnosis(ref)
	isIt := func(pod *inventory.Pod) bool { return pod.Ref() == ref }
	switch pods := membersOf(&local.Pods, isIt); {
	case pods.running != nil:
		const ifPending = "If it is still Pending, the cause is there: see `kubectl describe pod`."
		d.conclude(Running, "is on the node "+pods.running[0].Node+" already. "+ifPending)
		quoteContainers(d, pods.running)
		return d, nil
	case pods.waiting != nil:
		whole, err := s.readWhole(ctx)
		if err != nil {
			return nil, err
		}
		// Only that one has all its owners.
		if known := membersOf(&whole.Pods, isIt).waiting; known != nil {
			pods.waiting = known
		}
		return d, s.explainWaiting(ctx, d, pods.waiting)
	case pods.rejected != nil:
		return d, s.explainRejected(ctx, d, pods.rejected)
	}
	return nil, nil
}

func (s *Explainer) controllers() map[reason.Ref]*inventory.Controller {
	if s.byRef == nil {
		s.byRef = s.whole.Objects.Controllers()
	}
	return s.byRef
}

// findObject is nil where there is none, or the source does not have it whole.
func (s *Explainer) findObject(ctx context.Context, ref reason.Ref) (*manifest.Object, error) {
	kind, api := s.Kinds.Titled(ref.Kind), s.Client.API(s.Cluster)
	text := cmp.Or(s.controllers()[ref], &inventory.Controller{}).Whole
	if kind != nil && api != nil {
		resource := kube.Resource{
			GroupVersion: kind.APIVersion,
			Plural:       kind.Plural,
			Namespace:    ref.Namespace,
			Role:         inventory.WorkloadReaderRole,
		}
		var err error
		if text, err = api.Get(ctx, resource, ref.Name); err != nil {
			return nil, err
		}
	}
	if text == nil {
		return nil, nil
	}
	object, err := manifest.FromCluster(text, s.Kinds)
	if err != nil {
		return nil, err
	}
	// The items of a typed list have neither.
	object.APIVersion, object.Kind = cmp.Or(object.APIVersion, kind.APIVersion), kind.Name
	return object, nil
}

func notFound(objects *inventory.Inventory, namespace, name string, unread error) error {
	text := fmt.Sprintf("there is no unfinished pod or job %s/%s.", namespace, name)
	if waiting := objects.Pods.Waiting.ByNamespace()[namespace]; len(waiting) > 0 {
		text = wording.Sentences(text, wording.Nearest(name, inventory.Names(waiting)))
	}
	text = wording.Sentences(text, "For a pod that has ended or failed, see `kubectl describe pod`.")
	if objects.Saved && objects.TakenAt.IsZero() {
		text = wording.Sentences(text, "A dump has only the kinds that kubectl was asked for; add the job's.")
	}
	if unread != nil {
		text = wording.Sentences(text, diagnostic.Sentence(unread))
	}
	return errors.New(wording.Sentences(text, objects.Missing(inventory.PodKind).String()))
}

// HasNamespace reports whether the cluster shows one of that name.
func (s *Explainer) HasNamespace(ctx context.Context, name string) bool {
	objects, err := s.readSome(ctx, inventory.NamespaceKind, live.Filter{Fields: "metadata.name=" + name})
	if err == nil && objects.Missing(inventory.NamespaceKind) == nil {
		return objects.Namespaces.ByID()[name] != nil
	}
	objects, err = s.readSome(ctx, inventory.PodKind, live.Filter{Namespace: name})
	return err == nil && membersOf(&objects.Pods, func(pod *inventory.Pod) bool { return pod.Namespace == name }).count() > 0
}

// Runnable lists the offered specs that could start now in a namespace.
func (s *Explainer) Runnable(ctx context.Context, namespace string) (names []string, err error) {
	if err := s.prepare(ctx, nil, nil); err != nil {
		return nil, err
	}
	offered := s.Offered()
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		demand := offered[name]
		demand.Namespaces, demand.TopologyKey = []string{namespace}, ""
		switch result := s.views.lasting.Cluster.Check(demand, 1); {
		case !result.Status.Passes() || result.AvailableInstances == 0:
		case result.Status == fit.Unverified:
			names = append(names, name+" (unverified)")
		default:
			names = append(names, name)
		}
	}
	return names, nil
}
