package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
)

const snapshotUsage = "terraform-provider-aiinfra snapshot [--kubeconfig FILE] [--context NAME] > snapshot.json"

// snapshot prints what the fit check reads of a live cluster.
func snapshot(arguments []string) error {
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
	report, err := kube.NewClient(cmp.Or(*contextName, "current context"), connection).Read(context.Background())
	if err != nil {
		return err
	}
	for _, resource := range report.Denied() {
		fmt.Fprintf(os.Stderr, "Warning: the credentials may not list %s, so the snapshot has none. Checks against it will say so.\n", resource)
	}
	return report.WriteSnapshot(os.Stdout)
}
