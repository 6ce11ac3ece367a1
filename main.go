// Command terraform-provider-aiinfra is a Terraform provider that checks resource specs against
// GPU clusters. Started by hand, it has the commands snapshot, report, check and explain.
// Under the name kubectl-aiinfra it is a kubectl plugin.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/command"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	// What client-go logs on its own can quote a credential plugin's output.
	klog.SetLogger(logr.Discard())
	// The framework and the parsers make much garbage beside a small heap. Collect it seldom, until the heap is no longer small.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(240 << 20)

	name, arguments := filepath.Base(os.Args[0]), os.Args[1:]
	isDebugged := len(arguments) == 1 && strings.TrimLeft(arguments[0], "-") == "debug"
	if isDebugged || len(arguments) == 0 && !strings.HasPrefix(name, "kubectl") {
		if err := serve(isDebugged); err != nil {
			fmt.Fprintln(os.Stderr, "Error:", err)
			os.Exit(command.Failed)
		}
		return
	}
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(name, "kubectl_complete-") {
		arguments = append([]string{cobra.ShellCompRequestCmd}, arguments...)
	}
	environment := command.Environment{
		Name:       name,
		Version:    version,
		Stdin:      os.Stdin,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
		IsTerminal: term.IsTerminal(int(os.Stderr.Fd())),
	}
	os.Exit(environment.Run(context.Background(), arguments))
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
