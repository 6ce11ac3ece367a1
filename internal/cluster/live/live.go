// Package live reads a cluster's inventory from its API server.
package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// Read lists the kinds that bear on a spec. Only the nodes must be readable.
func Read(ctx context.Context, client *kube.Client, registry kinds.Registry) (*inventory.Inventory, error) {
	objects := &inventory.Inventory{Registry: registry, TakenAt: time.Now().UTC().Truncate(time.Second)}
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
	objects.FindOwners()
	return objects, ctx.Err()
}

// WithJobKinds is a copy of what Read gave, with the kinds that bear only on a job.
// Of the kinds that make pods it lists Kubernetes' own, and each further one that a pod turns out to belong to.
func WithJobKinds(ctx context.Context, client *kube.Client, objects *inventory.Inventory) (*inventory.Inventory, error) {
	objects = objects.Copy()
	wanted := slices.Clone(inventory.JobKinds)
	controllers := slices.DeleteFunc(slices.Clone(objects.Registry.All()), func(kind *kinds.Kind) bool { return !kind.IsBuiltIn() })
	for ; ctx.Err() == nil; controllers = objects.OwnerKinds() {
		for _, controller := range controllers {
			if kind := objects.KindOf(controller.APIVersion, controller.Name); kind.In(objects).Coverage() == inventory.NotGiven {
				wanted = append(wanted, kind)
			}
		}
		if wanted == nil {
			break
		}
		readKinds(ctx, objects, wanted, client.Reconnected)
		wanted = nil
	}
	objects.FindOwners()
	return objects, ctx.Err()
}

// AddRejected lists the pods of a namespace, or of all, that their nodes rejected. Read leaves them out with all that have finished.
func AddRejected(ctx context.Context, client *kube.Client, namespace string, objects *inventory.Inventory) error {
	failed := &inventory.Inventory{Registry: objects.Registry}
	err := ReadSome(ctx, client, inventory.PodKind, Filter{Namespace: namespace, Fields: "status.phase=Failed"}, failed)
	objects.Pods.Rejected = failed.Pods.Rejected
	objects.FindOwners()
	return err
}

// WithEveryController is a copy that also has the kinds of the registry which no pod belongs to.
func WithEveryController(ctx context.Context, client *kube.Client, objects *inventory.Inventory) *inventory.Inventory {
	objects = objects.Copy()
	isRead := func(kind *inventory.Kind) bool { return kind.In(objects).Coverage() != inventory.NotGiven }
	readKinds(ctx, objects, slices.DeleteFunc(objects.Kinds(), isRead), client.Reconnected)
	return objects
}

// readKinds lists some kinds side by side.
func readKinds(ctx context.Context, into *inventory.Inventory, wanted []*inventory.Kind, client func() *kube.Client) []error {
	errs := make([]error, len(wanted))
	listed := make([]inventory.Inventory, len(wanted))
	var group sync.WaitGroup
	for i, kind := range wanted {
		var filter Filter
		if kind == inventory.PodKind {
			filter.Fields = unfinished
		}
		group.Go(func() { errs[i] = ReadSome(ctx, client(), kind, filter, &listed[i]) })
	}
	group.Wait()
	for i, kind := range wanted {
		into.Take(kind, &listed[i])
	}
	return errs
}

// Filter picks some of a kind's objects. The zero Filter picks all.
type Filter struct{ Namespace, Fields string }

// ReadSome lists one kind, and records whether it could.
func ReadSome(ctx context.Context, client *kube.Client, kind *inventory.Kind, filter Filter, into *inventory.Inventory) error {
	listed, err := list(ctx, client, kind, filter)
	coverage := inventory.Failed
	switch {
	case err == nil, apierrors.IsNotFound(err) && kind.Group() != "": // A cluster that does not serve a kind has none.
		coverage, err = inventory.Given, nil
	case apierrors.IsForbidden(err) && !isServed(ctx, client, kind):
		coverage, err = inventory.Given, nil
	case apierrors.IsForbidden(err) && kind != inventory.NodeKind:
		coverage, err = inventory.Denied, nil
	}
	listed.Filling(kind).SetCoverage(coverage)
	into.Take(kind, listed)
	return err
}

// list fills an inventory of its own, and drops it at an error. A reply that timed out may still be adding to it.
func list(ctx context.Context, client *kube.Client, kind *inventory.Kind, filter Filter) (listed *inventory.Inventory, err error) {
	partial := &inventory.Inventory{}
	pages := kube.Pages{Query: kube.AllAsJSON, Restart: func() { *partial = inventory.Inventory{} }}
	pages.Read = func(reply io.Reader) (string, error) { return jsonPage(partial.Filling(kind), reply) }
	if kind == inventory.PodKind {
		pages.Query = podsQuery
		pages.Read = func(reply io.Reader) (string, error) { return podPage(&partial.Pods, reply) }
	}
	if kind.Title() == kinds.ReplicaSet {
		// A Deployment keeps ten of them, and only their owner is needed.
		pages.Query.Accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, " + pages.Query.Accept
	}
	pages.Query.FieldSelector = filter.Fields
	for _, version := range kind.GroupVersions {
		resource := kube.Resource{GroupVersion: version, Plural: kind.Plural, Namespace: filter.Namespace, Role: kind.Role}
		err = client.ListPages(ctx, resource, pages)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	if err != nil {
		return &inventory.Inventory{}, err
	}
	return partial, nil
}

// isServed is for a list that was forbidden. A server checks the credentials before it looks whether it has the kind.
func isServed(ctx context.Context, client *kube.Client, kind *inventory.Kind) bool {
	return slices.ContainsFunc(kind.GroupVersions, func(version string) bool {
		return client.MayServe(ctx, kube.Resource{GroupVersion: version, Plural: kind.Plural})
	})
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
