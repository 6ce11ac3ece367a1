package eflo

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

// Filter is the API's filters. A zero field does not filter.
type Filter struct {
	ResourceGroupID string
	ResourceID      int64
	TemplateID      int64
	Tags            map[string]string
	Statuses        []string
	ResourceNames   []string
	// Each order is "asc", "desc" or empty. With none, plans come by ID.
	CreateTimeOrder, StartTimeOrder, EndTimeOrder string
}

// Listing is the plans that a filter lets through.
type Listing struct {
	Plans []Plan
	// Missing is how many more the service counted than its pages held.
	Missing int64
}

func (f Filter) encode() (query, form url.Values) {
	query, form = url.Values{}, url.Values{}
	for name, value := range map[string]string{
		"ResourceGroupId": f.ResourceGroupID, "StartTimeOrder": f.StartTimeOrder, "EndTimeOrder": f.EndTimeOrder,
		"CreatTimeOrder": f.CreateTimeOrder, // So spelt by the API.
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, id := range map[string]int64{"ResourceId": f.ResourceID, "TemplateId": f.TemplateID} {
		if id != 0 {
			query.Set(name, strconv.FormatInt(id, 10))
		}
	}
	var tags []struct{ Key, Value string }
	for _, key := range slices.Sorted(maps.Keys(f.Tags)) {
		tags = append(tags, struct{ Key, Value string }{key, f.Tags[key]})
	}
	setJSON(query, "Tag", tags)
	setJSON(form, "PlanTaskStatus", f.Statuses)
	setJSON(form, "ResourceName", f.ResourceNames)
	return query, form
}

func setJSON[T any](values url.Values, name string, items []T) {
	if text, err := json.Marshal(items); len(items) > 0 && err == nil {
		values.Set(name, string(text))
	}
}

// matches does for saved responses what the service does for live ones.
func (f Filter) matches(plan Plan) bool {
	tags := plan.TagMap()
	for key, value := range f.Tags {
		if found, ok := tags[key]; !ok || found != value {
			return false
		}
	}
	return (f.ResourceGroupID == "" || f.ResourceGroupID == cloudapi.OrZero(plan.ResourceGroupID)) &&
		(f.ResourceID == 0 || f.ResourceID == cloudapi.OrZero(plan.ResourceID)) &&
		(f.TemplateID == 0 || f.TemplateID == cloudapi.OrZero(plan.TemplateID)) &&
		(len(f.ResourceNames) == 0 || slices.Contains(f.ResourceNames, cloudapi.OrZero(plan.ResourceName))) &&
		(len(f.Statuses) == 0 || slices.ContainsFunc(f.Statuses, func(status string) bool {
			return plan.PlanTaskStatus[status] > 0
		}))
}

// sort also runs on live results, since the service's default order is not documented.
func (f Filter) sort(plans []Plan) {
	by := func(order string, a, b *string) int {
		return map[string]int{"asc": 1, "desc": -1}[order] * cmp.Compare(cloudapi.OrZero(a), cloudapi.OrZero(b))
	}
	slices.SortFunc(plans, func(a, b Plan) int {
		return cmp.Or(by(f.CreateTimeOrder, a.CreateTime, b.CreateTime), by(f.StartTimeOrder, a.StartTime, b.StartTime),
			by(f.EndTimeOrder, a.EndTime, b.EndTime), cmp.Compare(a.PlanID, b.PlanID))
	})
}
