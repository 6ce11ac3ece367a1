package provider

import (
	"fmt"
	"maps"
	"slices"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
)

type (
	resourceAttributes   = map[string]schema.Attribute
	dataSourceAttributes = map[string]datasourceschema.Attribute
)

// merged changes and returns its first argument. An attribute of more replaces one of the same name.
func merged[Attributes ~map[string]Attribute, Attribute any](attributes, more Attributes) Attributes {
	maps.Copy(attributes, more)
	return attributes
}

// idAttribute stays through an update. A replacement is planned as a create, so what depends on it can tell the two apart.
func idAttribute(about string) schema.Attribute {
	return schema.StringAttribute{
		Computed:            true,
		MarkdownDescription: about,
		PlanModifiers:       []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
}

func namingAttribute(about string) schema.Attribute {
	return schema.StringAttribute{
		Required:            true,
		MarkdownDescription: about,
		PlanModifiers:       []planmodifier.String{stringplanmodifier.RequiresReplace()},
	}
}

// asResults lets a data source give what a resource takes.
func asResults(attributes resourceAttributes) dataSourceAttributes {
	results := dataSourceAttributes{}
	for name, attribute := range attributes {
		switch about := attribute.GetMarkdownDescription(); typed := attribute.(type) {
		case schema.StringAttribute:
			results[name] = datasourceschema.StringAttribute{Computed: true, MarkdownDescription: about}
		case schema.NumberAttribute:
			results[name] = datasourceschema.NumberAttribute{Computed: true, MarkdownDescription: about}
		case schema.BoolAttribute:
			results[name] = datasourceschema.BoolAttribute{Computed: true, MarkdownDescription: about}
		case schema.SetAttribute:
			results[name] = datasourceschema.SetAttribute{Computed: true, MarkdownDescription: about, ElementType: typed.ElementType}
		case schema.MapAttribute:
			results[name] = datasourceschema.MapAttribute{Computed: true, MarkdownDescription: about, ElementType: typed.ElementType}
		case schema.SingleNestedAttribute:
			results[name] = datasourceschema.SingleNestedAttribute{
				Computed:            true,
				MarkdownDescription: about,
				Attributes:          asResults(typed.Attributes),
			}
		default:
			panic(fmt.Sprintf("asResults has no case for %s, a %T", name, attribute))
		}
	}
	return results
}

// orNull is for a model's field, where nil is null.
func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// asSet keeps nil, which is null, apart from empty.
func asSet(values []string) []string {
	values = slices.Clone(values)
	slices.Sort(values)
	return slices.Compact(values)
}

// asList is never null.
func asList[T any](values []T) []T { return append([]T{}, values...) }
