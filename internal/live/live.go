// Package live reads a cluster's inventory from its API server.
package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
)

// Read lists every kind. Only the nodes must be readable.
func Read(ctx context.Context, client *kube.Client) (*inventory.Inventory, error) {
	objects := &inventory.Inventory{TakenAt: time.Now().UTC().Truncate(time.Second)}
	// The first kind's error is the one that says most, whichever came first.
	if err := cmp.Or(readKinds(ctx, objects, inventory.ReaderRole, func() *kube.Client { return client })...); err != nil {
		return nil, err
	}
	// One of the others can fail on its own, as when Kueue's webhook is down. That spoils only the checks that need it.
	readKinds(ctx, objects, inventory.PathReaderRole, client.Reconnected)
	return objects, ctx.Err()
}

// readKinds lists the kinds of one role side by side.
func readKinds(ctx context.Context, into *inventory.Inventory, role string, client func() *kube.Client) []error {
	errs := make([]error, len(inventory.Kinds))
	var group sync.WaitGroup
	for i, kind := range inventory.Kinds {
		if kind.Role == role {
			group.Go(func() { errs[i] = readKind(ctx, client(), kind, into) })
		}
	}
	group.Wait()
	return errs
}

func readKind(ctx context.Context, client *kube.Client, kind *inventory.Kind, into *inventory.Inventory) error {
	collection := kind.In(into)
	pages := kube.Pages{Query: kube.AllAsJSON, Restart: collection.Clear, Read: func(reply io.Reader) (string, error) { return jsonPage(collection, reply) }}
	if kind == inventory.PodKind {
		pages.Query, pages.Read = unfinishedPods, func(reply io.Reader) (string, error) { return podPage(&into.Pods, reply) }
	}
	var err error
	for _, version := range kind.GroupVersions {
		if err = client.ListPages(ctx, kube.Resource{GroupVersion: version, Plural: kind.Plural, Role: kind.Role}, pages); !apierrors.IsNotFound(err) {
			break
		}
	}
	switch {
	case err == nil, apierrors.IsNotFound(err) && kind.Group() != "": // A cluster that does not serve a kind has none.
		collection.SetCoverage(inventory.Given)
	case apierrors.IsForbidden(err) && kind != inventory.NodeKind:
		collection.Clear()
		collection.SetCoverage(inventory.Denied)
	default:
		collection.Clear()
		collection.SetCoverage(inventory.Failed)
		return err
	}
	return nil
}

func jsonPage(into inventory.Collection, reply io.Reader) (next string, err error) {
	var page struct {
		Metadata struct {
			Continue string `json:"continue"`
		} `json:"metadata"`
		Items inventory.ItemStream `json:"items"`
	}
	page.Items.Add = into.Add
	switch err := json.UnmarshalDecode(inventory.NewDecoder(reply), &page); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "", err
	case err != nil:
		return "", inventory.DescribeDecodeError(err)
	case !page.Items.Present:
		return "", kube.ErrNotAList
	}
	return page.Metadata.Continue, nil
}
