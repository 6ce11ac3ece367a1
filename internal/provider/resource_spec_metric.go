package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

var metricDefinition = resourceDefinition{
	name:        "spec_metric",
	description: "One kind of accelerator: the key that nodes report it under, and the label that tells it from other models.",
	attributes:  append(metricArguments.attributes(), outputs(text("id", "The metric's name."))...),
	identity:    map[string]string{"name": "The metric's name."},
	validate:    func(config input) { readMetric(config) },
}

type metricResource struct{ resourceBase }

func newMetricResource() *metricResource {
	return &metricResource{resourceBase{resourceDefinition: &metricDefinition}}
}

func nameIdentity(name string) values { return values{"name": textValue(name)} }

func metricState(metric spec.Metric) values {
	return metricArguments.write(metric).with(values{"id": textValue(metric.Name)})
}

func (r *metricResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	planned := valuesOf(req.Plan.Raw)
	planReplacement(req, resp, planned, "name")
	resp.Plan.Raw = planned.object()
}

func (r *metricResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	metric := metricArguments.read(newInput(req.Plan.Raw))
	catalog := r.catalogForCreate(ctx, resp)
	if catalog == nil || failed(&resp.Diagnostics, fmt.Sprintf("Cannot create metric %q", metric.Name), catalog.SaveMetric(ctx, nil, metric)) {
		return
	}
	resp.State.Raw = valuesOf(req.Plan.Raw).with(values{"id": textValue(metric.Name)}).object()
	resp.Identity.Raw = nameIdentity(metric.Name).object()
}

func (r *metricResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := metricArguments.read(newInput(req.State.Raw))
	resp.Identity.Raw = nameIdentity(prior.Name).object()
	catalog, importing := r.catalogForRead(ctx, req, resp)
	if catalog == nil {
		return
	}
	switch stored, err := catalog.Metric(ctx, prior.Name); {
	case failed(&resp.Diagnostics, fmt.Sprintf("Cannot read metric %q", prior.Name), err):
	case stored == nil:
		resp.State.RemoveResource(ctx)
	case importing:
		resp.State.Raw = metricState(*stored).object()
	default:
		resp.State.Raw = valuesOf(req.State.Raw).refreshed(metricState(*stored), stored.Diff(prior)).object()
	}
}

func (r *metricResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, metric := metricArguments.read(newInput(req.State.Raw)), metricArguments.read(newInput(req.Plan.Raw))
	resp.Identity.Raw = nameIdentity(metric.Name).object()
	catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics)
	if catalog != nil && !failed(&resp.Diagnostics, fmt.Sprintf("Cannot update metric %q", metric.Name), catalog.SaveMetric(ctx, &prior, metric)) {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *metricResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := metricArguments.read(newInput(req.State.Raw))
	if catalog := r.catalogOf(ctx, req.Private, &resp.Diagnostics); catalog != nil {
		inUse, err := catalog.DeleteMetric(ctx, prior)
		failed(&resp.Diagnostics, fmt.Sprintf("Cannot delete metric %q", prior.Name), err)
		tell(&resp.Diagnostics, inUse)
	}
}

func (r *metricResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importByName(ctx, "name", spec.CheckName, req, resp)
}

func (r *metricResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{MarkdownDescription: "Lists the catalog's metrics, for `terraform query`."}
}

func (r *metricResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	r.streamCatalog(ctx, req, stream, func(catalog *backend.Catalog) (found []listed, err error) {
		metrics, err := catalog.Metrics(ctx)
		for _, metric := range metrics {
			found = append(found, listed{metric.Name, nameIdentity(metric.Name), metricState(metric)})
		}
		return found, err
	})
}
