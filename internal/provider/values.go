package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// values is an object on its way to Terraform, by attribute name.
type values map[string]tftypes.Value

func valuesOf(object tftypes.Value) values {
	var attributes map[string]tftypes.Value
	_ = object.As(&attributes) // Every caller passes a known object.
	return values{}.with(attributes)
}

// with returns v, in which more replaces attributes of the same names.
func (v values) with(more values) values {
	maps.Copy(v, more)
	return v
}

func (v values) object() tftypes.Value {
	attributeTypes := make(map[string]tftypes.Type, len(v))
	for name, value := range v {
		attributeTypes[name] = value.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: attributeTypes}, map[string]tftypes.Value(v))
}

// setDefault plans value for an argument that the configuration leaves out.
func (v values) setDefault(config input, name string, value tftypes.Value) {
	if config.get(name).value.IsNull() {
		v[name] = value
	}
}

// refreshed takes from stored only the attributes that differ by value, so that state keeps the user's spelling.
func (v values) refreshed(stored values, differences []string) values {
	for _, name := range differences {
		v[name] = stored[name]
	}
	return v
}

func null(of tftypes.Type) tftypes.Value    { return tftypes.NewValue(of, nil) }
func unknown(of tftypes.Type) tftypes.Value { return tftypes.NewValue(of, tftypes.UnknownValue) }

// textValue is null for "".
func textValue[Text ~string](text Text) tftypes.Value {
	if text == "" {
		return null(tftypes.String)
	}
	return tftypes.NewValue(tftypes.String, string(text))
}

// countValue is null for 0.
func countValue(count int64) tftypes.Value {
	if count == 0 {
		return null(tftypes.Number)
	}
	return tftypes.NewValue(tftypes.Number, count)
}

func flagValue(flag bool) tftypes.Value { return tftypes.NewValue(tftypes.Bool, flag) }

// textsValue is a sorted list or set, and null for nil.
func textsValue(of tftypes.Type, texts []string) tftypes.Value {
	if texts == nil {
		return null(of)
	}
	elements := []tftypes.Value{}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		elements = append(elements, tftypes.NewValue(tftypes.String, text))
	}
	return tftypes.NewValue(of, elements)
}

var (
	textSetType  = tftypes.Set{ElementType: tftypes.String}
	textListType = tftypes.List{ElementType: tftypes.String}
	textMapType  = tftypes.Map{ElementType: tftypes.String}
)

// textMapValue is null for nil.
func textMapValue[Text ~string](texts map[string]Text) tftypes.Value {
	if texts == nil {
		return null(textMapType)
	}
	elements := make(map[string]tftypes.Value, len(texts))
	for key, text := range texts {
		elements[key] = tftypes.NewValue(tftypes.String, string(text))
	}
	return tftypes.NewValue(textMapType, elements)
}
