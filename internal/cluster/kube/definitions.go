package kube

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aiinfra/terraform-provider-aiinfra/deploy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// Group holds the provider's objects, labels and annotations.
const Group = "aiinfra.internal"

// APIVersion is that of every object that the provider defines.
const APIVersion = Group + "/v1"

// revisionAnnotation rises with each change to a CRD, so that an older provider leaves a newer CRD alone.
const revisionAnnotation = Group + "/revision"

// CatalogResource is one of the catalog's custom resources.
func CatalogResource(plural string) Resource {
	return Resource{GroupVersion: APIVersion, Plural: plural, Role: "aiinfra-catalog"}
}

var definitions = Resource{GroupVersion: "apiextensions.k8s.io/v1", Plural: "customresourcedefinitions", Role: "aiinfra-crd-installer"}

// define installs or upgrades the CRD of one of the provider's own resources, once per run.
func (c *Client) define(ctx context.Context, of Resource) error {
	if of.GroupVersion != APIVersion {
		return nil
	}
	_, err := c.definitions.Get(ctx, of.Plural, func(ctx context.Context) (struct{}, error) {
		// Credentials that may not touch CRDs are fine where someone else has installed them.
		if err := c.installDefinition(ctx, of); !apierrors.IsForbidden(err) {
			return struct{}{}, err
		}
		return struct{}{}, nil
	})
	return err
}

// Define installs the CRDs that are missing, and upgrades older ones.
func (c *Client) Define(ctx context.Context, resources ...Resource) error {
	for _, resource := range resources {
		if err := c.define(ctx, resource); err != nil {
			return err
		}
	}
	return nil
}

// DueDefinitions names the CRDs that Define would write. Credentials that cannot read one cannot write it either.
func (c *Client) DueDefinitions(ctx context.Context, resources ...Resource) (names []string) {
	for _, of := range resources {
		isDue, _ := c.dueDefinitions.Get(ctx, of.Plural, func(ctx context.Context) (bool, error) {
			shipped, err := shippedDefinition(of)
			current, unread := c.Get(ctx, definitions, of.Plural+"."+Group)
			return err == nil && unread == nil && (current == nil || revisionOf(current) < revisionOf(shipped)), nil
		})
		if isDue {
			names = append(names, of.Plural+"."+Group)
		}
	}
	return names
}

func shippedDefinition(of Resource) ([]byte, error) {
	manifest, err := deploy.Definitions.ReadFile("crds/" + of.Plural + ".yaml")
	if err != nil {
		return nil, err
	}
	documents, err := textfile.YAMLDocuments(manifest, MaxPageSize)
	if err != nil {
		return nil, err
	}
	return documents[0], nil
}

func (c *Client) installDefinition(ctx context.Context, of Resource) error {
	shipped, err := shippedDefinition(of)
	if err != nil {
		return err
	}
	name := of.Plural + "." + Group

	err = c.Modify(ctx, definitions, name, func(current []byte) ([]byte, error) {
		switch {
		case current == nil:
			return shipped, nil
		case revisionOf(current) >= revisionOf(shipped):
			return current, nil
		}
		return jsonpatch.MergePatch(current, shipped)
	})
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*c.connection.Timeout, true, func(ctx context.Context) (bool, error) {
		current, err := c.Get(ctx, definitions, name)
		return isEstablished(current), err
	})
	if err != nil && !c.IsDown() && wait.Interrupted(err) {
		return c.Errorf(err, "has not established the CRD %s. See `kubectl describe crd %[1]s`", name)
	}
	return err
}

func revisionOf(definition []byte) int {
	revision, _ := strconv.Atoi(MetadataOf(definition).Annotations[revisionAnnotation])
	return revision
}

func isEstablished(definition []byte) bool {
	var decoded struct {
		Status struct{ Conditions []metav1.Condition }
	}
	return json.Unmarshal(definition, &decoded) == nil && meta.IsStatusConditionTrue(decoded.Status.Conditions, "Established")
}

func (c *Client) missingDefinition(cause error, of Resource) error {
	return c.Errorf(cause, "has no CRD for %s, and the credentials may not install it. "+
		"Have an administrator run `kubectl apply -f deploy/crds`, or grant the %s role", of.Plural, definitions.Role)
}
