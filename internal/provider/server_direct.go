package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// In each call the framework walks every attribute several times, looking for blocks, validators, defaults, plan modifiers,
// write-only values and custom types. That costs more than all the provider's own work, and no resource here has any of them.
// So the calls that a plan makes for every resource, and creates, go straight to the resource. The rest take the framework's way.

// ValidateResourceConfig calls the resource's ValidateConfig.
func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	known, ok := s.resources[req.TypeName]
	if !ok {
		return s.frameworkServer.ValidateResourceConfig(ctx, req)
	}
	wire := known.codec()
	request := resource.ValidateConfigRequest{Config: tfsdk.Config(wire.decode(req.Config))}
	if wire.err != nil {
		return nil, wire.err
	}
	var response resource.ValidateConfigResponse
	known.create().ValidateConfig(ctx, request, &response)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: wireDiagnostics(response.Diagnostics)}, nil
}

// UpgradeResourceState re-encodes state that is of the current version. Terraform asks for that at every refresh.
func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if known, ok := s.resources[req.TypeName]; ok && req.RawState != nil && req.Version == known.schema.Version {
		if state, err := req.RawState.Unmarshal(known.wireType); err == nil {
			wire := known.codec()
			reply := &tfprotov6.UpgradeResourceStateResponse{UpgradedState: wire.encode(state)}
			return reply, wire.err
		}
	}
	return s.frameworkServer.UpgradeResourceState(ctx, req)
}

// ReadResource calls the resource's Read, except just after an import, when private state has a key of the framework's own.
func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	var request resource.ReadRequest
	known, ok := s.resources[req.TypeName]
	if !ok || !decodePrivate(ctx, req.Private, &request.Private) {
		return s.frameworkServer.ReadResource(ctx, req)
	}
	wire := known.codec()
	if request.State = wire.decode(req.CurrentState); wire.err != nil {
		return nil, wire.err
	}
	response := resource.ReadResponse{State: request.State, Identity: &tfsdk.ResourceIdentity{}, Private: request.Private}
	s.configured(ctx, known).Read(ctx, request, &response)

	reply := &tfprotov6.ReadResourceResponse{
		NewState: wire.encode(response.State.Raw), NewIdentity: wire.encodeIdentity(response.Identity),
		Private: encodePrivate(ctx, response.Private), Diagnostics: wireDiagnostics(response.Diagnostics),
	}
	return reply, wire.err
}

// PlanResourceChange calls the resource's ModifyPlan, which has to plan every computed attribute. It gets no private state.
func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	known, ok := s.resources[req.TypeName]
	if !ok {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}
	wire := known.codec()
	request := resource.ModifyPlanRequest{
		Config: tfsdk.Config(wire.decode(req.Config)), State: wire.decode(req.PriorState), Plan: tfsdk.Plan(wire.decode(req.ProposedNewState)),
	}
	if wire.err != nil {
		return nil, wire.err
	}
	response := resource.ModifyPlanResponse{Plan: request.Plan}
	s.configured(ctx, known).ModifyPlan(ctx, request, &response)

	reply := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: wire.encode(response.Plan.Raw), PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity,
		Diagnostics: wireDiagnostics(response.Diagnostics),
	}
	for _, replacing := range response.RequiresReplace {
		reply.RequiresReplace = append(reply.RequiresReplace, wirePath(replacing))
	}
	return reply, wire.err
}

// ApplyResourceChange calls the resource's Create where there is no prior state. It gets the plan, and no configuration.
func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	known, ok := s.resources[req.TypeName]
	if isNew, _ := req.PriorState.IsNull(); !ok || !isNew {
		return s.frameworkServer.ApplyResourceChange(ctx, req)
	}
	wire := known.codec()
	request := resource.CreateRequest{Plan: tfsdk.Plan(wire.decode(req.PlannedState))}
	if wire.err != nil {
		return nil, wire.err
	}
	response := resource.CreateResponse{
		State: tfsdk.State{Schema: known.schema, Raw: tftypes.NewValue(known.wireType, nil)}, Identity: &tfsdk.ResourceIdentity{},
	}
	decodePrivate(ctx, nil, &response.Private)
	s.configured(ctx, known).Create(ctx, request, &response)

	reply := &tfprotov6.ApplyResourceChangeResponse{
		NewState: wire.encode(response.State.Raw), NewIdentity: wire.encodeIdentity(response.Identity),
		Private: encodePrivate(ctx, response.Private), Diagnostics: wireDiagnostics(response.Diagnostics),
	}
	return reply, wire.err
}

func (s server) configured(ctx context.Context, known knownResource) managedResource {
	created := known.create()
	created.Configure(ctx, resource.ConfigureRequest{ProviderData: s.provider.client}, &resource.ConfigureResponse{})
	return created
}
