package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// JSONError is a decoder's error in words that speak of the text, and not of Go's types.
type JSONError struct {
	// Pointer is that of the value which cannot be used. Offset is instead where the text stops being JSON.
	Pointer string
	Offset  int64
	fault   string
}

func (e *JSONError) Error() string { return e.fault }

var wantedByKind = map[reflect.Kind]string{
	reflect.String:  "text; put it in quotes",
	reflect.Bool:    "true or false",
	reflect.Int32:   "a whole number",
	reflect.Int64:   "a whole number",
	reflect.Float64: "a number",
	reflect.Slice:   "a list",
}

// DescribeJSON gives a JSONError for one of a decoder, and any other error as it is. at is the pointer of what was decoded.
func DescribeJSON(at string, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		fault := fmt.Sprintf("it is empty, cut short or not valid JSON: at byte %d, %v", syntax.ByteOffset, syntax.Err)
		return &JSONError{Offset: syntax.ByteOffset, fault: fault}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	pointer := at + string(semantic.JSONPointer)
	field := cmp.Or(FieldName(pointer), "the whole of it")
	if semantic.Err != nil || semantic.GoType == nil {
		return &JSONError{Pointer: pointer, fault: fmt.Sprintf("%s cannot be used: %v", field, semantic.Err)}
	}
	fault := field + " must be " + cmp.Or(wantedByKind[semantic.GoType.Kind()], "an object")
	if semantic.JSONKind == '"' && semantic.GoType.Kind() <= reflect.Float64 {
		fault += "; take off its quotes"
	}
	return &JSONError{Pointer: pointer, fault: fault}
}

// FieldName spells a JSON pointer as Kubernetes' own messages do.
func FieldName(pointer string) (name string) {
	for token := range jsontext.Pointer(pointer).Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name += "[" + token + "]"
		} else {
			name += "." + token
		}
	}
	return strings.TrimPrefix(name, ".")
}

// UnmarshalJSON reads what encoding/json writes.
func UnmarshalJSON[T any](text []byte, into *T) error {
	return DescribeJSON("", json.Unmarshal(text, into, jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false)))
}
