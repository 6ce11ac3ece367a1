package tfplan

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

type objectName struct{ Name, Namespace string }

func readNodeTaint(r *resource) (found effects, err error) {
	type state struct {
		Metadata block[objectName] `json:"metadata"`
		Taints   cloudTaints       `json:"taint"`
		IsForced bool              `json:"force"`
	}
	before, after, err := states[state](r)
	if err != nil || !r.isChanged() {
		return found, err
	}
	if found.addUnknown(r.unknownAmong(nil, []string{"metadata.name", "taint"}, nil)); found.unchecked != nil {
		return found, nil
	}
	if before != nil {
		found.patches = append(found.patches, nodePatch{before.Metadata.get().Name, inventory.NodePatch{DropTaints: before.Taints.typed()}})
	}
	if after != nil {
		// The taints are one list to the server, so force takes it from its other owners.
		patch := inventory.NodePatch{Taints: after.Taints.typed(), DropsAllTaints: after.IsForced}
		found.patches = append(found.patches, nodePatch{after.Metadata.get().Name, patch})
	}
	return found, nil
}

func readLabels(r *resource) (found effects, err error) {
	type state struct {
		APIVersion string            `json:"api_version"`
		Kind       string            `json:"kind"`
		Metadata   block[objectName] `json:"metadata"`
		Labels     map[string]string `json:"labels"`
	}
	before, after, err := states[state](r)
	if err != nil || !r.isChanged() {
		return found, err
	}
	switch object := cmp.Or(after, before, &state{}); {
	case kinds.IsPassedOver(object.APIVersion, object.Kind):
		return found, nil
	case object.Kind != inventory.NodeKind.Name && object.Kind != inventory.NamespaceKind.Name:
		return found, errors.New("it labels an object that is neither a node nor a namespace, and queues go by such labels")
	}
	if found.addUnknown(r.unknownAmong(nil, []string{"metadata.name", "labels"}, nil)); found.unchecked != nil {
		return found, nil
	}
	if before != nil {
		dropped := inventory.NodePatch{DropLabels: slices.Collect(maps.Keys(before.Labels))}
		found.patches = append(found.patches, nodePatch{before.Metadata.get().Name, dropped})
	}
	if after != nil {
		found.patches = append(found.patches, nodePatch{after.Metadata.get().Name, inventory.NodePatch{Labels: after.Labels}})
	}
	if cmp.Or(after, before).Kind == inventory.NamespaceKind.Name {
		found.namespacePatches, found.patches = found.patches, nil
	}
	return found, nil
}
