package manifest

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// fixedFields say how many pods there are, or where they go. Our types have each of them wherever a kind takes it.
var fixedFields = []string{
	"nodeSelector", "tolerations", "affinity", "containers", "initContainers", "topologySpreadConstraints", "resources", "volumes",
	"nodeName", "schedulerName", "priorityClassName", "runtimeClassName",
	"replicas", "parallelism", "completions", "size", "numOfHosts", "numNodes", "resourcesPerNode",
	"replicatedJobs", "leaderTemplate", "workerTemplate", "headGroupSpec", "workerGroupSpecs", "tasks", "Master", "Worker", "Launcher",
}

// placementFields are those whose loss would change where a pod goes.
var placementFields = slices.Concat(fixedFields, []string{
	"metadata", "spec", "labels", "annotations", "limits", "requests", "claims", "resourceClaims",
	"hostNetwork", "ports", "hostPort", "restartPolicy",
	"nodeAffinity", "podAffinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms",
	"matchExpressions", "matchLabels", "labelSelector", "topologyKey", "operator", "values", "effect", "maxSkew", "whenUnsatisfiable",
	"persistentVolumeClaim", "claimName",
	"hard", "scopes", "scopeSelector", "max", "min", "default", "defaultRequest", "minAvailable", "maxUnavailable", "selector", "taints",
})

var fieldsByType lazy.Memo[reflect.Type, map[string]reflect.Type]

// fieldsOf has a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	return fieldsByType.Get(t, func() map[string]reflect.Type {
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && len(field.Index) == 1 {
				fields[name] = field.Type
			} else if field.Anonymous && len(field.Index) == 1 {
				maps.Copy(fields, fieldsOf(field.Type))
			}
		}
		return fields
	})
}

// unknownFields names each field of the next value that t lacks, and that was probably meant to bear on placement.
func unknownFields(decoder *jsontext.Decoder, t reflect.Type) (found []reason.UnknownField) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := decoder.PeekKind()
	if t == nil || (kind != '{' || t.Kind() != reflect.Struct && t.Kind() != reflect.Map) && (kind != '[' || t.Kind() != reflect.Slice) {
		_ = decoder.SkipValue()
		return nil
	}
	_, _ = decoder.ReadToken() // The object has been decoded once already.
	for next := decoder.PeekKind(); next != '}' && next != ']' && next != 0; next = decoder.PeekKind() {
		var inner reflect.Type
		if kind == '{' {
			name, _ := decoder.ReadToken()
			if t.Kind() == reflect.Struct {
				inner = fieldsOf(t)[name.String()]
				if meant := meantBy(name.String(), t); meant != "" {
					found = append(found, reason.UnknownField{Path: string(decoder.StackPointer()), Meant: meant})
				}
			}
		}
		if t.Kind() != reflect.Struct {
			inner = t.Elem()
		}
		found = append(found, unknownFields(decoder, inner)...)
	}
	_, _ = decoder.ReadToken()
	return found
}

// meantBy is empty for a field that t has, or that has no bearing. Kubernetes' types have all their fields, and ours only some.
func meantBy(name string, t reflect.Type) string {
	fields := fieldsOf(t)
	if fields[name] != nil || len(fields) == 0 {
		return ""
	}
	if name == "replicas" && fields["parallelism"] != nil {
		return "parallelism"
	}
	isWhole := strings.HasPrefix(t.PkgPath(), "k8s.io/")
	known := slices.Collect(maps.Keys(fields))
	if meant, isNear := spec.Misspelt(name, known); isNear && isWhole && slices.Contains(placementFields, meant) {
		return meant
	}
	if meant, isNear := spec.Mistyped(name, known); isNear && !isWhole {
		return meant
	}
	if isWhole && slices.Contains(placementFields, name) || slices.Contains(fixedFields, name) {
		return anotherParent
	}
	if t == reflect.TypeFor[corev1.ResourceRequirements]() {
		return "to indent it under limits"
	}
	return ""
}

// unknownFields takes the type of the whole object.
func (o *Object) unknownFields(whole reflect.Type) []reason.Cause {
	return o.placed("", unknownFields(inventory.NewDecoder(bytes.NewBuffer(o.json)), whole))
}

// placed names fields whose paths start at a pointer, by their place in the file.
func (o *Object) placed(at string, fields []reason.UnknownField) (causes []reason.Cause) {
	for _, field := range fields {
		line := o.origin(at + field.Path).Line
		field.Path = textfile.FieldName(at + field.Path)
		if line > 0 {
			field.Path += fmt.Sprintf(", at line %d,", line)
		}
		causes = append(causes, field)
	}
	return causes
}

const anotherParent = "to put it under another parent"
