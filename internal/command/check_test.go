package command

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var job = sample.Workload{Kind: "Job", Name: "train", Replicas: 1, Resources: sample.Cards(1)}

func lab(t testing.TB, more ...string) string {
	return sample.Dump(t, append(more, sample.Nodes(8), sample.Workload{Kind: "DaemonSet", Name: "agent"}.On("gpu-1"))...)
}

func (r result) is(t *testing.T, code int, parts ...string) {
	t.Helper()
	Equal(t, "the exit code of\n"+r.output, r.code, code)
	Contains(t, r.output, parts...)
}

func TestWhatTheServerRefusesOrWeCannotReadDoesNotPass(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(job.String(), old, replacement, 1) }
	withPod := func(fields string) string { return edited("restartPolicy:", fields+", restartPolicy:") }
	const port = "{containerPort: %d, hostPort: 80}"
	for manifest, want := range map[string]string{
		edited("limits:", "limit:"):                                                    "limits",
		edited("batch/v1", "batch/v1beta1"):                                            "batch/v1",
		withPod("resources: {limits: {nvidia.com/gpu: 1}}"):                            "no_fit",
		withPod("topologySpreadConstraints: [{maxSkew: 1, topologyKey: a}]"):           "whenUnsatisfiable",
		withPod("schedulerName: mine"):                                                 "mine",
		edited("image:", fmt.Sprintf("ports: ["+port+", "+port+"], image:", 1, 2)):     "80",
		edited("resources: {", "resources: {claims: [{name: gpu}], "):                  "resourceClaims",
		edited("limits: {", "limits: {memory: 512m, "):                                 "write Mi or Gi",
		job.String() + sample.Quota("count/jobs.batch: 0"):                             "count/jobs.batch",
		sample.Document("{apiVersion: a.k8s.io/v1, kind: Thing, metadata: {name: a}}"): "--ignore Thing",
		sample.Document("{apiVersion: v1, kind: Service, metadata: {name: a}}"):        "unverified",
	} {
		run(t, "check", "--snapshot", lab(t), "-f", TempFile(t, "job.yaml", manifest)).is(t, Findings, want)
	}
}

func TestWhatFails(t *testing.T) {
	large := job
	large.Resources = sample.Cards(9)
	unknown := job.String() + sample.Document("{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}")
	check := func(manifest string, flags ...string) result {
		return run(t, append(flags, "check", "--snapshot", lab(t), "-f", TempFile(t, "job.yaml", manifest))...)
	}
	check(large.String(), "--fail-on=unverified").is(t, Findings, "no_fit")
	check(unknown).is(t, Findings, "unverified")
	check(unknown, "--fail-on=no_fit").is(t, Passed, "unverified")
	check(unknown, "--ignore=Thing.example.com").is(t, Passed, "Thing/a")
	check(job.String(), "--fail-on=shrunk").is(t, BadUsage, "--catalog")
	check(job.String(), "-n=other").is(t, Failed, "other", "default")
	busy := lab(t, sample.Workload{Kind: "Job", Name: "earlier", Resources: sample.Cards(8)}.On("gpu-1"))
	run(t, "check", "--now", "--snapshot", busy, "-f", TempFile(t, "job.yaml", job.String())).is(t, Findings, "no_fit now, and fits once")
	t.Setenv("AIINFRA_FAIL_ON", "no_fit")
	check(unknown).is(t, Passed, "unverified")
}

func TestWhatKubectlTakes(t *testing.T) {
	asJSON := func(name string) string {
		return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}, "spec": {"containers": [{"name": "a"}]}}` + "\n"
	}
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {containers: [{name: a}]}\n"
	for _, files := range []string{
		TempFile(t, "a.json", asJSON("a")+"---\n"+asJSON("b")),
		TempFile(t, "a.yaml", fmt.Sprintf(pod+"kind: Pod\n---\n\ufeff"+pod, "a", "b")),
		TempFile(t, "a.json", asJSON("a")) + "," + TempFile(t, "b.json", asJSON("b")),
	} {
		run(t, "check", "--snapshot", lab(t), "-f", files).is(t, Passed, "2 pods")
	}
}

func TestAnInputThatIsNotRenderedNamesTheCommand(t *testing.T) {
	folder := filepath.Dir(TempFile(t, "kustomization.yaml", "resources: [job.yaml]\n"))
	WriteFile(t, filepath.Join(folder, "job.yaml"), job.String())
	for file, want := range map[string]string{
		folder: "kubectl kustomize",
		TempFile(t, "values.yaml", "replicas: 3\n"):              "helm template",
		TempFile(t, "Chart.yaml", "apiVersion: v2\nname: llm\n"): "helm template",
	} {
		run(t, "check", "--snapshot", lab(t), "-f", file).is(t, Failed, want)
	}
	outer := filepath.Dir(TempFile(t, "job.yaml", job.String()))
	WriteFile(t, filepath.Join(outer, "prod", "job.yaml"), job.String())
	Contains(t, run(t, "check", "--snapshot", lab(t), "-f", outer).output, "prod", "-R")
}

func TestASecretsValueIsInNoMessage(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for _, rest := range []string{"stringData: {key: *hunter2}", "stringData: {key: !!int hunter2}", "stringData: hunter2", "stringData: {hunter2: a, hunter2: b"} {
		Lacks(t, run(t, "check", "--snapshot", lab(t), "-f", TempFile(t, "a.yaml", secret+rest+"\n"+job.String())).output, "hunter2")
	}
}

func TestAQuestionAboutNowRefusesAnOldSnapshot(t *testing.T) {
	old := TempFile(t, "old.json", strings.Replace(ReadFile(t, saved(t, lab(t))), `"revision"`, `"takenAt":"2020-01-01T00:00:00Z","revision"`, 1))
	run(t, "check", "--snapshot", old, "--lose", "gpu-1").is(t, Failed, "--max-snapshot-age")
	run(t, "check", "--snapshot", old, "--lose", "gpu-1", "--max-snapshot-age", "999999h").is(t, Passed)
}

func TestKubectlsHabits(t *testing.T) {
	waiting := lab(t, job.On(""))
	for _, target := range [][]string{{"job/train"}, {"train"}, {"jobs.batch", "train"}, {"default/train"}, {"-n", "default", "po/train-0"}} {
		run(t, append([]string{"explain", "--snapshot", waiting, "--output", "json"}, target...)...).is(t, Findings, `"name": "train`)
	}
	run(t, "completion", "bash").is(t, Passed, "__complete")
	run(t, "check", "--help").is(t, Passed, "--as ", "--request-timeout")
}
