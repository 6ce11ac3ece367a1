// Package admission installs the policies that give a workload the spec that its label names.
package admission

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
)

// Settings is the set of policies that lets workloads select a spec by name. A cluster has at most one.
type Settings struct {
	// Namespaces is nil for all.
	Namespaces []string
	// Warn admits, with a warning, what would be refused.
	Warn bool
}

// mutatingVersion is the most stable version that the cluster serves, or "".
func mutatingVersion(ctx context.Context, c *kube.Client) (string, error) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		reply, err := c.Get(ctx, kube.Resource{GroupVersion: admissionGroup + "/" + version, Role: "system:discovery"}, "")
		if err != nil {
			return "", err
		} else if reply == nil {
			continue
		}
		var served metav1.APIResourceList
		if err := json.Unmarshal(reply, &served); err != nil {
			return "", c.Errorf(err, "sent a list of resources that cannot be used: %v", err)
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == mutatingPolicy }) {
			return version, nil
		}
	}
	return "", nil
}

// CheckSupport fails where the cluster serves no version of MutatingAdmissionPolicy.
func CheckSupport(ctx context.Context, c *kube.Client) error {
	_, err := requireMutatingVersion(ctx, c)
	return err
}

func requireMutatingVersion(ctx context.Context, c *kube.Client) (string, error) {
	version, err := mutatingVersion(ctx, c)
	if err == nil && version == "" {
		return "", c.Errorf(nil, "serves no version of MutatingAdmissionPolicy. On Kubernetes 1.34 and 1.35, start "+
			"kube-apiserver with --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=%s/v1beta1=true. "+
			"Where you cannot, give pod_settings_json to whatever launches your jobs", admissionGroup)
	}
	return version, err
}

// Read returns the installed admission, or nil where no part of one is there.
// It is intact if every part is as Install would write it.
func Read(ctx context.Context, c *kube.Client) (admission *Settings, intact bool, err error) {
	version, err := mutatingVersion(ctx, c)
	if err != nil {
		return nil, false, err
	}
	parts, err := Settings{}.objects(version)
	if err != nil {
		return nil, false, err
	}
	stored := make([]admissionObject, len(parts))
	for i, part := range parts {
		object, err := c.Get(ctx, part.resource(), part.Metadata.Name)
		if err != nil {
			return nil, false, err
		}
		if json.Unmarshal(object, &stored[i]) == nil {
			admission = readBinding(admission, stored[i])
		}
	}
	if admission == nil {
		return nil, false, nil
	}
	wanted, err := admission.objects(version)
	return admission, version != "" && slices.EqualFunc(wanted, stored, admissionObject.foundIn), err
}

func readBinding(admission *Settings, object admissionObject) *Settings {
	if admission == nil {
		admission = &Settings{}
	}
	var binding bindingSpec
	if json.Unmarshal(object.Spec, &binding) != nil || binding.PolicyName == "" {
		return admission
	}
	admission.Namespaces, admission.Warn = nil, slices.Contains(binding.ValidationActions, "Warn")
	if match := binding.MatchResources; match != nil && match.NamespaceSelector != nil && len(match.NamespaceSelector.MatchExpressions) > 0 {
		admission.Namespaces = match.NamespaceSelector.MatchExpressions[0].Values
	}
	return admission
}

// foundIn overlooks the defaults that the API server adds, and nothing else.
func (o admissionObject) foundIn(stored admissionObject) bool {
	withoutDefaults := func(spec []byte) string {
		var decoded any
		_ = json.Unmarshal(spec, &decoded)
		return serverDefaults.ReplaceAllString(string(kube.Encode(decoded)), "")
	}
	return withoutDefaults(o.Spec) == withoutDefaults(stored.Spec)
}

var serverDefaults = regexp.MustCompile(`"matchPolicy":"Equivalent"|"(namespace|object)Selector":\{\}|"scope":"\*"|,`)

// Install writes the policies, and returns when they are in force and prior no longer is.
// started is called before the first of them is written.
func Install(ctx context.Context, c *kube.Client, admission Settings, prior *Settings, started func()) error {
	version, err := requireMutatingVersion(ctx, c)
	if err != nil {
		return err
	}
	objects, err := admission.objects(version)
	if err != nil {
		return err
	}
	return withProbe(ctx, c, admission, prior, func() error {
		started()
		for _, object := range objects {
			err := c.Modify(ctx, object.resource(), object.Metadata.Name, func(current []byte) ([]byte, error) {
				if current != nil {
					object.Metadata = kube.MetadataOf(current)
				}
				return kube.Encode(object), nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Remove deletes the policies, those that refuse first. The CRD stays, since associations publish into it.
func Remove(ctx context.Context, c *kube.Client, admission Settings) error {
	version, err := mutatingVersion(ctx, c)
	if err != nil {
		return err
	}
	objects, err := admission.objects(version)
	if err != nil {
		return err
	}
	for _, object := range slices.Backward(objects) {
		if err := c.Delete(ctx, object.resource(), object.Metadata.Name); err != nil {
			return err
		}
	}
	return awaitRemoval(ctx, c, admission)
}
