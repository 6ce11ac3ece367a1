package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

type reportFlags struct {
	catalog, catalogCluster, baseline    string
	snapshots, pools, contexts, cardKeys []string
	hasCatalog                           bool
	format                               *string
	failOn                               *failOn
	settings                             *clusterFlags
	connection                           *connectionFlags
}

func (e Environment) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Show where cards are idle, and every offer of a catalog against its clusters",
		Long: "Shows where cards are idle, and checks every offer of a catalog, if there is one. A source with no CLUSTER= stands for\n" +
			"the cluster that it is named after, or else for the only one that has no other source.",
		Args: onlyFlags(""),
	}
	r, flags := &reportFlags{}, command.Flags()
	flags.StringVar(&r.catalog, "catalog", "aiinfra-catalog", "the catalog's `directory`")
	flags.StringVar(&r.catalogCluster, "catalog-cluster", "", "the live `cluster` that holds the catalog, in place of --catalog")
	flags.StringArrayVar(&r.snapshots, "snapshot", nil, "a saved cluster, as `[CLUSTER=]FILE`; repeatable")
	flags.StringArrayVar(&r.pools, "aihc-snapshot", nil, "a saved AIHC overview `file`; repeatable")
	flags.StringArrayVar(&r.contexts, "context", nil, "a live cluster, as `[CLUSTER=]NAME` of a context; repeatable")
	flags.StringVar(&r.baseline, "baseline", "", "an earlier report's JSON `file`, to lead with what has changed")
	flags.StringSliceVar(&r.cardKeys, "card-key", nil, "a resource `key` that counts cards, beside those that are known; repeatable")
	r.format = addFormat(command, "text", "json", "markdown", "html", "prometheus")
	r.failOn = addFailOn(flags, session.OfferFailures)
	r.settings = addClusterFlags(flags)
	r.connection = addConnection(flags)
	command.RunE = func(command *cobra.Command, _ []string) error {
		_, absent := os.Stat(r.catalog)
		r.hasCatalog = absent == nil || flags.Changed("catalog") || r.catalogCluster != ""
		return r.settings.plan.hiding(e.report(command.Context(), r))
	}
	return command
}

func (r *reportFlags) config(stdin io.Reader) (session.Config, error) {
	config := session.Config{CatalogPath: r.catalog, CatalogCluster: r.catalogCluster}
	if r.connection.namesACluster() && r.contexts == nil {
		r.contexts = []string{""}
	}
	if len(r.snapshots)+len(r.contexts)+len(r.pools) == 0 {
		return config, badUsage("there is no cluster to check; give --snapshot, --kubeconfig or --context")
	}
	for _, key := range r.cardKeys {
		if err := spec.CheckResourceKey(key); err != nil {
			return config, usageError{err}
		}
	}
	if r.settings.plan.file != "" && len(r.snapshots)+len(r.contexts) != 1 {
		return config, badUsage("--plan is for one cluster; give one --snapshot or one --context")
	}
	cluster, err := r.settings.config(stdin)
	if err != nil {
		return config, err
	}

	cluster.Settings.CardKeys = r.cardKeys
	for _, text := range r.snapshots {
		saved := cluster
		saved.Name, saved.Snapshot = splitSource(text)
		if saved.Snapshot == "" {
			return config, badUsage("--snapshot %q names no file", text)
		}
		config.Clusters = append(config.Clusters, saved)
	}
	for _, text := range r.contexts {
		name, contextName := splitSource(text)
		cluster.Name, cluster.Connection = name, r.connection.to(contextName)
		config.Clusters = append(config.Clusters, cluster)
	}
	for _, file := range r.pools {
		config.AIHC = append(config.AIHC, cloudapi.Config{Snapshot: file})
	}
	return config, nil
}

func (e Environment) report(ctx context.Context, r *reportFlags) error {
	statuses, err := r.failOn.statuses()
	if err != nil {
		return err
	}
	failsOnShrunk := slices.Contains(statuses, session.Shrunk)
	if failsOnShrunk && r.baseline == "" && r.failOn.isGiven() {
		return badUsage("--fail-on shrunk needs --baseline")
	}
	config, err := r.config(e.Stdin)
	if err != nil {
		return err
	}
	options, err := reportOptions(r.baseline)
	if err != nil {
		return err
	}
	contents := store.NewContents()
	if r.hasCatalog {
		contents, err = readContents(ctx, &config)
	}
	if err == nil {
		r.settings.plan.applyTo(contents)
		err = nameClusters(config.Clusters, contents)
	}
	if err != nil {
		return err
	}
	if r.failOn.isGiven() && statuses != nil && !failsOnShrunk && len(contents.Offers) == 0 {
		return badUsage("--fail-on judges offers, and there are none to judge; give --catalog")
	}
	checked := report.New(ctx, session.New(config), contents, options)
	r.settings.plan.secrets.HideIn(checked)
	if _, err := io.WriteString(e.Stdout, formats[*r.format](checked)); err != nil {
		return err
	}
	// A source that was given and cannot be read is the command's failure. A cluster that was given none is only unverified.
	for _, source := range checked.Sources {
		if source.Kind == report.Unreadable {
			return errors.New(source.Notes[0])
		}
	}
	if failures := checked.Failures(statuses); failures != "" {
		_, _ = fmt.Fprintf(e.Stderr, "%s did not pass --fail-on.\n", failures)
		return errFindings
	}
	return nil
}

var formats = map[string]func(*report.Report) string{
	"text":       (*report.Report).Text,
	"json":       (*report.Report).JSON,
	"markdown":   (*report.Report).Markdown,
	"html":       (*report.Report).HTML,
	"prometheus": (*report.Report).Prometheus,
}

func reportOptions(baseline string) (report.Options, error) {
	options := report.Options{HowToAddSource: "the cluster has no source. Give --snapshot %[1]s=FILE or --context %[1]s=NAME"}
	if baseline == "" {
		return options, nil
	}
	text, err := textfile.Read(baseline, report.MaxBaseline)
	if err == nil {
		options.Baseline, err = report.ParseBaseline(text)
	}
	return options, err
}
