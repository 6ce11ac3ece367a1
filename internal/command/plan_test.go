package command

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

// everyPlan has the project's own, or all of a larger set that is kept beside the repository.
func everyPlan(t *testing.T) []string {
	plans, err := filepath.Glob(Path("..", "shared", "plans", "*.json"))
	if plans == nil {
		plans, err = filepath.Glob(PlanFile("*"))
	}
	Must(t, err)
	return plans
}

// dumpFor is that of a case about the plan's provider.
func dumpFor(plan string) string {
	name := map[string]string{"gke": "gke-shrink", "aks": "aks-shrink", "k8s": "k8s-deployment-update", "hel": "helm-manifest-update"}[filepath.Base(plan)[:3]]
	return Path("internal", "test", "testdata", "cases", "plan-"+cmp.Or(name, "aws-shrink")+".json")
}

func TestEveryPlanThatHasNotErroredGivesAnAnswer(t *testing.T) {
	for _, plan := range everyPlan(t) {
		got := run(t, "check", "--snapshot", dumpFor(plan), "--plan", plan, "-o", "json")
		var answer struct{ Status string }
		if strings.Contains(plan, "errored") {
			got.is(t, Failed, "plan again")
		} else if json.Unmarshal([]byte(got.output), &answer) != nil || answer.Status == "" {
			t.Errorf("%s: %s", plan, got.output)
		}
	}
}

func TestAFileThatIsNoPlanIsRefusedWithTheCommand(t *testing.T) {
	whole := ReadFile(t, PlanFile("aws-shrink"))
	for _, text := range []string{
		"PK\x03\x04\x14\x00tfplan",
		`{"@level":"info","@message":"Terraform 1.15.5","@module":"terraform.ui","type":"version"}` + "\n" + `{"@level":"info","type":"change_summary"}`,
		whole[:len(whole)/2],
		"Terraform will perform the following actions:",
		"",
	} {
		run(t, "check", "--snapshot", dumpFor("aws"), "--plan", TempFile(t, "plan.out", text)).is(t, Failed, "terraform show -json")
	}
}

// eachText calls visit with each string in a value, with a function that replaces it, and with the mark that makes it sensitive.
func eachText(value any, set func(any), wrap func(any) any, visit func(text string, set func(any), mark any)) {
	switch container := value.(type) {
	case string:
		visit(container, set, wrap(true))
	case map[string]any:
		for key, field := range container {
			eachText(field, func(v any) { container[key] = v }, func(mark any) any { return wrap(map[string]any{key: mark}) }, visit)
		}
	case []any:
		for i, item := range container {
			marked := func(mark any) any {
				marks := slices.Repeat([]any{false}, len(container))
				marks[i] = mark
				return wrap(marks)
			}
			eachText(item, func(v any) { container[i] = v }, marked, visit)
		}
	}
}

var everySecret = flag.Bool("every-secret", false, "mark the strings of every plan as secrets, and not only those of a few")

// Each string is made a secret twice: with a value that nothing else has, and with its own where no other part of the input has that.
func TestNoSecretOfAPlanIsInAnyOutput(t *testing.T) {
	plans, marked := []string{PlanFile("aws-taints-labels"), PlanFile("k8s-quota-update")}, 0
	if *everySecret {
		plans = everyPlan(t)
	}
	for _, path := range plans {
		var plan map[string]any
		if json.Unmarshal([]byte(ReadFile(t, path)), &plan) != nil {
			continue
		}
		file, others := TempFile(t, "plan.json", ""), ReadFile(t, dumpFor(path))
		outputs := func() (all string) {
			text, err := json.Marshal(plan)
			Must(t, err)
			for _, arguments := range [][]string{{"check"}, {"check", "-o", "json"}, {"check", "-o", "markdown"}, {"report", "-o", "html"}, {"explain", "-A"}} {
				all += run(t, append(arguments, "--snapshot", dumpFor(path), "--plan", WriteFile(t, file, string(text)))...).output
			}
			return all
		}
		changes, _ := plan["resource_changes"].([]any)
		for _, resource := range changes {
			change := resource.(map[string]any)["change"].(map[string]any)
			for _, side := range []string{"before", "after"} {
				eachText(change[side], nil, func(mark any) any { return mark }, func(text string, set func(any), mark any) {
					marked++
					earlier := change[side+"_sensitive"]
					change[side+"_sensitive"] = mark
					set("hunter2-secret")
					Lacks(t, outputs(), "hunter2")
					set(text)
					if len(text) > 11 && !strings.Contains(others+fmt.Sprint(resource.(map[string]any)["address"]), text) {
						Lacks(t, outputs(), text)
					}
					change[side+"_sensitive"] = earlier
				})
			}
		}
	}
	t.Log(marked, "strings")
	Equal(t, "some were marked", marked > 20, true)
}

