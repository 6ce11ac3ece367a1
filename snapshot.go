package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/snapshot"
)

const snapshotUsage = "terraform-provider-aiinfra snapshot [--kubeconfig FILE] [--context NAME] > snapshot.json"

// printSnapshot prints what the fit check reads of a live cluster.
func printSnapshot(arguments []string) error {
	flags := flag.NewFlagSet("snapshot", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the kubeconfig `file` (default: those that kubectl reads)")
	contextName := flags.String("context", "", "the `name` of the context (default: the current one)")
	timeout := flags.Duration("request-timeout", kube.DefaultTimeout, "the longest to wait for one page")
	if err := flags.Parse(arguments); err != nil || flags.NArg() > 0 {
		return fmt.Errorf("usage: %s", snapshotUsage)
	}

	connection := kube.Connection{ConfigPaths: []string{*kubeconfig}, ConfigContext: *contextName, Timeout: *timeout}
	if *kubeconfig == "" {
		connection.ConfigPaths = kube.DefaultConfigPaths()
	}
	objects, err := live.Read(context.Background(), kube.NewClient(cmp.Or(*contextName, "current context"), connection))
	if err != nil {
		return err
	}
	if missing := objects.Missing(inventory.Kinds...); missing != "" {
		fmt.Fprintln(os.Stderr, "Warning:", missing, "Checks that need those will say so.")
	}
	return snapshot.Write(os.Stdout, objects)
}
