package kinds

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const sweep = `- apiVersion: example.com/v1
  kind: Sweep
  podSets:
    - name: trial
      template: self.spec.template
      count: self.spec.parallel
`

func TestEveryShippedExpressionCompiles(t *testing.T) {
	for _, kind := range Registry(nil).All() {
		for _, expression := range kind.Expressions() {
			_, err := expression.program()
			Must(t, err)
		}
		Equal(t, kind.Title+" is found by its title", Registry(nil).Named(kind.Title) == kind, true)
		Equal(t, kind.Title+" has either pod sets or a reader", (kind.Reader == "") != (kind.Sets == nil), true)
	}
}

func TestABadDeclarationNamesItsFileLineAndCause(t *testing.T) {
	for _, row := range [][3]string{
		{"self.spec.parallel", "self.spec.parallel *", "kinds.yaml:6: Syntax error"},
		{"self.spec.template", "spec.template", "kinds.yaml:5: undeclared reference to 'spec'"},
		{"count:", "cuont:", "kinds.yaml:6: a declaration has no field cuont"},
		{"    - name", "      name", "kinds.yaml:4: this must be a list"},
		{"example.com/v1", "v1", "kinds.yaml:1: its apiVersion must have a group"},
		{"template: self.spec.template", "as: Sweeep\n      spec: self.spec", "as names Sweeep"},
		{"  podSets:", "  reader: job\n  podSets:", "only for the kinds that are shipped"},
		{sweep, "# nothing\n", "kinds.yaml:1: it declares no kind"},
	} {
		_, err := Registry(nil).With("kinds.yaml", []byte(strings.Replace(sweep, row[0], row[1], 1)))
		ErrorContains(t, err, row[2])
	}
}

func TestAnExpressionStopsAtItsCost(t *testing.T) {
	cubic := "size(self.spec.all.map(a, self.spec.all.map(b, self.spec.all.map(c, a + b + c))))"
	registry, err := Registry(nil).With("kinds.yaml", []byte(strings.Replace(sweep, "self.spec.parallel", cubic, 1)))
	Must(t, err)
	scope, err := NewScope([]byte(`{"spec": {"all": [`+strings.Repeat("1, ", 2000)+`1]}}`), nil, false)
	Must(t, err)
	_, err = scope.Evaluate(registry.Titled("Sweep").Sets[0].Count)
	ErrorContains(t, err, "kinds.yaml:6", "past the limit on its cost")
}

func TestTheGuidesTableIsTheRegistry(t *testing.T) {
	table := "| Group | Compared with the real controller | Only read from its source |\n|---|---|---|\n"
	var groups []string
	names := map[string]map[bool][]string{}
	for _, kind := range Registry(nil).All() {
		group := "`" + kind.Group() + "`"
		if kind.IsBuiltIn() {
			group = "Kubernetes' own"
		}
		if names[group] == nil {
			groups, names[group] = append(groups, group), map[bool][]string{}
		}
		names[group][kind.IsRun] = append(names[group][kind.IsRun], kind.Name)
	}
	for _, group := range groups {
		table += fmt.Sprintf("| %s | %s | %s |\n", group, strings.Join(names[group][true], ", "), strings.Join(names[group][false], ", "))
	}
	Golden(t, Path("examples", "output", "kinds.md"), table)
}
