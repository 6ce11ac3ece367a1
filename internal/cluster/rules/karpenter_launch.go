package rules

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// wellKnownLabel matches the labels that Karpenter, or its cloud's provider, knows of a node before it launches it.
var wellKnownLabel = regexp.MustCompile(
	`^(karpenter\.(sh|k8s\.\w+|azure\.com|kwok\.sh)/.*|topology\.(kubernetes\.io|k8s\.aws|ebs\.csi\.aws\.com)/.*|` +
		`(beta\.)?kubernetes\.io/(arch|os|instance-type|hostname)|node\.kubernetes\.io/(instance-type|windows-build)|` +
		`failure-domain\.beta\.kubernetes\.io/.*|(eks\.amazonaws|kubernetes\.azure)\.com/.*)$`,
)

func defines(pool *inventory.NodePool, label string) bool {
	_, inTemplate := pool.Spec.Template.Metadata.Labels[label]
	return inTemplate || wellKnownLabel.MatchString(label) ||
		slices.ContainsFunc(pool.Spec.Template.Spec.Requirements, func(r corev1.NodeSelectorRequirement) bool { return r.Key == label })
}

// chooseLabels gives each label that the NodePool leaves open a value that both it and the pod allow, where there is one.
func chooseLabels(pool *inventory.NodePool, asked []corev1.NodeSelectorRequirement) map[string]string {
	chosen := map[string]string{}
	for _, wanted := range asked {
		offered := slices.DeleteFunc(
			slices.Clone(pool.Spec.Template.Spec.Requirements),
			func(r corev1.NodeSelectorRequirement) bool { return r.Key != wanted.Key },
		)
		if !defines(pool, wanted.Key) || len(offered) == 0 && !fit.NeedsLabel(wanted) {
			continue
		}
		var candidates []string
		for _, requirement := range append(slices.Clone(offered), wanted) {
			candidates = append(candidates, fit.ValuesOf(requirement)...)
		}
		candidates = slices.DeleteFunc(candidates, func(value string) bool {
			return slices.ContainsFunc(offered, func(r corev1.NodeSelectorRequirement) bool { return !inventory.Allows(r, value) })
		})
		if i := slices.IndexFunc(candidates, func(value string) bool { return inventory.Allows(wanted, value) }); i >= 0 {
			chosen[wanted.Key] = candidates[i]
		} else if len(candidates) > 0 && chosen[wanted.Key] == "" {
			chosen[wanted.Key] = candidates[0]
		}
	}
	return chosen
}

// knownLabels keeps a pod off the pools whose NodePool does not define a label that it requires.
func (k *karpenter) knownLabels(pod *fit.Pod) {
	if !k.hasPools {
		return
	}
	selection := pod.Selection()
	terms := []corev1.NodeSelectorTerm{{}}
	if selection.NodeAffinity != nil && len(selection.NodeAffinity.NodeSelectorTerms) > 0 {
		terms = selection.NodeAffinity.NodeSelectorTerms
	}
	always := fit.RequirementsOf(spec.Selection{NodeSelector: selection.NodeSelector})
	unknown := sets.New[string]()
	picksMachine := slices.ContainsFunc(fit.RequirementsOf(selection), func(r corev1.NodeSelectorRequirement) bool {
		return IsMachineLabel(r.Key) && !cardLabel.MatchString(r.Key) && !strings.HasSuffix(r.Key, "/arch")
	})

	pod.Restrict(fit.Restriction{
		ID: "karpenter",
		Allows: func(node *fit.Node) bool {
			pool := k.byName[node.Labels[inventory.NodePoolLabel]]
			if node.Pool == nil || pool == nil || pool.Unreadable != "" {
				return true
			}
			// The types that are listed have every size, so another matters only to a pod that asks for one.
			if node.Pool.Machine == anotherType && k.isListedInPart[pool.Name] && !picksMachine {
				return false
			}
			return slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
				passes := true
				for _, requirement := range slices.Concat(always, term.MatchExpressions) {
					if fit.NeedsLabel(requirement) && !defines(pool, requirement.Key) {
						unknown.Insert(requirement.Key)
						passes = false
					}
				}
				return passes
			})
		},
		Cause: func(pools []string) reason.Cause {
			if unknown.Len() == 0 {
				return reason.Remark{}
			}
			return reason.LabelUnknownToKarpenter{Labels: sets.List(unknown), Pools: pools}
		},
	})
}

// Owns is true for the memory of a machine on AWS of which no node has joined, so that Karpenter has to guess it.
func (k *karpenter) Owns(node *fit.Node, key string) bool {
	if key != spec.Memory || node.Pool == nil || node.Pool.Template {
		return false
	}
	pool := k.byName[node.Labels[inventory.NodePoolLabel]]
	if pool == nil || pool.Spec.Template.Spec.NodeClassRef.Group != "karpenter.k8s.aws" || node.Pool.Advertised[key] == 0 {
		return false
	}
	return !slices.ContainsFunc(k.objects.Nodes.Items, func(live *inventory.Node) bool {
		machine := node.Labels[corev1.LabelInstanceTypeStable]
		return live.Labels[inventory.NodePoolLabel] == pool.Name &&
			(machine == "" || live.Labels[corev1.LabelInstanceTypeStable] == machine)
	})
}

// guessedRoom is the advertised memory less 7.5%, the kubelet's reserve, its threshold and the DaemonSets.
func guessedRoom(node *fit.Node) int64 {
	memory := node.Resources[spec.Memory]
	reserved := (255 + 100 + 11*node.Resources[spec.Pods].Allocatable) * spec.Mi
	return node.Pool.Advertised[spec.Memory]/1000*925 - reserved - (memory.Allocatable - memory.Room)
}

func (*karpenter) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	allocation := node.AtMost(key, pod)
	if pod.Requests[key] <= guessedRoom(node) || allocation.IfHealthy == 0 {
		return fit.Allocation{ByAllocatable: true}
	}
	return allocation
}

func (*karpenter) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	return reason.MemoryGuess{Pool: nodes[0].Title(), Asked: pod.Requests[key], Guess: guessedRoom(nodes[0])}
}

// karpenterKeys is for the resources that no instance type lists. Karpenter launches no node for a pod that asks for one.
type karpenterKeys struct{ hami fit.Allocator }

var instanceTypeKeys = []string{
	spec.CPU, spec.Memory, spec.Pods, spec.EphemeralStorage, fit.NVIDIACard, "amd.com/gpu", "aws.amazon.com/neuron", neuronCores,
	"habana.ai/gaudi", "vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/PrivateIPv4Address",
}

func (k karpenterKeys) Owns(node *fit.Node, key string) bool {
	if node.Pool == nil || node.Labels[inventory.NodePoolLabel] == "" || !node.Resources[key].Exists() && !k.hami.Owns(node, key) {
		return false
	}
	card, _ := node.Card(key)
	return !slices.Contains(instanceTypeKeys, key) || card.MaxPerPod > 0
}

func (karpenterKeys) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	if !node.Resources[key].Exists() {
		return fit.NotCounted()
	}
	allocation := node.AtMost(key, pod)
	allocation.ByAllocatable = allocation.IfHealthy == 0
	allocation.Unverified = !allocation.ByAllocatable
	return allocation
}

func (karpenterKeys) Explain(nodes []*fit.Node, key string, _ *fit.Pod) reason.Cause {
	return reason.NotInInstanceType{Key: key, Pools: fit.NamesOf(nodes)}
}
