package provider

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// knownResource is what the direct calls need of one type of resource.
type knownResource struct {
	create   func() managedResource
	schema   schema.Schema
	wireType tftypes.Type
}

// codec converts one call's values from and to the protocol, and gathers its errors.
type codec struct {
	knownResource
	err error
}

func (k knownResource) codec() *codec { return &codec{knownResource: k} }

// decode gives a State, which converts to a Config or a Plan.
func (c *codec) decode(encoded *tfprotov6.DynamicValue) tfsdk.State {
	value, err := encoded.Unmarshal(c.wireType)
	c.err = errors.Join(c.err, err)
	return tfsdk.State{Schema: c.schema, Raw: value}
}

func (c *codec) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	return c.encodeAs(c.wireType, value)
}

func (c *codec) encodeAs(of tftypes.Type, value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(of, value)
	c.err = errors.Join(c.err, err)
	return &encoded
}

// encodeIdentity is nil for a resource that was not created.
func (c *codec) encodeIdentity(identity *tfsdk.ResourceIdentity) *tfprotov6.ResourceIdentityData {
	if identity.Raw.IsNull() {
		return nil
	}
	return &tfprotov6.ResourceIdentityData{IdentityData: c.encodeAs(identity.Raw.Type(), identity.Raw)}
}

// decodePrivate fills in the framework's type for private state, which has no name outside it.
// It reports false where the state holds more than the one key that resources use.
func decodePrivate[T any, Private interface {
	*T
	privateState
}](ctx context.Context, encoded []byte, into *Private) bool {
	*into = new(T)
	if len(encoded) == 0 {
		return true
	}
	var keys map[string][]byte
	return json.Unmarshal(encoded, &keys) == nil && len(keys) == 1 && keys[catalogKey] != nil &&
		!(*into).SetKey(ctx, catalogKey, keys[catalogKey]).HasError()
}

func encodePrivate(ctx context.Context, private privateState) (encoded []byte) {
	if id, _ := private.GetKey(ctx, catalogKey); id != nil {
		encoded, _ = json.Marshal(map[string][]byte{catalogKey: id})
	}
	return encoded
}

func wireDiagnostics(diagnostics diag.Diagnostics) (wire []*tfprotov6.Diagnostic) {
	for _, diagnostic := range diagnostics {
		converted := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityError, Summary: diagnostic.Summary(), Detail: diagnostic.Detail()}
		if diagnostic.Severity() == diag.SeverityWarning {
			converted.Severity = tfprotov6.DiagnosticSeverityWarning
		}
		if located, ok := diagnostic.(diag.DiagnosticWithPath); ok {
			converted.Attribute = wirePath(located.Path())
		}
		wire = append(wire, converted)
	}
	return wire
}

// wirePath keeps the first step. A resource has no blocks, so its paths end at an argument.
func wirePath(at path.Path) *tftypes.AttributePath {
	return tftypes.NewAttributePath().WithAttributeName(at.Steps()[0].String())
}
