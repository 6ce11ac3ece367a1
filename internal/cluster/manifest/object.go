// Package manifest reads what kubectl apply takes, and works out the pods that each object makes.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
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
	registry kinds.Registry
	// file is empty for an object of a cluster.
	file string
	line int
	json []byte
	// yaml is nil for JSON, whose fields take the object's line.
	yaml *yaml.Node
	// replaced is where a different object of the same name came before it.
	replaced *reason.Origin
	// prior is what Terraform has last applied under this name, or nil.
	prior *Object
	// isRecreated is set where Terraform first deletes the object of this name.
	isRecreated bool
}

// InPlaceOf is a copy that knows of the earlier object of its name.
func (o *Object) InPlaceOf(earlier *Object) *Object {
	later := *o
	later.replaced = earlier.replaced
	if !bytes.Equal(o.json, earlier.json) {
		later.replaced = earlier.origin("")
	}
	return &later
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
	return reason.Origin{File: e.File, Line: e.Line}.String() + ": " + e.Fault
}

// FromCluster is an object as the API server or a dump has it.
func FromCluster(text []byte, registry kinds.Registry) (*Object, error) {
	o := &Object{json: text, registry: registry}
	return o, o.decode(o)
}

// UseKinds reads some objects by a registry that has the user's own kinds.
func UseKinds(objects []*Object, registry kinds.Registry) {
	for _, object := range objects {
		object.registry = registry
	}
}

// Where is the file and the line.
func (o *Object) Where() string { return o.origin("").String() }

// Name is the prefix of one that the server will name.
func (o *Object) Name() string {
	return cmp.Or(o.Metadata.Name, strings.TrimSuffix(o.Metadata.GenerateName, "-"), "unnamed")
}

// Ref names the object. namespace serves where it names none.
func (o *Object) Ref(namespace string) reason.Ref {
	return reason.Ref{Kind: o.registry.TitleOf(o.APIVersion, o.Kind), Namespace: cmp.Or(o.Metadata.Namespace, namespace), Name: o.Name()}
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
func (o *Object) decode(into any) error { return o.decodeAt("", o.json, into) }

// decodeAt is for a part of the object, which is at a JSON pointer.
func (o *Object) decodeAt(at string, text []byte, into any) error {
	err := textfile.DescribeJSON(at, json.Unmarshal(text, into, inventory.Decoding))
	if described, ok := errors.AsType[*textfile.JSONError](err); ok {
		return o.fault(described.Pointer, described.Error())
	}
	return err
}

// CheckNamespace refuses an object that names another namespace than one which was asked for, as kubectl does.
func (o *Object) CheckNamespace(asked string) error {
	if own := o.Metadata.Namespace; own != "" && own != asked && !o.IsPassedOver() {
		fault := fmt.Sprintf("it is in the namespace %s, and -n says %s, so kubectl would refuse it; drop one of the two", own, asked)
		return o.fault("/metadata/namespace", fault)
	}
	return nil
}

// Placed is a copy that messages call by another name, with no line. namespace serves where the object names none.
func (o *Object) Placed(name, namespace string) *Object {
	placed := *o
	placed.file, placed.line, placed.yaml = name, 0, nil
	placed.Metadata.Namespace = cmp.Or(o.Metadata.Namespace, namespace)
	return &placed
}

// Equals compares the texts.
func (o *Object) Equals(other *Object) bool { return bytes.Equal(o.json, other.json) }

// JSON is the object as it was read.
func (o *Object) JSON() []byte { return o.json }

// After is a copy that knows what it takes the place of.
func (o *Object) After(prior *Object) *Object {
	later := *o
	later.prior = prior
	return &later
}

// Recreated is a copy that is made anew, so that any of its fields may differ from the cluster's.
func (o *Object) Recreated() *Object {
	later := *o
	later.isRecreated = true
	return &later
}

// IsRecreated reports whether the object came from Recreated.
func (o *Object) IsRecreated() bool { return o.isRecreated }
