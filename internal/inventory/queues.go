package inventory

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LocalQueue is what the check reads of one of Kueue's.
type LocalQueue struct {
	Meta `json:"metadata"`
	Spec struct {
		ClusterQueue string `json:"clusterQueue"`
		StopPolicy   string `json:"stopPolicy,omitzero"`
	} `json:"spec"`
}

// ClusterQueue has the fields of both v1beta1 and v1beta2.
type ClusterQueue struct {
	Meta `json:"metadata"`
	Spec struct {
		ResourceGroups          []ResourceGroup       `json:"resourceGroups,omitempty"`
		Cohort                  string                `json:"cohort,omitzero"`
		CohortName              string                `json:"cohortName,omitzero"`
		NamespaceSelector       *metav1.LabelSelector `json:"namespaceSelector,omitzero"`
		StopPolicy              string                `json:"stopPolicy,omitzero"`
		AdmissionChecks         []string              `json:"admissionChecks,omitempty"`
		AdmissionChecksStrategy struct {
			AdmissionChecks []AdmissionCheck `json:"admissionChecks"`
		} `json:"admissionChecksStrategy,omitzero"`
		FlavorFungibility struct {
			WhenCanBorrow string `json:"whenCanBorrow"`
		} `json:"flavorFungibility,omitzero"`
	} `json:"spec"`
	Status struct {
		Conditions         []Condition `json:"conditions,omitempty"`
		FlavorsReservation []struct {
			Name      string `json:"name"`
			Resources []struct {
				Name  string            `json:"name"`
				Total resource.Quantity `json:"total"`
			} `json:"resources"`
		} `json:"flavorsReservation,omitempty"`
	} `json:"status,omitzero"`
}

// AdmissionCheck applies to every flavor where OnFlavors is empty.
type AdmissionCheck struct {
	Name      string   `json:"name"`
	OnFlavors []string `json:"onFlavors,omitempty"`
}

// ResourceGroup is resources that a pod takes from one flavor.
type ResourceGroup struct {
	CoveredResources []string `json:"coveredResources"`
	Flavors          []struct {
		Name      string `json:"name"`
		Resources []struct {
			Name           string             `json:"name"`
			NominalQuota   resource.Quantity  `json:"nominalQuota"`
			BorrowingLimit *resource.Quantity `json:"borrowingLimit,omitzero"`
			LendingLimit   *resource.Quantity `json:"lendingLimit,omitzero"`
		} `json:"resources"`
	} `json:"flavors"`
}

// ResourceFlavor is what the check reads of one.
type ResourceFlavor struct {
	Meta `json:"metadata"`
	Spec struct {
		NodeLabels   map[string]string   `json:"nodeLabels,omitempty"`
		NodeTaints   Taints              `json:"nodeTaints,omitempty"`
		Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
		TopologyName string              `json:"topologyName,omitzero"`
	} `json:"spec"`
}

// Cohort is what the check reads of one.
type Cohort struct {
	Meta `json:"metadata"`
	Spec struct {
		ParentName     string          `json:"parentName,omitzero"`
		ResourceGroups []ResourceGroup `json:"resourceGroups,omitempty"`
	} `json:"spec"`
}

// VolcanoQueue is what the check reads of one.
type VolcanoQueue struct {
	Meta `json:"metadata"`
	Spec struct {
		Capability corev1.ResourceList `json:"capability,omitempty"`
		Guarantee  struct {
			Resource corev1.ResourceList `json:"resource,omitempty"`
		} `json:"guarantee,omitzero"`
		Parent string `json:"parent,omitzero"`
	} `json:"spec"`
	Status struct {
		State     string              `json:"state,omitzero"`
		Allocated corev1.ResourceList `json:"allocated,omitempty"`
	} `json:"status,omitzero"`
}
