package inventory

import (
	"bytes"
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Controller is an object that makes pods, of any kind in the registry.
type Controller struct {
	ControllerMeta `json:"metadata"`
	Spec           struct {
		Replicas    *int64 `json:"replicas,omitzero"`
		Parallelism *int64 `json:"parallelism,omitzero"`
		Suspend     bool   `json:"suspend,omitzero"`
		// Retries is set only for a Job.
		Retries *int64 `json:"backoffLimit,omitzero"`
		// Template is kept only for Kubernetes' own kinds.
		Template *PodTemplate `json:"template,omitzero"`
		// JobTemplate is a CronJob's.
		JobTemplate *JobTemplate `json:"jobTemplate,omitzero"`
	} `json:"spec,omitzero"`
	// Whole is the object as a dump has it, for explain. No snapshot keeps it.
	Whole []byte `json:"-"`
}

// ControllerMeta is what is kept of its metadata.
type ControllerMeta struct {
	OwnedMeta
	Labels struct {
		KueueQueue string `json:"kueue.x-k8s.io/queue-name,omitzero"`
		KAIQueue   string `json:"kai.scheduler/queue,omitzero"`
	} `json:"labels,omitzero"`
	// Digest is zero for one that another controller made.
	Digest Digest `json:"aiinfraDigest,omitzero"`
	// These stand for its status. IsStuck is set where its controller says that it cannot make a pod.
	HasEnded bool `json:"aiinfraHasEnded,omitzero"`
	IsStuck  bool `json:"aiinfraIsStuck,omitzero"`
	// IsBehind is set where some of its pods are of an earlier template. Revision names a StatefulSet's latest.
	IsBehind bool   `json:"aiinfraIsBehind,omitzero"`
	Revision string `json:"aiinfraRevision,omitzero"`
	Hold     Hold   `json:"aiinfraHold,omitzero"`
}

// ControllerList is the objects of one kind.
type ControllerList struct {
	List[*Controller]
	kind *kinds.Kind
	// keepsWhole is set for a dump.
	keepsWhole bool
}

// Add decodes an object from JSON.
func (l *ControllerList) Add(object []byte) error {
	var head struct {
		ControllerMeta `json:"metadata"`
	}
	if err := Unmarshal(object, &head); err != nil {
		return err
	}
	controller := &Controller{ControllerMeta: head.ControllerMeta}
	isMade := controllerAmong(head.OwnerReferences) != nil
	if !isMade || l.kind.Title != kinds.ReplicaSet {
		controller.readStatus(StatusOf(object), l.kind)
		controller.readSpec(object, l.kind.Title)
	}
	// A snapshot has the digest already, and the metadata alone has nothing to take one of.
	isReduced := controller.Digest != Digest{} || !bytes.Contains(object, []byte(`"spec"`))
	if !isMade && !isReduced {
		controller.Digest = DigestOf(l.kind, object)
	}
	if l.keepsWhole && (!isMade && !isReduced || l.kind.Title == kinds.DaemonSet || isMade && hasPodSpec(object, l.kind)) {
		controller.Whole = bytes.Clone(object)
	}
	return l.append(controller, maxPods)
}

func hasPodSpec(object []byte, kind *kinds.Kind) bool {
	return kind.Title != kinds.ReplicaSet && bytes.Contains(object, []byte(`"containers"`))
}

// readStatus leaves what a snapshot has saved.
func (c *Controller) readStatus(status Status, kind *kinds.Kind) {
	c.HasEnded = c.HasEnded || kind.Ends && status.HasEnded()
	c.IsStuck = c.IsStuck || !c.HasEnded && status.Failure() != nil
	if kind.Title == kinds.Deployment || kind.Title == kinds.StatefulSet {
		c.IsBehind = c.IsBehind || status.Updated < status.Replicas
		c.Revision = cmp.Or(c.Revision, status.UpdateRevision)
		c.Hold = cmp.Or(c.Hold, status.Hold)
	}
}

func (c *Controller) readSpec(object []byte, title string) {
	var counts struct {
		Spec struct {
			Replicas    *int64 `json:"replicas"`
			Parallelism *int64 `json:"parallelism"`
			Suspend     bool   `json:"suspend"`
		} `json:"spec"`
	}
	err := Unmarshal(object, &counts)
	c.Spec.Replicas, c.Spec.Parallelism, c.Spec.Suspend = counts.Spec.Replicas, counts.Spec.Parallelism, counts.Spec.Suspend

	var whole Controller
	if err == nil && c.needsTemplate(title) {
		err = Unmarshal(object, &whole)
	}
	if err == nil && title == kinds.Job {
		c.Spec.Retries, err = retriesOf(object)
	}
	if err != nil {
		c.Unreadable = textfile.DescribeJSON("", err).Error()
	}
	c.Spec.Template, c.Spec.JobTemplate = whole.Spec.Template, whole.Spec.JobTemplate
	if title == kinds.DaemonSet {
		c.Spec.Template = cmp.Or(c.Spec.Template, &PodTemplate{})
	}
}

// needsTemplate is false for the objects that pile up and make no more pods, such as the old revisions that Knative keeps.
func (c *Controller) needsTemplate(title string) bool {
	switch title {
	case kinds.Deployment, kinds.StatefulSet:
		return !c.isAtZero() || controllerAmong(c.OwnerReferences) == nil
	case kinds.Job:
		return !c.HasEnded
	}
	return title == kinds.CronJob || title == kinds.DaemonSet
}

func (c *Controller) isAtZero() bool { return ptr.Deref(c.Spec.Replicas, 1) == 0 }

// ControllerKind is a kind of the registry as one that an inventory holds.
func ControllerKind(of *kinds.Kind) *Kind {
	return controllerKinds.Get(of, func() *Kind {
		kind := &Kind{
			Name:          of.Name,
			Plural:        of.Plural,
			GroupVersions: of.Versions(),
			Role:          WorkloadReaderRole,
			IsNamespaced:  true,
			controls:      of,
		}
		if of.Title == kinds.DaemonSet {
			kind.Role = PathReaderRole
		}
		kind.In = func(i *Inventory) Collection { return i.controllersOf(of) }
		return kind
	})
}

var controllerKinds lazy.Memo[*kinds.Kind, *Kind]

// controllersOf does not change the inventory for a kind that it has no list of. Only open does.
func (i *Inventory) controllersOf(kind *kinds.Kind) *ControllerList {
	return cmp.Or(i.controllers[kind.Title], &ControllerList{kind: kind})
}

// DaemonSets lists the cluster's.
func (i *Inventory) DaemonSets() []*Controller { return i.controllersOf(DaemonSetKind.controls).Items }

// Controllers finds the objects that make pods by their reference.
func (i *Inventory) Controllers() map[reason.Ref]*Controller {
	all := map[reason.Ref]*Controller{}
	for title, list := range i.controllers {
		for _, controller := range list.Items {
			all[controller.Ref(title)] = controller
		}
	}
	return all
}

// LacksPods reports whether an object that has so many pods wants more.
func (c *Controller) LacksPods(has int) bool {
	return c.IsStuck || int64(has) < ptr.Deref(c.Spec.Replicas, 0)
}
