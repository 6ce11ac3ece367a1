// Package testenv runs the real things that tests go through: the Terraform and OpenTofu CLIs,
// and a Kubernetes control plane on loopback.
package testenv

import (
	"os"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
)

// Tool is a program that `make tools` has provided. A test that needs one is skipped under -short.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs " + name)
	}
	path := expect.Path(".tools", "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is missing; run the tests with make, or add -short", name)
	}
	return path
}
