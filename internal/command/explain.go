package command

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/backend"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/explain"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/finding"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/report"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

const explainUsage = `explain [--snapshot FILE | --kubeconfig FILE] [--context NAME] NAMESPACE/[job/]NAME

Says why a pod is Pending, or why a Job has made none. It writes nothing to the cluster.
The exit code is 0 where nothing that was checked stops it, and 3 where something does or may.`

func (e Environment) explain(ctx context.Context, arguments []string) error {
	flags := pflag.NewFlagSet("explain", pflag.ContinueOnError)
	saved := flags.String("snapshot", "", "a snapshot or a kubectl dump, as `[CLUSTER=]FILE`")
	kubeconfig, contextName := flags.String("kubeconfig", "", kubeconfigHelp), flags.String("context", "", contextHelp)
	timeout, tolerate := flags.Duration("request-timeout", kube.DefaultTimeout, timeoutHelp), flags.Bool("tolerate-extended-resources", false, tolerateHelp)
	catalogPath := flags.String("catalog", "", "the `directory` of the catalog whose specs to try (default: those that a live cluster publishes)")
	if err := e.parse(flags, explainUsage, arguments); err != nil {
		return err
	}
	parts := targetPattern.FindStringSubmatch(flags.Arg(0))
	switch {
	case flags.NArg() != 1 || parts == nil:
		return badUsage("name one pod or Job, as NAMESPACE/NAME")
	case *saved != "" && *kubeconfig+*contextName != "":
		return badUsage("give either --snapshot, or --kubeconfig and --context")
	}
	var cluster backend.ClusterConfig
	if cluster.Settings.TolerateExtendedResources = *tolerate; *saved != "" {
		cluster.Name, cluster.Snapshot = splitSource(*saved)
	} else {
		cluster.Connection = connectionTo(*kubeconfig, *contextName, *timeout)
	}
	config := backend.Config{CatalogPath: *catalogPath, Clusters: []backend.ClusterConfig{cluster}}
	offered, err := offeredBy(ctx, &config)
	if err != nil {
		return err
	}
	name := cmp.Or(config.Clusters[0].Name, *contextName, "current context")
	config.Clusters[0].Name = name
	client := backend.New(config)
	workload, err := client.FindWorkload(ctx, name, map[string]string{"pod": "Pod", "job": "Job"}[parts[2]], parts[1], parts[3])
	if err != nil {
		return err
	}
	paragraphs, passes := describeWorkload(workload)
	if !passes {
		runnable, err := client.RunnableNow(ctx, name, workload.Namespace, offered)
		switch {
		case err != nil:
			paragraphs = append(paragraphs, "The offered specs were not tried. "+finding.Sentence(err))
		case offered == nil && *saved != "":
			paragraphs = append(paragraphs, "The offered specs were not tried. Give --catalog to try them.")
		default:
			paragraphs = append(paragraphs, "Offered specs that would run now: "+cmp.Or(strings.Join(runnable, ", "), "none")+".")
		}
	}
	if _, err := fmt.Fprintln(e.Stdout, report.Printable(strings.Join(paragraphs, "\n\n"))); err != nil || passes {
		return err
	}
	return errFindings
}

var targetPattern = regexp.MustCompile(`^([a-z0-9-]+)/(?:(pod|job)s?/)?([a-z0-9][a-z0-9.-]*)$`)

// offeredBy is the enabled specs that the catalog has for the one cluster. It is nil where there is no catalog to read.
func offeredBy(ctx context.Context, config *backend.Config) (map[string]spec.Demand, error) {
	if config.CatalogPath == "" {
		return nil, nil
	}
	contents, err := readContents(ctx, config)
	if err == nil {
		err = nameClusters(config.Clusters, contents)
	}
	offered := map[string]spec.Demand{}
	for id, offer := range contents.Offers {
		if id.Cluster == config.Clusters[0].Name && offer.Accepted.IsEnabled() {
			offered[id.Spec] = offer.Demand()
		}
	}
	return offered, err
}

// describeWorkload also reports whether nothing that was checked stops it.
func describeWorkload(w *backend.Workload) (paragraphs []string, passes bool) {
	subject := fmt.Sprintf("%s %s/%s", w.Kind, w.Namespace, w.Name)
	if w.Settled != "" {
		return []string{subject + " " + w.Settled + "."}, true
	}
	r := w.Result
	step, busy := explain.StoppedBy(r), r.Counted && r.AvailableInstances < r.Request.MinInstances
	if limit := r.LimitIn(fit.NowAtMost); r.Status.Passes() && limit != nil && r.OnNodes[fit.NowAtMost] >= r.Request.MinInstances {
		step = cmp.Or(limit.Step, step)
	}
	stopped := fmt.Sprintf("%s is stopped by %s. ", subject, explain.DescribeStep(step))
	var verdict, now string
	switch {
	case r.Status == fit.NoFit && w.HasAutoscaler && step == fit.StepNodes:
		verdict = stopped + "Waiting will help only if Karpenter can add a node that holds it, which was not checked."
	case r.Status == fit.NoFit:
		verdict = stopped + "Waiting will not help."
	case r.Status == fit.Degraded:
		verdict = stopped + "Waiting will help only once that is repaired or opened."
	case w.HeldBy != "":
		verdict = fmt.Sprintf("%s is held by %s. Waiting will help only if whatever set that takes it off.", subject, w.HeldBy)
	case busy:
		verdict, now = stopped+"Waiting will help: it fits once running jobs end.", explain.SizeThatStartsNow(r)
		if r.Status == fit.Unverified {
			verdict = stopped + "Waiting may help: running jobs leave too little, and a part could not be checked."
		}
	case r.Status == fit.Unverified:
		verdict = subject + " could not be fully checked. Nothing that could be checked stops it."
	default:
		verdict, passes = subject+" has room now. Nothing that was checked stops it.", true
	}
	reasons := explain.Reasons(r)
	if r.Status == fit.Fits && r.StrandedCards > 0 {
		reasons = reasons[1:] // Cards that its size would strand are not why it waits.
	}
	paragraphs = slices.DeleteFunc(slices.Concat([]string{verdict}, reasons, []string{now}), func(text string) bool { return text == "" })
	if strings.Contains(strings.Join(paragraphs, " "), " = ") {
		note := fmt.Sprintf("Sizes are those of the container %s, spelt as a spec's arguments.", w.Container)
		if len(r.Request.Overhead) > 0 {
			note += " Overhead is the pod's other containers and its runtime."
		}
		paragraphs = append(paragraphs, note)
	}
	unchecked := "Not checked: other pods' anti-affinity."
	if w.Unchecked != nil {
		unchecked = "Not checked: its " + wording.Listed(w.Unchecked) + ", and other pods' anti-affinity."
	}
	return append(paragraphs, unchecked), passes
}
