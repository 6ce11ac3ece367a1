package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
)

// workloadQuery is aiinfra_workload_fit's arguments.
type workloadQuery struct {
	cluster string
	// catalog is nil for the stored one, and workloads for the catalog's promises.
	catalog   *store.Contents
	workloads []givenWorkload
}

// givenWorkload may name a spec that is still to be looked up.
type givenWorkload struct {
	check.Workload
	specName string
	offer    *spec.Offer
	scope    spec.Scope
}

const workloadStatuses = "`fits`, `order_dependent`, `declared`, `unverified`, `degraded` or `no_fit`"

func workloadSizeAttributes() dataSourceAttributes {
	return dataSourceAttributes{
		"pods":         computedCount("The most pods that run at once, as submitted."),
		"accelerators": computedCount("The cards of those pods."),
	}
}

func workloadFitAttributes() dataSourceAttributes {
	return merged(workloadSizeAttributes(), dataSourceAttributes{
		"status":     computedText("The verdict with no jobs running: " + workloadStatuses + "."),
		"status_now": computedText("The verdict beside the jobs that run now."),
		"reasons": schema.ListAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each cause with its fix, then what was not checked.",
		},
		"placement": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "A run that places every pod with no jobs running. Null if none was found.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"workload": computedText("The key in `workloads`."),
				"pod_set":  computedText("The pods of one template, such as `worker`. It is `main` where there is only one."),
				"node":     computedText("The node's name."),
				"count":    computedCount("How many of those pods it gets."),
			}},
		},
		"nodes_to_add": schema.MapAttribute{
			Computed: true, ElementType: types.Int64Type,
			MarkdownDescription: "For `declared`, the fewest new nodes that were found to do, by pool. Else empty.",
		},
		"results": schema.MapNestedAttribute{
			Computed: true, MarkdownDescription: "Each workload on its own.",
			NestedObject: schema.NestedAttributeObject{Attributes: merged(workloadSizeAttributes(), dataSourceAttributes{
				"status": computedText("Its verdict, with no other workload and no jobs running."),
				"specs": schema.MapAttribute{
					Computed: true, ElementType: types.StringType,
					MarkdownDescription: "By pod set, the smallest offered spec that holds it. Null where none does.",
				},
			})},
		},
	})
}

func newWorkloadFitDataSource() datasource.DataSource {
	return &dataSource[workloadQuery]{
		name: "workload_fit",
		description: "Checks whether some jobs will run together on a cluster, in whatever order the scheduler places their pods. " +
			"Jobs that do not fit are a result, not an error.",
		arguments: dataSourceAttributes{
			"cluster": clusterAttribute,
			"catalog": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "A whole `aiinfra_catalog`, or an object with its `metrics`, `specs` and `clusters`. The stored catalog by default.",
			},
			"workloads": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "The jobs, by a name of your choice. Each has either `manifest`, which is YAML or JSON as `kubectl apply -f` takes it, " +
					"or `spec`, which is a spec's name or a spec object. Either takes `count` (1 by default) and `namespace`. " +
					"`spec` also takes `kueue_queue`, `volcano_queue`, `kai_queue` and `topology_key`. " +
					"By default they are the catalog's enabled offers on the cluster, each `min_instances` times.",
			},
		},
		results: workloadFitAttributes(),
		parse:   readWorkloadQuery,
		read:    readWorkloadFit,
	}
}

func readWorkloadQuery(config input) workloadQuery {
	query := workloadQuery{cluster: readClusterName(config), catalog: readReportedCatalog(config)}
	all := config.get("workloads")
	if !all.present() {
		return query
	}
	query.workloads = []givenWorkload{}
	for _, name := range slices.Sorted(maps.Keys(all.entries())) {
		if entry := all.get(name); entry.present() {
			query.workloads = append(query.workloads, readWorkload(name, entry))
		}
	}
	return query
}

var queueArguments = []string{"kueue_queue", "volcano_queue", "kai_queue", "aihc_queue", "topology_key"}

func readWorkload(name string, in input) givenWorkload {
	in.onlyKeys(append([]string{"manifest", "spec", "count", "namespace"}, queueArguments...))
	given := givenWorkload{scope: readOneNamespace(in)}
	given.Name, given.Count = name, cmp.Or(in.get("count").count(), 1)
	given.Namespace = cmp.Or(in.get("namespace").text(), metav1.NamespaceDefault)
	text, size := in.get("manifest"), in.get("spec")
	switch {
	case text.value.IsNull() == size.value.IsNull():
		in.reject(errors.New("give it either a manifest or a spec"))
	case text.present():
		if setsAny(in, queueArguments...) {
			in.reject(errors.New("a manifest names its own queue and topology; keep only count and namespace beside it"))
		}
		given.Objects = parsed(text, func(text string) ([]*manifest.Object, error) {
			objects, err := manifest.Read(name, strings.NewReader(text))
			if err == nil && objects == nil {
				err = errors.New("it holds no Kubernetes object")
			}
			return objects, err
		})
	case size.present() && size.value.Type().Is(tftypes.String):
		given.specName = size.checked(spec.CheckName)
	case size.present():
		size.onlyKeys(specKeys())
		given.offer = &spec.Offer{Accepted: validated(size, readSpec)}
	}
	return given
}

func readWorkloadFit(ctx context.Context, client *session.Client, query workloadQuery, resp *datasource.ReadResponse) error {
	contents, missing, err := catalogOrStored(ctx, client, query.catalog)
	if err != nil {
		return err
	}
	question := check.Question{Cluster: query.cluster, Offered: check.Offered(contents, query.cluster)}
	if query.workloads == nil {
		addFinding(&resp.Diagnostics, missing)
		question.Workloads = check.Promises(contents, query.cluster)
	}
	for _, given := range query.workloads {
		if given.specName != "" {
			given.offer, err = offerOf(contents, spec.OfferID{Cluster: query.cluster, Spec: given.specName})
			if err != nil {
				return fmt.Errorf("the workload %q: %w", given.Name, err)
			}
		}
		if given.offer != nil {
			offer := given.offer.WithScope(given.scope)
			if offer.KueueQueue != "" && offer.Namespaces == nil {
				offer.Namespaces = []string{given.Namespace}
			}
			given.Demand = new(offer.Demand())
		}
		question.Workloads = append(question.Workloads, given.Workload)
	}
	answer, err := check.Check(ctx, client, question)
	if err == nil {
		setResults(ctx, resp, workloadFitAttributes(), answer)
	}
	return err
}

// offerOf takes a spec that the cluster is not offered as it is.
func offerOf(contents store.Contents, id spec.OfferID) (*spec.Offer, error) {
	if offer, isOffered := contents.Offers[id]; isOffered {
		return &offer, nil
	}
	if found, exists := contents.Specs[id.Spec]; exists {
		return &spec.Offer{Accepted: found}, nil
	}
	return nil, fmt.Errorf("the catalog has no spec %q. %s Correct the name, or pass catalog", id.Spec,
		wording.Nearest(id.Spec, slices.Collect(maps.Keys(contents.Specs))))
}

// catalogOrStored also gives the warning for a stored catalog that is not there.
func catalogOrStored(ctx context.Context, client *session.Client, given *store.Contents) (store.Contents, *diagnostic.Finding, error) {
	if given != nil {
		return *given, nil, client.CheckClusterNames(ctx, *given)
	}
	opened, missing, err := client.Browse(ctx)
	if err != nil {
		return store.Contents{}, nil, err
	}
	contents, err := opened.Contents(ctx, func(string) bool { return true })
	return contents, missing, err
}
