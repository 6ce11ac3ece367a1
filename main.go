// Command terraform-provider-aiinfra is a Terraform provider that checks resource specs against
// GPU clusters. Started by hand, it has the commands snapshot, report, check and explain.
// Under the name kubectl-aiinfra it is a kubectl plugin.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"k8s.io/klog/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/command"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debugger := flag.Bool("debug", false, "serve the provider for a debugger to attach to")
	showVersion := flag.Bool("version", false, "print the version")
	flag.Usage = func() { fmt.Print(command.Usage) }
	flag.Parse()
	arguments := flag.Args()
	if *showVersion {
		arguments = []string{"version"}
	}
	if len(arguments) == 0 && strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		arguments = []string{"help"}
	}
	// What client-go logs on its own can quote a credential plugin's output.
	klog.SetLogger(logr.Discard())
	// The framework and the parsers make much garbage beside a small heap. Collect it seldom, until the heap is no longer small.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(240 << 20)
	if len(arguments) > 0 {
		os.Exit(
			command.Environment{
				Version: version,
				Stdin:   os.Stdin,
				Stdout:  os.Stdout,
				Stderr:  os.Stderr,
			}.Run(
				context.Background(),
				arguments,
			),
		)
	}
	if err := serve(*debugger); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(command.Failed)
	}
}

func serve(debugger bool) error {
	// The SDK formats its trace log for every attribute, and Terraform parses it, even when nobody has asked for a log.
	if !slices.ContainsFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "TF_LOG") }) {
		for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(variable, "off")
		}
	}

	var options []tf6server.ServeOpt
	if debugger {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.NewServer(version) }, options...)
}
