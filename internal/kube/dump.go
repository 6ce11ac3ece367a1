package kube

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

const maxDump = 4 << 30

const howToSave = "Save it with `terraform-provider-aiinfra snapshot`, or `kubectl get nodes,pods -A -o json`."

// notKubernetes stands for the kind of a document that has none.
const notKubernetes = "-"

var errCutShort = errors.New("it is cut short")

// document is a list, or one object on its own.
type document struct {
	item
	Items    itemStream      `json:"items"`
	Snapshot *snapshotHeader `json:"aiinfra"`
}

// itemStream hands on each item as it is decoded, so that a list is never in memory whole.
type itemStream struct {
	add     func(*item) error
	present bool
}

func (s *itemStream) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	s.present = true
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '[' {
		return errors.New("items is not a list")
	}
	for decoder.PeekKind() != ']' {
		var next item
		if err := json.UnmarshalDecode(decoder, &next); err != nil {
			return err
		}
		if err := s.add(&next); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func newDecoder(r io.Reader) *jsontext.Decoder {
	// Neither check bears on what is read, and a file saved in a Windows code page would fail the second.
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// ReadDump reads a saved dump or snapshot.
func ReadDump(path string) (*Report, error) {
	var report *Report
	err := textfile.WithBytes(path, maxDump, func(r io.Reader) (err error) {
		report, err = decodeDump(r)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; a relative path starts at the directory that Terraform runs in")
	}
	if err != nil {
		return nil, fmt.Errorf("the dump %s cannot be used: %w. %s", path, err, howToSave)
	}
	return report, nil
}

func decodeDump(r io.Reader) (*Report, error) {
	var dump dumpReader
	// The inner buffer spares a large file the decoder's small reads. The outer one is for looking ahead.
	text := bufio.NewReaderSize(textfile.Decode(bufio.NewReaderSize(r, 1<<16)), 1<<16)
	read := dump.readYAML
	if start, _ := text.Peek(text.Size()); utilyaml.IsJSONBuffer(start) {
		read = dump.readJSON
	}
	if err := read(text); err != nil {
		return nil, err
	}
	return dump.report()
}

type dumpReader struct {
	objects
	documents int
	header    *snapshotHeader
	needsKind bool
}

func (d *dumpReader) readJSON(r io.Reader) error {
	decoder := newDecoder(r)
	for {
		doc := document{Items: itemStream{add: func(i *item) error { return d.add(i, i.kind()) }}}
		err := json.UnmarshalDecode(decoder, &doc)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutShort
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return describeDecodeError(err)
		}
		if err := d.finish(&doc); err != nil {
			return err
		}
	}
}

func (d *dumpReader) finish(doc *document) error {
	d.documents++
	d.header = cmp.Or(doc.Snapshot, d.header)
	switch {
	case !doc.Items.present && strings.HasSuffix(doc.Kind, "List"):
		return errCutShort
	case !doc.Items.present:
		return d.add(&doc.item, cmp.Or(doc.kind(), notKubernetes))
	case d.needsKind && !strings.HasSuffix(doc.Kind, "List"):
		return fmt.Errorf("%w: its items are not followed by `kind: List`", errCutShort)
	case doc.Metadata.Continue != "":
		return fmt.Errorf("%w: it is one page of a longer list", errCutShort)
	case doc.Kind == "PodList":
		d.sawPods = true
	case doc.Kind != "" && doc.Kind != "List" && doc.Kind != "NodeList":
		d.otherKind = doc.Kind
	}
	return nil
}

func describeDecodeError(err error) error {
	if tooLarge, ok := errors.AsType[*textfile.TooLargeError](err); ok {
		return tooLarge
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case semantic.JSONPointer == "":
		return errors.New("it holds no Kubernetes object; the table that kubectl prints without -o is not a dump")
	case semantic.Err != nil:
		return fmt.Errorf("at %s, %w", semantic.JSONPointer, semantic.Err)
	}
	return fmt.Errorf("the value at %s has the wrong type; in YAML, a label's value needs quotes if it looks like a number or true", semantic.JSONPointer)
}

func (d *dumpReader) report() (*Report, error) {
	switch {
	case d.documents == 0:
		return nil, errors.New("it is empty")
	case len(d.nodes) == 0 && d.otherKind == notKubernetes:
		return nil, errors.New("it holds no Node, nor any Kubernetes object; a saved AIHC overview belongs in an aihc block")
	case len(d.nodes) == 0 && d.otherKind != "":
		return nil, fmt.Errorf("it holds no Node, but a Kubernetes %s", d.otherKind)
	case len(d.nodes) == 0 && d.sawPods && d.header == nil:
		return nil, errors.New("it holds pods but no Node")
	case len(d.nodes) > 0 && !slices.ContainsFunc(d.nodes, func(node *item) bool { return len(node.allocatable()) > 0 }):
		return nil, fmt.Errorf("%w, or was edited: no node has status.allocatable", errCutShort)
	}
	names := map[string]bool{}
	for _, node := range d.nodes {
		if names[node.Metadata.Name] {
			return nil, fmt.Errorf("it holds the node %q twice, as when a new dump is appended to an old one", node.Metadata.Name)
		}
		names[node.Metadata.Name] = true
		for _, t := range node.Spec.Taints {
			if _, err := spec.ParseToleration(t.Key + "=" + t.Value + ":" + string(t.Effect)); err != nil {
				return nil, fmt.Errorf("the node %q has a taint that Kubernetes would refuse: %w", node.Metadata.Name, err)
			}
		}
	}
	report := &Report{objects: d.objects, saved: true}
	if d.header != nil {
		report.header = *d.header
		report.sawPods = !slices.Contains(d.header.Denied, pods.plural)
	}
	return report, nil
}
