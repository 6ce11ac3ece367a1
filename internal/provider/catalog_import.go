package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// object is a dynamic value with the types of its entries.
func object(entries map[string]tftypes.Value) tftypes.Value {
	types := make(map[string]tftypes.Type, len(entries))
	for key, value := range entries {
		types[key] = value.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, entries)
}

// argumentsOf is a model as someone would type it: without what is null, or is one of leftOut.
func argumentsOf[Model any](ctx context.Context, attributes resourceAttributes, model Model, leftOut ...string) map[string]tftypes.Value {
	state := tfsdk.State{Schema: schema.Schema{Attributes: attributes}}
	if diagnostics := state.Set(ctx, model); diagnostics.HasError() {
		panic(fmt.Sprint(diagnostics)) // The model and the attributes are both this package's.
	}
	arguments := maps.Clone(newInput(state.Raw).entries())
	maps.DeleteFunc(arguments, func(name string, value tftypes.Value) bool {
		return value.IsNull() || slices.Contains(leftOut, name)
	})
	return arguments
}

// catalogArgumentsOf is the inverse of readCatalogContents.
func catalogArgumentsOf(ctx context.Context, contents store.Contents) map[string]tftypes.Value {
	byName := func(arguments map[string]tftypes.Value, metric *spec.Metric) map[string]tftypes.Value {
		if metric != nil && contents.Metrics[metric.Name].Diff(*metric) == nil {
			arguments["accelerator"] = tftypes.NewValue(tftypes.String, metric.Name)
		}
		return arguments
	}
	metrics := map[string]tftypes.Value{}
	specs := map[string]tftypes.Value{}
	offers := map[string]map[string]tftypes.Value{}
	for name, metric := range contents.Metrics {
		metrics[name] = object(argumentsOf(ctx, metricAttributes(), newMetricModel(metric), "name"))
	}
	for name, s := range contents.Specs {
		if s.IsEnabled() {
			s.Enabled = nil
		}
		specs[name] = object(byName(argumentsOf(ctx, specAttributes(), newSpecModel(s), "name"), s.Accelerator))
	}
	for id, offer := range contents.Offers {
		leftOut := []string{"id", "cluster", "spec", "published", "pod_settings_json"}
		if offer.MinInstances == 1 {
			leftOut = append(leftOut, "min_instances")
		}
		if offer.OnMismatch == spec.MismatchError {
			leftOut = append(leftOut, "on_mismatch")
		}
		if offers[id.Cluster] == nil {
			offers[id.Cluster] = map[string]tftypes.Value{}
		}
		offers[id.Cluster][id.Spec] = object(
			byName(
				argumentsOf(ctx, associationAttributes(), newAssociationModel(id.Cluster, offer, false), leftOut...),
				offer.Overrides.Accelerator,
			),
		)
	}
	clusters := map[string]tftypes.Value{}
	for cluster, bySpec := range offers {
		clusters[cluster] = clusterArguments(bySpec, len(contents.Specs))
	}
	return map[string]tftypes.Value{"metrics": object(metrics), "specs": object(specs), "clusters": object(clusters)}
}

// clusterArguments needs overrides only where the cluster's offers differ.
func clusterArguments(bySpec map[string]tftypes.Value, specs int) tftypes.Value {
	names := slices.Sorted(maps.Keys(bySpec))
	arguments := maps.Clone(newInput(bySpec[names[0]]).entries())
	if slices.ContainsFunc(names, func(name string) bool { return !bySpec[name].Equal(bySpec[names[0]]) }) {
		arguments = map[string]tftypes.Value{"overrides": object(bySpec)}
	}
	if len(names) < specs {
		listed := make([]tftypes.Value, len(names))
		for i, name := range names {
			listed[i] = tftypes.NewValue(tftypes.String, name)
		}
		arguments["specs"] = tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, listed)
	}
	return object(arguments)
}
