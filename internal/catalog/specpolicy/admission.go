// Package specpolicy installs the policies that give a workload the spec that its label names.
package specpolicy

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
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
	parts := slices.Concat(Settings{}.objects(version), retired(version))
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
	wanted := append(admission.objects(version), make([]admissionObject, len(retired(version)))...)
	return admission, version != "" && slices.EqualFunc(wanted, stored, admissionObject.sameAs), nil
}

func readBinding(admission *Settings, object admissionObject) *Settings {
	if admission == nil {
		admission = &Settings{}
	}
	binding := object.Spec
	if binding.PolicyName == "" {
		return admission
	}
	admission.Namespaces = nil
	admission.Warn = slices.Contains(binding.ValidationActions, "Warn")
	if match := binding.MatchResources; match != nil && match.NamespaceSelector != nil &&
		len(match.NamespaceSelector.MatchExpressions) > 0 {
		admission.Namespaces = match.NamespaceSelector.MatchExpressions[0].Values
	}
	return admission
}

// Install writes the policies, and returns when they are in force and prior no longer is.
// started is called before the first of them is written.
func Install(ctx context.Context, c *kube.Client, admission Settings, prior *Settings, started func()) error {
	version, err := requireMutatingVersion(ctx, c)
	if err != nil {
		return err
	}
	err = withProbe(ctx, c, admission, prior, func() error {
		started()
		for _, object := range admission.objects(version) {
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
	if err != nil {
		return err
	}
	return deleteAll(ctx, c, retired(version))
}

// Remove deletes the policies, those that refuse first. The CRD stays, since associations publish into it.
func Remove(ctx context.Context, c *kube.Client, admission Settings) error {
	version, err := mutatingVersion(ctx, c)
	if err != nil {
		return err
	}
	if err := deleteAll(ctx, c, slices.Concat(admission.objects(version), retired(version))); err != nil {
		return err
	}
	return awaitRemoval(ctx, c, admission)
}

func deleteAll(ctx context.Context, c *kube.Client, objects []admissionObject) error {
	for _, object := range slices.Backward(objects) {
		if err := c.Delete(ctx, object.resource(), object.Metadata.Name); err != nil {
			return err
		}
	}
	return nil
}
