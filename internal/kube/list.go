package kube

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

const (
	maxPages    = 5000
	maxPageSize = 512 << 20
	// A paging token expires when etcd compacts, every few minutes. The list then has to start again.
	listAttempts = 3
)

// page decodes one reply into what has been gathered so far, and returns its paging token.
type page[T any] func(gathered *T, reply io.Reader) (next string, err error)

// listQuery is how a list is asked for. Its page function has to read every encoding that it accepts.
type listQuery struct {
	pageSize              int
	accept, fieldSelector string
}

var allAsJSON = listQuery{pageSize: 500, accept: runtime.ContentTypeJSON}

func list[T any](ctx context.Context, c *Client, of Resource, query listQuery, read page[T]) (*T, error) {
	gathered, token, attempt := new(T), "", 1
	for range maxPages {
		next, err := call(ctx, c, "list", of, func(ctx context.Context, client *rest.RESTClient) (string, error) {
			request := client.Get().AbsPath(of.path("")).Param("limit", strconv.Itoa(query.pageSize)).SetHeader("Accept", query.accept)
			if token != "" {
				request.Param("continue", token)
			}
			if query.fieldSelector != "" {
				request.Param("fieldSelector", query.fieldSelector)
			}
			reply, err := request.Stream(ctx)
			if err != nil {
				return "", err
			}
			defer func() { _ = reply.Close() }()
			next, err := read(gathered, textfile.Limit(reply, maxPageSize))
			if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
				err = replyError{describeDecodeError(err)}
			}
			return next, err
		})
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		switch {
		case expired && attempt < listAttempts:
			gathered, token, attempt = new(T), "", attempt+1
		case expired:
			return nil, c.newError(err, "let the paging token for %s expire %d times (410 Gone). Try again when it is less busy, or use a snapshot", of.plural, attempt)
		case err != nil:
			return nil, err
		case next == "":
			return gathered, nil
		default:
			token = next
		}
	}
	return nil, c.newError(nil, "sent more than the limit of %d pages of %s", maxPages, of.plural)
}

var errNotAList = errors.New("the reply is not a Kubernetes list; check that host is the API server")

func itemsOf(kind string) page[objects] {
	return func(gathered *objects, reply io.Reader) (string, error) {
		doc := document{Items: itemStream{add: func(i *item) error { return gathered.add(i, kind) }}}
		if err := json.UnmarshalDecode(newDecoder(reply), &doc); err != nil {
			return "", err
		}
		if !doc.Items.present {
			return "", errNotAList
		}
		return doc.Metadata.Continue, nil
	}
}

// Read lists the cluster's nodes, pods and DeviceClasses. Only the nodes must be readable.
func (c *Client) Read(ctx context.Context) (*Report, error) {
	var listedNodes, listedPods, listedClasses *objects
	var podsErr, classesErr error
	var group errgroup.Group
	group.Go(func() (err error) {
		listedNodes, err = list(ctx, c, nodes, allAsJSON, itemsOf(kindNode))
		return err
	})
	group.Go(func() error {
		listedPods, podsErr = list(ctx, c, pods, unfinishedPods, podPage)
		listedClasses, classesErr = list(ctx, c, deviceClasses, allAsJSON, itemsOf(kindDeviceClass))
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	report := &Report{objects: *listedNodes, header: snapshotHeader{TakenAt: time.Now().UTC().Truncate(time.Second)}}
	switch {
	case apierrors.IsForbidden(podsErr):
		report.header.Denied = append(report.header.Denied, pods.plural)
	case podsErr != nil:
		return nil, podsErr
	default:
		report.pods, report.sawPods = listedPods.pods, true
	}
	switch {
	case apierrors.IsNotFound(classesErr): // The cluster is older than DRA.
	case apierrors.IsForbidden(classesErr):
		report.header.Denied = append(report.header.Denied, deviceClasses.plural)
	case classesErr != nil:
		return nil, classesErr
	default:
		report.deviceClasses = listedClasses.deviceClasses
	}
	return report, nil
}

// List returns each object of a resource as JSON, by name. A resource that is not defined has none.
func (c *Client) List(ctx context.Context, of Resource) (map[string][]byte, error) {
	listed, err := list(ctx, c, of, allAsJSON, func(gathered *[]jsontext.Value, reply io.Reader) (string, error) {
		var body struct {
			Metadata struct {
				Continue string `json:"continue"`
			} `json:"metadata"`
			Items []jsontext.Value `json:"items"`
		}
		if err := json.UnmarshalRead(reply, &body); err != nil {
			return "", err
		}
		if body.Items == nil {
			return "", errNotAList
		}
		*gathered = append(*gathered, body.Items...)
		return body.Metadata.Continue, nil
	})
	byName := map[string][]byte{}
	if apierrors.IsNotFound(err) {
		return byName, nil
	} else if err != nil {
		return nil, err
	}
	for _, object := range *listed {
		byName[metadataOf(object).Name] = object
	}
	return byName, nil
}
