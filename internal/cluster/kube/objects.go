package kube

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

// Change maps an object's JSON to what it should become. On either side, nil means no object.
// It may be called more than once.
type Change func(current []byte) ([]byte, error)

var verbs = map[string]string{http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update", http.MethodDelete: "delete"}

func (c *Client) send(ctx context.Context, method string, on Resource, name string, body []byte) ([]byte, error) {
	attempts := 0
	return call(ctx, c, verbs[method], on, func(ctx context.Context, client *rest.RESTClient) ([]byte, error) {
		request := client.Verb(method).AbsPath(on.path(name))
		if body != nil {
			request.SetHeader("Content-Type", "application/json").Body(body)
		}
		result := request.Do(ctx)
		attempts++
		if attempts > 1 && apierrors.IsAlreadyExists(result.Error()) && isStored(ctx, client, on, body) {
			return body, nil // An earlier attempt took effect, and only its reply was lost.
		}
		reply, _ := result.Raw()
		var replied metav1.TypeMeta
		if result.Error() == nil && (json.Unmarshal(reply, &replied) != nil || replied.Kind == "") {
			return nil, errNotAnAPIServer
		}
		return reply, result.Error()
	})
}

// isStored reports whether the server holds an object with all the fields that were sent.
func isStored(ctx context.Context, client *rest.RESTClient, on Resource, sent []byte) bool {
	stored, err := client.Get().AbsPath(on.path(MetadataOf(sent).Name)).DoRaw(ctx)
	if err != nil {
		return false
	}
	merged, err := jsonpatch.MergePatch(stored, sent)
	return err == nil && jsonpatch.Equal(merged, stored)
}

// Get returns an object as JSON, or nil where there is none.
func (c *Client) Get(ctx context.Context, of Resource, name string) ([]byte, error) {
	object, err := c.send(ctx, http.MethodGet, of, name, nil)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Create stores a new object.
func (c *Client) Create(ctx context.Context, of Resource, object []byte) error {
	_, err := c.send(ctx, http.MethodPost, of, "", object)
	return err
}

// Delete succeeds where the object is gone already.
func (c *Client) Delete(ctx context.Context, of Resource, name string) error {
	if _, err := c.send(ctx, http.MethodDelete, of, name, nil); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// DryRun is what the API server would make of a new object, once admission has had its say.
type DryRun struct {
	Object   []byte
	Warnings []string
}

// DryRun asks for a create that stores nothing.
func (c *Client) DryRun(ctx context.Context, of Resource, object []byte) (DryRun, error) {
	return call(ctx, c, "create", of, func(ctx context.Context, client *rest.RESTClient) (reply DryRun, err error) {
		result := client.Post().
			AbsPath(of.path("")).
			Param("dryRun", metav1.DryRunAll).
			SetHeader("Content-Type", "application/json").
			Body(object).
			Do(ctx)
		reply.Object, _ = result.Raw()
		for _, warning := range result.Warnings() {
			reply.Warnings = append(reply.Warnings, warning.Text)
		}
		return reply, result.Error()
	})
}

var amongWriters = wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 2, Steps: 30}

// Modify is one read-modify-write. It starts again when another writer gets in between.
// A changed object must keep its metadata.resourceVersion.
func (c *Client) Modify(ctx context.Context, of Resource, name string, change Change) error {
	overtaken := false
	var failure error
	_ = retry.OnError(amongWriters, func(error) bool { return overtaken }, func() error {
		var current, next []byte
		overtaken = false
		current, failure = c.Get(ctx, of, name)
		if failure == nil {
			next, failure = change(current)
		}
		if failure == nil && !bytes.Equal(current, next) {
			failure = c.write(ctx, of, name, current, next)
			overtaken = apierrors.IsConflict(failure) || apierrors.IsAlreadyExists(failure) ||
				current != nil && apierrors.IsNotFound(failure)
		}
		return failure
	})
	if overtaken {
		return c.Errorf(nil, "has other writers that keep changing %s/%s. Try again", of.Plural, name)
	}
	// OnError's own result would be nil for a context that has ended.
	return failure
}

func (c *Client) write(ctx context.Context, of Resource, name string, current, next []byte) error {
	var err error
	if next != nil {
		err = c.define(ctx, of)
	}
	switch {
	case err != nil:
	case next == nil:
		metadata := MetadataOf(current)
		_, err = c.send(ctx, http.MethodDelete, of, name, Encode(metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &metadata.UID, ResourceVersion: &metadata.ResourceVersion},
		}))
	case current != nil:
		_, err = c.send(ctx, http.MethodPut, of, name, next)
	default:
		err = c.Create(ctx, of, next)
		if apierrors.IsNotFound(err) && of.GroupVersion == APIVersion {
			return c.missingDefinition(err, of)
		}
	}
	return err
}

// Rewrite changes in stored only what differs between known, the part of it that this release
// understands, and wanted. So the fields of a later release survive.
func Rewrite(stored, known, wanted []byte) ([]byte, error) {
	patch, err := jsonpatch.CreateMergePatch(known, wanted)
	if err != nil || string(patch) == "{}" {
		return stored, err
	}
	return jsonpatch.MergePatch(stored, patch)
}

// MetadataOf reads an object that came from the API server.
func MetadataOf(object []byte) metav1.ObjectMeta {
	var partial metav1.PartialObjectMetadata
	_ = json.Unmarshal(object, &partial)
	return partial.ObjectMeta
}

// Encode marshals one of Kubernetes' or the provider's own types, which cannot fail.
func Encode[T any](object T) []byte {
	data, err := json.Marshal(object)
	if err != nil {
		panic(err)
	}
	return data
}

// UniqueName is a name for an object that lasts only a moment.
func UniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

var throughOutage = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: 4}

// CleanUp deletes an object that was to last only a moment. It does so after an interrupt or a failure of the cluster too.
func (c *Client) CleanUp(ctx context.Context, of Resource, name string) error {
	var attempt *Client
	return retry.OnError(throughOutage, func(error) bool { return attempt.IsDown() }, func() error {
		attempt = c.Reconnected()
		if err := attempt.Delete(context.WithoutCancel(ctx), of, name); err != nil {
			return errors.New(err.Error()) // OnError would take a timeout for the end of its own wait.
		}
		return nil
	})
}
