package acceptance

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	aiinfra "github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var recordRelease = flag.String("record-release", "", "the version whose folder under testdata/releases to fill, from the main.tf there")

// usage is how a configuration may use an attribute.
type usage struct{ wireType, mode string }

// currentSchema has every attribute, block and function by its path. It fails the test at one with no description.
func currentSchema(t *testing.T) map[string]usage {
	server := aiinfra.NewServer("test")
	schemas, err := server.GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
	Must(t, err)
	identities, err := server.GetResourceIdentitySchemas(context.Background(), &tfprotov6.GetResourceIdentitySchemasRequest{})
	Must(t, err)
	Equal(t, "diagnostics", len(schemas.Diagnostics), 0)

	all := map[string]usage{}
	var addBlock func(path string, block *tfprotov6.SchemaBlock)
	addBlock = func(path string, block *tfprotov6.SchemaBlock) {
		for _, a := range block.Attributes {
			used := usage{mode: map[[2]bool]string{{true, false}: "required", {false, true}: "optional", {}: "computed"}[[2]bool{a.Required, a.Optional}]}
			if a.NestedType != nil {
				used.wireType = "nested-" + a.NestedType.Nesting.String()
				addBlock(path+"."+a.Name, &tfprotov6.SchemaBlock{Attributes: a.NestedType.Attributes})
			} else {
				used.wireType = a.Type.String()
			}
			all[path+"."+a.Name] = used
			Equal(t, path+"."+a.Name+" has a description", strings.Count(a.Description, " ") > 0, true)
		}
		for _, nested := range block.BlockTypes {
			all[path+"."+nested.TypeName] = usage{"block-" + nested.Nesting.String(), "optional"}
			addBlock(path+"."+nested.TypeName, nested.Block)
		}
	}
	actions := map[string]*tfprotov6.Schema{}
	for name, action := range schemas.ActionSchemas {
		actions[name] = action.Schema
	}
	for kind, byName := range map[string]map[string]*tfprotov6.Schema{
		"provider": {"aiinfra": schemas.Provider}, "resource": schemas.ResourceSchemas, "data": schemas.DataSourceSchemas,
		"list": schemas.ListResourceSchemas, "action": actions,
	} {
		for name, schema := range byName {
			all[kind+"/"+name] = usage{"block", "optional"}
			addBlock(kind+"/"+name, schema.Block)
		}
	}
	for name, identity := range identities.IdentitySchemas {
		all["identity/"+name] = usage{strings.ReplaceAll(identity.ValueType().String(), " ", ""), "optional"}
	}
	for name, function := range schemas.Functions {
		signature := function.Return.Type.String()
		for _, parameter := range function.Parameters {
			signature += fmt.Sprintf(",%s:%t", parameter.Type, parameter.AllowNullValue)
		}
		all["function/"+name] = usage{signature, "optional"}
	}
	return all
}

// breaks lists what a configuration written against released could trip over in current.
func breaks(released, current map[string]usage) (found []string) {
	for path, then := range released {
		switch now, ok := current[path]; {
		case !ok:
			found = append(found, path+" is removed")
		case now.wireType != then.wireType:
			found = append(found, path+" is retyped")
		case now.mode != then.mode && now.mode != "optional":
			found = append(found, path+" is made "+now.mode)
		}
	}
	for path, now := range current {
		_, known := released[path]
		if _, knownParent := released[path[:max(strings.LastIndex(path, "."), 0)]]; !known && knownParent && now.mode == "required" {
			found = append(found, path+" is new and required")
		}
	}
	slices.Sort(found)
	return found
}

func TestBreaksAreFound(t *testing.T) {
	optional := usage{"string", "optional"}
	required := usage{"string", "required"}
	Equal(t, "breaks", breaks(
		map[string]usage{"r": optional, "r.a": optional, "r.b": optional, "r.c": optional, "r.d": required},
		map[string]usage{"r": optional, "r.b": {"number", "optional"}, "r.c": required, "r.d": optional, "r.e": required, "r.f": optional},
	), []string{"r.a is removed", "r.b is retyped", "r.c is made required", "r.e is new and required"})
}

