package dra

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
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

// Count is the number of claims for the pod's amount of key that the node serves.
func (d *Devices) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	class, amount := d.classes[key], request.Requests[key]+request.Overhead[key]
	if amount > resourcev1.AllocationResultsMaxSize {
		return fit.Allocation{Nearest: resourcev1.AllocationResultsMaxSize}
	}
	if d.isUnseen(node) {
		return fit.NotCounted()
	}
	v := d.viewOf(node, class)
	found := count{err: v.err}
	if found.err == nil {
		found = d.count(v, class, amount)
	}
	if found.err != nil {
		allocation := fit.NotCounted()
		if allocation.Misleading = true; v.err == nil && !v.reusable {
			most := int64(len(v.matching)) / amount
			allocation.Empty, allocation.Now, allocation.IfHealthy = most, most, most
		}
		return allocation
	}
	allocation := fit.Allocation{Empty: found.empty, Now: found.now, IfHealthy: found.empty, Nearest: int64(len(v.matching) - max(v.tainted, v.incomplete))}
	if d.missingClaims != nil {
		// The pods that ask by this key are all that shows what is in use.
		allocation.Now = max(found.empty-(amount-1-node.Resources[key].Free)/amount, 0)
	}
	if found.empty > 0 && (v.sharedWithNodes || d.rivalKey(v, key, request) != "") {
		allocation.Unverified, allocation.Misleading = true, true
	}
	return allocation
}

// rivalKey is another key of the request that the same devices serve.
func (d *Devices) rivalKey(v *view, key string, request *fit.Request) string {
	for other := range request.Requests {
		if other != key && d.Owns(v.node, other) && slices.ContainsFunc(d.viewOf(v.node, d.classes[other]).matching, func(id structured.DeviceID) bool { return slices.Contains(v.matching, id) }) {
			return other
		}
	}
	return ""
}

// Explain says why the nodes' devices were not counted, or serve no claim.
func (d *Devices) Explain(nodes []*fit.Node, key string, request *fit.Request) string {
	class, amount := d.classes[key], request.Requests[key]+request.Overhead[key]
	if amount > resourcev1.AllocationResultsMaxSize {
		return fmt.Sprintf("The pod asks for %d of %s, which DRA serves, and one claim holds at most %d devices.", amount, key, resourcev1.AllocationResultsMaxSize)
	}
	if slices.ContainsFunc(nodes, d.isUnseen) {
		return strings.TrimSpace(fmt.Sprintf("A DRA DeviceClass serves %s on nodes that do not report it (%d here), and its devices were not counted. %s%s",
			key, len(nodes), d.missing, strings.Join(d.unreadable, " ")))
	}
	v := d.viewOf(slices.MaxFunc(nodes, func(a, b *fit.Node) int {
		return cmp.Compare(len(d.viewOf(a, class).matching), len(d.viewOf(b, class).matching))
	}), class)
	subject := fmt.Sprintf("The DeviceClass %s serves %s on %s", class.Name, key, wording.Few(fit.NamesOf(nodes)))
	if v.err != nil {
		return fmt.Sprintf("%s, and its selector fails: %v.", subject, v.err)
	}
	switch found := d.count(v, class, amount); {
	case found.err != nil:
		return fmt.Sprintf("%s, and its devices were not counted: %v.", subject, found.err)
	case found.empty > 0 && v.sharedWithNodes:
		return subject + ", with devices that several nodes can reach. They were counted on each, so the sum is an upper bound."
	case found.empty > 0:
		return fmt.Sprintf("%s, with the same devices as %s. The two were counted apart.", subject, d.rivalKey(v, key, request))
	}
	text := fmt.Sprintf("%s. The pod needs %d on one node, and the most is %s, on %s.", subject, amount, wording.Counted(len(v.matching), "device"), v.node.Name)
	if v.tainted > 0 {
		text += fmt.Sprintf(" Device taints keep pods off %d of them.", v.tainted)
	}
	if v.incomplete > 0 {
		text += " Their pool lacks some of its ResourceSlices, so the scheduler skips it; check the driver."
	}
	if int64(len(v.matching)-v.tainted-v.incomplete) >= amount {
		text += " Their shared counters, or pods that always run, leave too few."
	}
	return text + " That assumes DRA as in Kubernetes 1.37."
}

