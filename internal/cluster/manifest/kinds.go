package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// readers are the kinds for which no declaration can serve, by the name that the registry gives each.
var readers = map[string]func(*builder) error{
	"pod":                 readPod,
	"job":                 readJob,
	"cronJob":             readCronJob,
	"statefulSet":         readStatefulSet,
	"daemonSet":           readDaemonSet,
	"jobSet":              readJobSet,
	"leaderWorkerSet":     readLeaderWorkerSet,
	"trainJob":            readTrainJob,
	"rayJob":              readRayJob,
	"rayCluster":          readRayCluster,
	"inferenceService":    readInferenceService,
	"llmInferenceService": readLLMInferenceService,
	"sparkApplication":    readSparkApplication,
	"volcanoJob":          readVolcanoJob,
}

// misspeltKind is the kind that was meant by an object of a built-in group, or of that kind's own, which no server would take.
func (o *Object) misspeltKind() *kinds.Kind {
	group := kinds.GroupOf(o.APIVersion)
	if o.kind() != nil || !bytes.Contains(o.json, []byte(`"containers"`)) {
		return nil
	}
	for _, kind := range o.registry.All() {
		isBuiltIn := !strings.Contains(group, ".")
		if strings.EqualFold(o.Kind, kind.Name) && (isBuiltIn || group == kind.Group()) {
			return kind
		}
	}
	return nil
}

// kind is nil for one that is not in the registry.
func (o *Object) kind() *kinds.Kind { return o.registry.Find(o.APIVersion, o.Kind) }

// MayMakePods is false only for an object that is known to make none.
func (o *Object) MayMakePods() bool {
	return o.kind() != nil || inventory.FindKind(o.APIVersion, o.Kind) == nil && !o.IsPassedOver() && !o.isScaledObject()
}

// IsPassedOver reports whether the object is known to make no pods and to bear on none.
func (o *Object) IsPassedOver() bool {
	if o.kind() != nil || !kinds.IsPassedOver(o.APIVersion, o.Kind) {
		return false
	}
	return kinds.GroupOf(o.APIVersion) != admissionv1.GroupName || !o.admitsPods()
}

// admitsPods reports whether a webhook or a policy has a rule that may match the creation of a pod.
func (o *Object) admitsPods() bool {
	var object struct {
		Webhooks []struct {
			Rules []admissionv1.Rule `json:"rules"`
		} `json:"webhooks"`
		Spec struct {
			MatchConstraints struct {
				ResourceRules []admissionv1.Rule `json:"resourceRules"`
			} `json:"matchConstraints"`
		} `json:"spec"`
	}
	if o.decode(&object) != nil {
		return true
	}
	rules := object.Spec.MatchConstraints.ResourceRules
	for _, webhook := range object.Webhooks {
		rules = append(rules, webhook.Rules...)
	}
	return slices.ContainsFunc(rules, func(rule admissionv1.Rule) bool {
		return sets.New(rule.APIGroups...).HasAny("", "*") && sets.New(rule.Resources...).HasAny("pods", "*", "*/*")
	})
}

// Is takes Kind or Kind.group, in any case.
func (o *Object) Is(name string) bool {
	return strings.EqualFold(name, o.Kind) || strings.EqualFold(name, o.Kind+"."+kinds.GroupOf(o.APIVersion))
}

// checkVersion reports whether the object can be read as its kind.
func (b *builder) checkVersion(kind *kinds.Kind) bool {
	switch {
	case b.APIVersion == "" || slices.Contains(kind.Versions(), b.APIVersion):
		return true
	case kind.IsBuiltIn():
		b.refuse(b.notServed(kind.APIVersion))
		return true
	}
	b.job.CannotCheck(reason.UnknownVersion{Object: b.job.Object, APIVersion: b.APIVersion, Known: kind.Versions()})
	return false
}

// removedVersions are those that Kubernetes served for kinds which make no pods, and no longer does.
var removedVersions = []string{
	"autoscaling/v2beta1",
	"autoscaling/v2beta2",
	"node.k8s.io/v1beta1",
	"policy/v1beta1",
	"scheduling.k8s.io/v1beta1",
	"storage.k8s.io/v1beta1",
}

// FaultOfVersion is nil unless the object is of such a kind, in such a version.
func (o *Object) FaultOfVersion() reason.Cause {
	kind := inventory.FindKind(o.APIVersion, o.Kind)
	if kind == nil || !slices.Contains(removedVersions, o.APIVersion) {
		return nil
	}
	return reason.Invalid{Object: o.Ref(""), Fault: o.notServed(kind.GroupVersions[0])}
}

func (o *Object) notServed(served string) string {
	return fmt.Sprintf("Kubernetes serves no %s in %s; write apiVersion: %s", o.Kind, o.APIVersion, served)
}

func (b *builder) read(kind *kinds.Kind) error {
	if kind.Reader != "" {
		return readers[kind.Reader](b)
	}
	return readDeclared(b, kind)
}
