package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const checkUsage = `check -f FILE... [-n NAMESPACE] [--snapshot FILE | --kubeconfig FILE] [--context NAME] [--now] [--fail-on STATUS,...]

Says whether the jobs of some manifests will run together, in whatever order their pods are placed. It writes nothing to the cluster.
The exit code is 3 where the status is one of --fail-on.`

func (e Environment) check(ctx context.Context, arguments []string) error {
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	files := flags.StringArrayP("filename", "f", nil, "a manifest `file`, a directory of them, or - for standard input; repeatable")
	isRecursive := flags.BoolP("recursive", "R", false, "also read the directories inside a directory")
	source := addOneCluster(flags, "the `namespace` of the objects that name none (default: default)")
	now := flags.Bool("now", false, "judge the status beside the jobs that run now")
	failOn := flags.StringSlice("fail-on", []string{"no_fit", "degraded", "order_dependent"}, "the `statuses` that give exit code 3")
	if err := e.parse(flags, checkUsage, arguments); err != nil {
		return err
	}
	statuses, err := session.ParseStatuses(*failOn, fit.NoFit, fit.Degraded, fit.Unverified, fit.Declared, fit.OrderDependent)
	switch {
	case err != nil:
		return usageError{err}
	case flags.NArg() > 0:
		return badUsage("check takes only flags; write -f %s", flags.Arg(0))
	case len(*files) == 0:
		return badUsage("there is nothing to check; give -f FILE")
	}
	cluster, err := source.open(ctx)
	if err != nil {
		return err
	}
	objects, err := e.readManifests(*files, *isRecursive)
	if err != nil {
		return err
	}
	question := check.Question{Cluster: cluster.name, Workloads: workloadsOf(objects, cmp.Or(source.namespace, metav1.NamespaceDefault))}
	question.Offered = cluster.offeredOrNone()
	answer, err := check.Check(ctx, cluster.client, question)
	if err != nil {
		return err
	}
	if err := printAs(e, source.format, answer, describeAnswer(answer)); err != nil {
		return err
	}
	if *now && slices.Contains(statuses, answer.StatusNow) || !*now && slices.Contains(statuses, answer.Status) {
		return errFindings
	}
	return nil
}

// readManifests takes from a directory what kubectl does.
func (e Environment) readManifests(names []string, isRecursive bool) (objects []*manifest.Object, err error) {
	var size byteCounter
	read := func(name string, r io.Reader) error {
		more, err := manifest.Read(name, io.TeeReader(r, &size))
		objects = append(objects, more...)
		if size > manifest.MaxBytes {
			return fmt.Errorf("with %s, the manifests together are past the limit of %d MiB", name, manifest.MaxBytes>>20)
		}
		return err
	}
	for _, name := range names {
		if name == "-" {
			err = read("stdin", e.Stdin)
		} else {
			err = filepath.WalkDir(filepath.Clean(name)+trailingSlash(name), func(path string, entry fs.DirEntry, err error) error {
				isNamed := filepath.Clean(path) == filepath.Clean(name)
				switch {
				case err != nil:
					return err
				case entry.IsDir() && !isNamed && !isRecursive:
					return fs.SkipDir
				case entry.IsDir(), !isNamed && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
					return nil
				}
				return textfile.WithBytes(path, manifest.MaxBytes, func(r io.Reader) error { return read(path, r) })
			})
		}
		if err != nil {
			return nil, err
		}
	}
	if objects == nil {
		return nil, fmt.Errorf("there is no Kubernetes object in %s", wording.Few(names))
	}
	return objects, nil
}

// trailingSlash makes a walk follow a link to a directory.
func trailingSlash(name string) string {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return string(filepath.Separator)
	}
	return ""
}

type byteCounter int64

func (c *byteCounter) Write(text []byte) (int, error) {
	*c += byteCounter(len(text))
	return len(text), nil
}

// workloadsOf names each object that makes pods kind/name. The rest are in one workload with no name.
// Of two objects that are the same, the later counts, as it would once both were applied.
func workloadsOf(objects []*manifest.Object, namespace string) []check.Workload {
	workloads := []check.Workload{{Namespace: namespace}}
	byRef, taken := map[reason.Ref]int{}, map[string]int{}
	for _, object := range objects {
		ref := object.Ref(namespace)
		if !object.MakesPods() {
			workloads[0].Objects = append(workloads[0].Objects, object)
			continue
		}
		if i, isRepeated := byRef[ref]; isRepeated && object.Metadata.Name != "" {
			object.Replace(workloads[i].Objects[0])
			workloads[i].Objects[0] = object
			continue
		}
		name := strings.ToLower(ref.Kind) + "/" + ref.Name
		taken[name]++
		if taken[name] > 1 {
			name += fmt.Sprintf(" (%d)", taken[name])
		}
		byRef[ref] = len(workloads)
		workloads = append(workloads, check.Workload{Name: name, Count: 1, Namespace: namespace, Objects: []*manifest.Object{object}})
	}
	return workloads
}

var meanings = map[fit.Status]string{
	fit.Fits:           "Every pod is placed, in any order.",
	fit.OrderDependent: "The pods can all be placed, but in some orders one is left Pending.",
	fit.Declared:       "The pods fit only with nodes that are not there yet.",
	fit.Unverified:     "A part could not be checked.",
	fit.Degraded:       "The pods fit only once nodes recover, or a queue opens.",
	fit.NoFit:          "No order places every pod.",
}

func describeAnswer(answer *check.Answer) []string {
	headline := fmt.Sprintf(
		"%s: %s, %s. %s",
		answer.Status,
		wording.Counted(answer.Pods, "pod"),
		wording.Counted(answer.Accelerators, "card"),
		meanings[answer.Status],
	)
	if len(answer.Results) == 0 {
		headline = "The manifests hold no object of a kind that is known to make pods."
	}
	if answer.StatusNow != answer.Status {
		headline += fmt.Sprintf("\nBeside the jobs that run now: %s.", answer.StatusNow)
	}
	paragraphs := append([]string{headline}, answer.Reasons...)
	if len(answer.Results) < 2 {
		return paragraphs
	}
	rows := [][]string{{"", "alone", "pods", "cards"}}
	for _, name := range slices.SortedFunc(maps.Keys(answer.Results), func(a, b string) int {
		return cmp.Or(answer.Results[b].Status.Compare(answer.Results[a].Status), cmp.Compare(a, b))
	}) {
		result := answer.Results[name]
		rows = append(rows, []string{name, string(result.Status), fmt.Sprint(result.Pods), fmt.Sprint(result.Accelerators)})
	}
	return append(paragraphs, strings.TrimSuffix(wording.Aligned(rows), "\n"))
}
