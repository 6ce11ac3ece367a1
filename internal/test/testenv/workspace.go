package testenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// RequiredProviders starts every configuration.
const RequiredProviders = `terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}
`

// Workspace is a directory that a CLI runs in, with nothing from the user's home or environment.
type Workspace struct {
	Dir string
	Env []string

	t   testing.TB
	cli string
}

// NewWorkspace runs cli, "terraform" or "tofu", with the provider in providerDir. It needs no init.
func NewWorkspace(t testing.TB, cli, providerDir string) *Workspace {
	t.Helper()
	w := &Workspace{Dir: t.TempDir(), t: t, cli: Tool(t, cli)}
	home := t.TempDir()
	w.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0"}
	w.Install(
		fmt.Sprintf("dev_overrides {\n\"terraform.local/aiinfra/aiinfra\" = %q\n}\nfilesystem_mirror { path = %q }", providerDir, home),
	)
	return w
}

// Install replaces the body of the CLI's provider_installation block.
func (w *Workspace) Install(methods string) {
	w.Env = append(w.Env, "TF_CLI_CONFIG_FILE="+expect.TempFile(w.t, "cli.tfrc", "provider_installation {\n"+methods+"\n}\n"))
}

// Mirror is an installation method that offers each binary under its address and version.
func Mirror(t testing.TB, binaries map[string]string) string {
	mirror := t.TempDir()
	for release, binary := range binaries {
		path := filepath.Join(mirror, release, runtime.GOOS+"_"+runtime.GOARCH, filepath.Base(binary))
		expect.Must(t, os.Chmod(expect.WriteFile(t, path, expect.ReadFile(t, binary)), 0o755))
	}
	return fmt.Sprintf("filesystem_mirror { path = %q }", mirror)
}

// Path is a path in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Write replaces a file.
func (w *Workspace) Write(name, content string) { expect.WriteFile(w.t, w.Path(name), content) }

// Read returns a file.
func (w *Workspace) Read(name string) string { return expect.ReadFile(w.t, w.Path(name)) }

// Edit replaces text that must be in a file.
func (w *Workspace) Edit(name, old, replacement string) *Workspace {
	w.t.Helper()
	content := w.Read(name)
	if !strings.Contains(content, old) {
		w.t.Fatalf("%s has no %q:\n%s", name, old, content)
	}
	w.Write(name, strings.ReplaceAll(content, old, replacement))
	return w
}

// Configure replaces main.tf.
func (w *Workspace) Configure(parts ...string) *Workspace {
	w.Write("main.tf", RequiredProviders+strings.Join(parts, "\n"))
	return w
}

// Command is the CLI, not yet started.
func (w *Workspace) Command(args ...string) *exec.Cmd {
	command := exec.Command(w.cli, args...)
	command.Dir, command.Env = w.Dir, w.Env
	return command
}

// Text runs a command that must succeed, and returns what it prints.
func (w *Workspace) Text(args ...string) string {
	w.t.Helper()
	command := w.Command(args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("%v: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}

// Run runs a command with -json.
func (w *Workspace) Run(subcommand string, args ...string) *Result {
	w.t.Helper()
	return w.Start(subcommand, args...).Wait()
}

// Plan is terraform plan.
func (w *Workspace) Plan(args ...string) *Result { w.t.Helper(); return w.Run("plan", args...) }

// Apply is terraform apply.
func (w *Workspace) Apply(args ...string) *Result {
	w.t.Helper()
	return w.Run("apply", append([]string{"-auto-approve"}, args...)...)
}

// Destroy is terraform destroy.
func (w *Workspace) Destroy() *Result { w.t.Helper(); return w.Apply("-destroy") }

// Running is a command that has started.
type Running struct {
	*exec.Cmd
	// OutputPath is a file, so that it can be watched while the command runs.
	OutputPath string
	t          testing.TB
}

// Start starts a command with -json.
func (w *Workspace) Start(subcommand string, args ...string) *Running {
	w.t.Helper()
	output, err := os.Create(filepath.Join(w.t.TempDir(), "output"))
	expect.Must(w.t, err)
	defer func() { _ = output.Close() }()
	command := w.Command(append([]string{subcommand, "-json"}, args...)...)
	command.Stdout, command.Stderr = output, output
	expect.Must(w.t, command.Start())
	return &Running{command, output.Name(), w.t}
}

// Wait returns how the command went.
func (r *Running) Wait() *Result {
	r.t.Helper()
	err := r.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		expect.Must(r.t, err)
	}
	return parseResult(r.t, err == nil, expect.ReadFile(r.t, r.OutputPath))
}

// State lists the addresses in state.
func (w *Workspace) State() []string {
	w.t.Helper()
	var state struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct {
				Key json.RawMessage `json:"index_key"`
			}
		}
	}
	if content, err := os.ReadFile(w.Path("terraform.tfstate")); err == nil && len(content) > 0 {
		expect.Must(w.t, json.Unmarshal(content, &state))
	}
	var addresses []string
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			address := resource.Type + "." + resource.Name
			if instance.Key != nil {
				address += fmt.Sprintf("[%s]", instance.Key)
			}
			if resource.Mode == "managed" {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
