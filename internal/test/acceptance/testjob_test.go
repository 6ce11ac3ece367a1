package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestTestJob(t *testing.T) {
	t.Parallel()
	c := cluster(t, gpuNodes()[0])
	c.StartScheduler(t)
	c.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	leastRoles := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-publisher", "aiinfra-test-job"))
	w := terraform(t).Configure(provider("", leastRoles), allThree, `
	action "aiinfra_test_job" "small" {
	  config {
	    spec      = aiinfra_resource_spec.small
	    cluster   = "lab"
	    namespace = "restricted"
	    timeout   = "60s"
	  }
	}`)
	w.Edit("main.tf", "# association", "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.aiinfra_test_job.small]\n}\n}")
	const invoke = "-invoke=action.aiinfra_test_job.small"
	leavesNothing := func() {
		t.Helper()
		Lacks(t, c.Kubectl(t, "get", "pods,priorityclasses", "-A"), "aiinfra-test")
	}

	Contains(t, w.Apply().OK().Raw, "Submitted pod restricted/aiinfra-test-", `was bound to node gpu-1`)
	leavesNothing()

	var polls, deletes atomic.Int32
	flaky := fmt.Sprintf("host = %q", c.Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		fails := strings.Contains(r.URL.Path, "/aiinfra-test-") && (r.Method == http.MethodGet && polls.Add(1) == 1 || r.Method == http.MethodDelete && deletes.Add(1) == 1)
		if fails {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return fails
	}))
	Contains(t, w.Edit("main.tf", leastRoles, flaky).Apply(invoke).OK().Raw, "was bound to node gpu-1")
	leavesNothing()
	w.Edit("main.tf", flaky, leastRoles)

	// A pod of the default priority would preempt this one.
	c.Apply(t, `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -10}`)
	victim := Pod("victim", "gpu-1", "", "nvidia.com/gpu=8")
	victim.Spec.PriorityClassName = "low"
	c.AddPods(t, victim)
	w.Edit("main.tf", "= aiinfra_resource_spec.small\n\t    cluster", "= \"small\"\ncluster")
	// Removal takes longer here than Terraform gives a provider to exit.
	slow := fmt.Sprintf("host = %q", c.Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			time.Sleep(1500 * time.Millisecond)
		}
		return false
	}))
	w.Edit("main.tf", leastRoles, slow)
	running := w.Start("apply", "-auto-approve", invoke)
	Eventually(t, "the scheduler's reason", func() bool {
		return strings.Contains(ReadFile(t, running.OutputPath), "Waiting: 0/1 nodes")
	})
	Must(t, running.Process.Signal(os.Interrupt))
	Lacks(t, running.Wait().Raw, "was bound", "did not bind")
	leavesNothing()

	w.Edit("main.tf", slow, leastRoles).Edit("main.tf", "60s", "2s").Apply(invoke).Fails("did not bind the pod within 2s", "Insufficient nvidia.com/gpu")
	leavesNothing()
	Equal(t, "the other pod's deletion time", c.Kubectl(t, "get", "pod", "victim", "-o", "jsonpath={.metadata.deletionTimestamp}"), "")

	w.Edit("main.tf", `"restricted"`, `"absent"`).Apply(invoke).Fails(`namespaces "absent" not found`)
	leavesNothing()
	w.Edit("main.tf", "= \"small\"\ncluster", "= \"other\"\ncluster").Apply(invoke).Fails(`Spec "other" is not associated with cluster "lab"`)
}
