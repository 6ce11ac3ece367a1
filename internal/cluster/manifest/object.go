// Package manifest reads what kubectl apply takes, and works out the pods that each object makes.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// MaxBytes is the most that the manifests of one question can have.
const MaxBytes = 32 << 20

// Object is one document of a manifest, one item of a List, or an object that was read from a cluster.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
		Namespace    string `json:"namespace"`
	} `json:"metadata"`
	// file is empty for an object of a cluster.
	file string
	line int
	json []byte
	// yaml is nil for JSON, whose fields take the object's line.
	yaml *yaml.Node
	// replaced is where a different object of the same name came before it.
	replaced *reason.Origin
}

// Replace records that the object takes the place of an earlier one of its name.
func (o *Object) Replace(earlier *Object) {
	o.replaced = earlier.replaced
	if !bytes.Equal(o.json, earlier.json) {
		o.replaced = earlier.origin("")
	}
}

// Read gives the objects of YAML or JSON, in any number of documents. file is what messages call it.
func Read(file string, r io.Reader) ([]*Object, error) {
	text, err := io.ReadAll(textfile.Decode(textfile.Limit(r, MaxBytes)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	reader := &reader{file: file}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte(`{`)) && jsonStart.Match(text) {
		err = reader.readJSON(text)
	} else {
		err = textfile.EachYAML(text, MaxBytes, reader.readYAML)
	}
	if _, isPlaced := errors.AsType[*Error](err); err != nil && !isPlaced {
		return nil, reader.placed(err, text)
	}
	return reader.objects, err
}

// Error is a fault at a line of a manifest.
type Error struct {
	File  string
	Line  int
	Fault string
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Fault
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Fault)
}

var (
	// jsonStart tells JSON from a YAML flow mapping, whose keys need no quotes.
	jsonStart = regexp.MustCompile(`^\s*\{\s*["}]`)
	yamlFault = regexp.MustCompile(`line (\d+): (.*)`)
)

type reader struct {
	file    string
	objects []*Object
}

// placed gives a parser's error its file and line.
func (r *reader) placed(err error, text []byte) error {
	found := &Error{File: r.file, Line: 1, Fault: strings.TrimPrefix(err.Error(), "yaml: ")}
	if parts := yamlFault.FindStringSubmatch(err.Error()); parts != nil {
		found.Line, _ = strconv.Atoi(parts[1])
		found.Fault = "it is not valid YAML: " + parts[2]
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		found.Line = lineAt(text, syntax.ByteOffset)
		found.Fault = "it is not valid JSON: " + syntax.Err.Error()
	}
	if bytes.Contains(text, []byte("{{")) {
		found.Fault += ". If it is a chart's template, render it first with `helm template`"
	}
	return found
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n"))
}

func (r *reader) readJSON(text []byte) error {
	decoder := inventory.NewDecoder(bytes.NewReader(text))
	line := 1
	counted := 0
	for {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start := int(decoder.InputOffset()) - len(value)
		line += bytes.Count(text[counted:start], []byte("\n"))
		counted = start
		if err := r.add(&Object{file: r.file, line: line, json: value.Clone()}); err != nil {
			return err
		}
	}
}

func (r *reader) readYAML(root *yaml.Node) error {
	asKubectlReads(root)
	document, err := textfile.AsJSON(root)
	if document == nil {
		return err
	}
	return r.add(&Object{file: r.file, line: root.Content[0].Line, json: document, yaml: root.Content[0]})
}

// asKubectlReads follows YAML 1.1 where kubectl does: yes and no are booleans, and every key and date is text.
func asKubectlReads(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		switch word := strings.ToLower(child.Value); {
		case child.Kind != yaml.ScalarNode || child.Style != 0 || child.Tag == "!!merge":
			asKubectlReads(child)
		case isKey || child.Tag == "!!timestamp":
			child.Tag = "!!str"
		case word == "yes" || word == "on", word == "no" || word == "off":
			child.Tag = "!!bool"
			child.Value = strconv.FormatBool(word == "yes" || word == "on")
		}
	}
}

