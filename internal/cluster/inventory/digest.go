package inventory

import (
	"fmt"
	"hash"
	"hash/crc32"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

// Digest shows whether applying an object would change its pods, and holds nothing of their text.
// Each part has 32 bits, as the label pod-template-hash does, so it gives away no more than that.
type Digest struct {
	// Pods is of the pod specs. Where it differs, the pods do.
	Pods uint32 `json:"pods"`
	// Spec is of all that makes the pods but their number. Where it is equal, they are.
	// An operator's own defaults can make it differ for the same pods.
	Spec uint32 `json:"spec"`
	// Immutable is of the fields that cannot be edited. It is 0 where the object states none.
	Immutable uint32 `json:"immutable,omitzero"`
}

// DigestOf is the same for a manifest as for what the server has made of it. It is zero for an object with no spec.
func DigestOf(kind *kinds.Kind, object []byte) Digest {
	var whole struct {
		Metadata ControllerMeta            `json:"metadata"`
		Spec     map[string]jsontext.Value `json:"spec"`
	}
	if Unmarshal(object, &whole) != nil || whole.Spec == nil {
		return Digest{}
	}
	d := digester{pods: fnv.New32a(), rest: fnv.New32a(), queue: whole.Metadata.Labels.KueueQueue, ends: kind.Ends}
	_, _ = fmt.Fprint(d.rest, whole.Metadata.Labels)
	for _, key := range slices.Sorted(maps.Keys(whole.Spec)) {
		// The server gives the other fields of its own kinds defaults, and none of them changes a pod.
		isTemplate := key == "template" || key == "jobTemplate"
		if key != "replicas" && key != "suspend" && (isTemplate || !kind.IsBuiltIn()) {
			d.add(key, whole.Spec[key])
		}
	}
	_, _ = fmt.Fprint(d.rest, d.pods.Sum32())
	digest := Digest{Pods: d.pods.Sum32(), Spec: d.rest.Sum32()}
	if kind.Group() == appsv1.GroupName {
		digest.Immutable = digestOfImmutable(object)
	}
	// Only an Indexed Job's completions can be edited.
	if kind.Title == kinds.Job && string(whole.Spec["completionMode"]) != `"Indexed"` {
		digest.Immutable = crc32.ChecksumIEEE(whole.Spec["completions"])
	}
	return digest
}

// digestOfImmutable leaves out what the server gives a claim's template.
func digestOfImmutable(object []byte) uint32 {
	var whole struct {
		Spec struct {
			Selector *metav1.LabelSelector `json:"selector"`
			Service  string                `json:"serviceName"`
			Policy   string                `json:"podManagementPolicy"`
			Claims   []VolumeClaim         `json:"volumeClaimTemplates"`
		} `json:"spec"`
	}
	if Unmarshal(object, &whole) != nil || whole.Spec.Selector == nil {
		return 0
	}
	sum := fnv.New32a()
	_, _ = fmt.Fprint(sum, metav1.FormatLabelSelector(whole.Spec.Selector), whole.Spec.Service, whole.Spec.Policy == "Parallel")
	for _, claim := range whole.Spec.Claims {
		size := claim.Spec.Resources.Requests.Storage().Value()
		_, _ = fmt.Fprint(sum, claim.Name, claim.Spec.AccessModes, ptr.Deref(claim.Spec.StorageClassName, ""), size)
	}
	return sum.Sum32()
}

type digester struct {
	pods, rest hash.Hash32
	queue      string
	ends       bool
}

func (d digester) add(key string, value jsontext.Value) {
	var fields map[string]jsontext.Value
	var items []jsontext.Value
	switch value.Kind() {
	case '{':
		_ = Unmarshal(value, &fields) // It is an object.
		if d.addTemplate(value, fields) {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			d.add(key+"."+name, fields[name])
		}
	case '[':
		_ = Unmarshal(value, &items)
		for i, item := range items {
			d.add(fmt.Sprint(key, ".", i), item)
		}
	case 'n':
	default:
		_ = value.Canonicalize()
		_, _ = fmt.Fprint(d.rest, key, "=", string(value), ";")
	}
}

// addTemplate reports whether the object is a pod template.
func (d digester) addTemplate(value jsontext.Value, fields map[string]jsontext.Value) bool {
	var shape struct {
		Containers jsontext.Value `json:"containers"`
	}
	var template corev1.PodTemplateSpec
	if Unmarshal(fields["spec"], &shape) != nil || shape.Containers == nil || Unmarshal(value, &template) != nil {
		return false
	}
	dropWhatTheClusterAdds(&template, d.queue, d.ends)
	encoded, _ := template.Marshal()
	_, _ = d.pods.Write(encoded)
	return true
}

// HasPods is false for an object with no pod template, whose controller builds its pods from other fields.
func (d Digest) HasPods() bool { return d.Pods != fnv.New32a().Sum32() }
