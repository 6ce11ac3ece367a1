package rules

import (
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// unreadableSharing is for a node that shows a sharing scheduler, and lacks the list of cards to count with.
type unreadableSharing struct{}

// signOfSharing says what shows it, or is empty. register is the annotation that is missing, if one is known.
func signOfSharing(node *fit.Node, key string) (sign, register string) {
	if !spec.IsExtended(key) {
		return "", ""
	}
	if strings.HasPrefix(key, "volcano.sh/vgpu-") && node.Resources["volcano.sh/vgpu-number"].Exists() {
		return "Volcano's vGPU keys", vgpu.VolcanoRegister
	}
	isNVIDIA := strings.HasPrefix(key, fit.NVIDIACard)
	if isNVIDIA && (node.Resources["nvidia.com/gpumem"].Exists() || node.Resources["nvidia.com/gpucores"].Exists()) {
		return "HAMi's keys", vgpu.HAMiRegister
	}
	for annotation := range node.Annotations {
		vendor, isRegister := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(annotation, "register", "")), "hami.io/node-")
		vendor = strings.Trim(vendor, "-")
		switch {
		case isNVIDIA && node.Resources[fit.NVIDIACard].Exists() && (vendor == "handshake" || vendor == "handshake-nvidia"):
			return "HAMi's handshake", vgpu.HAMiRegister
		case isRegister && strings.Contains(annotation, "register") && vendor != "" && vendor != "nvidia" && strings.Contains(strings.ToLower(key), vendor):
			return "the annotation " + annotation, ""
		}
	}
	return "", ""
}

func (unreadableSharing) Owns(node *fit.Node, key string) bool {
	sign, _ := signOfSharing(node, key)
	return sign != ""
}

func (unreadableSharing) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	allocation := fit.NotCounted()
	if node.Resources[key].Allocatable > 0 {
		allocation = node.AtMost(key, pod)
	}
	allocation.Misleading = true
	return allocation
}

func (unreadableSharing) Explain(nodes []*fit.Node, key string, _ *fit.Pod) reason.Cause {
	sign, register := signOfSharing(nodes[0], key)
	return reason.SharingUnreadable{Nodes: fit.NamesOf(nodes), Key: key, Sign: sign, Register: register}
}
