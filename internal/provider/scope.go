package provider

import (
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

type scopeModel struct {
	Namespaces   []string `tfsdk:"namespaces"`
	KueueQueue   *string  `tfsdk:"kueue_queue"`
	VolcanoQueue *string  `tfsdk:"volcano_queue"`
	KAIQueue     *string  `tfsdk:"kai_queue"`
	AIHCQueue    *string  `tfsdk:"aihc_queue"`
	TopologyKey  *string  `tfsdk:"topology_key"`
}

func scopeAttributes() resourceAttributes {
	return resourceAttributes{
		"namespaces": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The namespaces to check in, with their quotas and limit ranges. The pods must fit in each, on its own. It does not say who may use the spec.",
		},
		"kueue_queue": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The Kueue LocalQueue of this name in each of `namespaces`. A job that names no queue gets it.",
		},
		"volcano_queue": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A Volcano queue. It implies `scheduler_name = \"volcano\"`. A job that names no queue gets it.",
		},
		"kai_queue": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A queue of KAI. It implies `scheduler_name = \"kai-scheduler\"`. A job that names no queue gets it.",
		},
		"aihc_queue": schema.StringAttribute{Optional: true, MarkdownDescription: "The name or ID of a queue of the AIHC pool."},
		"topology_key": schema.StringAttribute{Optional: true,
			MarkdownDescription: "A node label, such as `topology.kubernetes.io/zone`. The pods must fit within one value of it."},
	}
}

func newScopeModel(s spec.Scope) scopeModel {
	return scopeModel{
		asSet(s.Namespaces),
		orNull(s.KueueQueue),
		orNull(s.VolcanoQueue),
		orNull(s.KAIQueue),
		orNull(s.AIHCQueue),
		orNull(s.TopologyKey),
	}
}

func readScope(in input) spec.Scope {
	name := func(argument string) string { return in.get(argument).checked(notEmpty) }
	return spec.Scope{
		Namespaces: in.get("namespaces").set(), KueueQueue: name("kueue_queue"), VolcanoQueue: name("volcano_queue"),
		KAIQueue: name("kai_queue"), AIHCQueue: name("aihc_queue"), TopologyKey: name("topology_key"),
	}
}

// readOneNamespace reads a scope that has a namespace in place of namespaces. Left out, an association's stand in for it.
func readOneNamespace(in input) spec.Scope {
	scope := readScope(in)
	scope.Namespaces = []string{"default"}
	in.adopt(scope.Validate())
	scope.Namespaces = nil
	if in.get("namespace").checked(spec.CheckNamespace) != "" {
		scope.Namespaces = []string{in.get("namespace").text()}
	}
	return scope
}

// scopeArguments is scopeAttributes for a data source.
func scopeArguments() dataSourceAttributes {
	arguments := dataSourceAttributes{}
	for name, attribute := range scopeAttributes() {
		arguments[name] = datasourceschema.StringAttribute{Optional: true, MarkdownDescription: attribute.GetMarkdownDescription()}
	}
	arguments["namespaces"] = datasourceschema.SetAttribute{
		Optional:            true,
		ElementType:         types.StringType,
		MarkdownDescription: arguments["namespaces"].GetMarkdownDescription(),
	}
	return arguments
}
