package command

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// takeOutputAsFormat lets kubectl's --output stand for --format.
func takeOutputAsFormat(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "output" {
		return "format"
	}
	return pflag.NormalizedName(name)
}

// choice is a flag that takes one of some words. The first is its default.
type choice struct {
	value string
	words []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "format" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("it is not a format; use one of %s", strings.Join(spec.Nearest(word, c.words), ", "))
	}
	c.value = word
	return nil
}

func addFormat(command *cobra.Command, words ...string) *string {
	format := &choice{words[0], words}
	command.Flags().VarP(format, "format", "o", "one of "+strings.Join(words, ", ")+"; --output is the same")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return &format.value
}

// failOn is the flag --fail-on.
type failOn struct {
	flags             *pflag.FlagSet
	names             []string
	choices, defaults []fit.Status
}

func addFailOn(flags *pflag.FlagSet, choices []fit.Status, defaults ...fit.Status) *failOn {
	f := &failOn{flags: flags, choices: choices, defaults: defaults}
	help := "the `statuses` that give exit code 3, beside no_fit (default: $" + session.FailOnVariable
	if defaults != nil {
		help += ", or else " + strings.Trim(strings.ReplaceAll(fmt.Sprint(defaults), " ", ","), "[]")
	}
	flags.StringSliceVar(&f.names, "fail-on", nil, help+")")
	return f
}

func (f *failOn) isGiven() bool { return f.flags.Changed("fail-on") }

// statuses has no_fit unless it is empty.
func (f *failOn) statuses() (statuses []fit.Status, err error) {
	if f.isGiven() {
		statuses, err = session.ParseStatuses(f.names, f.choices)
	} else {
		statuses, err = session.FailOnFromEnvironment(f.choices)
	}
	switch {
	case err != nil:
		return nil, usageError{err}
	case len(statuses) > 0:
		return append(statuses, fit.NoFit), nil
	case f.isGiven():
		return nil, nil
	}
	return f.defaults, nil
}

// connectionFlags are kubectl's.
type connectionFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	timeout    time.Duration
}

// addConnection leaves --context and --namespace to the command.
func addConnection(flags *pflag.FlagSet) *connectionFlags {
	c := &connectionFlags{timeout: kube.DefaultTimeout}
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: those that kubectl reads)")
	flags.Func("request-timeout", "the longest `time` to wait for one page (default 20s)", func(text string) (err error) {
		c.timeout, err = clientcmd.ParseTimeout(text)
		return err
	})
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.CurrentContext.LongName = ""
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.Timeout.LongName = ""
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	return c
}

// to reads the kubeconfig that kubectl would, where none is named.
func (c *connectionFlags) to(context string) kube.Connection {
	connection := kube.Connection{ConfigPaths: []string{c.kubeconfig}, ConfigContext: context, Timeout: c.timeout, Flags: &c.overrides}
	if c.kubeconfig == "" {
		connection.ConfigPaths = kube.DefaultConfigPaths()
	}
	return connection
}

// namesACluster reports whether the flags ask for a live one.
func (c *connectionFlags) namesACluster() bool {
	return c.kubeconfig+c.overrides.ClusterInfo.Server+c.overrides.Context.Cluster != ""
}

// clusterFlags say of each cluster what no object shows.
type clusterFlags struct {
	maxAge   time.Duration
	tolerate *bool
	kinds    []string
	plan     planFlags
}

func addClusterFlags(flags *pflag.FlagSet) *clusterFlags {
	c := &clusterFlags{}
	flags.StringVar(&c.plan.file, "plan", "", "the JSON `file` of a Terraform plan or state, or - for standard input")
	flags.StringVar(&c.plan.target, "target", "", "the `address` of a resource or a module, to pick one cluster of a plan")
	flags.StringArrayVar(
		&c.plan.ignore,
		"ignore",
		nil,
		"pass over a `name`: Kind, Kind.group, or a Terraform address and all under it; repeatable",
	)
	flags.StringArrayVar(&c.kinds, "kinds", nil, kindsHelp)

	flags.DurationVar(&c.maxAge, "max-snapshot-age", 0, "refuse a snapshot that is older than this, or has no date")
	const help = "whether the cluster runs the ExtendedResourceToleration plugin (default: yes on EKS, GKE and AKS)"
	flags.BoolFunc("tolerate-extended-resources", help, func(text string) error {
		tolerate, err := strconv.ParseBool(text)
		c.tolerate = &tolerate
		return err
	})
	return c
}

func (c *clusterFlags) config(stdin io.Reader) (config session.ClusterConfig, err error) {
	config = session.ClusterConfig{MaxSnapshotAge: c.maxAge, Settings: rules.Settings{TolerateExtendedResources: c.tolerate}}
	if config.Kinds, err = kinds.ReadFiles(c.kinds); err != nil {
		return config, err
	}
	config.Inputs, err = c.plan.read(stdin, config.Kinds)
	config.NeedsRecent = config.Inputs != nil
	return config, err

}

const contextHelp = "the `name` of the context (default: the current one)"

const kindsHelp = "a `file` that declares kinds of your own; repeatable"
