package rules

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// classOf is empty for a claim that has none.
func (s *storage) classOf(claim *inventory.VolumeClaim) string {
	return ptr.Deref(cmp.Or(claim.Annotations.Class, claim.Spec.StorageClassName), s.fallback)
}

// bind follows the volume controller, and the scheduler's plugin VolumeBinding. It gives the claim's volume, where that is certain.
func (s *storage) bind(pod *fit.Pod, object reason.Ref, claim *inventory.VolumeClaim) *inventory.Volume {
	if claim.Spec.VolumeName != "" {
		return s.bindByName(pod, object, claim)
	}
	className := s.classOf(claim)
	class := s.classes.Get(className)
	if class == nil && s.classes.Missing != nil {
		pod.CannotRead(object, s.classes.Missing)
		return nil
	}
	if gap := s.objects.Refused(inventory.VolumeKind); gap != nil {
		pod.CannotRead(object, gap)
	}
	free := s.freeVolumesFor(claim)
	waits := class != nil && class.VolumeBindingMode == "WaitForFirstConsumer"
	switch {
	case len(free) == 1 && !sets.New(free[0].Spec.AccessModes...).HasAll(claim.Spec.AccessModes...):
		// It is reserved for the claim. The scheduler may pick it, and the controller will not bind it.
		pod.CannotCheck(reason.VolumeUnsuited{Claim: object, Volume: free[0].Ref(volumeKind)})
	case len(free) == 1 && free[0].Spec.ClaimRef != nil, len(free) == 1 && !waits && !s.isContested(claim, free):
		use(pod, object, free[0])
		return free[0]
	case len(free) > 0 && !waits:
		pod.CannotCheck(reason.ClaimUnbound{Claim: object})
	case class == nil && className != "":
		pod.CannotCheck(reason.ClassAbsent{Claim: object, Class: className, Existing: inventory.Names(s.objects.StorageClasses.Items)})
	case class == nil || class.Provisioner == noProvisioner && free == nil:
		pod.CannotCheck(reason.ClaimUnbound{Claim: object})
	case class.Unreadable != "":
		pod.CannotCheck(class.NotRead("StorageClass"))
	case waits:
		s.bindLater(pod, object, claim, class, free)
	default:
		provisionAtOnce(pod, object, claim, class)
	}
	return nil
}

func (s *storage) bindByName(pod *fit.Pod, object reason.Ref, claim *inventory.VolumeClaim) *inventory.Volume {
	named := reason.Ref{Kind: volumeKind, Name: claim.Spec.VolumeName}
	volume := s.volumes.Require(&pod.Findings, inventory.Need{Step: fit.StepVolume, Object: named, NamedBy: object})
	if volume == nil {
		return nil
	}
	taken := reason.VolumeTaken{Claim: object, Volume: named}
	switch holder := volume.Spec.ClaimRef; {
	case holder != nil && holder.ID() != object.ID():
		taken.By = holder.ID()
		pod.Refuse(fit.StepVolume, taken)
	case volume.Status.Phase == corev1.VolumeReleased:
		pod.Refuse(fit.StepVolume, taken)
	case holder == nil && volume.Spec.Capacity != nil && volume.Status.Phase != corev1.VolumeBound && !s.suits(volume, claim):
		pod.Refuse(fit.StepVolume, reason.VolumeUnsuited{Claim: object, Volume: named})
	}
	if gap := s.objects.MissingDetail(inventory.VolumeDetails); gap != nil && volume.Spec.NodeAffinity.Required == nil {
		pod.CannotRead(named, gap)
	}
	use(pod, object, volume)
	return volume
}

// suits reports whether a volume has the claim's class, size, mode and ways of access.
func (s *storage) suits(volume *inventory.Volume, claim *inventory.VolumeClaim) bool {
	return cmp.Or(volume.Annotations.Class, volume.Spec.StorageClassName) == s.classOf(claim) && holds(volume, claim) &&
		sets.New(volume.Spec.AccessModes...).HasAll(claim.Spec.AccessModes...)
}

func holds(volume *inventory.Volume, claim *inventory.VolumeClaim) bool {
	mode := ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	return volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		cmp.Or(volume.Spec.VolumeMode, corev1.PersistentVolumeFilesystem) == mode
}

