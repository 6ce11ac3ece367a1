package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/structpb"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Expression is one in CEL, with where it was written.
type Expression struct {
	Text    string
	File    string
	Line    int
	program func() (cel.Program, error)
}

// UnmarshalYAML takes any scalar, so that count: 2 needs no quotes.
func (e *Expression) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: an expression is text; put it in quotes", node.Line)
	}
	e.Text, e.Line = node.Value, node.Line
	e.program = sync.OnceValues(e.compile)
	return nil
}

// MaxCost bounds the work of one evaluation. It is that of Kubernetes' own policies.
const MaxCost = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.DynType),
		cel.Variable("item", cel.DynType),
		cel.Variable("key", cel.StringType),
		cel.Variable("claims", cel.ListType(cel.StringType)),
		cel.Variable("hasStorage", cel.BoolType),
		cel.OptionalTypes(),
		ext.Bindings(),
		ext.Strings(),
		ext.Math(),
		ext.TwoVarComprehensions(),
		cel.Function("merge", cel.Overload("merge", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(merge))),
	)
})

// merge lays one map over another, at every depth. Any other value takes the place of what is under it.
func merge(under, over ref.Val) ref.Val {
	lower, isMap := under.(traits.Mapper)
	upper, isOverMap := over.(traits.Mapper)
	if !isMap || !isOverMap {
		return over
	}
	merged := map[ref.Val]ref.Val{}
	for _, layer := range []traits.Mapper{lower, upper} {
		for keys := layer.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			merged[key] = merge(merged[key], layer.Get(key))
		}
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, merged)
}

func (e *Expression) compile() (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(e.Text)
	if issues.Err() != nil {
		return nil, e.Fault(strings.Replace(issues.Errors()[0].Message, " (in container '')", "; a path starts with self or item", 1))
	}
	return env.Program(ast, cel.CostLimit(MaxCost))
}

// Fault is an error at the expression's file and line.
func (e *Expression) Fault(cause string) error { return fmt.Errorf("%s:%d: %s", e.File, e.Line, cause) }

// Scope is what an expression can see.
type Scope struct{ variables map[string]any }

// NewScope takes the object, the names of the claims in its namespace, and whether the source has a StorageClass.
func NewScope(object []byte, claims []string, hasStorage bool) (Scope, error) {
	var self any
	err := kjson.Unmarshal(object, &self)
	return Scope{map[string]any{"self": withoutNulls(self), "claims": claims, "hasStorage": hasStorage, "key": ""}}, err
}

// withoutNulls does what the API server does to a field that is written with no value.
func withoutNulls(value any) any {
	switch container := value.(type) {
	case map[string]any:
		maps.DeleteFunc(container, func(_ string, field any) bool { return withoutNulls(field) == nil })
	case []any:
		for _, item := range container {
			withoutNulls(item)
		}
	}
	return value
}

// ErrTooCostly is for an expression past MaxCost.
var ErrTooCostly = fmt.Errorf("the expression is past the limit on its cost, %d; have it loop over less", MaxCost)

// Evaluate gives an expression's value as JSON.
func (s Scope) Evaluate(e *Expression) ([]byte, error) {
	program, err := e.program()
	if err != nil {
		return nil, err
	}
	value, _, err := program.Eval(s.variables)
	if _, isCancelled := errors.AsType[interpreter.EvalCancelledError](err); isCancelled {
		return nil, fmt.Errorf("%s:%d: %w", e.File, e.Line, ErrTooCostly)
	} else if err != nil {
		return nil, e.Fault(err.Error())
	}
	plain, err := value.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, e.Fault("its value cannot be written as JSON; give an optional one a default with orValue")
	}
	return kjson.Marshal(plain.(*structpb.Value).AsInterface())
}

// ValueOf is fallback for a nil expression.
func ValueOf[T any](s Scope, e *Expression, fallback T) (value T, err error) {
	if e == nil {
		return fallback, nil
	}
	text, err := s.Evaluate(e)
	if err == nil && kjson.Unmarshal(text, &value) != nil {
		err = e.Fault("its value has the wrong type")
	}
	return value, err
}

// Entry is the scope for one entry of a list or a map.
type Entry struct {
	Scope
	// Step is its index or its key, and Name its key or its field name, or else its index.
	Step, Name string
}

// Entries has one with no step for a nil expression.
func (s Scope) Entries(each *Expression) (entries []Entry, err error) {
	if each == nil {
		return []Entry{{Scope: s}}, nil
	}
	add := func(step, name string, item any) {
		own := maps.Clone(s.variables)
		own["item"], own["key"] = item, cmp.Or(name, step)
		entries = append(entries, Entry{Scope{own}, step, cmp.Or(name, step)})
	}
	value, err := ValueOf[any](s, each, nil)
	switch container := value.(type) {
	case []any:
		for i, item := range container {
			fields, _ := item.(map[string]any)
			name, _ := fields["name"].(string)
			add(strconv.Itoa(i), name, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(container)) {
			add(key, key, container[key])
		}
	default:
		err = cmp.Or(err, each.Fault("its value is neither a list nor a map"))
	}
	return entries, err
}

// selection matches the fields that an expression reads of self or of item.
var selection = regexp.MustCompile(`\b(self|item)((?:\.\??[A-Za-z]\w*\b\(?)+)`)

// Paths has, as JSON pointers that start with self or item, the fields that the expression reads. The first is most often its subject.
func (e *Expression) Paths() (paths []string) {
	if e == nil {
		return nil
	}
	for _, match := range selection.FindAllStringSubmatch(e.Text, -1) {
		path := match[1]
		for field := range strings.SplitSeq(strings.ReplaceAll(match[2][1:], "?", ""), ".") {
			if !strings.HasSuffix(field, "(") {
				path += "/" + field
			}
		}
		paths = append(paths, path)
	}
	return paths
}

// IsPath reports whether the expression only reads one field.
func (e *Expression) IsPath() bool {
	return e != nil && selection.FindString(e.Text) == strings.TrimSpace(e.Text)
}
