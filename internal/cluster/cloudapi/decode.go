package cloudapi

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// lenient takes what the vendors' SDKs do: a number or a boolean in place of text, and the reverse.
var lenient = json.JoinOptions(
	json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		scalar(func(text string) (string, error) { return text, nil }),
		scalar(unlessEmpty(parseWhole)), scalar(unlessEmpty(parseNumber)), scalar(unlessEmpty(parseFlag)),
		scalar(orZero(parseWhole)), scalar(orZero(parseFlag)),
		json.UnmarshalFromFunc(emptyListAsMap[string]), json.UnmarshalFromFunc(emptyListAsMap[int64]),
	)),
)

// Decode reads a reply, live or saved.
func Decode[T any](body []byte, into *T) error {
	return textfile.DescribeJSON("", json.Unmarshal(body, into, lenient))
}

// scalar decodes a T from a value's text, which for null is empty.
func scalar[T any](parse func(string) (T, error)) *json.Unmarshalers {
	return json.UnmarshalFunc(func(value []byte, into *T) (err error) {
		text := string(value)
		if kind := jsontext.Value(value).Kind(); kind == '"' || kind == 'n' {
			_ = json.Unmarshal(value, &text, jsontext.AllowInvalidUTF8(true))
		}
		*into, err = parse(text)
		return err
	})
}

func unlessEmpty[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		text = strings.TrimSpace(text)
		if text == "" {
			return nil, nil
		}
		value, err := parse(text)
		return &value, err
	}
}

func orZero[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := unlessEmpty(parse)(text)
		return OrZero(value), err
	}
}

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.Abs(number) >= math.MaxInt64 {
		return 0, errors.New("it is not a number")
	}
	return number, nil
}

func parseWhole(text string) (int64, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, nil
	}
	number, err := parseNumber(text)
	if err != nil || number != math.Trunc(number) {
		return 0, errors.New("it is not a whole number")
	}
	return int64(number), nil
}

func parseFlag(text string) (bool, error) {
	flag, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("it is neither true nor false")
	}
	return flag, nil
}

func emptyListAsMap[T any](decoder *jsontext.Decoder, _ *map[string]T) error {
	if decoder.PeekKind() != '[' {
		return errors.ErrUnsupported
	}
	return json.UnmarshalDecode(decoder, new([0]struct{}))
}

// Envelope is what both vendors put around their data. Their keys differ only in case.
type Envelope struct{ Code, Message, RequestID string }

// Succeeded reports whether a reply that lacks its list is the service's own, and no error. The list is then empty.
func (e Envelope) Succeeded() bool {
	return e.RequestID != "" && slices.Contains([]string{"", "0", "200", "ok", "success"}, strings.ToLower(e.Code))
}

func envelopeOf(body []byte) (envelope Envelope) {
	_ = Decode(body, &envelope) // A reply need not have one.
	return envelope
}
