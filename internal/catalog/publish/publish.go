// Package publish keeps a PublishedSpec, the copy of a spec that a cluster's users see, in each cluster that offers it.
package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// Resource is that of the copies.
var Resource = kube.Resource{GroupVersion: kube.APIVersion, Plural: "publishedspecs", Role: "aiinfra-publisher"}

// publishedSpec is a spec as the users of one cluster see it. Its JSON names are a released format.
type publishedSpec struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		CatalogID        string                           `json:"catalogID,omitempty"`
		Enabled          bool                             `json:"enabled"`
		DisplayName      string                           `json:"displayName,omitempty"`
		Description      string                           `json:"description,omitempty"`
		Scenarios        []string                         `json:"scenarios,omitempty"`
		Accelerator      string                           `json:"accelerator,omitempty"`
		AcceleratorCount int64                            `json:"acceleratorCount,omitempty"`
		Requests         map[string]string                `json:"requests,omitempty"`
		Limits           map[string]string                `json:"limits,omitempty"`
		RuntimeClass     string                           `json:"runtimeClass,omitempty"`
		PriorityClass    string                           `json:"priorityClass,omitempty"`
		SchedulerName    string                           `json:"schedulerName,omitempty"`
		KueueQueue       string                           `json:"kueueQueue,omitempty"`
		VolcanoQueue     string                           `json:"volcanoQueue,omitempty"`
		KAIQueue         string                           `json:"kaiQueue,omitempty"`
		SharedMemory     string                           `json:"sharedMemory,omitempty"`
		NodeSelector     map[string]string                `json:"nodeSelector,omitempty"`
		NodeAffinity     []corev1.NodeSelectorRequirement `json:"nodeAffinity,omitempty"`
		Tolerations      []corev1.Toleration              `json:"tolerations,omitempty"`
		Stamp            string                           `json:"stamp,omitempty"`
	} `json:"spec"`
}

func newPublishedSpec(catalogID string, offer spec.Offer) publishedSpec {
	s, demand := offer.Effective(), offer.Demand()
	published := publishedSpec{APIVersion: kube.APIVersion, Kind: "PublishedSpec"}
	published.Metadata.Name = s.Name
	body := &published.Spec
	body.CatalogID = catalogID
	body.Enabled = s.IsEnabled()
	body.DisplayName = s.DisplayName
	body.Description = s.Description
	body.Scenarios = slices.Sorted(slices.Values(s.Scenarios))
	if s.Accelerator != nil {
		body.Accelerator = cmp.Or(s.Accelerator.Model, s.Accelerator.Name)
		body.AcceleratorCount = s.Cards()
	}
	body.Requests = demand.Requests.Quantities()
	body.NodeSelector = demand.NodeSelector
	body.NodeAffinity = demand.NodeRequirements()
	body.Tolerations = demand.Tolerations
	if demand.SharedMemory > 0 {
		body.SharedMemory = spec.Format(spec.Memory, demand.SharedMemory)
	}
	body.Limits = otherLimits(demand)
	body.RuntimeClass = demand.RuntimeClass
	body.PriorityClass = demand.PriorityClass
	body.SchedulerName, body.KueueQueue, body.VolcanoQueue = demand.SchedulerName, demand.KueueQueue, demand.VolcanoQueue
	body.KAIQueue = demand.KAIQueue
	body.Stamp = stampOf(s.Name, demand)
	return published
}

