package specpolicy

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// The policies' CEL is in the named parts under cel/. README.md there explains them.
//
//go:embed cel/*.cel
var parts embed.FS

// settings names the parts that each handle one kind of setting. The stamp is first, since it makes the map of annotations.
var settings = []string{"stamp", "resources", "node_selector", "affinity", "tolerations", "shared_memory", "classes", "queue"}

// expressions renders the parts for some kinds.
type expressions struct {
	kinds     []workloadKind
	templates *template.Template
}

func newExpressions(kinds []workloadKind) *expressions {
	e := &expressions{kinds: kinds}
	e.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"labelledIn": e.labelledIn, "ofEachSetting": e.ofEachSetting, "kindsThatPredatePolicy": kindsThatPredatePolicy,
		"values": values, "pairs": pairs, "ensure": ensure, "removeWhere": removeWhere, "replaceOrAppend": replaceOrAppend,
	}).ParseFS(parts, "cel/*.cel"))
	return e
}

// part is one expression, on one line.
func (e *expressions) part(name string) string {
	var text strings.Builder
	if err := e.templates.ExecuteTemplate(&text, name, nil); err != nil {
		panic(err) // The parts are embedded, and take no input.
	}
	return strings.Join(strings.Fields(comment.ReplaceAllString(text.String(), "")), " ")
}

var comment = regexp.MustCompile(`(?m)^\s*//.*$`)

// ofEachSetting joins one section of every setting's part with an operator.
func (e *expressions) ofEachSetting(section, operator string) string {
	sections := make([]string, len(settings))
	for i, setting := range settings {
		sections[i] = "(" + e.part(setting+"."+section) + ")"
	}
	return "(" + strings.Join(sections, " "+operator+" ") + ")"
}

// labelledIn lists the pod templates of an object that name a spec, or with all, every one. No object, however odd, makes it fail.
// Each has its JSON pointer in at, and an id that stays when its list is put in another order.
func (e *expressions) labelledIn(object string, all bool) string {
	var byKind string
	for _, kind := range e.kinds {
		var found []string
		for _, location := range kind.locations() {
			found = append(found, location.templatesIn(object))
		}
		byKind += fmt.Sprintf(
			"request.kind.kind == '%s' && request.kind.group == '%s' ? %s : ",
			kind.kind,
			kind.group,
			strings.Join(found, " + "),
		)
	}
	labelled := hasPath("found.template", "metadata", "labels") + " && type(found.template.metadata.labels) != list && " +
		"found.template.metadata.labels[?'" + spec.NameLabel + "'].orValue('') != ''"
	if all {
		return fmt.Sprintf(
			"(%s[]).map(found, {'at': found.at, 'id': found.id, 'template': found.template, 'labelled': dyn(%s)})",
			byKind,
			labelled,
		)
	}
	return fmt.Sprintf("(%s[]).filter(found, %s)", byKind, labelled)
}

func (l podTemplateLocation) templatesIn(object string) string {
	pointer := func(fields []string) string { return "'" + strings.Join(append([]string{""}, fields...), "/") + "'" }
	entry := func(at, id, root string) string {
		return fmt.Sprintf("{'at': dyn(%s), 'id': dyn(%s), 'template': dyn(%s)}", at, id, selectPath(root, l.fields))
	}
	if l.list == nil {
		return fmt.Sprintf("(%s ? [%s] : [])", hasPath(object, l.fields...), entry(pointer(l.fields), pointer(l.fields), object))
	}
	items := selectPath(object, l.list)
	return fmt.Sprintf(
		"(%s && type(%s) == list ? %[2]s.transformList(i, item, %s, %s) : [])",
		hasPath(object, l.list...),
		items,
		hasPath("item", l.fields...),
		entry(
			pointer(l.list)+" + '/' + string(i) + "+pointer(l.fields),
			"[dyn("+pointer(l.list)+"), item.?"+l.key+".orValue(dyn(i))]",
			"item",
		),
	)
}

func selectPath(root string, fields []string) string {
	return strings.Join(append([]string{"dyn(" + root + ")"}, fields...), ".")
}

// hasPath guards against lists, since has is false on any other value that lacks the field, but fails on those.
func hasPath(root string, fields ...string) string {
	guards := []string{"true"}
	for i := range fields {
		guards = append(guards, fmt.Sprintf("type(%s) != list && has(%s)", selectPath(root, fields[:i]), selectPath(root, fields[:i+1])))
	}
	return strings.Join(guards, " && ")
}

func kindsThatPredatePolicy() string {
	var names []string
	for _, kind := range workloadKinds() {
		if kind.predatesPolicy {
			names = append(names, "'"+kind.group+"/"+kind.kind+"'")
		}
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// values lists what follows "kind:" in some words of a stamp.
func values(kind, words string) string {
	return fmt.Sprintf("%s.map(word, word.startsWith('%s:'), word.substring(%d))", words, kind, len(kind)+1)
}

// pairs is values, each split into its key and its value.
func pairs(kind, words string) string {
	return values(kind, words) + ".map(pair, pair.split('=')).filter(pair, size(pair) == 2)"
}

// ensure is the edit that makes an "object", "map" or "list" at path, where the optional has none.
// An empty map or list is not in the JSON that is patched, so it is made again.
func ensure(kind, optional, path string) string {
	if kind == "object" {
		return fmt.Sprintf("(%s.hasValue() ? [] : ['map ' + %s])", optional, path)
	}
	return fmt.Sprintf("(size(%s.orValue([])) > 0 ? [] : ['%s ' + %s])", optional, kind, path)
}

// removeWhere is the edits that remove each item of a list for which condition holds.
func removeWhere(list, path, condition string) string {
	return fmt.Sprintf(
		"%s.transformList(n, item, %s, n).transformList(removed, n, 'remove ' + %s + '/' + string(n - removed))",
		list,
		condition,
		path,
	)
}

// replaceOrAppend is the edits that put a new map in place of the first item for which condition holds, or else last.
// fill is the edits of that map, whose pointer is at.
func replaceOrAppend(optional, path, condition, fill string) string {
	const edits = ` + [%[1]s.orValue([])].map(items, [(items.transformList(n, item, %[3]s, n) + [size(items)])[0]].map(n,
		[%[2]s + '/' + string(n)].map(at, (n < size(items) ? ['remove ' + at] : []) + ['map ' + at] + %[4]s)[0])[0])[0]`
	return ensure("list", optional, path) + fmt.Sprintf(edits, optional, path, condition, fill)
}
