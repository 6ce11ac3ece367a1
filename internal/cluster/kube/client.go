// Package kube is the client of a Kubernetes API server: connecting, listing, writing, and errors that name their fix.
package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
)

// Resource is a collection in the API.
type Resource struct {
	GroupVersion, Plural, Namespace string
	// Role is the ClusterRole, in deploy/rbac, that grants what the provider does with it.
	Role string
}

func (r Resource) path(name string) string {
	root := "/apis"
	if !strings.Contains(r.GroupVersion, "/") {
		root = "/api"
	}
	if r.Namespace != "" {
		return path.Join(root, r.GroupVersion, "namespaces", r.Namespace, r.Plural, name)
	}
	return path.Join(root, r.GroupVersion, r.Plural, name)
}

// Client talks to one cluster. It connects at its first request.
type Client struct {
	name       string
	connection Connection
	connect    func() (*rest.RESTClient, error)
	// down is the first failure of the cluster as a whole. Later requests fail with it at once,
	// so that a run waits out one timeout and not one for each resource.
	down atomic.Pointer[Error]

	sent           *sentCredentials
	identified     *lazy.Value[struct{}]
	definitions    lazy.Map[string, struct{}]
	dueDefinitions lazy.Map[string, bool]
}

// NewClient returns a client for the cluster that messages call name.
func NewClient(name string, connection Connection) *Client {
	connection.Timeout = cmp.Or(connection.Timeout, DefaultTimeout)
	sent := new(sentCredentials)
	return &Client{
		name:       name,
		connection: connection,
		sent:       sent,
		identified: new(lazy.Value[struct{}]),
		connect: sync.OnceValues(func() (*rest.RESTClient, error) {
			config, err := connection.restConfig()
			if err != nil {
				return nil, err
			}
			// Replies are read as bytes. client-go decodes only the Status of a failure, in JSON or protobuf.
			statuses := runtime.NewScheme()
			metav1.AddToGroupVersion(statuses, metav1.Unversioned)
			config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
			config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
			config.UserAgent = "terraform-provider-aiinfra"
			config.WarningHandler = rest.NoWarnings{}
			// Terraform's parallelism bounds the load. client-go's own limit of 5 requests a second would set the pace.
			config.QPS = -1
			config.Wrap(sent.wrap)
			client, err := rest.UnversionedRESTClientFor(config)
			return client, describeSetupError(err)
		}),
	}
}

// Name is what the configuration calls the cluster.
func (c *Client) Name() string { return c.name }

// Address is the API server's, or empty where the connection cannot be set up.
func (c *Client) Address() string {
	client, err := c.connect()
	if err != nil {
		return ""
	}
	return client.Get().URL().String()
}

// IsDown reports whether the cluster as a whole has failed in this run.
func (c *Client) IsDown() bool { return c.down.Load() != nil }

// Error is a failed request, with its cause and fix in words.
type Error struct {
	text  string
	cause error
}

func (e *Error) Error() string { return e.text }
func (e *Error) Unwrap() error { return e.cause }

// retryWaits are the pauses between the attempts at a request whose failure may pass.
var retryWaits = []time.Duration{100 * time.Millisecond, 300 * time.Millisecond, 600 * time.Millisecond}

func mayPass(err error, verb string) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)
	}
	// A list that breaks off has handed on some of its items already.
	return verb != "list" && (utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err))
}

// withRetries repeats send while its failure may pass.
func withRetries[T any](ctx context.Context, verb string, send func() (T, error)) (T, error) {
	result, err := send()
	for _, pause := range retryWaits {
		if !mayPass(err, verb) {
			break
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(pause):
			result, err = send()
		}
	}
	return result, err
}

