package provider

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// input reads one value of a configuration, plan or state into plain Go. Null and unknown both read as zero;
// unknowns and problems are noted on the side. It converts as Terraform would, so it serves dynamic values too.
type input struct {
	value tftypes.Value
	// field is the value's place, with dots between names and list indexes.
	field string
	*notes
}

type notes struct {
	// unknown has each field that is unknown, or is a collection with an unknown element.
	unknown  []string
	problems spec.Problems
}

func newInput(root tftypes.Value) input { return input{value: root, notes: &notes{}} }

func (in input) at(name string, value tftypes.Value) input {
	return input{value, strings.TrimPrefix(in.field+"."+name, "."), in.notes}
}

// get is null where the value has no such attribute.
func (in input) get(name string) input { return in.at(name, in.entries()[name]) }

func (in input) present() bool {
	if !in.value.IsKnown() && !slices.Contains(in.unknown, in.field) {
		in.unknown = append(in.unknown, in.field)
	}
	return in.value.IsKnown() && !in.value.IsNull()
}

func (in input) reject(err error) {
	if err != nil &&
		!slices.ContainsFunc(in.problems, func(p spec.Problem) bool { return p.Field == in.field && p.Err.Error() == err.Error() }) {
		in.problems = append(in.problems, spec.Problem{Field: in.field, Err: err})
	}
}

// as reports whether there was a value of the right type to read.
func as[T any](in input, expected string) (value T, ok bool) {
	if !in.present() {
		return value, false
	}
	if in.value.As(&value) != nil {
		in.reject(fmt.Errorf("it must be %s", expected))
		return value, false
	}
	return value, true
}

func (in input) entries() map[string]tftypes.Value {
	entries, _ := as[map[string]tftypes.Value](in, "an object or a map")
	return entries
}

// blocks gives each element of a list a field of its own.
func (in input) blocks() []input {
	elements, _ := as[[]tftypes.Value](in, "a list or a set")
	blocks := make([]input, len(elements))
	for i, element := range elements {
		blocks[i] = in.at(strconv.Itoa(i), element)
	}
	return blocks
}

func (in input) text() string {
	switch {
	case !in.present():
		return ""
	case in.value.Type().Is(tftypes.Number):
		number, _ := as[big.Float](in, "a number")
		return spec.AsTyped(number.Text('f', -1))
	case in.value.Type().Is(tftypes.Bool):
		return strconv.FormatBool(*in.flag())
	}
	text, _ := as[string](in, "a string")
	return text
}

// textOrNil tells null from empty.
func (in input) textOrNil() *string {
	if !in.present() {
		return nil
	}
	return new(in.text())
}

// checked is text that, where it is given, must pass check.
func (in input) checked(check func(string) error) string {
	before := len(in.problems)
	text := in.text()
	if in.present() && len(in.problems) == before {
		in.reject(check(text))
	}
	return text
}

func notEmpty(text string) error {
	if text == "" {
		return errors.New("it is empty; give a value, or leave it out")
	}
	return nil
}

func oneOf(choices ...string) func(string) error {
	return func(text string) error {
		if !slices.Contains(choices, text) {
			return fmt.Errorf("%q is none of %q", text, choices)
		}
		return nil
	}
}

// parsed is zero where the value is null, unknown or bad.
func parsed[T any](in input, parse func(string) (T, error)) (value T) {
	in.checked(func(text string) (err error) {
		value, err = parse(text)
		return err
	})
	return value
}

func (in input) flag() *bool {
	if value, ok := as[bool](in, "true or false"); ok {
		return &value
	}
	return nil
}

func (in input) flagOr(fallback bool) bool {
	if value := in.flag(); value != nil {
		return *value
	}
	return fallback
}

func (in input) count() int64 {
	return parsed(in, func(text string) (int64, error) {
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil && strings.Contains(text, ".") && strings.HasSuffix(in.field, "accelerator_count") {
			return 0, fmt.Errorf("%s is not a whole number. For part of a card, ask for a MIG slice or a shared card by its own key", text)
		} else if err != nil {
			return 0, fmt.Errorf("%q is not a whole number from 1 to %d", text, spec.MaxCount)
		}
		return count, spec.CheckCount(count)
	})
}

