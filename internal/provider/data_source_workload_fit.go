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
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
)

// workloadQuery is aiinfra_workload_fit's arguments.
type workloadQuery struct {
	cluster string
	// catalog is nil for the stored one, and workloads for the catalog's promises.
	catalog             *store.Contents
	workloads           []givenWorkload
	drain, lose, ignore []string
}

// givenWorkload may name a spec that is still to be looked up.
type givenWorkload struct {
	change.Workload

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
		"status":     computedText("The verdict once the jobs that end have ended: " + workloadStatuses + "."),
		"status_now": computedText("The verdict beside the jobs that run now."),
		"reasons": schema.ListAttribute{
			Computed:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each cause with its fix, then what was not checked.",
		},
		"affected": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "What the change makes worse, the worst first.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"object": computedText("`namespace/Kind/name` of the top owner, or `spec/NAME`."),
				"effect": computedText(
					"`pending`, `lost`, `blocks`, `cannot_restart`, `leaves`, `breaks`, `shrinks`, `preempted` or `moves`.",
				),
				"status": computedText("What it counts as, in both statuses."),
				"pods":   computedCount("How many of its pods."),
				"cause":  computedText("The workload and line, or the argument."),
			}},
		},
		"ignored": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "What `ignore` passed over."},
		"nodes_to_add_now": schema.MapAttribute{
			Computed: true, ElementType: types.Int64Type,
			MarkdownDescription: "That for `status_now`.",
		},
		"placement": schema.ListNestedAttribute{
			Computed: true, MarkdownDescription: "A run that places every pod, for `status`. Null if none was found.",
			NestedObject: schema.NestedAttributeObject{Attributes: dataSourceAttributes{
				"workload": computedText("The key in `workloads`, or the `object` of a stopped pod."),
				"pod_set":  computedText("The pods of one template, such as `worker`. It is `main` where there is only one."),
				"node":     computedText("The node's name."),
				"count":    computedCount("How many of those pods it gets."),
			}},
		},
		"nodes_to_add": schema.MapAttribute{
			Computed: true, ElementType: types.Int64Type,
			MarkdownDescription: "Where `status` is `declared`, the fewest new nodes that were found to do, by pool. Else empty.",
		},
		"results": schema.MapNestedAttribute{
			Computed: true, MarkdownDescription: "Each workload on its own.",
			NestedObject: schema.NestedAttributeObject{Attributes: merged(workloadSizeAttributes(), dataSourceAttributes{
				"status": computedText("Its `status`, with no other workload."),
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
		description: "Checks what a change to a cluster will break, and whether its jobs will run in whatever order the scheduler places their pods. " +
			"A change that does not pass is a result, not an error.",
		arguments: dataSourceAttributes{
			"cluster": clusterAttribute,
			"catalog": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "A whole `aiinfra_catalog`, or an object with its `metrics`, `specs` and `clusters`. The stored catalog by default.",
			},
			"drain":  optionalTexts("Nodes that are cordoned, and whose pods are evicted. Each item is a name or a label selector."),
			"lose":   optionalTexts("Nodes that are gone at once. Each item is a name or a label selector."),
			"ignore": optionalTexts("Kinds to pass over, each as `Kind` or `Kind.group`."),
			"workloads": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "The jobs, by a name of your choice. Each has either `manifest`, which is YAML or JSON as `kubectl apply -f` takes it, " +
					"or `spec`, which is a spec's name or a spec object. Either takes `count` (1 by default) and `namespace`. " +
					"`spec` also takes `kueue_queue`, `volcano_queue`, `kai_queue` and `topology_key`. " +
					"With no `workloads`, `drain` or `lose`, they are the catalog's enabled offers on the cluster, each `min_instances` times.",
			},
		},
		results: workloadFitAttributes(),
		parse:   readWorkloadQuery,
		read:    readWorkloadFit,
	}
}

