package inventory

import (
	"bytes"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// DeviceClass leaves out the driver's configuration, which can hold anything.
type DeviceClass struct {
	DeviceClassMeta `json:"metadata"`
	Spec            struct {
		ExtendedResourceName string                      `json:"extendedResourceName,omitzero"`
		Selectors            []resourcev1.DeviceSelector `json:"selectors,omitempty"`
	} `json:"spec,omitzero"`
}

// DeviceClassMeta has the time of creation, since the newest of the classes that map a key serves it.
type DeviceClassMeta struct {
	Meta
	Created string `json:"creationTimestamp,omitzero"`
}

// ResourceSlice is what the check reads of one.
type ResourceSlice struct {
	Meta `json:"metadata"`
	Spec resourcev1.ResourceSliceSpec `json:"spec"`
}

// SliceList also takes a dump's slices of v1beta1, which keeps all of a device but its name under "basic".
type SliceList struct{ List[*ResourceSlice] }

// Add decodes a slice from JSON.
func (l *SliceList) Add(object []byte) error {
	if err := l.List.Add(object); err != nil || !bytes.Contains(object, []byte(`"basic"`)) {
		return err
	}
	var older struct {
		Spec struct {
			Devices []struct {
				Basic *resourcev1.Device `json:"basic"`
			} `json:"devices"`
		} `json:"spec"`
	}
	slice := l.Items[len(l.Items)-1]
	if err := Unmarshal(object, &older); err != nil {
		slice.Unreadable = textfile.DescribeJSON("", err).Error()
	}
	for i, device := range older.Spec.Devices {
		if device.Basic != nil && i < len(slice.Spec.Devices) {
			device.Basic.Name = slice.Spec.Devices[i].Name
			slice.Spec.Devices[i] = *device.Basic
		}
	}
	return nil
}

// ResourceClaim is which devices one holds, and for which pods.
type ResourceClaim struct {
	Meta   `json:"metadata"`
	Spec   ClaimSpec `json:"spec,omitzero"`
	Status struct {
		Allocation struct {
			NodeSelector *corev1.NodeSelector `json:"nodeSelector,omitzero"`
			Devices      struct {
				Results []resourcev1.DeviceRequestAllocationResult `json:"results"`
			} `json:"devices"`
		} `json:"allocation,omitzero"`
		ReservedFor []ClaimUser `json:"reservedFor,omitempty"`
	} `json:"status,omitzero"`
}

// DeviceTaintRule is what the check reads of one.
type DeviceTaintRule struct {
	Meta `json:"metadata"`
	Spec resourcev1.DeviceTaintRuleSpec `json:"spec"`
}

// ClaimSpec leaves out the driver's configuration, which can hold anything.
type ClaimSpec struct {
	Devices struct {
		Requests    []resourcev1.DeviceRequest    `json:"requests,omitempty"`
		Constraints []resourcev1.DeviceConstraint `json:"constraints,omitempty"`
	} `json:"devices,omitzero"`
}

// ClaimTemplate is what the check reads of a ResourceClaimTemplate.
type ClaimTemplate struct {
	Meta `json:"metadata"`
	Spec struct {
		Spec ClaimSpec `json:"spec"`
	} `json:"spec"`
}

// ClaimUser is a pod that a claim is reserved for.
type ClaimUser struct {
	Name string `json:"name"`
}
