package snapshot

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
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
			Capacity    map[string]jsontext.Value `json:"capacity"`
			Allocatable map[string]jsontext.Value `json:"allocatable"`
		} `json:"status"`
	}
	_ = inventory.Unmarshal(item, &shape) // Decoding it as its kind reports what is wrong with it.
	switch {
	case len(shape.Spec.Containers) > 0:
		return inventory.PodKind.Name
	case shape.Status.Allocatable != nil || shape.Status.Capacity != nil && shape.Status.Capacity["storage"] == nil: // A volume claim has a capacity too.
		return inventory.NodeKind.Name
	case shape.Spec.ExtendedResourceName != "":
		return inventory.DeviceClassKind.Name
	}
	return ""
}

// add takes one item, or one object on its own. orElse stands for the type of one that has none.
func (d *dumpReader) add(item []byte, orElse metav1.TypeMeta) error {
	apiVersion, name := d.typeOf(item)
	if name == "" {
		name = kindByShape(item)
		if name == "" {
			apiVersion, name = orElse.APIVersion, orElse.Kind
		}
	}
	if name == "" {
		d.kindless = append(d.kindless, bytes.Clone(item))
		return nil
	}
	kind := d.objects.KindOf(apiVersion, name)
	if kind == nil || kind.Role == inventory.WorkloadReaderRole {
		d.otherKind = name
	}
	if kind == nil {
		return checkOtherKind(item, apiVersion, name)
	}
	if kind == inventory.NodeKind {
		if err := d.checkNodeFields(item, ""); err != nil {
			return err
		}
	}
	collection := d.objects.Filling(kind)
	collection.SetCoverage(inventory.Given)
	return collection.Add(item)
}

// addKindless takes the items that were set aside as those of a typed list, such as a NodeList.
func (d *dumpReader) addKindless(of metav1.TypeMeta) error {
	items := d.kindless
	d.kindless = nil
	if of.Kind == "" && len(items) > 0 {
		return errors.New("an item has no kind, and neither its fields nor its list say what it is; add its kind")
	}
	for _, item := range items {
		if err := d.add(item, of); err != nil {
			return inventory.DescribeDecodeError(err)
		}
	}
	return nil
}
