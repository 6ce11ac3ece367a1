package store

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
)

// Opened is a catalog that is known to be the right one. Only then does a missing object mean that it was deleted.
type Opened struct {
	*Catalog
	// ID constraints a resource's state to this catalog. It is empty where Browse found none.
	ID string
}

// Open opens a catalog that must exist, and have the ID wanted unless that is empty.
func (c *Catalog) Open(ctx context.Context, wanted string) (*Opened, error) {
	const remedy = "Nothing was removed from state. Point catalog_path or catalog_cluster, and its context, " +
		"at the catalog that this state was applied to; on a CI runner, commit the directory or use catalog_cluster. " +
		"If that catalog is gone for good, `terraform state rm` the aiinfra resources and apply again."
	id, err := c.StoredID(ctx)
	switch {
	case err != nil:
		return nil, err
	case id == "" && wanted == "":
		return nil, diagnostic.Refusal("There is no catalog in "+c.String(),
			"Check catalog_path or catalog_cluster. A catalog begins with the first metric or spec that is applied.")
	case id == "":
		return nil, diagnostic.Refusal("The catalog is missing from "+c.String(),
			"State belongs to catalog %s, and there is no Catalog marker here. %s", wanted, remedy)
	case wanted != "" && id != wanted:
		return nil, diagnostic.Refusal("A different catalog is in "+c.String(),
			"State belongs to catalog %s, and this is %s. %s", wanted, id, remedy)
	}
	return &Opened{Catalog: c, ID: id}, nil
}

// Browse opens the catalog for a listing. Before the first apply there is none, which gives
// an empty catalog and a warning: an error would block that apply.
func (c *Catalog) Browse(ctx context.Context) (*Opened, *diagnostic.Finding, error) {
	id, err := c.StoredID(ctx)
	if err != nil {
		return nil, nil, err
	}
	var missing *diagnostic.Finding
	if id == "" {
		missing = diagnostic.Warning("There is no catalog in "+c.String(),
			"Unless nothing has been applied yet, check catalog_path or catalog_cluster.")
	}
	return &Opened{Catalog: c, ID: id}, missing, nil
}
