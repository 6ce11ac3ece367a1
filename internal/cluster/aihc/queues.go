package aihc

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
)

type queue struct {
	ID           string `json:"queueId"`
	Name         string `json:"queueName"`
	Type         string `json:"queueType"`
	Opened       *bool
	Parent       string `json:"parentQueue"`
	Children     []queue
	BindingNodes []struct{ NodeNameList []string }

	Capability, Deserved, Allocated queueAmounts
}

// queueAmounts has numbers in strings. One that is empty is not stated.
type queueAmounts struct {
	Millicores string `json:"milliCPUcores"`
	MemoryGi   string
	Cards      []struct {
		Model string `json:"acceleratorType"`
		Count string `json:"acceleratorCount"`
		Key   string `json:"acceleratorDescription"`
	} `json:"acceleratorCardList"`
}

// stated leaves out a figure that does not parse, which then counts as not stated.
func (a queueAmounts) stated() (amounts pool.QueueAmounts) {
	add := func(key, model, text string, unit int64) {
		if quantity, err := spec.ParseReported(strings.TrimSpace(text)); err == nil {
			amounts = append(amounts, pool.QueueAmount{Key: key, Model: model, Amount: quantity.AsApproximateFloat64() * float64(unit)})
		}
	}
	add(spec.CPU, "", a.Millicores, 1)
	add(spec.Memory, "", a.MemoryGi, spec.Gi)
	for _, cards := range a.Cards {
		add(cards.Key, cmp.Or(cards.Model, cards.Key), cards.Count, 1)
	}
	return amounts
}

// Queues lists a pool's queues. A self-managed pool ignores paging and sends a tree, so it reads until a page adds none.
func (o *Overview) Queues(ctx context.Context, poolID string) (queues []pool.AIHCQueue, err error) {
	if o.client == nil {
		return nil, errSaved
	}
	type reply struct {
		cloudapi.Envelope
		TotalCount *int64
		Queues     []queue
	}
	seen := map[string]bool{}
	var add func(listed []queue, parent string)
	add = func(listed []queue, parent string) {
		for _, q := range listed {
			if id := cmp.Or(q.ID, q.Name); !seen[id] {
				seen[id] = true
				queues = append(queues, pool.AIHCQueue{
					ID:         q.ID,
					Name:       q.Name,
					Parent:     cmp.Or(parent, q.Parent),
					Opened:     q.Opened,
					BindsNodes: q.Type == "Physical" || len(q.BindingNodes) > 0,
					Capability: q.Capability.stated(),
					Deserved:   q.Deserved.stated(),
					Allocated:  q.Allocated.stated(),
				})
			}
			add(q.Children, cmp.Or(q.ID, q.Name))
		}
	}
	for page := 1; page <= maxPages; page++ {
		// The vendor's SDKs spell these in two ways, and nothing says which the service reads.
		number := []string{strconv.Itoa(page)}
		size := []string{strconv.Itoa(pageSize)}
		query := url.Values{"resourcePoolId": {poolID}, "pageNumber": number, "PageNumber": number, "pageSize": size, "PageSize": size}
		got, err := cloudapi.Call(ctx, o.client, newRequest("DescribeQueues", query), func(r *reply) bool {
			return r.Queues != nil || r.TotalCount != nil || r.Succeeded()
		})
		if err != nil {
			return queues, err
		}
		before := len(queues)
		add(got.Queues, "")
		if len(queues) > before {
			continue
		}
		if total := cloudapi.OrZero(got.TotalCount); total > int64(len(queues)) {
			return queues, fmt.Errorf("the service counts %d, and its pages gave %d", total, len(queues))
		}
		return queues, nil
	}
	return queues, fmt.Errorf("there are more than the limit of %d pages", maxPages)
}

// DescribeQueue gives a queue for the overview. Its quota is its capability, or else what it deserves.
func DescribeQueue(q pool.AIHCQueue) pool.Queue {
	described := pool.Queue{Name: q.Name, Type: "aihc", Open: q.Opened, Quotas: []pool.QueueQuota{}}
	entry := func(amount pool.QueueAmount) (*pool.QueueQuota, float64) {
		name, figure := cmp.Or(amount.Model, amount.Key), amount.Amount
		if name == spec.CPU {
			figure = *pool.Cores(figure)
		}
		i := slices.IndexFunc(described.Quotas, func(quota pool.QueueQuota) bool { return quota.Resource == name })
		if i < 0 {
			i = len(described.Quotas)
			described.Quotas = append(described.Quotas, pool.QueueQuota{Resource: name})
		}
		return &described.Quotas[i], figure
	}
	for _, amount := range slices.Concat(q.Deserved, q.Capability) {
		quota, figure := entry(amount)
		quota.Quota = &figure
	}
	for _, amount := range q.Allocated {
		quota, figure := entry(amount)
		quota.Used = figure
	}
	return described
}
