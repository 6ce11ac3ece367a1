// Package command is what the provider's binary does when a person starts it: snapshot, report, check and explain.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

// The exit codes.
const (
	Passed   = 0
	Failed   = 1
	BadUsage = 2
	// Findings means that the command ran, and that what it checked did not pass.
	Findings = 3
)

const program = "terraform-provider-aiinfra"

// Usage lists the commands.
const Usage = `Terraform starts this program itself. By hand, it has these commands:

  snapshot   Save a cluster, for checks that need no connection
  report     Show where cards are idle, and every offer of a catalog against its clusters
  check      Say whether the jobs of some manifests will run, together
  explain    Say why a pod or a job does not run

Each takes --help. The exit code is 0 for a pass, 1 where the command could not run,
2 for bad usage, and 3 where what it checked did not pass.
`

// Environment is all that a command has beside its arguments.
type Environment struct {
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

type usageError struct{ error }

func badUsage(format string, values ...any) error { return usageError{fmt.Errorf(format, values...)} }

// errFindings and errDone have been printed already.
var (
	errFindings = errors.New("did not pass")
	errDone     = errors.New("nothing more to do")
)

// Run runs the command that the first argument names, and returns the exit code.
func (e Environment) Run(ctx context.Context, arguments []string) int {
	commands := map[string]func(context.Context, []string) error{
		"snapshot": e.snapshot,
		"report":   e.report,
		"check":    e.check,
		"explain":  e.explain,
	}
	var err error
	switch name := arguments[0]; {
	case commands[name] != nil:
		err = commands[name](ctx, arguments[1:])
	case name == "help":
		_, err = io.WriteString(e.Stdout, Usage)
	case name == "version":
		err = e.printVersion()
	default:
		err = badUsage("there is no command %q. %s", name, wording.Nearest(name, slices.Collect(maps.Keys(commands))))
	}
	switch {
	case err == nil, errors.Is(err, errDone):
		return Passed
	case errors.Is(err, errFindings):
		return Findings
	}
	_, _ = fmt.Fprintln(e.Stderr, "Error:", report.Printable(err.Error()))
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		_, _ = fmt.Fprintln(e.Stderr, "Add --help for the usage.")
		return BadUsage
	}
	return Failed
}

func (e Environment) printVersion() error {
	_, err := fmt.Fprintln(e.Stdout, program, e.Version)
	return cmp.Or(err, errDone)
}

// parse answers --help and --version itself, with errDone.
func (e Environment) parse(flags *pflag.FlagSet, usage string, arguments []string) error {
	version := flags.Bool("version", false, "print the version")
	flags.SortFlags, flags.Usage = false, func() {
		_, _ = fmt.Fprintf(e.Stdout, "Usage: %s %s\n\n%s", program, usage, flags.FlagUsages())
	}
	switch err := flags.Parse(arguments); {
	case errors.Is(err, pflag.ErrHelp):
		return errDone
	case err != nil:
		return usageError{err}
	case *version:
		return e.printVersion()
	}
	return nil
}

// connectionTo reads the kubeconfig that kubectl would, where none is named.
func connectionTo(kubeconfig, context string, timeout time.Duration) kube.Connection {
	connection := kube.Connection{ConfigPaths: []string{kubeconfig}, ConfigContext: context, Timeout: timeout}
	if kubeconfig == "" {
		connection.ConfigPaths = kube.DefaultConfigPaths()
	}
	return connection
}

// The help of the flags that the commands share.
const (
	kubeconfigHelp = "the kubeconfig `file` (default: those that kubectl reads)"
	contextHelp    = "the `name` of the context (default: the current one)"
	maxAgeHelp     = "refuse a snapshot that is older than this, or has no date"
	timeoutHelp    = "the longest to wait for one page"
	tolerateHelp   = "the cluster runs the ExtendedResourceToleration plugin, as EKS, GKE and AKS do"
)
