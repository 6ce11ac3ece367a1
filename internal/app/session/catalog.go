package session

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// CreateCatalog opens the catalog, and starts one where there is none. Only a create may call it.
func (c *Client) CreateCatalog(ctx context.Context) (*store.Opened, error) {
	if c.catalog == nil {
		return nil, ErrUnknown
	}
	id, err := c.catalog.Create(ctx)
	return &store.Opened{Catalog: c.catalog, ID: id}, err
}

// OpenCatalog opens a catalog that must exist, and have the ID wanted unless that is empty.
func (c *Client) OpenCatalog(ctx context.Context, wanted string) (*store.Opened, error) {
	if c.catalog == nil {
		return nil, ErrUnknown
	}
	return c.catalog.Open(ctx, wanted)
}

// Browse opens the catalog for a listing, and warns where there is none yet.
func (c *Client) Browse(ctx context.Context) (*store.Opened, *diagnostic.Finding, error) {
	if c.catalog == nil {
		return nil, nil, ErrUnknown
	}
	return c.catalog.Browse(ctx)
}
