package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

type fitQuery struct {
	spec         spec.Spec
	cluster      string
	minInstances int64
}

const statuses = "`fits`, `declared`, `unverified`, `degraded` or `no_fit`"

var (
	maxInstancesAttribute = integer("max_instances", "How many pods the usable nodes hold with no jobs running. "+
		"An upper bound when `unverified`, and null where the source gives only totals.")
	availableInstancesAttribute = integer("available_instances", "How many pods they hold beside the jobs that run now.")
	reasonsAttribute            = listOf(text("reasons", "Each cause with its fix, then what the source left out."))
)

func newFitDataSource() datasource.DataSource {
	return &dataSource[fitQuery]{
		name:        "spec_fit",
		description: "Checks a size against a cluster's nodes, and gives the counts. It needs no catalog, and a spec that does not fit is a result, not an error.",
		arguments: []attribute{
			dynamic("spec", "A whole `aiinfra_resource_spec`, or an object with any of its arguments, where neither the spec nor its `accelerator` "+
				"needs a `name`. An unknown key is an error.").required(),
			clusterAttribute,
			number("min_instances", "How many pods the cluster must hold at once. 1 by default."),
		},
		results: []attribute{
			text("status", "The verdict: "+statuses+"."),
			maxInstancesAttribute,
			availableInstancesAttribute,
			integer("stranded_accelerators", "Cards that could serve further pods, had something else not run out."),
			text("limiting_resource", "The Kubernetes key that runs out first. Null where labels or taints keep the pod off every node."),
			text("suggested_cpu", "The most CPU that fits and strands nothing, in whole cores where that is at least 1. Null where no size does both."),
			text("suggested_memory", "The most memory that fits and strands nothing, in whole Gi where that is at least 1. Null where no size does both."),
			reasonsAttribute,
		},
		parse: readFitQuery,
		read:  readFit,
	}
}

func readFitQuery(config input) fitQuery {
	query := fitQuery{cluster: config.get("cluster").checked(spec.CheckClusterName), minInstances: cmp.Or(config.get("min_instances").count(), 1)}
	given := config.get("spec")
	if given.present() && given.value.Type().Is(tftypes.String) {
		given.reject(errors.New(`it must be a whole spec, not a name: pass the aiinfra_resource_spec, or { cpu = 16, memory = "128Gi" }`))
		return query
	}
	// What this provider's own resources and data sources add to a spec is no slip.
	known := []string{"id"}
	for _, a := range slices.Concat(fileSpecAttributes, entryAttributes) {
		known = append(known, a.name)
	}
	given.onlyKeys(known)
	query.spec = readSpec(given)
	return query
}

func readFit(ctx context.Context, client *backend.Client, query fitQuery, resp *datasource.ReadResponse) error {
	nodes, err := client.Cluster(ctx, query.cluster)
	if err != nil {
		return err
	}
	result := nodes.Check(query.spec.Demand(), query.minInstances)
	results := values{
		"status": textValue(result.Status), "limiting_resource": textValue(result.LimitingResource()),
		"max_instances":         tftypes.NewValue(tftypes.Number, ifCounted(result, result.MaxInstances)),
		"available_instances":   tftypes.NewValue(tftypes.Number, ifCounted(result, result.AvailableInstances)),
		"stranded_accelerators": tftypes.NewValue(tftypes.Number, ifCounted(result, result.StrandedCards)),
	}
	if size, ok := result.Suggestion(); ok {
		results["suggested_cpu"], results["suggested_memory"] = textValue(spec.Readable(spec.CPU, size.CPU)), textValue(spec.Readable(spec.Memory, size.Memory))
	}
	reasons := []tftypes.Value{}
	for _, reason := range result.Reasons() {
		reasons = append(reasons, textValue(reason))
	}
	results["reasons"] = tftypes.NewValue(textListType, reasons)
	setResults(resp, results)
	return nil
}

func ifCounted(result *fit.Result, count int64) *int64 {
	if !result.Counted {
		return nil
	}
	return &count
}
