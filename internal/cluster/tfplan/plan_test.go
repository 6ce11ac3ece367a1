package tfplan

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func planOf(t testing.TB, resourceType, action, before, after string) *Plan {
	plan, err := Read("-", strings.NewReader(fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "module.a.%s.b", "mode": "managed",
		"type": %[1]q, "change": {"actions": [%q], "before": %s, "after": %s}}]}`, resourceType, action, before, after)))
	Must(t, err)
	return plan
}

func TestWhatIsReadWhatIsNamedAndWhatIsPassedOver(t *testing.T) {
	objects := sample.Inventory(t, sample.Nodes(8))
	const job = `{"yaml_body": "{apiVersion: batch/v1, kind: Job, metadata: {name: a}}"}`
	for _, row := range [][4]string{
		{"kubectl_manifest", job, "", "1 applied, 0 unchecked"},
		{"kubernetes_job_v1", `{"metadata": [{"name": "a"}], "spec": [{"parallelism": 2}]}`, "", "1 applied, 0 unchecked"},
		{"aws_s3_bucket", "{}", "", "0 applied, 0 unchecked"},
		{"aws_autoscaling_group", "{}", "", "0 applied, 1 unchecked"},
		{"aws_eks_addon", "{}", "", "0 applied, 1 unchecked"},
		{"digitalocean_kubernetes_node_pool", "{}", "", "0 applied, 1 unchecked"},
		{"helm_release", `{"name": "a"}`, "", "0 applied, 1 unchecked"},
		{"helm_release", `{"name": "a"}`, "module.a", "0 applied, 0 unchecked"},
	} {
		found, err := planOf(t, row[0], "create", "null", row[1]).Input(Selection{Ignore: strings.Fields(row[2])})(objects)
		Must(t, err)
		applied := 0
		for _, workload := range found.Workloads {
			applied += len(workload.Objects)
		}
		Equal(t, row[0], fmt.Sprintf("%d applied, %d unchecked", applied, len(found.Unchecked)), row[3])
	}
}

func FuzzPlan(f *testing.F) {
	objects := sample.Inventory(f, sample.Nodes(8))
	for _, name := range []string{"aws-shrink", "gke-shrink", "aks-shrink", "k8s-quota-update"} {
		f.Add(ReadFile(f, PlanFile(name)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := Read("-", strings.NewReader(text))
		if err != nil {
			Contains(t, err.Error(), "the plan on standard input cannot be used")
			return
		}
		_, _ = plan.Input(Selection{})(objects)
	})
}
