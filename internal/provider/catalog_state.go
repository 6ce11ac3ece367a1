package provider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// importedKey marks, in private state, arguments that an import wrote and no update has replaced.
const importedKey = "imported"

// What an import of the whole store brings in may be someone else's, until an apply has settled which names this resource lists.
const (
	importedByName = `"names"`
	importedWhole  = `"all"`
)

func howImported(ctx context.Context, state tfsdk.State, private privateState) string {
	if strings.HasPrefix(newInput(state.Raw).get("owner_id").text(), unsettled) {
		return importedWhole
	}
	how, _ := private.GetKey(ctx, importedKey)
	return string(how)
}

// trackingKey holds a tracking in private state.
const trackingKey = "tracking"

// tracking is what a refresh has learnt. Terraform drops private state when the provider is killed, so nothing may rest on it alone.
type tracking struct {
	PublishedOn []string          `json:"publishedOn,omitempty"`
	Drift       catalogsync.Drift `json:"drift"`
}

// unsettled starts the owner_id of an import of the whole store. Unlike private state, that outlasts a kill.
const unsettled = "imported-"

func ownerOf(state tfsdk.State, applied store.Contents) string {
	if owner := newInput(state.Raw).get("owner_id").text(); owner != "" {
		return strings.TrimPrefix(owner, unsettled)
	}
	return catalogsync.OwnerOf(applied)
}

// changeFrom is the change from state to next.
func changeFrom(ctx context.Context, state tfsdk.State, private privateState, next store.Contents) catalogsync.Change {
	if state.Raw.IsNull() {
		return catalogsync.Change{Next: next, Owner: catalogsync.NewOwner(), IsCreate: true}
	}
	applied := readCatalogContents(state.Raw).Contents
	tracked := getPrivate[tracking](ctx, private, trackingKey)
	c := tracked.Drift.ChangeFrom(applied)
	c.Next = next
	c.Owner = ownerOf(state, applied)
	c.PublishedOn = tracked.PublishedOn
	if howImported(ctx, state, private) == importedWhole {
		c.Prior = c.Prior.Within(next)
	}
	return c
}

// track saves what is known beside the arguments, and shows the drift in pending.
func (r *catalogResource) track(
	ctx context.Context,
	tracked tracking,
	applied store.Contents,
	state *tfsdk.State,
	private privateState,
) (diagnostics diag.Diagnostics) {
	for id := range applied.Offers {
		if publishes, _ := r.base.client.Publishes(id.Cluster); publishes {
			tracked.PublishedOn = append(tracked.PublishedOn, id.Cluster)
		}
	}
	tracked.PublishedOn = asSet(tracked.PublishedOn)
	setPrivate(ctx, private, trackingKey, tracked, &diagnostics)
	diagnostics.Append(state.SetAttribute(ctx, path.Root("pending"), tracked.Drift.Pending(applied))...)
	return diagnostics
}

// trackingAfter has what an apply left undone.
func trackingAfter(ctx context.Context, catalog *store.Opened, c catalogsync.Change, applied catalogsync.Applied) tracking {
	drift, _ := catalogsync.StoreDrift(ctx, catalog, c.Next, applied.Owner) // The apply has read all of that already.
	drift.Unchecked, drift.Unpublished = applied.Unchecked, applied.Unpublished
	return tracking{PublishedOn: c.PublishedOn, Drift: drift}
}
