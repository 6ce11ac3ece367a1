package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Terraform validates and plans every resource three times in a plan and apply. For each call the framework walks every
// attribute several times, looking for validators, defaults and plan modifiers, and that was two thirds of the provider's time.
// No attribute here has any: ValidateConfig and ModifyPlan do it all, and plan every computed attribute.
// So these two calls go straight to the resource. They give it no schema and no private state.

// ValidateResourceConfig calls the resource's ValidateConfig.
func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	known, ok := s.resources[req.TypeName]
	if !ok {
		return s.frameworkServer.ValidateResourceConfig(ctx, req)
	}
	var request resource.ValidateConfigRequest
	var response resource.ValidateConfigResponse
	var err error
	if request.Config.Raw, err = req.Config.Unmarshal(known.wireType); err != nil {
		return nil, err
	}
	known.create().ValidateConfig(ctx, request, &response)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: wireDiagnostics(response.Diagnostics)}, nil
}

// PlanResourceChange calls the resource's ModifyPlan.
func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	known, ok := s.resources[req.TypeName]
	if !ok {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}
	var request resource.ModifyPlanRequest
	var err error
	for into, from := range map[*tftypes.Value]*tfprotov6.DynamicValue{
		&request.Config.Raw: req.Config, &request.State.Raw: req.PriorState, &request.Plan.Raw: req.ProposedNewState,
	} {
		if *into, err = from.Unmarshal(known.wireType); err != nil {
			return nil, err
		}
	}
	response := resource.ModifyPlanResponse{Plan: request.Plan}
	planner := known.create()
	planner.Configure(ctx, resource.ConfigureRequest{ProviderData: s.provider.client}, &resource.ConfigureResponse{})
	planner.ModifyPlan(ctx, request, &response)

	planned, err := tfprotov6.NewDynamicValue(known.wireType, response.Plan.Raw)
	reply := &tfprotov6.PlanResourceChangeResponse{
		PlannedState: &planned, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, Diagnostics: wireDiagnostics(response.Diagnostics),
	}
	for _, replacing := range response.RequiresReplace {
		reply.RequiresReplace = append(reply.RequiresReplace, wirePath(replacing))
	}
	return reply, err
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
