package backend

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Catalog is the client once its catalog is known to be the right one.
// Only then does a missing object mean that it was deleted.
type Catalog struct {
	// ID ties a resource's state to this catalog.
	ID string

	client  *Client
	metrics *catalog.Collection[spec.Metric]
	specs   *catalog.Collection[catalog.Entry]
	place   string
}

func (c *Client) catalogWithID(id string) *Catalog {
	return &Catalog{ID: id, client: c, metrics: c.catalog.Metrics, specs: c.catalog.Specs, place: c.catalog.String()}
}

// CreateCatalog opens the catalog, and starts one where there is none. Only a create may call it.
func (c *Client) CreateCatalog(ctx context.Context) (*Catalog, error) {
	if c.catalog == nil {
		return nil, ErrUnknown
	}
	id, err := c.catalog.Create(ctx)
	return c.catalogWithID(id), err
}

// OpenCatalog opens a catalog that must exist, and have the ID wanted unless that is empty.
func (c *Client) OpenCatalog(ctx context.Context, wanted string) (*Catalog, error) {
	const remedy = "Nothing was removed from state. Point catalog_path or catalog_cluster, and its context, at the catalog that this state " +
		"was applied to; on a CI runner, commit the directory or use catalog_cluster. If that catalog is gone for good, " +
		"`terraform state rm` the aiinfra resources and apply again."
	if c.catalog == nil {
		return nil, ErrUnknown
	}
	id, err := c.catalog.ID(ctx)
	switch {
	case err != nil:
		return nil, err
	case id == "" && wanted == "":
		return nil, refusal("There is no catalog in "+c.catalog.String(),
			"Check catalog_path or catalog_cluster. A catalog begins with the first metric or spec that is applied.")
	case id == "":
		return nil, refusal("The catalog is missing from "+c.catalog.String(), "State belongs to catalog %s, and there is no Catalog marker here. %s", wanted, remedy)
	case wanted != "" && id != wanted:
		return nil, refusal("A different catalog is in "+c.catalog.String(), "State belongs to catalog %s, and this is %s. %s", wanted, id, remedy)
	}
	return c.catalogWithID(id), nil
}

// catalogID is empty where there is no catalog yet.
func (c *Client) catalogID(ctx context.Context) (string, error) {
	if c.catalog == nil {
		return "", ErrUnknown
	}
	return c.catalog.ID(ctx)
}

// Browse opens the catalog for a listing. Before the first apply there is none, which gives
// an empty catalog and a warning: an error would block that apply.
func (c *Client) Browse(ctx context.Context) (*Catalog, *Finding, error) {
	id, err := c.catalogID(ctx)
	if err != nil {
		return nil, nil, err
	}
	if id == "" {
		return c.catalogWithID(id), warning("There is no catalog in "+c.catalog.String(),
			"Unless nothing has been applied yet, check catalog_path or catalog_cluster."), nil
	}
	return c.catalogWithID(id), nil, nil
}

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

// alreadyExists refuses a create, and shows how to adopt what is there.
func alreadyExists(what, place, resourceType, importID string) *Finding {
	label := notInIdentifier.ReplaceAllString(importID, "_")
	if label[0] <= '9' {
		label = "_" + label
	}
	return alreadyExistsAs(what, place, resourceType+"."+label, importID)
}

func alreadyExistsAs(what, place, address, importID string) *Finding {
	// In HCL, ${ and %{ would start a template.
	quotedID := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(fmt.Sprintf("%q", importID))
	return refusal(what+" already exists", "It is in %s. To manage it here, add this block, with `to` set to this resource's address:\n\n"+
		"  import {\n    to = %s\n    id = %s\n  }\n\n"+
		"If this run also destroys it under another address, just apply again; a moved block avoids that next time. "+
		"If this is a replacement, the cause is create_before_destroy, on this resource or on one that depends on it: "+
		"two cannot have the same name.", place, address, quotedID)
}

// changedSincePlan refuses a write over someone else's.
func changedSincePlan(what string, differences spec.Differences) error {
	if len(differences) == 0 {
		return nil
	}
	return refusal(what+" was changed by someone else", "The catalog differs from Terraform's state in %s, so nothing was written. "+
		"Plan again to see the change.", strings.Join(differences, ", "))
}

// checkWrite lets a create or an update through only where the catalog holds what state does. nil is no object.
func checkWrite[T comparableObject[T]](c *Catalog, what, resourceType, importID string, prior, current *T) error {
	switch {
	case prior == nil && current == nil:
		return nil
	case prior == nil:
		return alreadyExists(what, c.place, resourceType, importID)
	case current == nil:
		return refusal(what+" was deleted by someone else", "Nothing was written. Plan again to create it anew.")
	}
	return changedSincePlan(what, (*current).Diff(*prior))
}

// disagrees refuses a whole object, passed as an argument, that is not the one in the catalog.
func (c *Catalog) disagrees(what, argument, resourceType string, differences spec.Differences) error {
	const useReference = "Use a reference, such as %s = %s.NAME, in place of a literal: it carries the right values, and orders the two."
	if differences == nil {
		return refusal(what+" is not in the catalog", "It is not in %s. "+useReference, c.place, argument, resourceType)
	}
	return refusal(what+" differs from the catalog", "What was passed differs from %s in %s. "+useReference+
		" If it is a reference, someone else has changed the object: plan again.", c.place, strings.Join(differences, ", "), argument, resourceType)
}

// require returns an object that must be there, or says what is.
func require[T any](ctx context.Context, c *Catalog, collection *catalog.Collection[T], title, name string, nameOf func(T) string) (*T, error) {
	if found, err := collection.Get(ctx, name); found != nil || err != nil {
		return found, err
	}
	all, _ := collection.All(ctx)
	names := make([]string, len(all))
	for i, object := range all {
		names[i] = nameOf(object)
	}
	advice := "If this configuration creates it, refer to the resource instead."
	if nearest, ok := spec.Misspelt(name, names); ok {
		advice = fmt.Sprintf("Did you mean %q?", nearest)
	}
	return nil, refusal(title+" is not in the catalog", "It is not in %s. %s", c.place, advice)
}
