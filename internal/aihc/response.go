package aihc

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cloud"
)

// Overview is the reply of DescribeResourcePoolOverview.
type Overview struct {
	Groups []group `json:"resourcePoolsStatisticWithType"`
	// client is nil for a saved reply.
	client *cloud.Client
}

// complete accepts an account with no pools, which has an empty list.
func (o *Overview) complete() bool { return o.Groups != nil }

type group struct {
	totals
	Pools []resourcePool `json:"resourcePoolStatistics"`
}

type resourcePool struct {
	totals
	ID    string          `json:"resourcePoolId"`
	Name  string          `json:"name"`
	Nodes map[string]node `json:"nodeResourceStatistic"`
}

type totals struct {
	Type           string `json:"type"`
	NodesStatistic struct {
		TotalCount *int64 `json:"totalCount"`
		// Healthy lists only some nodes. Of the others, nothing is known.
		Healthy map[string]bool `json:"nodeHealthyStatistic"`
	} `json:"nodesStatistic"`
	Resources    []statistic `json:"resourcesStatistic"`
	Accelerators struct {
		statistic
		ByModel []statistic `json:"acceleratorStatistics"`
	} `json:"acceleratorsStatistic"`
}

// statistic is in millicores, bytes or cards. Idle and UtilizationRate are 0 whatever the load.
type statistic struct {
	ResourceType    string   `json:"resourceType"`
	Model           string   `json:"acceleratorType"`
	Capacity        *float64 `json:"capacity"`
	Allocated       *float64 `json:"allocated"`
	Idle            *float64 `json:"idle"`
	AllocationRate  *float64 `json:"allocationRate"`
	UtilizationRate *float64 `json:"utilizationRate"`
}

func (t totals) resource(resourceType string) statistic {
	if i := slices.IndexFunc(t.Resources, func(s statistic) bool { return s.ResourceType == resourceType }); i >= 0 {
		return t.Resources[i]
	}
	return statistic{}
}

type node struct {
	// The service misspells these three keys.
	HasAccelerators bool    `json:"isAcclerator"`
	Model           *string `json:"accleratorType"`
	Key             *string `json:"accleratorDescriptor"`

	Capacity          amount  `json:"capacity"`
	Allocatable       amount  `json:"allocatable"`
	Allocated         amount  `json:"allocated"`
	WorkloadAvailable amount  `json:"workloadAvailable"`
	WorkloadAllocated amount  `json:"workloadAllocated"`
	Remaining         amount  `json:"remaining"`
	ResourceConfig    *string `json:"resourceConfig"`
	TaskPods          []struct {
		Name      string `json:"podName"`
		Namespace string `json:"namespace"`
	} `json:"taskPodList"`
}

// amount leaves out cpuCores and memoryGi. They are roundings of the exact fields, and cpuCores can be a false 0.
type amount struct {
	Millicores *int64   `json:"milliCPUcores"`
	Bytes      *int64   `json:"memoryBytes"`
	Cards      *float64 `json:"gpuNum"`
	CardGi     *float64 `json:"gpuMemoryGi"`
	CardList   []struct {
		Model string    `json:"acceleratorType"`
		Count cardCount `json:"acceleratorCount"`
	} `json:"acceleratorCardList"`
}

// cardCount is a number in a string, which may be empty.
type cardCount float64

func (c *cardCount) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = []byte(cmp.Or(text, "0"))
	}
	return json.Unmarshal(data, (*float64)(c))
}
