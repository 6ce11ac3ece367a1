package inventory

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Immutables knows the fields that the server does not let an edit change. Workloads are compared by their Digest.
type Immutables struct {
	priorityClasses func() map[string]*PriorityClass
	runtimeClasses  func() map[string]*RuntimeClass
	quotas          func() map[string]*ResourceQuota
	storageClasses  func() map[string]*StorageClass
	claims          func() map[string]*VolumeClaim
	knowsParameters bool
}

// Immutables has those of the inventory's objects.
func (i *Inventory) Immutables() Immutables {
	return Immutables{
		priorityClasses: sync.OnceValue(i.PriorityClasses.ByID),
		runtimeClasses:  sync.OnceValue(i.RuntimeClasses.ByID),
		quotas:          sync.OnceValue(i.Quotas.ByID),
		storageClasses:  sync.OnceValue(i.StorageClasses.ByID),
		claims:          sync.OnceValue(i.VolumeClaims.ByID),
		knowsParameters: i.MissingDetail(VolumeDetails) == nil,
	}
}

// ChangedBy names one that an edit would change. It is empty where there is none.
func (i Immutables) ChangedBy(edit Edit) string {
	id := edit.Object.ID()
	switch is := edit.After.(type) {
	case *PriorityClass:
		if was := i.priorityClasses()[id]; was != nil && was.Value != is.Value {
			return "value"
		}
	case *RuntimeClass:
		if was := i.runtimeClasses()[id]; was != nil && was.Handler != "" && was.Handler != is.Handler {
			return "handler"
		}
	case *ResourceQuota:
		if was := i.quotas()[id]; was != nil && !sets.New(was.Spec.Scopes...).Equal(sets.New(is.Spec.Scopes...)) {
			return "scopes"
		}
	case *StorageClass:
		if was := i.storageClasses()[id]; was != nil {
			return i.immutableOfClass(was, is)
		}
	case *VolumeClaim:
		if was := i.claims()[id]; was != nil {
			return i.immutableOfClaim(was, is)
		}
	}
	return ""
}

func (i Immutables) immutableOfClass(was, is *StorageClass) string {
	switch {
	case was.Provisioner != is.Provisioner:
		return "provisioner"
	case i.knowsParameters && was.Parameters != is.Parameters:
		return "parameters"
	case is.VolumeBindingMode != "" && was.VolumeBindingMode != "" && was.VolumeBindingMode != is.VolumeBindingMode:
		return "volumeBindingMode"
	}
	return ""
}

// immutableOfClaim takes a field that either leaves out to stay as it is.
func (i Immutables) immutableOfClaim(was, is *VolumeClaim) string {
	had, asked := was.Spec.Resources.Requests.Storage(), is.Spec.Resources.Requests.Storage()
	var class *StorageClass
	if was.Spec.StorageClassName != nil {
		class = i.storageClasses()[*was.Spec.StorageClassName]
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
