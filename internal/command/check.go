package command

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

type checkFlags struct {
	files, drain, lose []string
	loseEach           string
	isRecursive, now   bool
	failOn             *failOn
	format             *string
	source             *oneCluster
}

func (e Environment) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Say what a change will break, and whether its jobs will run",
		Long:  "Says what a change will break: manifests, a Terraform plan, a drain, lost nodes, or any mix of these.",
		Args:  onlyFlags("; write -f before a file"),
	}
	c, flags := &checkFlags{}, command.Flags()
	flags.StringSliceVarP(&c.files, "filename", "f", nil, "manifest `files`, folders of them, or - for standard input")
	flags.BoolVarP(&c.isRecursive, "recursive", "R", false, "also read the folders inside a folder")
	flags.StringArrayVar(&c.drain, "drain", nil, "cordon these `nodes` and evict their pods: names with commas, or a label selector")
	flags.StringArrayVar(&c.lose, "lose", nil, "take these `nodes` away at once: names with commas, or a label selector")
	flags.StringVar(&c.loseEach, "lose-each", "", "lose the nodes of each value of this `label` in turn, and give the worst")
	flags.BoolVar(&c.now, "now", false, "judge the status beside the jobs that run now")
	c.failOn = addFailOn(flags, session.JobFailures, fit.NoFit, fit.Degraded, fit.Unverified, fit.OrderDependent)
	c.format = addFormat(command, "text", "json", "markdown")
	c.source = addOneCluster(flags, "the `namespace` of the objects that name none")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if flags.Changed("lose-each") && c.loseEach == "" {
			return badUsage("--lose-each needs a label, such as kubernetes.io/hostname")
		}
		return c.source.settings.plan.hiding(e.check(command.Context(), c))
	}
	return command
}

func (e Environment) check(ctx context.Context, c *checkFlags) error {
	statuses, err := c.failOn.statuses()
	if err != nil {
		return err
	}
	plan := c.source.settings.plan
	isOfNodes := c.drain != nil || c.lose != nil || c.loseEach != "" || plan.file != ""
	switch {
	case len(c.files) == 0 && !isOfNodes:
		return badUsage("there is nothing to check; give -f FILE, --plan FILE, --drain NODES, --lose NODES or --lose-each LABEL")
	case plan.file == "-" && slices.Contains(c.files, "-"):
		return badUsage("only one of -f and --plan can read standard input; save the other to a file")
	}
	c.source.needsRecent = c.now || isOfNodes
	cluster, err := c.source.open(ctx, e.Stdin)
	if err != nil {
		return err
	}
	question, err := e.questionOf(c, cluster)
	if err != nil {
		return err
	}
	if slices.Contains(statuses, session.Shrunk) && c.failOn.isGiven() && question.Offers == nil && plan.file == "" {
		return badUsage("--fail-on shrunk judges offers, and there are none to judge; give --catalog")
	}
	progress := e.startProgress()
	question.Progress = progress.count
	answer, err := check.Check(ctx, cluster.client, question)
	progress.stop()
	if err != nil {
		return err
	}
	c.source.settings.plan.secrets.HideIn(answer)
	text := answer.Text

	if *c.format == "markdown" {
		text = answer.Markdown
	}
	if err := printAs(e, *c.format, answer, text); err != nil {
		return err
	}
	status := answer.Status
	if c.now {
		status = answer.StatusNow
	}
	// A row counts too, since a worse status that is not listed would hide it.
	isListed := func(row check.Affected) bool {
		return slices.Contains(statuses, row.Status) || row.Effect == check.Shrinks && slices.Contains(statuses, session.Shrunk)
	}
	if slices.Contains(statuses, status) || slices.ContainsFunc(answer.Affected, isListed) {
		return errFindings
	}
	return nil
}

func (e Environment) questionOf(c *checkFlags, cluster *opened) (check.Question, error) {
	question := check.Question{Cluster: cluster.name, IsOfNow: c.now, LoseEach: c.loseEach, Ignore: c.source.settings.plan.ignore}
	files, err := manifest.ReadFiles(c.files, c.isRecursive, e.Stdin)
	if err != nil {
		return question, err
	}
	manifest.UseKinds(files.Objects, cluster.kinds)
	for _, object := range files.Objects {
		if asked := c.source.namespace; asked != "" {
			if err := object.CheckNamespace(asked); err != nil {
				return question, err
			}
		}
	}
	given := change.Change{Workloads: change.WorkloadsOf(files.Objects, cluster.namespace)}
	if skipped := files.DescribeSkipped(); skipped != "" {
		given.Note(fit.Always, reason.Remark{Finding: skipped})
	}
	question.Offers, question.OffersUnread = cluster.offers()
	if before := c.source.settings.plan.offers.Before; len(before) > 0 {
		question.OffersBefore = check.OffersOf(store.Contents{Offers: before}, cluster.name)
	}
	question.Inputs = []change.Input{given.AsInput()}
	for _, nodes := range c.drain {
		question.Inputs = append(question.Inputs, change.OnNodes(change.Drain, "--drain", nodes))
	}
	for _, nodes := range c.lose {
		question.Inputs = append(question.Inputs, change.OnNodes(change.Lose, "--lose", nodes))
	}
	return question, nil
}
