package tfplan

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

type helmRelease struct {
	Namespace        string `json:"namespace"`
	CreatesNamespace bool   `json:"create_namespace"`
	// Manifest is JSON, with an object under each key.
	Manifest string `json:"manifest"`
}

var errNoManifest = errors.New("the plan shows its values and not its objects; set experiments = { manifest = true } in the helm provider")

func readHelmRelease(r *resource) (found effects, err error) {
	before, after, err := states[helmRelease](r)
	if err != nil || !r.isChanged() {
		return found, err
	}
	hadManifest := before != nil && before.Manifest != ""
	if unknown := r.unknownAmong(nil, []string{"manifest"}, nil); unknown != nil && after.Manifest == "" && hadManifest {
		found.addUnknown(unknown)
		return found, nil
	}
	is, err := r.objectsOf(after)
	if err != nil {
		return found, err
	}
	was, err := r.objectsOf(before)
	if err != nil && after == nil {
		return found, err
	}
	found = r.between(was, is)
	found.deleted = slices.DeleteFunc(found.deleted, isKept)
	found.withholdRedacted()
	if err != nil {
		const unknownDeletions = "Its state has no manifest yet, so the objects that it deletes are not known."
		found.unchecked = append(found.unchecked, reason.Remark{Finding: unknownDeletions})
	}
	if before == nil && after.CreatesNamespace {
		kind := metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}
		namespace, _ := json.Marshal(corev1.Namespace{TypeMeta: kind, ObjectMeta: metav1.ObjectMeta{Name: after.Namespace}})
		created, _ := r.readObjects(namespace, "")
		found.applied = append(found.applied, created...)
	}
	return found, nil
}

// isKept is for an object that Helm leaves in the cluster when the release no longer has it.
func isKept(object *manifest.Object) bool {
	return object.Applied("").Annotations["helm.sh/resource-policy"] == "keep"
}

func (r *resource) objectsOf(release *helmRelease) (all []*manifest.Object, err error) {
	if release == nil {
		return nil, nil
	}
	var byKey map[string]json.RawMessage
	if json.Unmarshal([]byte(release.Manifest), &byKey) != nil {
		return nil, errNoManifest
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		objects, err := r.readObjects(byKey[key], release.Namespace)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}
