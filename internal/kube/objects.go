package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

// Change maps an object's JSON to what it should become. On either side, nil means no object.
// It may be called more than once.
type Change func(current []byte) ([]byte, error)

var verbs = map[string]string{http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update", http.MethodDelete: "delete"}

func (c *Client) send(ctx context.Context, method string, on Resource, name string, body []byte) ([]byte, error) {
	return call(ctx, c, verbs[method], on, func(ctx context.Context, client *rest.RESTClient) ([]byte, error) {
		request := client.Verb(method).AbsPath(on.path(name))
		if body != nil {
			request.SetHeader("Content-Type", "application/json").Body(body)
		}
		result := request.Do(ctx)
		reply, _ := result.Raw()
		return reply, result.Error()
	})
}

// Get returns an object as JSON, or nil where there is none.
func (c *Client) Get(ctx context.Context, of Resource, name string) ([]byte, error) {
	object, err := c.send(ctx, http.MethodGet, of, name, nil)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Modify is one read-modify-write. It starts again when another writer gets in between.
// A changed object must keep its metadata.resourceVersion.
func (c *Client) Modify(ctx context.Context, of Resource, name string, change Change) error {
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 2, Steps: 30}
	for backoff.Steps > 0 {
		current, err := c.Get(ctx, of, name)
		if err != nil {
			return err
		}
		next, err := change(current)
		if err != nil || bytes.Equal(current, next) {
			return err
		}
		err = c.write(ctx, of, name, current, next)
		if overtaken := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || current != nil && apierrors.IsNotFound(err); !overtaken {
			return err
		}
		select {
		case <-time.After(backoff.Step()):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return c.newError(nil, "has other writers that keep changing %s/%s. Try again", of.plural, name)
}

func (c *Client) write(ctx context.Context, of Resource, name string, current, next []byte) error {
	var err error
	if next != nil {
		err = c.define(ctx, of)
	}
	switch {
	case err != nil:
	case next == nil:
		metadata := metadataOf(current)
		_, err = c.send(ctx, http.MethodDelete, of, name, encode(metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &metadata.UID, ResourceVersion: &metadata.ResourceVersion},
		}))
	case current != nil:
		_, err = c.send(ctx, http.MethodPut, of, name, next)
	default:
		if _, err = c.send(ctx, http.MethodPost, of, "", next); apierrors.IsNotFound(err) && of.groupVersion == APIVersion {
			return c.missingDefinition(err, of)
		}
	}
	return err
}

func remove(_ []byte) ([]byte, error) { return nil, nil }

// metadataOf reads an object that came from the API server.
func metadataOf(object []byte) metav1.ObjectMeta {
	var partial metav1.PartialObjectMetadata
	_ = json.Unmarshal(object, &partial)
	return partial.ObjectMeta
}

// encode marshals one of this package's own types, which cannot fail.
func encode[T any](object T) []byte {
	data, err := json.Marshal(object)
	if err != nil {
		panic(err)
	}
	return data
}