func releases(t *testing.T) []string {
	folders, err := filepath.Glob("testdata/releases/*")
	Must(t, err)
	Equal(t, "there are releases", len(folders) > 0, true)
	return folders
}

func TestReleasedSchemasStillHold(t *testing.T) {
	for _, folder := range releases(t) {
		released := map[string]usage{}
		for line := range strings.Lines(ReadFile(t, filepath.Join(folder, "schema.txt"))) {
			fields := strings.Fields(line)
			released[fields[0]] = usage{fields[1], fields[2]}
		}
		Equal(t, folder, breaks(released, currentSchema(t)), nil)
	}
}

func releaseWorkspace(t *testing.T, cli, folder string, c *ControlPlane) *Workspace {
	w := workspace(t, cli)
	Must(t, os.CopyFS(w.Dir, os.DirFS(folder)))
	w.Write("kubeconfig", ReadFile(t, c.Kubeconfig))
	return w
}

func TestWhatReleasesWrotePlansEmpty(t *testing.T) {
	t.Parallel()
	for _, folder := range releases(t) {
		c := cluster(t, gpuNodes()...)
		c.Kubectl(t, "create", "-f", filepath.Join(folder, "published.json"))
		for _, cli := range []string{"terraform", "tofu"} {
			w := releaseWorkspace(t, cli, folder, c)
			w.Write("terraform.tfstate", w.Read("state.json"))
			w.Plan().Silent().Plans()
		}
	}
}

// Before 0.4.0 the saved cluster has no pods.
func TestTheCommandsReadEachReleasesSnapshotAndCatalog(t *testing.T) {
	for _, folder := range releases(t) {
		snapshot := filepath.Join(folder, "snapshot.json")
		report := runInProcess(t, "report", "--snapshot", "live="+snapshot, "--catalog", filepath.Join(folder, "aiinfra-catalog"))
		Contains(t, report.output, "16 cards", "least")
		want := "fits: this change moves 1 workload"
		if filepath.Base(folder) < "0.4.0" {
			want = "fits: this change breaks nothing"
		}
		drain := runInProcess(t, "check", "--snapshot", snapshot, "--drain", "gpu-1", "--max-snapshot-age", "876000h")
		Equal(t, drain.output, strings.HasPrefix(drain.output, want), true)
	}
}

func TestRecordRelease(t *testing.T) {
	if *recordRelease == "" {
		t.Skip("runs only with -record-release")
	}
	folder := filepath.Join("testdata", "releases", *recordRelease)
	// A snapshot keeps the most of a workload that runs.
	f := startFleet(t)
	c := f.ControlPlane
	c.AddNodes(t, gpuNodes()...)
	f.apply(sample.Workload{Name: "llm", Replicas: 2, Resources: sample.Cards(1)})
	c.Apply(t, sample.Budget("llm", "minAvailable: 1"))
	c.Kubectl(t, "autoscale", "deployment", "llm", "--min=2", "--max=4")
	Eventually(t, "the pods to run", f.allRun)
	snapshot, err := exec.Command(providerBinary(t), "snapshot", "--kubeconfig", c.Kubeconfig).Output()
	Must(t, err)
	WriteFile(t, filepath.Join(folder, "snapshot.json"), string(snapshot))
	w := releaseWorkspace(t, "terraform", folder, c)
	w.Apply().OK()
	Must(t, os.CopyFS(filepath.Join(folder, "aiinfra-catalog"), os.DirFS(w.Path("aiinfra-catalog"))))
	WriteFile(t, filepath.Join(folder, "state.json"), w.Read("terraform.tfstate"))
	WriteFile(t, filepath.Join(folder, "published.json"), c.Kubectl(t, "get", "publishedspecs", "-o", "json"))
	var lines strings.Builder
	schema := currentSchema(t)
	for _, path := range slices.Sorted(maps.Keys(schema)) {
		fmt.Fprintln(&lines, path, schema[path].wireType, schema[path].mode)
	}
	WriteFile(t, filepath.Join(folder, "schema.txt"), lines.String())
}
