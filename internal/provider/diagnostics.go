package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/catalogsync"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
)

// failed is the one place where errors become diagnostics. A Finding brings its own summary. It reports whether there was an error.
func failed(diagnostics *diag.Diagnostics, summary string, err error) bool {
	found, isFinding := errors.AsType[*diagnostic.Finding](err)
	switch {
	case err == nil:
		return false
	case isFinding:
		diagnostics.AddError(found.Summary, found.Detail)
	case errors.Is(err, context.Canceled):
		diagnostics.AddError(summary, "The run was interrupted. The next apply carries on from here.")
	case errors.Is(err, session.ErrUnknown):
		diagnostics.AddError(summary, diagnostic.Sentence(err)+" Add depends_on for what that configuration refers to, "+
			"which puts this off until apply, or apply that first with -target.")
	default:
		diagnostics.AddError(summary, diagnostic.Sentence(err))
	}
	return true
}

// addFinding shows a finding, if there is one, at an argument or else at the whole resource.
func addFinding(diagnostics *diag.Diagnostics, found *diagnostic.Finding, argument ...string) {
	at := path.Empty()
	for _, name := range argument {
		at = at.AtName(name)
	}
	addFindingAt(diagnostics, found, at)
}

func addFindingAt(diagnostics *diag.Diagnostics, found *diagnostic.Finding, at path.Path) {
	if found == nil {
		return
	}
	var diagnostic diag.Diagnostic = diag.NewErrorDiagnostic(found.Summary, found.Detail)
	if found.IsWarning {
		diagnostic = diag.NewWarningDiagnostic(found.Summary, found.Detail)
	}
	if len(at.Steps()) > 0 {
		diagnostic = diag.WithPath(at, diagnostic)
	}
	diagnostics.Append(diagnostic)
}

// addNotes shows the notes of a single resource. One about an offer or its cluster points at that argument.
func addNotes(diagnostics *diag.Diagnostics, notes []catalogsync.Note) {
	for _, note := range notes {
		if note.Cluster == "" {
			addFinding(diagnostics, note.Finding)
		} else {
			addFinding(diagnostics, note.Finding, "cluster")
		}
	}
}
