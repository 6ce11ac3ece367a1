package inventory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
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
		QueueingStrategy        string                `json:"queueingStrategy,omitzero"`
		AdmissionChecks         []string              `json:"admissionChecks,omitempty"`
		AdmissionChecksStrategy struct {
			AdmissionChecks []AdmissionCheck `json:"admissionChecks"`
		} `json:"admissionChecksStrategy,omitzero"`
		FlavorFungibility struct {
			WhenCanBorrow string `json:"whenCanBorrow"`
		} `json:"flavorFungibility,omitzero"`
	} `json:"spec"`
	Status struct {
		Conditions         Conditions `json:"conditions,omitempty"`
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
		Weight int64  `json:"weight,omitzero"`
	} `json:"spec"`
	Status struct {
		State     string              `json:"state,omitzero"`
		Allocated corev1.ResourceList `json:"allocated,omitempty"`
	} `json:"status,omitzero"`
}

// Topology is the levels of one of Kueue's, the widest first.
type Topology struct {
	Meta `json:"metadata"`
	Spec struct {
		Levels []struct {
			NodeLabel string `json:"nodeLabel"`
		} `json:"levels"`
	} `json:"spec"`
}

// Workload is what Kueue has said of a job.
type Workload struct {
	WorkloadMeta `json:"metadata"`
	Spec         struct {
		Active    *bool  `json:"active,omitzero"`
		QueueName string `json:"queueName,omitzero"`
		Priority  int64  `json:"priority,omitzero"`
	} `json:"spec,omitzero"`
	Status struct {
		Conditions Conditions `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// WorkloadMeta has the time of creation, by which a queue orders its jobs.
type WorkloadMeta struct {
	OwnedMeta
	Created string `json:"creationTimestamp,omitzero"`
}

// PodGroup is one of Volcano's gangs.
type PodGroup struct {
	OwnedMeta `json:"metadata"`
	Spec      struct {
		MinMember    int64               `json:"minMember,omitzero"`
		MinResources corev1.ResourceList `json:"minResources,omitempty"`
		Queue        string              `json:"queue,omitzero"`
	} `json:"spec"`
	Status struct {
		Phase      string     `json:"phase,omitzero"`
		Conditions Conditions `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// KAIQueue is what the check reads of one.
type KAIQueue struct {
	Meta `json:"metadata"`
	Spec struct {
		ParentQueue string `json:"parentQueue,omitzero"`
		Resources   struct {
			GPU    KAIResource `json:"gpu"`
			CPU    KAIResource `json:"cpu"`
			Memory KAIResource `json:"memory"`
		} `json:"resources"`
	} `json:"spec"`
	Status struct {
		Allocated               corev1.ResourceList `json:"allocated,omitempty"`
		AllocatedNonPreemptible corev1.ResourceList `json:"allocatedNonPreemptible,omitempty"`
	} `json:"status,omitzero"`
}

// KAIResource is in cards, millicores or megabytes. -1 means no bound, and one that is left out is 0.
type KAIResource struct {
	Quota float64 `json:"quota"`
	Limit float64 `json:"limit"`
}

// IsWaiting reports whether its queue has yet to give it quota.
func (w *Workload) IsWaiting() bool {
	isTrue := func(conditionType string) bool {
		return w.Status.Conditions.Find(conditionType, corev1.ConditionTrue) != nil
	}
	return ptr.Deref(w.Spec.Active, true) && !isTrue("QuotaReserved") && !isTrue("Admitted") && !isTrue("Finished")
}

// HasDefaultQueue reports whether Kueue takes the jobs of a namespace that name no queue.
func (i *Inventory) HasDefaultQueue(namespace string) bool {
	return slices.ContainsFunc(i.LocalQueues.Items, func(queue *LocalQueue) bool { return queue.ID() == namespace+"/default" })
}
