package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/aiinfra/terraform-provider-aiinfra/deploy"
)

// Group holds the provider's objects, labels and annotations.
const Group = "aiinfra.internal"

// APIVersion is that of every object that the provider defines.
const APIVersion = Group + "/v1"

// revisionAnnotation rises with each change to a CRD, so that an older provider leaves a newer CRD alone.
const revisionAnnotation = Group + "/revision"

// CatalogResource is one of the catalog's custom resources.
func CatalogResource(plural string) Resource {
	return Resource{groupVersion: APIVersion, plural: plural, role: "aiinfra-catalog"}
}

var definitions = Resource{groupVersion: "apiextensions.k8s.io/v1", plural: "customresourcedefinitions", role: "aiinfra-crd-installer"}

// define installs or upgrades the CRD of one of the provider's own resources, once per run.
func (c *Client) define(ctx context.Context, of Resource) error {
	if of.groupVersion != APIVersion {
		return nil
	}
	_, err := c.definitions.Get(ctx, of.plural, func(ctx context.Context) (struct{}, error) {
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

func (c *Client) installDefinition(ctx context.Context, of Resource) error {
	manifest, err := deploy.Definitions.ReadFile("crds/" + of.plural + ".yaml")
	if err != nil {
		return err
	}
	shipped, err := yaml.YAMLToJSON(manifest)
	if err != nil {
		return err
	}
	name := of.plural + "." + Group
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
		return c.newError(err, "has not established the CRD %s. See `kubectl describe crd %[1]s`", name)
	}
	return err
}

func revisionOf(definition []byte) int {
	revision, _ := strconv.Atoi(metadataOf(definition).Annotations[revisionAnnotation])
	return revision
}

func isEstablished(definition []byte) bool {
	var decoded struct {
		Status struct{ Conditions []metav1.Condition }
	}
	return json.Unmarshal(definition, &decoded) == nil && slices.ContainsFunc(decoded.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type == "Established" && c.Status == metav1.ConditionTrue
	})
}

func (c *Client) missingDefinition(cause error, of Resource) error {
	return c.newError(cause, "has no CRD for %s, and the credentials may not install it. "+
		"Have an administrator run `kubectl apply -f deploy/crds`, or grant the %s role", of.plural, definitions.role)
}
