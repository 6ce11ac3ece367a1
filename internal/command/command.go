// Package command is what the provider's binary does when a person starts it: check, explain, report and snapshot.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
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

// Environment is all that a command has beside its arguments.
type Environment struct {
	// Name is the file that the program was run by.
	Name           string
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// IsTerminal is set where a person watches Stderr.
	IsTerminal bool
}

type usageError struct{ error }

func badUsage(format string, values ...any) error { return usageError{fmt.Errorf(format, values...)} }

// errFindings has been printed already.
var errFindings = errors.New("did not pass")

// Run runs the command that the arguments name, and returns the exit code.
func (e Environment) Run(ctx context.Context, arguments []string) int {
	root := e.root()
	root.SetArgs(append([]string{}, arguments...)) // With nil, cobra would read the process's own.
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return Passed
	case errors.Is(err, errFindings):
		return Findings
	}
	_, _ = fmt.Fprintln(e.Stderr, "Error:", wording.Printable(err.Error()))
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		_, _ = fmt.Fprintln(e.Stderr, "Add --help for the usage.")
		return BadUsage
	}
	return Failed
}

func (e Environment) root() *cobra.Command {
	name := strings.TrimSuffix(filepath.Base(cmp.Or(e.Name, program)), ".exe")
	root := &cobra.Command{
		Use: name,
		Long: "Says what a change will break in a GPU cluster, and why a job does not run. It writes nothing to the cluster.\n\n" +
			"The exit code is 0 for a pass, 1 where the command could not run, 2 for bad usage, and 3 where what it checked did not pass.",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: strings.Replace(name, "kubectl-", "kubectl ", 1)},
		Args:          refuseUnknownCommand,
		RunE:          func(root *cobra.Command, _ []string) error { return root.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	version := &cobra.Command{Use: "version", Short: "Print the version", Run: func(*cobra.Command, []string) {
		_, _ = fmt.Fprintln(e.Stdout, program, e.Version)
	}}
	root.AddCommand(e.checkCommand(), e.explainCommand(), e.reportCommand(), e.snapshotCommand(), version)
	for _, each := range append(root.Commands(), root) {
		each.Version = cmp.Or(e.Version, "dev")
		each.Flags().SortFlags = false
	}
	root.SetVersionTemplate(program + " {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.SetGlobalNormalizationFunc(takeOutputAsFormat)
	root.SetOut(e.Stdout)
	root.SetErr(e.Stderr)
	return root
}

func refuseUnknownCommand(root *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return nil
	}
	var names []string
	for _, each := range root.Commands() {
		names = append(names, each.Name())
	}
	return badUsage("there is no command %q. %s", arguments[0], wording.Nearest(arguments[0], names))
}

// onlyFlags refuses any argument, with some advice.
func onlyFlags(advice string) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) > 0 {
			return badUsage("%s takes only flags, and not %q%s", command.Name(), arguments[0], advice)
		}
		return nil
	}
}

// printAs writes a value as JSON, or else its text. No text of the cluster's can move the terminal's cursor.
func printAs[T any](e Environment, format string, value T, asText func() string) error {
	var text string
	if format == "json" {
		encoded, _ := json.MarshalIndent(value, "", "  ")
		text = string(encoded)
	} else {
		text = asText()
	}
	_, err := fmt.Fprintln(e.Stdout, wording.Printable(text))
	return err
}
