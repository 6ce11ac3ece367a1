package provider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// argument ties an attribute to a field of T, so that one definition gives the schema and both conversions.
type argument[T any] struct {
	attribute
	read  func(from input, into *T)
	write func(from *T) tftypes.Value
}

type arguments[T any] []argument[T]

func (all arguments[T]) attributes() []attribute {
	attributes := make([]attribute, len(all))
	for i, a := range all {
		attributes[i] = a.attribute
	}
	return attributes
}

func (all arguments[T]) names() []string {
	names := make([]string, len(all))
	for i, a := range all {
		names[i] = a.name
	}
	return names
}

func (all arguments[T]) read(object input) T {
	var into T
	for _, a := range all {
		a.read(object.get(a.name), &into)
	}
	return into
}

func (all arguments[T]) write(from T) values {
	written := make(values, len(all))
	for _, a := range all {
		written[a.name] = a.write(&from)
	}
	return written
}

// inside makes the arguments of a part serve the whole that holds it.
func inside[Whole, Part any](all arguments[Part], part func(*Whole) *Part) arguments[Whole] {
	lifted := make(arguments[Whole], len(all))
	for i, a := range all {
		lifted[i] = argument[Whole]{
			a.attribute,
			func(from input, into *Whole) { a.read(from, part(into)) },
			func(from *Whole) tftypes.Value { return a.write(part(from)) },
		}
	}
	return lifted
}

// edited returns attributes with the named ones changed.
func edited(attributes []attribute, change func(attribute) attribute, names ...string) []attribute {
	attributes = slices.Clone(attributes)
	for i, a := range attributes {
		if slices.Contains(names, a.name) {
			attributes[i] = change(a)
		}
	}
	return attributes
}

func anyText(string) error { return nil }

func textArgument[T any, Text ~string](a attribute, check func(string) error, field func(*T) *Text) argument[T] {
	return argument[T]{
		a,
		func(from input, into *T) { *field(into) = Text(from.checked(check)) },
		func(from *T) tftypes.Value { return textValue(*field(from)) },
	}
}

func countArgument[T any](a attribute, field func(*T) *int64) argument[T] {
	return argument[T]{
		a,
		func(from input, into *T) { *field(into) = from.count() },
		func(from *T) tftypes.Value { return countValue(*field(from)) },
	}
}

func flagArgument[T any](a attribute, field func(*T) **bool) argument[T] {
	return argument[T]{
		a,
		func(from input, into *T) { *field(into) = from.flag() },
		func(from *T) tftypes.Value { return tftypes.NewValue(tftypes.Bool, *field(from)) },
	}
}

func setArgument[T any](element attribute, field func(*T) *[]string) argument[T] {
	return argument[T]{
		setOf(element),
		func(from input, into *T) {
			*field(into) = from.texts()
			slices.Sort(*field(into))
		},
		func(from *T) tftypes.Value { return textsValue(textSetType, *field(from)) },
	}
}

func mapArgument[T any, Text ~string](element attribute, field func(*T) *map[string]Text) argument[T] {
	return argument[T]{
		mapOf(element),
		func(from input, into *T) { *field(into) = textMap[Text](from) },
		func(from *T) tftypes.Value { return textMapValue(*field(from)) },
	}
}
