package rules

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/machine"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// nodeClasses has, by the group of a NodePool's class, its platform and what starts the labels of a machine.
var nodeClasses = map[string]struct{ platform, prefix string }{
	"karpenter.k8s.aws":   {inventory.EKS, "karpenter.k8s.aws/instance-"},
	"eks.amazonaws.com":   {inventory.EKS, "eks.amazonaws.com/instance-"},
	"karpenter.azure.com": {inventory.AKS, "karpenter.azure.com/sku-"},
}

// anotherType is the machine of the pool that stands for those which are not listed.
const anotherType = "another type"

// poolsOf has a pool for each machine type that a NodePool may launch.
func (k *karpenter) poolsOf(from *inventory.NodePool, machines *Machines) (pools []fit.Pool) {
	class := nodeClasses[from.Spec.Template.Spec.NodeClassRef.Group]
	live := map[string]*inventory.Node{}
	for _, node := range slices.Concat(k.objects.Nodes.Items, k.objects.RemovedNodes) {
		isOwn := node.Labels[inventory.NodePoolLabel] == from.Name && node.IsReady()
		if name := node.Labels[corev1.LabelInstanceTypeStable]; name != "" && isOwn {
			live[name] = node
		}
	}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		pools = append(pools, machines.Like(live[name]))
	}
	allowed, unread := allowedTypes(from, class.platform, class.prefix)
	listed := someOf(allowed)
	for _, t := range listed {
		if live[t.Name] != nil {
			continue
		}
		pool := machines.OfType(t, nil)
		maps.Copy(pool.Node.Labels, labelsOfType(t, class.prefix))
		if unread != "" {
			pool.Node.Unverified = reason.Unsupported{Object: from.Ref("NodePool"), Setting: "a requirement on " + unread}
		}
		pools = append(pools, pool)
	}
	named := namedTypes(from)
	isAllKnown := named != nil && !slices.ContainsFunc(named, func(name string) bool {
		_, isInTable := machine.Find(class.platform, name)
		return live[name] == nil && !isInTable
	})
	if !isAllKnown && (len(listed) < len(allowed) || len(allowed) == 0 || named != nil) {
		other := machines.Unknown(reason.MachinesUnknown{Of: from.Ref("NodePool"), Types: named})
		other.Machine = anotherType
		k.isListedInPart[from.Name] = len(listed) < len(allowed)
		pools = append(pools, other)
	}
	for i := range pools {
		pools[i].Noun, pools[i].IsOneOfMany, pools[i].MaxNew = "NodePool", true, fit.Unbounded
		pools[i].Node.Name, pools[i].Node.Labels[inventory.NodePoolLabel] = from.Name, from.Name
	}
	return pools
}

// namedTypes is nil unless the requirements list them.
func namedTypes(pool *inventory.NodePool) []string {
	for _, requirement := range pool.Spec.Template.Spec.Requirements {
		if requirement.Key == corev1.LabelInstanceTypeStable && requirement.Operator == corev1.NodeSelectorOpIn {
			return requirement.Values
		}
	}
	return nil
}

// allowedTypes also names a label of machines that a requirement is on, and that the table does not have.
func allowedTypes(pool *inventory.NodePool, platform, prefix string) (allowed []machine.Type, unread string) {
	known := labelsOfType(machine.Type{Platform: platform, CardKey: fit.NVIDIACard}, prefix)
	var requirements []corev1.NodeSelectorRequirement
	for _, requirement := range pool.Spec.Template.Spec.Requirements {
		if _, isKnown := known[requirement.Key]; isKnown {
			requirements = append(requirements, requirement)
		} else if prefix != "" && strings.HasPrefix(requirement.Key, prefix) {
			unread = requirement.Key
		}
	}
	for _, t := range machine.Types(platform) {
		own := labelsOfType(t, prefix)
		isRuledOut := slices.ContainsFunc(requirements, func(requirement corev1.NodeSelectorRequirement) bool {
			value, isLabelled := own[requirement.Key]
			return isLabelled && !inventory.Allows(requirement, value) || !isLabelled && fit.NeedsLabel(requirement)
		})
		if !isRuledOut {
			allowed = append(allowed, t)
		}
	}
	return allowed, unread
}

// awsName has the category, the generation, the rest of the family, and the size. azureName has the family and the version.
var (
	awsName   = regexp.MustCompile(`^([a-z]*)-?(\d*)([^.]*)\.?(.*)$`)
	azureName = regexp.MustCompile(`^(?:Standard_)?([A-Z]?).*?(?:_v(\d+))?$`)
)

var labelsByType lazy.Memo[[2]string, map[string]string]

// labelsOfType are those that Karpenter works out from a type's name and size. The caller may not change them.
func labelsOfType(t machine.Type, prefix string) map[string]string {
	return labelsByType.Get([2]string{t.Name, prefix}, func() map[string]string {
		own := map[string]string{"cpu": fmt.Sprint(t.Capacity[spec.CPU] / 1000), "memory": fmt.Sprint(t.Capacity[spec.Memory] / spec.Mi)}
		if t.Platform == inventory.AKS {
			parts := azureName.FindStringSubmatch(t.Name)
			own["name"], own["family"], own["version"] = t.Name, parts[1], cmp.Or(parts[2], "1")
		} else {
			parts := awsName.FindStringSubmatch(t.Name)
			own["family"], _, _ = strings.Cut(t.Name, ".")
			own["category"], own["generation"], own["size"] = parts[1], parts[2], parts[4]
			own["hypervisor"] = hypervisorOf(t, parts[1], parts[2])
		}
		if vendor, isGPU := strings.CutSuffix(t.CardKey, ".com/gpu"); isGPU {
			own["gpu-name"], own["gpu-count"], own["gpu-manufacturer"] = t.CardModel, fmt.Sprint(t.Cards()), vendor
		}
		all := map[string]string{corev1.LabelInstanceTypeStable: t.Name, corev1.LabelArchStable: t.Arch}
		for key, value := range own {
			all[prefix+key] = value
		}
		return all
	})
}

func hypervisorOf(t machine.Type, category, generation string) string {
	number, _ := strconv.Atoi(generation)
	switch {
	case strings.Contains(t.Name, "metal"):
		return ""
	case number >= 5 || t.CardKey != "" || category == "t" && number >= 3:
		return "nitro"
	}
	return "xen"
}

// mostTypes is how many with no cards are all listed.
const mostTypes = 48

// someOf keeps every type that has cards. Of many others, it keeps for each architecture and ratio of memory to CPU the sizes that double.
func someOf(types []machine.Type) []machine.Type {
	if len(slices.DeleteFunc(slices.Clone(types), func(t machine.Type) bool { return t.CardKey != "" })) <= mostTypes {
		return types
	}
	type class struct {
		arch        string
		size, ratio int
	}
	largest := map[class]string{}
	for _, t := range types {
		cpus := uint64(t.Capacity[spec.CPU] / 1000)
		if t.CardKey == "" && t.Capacity[spec.Memory] >= 8*spec.Gi {
			largest[class{t.Arch, bits.Len64(cpus - 1), bits.Len64(uint64(t.Capacity[spec.Memory]/spec.Gi) / cpus)}] = t.Name
		}
	}
	kept := sets.New(slices.Collect(maps.Values(largest))...)
	return slices.DeleteFunc(slices.Clone(types), func(t machine.Type) bool { return t.CardKey == "" && !kept.Has(t.Name) })
}
