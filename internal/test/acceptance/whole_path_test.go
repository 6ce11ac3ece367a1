package acceptance

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// fitWith is fitOf with more arguments. Its output is one line: the status, both counts, the step and the reasons.
func fitWith(name, arguments string) string {
	return fmt.Sprintf("data \"aiinfra_spec_fit\" %q {\n%s\n}\n", name, arguments) +
		output(name, fmt.Sprintf(`[for f in [data.aiinfra_spec_fit.%s] : "${f.status} ${f.max_instances} ${f.available_instances} ${f.limited_by} ${join(" ", f.reasons)}"][0]`, name))
}

func says(t *testing.T, result *Result, name string, parts ...string) {
	t.Helper()
	var text string
	result.Decode(name, &text)
	Contains(t, text, parts...)
}

const quotaOfFour = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: share, namespace: quota}, spec: {hard: {requests.nvidia.com/gpu: 4}}}`

func withQuota(t *testing.T) *ControlPlane {
	c := cluster(t, gpuNodes()...)
	c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: quota, annotations: {note: hunter2}}}\n---\n"+quotaOfFour)
	t.Cleanup(func() { c.DeleteAll(t, "/api/v1/namespaces/quota/resourcequotas") })
	return c
}

func TestAQuotaAtPlanUnderEachRole(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := withQuota(t)
		oldRoles := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-publisher"))
		newRoles := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-path-reader", "aiinfra-publisher"))
		w.Configure(provider("", oldRoles), allThree).Plan().Silent()
		result := w.Configure(provider("", newRoles), manySpecs(3, "lab")).Plan().Warns(`Cluster "lab" has quotas that were not checked`)
		Equal(t, "warnings", len(result.Diagnostics), 1)

		w.Configure(provider("", oldRoles), allThree, fitWith("fit", "association = "+associationAddress)).Edit("main.tf", "# association", "namespaces = [\"quota\"]\nmin_instances = 5")
		w.Plan().Warns("could not be fully checked", "Grant them the aiinfra-path-reader role")
		w.Edit("main.tf", oldRoles, newRoles).Plan().Fails(`fits only 4 of 5 instances on cluster "lab" in namespace "quota"`, `raise spec.hard["requests.nvidia.com/gpu"] by 1`)
		says(t, w.Edit("main.tf", "min_instances = 5", "").Apply().Silent(), "fit", "fits 4 4 quota")
		w.Plan().Silent().Plans()

		snapshot, err := exec.Command(providerBinary(t), "snapshot", "--kubeconfig", c.Kubeconfig).Output()
		Must(t, err)
		Lacks(t, string(snapshot), "hunter2", "last-applied")
		w.Write("lab.json", string(snapshot))
		says(t, w.Edit("main.tf", newRoles, `snapshot = "lab.json"`).Apply(), "fit", "fits 4 4 quota")
	})
}

func TestADryRunSeesPolicies(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	version := map[bool]string{true: "v1", false: "v1beta1"}[Newest()]
	policy := func(kind, version, namespace, body string) string {
		return strings.NewReplacer("KIND", kind, "VERSION", "admissionregistration.k8s.io/"+version, "NAME", namespace).Replace(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}
---
{apiVersion: VERSION, kind: KINDAdmissionPolicy, metadata: {name: NAME}, spec: {` + body + `, matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}},
  resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}
---
{apiVersion: VERSION, kind: KINDAdmissionPolicyBinding, metadata: {name: NAME}, spec: {policyName: NAME` + map[string]string{"Validating": ", validationActions: [Deny]"}[kind] + "}}\n---\n")
	}
	c.Apply(t, policy("Validating", "v1", "guarded", `validations: [{expression: "false", message: every pod needs a cost centre}]`)+
		policy("Mutating", version, "meshed", `reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/containers/-',
		  value: {'name': dyn('proxy'), 'image': dyn('none'), 'resources': dyn({'requests': {'cpu': '8'}})}}]"}}]`))
	t.Cleanup(func() {
		c.Kubectl(t, "delete", "validatingadmissionpolicy/guarded", "validatingadmissionpolicybinding/guarded", "mutatingadmissionpolicy/meshed", "mutatingadmissionpolicybinding/meshed")
	})
	Eventually(t, "the policies", func() bool {
		meshed, _ := c.TryKubectl(t, "", "run", "p", "--image=none", "-n", "meshed", "--dry-run=server", "-o", "name", "-o", "json")
		_, err := c.TryKubectl(t, "", "run", "p", "--image=none", "-n", "guarded", "--dry-run=server")
		return err != nil && strings.Contains(meshed, "proxy")
	})
	configuration := provider("", reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-path-reader", "aiinfra-dry-run"))+"dry_run = true")
	for _, namespace := range []string{"default", "meshed", "guarded", "absent"} {
		configuration += fitWith(namespace, fmt.Sprintf("cluster = \"lab\"\nspec = { cpu = 8 }\nnamespaces = [%q]", namespace))
	}
	result := terraform(t).Configure(configuration).Apply().Silent()
	says(t, result, "default", "fits 16 16 nodes")
	says(t, result, "meshed", "fits 8 8 nodes", "admission added 8 of cpu")
	says(t, result, "guarded", "unverified 16 16 nodes", "every pod needs a cost centre")
	says(t, result, "absent", "no_fit 0 0 namespace")
	Lacks(t, c.Kubectl(t, "get", "pods", "-A"), "aiinfra-dry-run")
}

const h100Pool = `node_pool {
  name        = "h100"
  labels      = { "nvidia.com/gpu.product" = "NVIDIA-A100", pool = "new" }
  allocatable = { cpu = 64, memory = "512Gi", "nvidia.com/gpu" = 8 }
  max_nodes   = 3
}`

func TestPoolsThatAreNotThereYet(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(provider("", h100Pool), allThree, `data "aiinfra_spec_fit" "fit" { association = `+associationAddress+" }", `data "aiinfra_pool_overview" "all" {}`,
			`data "aiinfra_suggested_specs" "all" { cluster = "lab" }`, output("scaled", "data.aiinfra_spec_fit.fit.max_instances_scaled"),
			output("new", "data.aiinfra_pool_overview.all.pools.lab.node_pools.h100.new_nodes"), output("specs", "length(data.aiinfra_suggested_specs.all.specs)")).
			Apply().Warns("only with nodes that are not there yet", "node_pool h100 can add 3 nodes").Output("scaled", "24").Output("new", "3").Output("specs", "4")
		w.Plan().Silent().Plans()
		w.Edit("main.tf", "node_pools.h100.new_nodes", "node_count").Edit("main.tf", h100Pool, "snapshot = \"lab.json\"\nexclude_nodes = \"zone in (a)\"").Plan().Warns("fits no node", "With exclude_nodes, 2 nodes are lost")
		for mistake, message := range map[[2]string]string{
			{`"512Gi"`, `"512GB"`}: "ambiguous", {"max_nodes   = 3", `taints = ["sku=gpu"]`}: "is not a taint", {`"new"`, `"a b"`}: "not a label value",
			{"node_pool {", "exclude_nodes = \"a in b\"\nnode_pool {"}: "not a label selector",
		} {
			w.Configure(provider("", h100Pool), allThree).Edit("main.tf", mistake[0], mistake[1]).Run("validate").Fails(message)
		}
	})
}
