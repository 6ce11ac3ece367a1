package textfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// UnmarshalJSON is json.Unmarshal with errors that speak of the file, not of Go's types.
func UnmarshalJSON[T any](text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is empty, cut short or not JSON: at byte %d, %w", syntax.Offset, err)
	}
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted := map[reflect.Kind]string{
		reflect.Int64: "a whole number", reflect.Float64: "a number", reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list",
	}[mistyped.Type.Kind()]
	return fmt.Errorf("%s must be %s, not this %s", cmp.Or(mistyped.Field, "the file"), cmp.Or(wanted, "an object"), mistyped.Value)
}
