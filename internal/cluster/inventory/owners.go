package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// OwnerReference names the object that made another.
type OwnerReference struct {
	APIVersion string `json:"apiVersion,omitzero"`
	Kind       string `json:"kind"`
	Name       string `json:"name,omitzero"`
	UID        string `json:"uid,omitzero"`
	Controller bool   `json:"controller,omitzero"`
}

// OwnedMeta is the metadata of an object that a controller may have made.
type OwnedMeta struct {
	Meta
	OwnerReferences []OwnerReference `json:"ownerReferences,omitempty"`
}

// controllerAmong is nil where there is none. A reference with no UID came from no server, and counts even without the flag.
func controllerAmong(references []OwnerReference) *OwnerReference {
	i := slices.IndexFunc(references, func(r OwnerReference) bool { return r.Controller })
	if i < 0 {
		i = slices.IndexFunc(references, func(r OwnerReference) bool { return r.UID == "" })
	}
	if i < 0 {
		return nil
	}
	found := references[i]
	found.UID, found.Controller = "", true
	return &found
}

// RefOf names the object that a reference in some namespace leads to.
func (i *Inventory) RefOf(namespace string, reference OwnerReference) reason.Ref {
	return reason.Ref{Kind: i.Registry.TitleOf(reference.APIVersion, reference.Kind), Namespace: namespace, Name: reference.Name}
}

// IsOwnedBy reports whether one of some objects is among those that made this one.
func (i *Inventory) IsOwnedBy(object OwnedMeta, owners []reason.Ref) bool {
	isAmong := func(r OwnerReference) bool { return slices.Contains(owners, i.RefOf(object.Namespace, r)) }
	return slices.ContainsFunc(object.OwnerReferences, isAmong)
}

// OwnerKinds lists the kinds of the registry that some pod or controller names as its own controller.
func (i *Inventory) OwnerKinds() []*kinds.Kind {
	named := map[OwnerReference]bool{}
	note := func(controller *OwnerReference) {
		if controller != nil {
			named[OwnerReference{APIVersion: controller.APIVersion, Kind: controller.Kind}] = true
		}
	}
	for pod := range i.Pods.All() {
		note(pod.controller)
	}
	for _, controller := range i.Controllers() {
		note(controllerAmong(controller.OwnerReferences))
	}
	found := map[*kinds.Kind]bool{}
	for reference := range named {
		found[i.Registry.Find(reference.APIVersion, reference.Kind)] = true
	}
	return slices.DeleteFunc(slices.Clone(i.Registry.All()), func(kind *kinds.Kind) bool { return !found[kind] })
}

// FindOwners gives each pod its owners and its lifetime. A source calls it once it has read all that it will.
// It changes the pods in place, unless another inventory has given them theirs.
func (i *Inventory) FindOwners() {
	type madeBy struct {
		namespace  string
		controller *OwnerReference
	}
	controllers, chains := i.Controllers(), map[madeBy][]reason.Ref{}
	for _, list := range []*List[*Pod]{&i.Pods.List, &i.Pods.Waiting, &i.Pods.Rejected} {
		list.Items = slices.Clone(list.Items)
		for n, pod := range list.Items {
			key := madeBy{pod.Namespace, pod.controller}
			if _, isKnown := chains[key]; !isKnown {
				chains[key] = i.ownersOf(pod, controllers)
			}
			if pod.Owners != nil && slices.Equal(pod.Owners, chains[key]) {
				continue
			}
			if i.hasOwners {
				pod = new(*pod)
			}
			pod.Owners = chains[key]
			pod.Lifetime = lifetimeOf(pod, i.Registry)
			list.Items[n] = pod
		}
	}
	i.hasOwners = true
	i.Pods.templates, i.Pods.controllers = nil, nil
}

// longestChain is more than any operator makes. It ends a loop of references.
const longestChain = 8

// ownersOf follows the controller references. Where the source lacks an object on the way, the pod's labels may still name its maker.
func (i *Inventory) ownersOf(pod *Pod, controllers map[reason.Ref]*Controller) (owners []reason.Ref) {
	for next := pod.controller; next != nil && len(owners) < longestChain; {
		owner := i.RefOf(pod.Namespace, *next)
		owners = append(owners, owner)
		if controllers[owner] == nil {
			maker, isNamed := i.makerByLabel(pod, owner)
			if !isNamed || slices.Contains(owners, maker) {
				break
			}
			owner, owners = maker, append(owners, maker)
		}
		next = controllerAmong(cmp.Or(controllers[owner], &Controller{}).OwnerReferences)
	}
	return owners
}

// makerByLabel goes only by what a controller itself writes on its pods.
func (i *Inventory) makerByLabel(pod *Pod, made reason.Ref) (maker reason.Ref, isNamed bool) {
	for _, kind := range i.Registry.All() {
		if !slices.Contains(kind.Makes, made.Kind) {
			continue
		}
		name := pod.Labels.Get(kind.PodLabel)
		if hash := pod.Labels.Get(kind.HashLabel); hash != "" && strings.HasSuffix(made.Name, "-"+hash) {
			name = strings.TrimSuffix(made.Name, "-"+hash)
		}
		if name != "" {
			return reason.Ref{Kind: kind.Title, Namespace: made.Namespace, Name: name}, true
		}
	}
	return maker, false
}

// Reference is the one to the pod's controller, as its source has it. It is nil where there is none.
func (p *Pod) Reference() *OwnerReference { return p.controller }

// SetReference is for a source that completes it before FindOwners.
func (p *Pod) SetReference(controller OwnerReference) { p.controller = &controller }

// KueueQueues gives the LocalQueue of a pod, or empty. It goes by the pod's labels, then its owners', and then their Workload.
func (i *Inventory) KueueQueues() func(*Pod) string {
	byOwner := map[reason.Ref]string{}
	for _, workload := range i.Workloads.Items {
		for _, owner := range workload.OwnerReferences {
			byOwner[i.RefOf(workload.Namespace, owner)] = workload.Spec.QueueName
		}
	}
	for ref, controller := range i.Controllers() {
		byOwner[ref] = cmp.Or(controller.Labels.KueueQueue, byOwner[ref])
	}
	return func(pod *Pod) string {
		queue := cmp.Or(pod.Labels.Get(spec.KueueQueueLabel), pod.Labels.Get("kueue.x-k8s.io/local-queue-name"))
		for _, owner := range pod.Owners {
			queue = cmp.Or(queue, byOwner[owner])
		}
		return queue
	}
}
