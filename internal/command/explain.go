package command

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/pending"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

type explainFlags struct {
	isAll  bool
	format *string
	source *oneCluster
}

func (e Environment) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain [[NAMESPACE/][KIND/]NAME | -A]",
		Short: "Say why a pod or a job does not run, and what to move",
		Long: "Says why a pod or a job does not run. With no name, it groups the waiting pods by cause.\n" +
			"The exit code is 0 where the pods run or nothing stops them, and 3 where something does or may.",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := &explainFlags{}
	command.Flags().BoolVarP(&f.isAll, "all-namespaces", "A", false, "group the waiting pods of the whole cluster")
	f.format = addFormat(command, "text", "json")
	f.source = addOneCluster(command.Flags(), "the `namespace` of the pod or job, or whose waiting pods to group")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		return f.source.settings.plan.hiding(e.explain(command.Context(), f, arguments))
	}
	return command
}

func (e Environment) explain(ctx context.Context, f *explainFlags, arguments []string) error {
	if f.isAll && (len(arguments) > 0 || f.source.namespace != "") {
		return badUsage("-A takes no name and no namespace")
	}
	cluster, err := f.source.open(ctx, e.Stdin)
	if err != nil {
		return err
	}
	asked := &pending.Explainer{Client: cluster.client, Cluster: cluster.name, Kinds: cluster.kinds, Offered: cluster.offeredOrNone}
	switch {
	case f.isAll:
		return e.explainAll(ctx, asked, "", f)
	case len(arguments) == 0:
		return e.explainAll(ctx, asked, cluster.namespace, f)
	}
	// KIND NAME, or -n, leaves no room for a namespace before the slash.
	isNamespace := func(word string) bool {
		return len(arguments) == 1 && f.source.namespace == "" && (cluster.kinds.Named(word) == nil || asked.HasNamespace(ctx, word))
	}
	target, err := parseTarget(strings.Join(arguments, "/"), cluster.kinds, isNamespace)
	if err != nil {
		return err
	}
	if target.namespace != "" && (len(arguments) > 1 || f.source.namespace != "") {
		return errTarget
	}
	target.namespace = cmp.Or(target.namespace, cluster.namespace)
	diagnosis, err := asked.Explain(ctx, target.kind, target.namespace, target.name)
	if err != nil {
		return err
	}
	if diagnosis.Verdict == pending.Stopped || diagnosis.Verdict == pending.Waiting {
		diagnosis.Reasons = append(diagnosis.Reasons, describeOffered(ctx, cluster, asked, target.namespace))
	}
	f.source.settings.plan.secrets.HideIn(diagnosis)
	if err := printAs(e, *f.format, diagnosis, diagnosis.Text); err != nil || diagnosis.Verdict.Passes() {
		return err
	}
	return errFindings
}

// target has a nil kind and an empty namespace where it names none.
type target struct {
	kind            *kinds.Kind
	namespace, name string
}

var (
	targetPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9.-]*/){0,2}[a-z0-9][a-z0-9.-]*$`)
	errTarget     = badUsage("name one pod or job, as NAME, KIND/NAME, NAMESPACE/NAME or NAMESPACE/KIND/NAME")
)

func parseTarget(text string, registry kinds.Registry, isNamespace func(string) bool) (target, error) {
	if !targetPattern.MatchString(text) {
		return target{}, errTarget
	}
	words := strings.Split(text, "/")
	found := target{name: words[len(words)-1]}
	if len(words) == 3 || len(words) == 2 && isNamespace(words[0]) {
		found.namespace, words = words[0], words[1:]
	}
	if len(words) == 1 {
		return found, nil
	}
	found.kind = registry.Named(words[0])
	if found.kind == nil {
		var known []string
		for _, kind := range registry.All() {
			known = append(known, strings.ToLower(kind.Title))
		}
		return target{}, badUsage("%q is not a kind of job. %s", words[0], wording.Nearest(words[0], known))
	}
	return found, nil
}

func describeOffered(ctx context.Context, cluster *opened, asked *pending.Explainer, namespace string) string {
	offered, err := cluster.offers()
	var runnable []string
	if err == nil && offered != nil {
		runnable, err = asked.Runnable(ctx, namespace)
	}
	switch {
	case err != nil:
		return "The offered specs were not tried. " + diagnostic.Sentence(err)
	case offered == nil && cluster.client.API(cluster.name) == nil:
		return "The offered specs were not tried. Give --catalog to try them."
	case offered == nil:
		return "The cluster offers no specs."
	}
	return "Offered specs that would run now: " + cmp.Or(strings.Join(runnable, ", "), "none") + "."
}

func (e Environment) explainAll(ctx context.Context, asked *pending.Explainer, namespace string, f *explainFlags) error {
	progress := e.startProgress()
	overview, err := asked.Groups(ctx, namespace)
	progress.stop()
	if err != nil {
		return err
	}
	where := "the cluster"
	if namespace != "" {
		where = "the namespace " + namespace
	}
	f.source.settings.plan.secrets.HideIn(overview)
	if err := printAs(e, *f.format, overview, func() string { return overview.Text(where) }); err != nil || overview.Passes() {
		return err
	}
	return errFindings
}
