package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
)

// failed is the one place where errors become diagnostics. A Finding brings its own summary. It reports whether there was an error.
func failed(diagnostics *diag.Diagnostics, summary string, err error) bool {
	finding, isFinding := errors.AsType[*backend.Finding](err)
	switch {
	case err == nil:
		return false
	case isFinding:
		diagnostics.AddError(finding.Summary, finding.Detail)
	case errors.Is(err, context.Canceled):
		diagnostics.AddError(summary, "The run was interrupted. The next apply carries on from here.")
	case errors.Is(err, backend.ErrUnknown):
		diagnostics.AddError(summary, backend.Sentence(err)+" Add depends_on for what that configuration refers to, "+
			"which puts this off until apply, or apply that first with -target.")
	default:
		diagnostics.AddError(summary, backend.Sentence(err))
	}
	return true
}

// addFinding shows a finding, if there is one, at an argument or else at the whole resource.
func addFinding(diagnostics *diag.Diagnostics, finding *backend.Finding, argument ...string) {
	at := path.Empty()
	for _, name := range argument {
		at = at.AtName(name)
	}
	addFindingAt(diagnostics, finding, at)
}

func addFindingAt(diagnostics *diag.Diagnostics, finding *backend.Finding, at path.Path) {
	if finding == nil {
		return
	}
	var diagnostic diag.Diagnostic = diag.NewErrorDiagnostic(finding.Summary, finding.Detail)
	if finding.Warning {
		diagnostic = diag.NewWarningDiagnostic(finding.Summary, finding.Detail)
	}
	if len(at.Steps()) > 0 {
		diagnostic = diag.WithPath(at, diagnostic)
	}
	diagnostics.Append(diagnostic)
}
