package command

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

type result struct {
	code   int
	output string
}

func run(t testing.TB, arguments ...string) result {
	var output strings.Builder
	code := Environment{Stdin: strings.NewReader(""), Stdout: &output, Stderr: &output}.Run(t.Context(), arguments)
	return result{code, output.String()}
}

// argumentsOf is nil for a case that only Terraform can ask: the commands have no node_pool, and take no spec as a value.
func argumentsOf(t *testing.T, c Case) []string {
	arguments := []string{"check"}
	switch {
	case c.Explain != "":
		return []string{"explain", c.Explain}
	case c.Check != nil:
		for _, manifest := range c.Check.Manifests {
			arguments = append(arguments, "-f", TempFile(t, "job.json", string(manifest)))
		}
		if c.Check.Plan != "" {
			arguments = append(arguments, "--plan", PlanFile(c.Check.Plan))
		}
		return append(arguments, c.Check.Args...)
	case c.Cluster != nil || c.Ask["catalog"] != nil || c.Ask["workloads"] == nil:
		return nil
	}
	for _, workload := range c.Workloads(t) {
		if workload.Manifest == nil || workload.Count > 1 {
			return nil
		}
		arguments = append(arguments, "-f", TempFile(t, "job.json", string(workload.Manifest)))
	}
	return arguments
}

func saved(t *testing.T, dump string) string {
	objects, err := snapshot.Read(dump, nil)
	Must(t, err)
	var text strings.Builder
	Must(t, snapshot.Write(&text, objects))
	return TempFile(t, "saved.json", text.String())
}

// Each check is asked of its dump, and of the snapshot that is made from that.
func TestCases(t *testing.T) {
	for name, c := range Cases(t) {
		t.Run(name, func(t *testing.T) {
			arguments, sources := argumentsOf(t, c), []string{c.Dump}
			if arguments == nil {
				t.Skip("TestCases of the acceptance tests asks it")
			}
			if c.Explain == "" {
				sources = append(sources, saved(t, c.Dump))
			}
			for _, source := range sources {
				text := run(t, append(arguments, "--snapshot", source)...)
				got := map[string]json.RawMessage{"exit": json.RawMessage(fmt.Sprint(text.code))}
				if text.code == Passed || text.code == Findings {
					Must(t, json.Unmarshal([]byte(run(t, append(arguments, "--snapshot", source, "--output", "json")...).output), &got))
				}
				if c.Verify(t, got, text.output); t.Failed() {
					break
				}
			}
		})
	}
}
