// Command terraform-provider-aiinfra is a Terraform provider that checks resource specs against
// the nodes of GPU clusters. Its one subcommand, snapshot, saves a cluster for offline checks.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debugger := flag.Bool("debug", false, "serve the provider for a debugger to attach to")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Terraform starts this program itself. By hand, it has one command:\n\n  "+snapshotUsage)
	}
	flag.Parse()

	var err error
	switch flag.Arg(0) {
	case "":
		err = serve(*debugger)
	case "snapshot":
		err = printSnapshot(flag.Args()[1:])
	default:
		flag.Usage()
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func serve(debugger bool) error {
	// The SDK formats its trace log for every attribute, and Terraform parses it, even when nobody has asked for a log.
	if !slices.ContainsFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "TF_LOG") }) {
		for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(variable, "off")
		}
	}
	// The framework makes much garbage beside a small heap. Collect it seldom, until the heap is no longer small.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(200 << 20)

	var options []tf6server.ServeOpt
	if debugger {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.NewServer(version) }, options...)
}
