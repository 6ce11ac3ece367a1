package acceptance

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/snapshot"
)

// publicCase is one question about a dump, with its right answer.
type publicCase struct {
	Cluster          map[string]json.RawMessage
	Ask              map[string]json.RawMessage
	Expect           map[string]json.RawMessage
	Mentions, Avoids []string
}

// Each case is asked of its dump, and of the snapshot that is made from that.
func TestPublicCases(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(Outside(t, "cases"), "*.json"))
	Must(t, err)
	w := terraform(t)
	cases, clusters, fits, outputs := map[string]publicCase{}, []map[string]any{}, map[string]any{}, map[string]any{}
	for _, path := range paths {
		var file struct{ Case publicCase }
		Must(t, json.Unmarshal([]byte(ReadFile(t, path)), &file))
		objects, err := snapshot.Read(path)
		Must(t, err)
		var saved strings.Builder
		Must(t, snapshot.Write(&saved, objects))
		base := strings.TrimSuffix(filepath.Base(path), ".json")
		for name, source := range map[string]string{base: path, base + "-saved": TempFile(t, "saved.json", saved.String())} {
			cluster, ask := map[string]any{"name": name, "snapshot": source}, map[string]any{"cluster": name}
			for key, value := range file.Case.Cluster {
				cluster[key] = value
			}
			for key, value := range file.Case.Ask {
				ask[key] = value
			}
			cases[name], clusters, fits[name], outputs[name] = file.Case, append(clusters, cluster), ask, map[string]string{"value": "${data.aiinfra_spec_fit." + name + "}"}
		}
	}
	w.Write("cases.tf.json", string(kube.Encode(map[string]any{
		"provider": map[string]any{"aiinfra": map[string]any{"cluster": clusters}}, "data": map[string]any{"aiinfra_spec_fit": fits}, "output": outputs,
	})))
	result := w.Configure().Apply().Silent()
	Equal(t, "there are cases", len(cases) > 0, true)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var got map[string]json.RawMessage
			var reasons []string
			result.Decode(name, &got)
			Must(t, json.Unmarshal(got["reasons"], &reasons))
			t.Log(strings.Join(reasons, "\n"))
			for attribute, want := range c.Expect {
				allowed := []json.RawMessage{want}
				_ = json.Unmarshal(want, &allowed)
				if !slices.ContainsFunc(allowed, func(value json.RawMessage) bool { return string(value) == string(got[attribute]) }) {
					t.Errorf("%s is %s; want %s", attribute, got[attribute], want)
				}
			}
			Contains(t, strings.Join(reasons, " "), c.Mentions...)
			Lacks(t, strings.Join(reasons, " "), c.Avoids...)
		})
	}
}