// stampOf is the demand as the admission policies read it, and as they record it on a workload.
// CEL cannot parse JSON, so it is words of the form kind:value. No valid key or value has a space, "=" or ",".
func stampOf(name string, demand spec.Demand) string {
	words := []string{"spec:" + name}
	for _, key := range slices.Sorted(maps.Keys(demand.Requests)) {
		words = append(words, "resource:"+key+"="+spec.Format(key, demand.Requests[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(demand.NodeSelector)) {
		words = append(words, "label:"+key+"="+demand.NodeSelector[key])
	}
	for _, requirement := range demand.NodeRequirements() {
		word := "affinity:" + requirement.Key
		if requirement.Operator == corev1.NodeSelectorOpIn {
			word += "=" + strings.Join(requirement.Values, ",")
		}
		words = append(words, word)
	}
	for _, toleration := range demand.Tolerations {
		words = append(words, "toleration:"+spec.FormatToleration(toleration))
	}
	if demand.SharedMemory > 0 {
		words = append(words, "shm:"+spec.Format(spec.Memory, demand.SharedMemory))
	}
	limits := otherLimits(demand)
	for _, key := range slices.Sorted(maps.Keys(limits)) {
		words = append(words, "limit:"+key+"="+limits[key])
	}
	for _, word := range []string{
		"runtime:" + demand.RuntimeClass, "priority:" + demand.PriorityClass, "scheduler:" + demand.SchedulerName,
		"kueue:" + demand.KueueQueue, "volcano:" + demand.VolcanoQueue, "kai:" + demand.KAIQueue,
	} {
		if !strings.HasSuffix(word, ":") {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// otherLimits has the limits that differ from their requests.
func otherLimits(demand spec.Demand) map[string]string {
	limits := map[string]string{}
	for key, limit := range demand.Limits {
		if limit == 0 && demand.Requests[key] > 0 {
			limits[key] = string(spec.NoLimit)
		} else if limit > demand.Requests[key] {
			limits[key] = spec.Format(key, limit)
		}
	}
	return limits
}

// Publisher writes the copies of one cluster.
type Publisher struct {
	client *kube.Client
	listed lazy.Value[map[string]publishedSpec]
}

// New reads nothing until it is asked.
func New(client *kube.Client) *Publisher { return &Publisher{client: client} }

// ForeignCopyError reports a PublishedSpec that another catalog wrote.
type ForeignCopyError struct{ Cluster, Spec, CatalogID string }

func (e *ForeignCopyError) Error() string {
	return fmt.Sprintf("cluster %q has a PublishedSpec %q from another catalog (%s), which is never overwritten. "+
		"Rename this spec, or if that catalog is gone, run `kubectl delete publishedspec %[2]s`", e.Cluster, e.Spec, e.CatalogID)
}

func (p *Publisher) checkOwner(found publishedSpec, catalogID string) error {
	if owner := found.Spec.CatalogID; owner != "" && owner != catalogID {
		return &ForeignCopyError{Cluster: p.client.Name(), Spec: found.Metadata.Name, CatalogID: owner}
	}
	return nil
}

// IsPublished reports whether the cluster's copy of an offer is as Publish would write it.
// It answers from one list per run.
func (p *Publisher) IsPublished(ctx context.Context, catalogID string, offer spec.Offer) (bool, error) {
	all, err := p.list(ctx)
	if err != nil {
		return false, err
	}
	published := all[offer.Accepted.Name]
	isSame := equality.Semantic.DeepEqual(published.Spec, newPublishedSpec(catalogID, offer).Spec)
	return isSame, p.checkOwner(published, catalogID)
}

func (p *Publisher) list(ctx context.Context) (map[string]publishedSpec, error) {
	return p.listed.Get(ctx, func(ctx context.Context) (map[string]publishedSpec, error) {
		listed, err := p.client.List(ctx, Resource)
		decoded := make(map[string]publishedSpec, len(listed))
		for name, object := range listed {
			decoded[name] = decodePublished(object)
		}
		return decoded, err
	})
}

// Offered is the demand of each enabled spec on the cluster, by name.
func (p *Publisher) Offered(ctx context.Context) (map[string]spec.Demand, error) {
	all, err := p.list(ctx)
	amounts := func(quantities map[string]string) spec.Amounts {
		parsed := spec.Amounts{}
		for key, text := range quantities {
			quantity, _ := spec.ParseReported(text) // A limit of "none" is 0.
			parsed[key] = spec.AmountOf(key, quantity)
		}
		return parsed
	}
	offered := map[string]spec.Demand{}
	for name, published := range all {
		body := published.Spec
		demand := spec.Demand{
			Requests: amounts(
				body.Requests,
			),
			Limits:        amounts(body.Limits),
			RuntimeClass:  body.RuntimeClass,
			PriorityClass: body.PriorityClass,
			SchedulerName: body.SchedulerName,
			Selection: spec.Selection{
				NodeSelector: body.NodeSelector,
				Tolerations:  body.Tolerations,
			},
			Scope: spec.Scope{KueueQueue: body.KueueQueue, VolcanoQueue: body.VolcanoQueue, KAIQueue: body.KAIQueue},
		}
		for _, requirement := range body.NodeAffinity {
			demand.CardLabel, demand.CardModels = requirement.Key, requirement.Values
		}
		if body.Enabled {
			offered[name] = demand
		}
	}
	return offered, err
}

// decodePublished keeps what it can of a damaged copy, which then differs and is repaired.
func decodePublished(object []byte) publishedSpec {
	var published publishedSpec
	_ = json.Unmarshal(object, &published)
	return published
}

// Guard is asked between the read of a copy and its write, and stops the write with an error.
// So a slow run cannot undo what a later one published: it sees the later entry, or its write conflicts.
type Guard func() error

// Publish writes the cluster's copy of an offer.
func (p *Publisher) Publish(ctx context.Context, catalogID string, offer spec.Offer, guard Guard) error {
	wanted := kube.Encode(newPublishedSpec(catalogID, offer))
	return p.client.Modify(ctx, Resource, offer.Accepted.Name, func(current []byte) ([]byte, error) {
		found := decodePublished(current)
		if err := cmp.Or(p.checkOwner(found, catalogID), guard()); err != nil || current == nil {
			return wanted, err
		}
		return kube.Rewrite(current, kube.Encode(found), wanted)
	})
}

// Unpublish removes the cluster's copy of a spec, unless another catalog wrote it. It reports whether it removed one.
func (p *Publisher) Unpublish(ctx context.Context, catalogID, name string, guard Guard) (removed bool, err error) {
	err = p.client.Modify(ctx, Resource, name, func(current []byte) ([]byte, error) {
		removed = current != nil && p.checkOwner(decodePublished(current), catalogID) == nil
		if !removed {
			return current, nil
		}
		return nil, guard()
	})
	return removed && err == nil, err
}

// Names lists the copies that a catalog wrote. It answers from one list per run.
func (p *Publisher) Names(ctx context.Context, catalogID string) (names []string, err error) {
	all, err := p.list(ctx)
	for name, published := range all {
		if published.Spec.CatalogID == catalogID {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Unguarded is for a copy that no catalog stands behind.
func Unguarded() error { return nil }
