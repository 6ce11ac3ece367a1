package kube

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// snapshotHeader is what a snapshot adds to a plain List, under the key "aiinfra".
type snapshotHeader struct {
	TakenAt time.Time `json:"takenAt"`
	// Denied names the resources that the credentials could not list.
	Denied []string `json:"denied,omitempty"`
}

// Denied names the resources that the credentials could not list.
func (r *Report) Denied() []string { return r.header.Denied }

// WriteSnapshot writes only what the check reads, sorted and an item to a line, so that it diffs well.
func (r *Report) WriteSnapshot(w io.Writer) error {
	header, err := json.Marshal(r.header)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	_, _ = fmt.Fprintf(out, `{"apiVersion":"v1","kind":"List","aiinfra":%s,"items":[`, header)
	separator := "\n"
	for item := range r.snapshotItems {
		line, err := json.Marshal(item, json.Deterministic(true))
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(out, "%s%s", separator, line)
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

func (r *Report) snapshotItems(yield func(*item) bool) {
	byName := func(a, b *item) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) }
	for _, node := range slices.SortedFunc(slices.Values(r.nodes), byName) {
		saved := newItem(nodes, kindNode, node.Metadata.Name)
		saved.Metadata.Labels, saved.Spec = node.Metadata.Labels, node.Spec
		saved.Status.Capacity, saved.Status.Allocatable = node.Status.Capacity, node.Status.Allocatable
		saved.Status.Conditions = []condition{{Type: string(corev1.NodeReady), Status: corev1.ConditionTrue}}
		if node.notReady() {
			saved.Status.Conditions[0].Status = corev1.ConditionFalse
		}
		if !yield(saved) {
			return
		}
	}
	for _, class := range slices.SortedFunc(slices.Values(r.deviceClasses), byName) {
		saved := newItem(deviceClasses, kindDeviceClass, class.Metadata.Name)
		saved.Spec.ExtendedResourceName = class.Spec.ExtendedResourceName
		if !yield(saved) {
			return
		}
	}
	for _, pod := range slices.SortedFunc(slices.Values(r.pods), comparePods) {
		if !yield(pod.asItem()) {
			return
		}
	}
}

func comparePods(a, b pod) int {
	return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

func newItem(of Resource, kind, name string) *item {
	saved := &item{APIVersion: of.groupVersion, Kind: kind}
	saved.Metadata.Name = name
	return saved
}

// asItem folds the pod's containers into one that has its effective requests.
func (p pod) asItem() *item {
	saved := newItem(pods, kindPod, p.name)
	saved.Metadata.Namespace, saved.Spec.NodeName = p.namespace, p.node
	if p.permanent {
		saved.Metadata.OwnerReferences = []owner{{Kind: kindDaemonSet}}
	}
	requests := resourceList{}
	for _, request := range p.requests {
		requests[request.key] = quantity{resource.MustParse(spec.Format(request.key, request.amount))}
	}
	saved.Spec.Containers = []container{{Name: "all", Resources: requirements{Requests: requests}}}
	return saved
}
