package testenv

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Diagnostic is an error or a warning.
type Diagnostic struct {
	Severity, Summary, Detail, Address string
	Snippet                            struct{ Code string }
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s\n%s %s\n%s\n", d.Severity, d.Summary, d.Address, d.Snippet.Code, d.Detail)
}

// Result is what a command printed. Its methods fail the test, and chain.
type Result struct {
	Succeeded   bool
	Raw         string
	Diagnostics []Diagnostic
	// Changes is the planned action by address, and Applied the addresses whose apply completed.
	Changes map[string]string
	Applied []string

	t       testing.TB
	outputs map[string]struct{ Value json.RawMessage }
}

func parseResult(t testing.TB, succeeded bool, output string) *Result {
	r := &Result{Succeeded: succeeded, Raw: output, Changes: map[string]string{}, t: t}
	var validation struct{ Diagnostics []Diagnostic }
	if json.Unmarshal([]byte(output), &validation) == nil {
		r.Diagnostics = validation.Diagnostics
	}
	for line := range strings.Lines(output) {
		var event struct {
			Type         string
			Diagnostic   Diagnostic
			Change, Hook struct {
				Action   string
				Resource struct{ Addr string }
			}
			Outputs map[string]struct{ Value json.RawMessage }
		}
		_ = json.Unmarshal([]byte(line), &event)
		switch {
		case event.Type == "diagnostic":
			r.Diagnostics = append(r.Diagnostics, event.Diagnostic)
		case event.Type == "planned_change" && event.Change.Action != "read":
			r.Changes[event.Change.Resource.Addr] = event.Change.Action
		case event.Type == "apply_complete" && event.Hook.Action != "read":
			r.Applied = append(r.Applied, event.Hook.Resource.Addr)
		case event.Type == "outputs":
			r.outputs = event.Outputs
		}
	}
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d Diagnostic) bool {
		return strings.Contains(d.Summary, "development overrides")
	})
	return r
}

// Text joins the diagnostics of one severity.
func (r *Result) Text(severity string) string {
	var text strings.Builder
	for _, diagnostic := range r.Diagnostics {
		if diagnostic.Severity == severity {
			text.WriteString(diagnostic.String())
		}
	}
	return text.String()
}

// OK ends the test unless the command succeeded.
func (r *Result) OK() *Result {
	r.t.Helper()
	if !r.Succeeded && r.Text("error") == "" {
		r.t.Fatalf("the command failed:\n%s", r.Raw)
	} else if !r.Succeeded {
		r.t.Fatalf("the command failed:\n%s", r.Text("error"))
	}
	return r
}

// Silent requires success with no warning.
func (r *Result) Silent() *Result {
	r.t.Helper()
	expect.Equal(r.t, "warnings", r.OK().Text("warning"), "")
	return r
}

// Warns requires success, with warnings that hold every part.
func (r *Result) Warns(parts ...string) *Result {
	r.t.Helper()
	expect.Contains(r.t, r.OK().Text("warning"), parts...)
	return r
}

// Fails requires errors that hold every part.
func (r *Result) Fails(parts ...string) *Result {
	r.t.Helper()
	if r.Succeeded {
		r.t.Fatalf("the command succeeded; want an error with %q\n%s", parts, r.Text("warning"))
	}
	expect.Contains(r.t, r.Text("error"), parts...)
	return r
}

// Plans requires success with exactly these changes, each an address, a space and an action. None is an empty plan.
func (r *Result) Plans(changes ...string) *Result {
	r.t.Helper()
	var planned []string
	for address, action := range r.OK().Changes {
		planned = append(planned, address+" "+action)
	}
	expect.Equal(r.t, "changes", slices.Sorted(slices.Values(planned)), slices.Sorted(slices.Values(changes)))
	return r
}

// Decode reads an output of an apply.
func (r *Result) Decode(name string, into any) {
	r.t.Helper()
	expect.Must(r.t, json.Unmarshal(r.OK().outputs[name].Value, into))
}

// Output requires an output of an apply to equal some JSON.
func (r *Result) Output(name, wantJSON string) *Result {
	r.t.Helper()
	var got, want any
	r.Decode(name, &got)
	expect.Must(r.t, json.Unmarshal([]byte(wantJSON), &want))
	expect.Equal(r.t, "output "+name, got, want)
	return r
}
