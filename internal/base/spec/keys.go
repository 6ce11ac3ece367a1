package spec

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

// The resource keys that Kubernetes itself defines.
const (
	CPU              = string(corev1.ResourceCPU)
	Memory           = string(corev1.ResourceMemory)
	EphemeralStorage = string(corev1.ResourceEphemeralStorage)
	Pods             = string(corev1.ResourcePods)
)

// IsBytes reports whether amounts of key are in bytes.
func IsBytes(key string) bool { return key == Memory || key == EphemeralStorage || isHugePages(key) }

// IsExtended reports whether key comes from a device plugin or an operator, not from the kubelet.
func IsExtended(key string) bool { return strings.Contains(key, "/") }

// CanOvercommit reports whether a container's limit for key may differ from its request.
func CanOvercommit(key string) bool { return !IsExtended(key) && !isHugePages(key) }

func isHugePages(key string) bool {
	return strings.HasPrefix(key, corev1.ResourceHugePagesPrefix) && !IsExtended(key)
}

func hugePageSize(key string) (int64, error) {
	size, err := ParseReported(strings.TrimPrefix(key, corev1.ResourceHugePagesPrefix))
	if err != nil || size.IsZero() {
		return 0, fmt.Errorf("%q names no page size; write it like \"hugepages-2Mi\"", key)
	}
	return AmountOf(key, size), nil
}

// CheckResourceKey accepts the keys that a container may request.
func CheckResourceKey(key string) error {
	switch {
	case key == CPU || key == Memory || key == EphemeralStorage:
		return nil
	case isHugePages(key):
		_, err := hugePageSize(key)
		return err
	}
	return checkExtendedKey(key)
}

func checkExtendedKey(key string) error {
	const like = `write it as the nodes report it, like "nvidia.com/gpu"`
	switch {
	case key == CPU || key == Memory || key == EphemeralStorage:
		return fmt.Errorf("%q is built in; set the spec's %s argument", key, strings.ReplaceAll(key, "-", "_"))
	case key == "":
		return fmt.Errorf("it is missing; %s", like)
	case !IsExtended(key):
		return fmt.Errorf("%q has no vendor prefix; %s", key, like)
	case strings.HasPrefix(key, corev1.DefaultResourceRequestsPrefix):
		return fmt.Errorf("%q is a quota's name; write %q", key, strings.TrimPrefix(key, corev1.DefaultResourceRequestsPrefix))
	case len(content.IsLabelKey(corev1.DefaultResourceRequestsPrefix+key)) > 0 || len(content.IsLabelKey(key)) > 0:
		return fmt.Errorf("%q is not a resource key, which is a lower-case domain, a slash and a name; %s", key, like)
	}
	return nil
}

func checkLabelKey(key string) error {
	if len(content.IsLabelKey(key)) > 0 {
		return fmt.Errorf("%q is not a label key, which is an optional domain and slash, then at most 63 letters, "+
			`digits, "-", "_" or "."; write it like "nvidia.com/gpu.product"`, key)
	}
	return nil
}

func checkLabelValue(value string) error {
	if len(content.IsLabelValue(value)) > 0 {
		return fmt.Errorf(`%q is not a label value, which is at most 63 letters, digits, "-", "_" or "."; `+
			"copy it from `kubectl get nodes --show-labels`", value)
	}
	return nil
}

// CheckName accepts the name of a metric or a spec. It names an object and a file, and is a label's value.
func CheckName(name string) error {
	if len(content.IsDNS1123Subdomain(name)) == 0 && len(name) <= maxNameLength {
		return nil
	}
	problem := fmt.Sprintf(`%q is not a valid name, which is at most %d lower-case letters, digits, "-" or ".", `+
		"and starts and ends with a letter or digit", name, maxNameLength)
	if fixed := Slug(name); fixed != "" {
		problem += fmt.Sprintf("; try %q", fixed)
	}
	return errors.New(problem)
}

var clusterNamePattern = regexp.MustCompile(`^[^\s\pC](?:\PC{0,251}[^\s\pC])?$`)

// CheckClusterName is lenient, since people name clusters after contexts such as an EKS ARN.
func CheckClusterName(name string) error {
	if !clusterNamePattern.MatchString(name) {
		return fmt.Errorf("%q is not a cluster name; use 1 to 253 printable characters, with no space at either end", name)
	}
	return nil
}

// CheckNamespace accepts the name of a Kubernetes namespace.
func CheckNamespace(name string) error {
	if len(content.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf(`%q is not a namespace, whose name is at most 63 lower-case letters, digits or "-"`, name)
	}
	return nil
}

// checkObjectName accepts the name of a class, a queue or a scheduler, or none.
func checkObjectName(name string) error {
	if name != "" && len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf(`%q is not a Kubernetes name, which has only lower-case letters, digits, "-" and "."; copy it from kubectl`, name)
	}
	return nil
}

// CheckLabels accepts a node's labels.
func CheckLabels(labels map[string]string) (err error) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		err = errors.Join(err, checkLabelKey(key), checkLabelValue(labels[key]))
	}
	return err
}