// call runs one request within the timeout, and turns its failure into an Error.
func call[T any](
	ctx context.Context,
	c *Client,
	verb string,
	on Resource,
	send func(context.Context, *rest.RESTClient) (T, error),
) (T, error) {
	var none T
	if down := c.down.Load(); down != nil {
		return none, down
	}
	client, err := c.connect()
	if err != nil {
		return none, c.markDown(err, "cannot be connected to: %v. Check its cluster block", err)
	}
	bounded, cancel := context.WithTimeout(ctx, c.connection.Timeout)
	defer cancel()
	// A credential plugin ignores the context, so the wait for it has to be cut from outside.
	var request lazy.Value[T]
	result, err := request.Get(bounded, func(context.Context) (T, error) {
		return withRetries(bounded, verb, func() (T, error) { return send(bounded, client) })
	})
	// The text of an error is left out, since a library may quote a credential in it.
	tflog.Debug(
		ctx,
		"Kubernetes request",
		map[string]any{
			"cluster":   c.name,
			"verb":      verb,
			"path":      on.path(""),
			"succeeded": err == nil,
			"reason":    apierrors.ReasonForError(err),
		},
	)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return none, ctx.Err()
	case bounded.Err() != nil:
		return none, c.markDown(
			err,
			"did not answer within %s (timeout). Check the network and any credential plugin, or raise request_timeout",
			c.connection.Timeout,
		)
	}
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) && on != coreGroup {
		if err := c.identify(ctx); err != nil {
			return none, err
		}
	}
	return none, c.describe(err, verb, on)
}

// coreGroup is /api, which every API server serves.
var coreGroup = Resource{Role: "system:discovery"}

var errNotAnAPIServer = errors.New("not a Kubernetes API server")

// identify tells an API server's plain 404, for a group that it does not serve, from that of any other server.
// Only the first means that an object is not there.
func (c *Client) identify(ctx context.Context) error {
	_, err := c.identified.Get(ctx, func(ctx context.Context) (struct{}, error) {
		_, err := c.send(ctx, http.MethodGet, coreGroup, "", nil)
		if apierrors.IsForbidden(err) && !apierrors.IsUnexpectedServerError(err) {
			err = nil
		}
		return struct{}{}, err
	})
	return err
}

func (c *Client) describe(err error, verb string, on Resource) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.markDown(err, "has a certificate that is not trusted: %v. Check cluster_ca_certificate and host", untrusted)
	}
	if errors.Is(err, errNotAnAPIServer) || on == coreGroup && apierrors.IsNotFound(err) {
		return c.markDown(
			errNotAnAPIServer,
			"does not answer as a Kubernetes API server does. Check its host, and any proxy in front of it",
		)
	}
	if unreadable, ok := errors.AsType[replyError](err); ok {
		return c.Errorf(err, "sent %s that cannot be used: %v", on.Plural, unreadable.error)
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return c.markDown(err, "cannot be reached: %s. Check its address, the network and its credentials", describeTransportError(err))
	case apierrors.IsUnauthorized(err):
		return c.markDown(err, "does not accept the credentials (401 Unauthorized). Renew the token or certificate")
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return c.Errorf(
			err,
			"does not let the credentials %s %s (403 Forbidden): %v. Grant them the %s role",
			verb,
			on.Plural,
			err,
			on.Role,
		)
	case status.ErrStatus.Code > http.StatusInternalServerError || apierrors.IsTooManyRequests(err):
		return c.markDown(err, "is unavailable (%d): %v. Try again when its API server is healthy", status.ErrStatus.Code, err)
	}
	return c.Errorf(err, "refused to %s %s (%d): %v", verb, on.Plural, status.ErrStatus.Code, err)
}

// replyError marks a reply that arrived but makes no sense, which says nothing of the cluster's health.
type replyError struct{ error }

// Errorf makes an error whose text follows the cluster's name, with no credential in it.
func (c *Client) Errorf(cause error, format string, values ...any) *Error {
	return &Error{text: fmt.Sprintf("cluster %q ", c.name) + c.sent.redact(fmt.Sprintf(format, values...)), cause: cause}
}

func (c *Client) markDown(cause error, format string, values ...any) *Error {
	c.down.CompareAndSwap(nil, c.Errorf(cause, format, values...))
	return c.down.Load()
}

// Reconnected is a client that has not seen the cluster fail.
func (c *Client) Reconnected() *Client {
	return &Client{name: c.name, connection: c.connection, connect: c.connect, sent: c.sent, identified: c.identified}
}
