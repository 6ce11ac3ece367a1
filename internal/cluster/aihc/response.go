package aihc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

// Overview is the reply of DescribeResourcePoolOverview.
type Overview struct {
	Groups []group `json:"resourcePoolsStatisticWithType"`
	cloudapi.Envelope
	// Rest is the other members, which a reply of this action does not have.
	Rest map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // It knows only the options of the older encoding/json.
	// client is nil for a saved reply.
	client *cloudapi.Client
}

// complete accepts an account with no pools, whose list is empty, null or absent.
func (o *Overview) complete() bool { return o.Groups != nil || o.Succeeded() && len(o.Rest) == 0 }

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
		Model string `json:"acceleratorType"`
		Count string `json:"acceleratorCount"`
		Key   string `json:"acceleratorDescription"`
	} `json:"acceleratorCardList"`
}

// listedCards is the list by model, or nil where there is none. It reports false where a count, which may be "0.5" or "500m", does not parse.
func (a amount) listedCards() (byModel map[string]float64, ok bool) {
	if a.CardList != nil {
		byModel = map[string]float64{}
	}
	for _, cards := range a.CardList {
		count, err := spec.ParseReported(cmp.Or(strings.TrimSpace(cards.Count), "0"))
		if err != nil {
			return nil, false
		}
		byModel[cards.Model] += count.AsApproximateFloat64()
	}
	return byModel, true
}

// cards is gpuNum, or else the sum of the list.
func (a amount) cards() *float64 {
	listed, _ := a.listedCards()
	if cloudapi.OrZero(a.Cards) > 0 || len(listed) == 0 {
		return a.Cards
	}
	var sum float64
	for _, count := range listed {
		sum += count
	}
	return &sum
}

// card is the model and the key of the node's cards, which only its list may give.
func (n node) card() (model, key string) {
	model, key = cloudapi.OrZero(n.Model), cloudapi.OrZero(n.Key)
	for _, cards := range slices.Concat(n.Allocatable.CardList, n.Capacity.CardList) {
		model, key = cmp.Or(model, cards.Model), cmp.Or(key, cards.Key)
	}
	return model, key
}
