package acceptance

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// fakeGH saves the comment that it is asked to post. Its last argument is a file, or - for standard input.
const fakeGH = "#!/bin/sh\nfor file; do :; done\ncat \"$file\" >posted.md\n"

// ciRepository is a copy of the example, with what its set-up action would install.
func ciRepository(t *testing.T, c *ControlPlane) *Workspace {
	w := example(t, "terraform", "ci-repository", nil)
	w.Install(Mirror(t, map[string]string{
		"terraform.local/aiinfra/aiinfra/0.4.0":            providerBinary(t),
		"registry.terraform.io/hashicorp/kubernetes/3.1.0": Tool(t, "terraform-provider-kubernetes"),
	}))
	gh := TempFile(t, "gh", fakeGH)
	Must(t, os.Chmod(gh, 0o755))
	Must(t, os.Symlink(providerBinary(t), filepath.Join(filepath.Dir(gh), "kubectl-aiinfra")))
	for _, name := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH", "TF_VAR_kubeconfig"} {
		w.Env = append(w.Env, name+"="+w.Path("kubeconfig"))
	}
	path := []string{filepath.Dir(gh), filepath.Dir(Tool(t, "terraform")), os.Getenv("PATH")}
	w.Env = append(w.Env, "CONTENT="+ReadFile(t, c.Kubeconfig), "PATH="+strings.Join(path, ":"))
	return w
}

// failingStep runs the commands of a workflow's job for an event, and gives the name of the first that fails.
func failingStep(t *testing.T, w *Workspace, file, job, event string) string {
	workflow := FromYAML[struct {
		Jobs map[string]struct {
			Steps []struct{ Name, If, Run string }
		}
	}](t, w.Read(".github/workflows/"+file))
	for _, step := range workflow.Jobs[job].Steps {
		if step.If != "" && !strings.Contains(step.If, event) {
			continue
		}
		shell := exec.Command("bash", "-eo", "pipefail", "-c", step.Run)
		shell.Dir, shell.Env = w.Dir, w.Env
		if printed, err := shell.CombinedOutput(); err != nil {
			t.Log(string(printed))
			return cmp.Or(step.Name, step.Run)
		}
	}
	return ""
}

func TestTheWorkflowOfACatalog(t *testing.T) {
	t.Parallel()
	c := exampleCluster(t)
	w := ciRepository(t, c)
	Must(t, os.CopyFS(w.Path(".base"), os.DirFS(Path("examples", "ci-repository"))))
	failing := func(job, event string) string { return failingStep(t, w, "catalog.yml", job, event) }
	const gate = "Fail unless every offer and job passes"

	Equal(t, "a pull request", failing("check", "pull_request"), "")
	Equal(t, "its merge", failing("cluster", "push"), "")
	Equal(t, "a night", failing("cluster", "schedule"), "")
	Equal(t, "specs in the cluster", strings.Count(c.Kubectl(t, "get", "resourcespecs,publishedspecs", "-o", "name"), "\n"), 4)

	c.DeleteAll(t, "/api/v1/nodes")
	Equal(t, "a night with no nodes", failing("cluster", "schedule"), "Nightly plan")

	w.Edit("catalog/main.tf", "cpu = 122", "cpu = 128")
	Equal(t, "a pull request that does not fit", failing("check", "pull_request"), gate)
	Golden(t, Path("examples", "output", "pull-request.md"), w.Read("posted.md"))

	w.Edit("catalog/main.tf", "cpu = 128", "cpu = 122").Edit("jobs/train.yaml", "cpu: 60", "cpu: 200")
	Equal(t, "a job that does not fit", failing("check", "pull_request"), gate)
	Contains(t, w.Read("posted.md"), "train.yaml", "no_fit")
}

func TestTheWorkflowOfAPlan(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.Create(t, sample.Node{Name: "gpu-1", Cards: 8}.String())
	f.apply(sample.Workload{Name: "llm", Replicas: 2, Resources: sample.Cards(4)})
	Eventually(t, "the pods to run", f.allRun)
	w := ciRepository(t, f.ControlPlane)
	failing := func(event string) string { return failingStep(t, w, "cluster.yml", "cluster", event) }

	Equal(t, "a pull request", failing("pull_request"), "")
	Contains(t, w.Read("posted.md"), "### fits")
	Equal(t, "its merge", failing("push"), "")

	w.Edit("cluster/main.tf", `"16"`, `"4"`)
	Equal(t, "a quota below what runs", failing("pull_request"), "Say what the plan will break")
	Contains(t, w.Read("posted.md"), "cannot_restart", "default/Deployment/llm", "kubernetes_manifest.quota")
}
