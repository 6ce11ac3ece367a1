package dra

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Owns mirrors kube-scheduler, which leaves a mapped key to DRA on each node that reports none.
func (d *Devices) Owns(node *fit.Node, key string) bool {
	class := d.classes[key]
	return class != nil && node.Resources[key].Allocatable == 0 && (d.isUnseen(node) || d.viewOf(node, class) != nil)
}

// isUnseen reports whether the node may have devices that no slice here shows.
func (d *Devices) isUnseen(node *fit.Node) bool {
	if node.Pool != nil {
		return node.Pool.Template
	}
	return d.missing != nil || d.unreadable != nil
}

// mostStalls is the nodes on which one question's search may run out of steps. The rest are then not searched.
const mostStalls = 2

// Count is the number of claims for the pod's amount of key that the node serves.
func (d *Devices) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	class, amount := d.classes[key], pod.Requests[key]
	if amount > resourcev1.AllocationResultsMaxSize && pod.Claimed[key] == 0 {
		return fit.Allocation{Nearest: resourcev1.AllocationResultsMaxSize}
	}
	if d.isUnseen(node) {
		return fit.NotCounted()
	}
	v := d.viewOf(node, class)
	found := count{err: v.err}
	if pod.Stalls >= mostStalls {
		found.err = errOutOfSteps
	} else if found.err == nil {
		found = d.count(v, class, amount, false)
	}
	if found.err != nil {
		if errors.Is(found.err, errOutOfSteps) {
			pod.Stalls++
		}
		allocation := fit.NotCounted()
		allocation.Misleading = true
		if v.err == nil && !v.reusable {
			most := int64(len(v.matching)) / amount
			allocation.Empty, allocation.Now, allocation.IfHealthy = most, most, most
		}
		return allocation
	}
	// A search beside running jobs that stalls has still found so many.
	allocation := fit.Allocation{Empty: found.claims, Now: d.count(v, class, amount, true).claims, IfHealthy: found.claims}
	allocation.Nearest = int64(len(v.matching) - max(v.tainted, v.incomplete))
	if d.missingClaims != nil {
		// The pods that ask by this key are all that shows what is in use.
		allocation.Now = max(found.claims-(amount-1-node.Resources[key].Free)/amount, 0)
	}
	if found.claims > 0 && (v.sharedWithNodes || d.rivalKey(v, key, pod) != "") {
		allocation.Unverified, allocation.Misleading = true, true
	}
	return allocation
}

// rivalKey is another of the pod's keys that the same devices serve.
func (d *Devices) rivalKey(v *view, key string, pod *fit.Pod) string {
	isShared := func(id structured.DeviceID) bool { return slices.Contains(v.matching, id) }
	for other := range pod.Requests {
		if other != key && d.Owns(v.node, other) && slices.ContainsFunc(d.viewOf(v.node, d.classes[other]).matching, isShared) {
			return other
		}
	}
	return ""
}

// Explain says why the nodes' devices were not counted, or serve no claim.
func (d *Devices) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	class, amount := d.classes[key], pod.Requests[key]
	if amount > resourcev1.AllocationResultsMaxSize && pod.Claimed[key] == 0 {
		return reason.ClaimTooLarge{Key: key, Asked: amount, Most: resourcev1.AllocationResultsMaxSize}
	}
	if slices.ContainsFunc(nodes, d.isUnseen) {
		return reason.DevicesUnseen{Key: key, Nodes: len(nodes), Gap: d.missing, Unreadable: d.unreadable}
	}
	v := d.viewOf(slices.MaxFunc(nodes, func(a, b *fit.Node) int {
		return cmp.Compare(len(d.viewOf(a, class).matching), len(d.viewOf(b, class).matching))
	}), class)
	served := reason.Served{Class: class.Name, Key: key, Nodes: fit.NamesOf(nodes)}
	if v.err != nil {
		return reason.DevicesNotCounted{Served: served, SelectorFault: v.err}
	}
	switch found := d.count(v, class, amount, false); {
	case found.err != nil:
		return reason.DevicesNotCounted{Served: served, SearchFault: found.err}
	case found.claims > 0 && v.sharedWithNodes:
		return reason.DevicesNotCounted{Served: served}
	case found.claims > 0 && d.rivalKey(v, key, pod) == "":
		return reason.DevicesNotCounted{Served: served, SearchFault: errOutOfSteps}
	case found.claims > 0:
		return reason.DevicesNotCounted{Served: served, Rival: d.rivalKey(v, key, pod)}
	}
	return reason.DevicesTooFew{
		Served:     served,
		Node:       v.node.Name,
		Asked:      amount,
		Devices:    len(v.matching),
		Tainted:    v.tainted,
		Incomplete: v.incomplete,
	}
}

