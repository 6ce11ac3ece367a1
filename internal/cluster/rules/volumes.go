package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

const (
	claimKind     = "PersistentVolumeClaim"
	volumeKind    = "PersistentVolume"
	noProvisioner = "kubernetes.io/no-provisioner"
)

// storage is a cluster's claims, volumes and classes.
type storage struct {
	objects *inventory.Inventory
	claims  inventory.Index[*inventory.VolumeClaim]
	volumes inventory.Index[*inventory.Volume]
	classes inventory.Index[*inventory.StorageClass]
	drivers inventory.Index[*inventory.CSIDriver]
	// fallback names the class of a claim that names none.
	fallback string
}

// volumes keeps a pod to the nodes that reach its volumes, and ties it to the other pods that use them.
func volumes(objects *inventory.Inventory) fit.Rule {
	indexed := sync.OnceValue(func() *storage { return newStorage(objects) })
	return func(pod *fit.Pod) {
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				indexed().mount(pod, reason.Ref{Kind: claimKind, Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName})
			} else if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
				own := &inventory.VolumeClaim{Spec: volume.Ephemeral.VolumeClaimTemplate.Spec}
				indexed().bind(pod, reason.Ref{Kind: "claim of the volume", Name: volume.Name}, own)
			}
		}
	}
}

func newStorage(objects *inventory.Inventory) *storage {
	s := &storage{
		objects: objects,
		claims:  inventory.IndexOf(objects, inventory.VolumeClaimKind, &objects.VolumeClaims),
		volumes: inventory.IndexOf(objects, inventory.VolumeKind, &objects.Volumes),
		classes: inventory.IndexOf(objects, inventory.StorageClassKind, &objects.StorageClasses),
		drivers: inventory.IndexOf(objects, inventory.DriverKind, &objects.Drivers),
	}
	s.fallback = objects.DefaultStorageClass()
	return s
}

func (s *storage) mount(pod *fit.Pod, object reason.Ref) {
	claim := s.claims.Require(&pod.Findings, inventory.Need{Step: fit.StepVolume, Object: object})
	switch {
	case claim == nil:
	case claim.Deleted != "":
		pod.Refuse(fit.StepVolume, reason.BeingDeleted{Object: object})
	default:
		s.share(pod, object, claim, s.bind(pod, object, claim))
	}
}

// use keeps the pod to the nodes that reach a claim's own volume.
func use(pod *fit.Pod, claim reason.Ref, volume *inventory.Volume) {
	object := volume.Ref(volumeKind)
	if required := volume.Spec.NodeAffinity.Required; required != nil {
		pod.Restrict(fit.WithinReach(claim, object, required))
	}
	for _, label := range slices.Sorted(maps.Keys(zoneLabels)) {
		if value := volume.Labels[label]; value != "" {
			// "__" joins the zones of a regional disk.
			pod.Restrict(fit.WithinReach(claim, object, inZones(label, strings.Split(value, "__"))))
		}
	}
}

// zoneLabels are those by which a volume names where it is, each with the newer label that a node may have in its place.
var zoneLabels = map[string]string{
	corev1.LabelTopologyZone:            "",
	corev1.LabelTopologyRegion:          "",
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// inZones is the scheduler's plugin VolumeZone. A node that has none of the labels passes.
func inZones(label string, values []string) *corev1.NodeSelector {
	in := func(key string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
	}
	without := func(key string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}
	}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{in(label)}}}
	if newer := zoneLabels[label]; newer != "" {
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{without(label), in(newer)}})
	}
	var unlabelled corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(zoneLabels)) {
		unlabelled.MatchExpressions = append(unlabelled.MatchExpressions, without(key))
	}
	return &corev1.NodeSelector{NodeSelectorTerms: append(terms, unlabelled)}
}

func isForOneNode(modes []corev1.PersistentVolumeAccessMode) bool {
	return !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}

// staysOnOneNode goes by the volume where there is one, as the controller that attaches it does.
func (s *storage) staysOnOneNode(claim *inventory.VolumeClaim, volume *inventory.Volume) bool {
	modes, driver := claim.Spec.AccessModes, cmp.Or(s.classes.Get(s.classOf(claim)), &inventory.StorageClass{}).Provisioner
	if volume != nil {
		if volume.Spec.NFS != nil || volume.Spec.HostPath != nil || volume.Spec.AzureFile != nil {
			return false
		}
		driver = volume.Spec.CSI.Driver
		if volume.Spec.AccessModes != nil {
			modes = volume.Spec.AccessModes
		}
	}
	isAttached := ptr.Deref(cmp.Or(s.drivers.Get(driver), &inventory.CSIDriver{}).Spec.AttachRequired, true)
	return isAttached && isForOneNode(modes)
}

// share ties the pod to the others that use a claim which serves one pod, or one node. volume is nil where the claim has none yet.
func (s *storage) share(pod *fit.Pod, object reason.Ref, claim *inventory.VolumeClaim, volume *inventory.Volume) {
	claimsOf := func(other *fit.PodInfo) []string { return cmp.Or(other.Exclusions, &fit.Exclusions{}).Claims }
	constraint := fit.Constraint{ID: object.String(), Lookup: fit.Lookup{Index: "claims", KeysOf: claimsOf, Keys: []string{object.Name}}}
	constraint.Counts = func(other *fit.PodInfo) bool {
		return other.Namespace == object.Namespace && slices.Contains(claimsOf(other), object.Name)
	}
	switch {
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		constraint.Rule, constraint.TopologyKey = search.Avoid, fit.WholeCluster
		constraint.About = reason.Constraint{Kind: reason.OnePodClaim, Subject: object.Name}
	case s.staysOnOneNode(claim, volume):
		constraint.Rule, constraint.TopologyKey = search.Join, fit.EachNode
		constraint.About = reason.Constraint{Kind: reason.OneNodeClaim, Subject: object.Name}
	default:
		return
	}
	addConstraint(pod, s.objects, constraint)
}
