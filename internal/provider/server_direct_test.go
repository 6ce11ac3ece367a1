package provider

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
)

// answer is a reply with its values decoded, since equal values need not be encoded alike.
type answer struct {
	Call            string
	State, Identity string
	Private         string
	Replaces        []*tftypes.AttributePath
	Diagnostics     []*tfprotov6.Diagnostic
}

// session makes the calls that Terraform would for one resource, and keeps the answers.
type session struct {
	t        *testing.T
	server   tfprotov6.ProviderServer
	typeName string
	schemas  *tfprotov6.GetProviderSchemaResponse
	identity *tfprotov6.GetResourceIdentitySchemasResponse
	answers  []answer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fromJSON(text string) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{JSON: []byte(text)}
}

func (s *session) record(a answer, state *tfprotov6.DynamicValue, identity *tfprotov6.ResourceIdentityData) {
	if state != nil {
		a.State = must(state.Unmarshal(s.schemas.ResourceSchemas[s.typeName].ValueType())).String()
	}
	if identity != nil && !must(identity.IdentityData.IsNull()) {
		a.Identity = must(identity.IdentityData.Unmarshal(s.identity.IdentitySchemas[s.typeName].ValueType())).String()
	}
	a.Call = s.typeName + " " + a.Call
	s.answers = append(s.answers, a)
}

func (s *session) validate(config string) {
	reply := must(s.server.ValidateResourceConfig(s.t.Context(), &tfprotov6.ValidateResourceConfigRequest{TypeName: s.typeName, Config: fromJSON(config)}))
	s.record(answer{Call: "validate", Diagnostics: reply.Diagnostics}, nil, nil)
}

func (s *session) plan(prior *tfprotov6.DynamicValue, config string) *tfprotov6.DynamicValue {
	reply := must(s.server.PlanResourceChange(s.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: s.typeName, PriorState: prior, Config: fromJSON(config), ProposedNewState: fromJSON(config),
	}))
	s.record(answer{Call: "plan", Replaces: reply.RequiresReplace, Diagnostics: reply.Diagnostics}, reply.PlannedState, reply.PlannedIdentity)
	return reply.PlannedState
}

func (s *session) create(config string) *tfprotov6.ApplyResourceChangeResponse {
	reply := must(s.server.ApplyResourceChange(s.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: s.typeName, PriorState: fromJSON("null"), Config: fromJSON(config), PlannedState: s.plan(fromJSON("null"), config),
	}))
	s.record(answer{Call: "create", Private: string(reply.Private), Diagnostics: reply.Diagnostics}, reply.NewState, reply.NewIdentity)
	return reply
}

func (s *session) refresh(state string, private []byte) {
	upgraded := must(s.server.UpgradeResourceState(s.t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: s.typeName, RawState: &tfprotov6.RawState{JSON: []byte(state)},
	}))
	s.record(answer{Call: "upgrade", Diagnostics: upgraded.Diagnostics}, upgraded.UpgradedState, nil)
	reply := must(s.server.ReadResource(s.t.Context(), &tfprotov6.ReadResourceRequest{TypeName: s.typeName, CurrentState: upgraded.UpgradedState, Private: private}))
	s.record(answer{Call: "read", Private: string(reply.Private), Diagnostics: reply.Diagnostics}, reply.NewState, reply.NewIdentity)
}

// The direct calls stand in for the framework's, so a new release of it, or a new kind of attribute, must not make the two differ.
func TestDirectCallsAnswerAsTheFrameworkDoes(t *testing.T) {
	dir := t.TempDir()
	catalog := filepath.Join(dir, "catalog")
	providerConfig := must(json.Marshal(map[string]any{"catalog_path": catalog, "cluster": []map[string]string{{
		"name": "lab", "snapshot": TempFile(t, "lab.json", `{"kind": "Node", "status": {"allocatable": {"cpu": "8", "pods": "110"}}}`),
	}}}))
	privateOf := func(id string) []byte {
		return must(json.Marshal(map[string][]byte{catalogKey: must(json.Marshal(id))}))
	}

	run := func(server tfprotov6.ProviderServer) []answer {
		Must(t, os.RemoveAll(catalog))
		WriteFile(t, filepath.Join(catalog, "catalog.yaml"), "{apiVersion: aiinfra.internal/v1, kind: Catalog, metadata: {name: catalog}, spec: {id: ours}}")
		s := &session{t: t, server: server}
		s.schemas = must(server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
		s.identity = must(server.GetResourceIdentitySchemas(t.Context(), &tfprotov6.GetResourceIdentitySchemasRequest{}))
		if reply := must(server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: fromJSON(string(providerConfig))})); reply.Diagnostics != nil {
			t.Fatal(reply.Diagnostics[0])
		}
		for _, c := range []struct{ typeName, config, invalid, other string }{
			{"aiinfra_spec_metric", `{"name": "a", "k8s_key": "example.com/a"}`, `{"name": "A", "k8s_key": ""}`, `{"name": "b", "k8s_key": "example.com/a"}`},
			{"aiinfra_resource_spec", `{"name": "a", "cpu": "4 vCPU"}`, `{"name": "a", "memory": "4GB"}`, `{"name": "b", "cpu": "4"}`},
			{
				"aiinfra_cluster_association", `{"cluster": "lab", "spec": {"name": "a", "cpu": "4"}}`,
				`{"cluster": "lab", "spec": {"name": "a", "cpu": "-4"}}`, `{"cluster": "lab", "spec": {"name": "b", "cpu": "400"}}`,
			},
		} {
			s.typeName = c.typeName
			s.validate(c.config)
			s.validate(c.invalid)
			created := s.create(c.config)
			if created.Diagnostics != nil {
				t.Fatal(created.Diagnostics[0])
			}
			s.create(c.config) // It exists.
			s.plan(created.NewState, c.other)
			s.refresh(c.config, created.Private)
			s.refresh(c.config, nil)
			s.refresh(c.config, privateOf("another catalog"))
			s.refresh(c.config, []byte(`{"later_key":"dHJ1ZQ=="}`))
			s.refresh(c.other, created.Private) // It is gone.
			s.refresh(`{"later_attribute": 1, `+c.config[1:], created.Private)
		}
		return s.answers
	}
	if diff := cmp.Diff(run(NewServer("test").(server).frameworkServer), run(NewServer("test"))); diff != "" {
		t.Errorf("the framework (-) and the direct calls (+) differ:\n%s", diff)
	}
}