// UnservedKeys names the class that is the cause, where no node has a key that the pod asks for.
// It also says where what is in use was not seen.
func (d *Devices) UnservedKeys(pod *fit.Pod, on *fit.OnEachNode) {
	if len(d.classes)+len(d.byNode) == 0 {
		return
	}
	for _, resource := range on.Resources {
		isOwn := slices.Contains(resource.Owners(), fit.Allocator(d))
		switch {
		case isOwn && d.missing != nil:
			pod.Gaps = append(pod.Gaps, d.missing)
		case isOwn && d.missingClaims != nil:
			pod.Note(fit.Always, reason.ClaimsUnseen{Gap: d.missingClaims})
			pod.Gaps = append(pod.Gaps, d.missingClaims)
		case spec.IsExtended(resource.Key) && resource.Owners() == nil && !slices.ContainsFunc(resource.Supply, fit.Supply.Exists):
			if cause := d.whyUnserved(pod, on.Cluster.Nodes, resource.Key); cause != nil {
				pod.Refuse(fit.StepNodes, cause)
			}
		}
	}
}

// whyUnserved is nil where DRA has no part in it.
func (d *Devices) whyUnserved(pod *fit.Pod, nodes []fit.Node, key string) reason.Cause {
	if class := d.classes[key]; class != nil {
		return reason.ClassSelectsNothing{Class: class.Name, Key: key}
	}
	if class := d.likelyClass(pod, nodes, key); class != nil {
		cause := reason.KeyNotMapped{Key: key, Class: class.Name, ClassKey: fit.ClassKeyPrefix + class.Name}
		if mapped := class.Spec.ExtendedResourceName; d.classes[mapped] == class {
			cause.MappedAs = mapped
		}
		return cause
	}
	vendor, _, _ := strings.Cut(key, "/")
	for _, node := range nodes {
		for _, s := range d.byNode[node.Name] {
			if strings.HasSuffix(s.Spec.Driver, vendor) && fit.IsCardKey(key) {
				return reason.KeyNotMapped{Key: key, Driver: s.Spec.Driver}
			}
		}
	}
	return nil
}

// likelyClass is one that has devices and is of the key's vendor, or for a card where the nodes report none.
func (d *Devices) likelyClass(pod *fit.Pod, nodes []fit.Node, key string) *inventory.DeviceClass {
	reportsCards := slices.ContainsFunc(nodes, func(node fit.Node) bool { return node.ReportedCards() != nil })
	vendor, _, _ := strings.Cut(key, "/")
	for _, classKey := range spec.Nearest(fit.ClassKeyPrefix+"gpu."+vendor, slices.Collect(maps.Keys(d.classes))) {
		class := d.classes[classKey]
		if !reportsCards && (strings.HasSuffix(class.Name, vendor) || key == pod.CardKey()) || strings.HasPrefix(key, fit.ClassKeyPrefix) {
			for i := range nodes {
				if d.viewOf(&nodes[i], class) != nil {
					return class
				}
			}
		}
	}
	return nil
}

// Cards adds the devices of each class that serves accelerators. A device is listed under one class, a mapped one first.
func (d *Devices) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	if d.missing != nil || d.byNode[node.Name] == nil {
		return cards
	}
	listed := sets.New[structured.DeviceID]()
	for _, key := range slices.SortedFunc(maps.Keys(d.classes), func(a, b string) int {
		return cmp.Or(cmp.Compare(bit(strings.HasPrefix(a, fit.ClassKeyPrefix)), bit(strings.HasPrefix(b, fit.ClassKeyPrefix))), cmp.Compare(a, b))
	}) {
		if strings.Contains(key, narrowedBy) {
			continue
		}
		v := d.viewOf(node, d.classes[key])
		if v == nil || v.err != nil || !fit.IsCardKey(key) && !fit.IsAcceleratorClass(fit.ClassKeyPrefix+key+" "+d.classes[key].Name) ||
			listed.HasAll(v.matching...) {
			continue
		}
		listed.Insert(v.matching...)
		if node.Resources[key].Allocatable > 0 {
			continue // The device plugin serves them.
		}
		card, _ := node.Card(key)
		devices := int64(len(v.matching))
		empty := d.count(v, d.classes[key], 1, false).claims
		now := d.count(v, d.classes[key], 1, true).claims
		card.Supply = fit.Supply{Capacity: devices, Allocatable: devices, Room: min(empty, devices), Free: min(now, devices)}
		card.Physical = devices
		if strings.Contains(d.classes[key].Name, "mig") || empty+int64(v.tainted+v.incomplete) < devices && v.partitioned {
			card.Physical = 0
		}
		cards = append(slices.DeleteFunc(cards, func(reported fit.Card) bool { return reported.Key == key }), card)
	}
	return cards
}
