package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/command"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// snapshotOf is a snapshot of the case's dump.
func snapshotOf(t *testing.T, c Case) string {
	objects, err := snapshot.Read(c.Dump, nil)
	Must(t, err)
	var text strings.Builder
	Must(t, snapshot.Write(&text, objects))
	return TempFile(t, "saved.json", text.String())
}

// argumentsOf is the case's question, on a cluster of that name.
func argumentsOf(t *testing.T, c Case, cluster string) map[string]json.RawMessage {
	arguments, workloads := maps.Clone(c.Ask), c.Workloads(t)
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

// Each case is asked of its dump, and of the snapshot that is made from that.
func TestCases(t *testing.T) {
	t.Parallel()
	asked := map[string]Case{}
	outputs := map[string]map[string]string{}
	var clusters []map[string]json.RawMessage
	data := map[string]map[string]map[string]json.RawMessage{"aiinfra_spec_fit": {}, "aiinfra_workload_fit": {}}
	for base, c := range Cases(t) {
		if c.Ask == nil {
			continue
		}
		kind := "aiinfra_workload_fit"
		if c.Ask["spec"] != nil {
			kind = "aiinfra_spec_fit"
		}
		for name, source := range map[string]string{base: c.Dump, base + "-saved": snapshotOf(t, c)} {
			cluster := map[string]json.RawMessage{"name": kube.Encode(name), "snapshot": kube.Encode(source)}
			maps.Copy(cluster, c.Cluster)
			asked[name] = c
			clusters = append(clusters, cluster)
			data[kind][name] = argumentsOf(t, c, name)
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
			var reasons []string
			Must(t, json.Unmarshal(got["reasons"], &reasons))
			c.Verify(t, got, strings.Join(reasons, "\n"))
		})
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
