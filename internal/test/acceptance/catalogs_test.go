package acceptance

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const moreSpecs = `
resource "aiinfra_resource_spec" "more" {
  for_each     = { b-large = 32, a-larger = 48 }
  name         = each.key
  display_name = "CPU only"
  description  = "=1+1"
  cpu          = each.value
}
`

func TestFindingAndExportingSpecs(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, `data "aiinfra_resource_specs" "none" {}`).Plan().Warns("There is no catalog")
		w.Configure(onLab, everyArgument, moreSpecs).Apply().OK()
		const cpuOnly, all, small, none = `["b-large", "a-larger"]`, `["b-large", "a-larger", "small"]`, `["small"]`, `[]`
		filters := [][2]string{
			{"", all}, {`name_contains = "LARGER"`, `["a-larger"]`}, {`name_contains = "cpu on"`, cpuOnly}, {`accelerator = "A100"`, small},
			{`accelerator = "nvidia.com/gpu"`, small}, {`vendor = "nvidia"`, small}, {"cpu_only = true", cpuOnly}, {"cpu_only = false", small},
			{`scenario = "training"`, small}, {"enabled = false", small}, {`cluster = "lab"`, small}, {`cluster = "other"`, none},
			{`updated_after = "2020-01-01"`, all}, {`updated_before = "2020-01-01T00:00:00Z"`, none},
			{`min_cpu = "33 cores"`, `["a-larger"]`}, {`min_memory = "128Gi"`, small}, {"min_accelerator_count = 3", none},
		}
		var searches string
		for i, filter := range filters {
			name := "search_" + string(rune('a'+i))
			searches += "data \"aiinfra_resource_specs\" \"" + name + "\" {\n" + filter[0] + "\n}\n" + output(name, "data.aiinfra_resource_specs."+name+".specs[*].name")
		}
		w.Write("searches.tf", searches+output("csv", "data.aiinfra_resource_specs.search_a.csv")+output("clusters", "data.aiinfra_resource_specs.search_a.specs[*].clusters"))
		result := w.Apply().Output("clusters", `[[], [], ["lab"]]`)
		for i, filter := range filters {
			result.Output("search_"+string(rune('a'+i)), filter[1])
		}

		var csv string
		result.Decode("csv", &csv)
		Contains(t, csv, ",'=1+1")
		w.Write("export.csv", csv)
		w.Write("import.tf", `data "aiinfra_spec_file" "export" { path = "export.csv" }`+"\n"+output("associations", "data.aiinfra_spec_file.export.associations")+
			output("differing", `flatten([for s in data.aiinfra_resource_specs.search_a.specs : [
			  for key, value in data.aiinfra_spec_file.export.specs[s.name] : "${key} ${jsonencode(value)}" if key != "other_columns" && value != try(s[key], null)]])`))
		// Only spellings differ, and the metric, which a sheet has by name.
		w.Apply().Output("associations", `{"lab/small": {"cluster": "lab", "spec": "small"}}`).
			Output("differing", `["accelerator \"a100\"", "cpu \"16\"", "memory \"128Gi\"", "shared_memory \"1Gi\""]`)
		w.Edit("export.csv", "128Gi", "128GB").Edit("export.csv", ",32,", ",many,").Plan().Fails("Bad cells in export.csv", "row 2, column C (cpu)", "row 4, column D (memory)", "gb_means")
	})
}

func TestSuggestedSpecsDoNotMoveWithJobs(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		agent := Pod("agent", "gpu-1", "DaemonSet", "cpu=1 memory=1Gi")
		w.Write("lab.json", dump(t, gpuNodes(), agent))
		w.Configure(onLab, `data "aiinfra_suggested_specs" "lab" { cluster = "lab" }`, output("metrics", "keys(data.aiinfra_suggested_specs.lab.metrics)"),
			output("sizes", `{ for name, s in data.aiinfra_suggested_specs.lab.specs : name => "${s.accelerator_count} ${s.accelerator} ${s.cpu} ${s.memory}" }`))
		const sizes = `{"a100-1x": "1 a100 7 63Gi", "a100-2x": "2 a100 15 127Gi", "a100-4x": "4 a100 31 255Gi", "a100-8x": "8 a100 63 511Gi"}`
		w.Apply().Silent().Output("metrics", `["a100"]`).Output("sizes", sizes)
		nodes := gpuNodes()
		nodes[0].Spec.Unschedulable = true
		w.Write("lab.json", dump(t, nodes, agent, Pod("job", "gpu-2", "Job", "cpu=60 nvidia.com/gpu=1")))
		w.Apply().Output("sizes", sizes)
	})
}

func TestQueryImportsAWholeCatalog(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	w.Configure(onLab, everyArgument, moreSpecs).Apply().OK()
	Must(t, os.Remove(w.Path("terraform.tfstate")))
	w.Configure(onLab)
	for _, name := range []string{"spec_metric", "resource_spec", "cluster_association"} {
		w.Write(name+".tfquery.hcl", ReadFile(t, Path("examples", "list-resources", "aiinfra_"+name, "list-resource.tfquery.hcl")))
	}
	w.Text("query", "-generate-config-out=generated.tf")
	result := w.Apply().OK()
	Equal(t, "actions", strings.Join(slices.Collect(maps.Values(result.Changes)), " "), "import import import import import")
	w.Plan().Plans()

	w.Write("resource_spec.tfquery.hcl", "list \"aiinfra_resource_spec\" \"two\" {\nprovider = aiinfra\nlimit = 2\n}")
	w.Run("query").Warns("There are 3, and the list block stops at 2")
}

func TestFunctions(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(output("numbers", `[for q in ["16 vCPU", "500m", "128 GiB", "128G", 4, 137438953472] : provider::aiinfra::quantity(q)]`),
			output("exact", `provider::aiinfra::quantity("100m") == 0.1`),
			output("names", `[provider::aiinfra::spec_name("A100", 2, "30 cores", "245760Mi"), provider::aiinfra::spec_name(null, 0, 4, "16Gi"), provider::aiinfra::spec_name("T4", null, null, null)]`)).
			Apply().Output("numbers", `[16, 0.5, 137438953472, 128000000000, 4, 137438953472]`).Output("exact", "true").Output("names", `["a100-2x-30c-240g", "cpu-4c-16g", "t4-1x"]`)
		w.Configure(output("a", `provider::aiinfra::quantity("128GB")`), output("b", `provider::aiinfra::spec_name("a", 1, 1, 64)`)).Plan().Fails("is ambiguous", "64 has no unit")
	})
}
