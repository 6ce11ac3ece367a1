package acceptance

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var picture = flag.String("picture", "", "the file to save a picture of the HTML report in")

// shown keeps what the manual shows equal to what was printed.
func shown(t *testing.T, name, printed string) {
	t.Helper()
	Golden(t, Path("examples", "output", name+".txt"), strings.TrimSpace(printed)+"\n")
}

var diagnosticsOfAPlan = regexp.MustCompile(`(?s)\n(?:Warning|Error): [^\n]*\n\n  with .*`)

// diagnostics is a plan's errors and warnings, as Terraform prints them.
func diagnostics(w *Workspace) string {
	printed, _ := w.Command("plan", "-no-color").CombinedOutput()
	text, _, _ := strings.Cut(diagnosticsOfAPlan.FindString(string(printed)), "\n───")
	return text
}

func TestWhatTheGuidesShow(t *testing.T) {
	for name, follow := range map[string]func(t *testing.T, w *Workspace){
		"getting-started": func(t *testing.T, w *Workspace) {
			plan := diagnostics(w)
			shown(t, "getting-started-plan", plan)
			Contains(t, ReadFile(t, Path("README.md")), w.Read("main.tf"))
			w.Edit("main.tf", `16, memory = "128Gi"`, `15, memory = "121Gi"`).Edit("main.tf", `128, memory = "1024Gi"`, `122, memory = "975Gi"`).Apply().Silent()
			shown(t, "getting-started-report", run(t, w, 0, "report", "--snapshot", "nodes.json"))
		},
		"teams": func(t *testing.T, w *Workspace) {
			shown(t, "teams-plan", diagnostics(w))
			w.Edit("main.tf", "# overrides", "overrides").Apply().Silent()
			shown(t, "teams-report", run(t, w, 0, "report", "--snapshot", "cluster.yaml"))
		},
		"shared-cards": func(t *testing.T, w *Workspace) {
			w.Apply().Warns("l4-4x")
			shown(t, "shared-cards-report", run(t, w, 0, "report", "--snapshot", "cluster.yaml"))
		},
		"pool-at-zero": func(t *testing.T, w *Workspace) {
			shown(t, "pool-at-zero-plan", diagnostics(w))
			w.Edit("main.tf", "min_instances = 2", "min_instances = 3").Plan().Fails("fits only 2 of 3 instances", "limits of the NodePool h100")
		},
		"machines-to-order": func(t *testing.T, w *Workspace) {
			w.Apply().Silent()
			shown(t, "machines-to-order", w.Text("output"))
		},
		"check-a-job": func(t *testing.T, w *Workspace) {
			check := []string{"check", "--snapshot", "cluster.yaml", "-f", "ray.yaml"}
			shown(t, "check-a-job", run(t, w, 3, check...))

			Contains(t, run(t, w.Edit("ray.yaml", "# nodeSelector", "nodeSelector"), 0, check...), "fits")
		},
		"change-a-pool": func(t *testing.T, w *Workspace) {
			answer := run(t, w, 3, "check", "--snapshot", "cluster.yaml", "--plan", "plan.json")
			shown(t, "change-a-pool", answer)
			Contains(t, ReadFile(t, Path("README.md")), strings.Split(answer, "\n\n")[:3]...)
			shown(t, "drain", run(t, w, 3, "check", "--snapshot", "cluster.yaml", "--drain", "gpu-4"))
		},
		"make-room": func(t *testing.T, w *Workspace) {
			shown(t, "make-room", run(t, w, 3, "explain", "--snapshot", "cluster.yaml", "research/train"))
		},
		"own-kind": func(t *testing.T, w *Workspace) {
			check := []string{"check", "--snapshot", Path("examples", "check-a-job", "cluster.yaml"), "-f", "sweep.yaml"}
			Contains(t, run(t, w, 3, check...), "unverified", "--kinds")
			shown(t, "own-kind", run(t, w, 0, append(check, "--kinds", "kinds.yaml")...))
		},
		"from-demand": func(t *testing.T, w *Workspace) {
			w.Apply().Silent()
			shown(t, "from-demand", w.Text("output"))
		},
		"retire-a-pool": func(t *testing.T, w *Workspace) {
			w.Apply().Silent()
			shown(t, "retire-a-pool", w.Text("output"))
		},
		"fleet": func(t *testing.T, w *Workspace) {
			lines := func(text string) int { return strings.Count(text, "\n") }
			plan := strings.Replace(w.Text("plan", "-no-color"), diagnostics(w), "", 1)
			t.Logf("%d lines of configuration, and %d of plan beside its warnings", lines(w.Read("main.tf")), lines(plan))
			Equal(t, "the catalog is under 40 lines, and its plan under 150", lines(w.Read("main.tf")) < 40 && lines(plan) < 150, true)
			w.Apply().OK()
			shown(t, "explain", run(t, w, 3, "explain", "--snapshot", "us-east.yaml", "--catalog", "aiinfra-catalog", "research/train-2"))
			for _, warning := range w.Edit("main.tf", `cpu = 54`, `cpu = 52`).Plan().Warns("while pods use it").Diagnostics {
				if strings.Contains(warning.Summary, "while pods use it") {
					shown(t, "impact", "Warning: "+warning.Summary+"\n\n"+warning.Detail)
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			follow(t, example(t, "terraform", name, nil))
		})
	}
}

func TestThePictureOfTheReport(t *testing.T) {
	if *picture == "" {
		t.Skip("runs only with -picture")
	}
	w := example(t, "terraform", "fleet", nil)
	w.Apply().OK()
	html := run(t, w, 0, "report", "--snapshot", "us-east.yaml", "--snapshot", "eu-west.yaml", "--snapshot", "lab.yaml", "--format", "html")
	page := OpenPage(t, Browser(t), html, 1100, "light")
	WriteFile(t, *picture, string(page.MustSetViewport(1100, 1100, 1, false).MustScreenshot()))
}
