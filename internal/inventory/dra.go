package inventory

// DeviceClass is what the check reads of one.
type DeviceClass struct {
	Meta `json:"metadata"`
	Spec struct {
		ExtendedResourceName string `json:"extendedResourceName,omitzero"`
	} `json:"spec,omitzero"`
}
