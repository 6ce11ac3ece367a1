package tfplan

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// readObjects takes YAML or JSON. A message names the resource, and no line, since the text is nowhere in the user's files.
func (r *resource) readObjects(text []byte, namespace string) ([]*manifest.Object, error) {
	objects, err := manifest.Read(r.Address, bytes.NewReader(text))
	if err != nil {
		return nil, errors.New("its manifest is not one that Kubernetes would take")
	}
	for i, object := range objects {
		objects[i] = object.Placed(r.Address, namespace)
	}
	return objects, nil
}

// between is what a resource does that had some objects, and then has others. An object that stays as it is has no effect.
func (r *resource) between(before, after []*manifest.Object) (found effects) {
	earlier := map[reason.Ref]*manifest.Object{}
	for _, object := range before {
		earlier[object.Ref(metav1.NamespaceDefault)] = object
	}
	for _, object := range after {
		ref := object.Ref(metav1.NamespaceDefault)
		prior := earlier[ref]
		if r.Change.Actions.Replace() || prior == nil {
			found.applied = append(found.applied, object)
			continue
		}
		delete(earlier, ref)
		if !object.Equals(prior) || r.unknownAttributes() != nil && r.Type != "helm_release" {
			found.applied = append(found.applied, object.After(prior))
		}
	}
	stays := func(object *manifest.Object) bool { return earlier[object.Ref(metav1.NamespaceDefault)] == nil }
	found.deleted = slices.DeleteFunc(slices.Clone(before), stays)
	return found
}

// inertFields are those of an object that have no part in where its pods go, without case or underscores.
var inertFields = sets.New(
	"image", "imagepullpolicy", "imagepullsecrets", "env", "envfrom", "args", "command", "workingdir", "annotations", "lifecycle",
	"livenessprobe", "readinessprobe", "startupprobe", "readinessgate", "volumemount", "volumemounts", "configmap", "secret", "projected",
	"serviceaccountname", "hostname", "subdomain", "terminationmessagepolicy", "securitycontext", "dnsconfig", "parameters", "description",
	"id", "uid", "generation", "resourceversion", "status",
)

func (a attribute) isInert() bool {
	return slices.ContainsFunc(a, func(step string) bool { return inertFields.Has(strings.ToLower(strings.ReplaceAll(step, "_", ""))) })
}

// oneObject is for a resource whose state is one object. It is not applied while an attribute that bears on it is unknown.
func (r *resource) oneObject(before, after []byte, namespace string, unknown []string) (found effects, err error) {
	if !r.isChanged() {
		return found, nil
	}
	var was, is []*manifest.Object
	if before != nil && !r.has(tfjson.ActionForget) {
		if was, err = r.readObjects(before, namespace); err != nil {
			return found, err
		}
	}
	if after != nil {
		is, err = r.readObjects(after, namespace)
	}
	if unknown != nil && (len(is) == 0 || !is[0].IsPassedOver()) {
		found.addUnknown(unknown)
		return found, nil
	}
	return r.between(was, is), err
}
