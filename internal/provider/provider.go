// Package provider is the Terraform side: schemas, conversions and diagnostics. The rules are in the packages of internal/app.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
)

const typePrefix = "aiinfra_"

type aiinfraProvider struct {
	version string
	// testJobs is read-locked by each test job that is running.
	testJobs sync.RWMutex
}

var (
	_ provider.ProviderWithValidateConfig = (*aiinfraProvider)(nil)
	_ provider.ProviderWithFunctions      = (*aiinfraProvider)(nil)
	_ provider.ProviderWithListResources  = (*aiinfraProvider)(nil)
	_ provider.ProviderWithActions        = (*aiinfraProvider)(nil)
)

func (p *aiinfraProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "aiinfra", p.version
}

func (*aiinfraProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerSchema()
}

func (*aiinfraProvider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	in := newInput(req.Config.Raw)
	readConfig(in)
	in.report(&resp.Diagnostics)
}

func (p *aiinfraProvider) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	in := newInput(req.Config.Raw)
	config := readConfig(in)
	if !in.report(&resp.Diagnostics) {
		return
	}
	if name := in.firstUnknown("strict", "fail_on"); name != "" {
		resp.Diagnostics.AddWarning(
			name+" is not known until apply",
			"In this plan, a spec that no longer fits gives a warning and not an error.",
		)
	}
	client := session.New(config)
	resp.DataSourceData, resp.ActionData = client, client
	resp.ResourceData = resourceData{client: client, changes: catalogsync.NewRunner(client)}
	resp.ListResourceData = resp.ResourceData
}

func (*aiinfraProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return newMetricResource() },
		func() resource.Resource { return newSpecResource() },
		func() resource.Resource { return newAssociationResource() },
		func() resource.Resource { return newAdmissionResource() },
		func() resource.Resource { return newCatalogResource() },
	}
}

func (*aiinfraProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return newMetricResource() },
		func() list.ListResource { return newSpecResource() },
		func() list.ListResource { return newAssociationResource() },
	}
}

func (*aiinfraProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		newMetricDataSource, newSpecDataSource, newSpecsDataSource, newFitDataSource, newSuggestedSpecsDataSource, newSpecFileDataSource,
		newOverviewDataSource, newPlanDataSource, newPlansDataSource, newPlacementDataSource, newReportDataSource, newWorkloadFitDataSource,
	}
}

func (*aiinfraProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		func() function.Function { return quantityFunction{} },
		func() function.Function { return specNameFunction{} },
	}
}

func (p *aiinfraProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return &testJobAction{running: &p.testJobs} }}
}
