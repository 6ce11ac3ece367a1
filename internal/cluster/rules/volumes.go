package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

const (
	claimKind     = "PersistentVolumeClaim"
	noProvisioner = "kubernetes.io/no-provisioner"
)

// storage is a cluster's claims, volumes and classes.
type storage struct {
	objects *inventory.Inventory
	claims  map[string]*inventory.VolumeClaim
	volumes map[string]*inventory.Volume
	classes map[string]*inventory.StorageClass
	// fallback names the class of a claim that names none.
	fallback string
}

// volumes keeps a pod to the nodes that reach its volumes, and ties it to the other pods that use them.
func volumes(objects *inventory.Inventory) fit.Rule {
	s := &storage{
		objects: objects,
		claims:  objects.VolumeClaims.ByID(),
		volumes: objects.Volumes.ByID(),
		classes: objects.StorageClasses.ByID(),
	}
	for _, class := range objects.StorageClasses.Items {
		if class.Annotations.IsDefault == "true" && (s.fallback == "" || class.Created > s.classes[s.fallback].Created) {
			s.fallback = class.Name
		}
	}
	return func(pod *fit.Pod) {
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				s.mount(pod, reason.Ref{Kind: claimKind, Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName})
			} else if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
				claim := volume.Ephemeral.VolumeClaimTemplate.Spec
				s.provision(pod, reason.Ref{Kind: "claim of the volume", Name: volume.Name}, claim.StorageClassName, claim.AccessModes)
			}
		}
	}
}

func (s *storage) mount(pod *fit.Pod, object reason.Ref) {
	claim := s.claims[object.ID()]
	missing := s.objects.Missing(inventory.VolumeClaimKind)
	switch {
	case claim == nil && missing != nil:
		pod.CannotRead(object, missing)
	case claim == nil:
		pod.Refuse(
			fit.StepVolume,
			reason.NotFound{Object: object, Existing: inventory.Names(s.objects.VolumeClaims.ByNamespace()[pod.Namespace])},
		)
	case claim.Unreadable != "":
		pod.CannotCheck(claim.NotRead(claimKind))
	case claim.Deleted != "":
		pod.Refuse(fit.StepVolume, reason.BeingDeleted{Object: object})
	case claim.Spec.VolumeName == "":
		s.provision(pod, object, claim.Spec.StorageClassName, claim.Spec.AccessModes)
		s.share(pod, object, claim)
	default:
		s.reach(pod, object, reason.Ref{Kind: "PersistentVolume", Name: claim.Spec.VolumeName})
		s.share(pod, object, claim)
	}
}

func (s *storage) reach(pod *fit.Pod, claim, object reason.Ref) {
	switch volume, missing := s.volumes[object.Name], s.objects.Missing(inventory.VolumeKind); {
	case volume == nil && missing != nil:
		pod.CannotRead(object, missing)
	case volume == nil:
		pod.Refuse(fit.StepVolume, reason.NotFound{Object: object, NamedBy: claim, Existing: inventory.Names(s.objects.Volumes.Items)})
	case volume.Unreadable != "":
		pod.CannotCheck(volume.NotRead(object.Kind))
	case volume.Spec.NodeAffinity.Required != nil:
		pod.Restrict(fit.WithinReach(claim, object, volume.Spec.NodeAffinity.Required))
	case volume.Labels.Zone != "":
		// A node with no zone passes, and "__" joins the zones of a regional disk.
		inZone := corev1.NodeSelectorRequirement{
			Key:      corev1.LabelTopologyZone,
			Operator: corev1.NodeSelectorOpIn,
			Values:   strings.Split(volume.Labels.Zone, "__"),
		}
		inNone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpDoesNotExist}
		pod.Restrict(fit.WithinReach(claim, object, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}, {MatchExpressions: []corev1.NodeSelectorRequirement{inNone}},
		}}))
	}
}

// provision is for a claim that has no volume yet.
func (s *storage) provision(pod *fit.Pod, claim reason.Ref, className *string, modes []corev1.PersistentVolumeAccessMode) {
	object := reason.Ref{Kind: "StorageClass", Name: ptr.Deref(className, s.fallback)}
	class := s.classes[object.Name]
	missing := s.objects.Missing(inventory.StorageClassKind)
	switch {
	case class == nil && missing != nil:
		pod.CannotRead(claim, missing)
		return
	case class == nil && object.Name != "":
		pod.CannotCheck(reason.ClassAbsent{Claim: claim, Class: object.Name, Existing: inventory.Names(s.objects.StorageClasses.Items)})
		return
	case class == nil || class.Provisioner == noProvisioner:
		pod.CannotCheck(reason.ClaimUnbound{Claim: claim})
		return
	case class.Unreadable != "":
		pod.CannotCheck(class.NotRead(object.Kind))
	case class.VolumeBindingMode == "WaitForFirstConsumer":
	case pod.Set.Exists:
		pod.Hold(fit.StepVolume, reason.ClaimUnbound{Claim: claim, IsImmediate: true})
	case isForOneNode(modes):
		pod.CannotCheck(reason.ClaimUnbound{Claim: claim, IsImmediate: true})
	}
	var allowed corev1.NodeSelector
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			requirement := corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: label.Values}
			term.MatchExpressions = append(term.MatchExpressions, requirement)
		}
		allowed.NodeSelectorTerms = append(allowed.NodeSelectorTerms, term)
	}
	if allowed.NodeSelectorTerms != nil {
		pod.Restrict(fit.WithinReach(claim, object, &allowed))
	}
}

func isForOneNode(modes []corev1.PersistentVolumeAccessMode) bool {
	return !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}

// share ties the pod to the others that use a claim which serves one pod, or one node.
func (s *storage) share(pod *fit.Pod, object reason.Ref, claim *inventory.VolumeClaim) {
	constraint := fit.Constraint{ID: object.String(), Counts: func(other *fit.PodInfo) bool {
		return other.Exclusions != nil && other.Namespace == object.Namespace && slices.Contains(other.Exclusions.Claims, object.Name)
	}}
	switch volume := s.volumes[claim.Spec.VolumeName]; {
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		constraint.Rule = search.Avoid
		constraint.TopologyKey = fit.WholeCluster
		constraint.About = reason.Constraint{Kind: reason.OnePodClaim, Subject: object.Name}
	case !isForOneNode(claim.Spec.AccessModes), volume != nil && (volume.Spec.NFS != nil || volume.Spec.HostPath != nil):
		return
	default:
		constraint.Rule = search.Join
		constraint.TopologyKey = fit.EachNode
		constraint.About = reason.Constraint{Kind: reason.OneNodeClaim, Subject: object.Name}
	}
	addConstraint(pod, s.objects, constraint)
}