func (r *reader) add(o *Object) error {
	if o.json[0] != '{' {
		return o.fault("", "it is not a Kubernetes object, which has apiVersion and kind")
	}
	if err := o.decode(o); err != nil {
		return err
	}
	if strings.HasSuffix(o.Kind, "List") {
		return r.addItems(o)
	}
	if o.APIVersion == "" || o.Kind == "" {
		return o.fault("", "it lacks its apiVersion or its kind, so kubectl would refuse it")
	}
	if meant := misspeltKind(o); meant != nil {
		return o.fault(
			"/kind",
			fmt.Sprintf("there is no kind %q in %q; write kind: %s and apiVersion: %s", o.Kind, o.APIVersion, meant.name, meant.apiVersion),
		)
	}
	r.objects = append(r.objects, o)
	return nil
}

func (r *reader) addItems(list *Object) error {
	var whole struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := list.decode(&whole); err != nil {
		return err
	}
	line, rest := list.line, list.json
	for i, text := range whole.Items {
		// The items of a typed list have no kind of their own.
		item := &Object{APIVersion: list.APIVersion, Kind: strings.TrimSuffix(list.Kind, "List"), file: list.file, json: text}
		if list.yaml != nil {
			item.yaml = list.nodeAt(fmt.Sprint("/items/", i))
			line = item.yaml.Line
		} else if before, _, found := bytes.Cut(rest, text); found {
			line += bytes.Count(before, []byte("\n"))
			rest = rest[len(before):]
		}
		item.line = line
		if err := r.add(item); err != nil {
			return err
		}
	}
	return nil
}

// FromCluster is an object as the API server or a dump has it.
func FromCluster(text []byte) (*Object, error) {
	o := &Object{json: text}
	return o, o.decode(o)
}

// Name is the prefix of one that the server will name.
func (o *Object) Name() string {
	return cmp.Or(o.Metadata.Name, strings.TrimSuffix(o.Metadata.GenerateName, "-"), "unnamed")
}

// Ref names the object. namespace serves where it names none.
func (o *Object) Ref(namespace string) reason.Ref {
	ref := reason.Ref{Kind: o.Kind, Namespace: cmp.Or(o.Metadata.Namespace, namespace), Name: o.Name()}
	if kind := kindOf(o); kind != nil {
		ref.Kind = kind.Title()
	}
	return ref
}

// nodeAt is the deepest node on the way to a JSON pointer.
func (o *Object) nodeAt(pointer string) *yaml.Node {
	node := o.yaml
	for token := range jsontext.Pointer(pointer).Tokens() {
		node = cmp.Or(node.Alias, node)
		next, err := strconv.Atoi(token)
		if node.Kind == yaml.MappingNode {
			next, err = -1, nil
			for i := 0; i < len(node.Content); i += 2 {
				if node.Content[i].Value == token {
					next = i + 1
				}
			}
		}
		if err != nil || next < 0 || next >= len(node.Content) {
			break
		}
		child := *node.Content[next]
		if node.Kind == yaml.MappingNode {
			child.Line = node.Content[next-1].Line
		}
		node = &child
	}
	return node
}

func (o *Object) origin(pointer string) *reason.Origin {
	if o.yaml == nil {
		return &reason.Origin{File: o.file, Line: o.line}
	}
	return &reason.Origin{File: o.file, Line: o.nodeAt(pointer).Line}
}

func (o *Object) fault(pointer, fault string) error {
	return &Error{File: o.file, Line: o.origin(pointer).Line, Fault: fault}
}

// decode takes a pointer to a struct.
func (o *Object) decode(into any) error {
	err := json.Unmarshal(o.json, into, inventory.Decoding)
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	pointer := string(semantic.JSONPointer)
	fault := fieldName(pointer) + " has the wrong type"
	switch {
	case semantic.Err != nil:
		fault = fmt.Sprintf("%s cannot be used: %v", fieldName(pointer), semantic.Err)
	case semantic.GoType != nil && semantic.GoType.Kind() == reflect.String:
		fault = fieldName(pointer) + " must be text; put it in quotes"
	case semantic.JSONKind == '"':
		fault += "; take off its quotes"
	}
	return o.fault(pointer, fault)
}

// fieldName spells a JSON pointer as Kubernetes' own messages do.
func fieldName(pointer string) (name string) {
	for token := range jsontext.Pointer(pointer).Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name += "[" + token + "]"
		} else {
			name += "." + token
		}
	}
	return strings.TrimPrefix(name, ".")
}
