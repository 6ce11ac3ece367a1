package inventory

import corev1 "k8s.io/api/core/v1"

// VolumeClaim is what the check reads of a PersistentVolumeClaim.
type VolumeClaim struct {
	VolumeClaimMeta `json:"metadata"`
	Spec            corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// VolumeClaimMeta has the node that the scheduler has chosen for a claim, and the older way to name its class.
type VolumeClaimMeta struct {
	DeletableMeta
	Annotations struct {
		SelectedNode string  `json:"volume.kubernetes.io/selected-node,omitzero"`
		Class        *string `json:"volume.beta.kubernetes.io/storage-class,omitzero"`
	} `json:"annotations,omitzero"`
}

// Volume is what the check reads of a PersistentVolume.
type Volume struct {
	VolumeMeta `json:"metadata"`
	Spec       struct {
		Capacity         corev1.ResourceList                 `json:"capacity,omitempty"`
		AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
		VolumeMode       corev1.PersistentVolumeMode         `json:"volumeMode,omitzero"`
		StorageClassName string                              `json:"storageClassName,omitzero"`
		ClaimRef         *Meta                               `json:"claimRef,omitzero"`
		NodeAffinity     struct {
			Required *corev1.NodeSelector `json:"required,omitzero"`
		} `json:"nodeAffinity,omitzero"`
		CSI struct {
			Driver string `json:"driver"`
		} `json:"csi,omitzero"`
		// None of these is attached to a node, so the access mode does not hold pods to one.
		NFS       *struct{} `json:"nfs,omitzero"`
		HostPath  *struct{} `json:"hostPath,omitzero"`
		AzureFile *struct{} `json:"azureFile,omitzero"`
	} `json:"spec"`
	Status struct {
		Phase corev1.PersistentVolumePhase `json:"phase,omitzero"`
	} `json:"status,omitzero"`
}

// VolumeMeta has the labels that a claim may select, and by which an older volume names its zones.
type VolumeMeta struct {
	DeletableMeta
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations struct {
		Class string `json:"volume.beta.kubernetes.io/storage-class,omitzero"`
	} `json:"annotations,omitzero"`
}

// CSIDriver is what the check reads of one.
type CSIDriver struct {
	Meta `json:"metadata"`
	Spec struct {
		AttachRequired *bool `json:"attachRequired,omitzero"`
	} `json:"spec"`
}

// StorageClass has only a checksum of the parameters, which can hold anything.
type StorageClass struct {
	StorageClassMeta  `json:"metadata"`
	Provisioner       string                        `json:"provisioner"`
	Parameters        Checksum                      `json:"parameters,omitzero"`
	VolumeBindingMode string                        `json:"volumeBindingMode,omitzero"`
	AllowsExpansion   bool                          `json:"allowVolumeExpansion,omitzero"`
	AllowedTopologies []corev1.TopologySelectorTerm `json:"allowedTopologies,omitempty"`
}

// StorageClassMeta has the time of creation, since the newest of the default classes serves.
type StorageClassMeta struct {
	Meta
	Created     string `json:"creationTimestamp,omitzero"`
	Annotations struct {
		IsDefault string `json:"storageclass.kubernetes.io/is-default-class,omitzero"`
	} `json:"annotations,omitzero"`
}

// DefaultStorageClass is the newest of those that say so, or empty.
func (i *Inventory) DefaultStorageClass() string {
	newest := &StorageClass{}
	for _, class := range i.StorageClasses.Items {
		if class.Annotations.IsDefault == "true" && (newest.Name == "" || class.Created > newest.Created) {
			newest = class
		}
	}
	return newest.Name
}
