// Package testenv runs the real things that tests go through: the Terraform and OpenTofu CLIs,
// and a Kubernetes control plane on loopback.
package testenv

import (
	"os"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Tool is a program that `make tools` has provided. A test that needs one is skipped under -short.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs " + name)
	}
	path := expect.Path(".tools", "bin", name)
	if Newest() && strings.HasPrefix(name, "kube-") {
		path = expect.Path(".tools", "newest", name)
	}
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is missing; run the tests with make, or add -short", name)
	}
	return path
}

// Newest reports whether the control plane is the newest Kubernetes that is supported, and not the oldest.
func Newest() bool { return os.Getenv("KUBERNETES") == "newest" }