// planOf saves a plan of one resource. actions is the items of a JSON list.
func planOf(t *testing.T, resourceType, actions, before, after string) string {
	return TempFile(t, "plan.json", fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "%s.a", "mode": "managed",
		"type": %[1]q, "change": {"actions": [%s], "before": %s, "after": %s}}]}`, resourceType, actions, before, after))
}

// The example's four nodes of 8 cards run three pods of 8 cards and two of 1.
func TestEditsOfAPool(t *testing.T) {
	check := func(machines, image string, size, most int) result {
		const group = `{"cluster_name": "prod", "node_group_name": "gpu", "instance_types": [%s], "ami_type": "AL2023_%s",
			"scaling_config": [{"desired_size": %d, "min_size": 0, "max_size": %d}]}`
		before, after := fmt.Sprintf(group, `"p4d.24xlarge"`, "x86_64_NVIDIA", 4, 4), fmt.Sprintf(group, machines, image, size, most)
		plan := planOf(t, "aws_eks_node_group", `"create", "delete"`, before, after)
		return run(t, "check", "--snapshot", Path("examples", "change-a-pool", "cluster.yaml"), "--plan", plan)
	}
	const same = `"p4d.24xlarge"`
	check(same, "x86_64_NVIDIA", 5, 5).is(t, Passed, "declared:")
	check(same, "x86_64_NVIDIA", 4, 4).is(t, Findings, "order_dependent:", "on the pool gpu (p4d.24xlarge), it needs 8")
	check(same, "x86_64_STANDARD", 5, 5).is(t, Findings, "unverified:", "ami_type", "no driver")
	check(same, "ARM_64_NVIDIA", 5, 5).is(t, Findings, "no_fit:", "another architecture")
	check(same+`, "g5.12xlarge"`, "x86_64_NVIDIA", 5, 5).is(t, Findings, "unverified:", "may be p4d.24xlarge or g5.12xlarge")
	check(`"m5.24xlarge"`, "x86_64_STANDARD", 5, 5).is(t, Findings, "no_fit:", "After this change, no node has nvidia.com/gpu")
}

func TestAPoolAtItsLimitCannotEndADeadEnd(t *testing.T) {
	pods := sample.Workload{Name: "large", Replicas: 1, Resources: sample.Cards(8)}.String() +
		sample.Workload{Name: "small", Replicas: 2, Resources: sample.Cards(1)}.String()
	check := func(most int) result {
		group := fmt.Sprintf(`{"name": "gpu", "cluster": "prod", "location": "us-central1-a", "node_count": 0,
			"autoscaling": [{"max_node_count": %d}], "node_config": [{"machine_type": "a2-highgpu-8g"}]}`, most)
		plan := planOf(t, "google_container_node_pool", `"no-op"`, group, group)
		cluster := sample.Dump(t, sample.Nodes(0))
		return run(t, "check", "--snapshot", cluster, "--plan", plan, "--tolerate-extended-resources", "-f", TempFile(t, "pods.yaml", pods))
	}
	check(3).is(t, Passed, "declared:")
	check(2).is(t, Findings, "order_dependent:")
}

func TestObjectsThatAreDeletedOrMadeAgain(t *testing.T) {
	server := sample.Workload{Name: "llm", Pod: "serviceAccountName: llm, volumes: [{name: a, persistentVolumeClaim: {claimName: models}}]"}
	cluster := lab(t, server.On("gpu-1"), sample.PriorityClass("high", 10),
		sample.Document(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}`),
		sample.Document(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: llm, namespace: default}}`),
		sample.Document(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: models, namespace: default}, spec: {volumeName: a}}`),
		sample.Document(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}}`))
	check := func(resourceType, name, actions string) result {
		state := fmt.Sprintf(`{"metadata": [{"name": %q}], "value": 20}`, name)
		after := map[bool]string{true: "null", false: state}[actions == `"delete"`]
		return run(t, "check", "--snapshot", cluster, "--plan", planOf(t, resourceType, actions, state, after))
	}
	const replace = `"delete", "create"`
	check("kubernetes_namespace", "default", replace).is(t, Findings, "lost default/Deployment/llm")
	check("kubernetes_persistent_volume_claim", "models", replace).is(t, Findings, "hangs while default/llm-0 mounts it")
	check("kubernetes_priority_class", "high", replace).is(t, Passed, "fits")
	check("kubernetes_service_account", "llm", replace).is(t, Passed, "fits")
	check("kubernetes_service_account", "llm", `"delete"`).is(t, Findings, "cannot_restart default/Deployment/llm")
}

func TestWhatNewNodesTakeFromTheirSettings(t *testing.T) {
	const labels = `cloud.google.com/gke-nodepool: gpu, node.kubernetes.io/instance-type: a2-highgpu-8g,
		cloud.google.com/gke-provisioning: standard, cloud.google.com/gke-os-distribution: cos`
	node := strings.ReplaceAll(sample.Node{Name: "gpu-1", Cards: 8, Labels: labels}.String(), "pods: 110", "pods: 110, ephemeral-storage: 90Gi")
	server := sample.Workload{Name: "llm", Resources: "ephemeral-storage: 60Gi"}
	server.Pod = "nodeSelector: {cloud.google.com/gke-provisioning: standard, cloud.google.com/gke-os-distribution: cos}"
	const pool = `{"name": "gpu", "cluster": "prod", "location": "us-central1-a", "node_count": 1,
		"node_config": [{"machine_type": "a2-highgpu-8g", "disk_size_gb": 200, "image_type": "COS_CONTAINERD", "spot": false}]}`
	check := func(old, replacement string) result {
		plan := planOf(t, "google_container_node_pool", `"delete", "create"`, pool, strings.Replace(pool, old, replacement, 1))
		return run(t, "check", "--snapshot", sample.Dump(t, node, server.On("gpu-1")), "--plan", plan)
	}
	check("200", "400").is(t, Passed, "declared")
	check("200", "50").is(t, Findings, "ephemeral-storage")
	check("false", "true").is(t, Findings, "gke-provisioning")
	check("COS", "UBUNTU").is(t, Findings, "gke-os-distribution")
	check("false", `false, "sandbox_config": [{"sandbox_type": "gvisor"}]`).is(t, Findings, "sandbox.gke.io/runtime")
}

func TestAValueThatHelmRedactsIsNotTakenAsWritten(t *testing.T) {
	const redacted = `"(sensitive value 669b15b0f1f20b1c)"`
	check := func(w sample.Workload) result {
		w.Name, w.Replicas, w.Resources = "llm", 1, sample.Cards(1)
		object, err := yaml.ToJSON([]byte(w.String()))
		Must(t, err)
		release := fmt.Sprintf(`{"namespace": "default", "manifest": %q}`, `{"a": `+string(object)+`}`)
		return run(t, "check", "--snapshot", lab(t), "--plan", planOf(t, "helm_release", `"create"`, "null", release))
	}
	check(sample.Workload{Image: redacted}).is(t, Passed, "fits")
	check(sample.Workload{Pod: "nodeSelector: {pool: " + redacted + "}"}).is(t, Findings, "unverified: ", "nodeSelector.pool", "set_sensitive")
	check(sample.Workload{Pod: "nodeSelector: {" + redacted + ": gpu}"}).is(t, Findings, "unverified: ", "nodeSelector")
}

func TestAnObjectThatHelmKeepsHoldsItsRoom(t *testing.T) {
	old, renamed := sample.Workload{Name: "old", Replicas: 1, Resources: sample.Cards(8)}, sample.Workload{Name: "new", Replicas: 1, Resources: sample.Cards(8)}
	release := func(w sample.Workload, policy string) string {
		annotated := strings.Replace(w.String(), "namespace: default", "annotations: {helm.sh/resource-policy: "+policy+"}", 1)
		object, err := yaml.ToJSON([]byte(annotated))
		Must(t, err)
		return fmt.Sprintf(`{"namespace": "default", "manifest": %q}`, `{"a": `+string(object)+`}`)
	}
	check := func(policy string) result {
		plan := planOf(t, "helm_release", `"update"`, release(old, policy), release(renamed, policy))
		return run(t, "check", "--snapshot", lab(t, old.On("gpu-1")), "--plan", plan)
	}
	check("delete").is(t, Passed, "fits")
	check("keep").is(t, Findings, "no_fit")
}

func TestThePlannedParametersOfAStorageClass(t *testing.T) {
	class := func(parameters string) string {
		return `{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"}, "provisioner": "a", "parameters": {` + parameters + `}}`
	}
	const live, redacted = `"key": "a"`, `"key": "(sensitive value)"`
	check := func(before, after string) result {
		plan := planOf(t, "kubernetes_manifest", `"update"`, `{"manifest": `+class(before)+`}`, `{"manifest": `+class(after)+`}`)
		return run(t, "check", "--snapshot", lab(t, sample.Document("%s", class(live))), "--plan", plan)
	}
	check(redacted, redacted).is(t, Passed, "fits")
	check(live, `"key": "b"`).is(t, Findings, "no_fit", "parameters")
	check(live, "").is(t, Findings, "no_fit", "parameters")
}

func TestDeletingAClassThatAPodMayHaveGotByDefault(t *testing.T) {
	const field = "priorityClassName: old"
	class := `{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "old"}, "value": 1}`
	plan := planOf(t, "kubernetes_manifest", `"delete"`, `{"manifest": `+class+`}`, "null")
	stated := sample.Workload{Name: "llm", Pod: field}.On("gpu-1")
	check := func(running string) result {
		return run(t, "check", "--snapshot", lab(t, sample.Document("%s", class), running), "--plan", plan)
	}
	check(stated).is(t, Findings, "no_fit: ", "cannot_restart")
	check(strings.Replace(stated, field, "", 1)).is(t, Findings, "unverified: ", "may have added")
}
