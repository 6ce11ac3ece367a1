package kube

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Admission is the set of policies that lets workloads select a spec by name. A cluster has at most one.
type Admission struct {
	// Namespaces is nil for all.
	Namespaces []string
	// Warn admits, with a warning, what would be refused.
	Warn bool
}

// mutatingVersion is the most stable version that the cluster serves, or "".
func (c *Client) mutatingVersion(ctx context.Context) (string, error) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		reply, err := c.send(ctx, http.MethodGet, Resource{groupVersion: admissionGroup + "/" + version, role: "system:discovery"}, "", nil)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return "", err
		}
		var served metav1.APIResourceList
		if err := json.Unmarshal(reply, &served); err != nil {
			return "", c.describe(replyError{err}, "get", Resource{plural: "a list of resources"})
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == mutatingPolicy }) {
			return version, nil
		}
	}
	return "", nil
}

// CheckAdmissionSupport fails where the cluster serves no version of MutatingAdmissionPolicy.
func (c *Client) CheckAdmissionSupport(ctx context.Context) error {
	_, err := c.requireMutatingVersion(ctx)
	return err
}

func (c *Client) requireMutatingVersion(ctx context.Context) (string, error) {
	version, err := c.mutatingVersion(ctx)
	if err == nil && version == "" {
		return "", c.newError(nil, "serves no version of MutatingAdmissionPolicy. On Kubernetes 1.34 and 1.35, start "+
			"kube-apiserver with --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=%s/v1beta1=true. "+
			"Where you cannot, give pod_settings_json to whatever launches your jobs", admissionGroup)
	}
	return version, err
}

// ReadAdmission returns the installed admission, or nil where no part of one is there.
// It is intact if every part is as InstallAdmission would write it.
func (c *Client) ReadAdmission(ctx context.Context) (admission *Admission, intact bool, err error) {
	version, err := c.mutatingVersion(ctx)
	if err != nil {
		return nil, false, err
	}
	parts, err := Admission{}.objects(version)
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

func readBinding(admission *Admission, object admissionObject) *Admission {
	if admission == nil {
		admission = &Admission{}
	}
	var binding bindingSpec
	if json.Unmarshal(object.Spec, &binding) != nil || binding.PolicyName == "" {
		return admission
	}
	admission.Namespaces, admission.Warn = nil, slices.Contains(binding.ValidationActions, "Warn")
	if selected := binding.MatchResources.NamespaceSelector.MatchExpressions; len(selected) > 0 {
		admission.Namespaces = selected[0].Values
	}
	return admission
}

// foundIn overlooks the defaults that the API server adds.
func (o admissionObject) foundIn(stored admissionObject) bool {
	var wanted, found any
	return json.Unmarshal(o.Spec, &wanted) == nil && json.Unmarshal(stored.Spec, &found) == nil && equality.Semantic.DeepDerivative(wanted, found)
}

// InstallAdmission writes the policies, and returns when they are in force and prior no longer is.
// started is called before the first of them is written.
func (c *Client) InstallAdmission(ctx context.Context, admission Admission, prior *Admission, started func()) error {
	version, err := c.requireMutatingVersion(ctx)
	if err != nil {
		return err
	}
	objects, err := admission.objects(version)
	if err != nil {
		return err
	}
	return c.withProbe(ctx, admission, prior, func() error {
		started()
		for _, object := range objects {
			err := c.Modify(ctx, object.resource(), object.Metadata.Name, func(current []byte) ([]byte, error) {
				if current != nil {
					object.Metadata = metadataOf(current)
				}
				return encode(object), nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoveAdmission deletes the policies, those that refuse first. The CRD stays, since associations publish into it.
func (c *Client) RemoveAdmission(ctx context.Context, admission Admission) error {
	version, err := c.mutatingVersion(ctx)
	if err != nil {
		return err
	}
	objects, err := admission.objects(version)
	if err != nil {
		return err
	}
	for _, object := range slices.Backward(objects) {
		if err := c.Modify(ctx, object.resource(), object.Metadata.Name, remove); err != nil {
			return err
		}
	}
	return c.awaitRemoval(ctx, admission)
}