func (in input) id() int64 {
	return parsed(in, func(text string) (int64, error) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id < 1 {
			return 0, fmt.Errorf("%s is not an ID, which is a whole number above 0", text)
		}
		return id, nil
	})
}

func (in input) amount(key string) int64 {
	return parsed(in, func(text string) (int64, error) { return spec.Quantity(text).Amount(key) })
}

func (in input) duration() time.Duration {
	return parsed(in, func(text string) (time.Duration, error) {
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return 0, fmt.Errorf(`%q is not a length of time; write it like "30s" or "5m"`, text)
		}
		return duration, nil
	})
}

// each visits the elements of a list or set that are known and not null. They share its field.
func (in input) each(visit func(input)) {
	for _, element := range in.blocks() {
		element.field = in.field
		if element.present() {
			visit(element)
		}
	}
}

// texts is nil for null, and empty but not nil for [].
func (in input) texts() []string {
	if !in.present() {
		return nil
	}
	texts := []string{}
	in.each(func(element input) { texts = append(texts, element.text()) })
	return texts
}

// set is texts in order.
func (in input) set() []string { return asSet(in.texts()) }

// textMap is nil for null. It leaves out null values.
func textMap[Text ~string](in input) map[string]Text {
	if !in.present() {
		return nil
	}
	texts := map[string]Text{}
	for key, value := range in.entries() {
		if element := (input{value, in.field, in.notes}); element.present() {
			texts[key] = Text(element.text())
		}
	}
	return texts
}

// onlyKeys refuses any other key, which Terraform cannot do for a dynamic value.
func (in input) onlyKeys(known []string) {
	for _, key := range slices.Sorted(maps.Keys(in.entries())) {
		if !slices.Contains(known, key) {
			in.reject(fmt.Errorf("it has no argument %q; the nearest is %q", key, spec.Nearest(key, known)[0]))
		}
	}
}

func within(field, parent string) bool {
	return field == parent || strings.HasPrefix(field, parent+".")
}

// firstUnknown returns the first of the fields that is, holds or lies inside something unknown, or "".
func (in input) firstUnknown(fields ...string) string {
	for _, field := range fields {
		field = in.at(field, tftypes.Value{}).field
		if slices.ContainsFunc(in.unknown, func(unknown string) bool { return within(unknown, field) || within(field, unknown) }) {
			return field
		}
	}
	return ""
}

// validated reads an object, and notes the rules that it breaks.
func validated[T interface{ Validate() spec.Problems }](in input, read func(input) T) T {
	object := read(in)
	in.adopt(object.Validate())
	return object
}

// adopt takes on the problems of what was read from in, except those that come of a value that reads as zero
// only because it is unknown or already rejected.
func (in input) adopt(problems spec.Problems) {
	if in.field != "" {
		problems = problems.Under(in.field)
	}
	unread := slices.Clone(in.unknown)
	for _, problem := range in.problems {
		unread = append(unread, problem.Field)
	}
	for _, problem := range problems {
		if !slices.ContainsFunc(append(problem.Reads, problem.Field), func(field string) bool {
			return slices.ContainsFunc(unread, func(parent string) bool { return within(field, parent) })
		}) {
			in.problems = append(in.problems, problem)
		}
	}
}

// report adds each problem as an error at its attribute, and returns whether there were none.
func (in input) report(diagnostics *diag.Diagnostics) bool {
	for _, problem := range in.problems {
		if problem.Field == "" {
			diagnostics.AddError("Invalid configuration", diagnostic.Sentence(problem.Err))
			continue
		}
		at, name := locate(problem.Field)
		diagnostics.AddAttributeError(at, "Invalid "+name, diagnostic.Sentence(problem.Err))
	}
	return len(in.problems) == 0
}

// locate gives a field's path as far as its argument, since OpenTofu cannot point inside a dynamic value,
// and its name with no list indexes.
func locate(field string) (at path.Path, name string) {
	var names []string
	inBlock := true
	for step := range strings.SplitSeq(field, ".") {
		if index, err := strconv.Atoi(step); err == nil {
			at, inBlock = at.AtListIndex(index), true
			continue
		}
		names = append(names, step)
		if inBlock {
			at, inBlock = at.AtName(step), false
		}
	}
	return at, strings.Join(names, ".")
}