// UnservedKeys names the class that is the cause, where no node has a key that the pod asks for.
// It also says where what is in use was not seen.
func (d *Devices) UnservedKeys(placement *fit.Placement) (verdicts []fit.Verdict) {
	if len(d.classes) == 0 {
		return nil
	}
	for _, resource := range placement.Resources {
		key, class := resource.Key, d.classes[resource.Key]
		if slices.Contains(resource.Owners(), fit.Allocator(d)) && d.missing == nil && d.missingClaims != nil {
			verdicts = append(verdicts, d.missingClaims.Remark(fit.Always, "What is available now leaves out devices that pods claim by name."))
		}
		if slices.Contains(resource.Owners(), fit.Allocator(d)) && d.missing != nil {
			verdicts = append(verdicts, fit.Verdict{Gap: d.missing})
		}
		if !spec.IsExtended(key) || resource.Owners() != nil || slices.ContainsFunc(resource.Supply, fit.Supply.Exists) {
			continue
		}
		if class != nil {
			verdicts = append(verdicts, fit.Refusal("", "The DeviceClass %s serves %s, and no node has a device that it selects. Check its selectors, and that its DRA driver runs.", class.Name, key))
		} else if likely := d.likelyClass(placement, key); likely != nil && d.classes[likely.Spec.ExtendedResourceName] == likely {
			verdicts = append(verdicts, fit.Refusal("", "No node has %s. The DeviceClass %s serves its devices as %s; ask for that key.", key, likely.Name, likely.Spec.ExtendedResourceName))
		} else if likely != nil {
			verdicts = append(verdicts, fit.Refusal("", "No node has %s. A DRA driver serves devices of the DeviceClass %s, which maps no key. "+
				"Set its spec.extendedResourceName to %[1]s, or ask for %[3]s%[2]s.", key, likely.Name, ClassKeyPrefix))
		}
	}
	return verdicts
}

// likelyClass is one that has devices and is of the key's vendor, or for a card where the nodes report none.
func (d *Devices) likelyClass(placement *fit.Placement, key string) *inventory.DeviceClass {
	nodes := placement.Cluster.Nodes
	reportsCards := slices.ContainsFunc(nodes, func(node fit.Node) bool { return node.ReportedCards() != nil })
	vendor, _, _ := strings.Cut(key, "/")
	for _, classKey := range spec.Nearest(ClassKeyPrefix+"gpu."+vendor, slices.Collect(maps.Keys(d.classes))) {
		class := d.classes[classKey]
		if !reportsCards && (strings.HasSuffix(class.Name, vendor) || key == placement.Request.CardKey) || strings.HasPrefix(key, ClassKeyPrefix) {
			for i := range nodes {
				if d.viewOf(&nodes[i], class) != nil {
					return class
				}
			}
		}
	}
	return nil
}

var acceleratorClass = regexp.MustCompile(`(?i)gpu|tpu|npu|neuron|\bmig\b|gaudi|accel`)

// Cards adds the devices of each class that serves accelerators. A device is listed under one class, a mapped one first.
func (d *Devices) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	if d.missing != nil || d.byNode[node.Name] == nil {
		return cards
	}
	listed := sets.New[structured.DeviceID]()
	for _, key := range slices.SortedFunc(maps.Keys(d.classes), func(a, b string) int {
		return cmp.Or(cmp.Compare(bit(strings.HasPrefix(a, ClassKeyPrefix)), bit(strings.HasPrefix(b, ClassKeyPrefix))), cmp.Compare(a, b))
	}) {
		v := d.viewOf(node, d.classes[key])
		if v == nil || v.err != nil || !fit.IsCardKey(key) && !acceleratorClass.MatchString(key+" "+d.classes[key].Name) || listed.HasAll(v.matching...) {
			continue
		}
		listed.Insert(v.matching...)
		if node.Resources[key].Allocatable > 0 {
			continue // The device plugin serves them.
		}
		card, _ := node.Card(key)
		devices, free := int64(len(v.matching)), d.count(v, d.classes[key], 1)
		card.Supply, card.Physical = fit.Supply{Capacity: devices, Allocatable: devices, Room: min(free.empty, devices), Free: min(free.now, devices)}, devices
		if strings.Contains(d.classes[key].Name, "mig") || free.empty+int64(v.tainted+v.incomplete) < devices && v.partitioned {
			card.Physical = 0
		}
		cards = append(slices.DeleteFunc(cards, func(reported fit.Card) bool { return reported.Key == key }), card)
	}
	return cards
}
