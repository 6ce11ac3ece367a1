package tfplan

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// resource is one instance, with what happens to it.
type resource struct {
	*tfjson.ResourceChange
	plan *Plan
	// config is nil where the plan does not have its block, as after that was removed.
	config *tfjson.ConfigResource
	// isDeferred is set where Terraform will plan it only in a later round.
	isDeferred bool
}

func (r *resource) has(action tfjson.Action) bool { return slices.Contains(r.Change.Actions, action) }

// isChanged is false for one that Terraform only forgets.
func (r *resource) isChanged() bool {
	return r.has(tfjson.ActionCreate) || r.has(tfjson.ActionUpdate) || r.has(tfjson.ActionDelete)
}

// states has what is there before and afterwards. Each is nil where there is nothing.
func states[State any](r *resource) (before, after *State, err error) {
	was, is := r.Change.Before, r.Change.After
	if r.has(tfjson.ActionForget) && r.has(tfjson.ActionCreate) {
		was = nil
	} else if r.has(tfjson.ActionForget) {
		is = was
	}
	if err := errors.Join(convert(was, &before), convert(is, &after)); err != nil {
		return nil, nil, errors.New("an attribute has a type that this release does not expect of its provider")
	}
	return before, after, nil
}

// convert gives one of tfjson's values a type.
func convert[T any](value any, into *T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// block is one that can be given once, and that a plan has as a list.
type block[T any] []T

func (b block[T]) get() (value T) {
	if len(b) > 0 {
		return b[0]
	}
	return value
}

// eachMark visits the paths that one of tfjson's masks sets to true, with the part of a value that is there.
func eachMark(mask, value any, path []string, visit func(path []string, value any)) {
	switch marks := mask.(type) {
	case bool:
		if marks {
			visit(path, value)
		}
	case []any:
		items, _ := value.([]any)
		items = append(slices.Clip(items), make([]any, len(marks))...)
		for i, mark := range marks {
			eachMark(mark, items[i], append(slices.Clip(path), strconv.Itoa(i)), visit)
		}
	case map[string]any:
		fields, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(marks)) {
			eachMark(marks[key], fields[key], append(slices.Clip(path), key), visit)
		}
	}
}

// attribute is the path of one.
type attribute []string

func (a attribute) String() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(a), isIndex), ".")
}

func isIndex(step string) bool { return strings.Trim(step, "0123456789") == "" }

func (r *resource) unknownAttributes() (all []attribute) {
	eachMark(r.Change.AfterUnknown, nil, nil, func(path []string, _ any) { all = append(all, path) })
	return all
}

// overlaps reports whether one of two attributes is within the other.
func overlaps(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

// unknownAmong names the unknown attributes under a path that touch one of bearing.
// Those in optional are unknown in a new resource even where they are left out, so they count only if the configuration sets them.
func (r *resource) unknownAmong(under attribute, bearing, optional []string) (names []string) {
	for _, path := range r.unknownAttributes() {
		if len(path) < len(under) || !slices.Equal(path[:len(under)], under) {
			continue
		}
		name := path[len(under):].String()
		touches := func(other string) bool { return overlaps(name, other) }
		if slices.ContainsFunc(bearing, touches) || slices.ContainsFunc(optional, touches) && !r.leavesOut(path) {
			names = append(names, path.String())
		}
	}
	return slices.Compact(names)
}

// leavesOut reports whether an unknown attribute is only a default of the provider's.
func (r *resource) leavesOut(path attribute) bool {
	expression, _ := r.expressionAt(path)
	return r.has(tfjson.ActionCreate) && expression == nil
}

// expressionAt is nil where the configuration has none. isHidden is set where a dynamic block on the way may have one.
func (r *resource) expressionAt(path attribute) (found *tfjson.Expression, isHidden bool) {
	if r.config == nil {
		return nil, true
	}
	expressions := r.config.Expressions
	for ; len(path) > 0; path = path[2:] {
		found = expressions[path[0]]
		switch {
		case found == nil || found.ExpressionData == nil:
			return nil, len(path) > 1
		case len(path) < 3 || found.NestedBlocks == nil:
			return found, false
		}
		index, _ := strconv.Atoi(path[1])
		if index >= len(found.NestedBlocks) {
			return nil, true
		}
		expressions = found.NestedBlocks[index]
	}
	return nil, false
}

// differs reports whether an update changes one of some attributes. Each is its path from under on, with dots.
func (r *resource) differs(under attribute, names ...string) bool {
	return r.differsBetween(under, under, names...)
}

// differsBetween is for a block that may have moved within its list.
func (r *resource) differsBetween(was, is attribute, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		path := strings.Split(name, ".")
		return !reflect.DeepEqual(valueAt(r.Change.Before, slices.Concat(was, path)), valueAt(r.Change.After, slices.Concat(is, path)))
	})
}

// valueAt goes into a block where the path has no index. It is nil for any value that is empty, since providers mix those up.
func valueAt(value any, path attribute) any {
	switch container := value.(type) {
	case map[string]any:
		if len(path) > 0 {
			return valueAt(container[path[0]], path[1:])
		}
	case []any:
		index, rest := 0, path
		if len(path) > 0 && isIndex(path[0]) {
			index, _ = strconv.Atoi(path[0])
			rest = path[1:]
		}
		if len(path) > 0 && index < len(container) {
			return valueAt(container[index], rest)
		}
	}
	if text, _ := json.Marshal(value); len(path) > 0 || slices.Contains([]string{`""`, "[]", "{}", "false", "0"}, string(text)) {
		return nil
	}
	return value
}
