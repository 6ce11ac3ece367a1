package snapshot

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
)

// typeOf reads no further than an item's apiVersion and kind, which kubectl writes first.
func (d *dumpReader) typeOf(item []byte) (apiVersion, kind string) {
	d.peeker.Reset(bytes.NewBuffer(item), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if start, _ := d.peeker.ReadToken(); start.Kind() != '{' {
		return "", ""
	}
	for d.peeker.PeekKind() == '"' && (apiVersion == "" || kind == "") {
		name, _ := d.peeker.ReadToken()
		into := map[string]*string{"apiVersion": &apiVersion, "kind": &kind}[name.String()]
		if into == nil || d.peeker.PeekKind() != '"' {
			_ = d.peeker.SkipValue()
		} else if value, err := d.peeker.ReadToken(); err == nil {
			*into = value.String()
		}
	}
	return apiVersion, kind
}

// kindByShape is for items with no kind, as the API server sends them in a typed list.
func kindByShape(item []byte) string {
	var shape struct {
		Spec struct {
			Containers           []struct{} `json:"containers"`
			ExtendedResourceName string     `json:"extendedResourceName"`
		} `json:"spec"`
		Status struct {
			Phase       string                    `json:"phase"`
			Capacity    map[string]jsontext.Value `json:"capacity"`
			Allocatable map[string]jsontext.Value `json:"allocatable"`
		} `json:"status"`
	}
	_ = inventory.Unmarshal(item, &shape) // Decoding it as its kind reports what is wrong with it.
	switch {
	case len(shape.Spec.Containers) > 0:
		return inventory.PodKind.Name
	case shape.Status.Phase == "" && (shape.Status.Allocatable != nil || shape.Status.Capacity != nil):
		return inventory.NodeKind.Name
	case shape.Spec.ExtendedResourceName != "":
		return inventory.DeviceClassKind.Name
	}
	return ""
}

// add takes one item, or one object on its own. orElse stands for the kind of one that has none.
func (d *dumpReader) add(item []byte, orElse string) error {
	apiVersion, name := d.typeOf(item)
	if name == "" {
		name = cmp.Or(kindByShape(item), orElse)
	}
	kind := inventory.FindKind(apiVersion, name)
	if kind == nil {
		d.otherKind = name
		return nil
	}
	collection := kind.In(&d.objects)
	collection.SetCoverage(inventory.Given)
	return collection.Add(item)
}
