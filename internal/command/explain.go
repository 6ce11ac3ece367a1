package command

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/pending"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
)

const explainUsage = `explain [--snapshot FILE | --kubeconfig FILE] [--context NAME] (NAMESPACE/[KIND/]NAME | -n NAMESPACE [[KIND/]NAME] | -A)

Says why a pod or a job does not run. With no name, it groups the waiting pods by cause. It writes nothing to the cluster.
The exit code is 0 where the pods run or nothing stops them, and 3 where something does or may.`

func (e Environment) explain(ctx context.Context, arguments []string) error {
	flags := pflag.NewFlagSet("explain", pflag.ContinueOnError)
	source := addOneCluster(flags, "the `namespace` of the pod or job, or whose waiting pods to group")
	isAll := flags.BoolP("all-namespaces", "A", false, "group the waiting pods of the whole cluster")
	if err := e.parse(flags, explainUsage, arguments); err != nil {
		return err
	}
	target, err := parseTarget(flags.Args(), source.namespace, *isAll)
	if err != nil {
		return err
	}
	cluster, err := source.open(ctx)
	if err != nil {
		return err
	}
	asked := &pending.Explainer{Client: cluster.client, Cluster: cluster.name, Offered: cluster.offeredOrNone}
	if target.name == "" {
		return e.explainAll(ctx, asked, target.namespace, source.format)
	}
	diagnosis, err := asked.Explain(ctx, target.kind, target.namespace, target.name)
	if err != nil {
		return err
	}
	if diagnosis.Verdict == pending.Stopped || diagnosis.Verdict == pending.Waiting {
		diagnosis.Reasons = append(diagnosis.Reasons, describeOffered(ctx, cluster, asked, target.namespace))
	}
	if err := printAs(e, source.format, diagnosis, diagnosis.Paragraphs()); err != nil || diagnosis.Verdict.Passes() {
		return err
	}
	return errFindings
}

// target has no name for a whole namespace, and no namespace either for the cluster.
type target struct {
	kind            *manifest.Kind
	namespace, name string
}

var targetPattern = regexp.MustCompile(`^([a-z0-9-]+)/(?:([A-Za-z][A-Za-z0-9.-]*)/)?([a-z0-9][a-z0-9.-]*)$`)

func parseTarget(arguments []string, namespace string, isAll bool) (target, error) {
	switch {
	case isAll && (len(arguments) > 0 || namespace != ""):
		return target{}, badUsage("-A takes no name and no namespace")
	case isAll:
		return target{}, nil
	case len(arguments) == 0:
		return target{namespace: cmp.Or(namespace, metav1.NamespaceDefault)}, nil
	}
	parts := targetPattern.FindStringSubmatch(strings.TrimPrefix(namespace+"/"+arguments[0], "/"))
	if len(arguments) > 1 || parts == nil {
		return target{}, badUsage("name one pod or job, as NAMESPACE/NAME or NAMESPACE/KIND/NAME")
	}
	found := target{manifest.FindKind(parts[2]), parts[1], parts[3]}
	if parts[2] != "" && found.kind == nil {
		var known []string
		for _, kind := range manifest.Kinds() {
			known = append(known, strings.ToLower(kind.Title()))
		}
		return target{}, badUsage("%q is not a kind of job. %s", parts[2], wording.Nearest(parts[2], known))
	}
	return found, nil
}

func describeOffered(ctx context.Context, cluster *opened, asked *pending.Explainer, namespace string) string {
	offered, err := cluster.offered()
	var runnable []string
	if err == nil && offered != nil {
		runnable, err = asked.Runnable(ctx, namespace)
	}
	switch {
	case err != nil:
		return "The offered specs were not tried. " + diagnostic.Sentence(err)
	case offered == nil && cluster.client.API(cluster.name) == nil:
		return "The offered specs were not tried. Give --catalog to try them."
	}
	return "Offered specs that would run now: " + cmp.Or(strings.Join(runnable, ", "), "none") + "."
}

func (e Environment) explainAll(ctx context.Context, asked *pending.Explainer, namespace, format string) error {
	overview, err := asked.Groups(ctx, namespace)
	if err != nil {
		return err
	}
	var paragraphs []string
	waiting, passes := len(overview.Others), len(overview.Others) == 0
	for _, group := range overview.Groups {
		waiting += len(group.Pods)
		passes = passes && group.Example.Verdict.Passes()
		paragraphs = append(paragraphs, fmt.Sprintf("== %s: %s", wording.Counted(len(group.Pods), "pod"), wording.Few(group.Pods)))
		paragraphs = append(paragraphs, group.Example.Paragraphs()...)
	}
	if len(overview.Others) > 0 {
		paragraphs = append(paragraphs, "== Not explained, in smaller groups: "+wording.Few(overview.Others))
	}
	where := "the cluster"
	if namespace != "" {
		where = "the namespace " + namespace
	}
	headline := fmt.Sprintf("In %s, %s %s for a node.", where, wording.Counted(waiting, "pod"), wording.Agree(waiting, "waits", "wait"))
	if err := printAs(e, format, overview, append([]string{headline}, paragraphs...)); err != nil || passes {
		return err
	}
	return errFindings
}
