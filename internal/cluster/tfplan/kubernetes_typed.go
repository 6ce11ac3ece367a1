package tfplan

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
)

// typedKind is what one of hashicorp/kubernetes' own resources stands for.
type typedKind struct {
	apiVersion, kind string
	goType           reflect.Type
}

func typed[Object any](apiVersion string) typedKind {
	return typedKind{apiVersion, reflect.TypeFor[Object]().Name(), reflect.TypeFor[Object]()}
}

var typedKinds = map[string]typedKind{
	"kubernetes_deployment":                       typed[appsv1.Deployment]("apps/v1"),
	"kubernetes_stateful_set":                     typed[appsv1.StatefulSet]("apps/v1"),
	"kubernetes_daemon_set":                       typed[appsv1.DaemonSet]("apps/v1"),
	"kubernetes_daemonset":                        typed[appsv1.DaemonSet]("apps/v1"),
	"kubernetes_job":                              typed[batchv1.Job]("batch/v1"),
	"kubernetes_cron_job":                         typed[batchv1.CronJob]("batch/v1"),
	"kubernetes_pod":                              typed[corev1.Pod]("v1"),
	"kubernetes_namespace":                        typed[corev1.Namespace]("v1"),
	"kubernetes_service_account":                  typed[corev1.ServiceAccount]("v1"),
	"kubernetes_resource_quota":                   typed[corev1.ResourceQuota]("v1"),
	"kubernetes_limit_range":                      typed[corev1.LimitRange]("v1"),
	"kubernetes_persistent_volume_claim":          typed[corev1.PersistentVolumeClaim]("v1"),
	"kubernetes_persistent_volume":                typed[corev1.PersistentVolume]("v1"),
	"kubernetes_storage_class":                    typed[storagev1.StorageClass]("storage.k8s.io/v1"),
	"kubernetes_csi_driver":                       typed[storagev1.CSIDriver]("storage.k8s.io/v1"),
	"kubernetes_priority_class":                   typed[schedulingv1.PriorityClass]("scheduling.k8s.io/v1"),
	"kubernetes_runtime_class":                    typed[nodev1.RuntimeClass]("node.k8s.io/v1"),
	"kubernetes_pod_disruption_budget":            typed[policyv1.PodDisruptionBudget]("policy/v1"),
	"kubernetes_horizontal_pod_autoscaler":        typed[autoscalingv1.HorizontalPodAutoscaler]("autoscaling/v1"),
	"kubernetes_mutating_webhook_configuration":   typed[admissionv1.MutatingWebhookConfiguration]("admissionregistration.k8s.io/v1"),
	"kubernetes_validating_webhook_configuration": typed[admissionv1.ValidatingWebhookConfiguration]("admissionregistration.k8s.io/v1"),
}

var versionSuffix = regexp.MustCompile(`_v\d(beta\d)?$`)

func withoutVersion(resourceType string) string {
	return versionSuffix.ReplaceAllString(resourceType, "")
}

func readTypedObject(r *resource) (effects, error) {
	kind := typedKinds[withoutVersion(r.Type)]
	var unknown []string
	for _, path := range r.unknownAttributes() {
		// A dynamic block hides whether an attribute is set. Only of resources would a default be a wrong guess.
		_, isHidden := r.expressionAt(path)
		isDefault := r.leavesOut(path) && (!isHidden || !slices.Contains(path, "resources"))
		if !path.isInert() && !isDefault {
			unknown = append(unknown, path.String())
		}
	}
	return r.oneObject(kind.manifestOf(r.Change.Before), kind.manifestOf(r.Change.After), "", unknown)
}

// manifestOf is nil where there is no state.
func (k typedKind) manifestOf(state any) []byte {
	object, isThere := asKubernetes(state, k.goType).(map[string]any)
	if !isThere {
		return nil
	}
	object["apiVersion"], object["kind"] = k.apiVersion, k.kind
	delete(object, "status")
	text, _ := json.Marshal(object)
	return text
}

var marshaler = reflect.TypeFor[json.Marshaler]()

// asKubernetes spells a value of the provider's as the Kubernetes type that it stands for. It is nil for one that is not set.
// The provider has a block as a list of one, some numbers as strings, and a zero for what is left out.
func asKubernetes(value any, t reflect.Type) any {
	isPointer := t.Kind() == reflect.Pointer
	if isPointer {
		t = t.Elem()
	}
	switch value := value.(type) {
	case []any:
		if t.Kind() != reflect.Slice {
			return asKubernetes(block[any](value).get(), t)
		}
		var items []any
		for _, item := range value {
			items = append(items, asKubernetes(item, t.Elem()))
		}
		return orNil(items, len(items) > 0)
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return asStruct(value, t)
		}
		return orNil(value, len(value) > 0 && t.Kind() == reflect.Map)
	case string:
		_, err := strconv.ParseInt(value, 10, 64)
		if err == nil && t.Kind() != reflect.String && t != reflect.TypeFor[apiresource.Quantity]() {
			return json.Number(value)
		}
		return orNil(value, value != "" && (t.Kind() == reflect.String || t.Implements(marshaler)))
	case json.Number:
		return orNil(value, value != "0")
	case bool:
		return orNil(value, value || isPointer)
	}
	return nil
}

func orNil(value any, isSet bool) any {
	if isSet {
		return value
	}
	return nil
}

// otherNames has the attributes whose name does not follow from their field's.
var otherNames = map[string]string{"updateStrategy": "strategy", "provisioner": "storage_provisioner", "hostIP": "host_ip"}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func asStruct(attributes map[string]any, t reflect.Type) map[string]any {
	object := map[string]any{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		snake := strings.ToLower(wordStart.ReplaceAllString(cmp.Or(name, field.Name), "${1}_$2"))
		value := attributes[snake]
		for _, other := range []string{strings.TrimSuffix(snake, "s"), otherNames[name]} {
			if value == nil {
				value = attributes[other]
			}
		}
		if field.Anonymous && name == "" {
			// The provider has some of these inline too, and others as a block.
			inner, isBlock := asKubernetes(value, field.Type).(map[string]any)
			if !isBlock {
				inner = asStruct(attributes, field.Type)
			}
			maps.Copy(object, inner)
		} else if converted := asKubernetes(value, field.Type); converted != nil {
			object[name] = converted
		}
	}
	return object
}
