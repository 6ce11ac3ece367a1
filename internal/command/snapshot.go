package command

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
)

// snapshot keeps the flags of the standard library, which also take a single dash.
func (e Environment) snapshot(ctx context.Context, arguments []string) error {
	flags := flag.NewFlagSet("snapshot", flag.ContinueOnError)
	kubeconfig := flags.String("kubeconfig", "", kubeconfigHelp)
	contextName := flags.String("context", "", contextHelp)
	timeout := flags.Duration("request-timeout", kube.DefaultTimeout, timeoutHelp)
	version := flags.Bool("version", false, "print the version")
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(arguments); {
	case errors.Is(err, flag.ErrHelp):
		_, _ = fmt.Fprintf(e.Stdout, "Usage: %s snapshot [--kubeconfig FILE] [--context NAME] > snapshot.json\n\n", program)
		flags.SetOutput(e.Stdout)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return usageError{err}
	case *version:
		return e.printVersion()
	case flags.NArg() > 0:
		return badUsage("snapshot takes only flags, and prints the file; redirect its output")
	}
	client := kube.NewClient(cmp.Or(*contextName, "current context"), connectionTo(*kubeconfig, *contextName, *timeout))
	objects, err := live.Read(ctx, client)
	if err == nil {
		objects, err = live.WithJobKinds(ctx, client, objects)
	}
	if err == nil {
		err = live.AddRejected(ctx, client, objects)
	}
	if err != nil {
		return err
	}
	if missing := objects.Missing(inventory.Kinds...); missing != nil {
		_, _ = fmt.Fprintln(e.Stderr, "Warning:", missing, "Checks that need those will say so.")
	}
	return snapshot.Write(e.Stdout, objects)
}
