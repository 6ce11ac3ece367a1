package expect

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Case is one question about a dump, with its right answer. internal/test/testdata/cases/README.md describes the fields.
type Case struct {
	Cluster map[string]json.RawMessage
	Ask     map[string]json.RawMessage
	Explain string
	Check   *struct {
		Args      []string
		Manifests []json.RawMessage
		Plan      string
	}
	Affected         map[string]string
	Expect           map[string]json.RawMessage
	Mentions, Avoids []string
	// Dump is the file.
	Dump string
}

// CaseWorkload is one of the workloads that a case asks about.
type CaseWorkload struct {
	Manifest  json.RawMessage `json:"manifest,omitempty"`
	Spec      json.RawMessage `json:"spec,omitempty"`
	Count     int             `json:"count,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
}

// Cases is by the name of the file.
func Cases(t testing.TB) map[string]Case {
	paths, err := filepath.Glob(Path("internal", "test", "testdata", "cases", "*.json"))
	Must(t, err)
	cases := map[string]Case{}
	for _, path := range paths {
		var file struct{ Case Case }
		Must(t, json.Unmarshal([]byte(ReadFile(t, path)), &file))
		file.Case.Dump = path
		cases[strings.TrimSuffix(filepath.Base(path), ".json")] = file.Case
	}
	Equal(t, "there are cases", len(cases) > 0, true)
	return cases
}

// PlanFile is the path of the saved plan of that name.
func PlanFile(name string) string { return Path("internal", "test", "testdata", "plans", name+".json") }

// Workloads is nil for a case that asks about none.
func (c Case) Workloads(t testing.TB) (workloads map[string]CaseWorkload) {
	if c.Ask["workloads"] != nil {
		Must(t, json.Unmarshal(c.Ask["workloads"], &workloads))
	}
	return workloads
}

// Verify takes the attributes of an answer, with a command's exit code as one of them, and its text.
func (c Case) Verify(t testing.TB, got map[string]json.RawMessage, text string) {
	t.Helper()
	compact := func(value json.RawMessage) string {
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
	for attribute, want := range c.Expect {
		var allowed []json.RawMessage
		if json.Unmarshal(want, &allowed) != nil || allowed == nil {
			allowed = []json.RawMessage{want}
		}
		if !slices.ContainsFunc(allowed, func(value json.RawMessage) bool { return compact(value) == compact(got[attribute]) }) {
			t.Errorf("%s is %s; want %s\n%s", attribute, got[attribute], compact(want), text)
		}
	}
	type row struct{ Object, Effect string }
	var affected []row
	_ = json.Unmarshal(got["affected"], &affected) // Most answers have none.
	for object, effect := range c.Affected {
		if !slices.Contains(affected, row{object, effect}) {
			t.Errorf("affected is %v; want %s %s\n%s", affected, object, effect, text)
		}
	}
	Contains(t, text, c.Mentions...)
	Lacks(t, text, c.Avoids...)
}