// freeVolumesFor lists those that the claim could be given. One that is reserved for it is the only one.
func (s *storage) freeVolumesFor(claim *inventory.VolumeClaim) (free []*inventory.Volume) {
	selector := labels.Everything()
	if claim.Spec.Selector != nil {
		selector = selectorOf(claim.Spec.Selector, labels.Set{}, nil, nil)
	}
	for _, volume := range s.objects.Volumes.Items {
		phase := cmp.Or(volume.Status.Phase, corev1.VolumeAvailable)
		isAvailable := volume.Deleted == "" && volume.Spec.Capacity != nil && phase == corev1.VolumeAvailable
		switch holder := volume.Spec.ClaimRef; {
		case !isAvailable:
		case holder != nil && holder.ID() == claim.ID() && holds(volume, claim):
			return []*inventory.Volume{volume}
		case holder == nil && s.suits(volume, claim) && selector.Matches(labels.Set(volume.Labels)):
			free = append(free, volume)
		}
	}
	return free
}

// isContested reports whether another claim may get one of these volumes first. That is so for a claim which each pod gets anew.
func (s *storage) isContested(claim *inventory.VolumeClaim, free []*inventory.Volume) bool {
	return claim.Name == "" || slices.ContainsFunc(s.objects.VolumeClaims.Items, func(other *inventory.VolumeClaim) bool {
		suits := func(v *inventory.Volume) bool { return s.suits(v, other) }
		return other != claim && other.Spec.VolumeName == "" && slices.ContainsFunc(free, suits)
	})
}

// bindLater is for a claim that waits for its pod. A node will do if it reaches a free volume, or if the class can make one there.
func (s *storage) bindLater(
	pod *fit.Pod,
	object reason.Ref,
	claim *inventory.VolumeClaim,
	class *inventory.StorageClass,
	free []*inventory.Volume,
) {
	if name := claim.Annotations.SelectedNode; name != "" && s.objects.Nodes.ByID()[name] != nil {
		chosen := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}
		only := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{chosen}}}}
		pod.Restrict(fit.WithinReach(object, reason.Ref{Kind: "annotation", Name: "volume.kubernetes.io/selected-node"}, only))
		free = nil
	}
	terms, isAnywhere := topologiesOf(class), class.Provisioner != noProvisioner && class.AllowedTopologies == nil
	if class.Provisioner == noProvisioner {
		terms = nil
	}
	isShared := pod.Set.Count > 1 && !s.staysOnOneNode(claim, nil)
	if free != nil && (!isAnywhere && s.isContested(claim, free) || isShared && claim.Name != "") {
		pod.CannotCheck(reason.ClaimUnbound{Claim: object})
	}
	for _, volume := range free {
		if required := volume.Spec.NodeAffinity.Required; required != nil {
			terms = append(terms, required.NodeSelectorTerms...)
		} else {
			isAnywhere = true
		}
	}
	if !isAnywhere {
		pod.Restrict(fit.WithinReach(object, class.Ref("StorageClass"), &corev1.NodeSelector{NodeSelectorTerms: terms}))
	}
}

// provisionAtOnce is for a class that makes the volume before any pod has a node, and so in a zone of its own choice.
func provisionAtOnce(pod *fit.Pod, object reason.Ref, claim *inventory.VolumeClaim, class *inventory.StorageClass) {
	unbound := reason.ClaimUnbound{Claim: object, IsImmediate: true}
	if pod.Set.Exists {
		pod.Hold(fit.StepVolume, unbound)
	} else if isForOneNode(claim.Spec.AccessModes) {
		pod.CannotCheck(unbound)
	}
	if terms := topologiesOf(class); terms != nil {
		pod.Restrict(fit.WithinReach(object, class.Ref("StorageClass"), &corev1.NodeSelector{NodeSelectorTerms: terms}))
	}
}

func topologiesOf(class *inventory.StorageClass) (terms []corev1.NodeSelectorTerm) {
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			requirement := corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: label.Values}
			term.MatchExpressions = append(term.MatchExpressions, requirement)
		}
		terms = append(terms, term)
	}
	return terms
}
