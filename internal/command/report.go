package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
)

const reportUsage = `report [--catalog DIR] (--snapshot [CLUSTER=]FILE | --kubeconfig FILE | --context [CLUSTER=]NAME)... [--format FORMAT] [--fail-on STATUS,...]

Shows where cards are idle, and checks every offer of a catalog, if there is one. A source with no CLUSTER= stands for the cluster
that it is named after, or else for the only one that has no other source. The exit code is 3 where an offer has a status of --fail-on.`

var formats = map[string]func(*report.Report) string{
	"text":       (*report.Report).Text,
	"json":       (*report.Report).JSON,
	"markdown":   (*report.Report).Markdown,
	"html":       (*report.Report).HTML,
	"prometheus": (*report.Report).Prometheus,
}

func (e Environment) report(ctx context.Context, arguments []string) error {
	flags := pflag.NewFlagSet("report", pflag.ContinueOnError)
	var config session.Config
	flags.StringVar(&config.CatalogPath, "catalog", "aiinfra-catalog", "the catalog's `directory`")
	flags.StringVar(&config.CatalogCluster, "catalog-cluster", "", "the live `cluster` that holds the catalog, in place of --catalog")
	snapshots := flags.StringArray("snapshot", nil, "a saved cluster, as `[CLUSTER=]FILE`; repeatable")
	pools := flags.StringArray("aihc-snapshot", nil, "a saved AIHC overview `file`; repeatable")
	kubeconfig := flags.String("kubeconfig", "", kubeconfigHelp)
	contexts := flags.StringArray("context", nil, "a live cluster, as `[CLUSTER=]NAME` of a context; repeatable")
	timeout := flags.Duration("request-timeout", kube.DefaultTimeout, timeoutHelp)
	tolerate := flags.Bool("tolerate-extended-resources", false, tolerateHelp)
	format := flags.StringP("format", "o", "text", "the `format`: text, json, markdown, html or prometheus")
	baseline := flags.String("baseline", "", "an earlier report's JSON `file`, to lead with what has changed")
	cardKeys := flags.StringSlice("card-key", nil, "a resource `key` that counts cards, beside those that are known; repeatable")
	maxAge := flags.Duration("max-snapshot-age", 0, maxAgeHelp)
	failOn := flags.StringSlice(
		"fail-on",
		strings.Fields(strings.ReplaceAll(os.Getenv(session.FailOnVariable), ",", " ")),
		"the `statuses` that give exit code 3 (default: $"+session.FailOnVariable+")",
	)
	if err := e.parse(flags, reportUsage, arguments); err != nil {
		return err
	}
	statuses, err := session.ParseFailOn(*failOn)
	if *kubeconfig != "" && *contexts == nil {
		*contexts = []string{""}
	}
	switch {
	case err != nil:
		return usageError{err}
	case slices.Contains(statuses, session.Shrunk) && *baseline == "" && flags.Changed("fail-on"):
		return badUsage("--fail-on shrunk needs --baseline")
	case flags.NArg() > 0:
		return badUsage("report takes only flags, and not %q", flags.Arg(0))
	case formats[*format] == nil:
		return badUsage(
			"%q is not a format; use one of %s",
			*format,
			strings.Join(spec.Nearest(*format, slices.Collect(maps.Keys(formats))), ", "),
		)
	case len(*snapshots)+len(*contexts)+len(*pools) == 0:
		return badUsage("there is no cluster to check; give --snapshot, --kubeconfig or --context")
	}
	for i, text := range slices.Concat(*snapshots, *contexts) {
		name, source := splitSource(text)
		cluster := session.ClusterConfig{Name: name, Snapshot: source, MaxSnapshotAge: *maxAge}
		cluster.Settings = rules.Settings{TolerateExtendedResources: *tolerate, CardKeys: *cardKeys}
		if i >= len(*snapshots) {
			cluster.Snapshot = ""
			cluster.Connection = connectionTo(*kubeconfig, source, *timeout)
		} else if source == "" {
			return badUsage("--snapshot %q names no file", text)
		}
		config.Clusters = append(config.Clusters, cluster)
	}
	for _, file := range *pools {
		config.AIHC = append(config.AIHC, cloudapi.Config{Snapshot: file})
	}
	for _, key := range *cardKeys {
		if err := spec.CheckResourceKey(key); err != nil {
			return usageError{err}
		}
	}
	options, err := reportOptions(*baseline)
	if err != nil {
		return err
	}
	contents := store.NewContents()
	if _, absent := os.Stat(config.CatalogPath); absent == nil || flags.Changed("catalog") || config.CatalogCluster != "" {
		contents, err = readContents(ctx, &config)
	}
	if err == nil {
		err = nameClusters(config.Clusters, contents)
	}
	if err != nil {
		return err
	}
	checked := report.New(ctx, session.New(config), contents, options)
	if _, err := io.WriteString(e.Stdout, formats[*format](checked)); err != nil {
		return err
	}
	// A source that was given and cannot be read is the command's failure. A cluster that was given none is only unverified.
	for _, source := range checked.Sources {
		if source.Kind == report.Unreadable {
			return errors.New(source.Notes[0])
		}
	}
	if failing := checked.Failing(statuses); len(failing) > 0 {
		_, _ = fmt.Fprintf(e.Stderr, "%s did not pass --fail-on.\n", wording.Counted(len(failing), "offer"))
		return errFindings
	}
	return nil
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

// splitSource leaves whole a file whose own name has an equals sign.
func splitSource(text string) (cluster, source string) {
	cluster, source, named := strings.Cut(text, "=")
	if _, err := os.Stat(text); err == nil || !named {
		return "", text
	}
	return cluster, source
}

// readContents gives the name of the catalog's cluster to a live source that has none.
func readContents(ctx context.Context, config *session.Config) (store.Contents, error) {
	if home := config.CatalogCluster; home != "" {
		i := slices.IndexFunc(config.Clusters, func(c session.ClusterConfig) bool {
			return c.Snapshot == "" && cmp.Or(c.Name, c.Connection.ConfigContext, home) == home
		})
		if i < 0 {
			return store.Contents{}, badUsage("--catalog-cluster needs a live cluster of that name; give --context %s=NAME", home)
		}
		config.Clusters[i].Name = home
	}
	opened, err := session.New(*config).OpenCatalog(ctx, "")
	if missing, isMissing := errors.AsType[*diagnostic.Finding](err); isMissing {
		return store.Contents{}, fmt.Errorf("%s. Check --catalog or --catalog-cluster", missing.Summary)
	} else if err != nil {
		return store.Contents{}, err
	}
	return opened.Contents(ctx, func(string) bool { return true })
}

// nameClusters matches each source with one of the catalog's clusters.
func nameClusters(sources []session.ClusterConfig, contents store.Contents) error {
	var all []string
	for _, id := range contents.OfferIDs() {
		all = append(all, id.Cluster)
	}
	all = slices.Compact(all)
	left, unnamed := slices.Clone(all), []int{}
	for i, source := range sources {
		name := source.Name
		own := cmp.Or(source.Connection.ConfigContext, "current context")
		if source.Snapshot != "" {
			own = strings.TrimSuffix(filepath.Base(source.Snapshot), filepath.Ext(source.Snapshot))
		}
		if name == "" && (slices.Contains(left, own) || len(all) == 0) {
			name, sources[i].Name = own, own
		}
		if name != "" && slices.ContainsFunc(sources[:i], func(other session.ClusterConfig) bool { return other.Name == name }) {
			return badUsage("the cluster %q has two sources", name)
		}
		switch at := slices.Index(left, name); {
		case name == "":
			unnamed = append(unnamed, i)
		case at >= 0:
			sources[i].Name, left = name, slices.Delete(left, at, at+1)
		case source.Snapshot != "" && len(all) > 0:
			return badUsage("the catalog offers nothing on a cluster %q. %s", name, wording.Nearest(name, all))
		}
	}
	if len(unnamed) == 1 && len(left) == 1 {
		sources[unnamed[0]].Name = left[0]
	} else if len(unnamed) > 0 && len(all) > 0 {
		return badUsage(
			"say which cluster each source is, as in --snapshot %[1]s=FILE or --context %[1]s=NAME. The catalog has %s",
			all[0],
			wording.Few(all),
		)
	}
	return nil
}
