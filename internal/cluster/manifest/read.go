package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

var (
	// jsonStart tells JSON from a YAML flow mapping, whose keys need no quotes.
	jsonStart = regexp.MustCompile(`^\s*\{\s*["}]`)
	separator = regexp.MustCompile(`(?m)^---`)
	yamlFault = regexp.MustCompile(`line (\d+): (.*)`)
)

// Read gives the objects of YAML or JSON, in any number of documents. file is what messages call it.
func Read(file string, r io.Reader) ([]*Object, error) {
	text, err := io.ReadAll(textfile.Decode(textfile.Limit(r, MaxBytes)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	// Files that were joined keep their byte order marks.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	reader := &reader{file: file}
	if jsonStart.Match(text) && !separator.Match(text) {
		err = reader.readJSON(text)
	} else {
		err = textfile.EachYAML(text, MaxBytes, reader.readYAML)
	}
	if _, isPlaced := errors.AsType[*Error](err); err != nil && !isPlaced {
		return nil, reader.placed(err, text)
	}
	return reader.objects, err
}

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
	if described, ok := errors.AsType[*textfile.JSONError](textfile.DescribeJSON("", err)); ok {
		found.Line, found.Fault = lineAt(text, described.Offset), described.Error()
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
	document, err := textfile.AsJSON(root, textfile.KeepLastKey)
	if document == nil || err != nil {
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
		const fault = "it lacks its apiVersion or its kind, so kubectl would refuse it. If it belongs to a chart, check what that renders: "
		return o.fault("", fault+
			"helm template CHART | kubectl aiinfra check -f -")
	}
	if kinds.GroupOf(o.APIVersion) == "kustomize.config.k8s.io" {
		return NotRendered(path.Dir(o.file), Kustomization)
	}
	if meant := o.misspeltKind(); meant != nil {
		return o.fault(
			"/kind",
			fmt.Sprintf("there is no kind %q in %q; write kind: %s and apiVersion: %s", o.Kind, o.APIVersion, meant.Name, meant.APIVersion),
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

// Renderer is something that turns a folder into manifests.
type Renderer struct{ holds, command string }

// The renderers.
var (
	Kustomization = Renderer{"a Kustomization", "kubectl kustomize"}
	Chart         = Renderer{"a chart", "helm template"}
)

// NotRendered refuses a folder whose files are not what would be applied.
func NotRendered(folder string, by Renderer) error {
	const format = "%s holds %s, so its files are not what would be applied. Check what it renders: %s %[1]s | kubectl aiinfra check -f -"
	return &Error{Fault: fmt.Sprintf(format,
		folder, by.holds, by.command)}
}
