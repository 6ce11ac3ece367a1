package rules

import (
	"fmt"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// unreadableSharing is for a node that shows a sharing scheduler, and lacks the list of cards to count with.
type unreadableSharing struct{}

// signOfSharing says what shows it, or is empty.
func signOfSharing(node *fit.Node, key string) string {
	if !spec.IsExtended(key) {
		return ""
	}
	if strings.HasPrefix(key, "volcano.sh/vgpu-") && node.Resources["volcano.sh/vgpu-number"].Exists() {
		return "Volcano's vGPU keys, and no annotation volcano.sh/node-vgpu-register"
	}
	isNVIDIA := strings.HasPrefix(key, fit.NVIDIACard)
	if isNVIDIA && (node.Resources["nvidia.com/gpumem"].Exists() || node.Resources["nvidia.com/gpucores"].Exists()) {
		return "HAMi's keys, and no annotation hami.io/node-nvidia-register"
	}
	for annotation := range node.Annotations {
		vendor, isRegister := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(annotation, "register", "")), "hami.io/node-")
		vendor = strings.Trim(vendor, "-")
		switch {
		case isNVIDIA && node.Resources[fit.NVIDIACard].Exists() && (vendor == "handshake" || vendor == "handshake-nvidia"):
			return "HAMi's handshake, and no annotation hami.io/node-nvidia-register"
		case isRegister && strings.Contains(annotation, "register") && vendor != "" && vendor != "nvidia" && strings.Contains(strings.ToLower(key), vendor):
			return "the annotation " + annotation + ", whose rules this release does not know"
		}
	}
	return ""
}

func (unreadableSharing) Owns(node *fit.Node, key string) bool { return signOfSharing(node, key) != "" }

func (unreadableSharing) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	allocation := fit.NotCounted()
	if node.Resources[key].Allocatable > 0 {
		allocation = node.AtMost(key, request)
	}
	allocation.Misleading = true
	return allocation
}

func (unreadableSharing) Explain(nodes []*fit.Node, key string, _ *fit.Request) string {
	return fmt.Sprintf("%s %s %s. The cards are shared, so %s could not be counted card by card.",
		wording.Few(fit.NamesOf(nodes)), wording.Agree(len(nodes), "has", "have"), signOfSharing(nodes[0], key), key)
}
