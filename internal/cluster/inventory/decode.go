package inventory

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// Decoding is the options for any Kubernetes object.
var Decoding = json.JoinOptions(
	// Neither check bears on what is read, and a file saved in a Windows code page would fail the second.
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	json.WithUnmarshalers(json.UnmarshalFromFunc(decodeQuantity)),
)

// NewDecoder reads JSON as a stream.
func NewDecoder(r io.Reader) *jsontext.Decoder { return jsontext.NewDecoder(r, Decoding) }

// Unmarshal decodes one object. It skips all that T does not have, so environment values never reach a snapshot.
func Unmarshal[T any](object []byte, into *T) error { return json.Unmarshal(object, into, Decoding) }

// Marshal leaves out what Kubernetes' own encoder does, and sorts the keys of maps.
func Marshal[T any](value T) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))
}

// The API server lets anyone ask for 1e200 cores. Such a pod must not make the cluster unreadable.
var vastQuantity = regexp.MustCompile(`^[1-9]\d*e[1-9]\d{2,}$`)

// decodeQuantity stands in for Quantity's own decoder, which takes minutes over a huge exponent.
func decodeQuantity(decoder *jsontext.Decoder, into *resource.Quantity) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	text := token.String()
	*into, err = spec.ParseReported(text)
	if err != nil && vastQuantity.MatchString(text) {
		*into, err = largestQuantity(), nil
	}
	return err
}

func largestQuantity() resource.Quantity {
	return *resource.NewQuantity(spec.MaxAmount, resource.DecimalSI)
}

// ItemStream hands on each item of a list as it arrives, so that the list is never in memory whole.
type ItemStream struct {
	// Add may not keep its argument.
	Add     func(item []byte) error
	Present bool
}

// UnmarshalJSONFrom reads the value of "items".
func (s *ItemStream) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	s.Present = true
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '[' {
		return errors.New("items is not a list")
	}
	for index := 0; decoder.PeekKind() != ']'; index++ {
		item, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := s.Add(item); err != nil {
			return &itemError{index, err}
		}
	}
	_, err = decoder.ReadToken()
	return err
}

type itemError struct {
	index int
	err   error
}

func (e *itemError) Error() string {
	pointer := fmt.Sprint("/items/", e.index)
	if described, ok := errors.AsType[*textfile.JSONError](textfile.DescribeJSON(pointer, e.err)); ok {
		return described.Error()
	}
	return fmt.Sprintf("at %s, %v", textfile.FieldName(pointer), e.err)
}

// DescribeDecodeError is textfile.DescribeJSON for a list of Kubernetes objects, whose items are decoded one by one.
func DescribeDecodeError(err error) error {
	if tooLarge, ok := errors.AsType[*textfile.TooLargeError](err); ok {
		return tooLarge
	}
	if inItem, ok := errors.AsType[*itemError](err); ok {
		return inItem
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer == "" {
		return errors.New("it holds no Kubernetes object; the table that kubectl prints without -o is not a dump")
	}
	return textfile.DescribeJSON("", err)
}