func readWorkloadQuery(config input) workloadQuery {
	query := workloadQuery{cluster: readClusterName(config), catalog: readReportedCatalog(config)}
	query.drain, query.lose, query.ignore = config.get("drain").texts(), config.get("lose").texts(), config.get("ignore").texts()
	all := config.get("workloads")
	if !all.present() && len(query.drain)+len(query.lose) == 0 {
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
		given.Objects = readManifest(name, text)
	case size.present() && size.value.Type().Is(tftypes.String):
		given.specName = size.checked(spec.CheckName)
	case size.present():
		size.onlyKeys(specKeys())
		given.offer = &spec.Offer{Accepted: validated(size, readSpec)}
	}
	return given
}

func readManifest(name string, in input) []*manifest.Object {
	return parsed(in, func(text string) ([]*manifest.Object, error) {
		objects, err := manifest.Read(name, strings.NewReader(text))
		if err == nil && objects == nil {
			err = errors.New("it holds no Kubernetes object")
		}
		return objects, err
	})
}

func readWorkloadFit(ctx context.Context, client *session.Client, query workloadQuery, resp *datasource.ReadResponse) error {
	if err := query.dropSecrets(&resp.State); err != nil {
		return err
	}
	contents, missing, err := catalogOrStored(ctx, client, query.catalog)
	if err != nil {
		return err
	}
	question, err := query.question(contents, client.Kinds())
	if err != nil {
		return err
	}
	if query.workloads == nil {
		addFinding(&resp.Diagnostics, missing)
		question.AskOfOffers()
	}
	answer, err := check.Check(ctx, client, question)
	if err == nil {
		setResults(ctx, resp, workloadFitAttributes(), answer)
	}
	return err
}

func (q workloadQuery) question(contents store.Contents, registry kinds.Registry) (question check.Question, err error) {
	question = check.Question{Cluster: q.cluster, Offers: check.OffersOf(contents, q.cluster), Ignore: q.ignore}
	var applied change.Change
	for _, given := range q.workloads {
		if given.specName != "" {
			given.offer, err = offerOf(contents, spec.OfferID{Cluster: q.cluster, Spec: given.specName})
			if err != nil {
				return question, fmt.Errorf("the workload %q: %w", given.Name, err)
			}
		}
		if given.offer == nil {
			manifest.UseKinds(given.Objects, registry)
			applied.Workloads = append(applied.Workloads, given.Workload)
			continue
		}
		offer := given.offer.WithScope(given.scope)
		if offer.KueueQueue != "" && offer.Namespaces == nil {
			offer.Namespaces = []string{given.Namespace}
		}
		question.Specs = append(question.Specs, check.Spec{Name: given.Name, Count: given.Count, Demand: offer.Demand()})
	}
	question.Inputs = []change.Input{applied.AsInput()}
	for _, nodes := range q.drain {
		question.Inputs = append(question.Inputs, change.OnNodes(change.Drain, "drain", nodes))
	}
	for _, nodes := range q.lose {
		question.Inputs = append(question.Inputs, change.OnNodes(change.Lose, "lose", nodes))
	}
	return question, nil
}

// dropSecrets leaves only the name of each Secret in the manifests that the state keeps.
func (q workloadQuery) dropSecrets(state *tfsdk.State) (err error) {
	kept := map[string]string{}
	for _, given := range q.workloads {
		kept[given.Name] = manifest.WithoutSecrets(given.Objects)
	}
	nameOf := func(step tftypes.AttributePathStep) string { return fmt.Sprint(step) }
	state.Raw, err = tftypes.Transform(state.Raw, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		steps := at.Steps()
		if len(steps) == 3 && nameOf(steps[0]) == "workloads" && nameOf(steps[2]) == "manifest" && kept[nameOf(steps[1])] != "" {
			return tftypes.NewValue(tftypes.String, kept[nameOf(steps[1])]), nil
		}
		return value, nil
	})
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
