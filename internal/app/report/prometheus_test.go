package report

import (
	"flag"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var promtool = flag.Bool("promtool", false, "check the gauges with promtool, which scripts/component.sh builds")

func everyGauge(t *testing.T) string {
	r := someClusters(t, 2, 3)
	r.Sources[0].TakenAt, r.Rows[0].RunningPods = new(time.Now()), new(int64)
	return r.Prometheus()
}

func TestTheGuideListsEveryGauge(t *testing.T) {
	gauges := regexp.MustCompile(`# HELP (\S+) (.*)`).FindAllStringSubmatch(everyGauge(t), -1)
	table := "| Gauge | Is |\n|---|---|\n"
	for _, gauge := range gauges {
		table += "| `" + gauge[1] + "` | " + gauge[2] + " |\n"
	}
	Equal(t, "gauges", len(gauges), strings.Count(ReadFile(t, "prometheus.go"), "g.add("))
	Golden(t, Path("examples", "output", "gauges.md"), table)
}

func TestPromtoolTakesTheGauges(t *testing.T) {
	if !*promtool {
		t.Skip("runs only with -promtool")
	}
	check := exec.Command(testenv.Tool(t, "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(everyGauge(t))
	printed, err := check.CombinedOutput()
	Equal(t, "what promtool says", string(printed), "")
	Must(t, err)
}
