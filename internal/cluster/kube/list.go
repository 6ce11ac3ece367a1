package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

const (
	maxPages = 5000
	// MaxPageSize bounds one reply.
	MaxPageSize = 512 << 20
	// A paging token expires when etcd compacts, every few minutes. The list then has to start again.
	listAttempts = 3
)

// ListQuery is how a list is asked for.
type ListQuery struct {
	PageSize              int
	Accept, FieldSelector string
}

// AllAsJSON asks for every object.
var AllAsJSON = ListQuery{PageSize: 500, Accept: runtime.ContentTypeJSON}

// Pages receives a list as it arrives.
type Pages struct {
	Query ListQuery
	// Read takes one reply, in any encoding that Query accepts, and returns its paging token.
	Read func(reply io.Reader) (next string, err error)
	// Restart forgets the pages so far.
	Restart func()
}

// ErrNotAList is for a Read that got something else.
var ErrNotAList = errors.New("the reply is not a Kubernetes list; check that host is the API server")

// ListPages lists a resource to its end.
func (c *Client) ListPages(ctx context.Context, of Resource, pages Pages) error {
	query, token, attempt := pages.Query, "", 1
	for range maxPages {
		next, err := call(ctx, c, "list", of, func(ctx context.Context, client *rest.RESTClient) (string, error) {
			request := client.Get().AbsPath(of.path("")).Param("limit", strconv.Itoa(query.PageSize)).SetHeader("Accept", query.Accept)
			if token != "" {
				request.Param("continue", token)
			}
			if query.FieldSelector != "" {
				request.Param("fieldSelector", query.FieldSelector)
			}
			reply, err := request.Stream(ctx)
			if err != nil {
				return "", err
			}
			defer func() { _ = reply.Close() }()
			next, err := pages.Read(textfile.Limit(reply, MaxPageSize))
			if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
				err = replyError{err}
			}
			return next, err
		})
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		switch {
		case expired && attempt < listAttempts:
			pages.Restart()
			token, attempt = "", attempt+1
		case expired:
			return c.Errorf(
				err,
				"let the paging token for %s expire %d times (410 Gone). Try again when it is less busy, or use a snapshot",
				of.Plural,
				attempt,
			)
		case err != nil || next == "":
			return err
		default:
			token = next
		}
	}
	return c.Errorf(nil, "sent more than the limit of %d pages of %s", maxPages, of.Plural)
}

// List returns each object of a resource as JSON, by name. A resource that is not defined has none.
func (c *Client) List(ctx context.Context, of Resource) (map[string][]byte, error) {
	byName := map[string][]byte{}
	err := c.ListPages(ctx, of, Pages{Query: AllAsJSON, Restart: func() { clear(byName) }, Read: func(reply io.Reader) (string, error) {
		var page struct {
			Metadata metav1.ListMeta
			Items    []json.RawMessage
		}
		text, err := io.ReadAll(reply)
		if err != nil {
			return "", err
		}
		if json.Unmarshal(text, &page) != nil || page.Items == nil {
			return "", ErrNotAList
		}
		for _, object := range page.Items {
			byName[MetadataOf(object).Name] = object
		}
		return page.Metadata.Continue, nil
	}})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return byName, nil
}

// MayServe is false only where the server's discovery shows that it has no such resource.
func (c *Client) MayServe(ctx context.Context, of Resource) bool {
	reply, err := c.Get(ctx, Resource{GroupVersion: of.GroupVersion, Role: coreGroup.Role}, "")
	if reply == nil {
		return err != nil
	}
	var served metav1.APIResourceList
	if json.Unmarshal(reply, &served) != nil || len(served.APIResources) == 0 {
		return true
	}
	return slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Name == of.Plural })
}
