package inventory

import corev1 "k8s.io/api/core/v1"

// VolumeClaim is what the check reads of a PersistentVolumeClaim.
type VolumeClaim struct {
	DeletableMeta `json:"metadata"`
	Spec          struct {
		AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
		StorageClassName *string                             `json:"storageClassName,omitzero"`
		VolumeName       string                              `json:"volumeName,omitzero"`
	} `json:"spec"`
}

// Volume is what the check reads of a PersistentVolume.
type Volume struct {
	VolumeMeta `json:"metadata"`
	Spec       struct {
		NodeAffinity struct {
			Required *corev1.NodeSelector `json:"required,omitzero"`
		} `json:"nodeAffinity,omitzero"`
		// Neither is attached to a node, so the access mode does not hold pods to one.
		NFS      *struct{} `json:"nfs,omitzero"`
		HostPath *struct{} `json:"hostPath,omitzero"`
	} `json:"spec"`
}

// VolumeMeta has the label by which an older volume names its zones.
type VolumeMeta struct {
	Meta
	Labels struct {
		Zone string `json:"topology.kubernetes.io/zone,omitzero"`
	} `json:"labels,omitzero"`
}

// StorageClass leaves out the parameters, which can hold anything.
type StorageClass struct {
	StorageClassMeta  `json:"metadata"`
	Provisioner       string                        `json:"provisioner"`
	VolumeBindingMode string                        `json:"volumeBindingMode,omitzero"`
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
