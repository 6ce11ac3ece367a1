package command

import (
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestAMistakeInADeclarationIsShown(t *testing.T) {
	check := func(set string) result {
		declaration := TempFile(t, "kinds.yaml", "- {apiVersion: example.com/v1, kind: Sweep, podSets: [{name: trial, "+set+"}]}")
		return run(t, "check", "--snapshot", lab(t), "--kinds", declaration, "-f", Path("examples", "own-kind", "sweep.yaml"))
	}
	check("template: self.spec.trial.template.spec").is(t, Findings, "unverified", "kinds.yaml:1", "whole pod template")
	check("template: spec.trial.template").is(t, Failed, "kinds.yaml:1", "starts with self")
	check("template: self.spec.trial.template, count: 'self.spec.?trials.orValue(1)'").is(t, Passed, "1 pod for trial")
}
