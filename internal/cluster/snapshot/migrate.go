package snapshot

import (
	"cmp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

// migrate brings what an earlier release saved up to date. Nothing else knows what those kept.
func migrate(saved *header, objects *inventory.Inventory) {
	var lacks []inventory.Detail
	// Release 0.1.0 did not list its kinds.
	if saved.Kinds == nil {
		saved.Kinds = []string{inventory.NodeKind.ID(), inventory.PodKind.ID(), inventory.DeviceClassKind.ID()}
		lacks = append(lacks, inventory.PodSpecLabels)
	}
	if saved.Revision < 3 {
		objects.Lacks = append(objects.Lacks, inventory.ClaimRequests)
		lacks = append(lacks, inventory.PodExclusions)
	}
	if saved.Revision < 4 {
		objects.Lacks = append(objects.Lacks, inventory.VolumeDetails)
		lacks = append(lacks, inventory.PodTemplates)
		completeOwners(objects)
	}
	// A file with no pods lacks nothing of them.
	if objects.Pods.Len() > 0 {
		objects.Lacks = append(objects.Lacks, lacks...)
	}
}

// completeOwners gives each pod's owner its group. Release 0.1.0 did not save the owner's name either.
func completeOwners(objects *inventory.Inventory) {
	for pod := range objects.Pods.All() {
		switch owner := pod.Reference(); {
		case owner == nil:
		case owner.Kind == kinds.Job && pod.Labels.Has("volcano.sh/job-name"):
			pod.SetReference(inventory.OwnerReference{APIVersion: "batch.volcano.sh/v1alpha1", Kind: owner.Kind, Name: owner.Name})
		case owner.Kind == kinds.DaemonSet && owner.Name == "":
			name := pod.Name[:max(strings.LastIndex(pod.Name, "-"), 0)]
			pod.SetReference(inventory.OwnerReference{Kind: owner.Kind, Name: cmp.Or(name, pod.Name)})
		}
	}
}
