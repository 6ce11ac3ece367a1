package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// attribute describes one attribute for every schema that has it. The framework has a
// parallel set of types for each kind of schema, which would mean writing a spec out five times.
type attribute struct {
	name, description string
	// leaf is the type of an attribute that has no children.
	leaf     attr.Type
	children []attribute
	nesting  nesting

	isRequired, isOptional, isComputed, isSensitive bool
}

type nesting int

const (
	nestedOnce nesting = iota
	nestedInList
	nestedInMap
)

func leaf(name, description string, of attr.Type) attribute {
	return attribute{name: name, description: description, leaf: of, isOptional: true}
}

func text(name, description string) attribute    { return leaf(name, description, types.StringType) }
func number(name, description string) attribute  { return leaf(name, description, types.NumberType) }
func integer(name, description string) attribute { return leaf(name, description, types.Int64Type) }
func decimal(name, description string) attribute { return leaf(name, description, types.Float64Type) }
func flag(name, description string) attribute    { return leaf(name, description, types.BoolType) }
func dynamic(name, description string) attribute { return leaf(name, description, types.DynamicType) }

func setOf(element attribute) attribute {
	return leaf(element.name, element.description, types.SetType{ElemType: element.leaf})
}

func listOf(element attribute) attribute {
	if element.leaf == nil {
		element.nesting = nestedInList
		return element
	}
	return leaf(element.name, element.description, types.ListType{ElemType: element.leaf})
}

func mapOf(element attribute) attribute {
	if element.leaf == nil {
		element.nesting = nestedInMap
		return element
	}
	return leaf(element.name, element.description, types.MapType{ElemType: element.leaf})
}

func object(name, description string, children ...attribute) attribute {
	return attribute{name: name, description: description, children: children, isOptional: true}
}

func (a attribute) required() attribute {
	a.isRequired, a.isOptional = true, false
	return a
}

// defaulted marks an argument that the resource's plan fills in where it is left out.
func (a attribute) defaulted() attribute {
	a.isComputed = true
	return a
}

func (a attribute) sensitive() attribute {
	a.isSensitive = true
	return a
}

// outputs makes attributes, and all inside them, read-only.
func outputs(attributes ...attribute) []attribute {
	computed := make([]attribute, len(attributes))
	for i, a := range attributes {
		a.isRequired, a.isOptional, a.isComputed, a.children = false, false, true, outputs(a.children...)
		computed[i] = a
	}
	return computed
}

// schemaOf builds attributes for any of the framework's schema packages, whose Attribute interfaces are all the same.
func schemaOf[Attribute any](attributes ...attribute) map[string]Attribute {
	built := make(map[string]Attribute, len(attributes))
	for _, a := range attributes {
		built[a.name] = a.schema().(Attribute)
	}
	return built
}

func (a attribute) schema() schema.Attribute {
	doc, required, optional, computed := a.description, a.isRequired, a.isOptional, a.isComputed
	switch of := a.leaf.(type) {
	case nil:
	case types.SetType:
		return schema.SetAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: of.ElemType}
	case types.ListType:
		return schema.ListAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: of.ElemType}
	case types.MapType:
		return schema.MapAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: of.ElemType, Sensitive: a.isSensitive}
	}
	switch a.leaf {
	case types.StringType:
		return schema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.isSensitive}
	case types.NumberType:
		return schema.NumberAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case types.Int64Type:
		return schema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case types.Float64Type:
		return schema.Float64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case types.BoolType:
		return schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case types.DynamicType:
		return schema.DynamicAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
	element := schema.NestedAttributeObject{Attributes: schemaOf[schema.Attribute](a.children...)}
	switch a.nesting {
	case nestedInList:
		return schema.ListNestedAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, NestedObject: element}
	case nestedInMap:
		return schema.MapNestedAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, NestedObject: element}
	default:
		return schema.SingleNestedAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Attributes: element.Attributes}
	}
}

// wireType is the attribute's type in the protocol.
func (a attribute) wireType() tftypes.Type {
	return a.schema().GetType().TerraformType(context.Background())
}
