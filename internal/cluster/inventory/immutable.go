package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ImmutableField names one that the server does not let an edit change, and that this edit would. It is empty where there is none.
// Workloads are compared by their Digest.
func (i *Inventory) ImmutableField(edit Edit) string {
	id := edit.Object.ID()
	switch is := edit.After.(type) {
	case *PriorityClass:
		if was := i.PriorityClasses.ByID()[id]; was != nil && was.Value != is.Value {
			return "value"
		}
	case *RuntimeClass:
		if was := i.RuntimeClasses.ByID()[id]; was != nil && was.Handler != "" && was.Handler != is.Handler {
			return "handler"
		}
	case *ResourceQuota:
		if was := i.Quotas.ByID()[id]; was != nil && !sets.New(was.Spec.Scopes...).Equal(sets.New(is.Spec.Scopes...)) {
			return "scopes"
		}
	case *StorageClass:
		if was := i.StorageClasses.ByID()[id]; was != nil {
			return immutableOfClass(was, is)
		}
	case *VolumeClaim:
		if was := i.VolumeClaims.ByID()[id]; was != nil {
			return i.immutableOfClaim(was, is)
		}
	}
	return ""
}

func immutableOfClass(was, is *StorageClass) string {
	switch {
	case was.Provisioner != is.Provisioner:
		return "provisioner"
	case is.VolumeBindingMode != "" && was.VolumeBindingMode != "" && was.VolumeBindingMode != is.VolumeBindingMode:
		return "volumeBindingMode"
	}
	return ""
}

// immutableOfClaim takes a field that either leaves out to stay as it is.
func (i *Inventory) immutableOfClaim(was, is *VolumeClaim) string {
	had, asked := was.Spec.Resources.Requests.Storage(), is.Spec.Resources.Requests.Storage()
	var class *StorageClass
	if was.Spec.StorageClassName != nil {
		class = i.StorageClasses.ByID()[*was.Spec.StorageClassName]
	}
	switch {
	case was.Spec.StorageClassName != nil && !equality.Semantic.DeepDerivative(is.Spec.StorageClassName, was.Spec.StorageClassName):
		return "storageClassName"
	case was.Spec.AccessModes != nil && is.Spec.AccessModes != nil && !slices.Equal(was.Spec.AccessModes, is.Spec.AccessModes):
		return "accessModes"
	case class != nil && !class.AllowsExpansion && !had.IsZero() && asked.Cmp(*had) > 0:
		return "storage, in a class with no allowVolumeExpansion,"
	}
	return ""
}
