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

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// Read lists the kinds that bear on a spec. Only the nodes must be readable.
func Read(ctx context.Context, client *kube.Client) (*inventory.Inventory, error) {
	objects := &inventory.Inventory{TakenAt: time.Now().UTC().Truncate(time.Second)}
	var first, rest []*inventory.Kind
	for _, kind := range inventory.SpecKinds {
		if kind.Role == inventory.ReaderRole {
			first = append(first, kind)
		} else {
			rest = append(rest, kind)
		}
	}
	// The first kind's error is the one that says most, whichever came first.
	if err := cmp.Or(readKinds(ctx, objects, first, func() *kube.Client { return client })...); err != nil {
		return nil, err
	}
	// One of the others can fail on its own, as when Kueue's webhook is down. That spoils only the checks that need it.
	readKinds(ctx, objects, rest, client.Reconnected)
	return objects, ctx.Err()
}

// WithJobKinds is a copy of what Read gave, with the kinds that bear only on a job.
func WithJobKinds(ctx context.Context, client *kube.Client, objects *inventory.Inventory) (*inventory.Inventory, error) {
	objects = objects.Copy()
	readKinds(ctx, objects, inventory.JobKinds, client.Reconnected)
	return objects, ctx.Err()
}

// AddRejected lists the pods that their nodes rejected, which Read leaves out with all that have finished.
func AddRejected(ctx context.Context, client *kube.Client, objects *inventory.Inventory) error {
	failed := &inventory.Inventory{}
	err := ReadSome(ctx, client, inventory.PodKind, Filter{Fields: "status.phase=Failed"}, failed)
	objects.Pods.Rejected = failed.Pods.Rejected
	return err
}

// readKinds lists some kinds side by side.
func readKinds(ctx context.Context, into *inventory.Inventory, kinds []*inventory.Kind, client func() *kube.Client) []error {
	errs := make([]error, len(kinds))
	var group sync.WaitGroup
	for i, kind := range kinds {
		var filter Filter
		if kind == inventory.PodKind {
			filter.Fields = unfinished
		}
		group.Go(func() { errs[i] = ReadSome(ctx, client(), kind, filter, into) })
	}
	group.Wait()
	return errs
}

// Filter picks some of a kind's objects. The zero Filter picks all.
type Filter struct{ Namespace, Fields string }

// ReadSome lists one kind, and records whether it could.
func ReadSome(ctx context.Context, client *kube.Client, kind *inventory.Kind, filter Filter, into *inventory.Inventory) error {
	collection := kind.In(into)
	pages := kube.Pages{Query: kube.AllAsJSON, Restart: collection.Clear}
	pages.Read = func(reply io.Reader) (string, error) { return jsonPage(collection, reply) }
	if kind == inventory.PodKind {
		pages.Query = podsQuery
		pages.Read = func(reply io.Reader) (string, error) { return podPage(&into.Pods, reply) }
	}
	pages.Query.FieldSelector = filter.Fields
	var err error
	for _, version := range kind.GroupVersions {
		resource := kube.Resource{GroupVersion: version, Plural: kind.Plural, Namespace: filter.Namespace, Role: kind.Role}
		err = client.ListPages(ctx, resource, pages)
		if !apierrors.IsNotFound(err) {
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
