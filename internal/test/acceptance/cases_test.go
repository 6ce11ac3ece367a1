package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/command"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// publicCase is one question about a dump, with its right answer.
type publicCase struct {
	Cluster          map[string]json.RawMessage
	Ask              map[string]json.RawMessage
	Explain          string
	Expect           map[string]json.RawMessage
	Mentions, Avoids []string
	path             string
}

// publicCases is by the name of the file.
func publicCases(t *testing.T) map[string]publicCase {
	paths, err := filepath.Glob(filepath.Join(Outside(t, "cases"), "*.json"))
	Must(t, err)
	cases := map[string]publicCase{}
	for _, path := range paths {
		var file struct{ Case publicCase }
		Must(t, json.Unmarshal([]byte(ReadFile(t, path)), &file))
		file.Case.path = path
		cases[strings.TrimSuffix(filepath.Base(path), ".json")] = file.Case
	}
	Equal(t, "there are cases", len(cases) > 0, true)
	return cases
}

// saved is a snapshot of the case's dump.
func (c publicCase) saved(t *testing.T) string {
	objects, err := snapshot.Read(c.path)
	Must(t, err)
	var text strings.Builder
	Must(t, snapshot.Write(&text, objects))
	return TempFile(t, "saved.json", text.String())
}

type caseWorkload struct {
	Manifest  json.RawMessage `json:"manifest,omitempty"`
	Spec      json.RawMessage `json:"spec,omitempty"`
	Count     int             `json:"count,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
}

func (c publicCase) workloads(t *testing.T) (workloads map[string]caseWorkload) {
	if c.Ask["workloads"] != nil {
		Must(t, json.Unmarshal(c.Ask["workloads"], &workloads))
	}
	return workloads
}

// arguments is the case's question, on a cluster of that name.
func (c publicCase) arguments(t *testing.T, cluster string) map[string]json.RawMessage {
	arguments, workloads := maps.Clone(c.Ask), c.workloads(t)
	arguments["cluster"] = kube.Encode(cluster)
	for name, workload := range workloads {
		if workload.Manifest != nil {
			workload.Manifest = kube.Encode(string(workload.Manifest))
		}
		workloads[name] = workload
		arguments["workloads"] = kube.Encode(workloads)
	}
	if catalog := arguments["catalog"]; catalog != nil {
		arguments["catalog"] = bytes.Replace(catalog, []byte(`"c":`), append(kube.Encode(cluster), ':'), 1)
	}
	return arguments
}

func (c publicCase) check(t *testing.T, got map[string]json.RawMessage) {
	var reasons []string
	Must(t, json.Unmarshal(got["reasons"], &reasons))
	t.Log(strings.Join(reasons, "\n"))
	compact := func(value json.RawMessage) string { return string(kube.Encode(value)) }
	for attribute, want := range c.Expect {
		var allowed []json.RawMessage
		if json.Unmarshal(want, &allowed) != nil || allowed == nil {
			allowed = []json.RawMessage{want}
		}
		if !slices.ContainsFunc(allowed, func(value json.RawMessage) bool { return compact(value) == compact(got[attribute]) }) {
			t.Errorf("%s is %s; want %s", attribute, got[attribute], want)
		}
	}
	Contains(t, strings.Join(reasons, " "), c.Mentions...)
	Lacks(t, strings.Join(reasons, " "), c.Avoids...)
}

// Each case is asked of its dump, and of the snapshot that is made from that.
func TestPublicCases(t *testing.T) {
	t.Parallel()
	asked := map[string]publicCase{}
	outputs := map[string]map[string]string{}
	var clusters []map[string]json.RawMessage
	data := map[string]map[string]map[string]json.RawMessage{"aiinfra_spec_fit": {}, "aiinfra_workload_fit": {}}
	for base, c := range publicCases(t) {
		if c.Ask == nil {
			continue
		}
		kind := "aiinfra_workload_fit"
		if c.Ask["spec"] != nil {
			kind = "aiinfra_spec_fit"
		}
		for name, source := range map[string]string{base: c.path, base + "-saved": c.saved(t)} {
			cluster := map[string]json.RawMessage{"name": kube.Encode(name), "snapshot": kube.Encode(source)}
			maps.Copy(cluster, c.Cluster)
			asked[name] = c
			clusters = append(clusters, cluster)
			data[kind][name] = c.arguments(t, name)
			outputs[name] = map[string]string{"value": "${data." + kind + "." + name + "}"}
		}
	}
	w := terraform(t)
	w.Write("cases.tf.json", fmt.Sprintf(`{"provider": {"aiinfra": {"cluster": %s}}, "data": %s, "output": %s}`,
		kube.Encode(clusters), kube.Encode(data), kube.Encode(outputs)))
	result := w.Configure().Apply().Silent()
	for name, c := range asked {
		t.Run(name, func(t *testing.T) {
			var got map[string]json.RawMessage
			result.Decode(name, &got)
			c.check(t, got)
		})
	}
}

// The commands have no node_pool and take no catalog as a value, so those cases are left to Terraform.
func TestPublicCasesThroughTheCommands(t *testing.T) {
	t.Parallel()
	for name, c := range publicCases(t) {
		var manifests []string
		for _, workload := range c.workloads(t) {
			manifests = append(manifests, "-f", TempFile(t, "job.json", string(workload.Manifest)))
			if workload.Manifest == nil || workload.Count > 1 || c.Cluster != nil || c.Ask["catalog"] != nil {
				manifests = nil
				break
			}
		}
		switch {
		case c.Explain != "":
			t.Run(name, func(t *testing.T) {
				got := runInProcess(t, "explain", "--snapshot", c.path, c.Explain)
				Equal(t, "the exit code of "+got.output, fmt.Sprint(got.code), string(c.Expect["exit"]))
				Contains(t, got.output, c.Mentions...)
				Lacks(t, got.output, c.Avoids...)
			})
		case manifests != nil:
			t.Run(name, func(t *testing.T) {
				var got map[string]json.RawMessage
				output := runInProcess(t, append([]string{"check", "--snapshot", c.path, "--format", "json"}, manifests...)...).output
				Must(t, json.Unmarshal([]byte(output), &got))
				c.check(t, got)
			})
		}
	}
}

type commandResult struct {
	code   int
	output string
}

// runInProcess spares the tests that run a command many times the start of a process.
func runInProcess(t testing.TB, arguments ...string) commandResult {
	var output strings.Builder
	code := command.Environment{Stdin: strings.NewReader(""), Stdout: &output, Stderr: &output}.Run(t.Context(), arguments)
	return commandResult{code, output.String()}
}
