// Package snapshot reads the dumps that kubectl writes, and reads and writes the provider's own snapshots.
package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

const maxDump = 4 << 30

const howToSave = "Save it with `kubectl aiinfra snapshot > FILE`."

// notKubernetes stands for the kind of a document that has none.
const notKubernetes = "-"

var errCutShort = errors.New("it is cut short")

// document is a list, or one object on its own.
type document struct {
	Items    inventory.ItemStream `json:"items"`
	Snapshot *header              `json:"aiinfra"`
	// Rest is all else: the whole of an object on its own.
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // It knows only the options of the older encoding/json.
}

// Read reads a saved dump or snapshot.
func Read(path string, registry kinds.Registry) (*inventory.Inventory, error) {
	var objects *inventory.Inventory
	err := checkNotAFolder(path)
	if err == nil {
		err = textfile.WithBytes(path, maxDump, func(r io.Reader) (err error) {
			objects, err = decodeDump(r, registry)
			return err
		})
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; a relative path starts at the directory that Terraform runs in")
	}
	if err != nil {
		return nil, fmt.Errorf("the dump %s cannot be used: %w. %s", path, err, howToSave)
	}
	return objects, nil
}

func decodeDump(r io.Reader, registry kinds.Registry) (*inventory.Inventory, error) {
	dump := dumpReader{objects: inventory.Inventory{Saved: true, Registry: registry}}
	// The inner buffer spares a large file the decoder's small reads. The outer one is for looking ahead.
	text := bufio.NewReaderSize(textfile.Decode(bufio.NewReaderSize(r, 1<<16)), 1<<16)
	read := dump.readYAML
	if start, _ := text.Peek(text.Size()); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		read = dump.readJSON
	} else if describeOutput.Match(start) {
		return nil, errDescribed
	}
	if err := read(text); err != nil {
		return nil, err
	}
	return dump.inventory()
}

type dumpReader struct {
	objects   inventory.Inventory
	documents int
	header    *header
	needsKind bool
	// soundFields has each field of a node that has been checked, by its place.
	soundFields map[string]bool
	// otherKind is the last kind that was passed over.
	otherKind string
	// kindless has the items that only their list's kind can identify. It may come after them.
	kindless [][]byte
	peeker   jsontext.Decoder
}

func (d *dumpReader) readJSON(r io.Reader) error {
	decoder := inventory.NewDecoder(r)
	for {
		doc := document{Items: inventory.ItemStream{Add: func(item []byte) error { return d.add(item, metav1.TypeMeta{}) }}}
		err := json.UnmarshalDecode(decoder, &doc)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutShort
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return inventory.DescribeDecodeError(err)
		}
		if err := d.finish(&doc); err != nil {
			return err
		}
	}
}

func (d *dumpReader) finish(doc *document) error {
	d.documents++
	d.header = cmp.Or(doc.Snapshot, d.header)
	apiVersion, kind := d.typeOf(doc.Rest)
	isList := strings.HasSuffix(kind, "List")
	var list struct {
		Metadata struct {
			Continue string `json:"continue"`
		} `json:"metadata"`
	}
	switch {
	case kind == batchKind:
		return nil
	case kind == clusterInfoList && d.documents == 2:
		return errClusterInfo
	case !doc.Items.Present && isList:
		return errCutShort
	case !doc.Items.Present:
		return inventory.DescribeDecodeError(d.add(doc.Rest, metav1.TypeMeta{Kind: notKubernetes}))
	case d.needsKind && !isList:
		return fmt.Errorf("%w: its items are not followed by `kind: List`", errCutShort)
	case inventory.Unmarshal(doc.Rest, &list) == nil && list.Metadata.Continue != "":
		return fmt.Errorf("%w: it is one page of a longer list", errCutShort)
	}
	if err := d.addKindless(metav1.TypeMeta{APIVersion: apiVersion, Kind: strings.TrimSuffix(kind, "List")}); err != nil {
		return err
	}
	if of := d.objects.KindOf(apiVersion, strings.TrimSuffix(kind, "List")); of != nil {
		d.objects.Filling(of).SetCoverage(inventory.Given)
	} else if kind != "" && kind != "List" {
		d.otherKind = kind
	}
	return nil
}

func (d *dumpReader) inventory() (*inventory.Inventory, error) {
	objects := &d.objects
	if err := cmp.Or(d.checkNotEmpty(), checkNodes(objects.Nodes.Items)); err != nil {
		return nil, err
	}
	if d.header != nil {
		migrate(d.header, objects)
		objects.TakenAt = d.header.TakenAt
	}
	// Every cluster has a PriorityClass, and only the guide's command saves it. That saves every kind of the first two roles.
	isWhole := d.header == nil && objects.PriorityClasses.Len() > 0
	for _, kind := range objects.Kinds() {
		list := objects.Filling(kind)
		// Appended dumps can overlap, as those of one namespace and of all do. A dump may also have been appended to a snapshot.
		list.Deduplicate()
		if d.header != nil && list.Len() == 0 {
			list.SetCoverage(d.header.coverage(kind))
		} else if isWhole && kind.Role != inventory.WorkloadReaderRole {
			list.SetCoverage(inventory.Given)
		}
	}
	objects.FindOwners()
	return objects, nil
}

func (d *dumpReader) checkNotEmpty() error {
	switch {
	case d.documents == 0:
		return errors.New("it is empty")
	case d.objects.Nodes.Len() > 0:
	case d.otherKind == notKubernetes:
		return errors.New("it holds no Node, nor any Kubernetes object; a saved AIHC overview belongs in an aihc block")
	case d.otherKind != "":
		return fmt.Errorf("it holds no Node, but a Kubernetes %s", d.otherKind)
	case d.objects.Pods.Coverage() == inventory.Given && d.header == nil:
		return errors.New("it holds pods but no Node")
	}
	return nil
}

func checkNodes(nodes []*inventory.Node) error {
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node *inventory.Node) bool { return len(node.Allocatable()) > 0 }) {
		return fmt.Errorf("%w, or was edited: no node has status.allocatable", errCutShort)
	}
	names := map[string]bool{}
	for _, node := range nodes {
		if names[node.Name] {
			return fmt.Errorf("it holds the node %q twice, as when a new dump is appended to an old one", node.Name)
		}
		names[node.Name] = true
		for _, t := range node.Spec.Taints {
			if _, err := spec.ParseToleration(t.Key + "=" + t.Value + ":" + string(t.Effect)); err != nil {
				return fmt.Errorf("the node %q has a taint that Kubernetes would refuse: %w", node.Name, err)
			}
		}
	}
	return nil
}
