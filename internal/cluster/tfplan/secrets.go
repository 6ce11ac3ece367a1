package tfplan

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
)

// Secrets is the values of a plan that are marked sensitive. A nil Secrets has none.
type Secrets struct{ values sets.Set[string] }

const hidden = "(sensitive)"

func (s *Secrets) add(texts ...string) {
	if s.values == nil {
		s.values = sets.New[string]()
	}
	s.values.Insert(texts...).Delete("")
}

// textsIn has a value's strings, and the keys of its maps of strings. The keys of a block are the provider's, and no secret.
func textsIn(value any, isBlock bool) (texts []string) {
	switch container := value.(type) {
	case string:
		return []string{container}
	case []any:
		for _, item := range container {
			texts = append(texts, textsIn(item, true)...)
		}
	case map[string]any:
		for key, field := range container {
			texts = append(texts, textsIn(field, false)...)
			if _, isText := field.(string); isText && !isBlock {
				texts = append(texts, key)
			}
		}
	}
	return texts
}

func (s *Secrets) addVariables(module *tfjson.ConfigModule, values map[string]*tfjson.PlanVariable) {
	for name, variable := range cmp.Or(module, &tfjson.ConfigModule{}).Variables {
		if variable != nil && variable.Sensitive && values[name] != nil {
			s.add(textsIn(values[name].Value, true)...)
		}
	}
}

func (r *resource) eachSecret(visit func(path []string, state, value any)) {
	for _, side := range [][2]any{{r.Change.BeforeSensitive, r.Change.Before}, {r.Change.AfterSensitive, r.Change.After}} {
		eachMark(side[0], side[1], nil, func(path []string, value any) { visit(path, side[1], value) })
	}
}

func (s *Secrets) addResource(r *resource) {
	r.eachSecret(func(path []string, state, value any) {
		isBlock := len(path) == 0 || isIndex(path[len(path)-1])
		s.add(textsIn(value, isBlock)...)
		switch text, _ := value.(string); attribute(path).String() {
		case "manifest", "yaml_body":
			// Its provider always marks yaml_body, and itself shows all of it that is no secret.
			shown, _ := valueAt(state, attribute{"yaml_body_parsed"}).(string)
			s.add(sets.New(textsOfYAML(text)...).Delete(textsOfYAML(shown)...).UnsortedList()...)
		case "node_taints":
			for _, taint := range textsIn(value, true) {
				s.add(strings.Split(strings.Split(taint, ":")[0], "=")...)
			}
		}
	})
}

func textsOfYAML(text string) (texts []string) {
	documents, _ := textfile.YAMLDocuments([]byte(text), manifest.MaxBytes) // What does not parse is not read either.
	for _, document := range documents {
		var value any
		_ = json.Unmarshal(document, &value)
		texts = append(texts, textsIn(value, true)...)
	}
	return texts
}

func (r *resource) hasSecretNumbers() (has bool) {
	r.eachSecret(func(_ []string, _, value any) {
		_, isText := value.(string)
		has = has || value != nil && !isText
	})
	return has
}

// shortest is the length from which a secret is hidden even within a word.
const shortest = 6

// Hide replaces each secret in a text, also where a message has quoted it.
func (s *Secrets) Hide(text string) string {
	if s == nil || len(s.values) == 0 {
		return text
	}
	byLength := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	longestFirst := slices.SortedFunc(maps.Keys(s.values), byLength)
	const mark = "\x00" // It keeps one secret from being found in what has replaced another.
	for _, secret := range longestFirst {
		quoted := strconv.Quote(secret)
		switch {
		case len(secret) >= shortest:
			text = strings.NewReplacer(secret, mark, quoted[1:len(quoted)-1], mark, strings.ToLower(secret), mark).Replace(text)
		case strings.Contains(text, secret):
			text = regexp.MustCompile(`(^|\b|\B\W)`+regexp.QuoteMeta(secret)+`($|\b|\W\B)`).ReplaceAllString(text, "${1}"+mark+"${2}")
		}
	}
	return strings.ReplaceAll(text, mark, hidden)
}

// HideIn does that to every plain string that a pointer leads to. Words of a named type, such as a status, are the program's own.
func (s *Secrets) HideIn(pointer any) {
	if s != nil && len(s.values) > 0 {
		s.hideIn(reflect.ValueOf(pointer))
	}
}

func (s *Secrets) hideIn(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.CanSet() && value.Type() == reflect.TypeFor[string]() {
			value.SetString(s.Hide(value.String()))
		}
	case reflect.Pointer:
		s.hideIn(value.Elem())
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				s.hideIn(inner)
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			s.hideIn(value.Index(i))
		}
	case reflect.Map:
		if value.IsNil() || !value.CanSet() {
			return
		}
		rewritten := reflect.MakeMap(value.Type())
		for key, element := range value.Seq2() {
			rewritten.SetMapIndex(s.hiddenCopy(key), s.hiddenCopy(element))
		}
		value.Set(rewritten)
	}
}

func (s *Secrets) hiddenCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	s.hideIn(copied)
	return copied
}
