package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const policyAddress = "aiinfra_admission_policy.lab"

func admissionPolicy(arguments string) string {
	return "resource \"aiinfra_admission_policy\" \"lab\" {\ncluster = \"lab\"\n" + arguments + "\n}\n"
}

const offeredSpecs = metric + `
locals {
  specs = {
    full  = { cpu = "7500m", memory = "64Gi", accelerator = aiinfra_spec_metric.a100, shared_memory = "8Gi", enabled = true,
              node_selector = { zone = "a" }, tolerations = ["sku=gpu:NoSchedule", "spot", "empty=", "soon:NoExecute"] }
    plain = { cpu = 1, cpu_limit = 3, scheduler_name = "other", priority_class = "system-cluster-critical" }
    off   = { cpu = 1, enabled = false }
    any   = { cpu = 2, accelerator = aiinfra_spec_metric.any }
  }
}
resource "aiinfra_spec_metric" "any" {
  name         = "any"
  k8s_key      = "nvidia.com/gpu"
  selector_key = "nvidia.com/gpu.product"
}
resource "aiinfra_resource_spec" "all" {
  for_each      = local.specs
  name          = each.key
  cpu           = each.value.cpu
  memory        = try(each.value.memory, null)
  accelerator   = try(each.value.accelerator, null)
  shared_memory = try(each.value.shared_memory, null)
  node_selector = try(each.value.node_selector, null)
  tolerations   = try(each.value.tolerations, null)
  enabled       = try(each.value.enabled, null)

  cpu_limit      = try(each.value.cpu_limit, null)
  scheduler_name = try(each.value.scheduler_name, null)
  priority_class = try(each.value.priority_class, null)
}
resource "aiinfra_cluster_association" "all" {
  for_each = aiinfra_resource_spec.all
  spec     = each.value
  cluster  = "lab"
}
output "settings" {
  value = { for name, association in aiinfra_cluster_association.all : name => jsondecode(association.pod_settings_json) }
}
`

const pytorchJobs = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pytorchjobs.kubeflow.org},
  spec: {group: kubeflow.org, scope: Namespaced, names: {kind: PyTorchJob, plural: pytorchjobs},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// workloads gives for each kind its manifest, with TEMPLATE for the pod template, and the JSONPath of that.
var workloads = map[string][2]string{
	"Job":         {`{apiVersion: batch/v1, kind: Job, metadata: {name: NAME}, spec: {template: TEMPLATE}}`, "{.spec.template}"},
	"CronJob":     {`{apiVersion: batch/v1, kind: CronJob, metadata: {name: NAME}, spec: {schedule: "@yearly", jobTemplate: {spec: {template: TEMPLATE}}}}`, "{.spec.jobTemplate.spec.template}"},
	"Deployment":  {`{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {selector: {matchLabels: {app: NAME}}, template: TEMPLATE}}`, "{.spec.template}"},
	"StatefulSet": {`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: NAME}, spec: {selector: {matchLabels: {app: NAME}}, template: TEMPLATE}}`, "{.spec.template}"},
	"DaemonSet":   {`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: NAME}, spec: {selector: {matchLabels: {app: NAME}}, template: TEMPLATE}}`, "{.spec.template}"},
	"PyTorchJob": {`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: NAME},
	  spec: {pytorchReplicaSpecs: {Master: {template: TEMPLATE}, Worker: {replicas: 2, template: TEMPLATE}}}}`, "{.spec.pytorchReplicaSpecs.Worker.template}"},
}

const (
	bareContainer = `containers: [{name: main, image: none}]`
	// ownSettings overlap with all that the spec "full" sets.
	ownSettings = `containers: [{name: main, image: none, resources: {requests: {cpu: 1, ephemeral-storage: 1Gi}, limits: {cpu: 2}},
	    volumeMounts: [{name: own, mountPath: /dev/shm}, {name: own, mountPath: /data}]}, {name: helper, image: none}],
	  volumes: [{name: own, emptyDir: {}}], nodeSelector: {zone: b, disk: ssd}, tolerations: [{key: own, operator: Exists}, {key: spot, operator: Exists}],
	  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
	    {matchExpressions: [{key: rack, operator: In, values: [r1]}]}, {matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]}]}}}`
)

func workloadYAML(kind, name, specName, annotations, podSpec string) string {
	labels := "app: " + name
	if specName != "" {
		labels += `, aiinfra.internal/spec: "` + specName + `"`
	}
	if strings.HasSuffix(kind, "Job") {
		podSpec += ", restartPolicy: Never"
	}
	template := fmt.Sprintf("{metadata: {labels: {%s}, annotations: {%s}}, spec: {%s}}", labels, annotations, podSpec)
	if kind == "Pod" {
		template = strings.Replace(template, "{metadata: {", "{apiVersion: v1, kind: Pod, metadata: {name: "+name+", ", 1)
	} else {
		template = strings.NewReplacer("NAME", name, "TEMPLATE", template).Replace(workloads[kind][0])
	}
	return template
}

// submit runs a kubectl command on a manifest, and returns the pod template as the API server then has it.
func submit(t *testing.T, c *ControlPlane, kind, manifest string, command ...string) corev1.PodTemplateSpec {
	t.Helper()
	format := "jsonpath=" + workloads[kind][1]
	if kind == "Pod" {
		format = "json"
	}
	text, err := c.TryKubectl(t, manifest, append(command, "-f", "-", "-o", format)...)
	Must(t, err)
	var template corev1.PodTemplateSpec
	_, afterWarnings, _ := strings.Cut(text, "{")
	Must(t, json.NewDecoder(strings.NewReader("{"+afterWarnings)).Decode(&template))
	return template
}

// settingsOf is the part of a pod that a spec bears on.
func settingsOf(pod corev1.PodSpec) corev1.PodSpec {
	settings := corev1.PodSpec{NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Volumes: pod.Volumes,
		PriorityClassName: pod.PriorityClassName, SchedulerName: strings.TrimPrefix(pod.SchedulerName, corev1.DefaultSchedulerName)}
	if pod.Affinity != nil && cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution == nil {
		settings.Affinity = nil
	}
	for _, toleration := range pod.Tolerations {
		if !strings.HasPrefix(toleration.Key, "node.kubernetes.io/") {
			settings.Tolerations = append(settings.Tolerations, toleration)
		}
	}
	for _, container := range pod.Containers {
		settings.Containers = append(settings.Containers, corev1.Container{Name: container.Name, Resources: container.Resources, VolumeMounts: container.VolumeMounts})
	}
	return settings
}

func sameSettings(t *testing.T, what string, got, want corev1.PodSpec) {
	t.Helper()
	if got, want := settingsOf(got), settingsOf(want); !equality.Semantic.DeepEqual(got, want) {
		Equal(t, what, AsYAML(t, got), AsYAML(t, want))
	}
}

func podSpec(t *testing.T, text string) corev1.PodSpec {
	return FromYAML[corev1.PodSpec](t, "{"+text+"}")
}

// exported is pod_settings_json, whose keys are those of a pod and of a container.
type exported struct {
	corev1.PodSpec
	Resources    corev1.ResourceRequirements `json:"resources"`
	VolumeMounts []corev1.VolumeMount
}

// podSpec is what a launcher would make of the settings.
func (e exported) podSpec() corev1.PodSpec {
	e.Containers = []corev1.Container{{Name: "main", Image: "none", Resources: e.Resources, VolumeMounts: e.VolumeMounts}}
	return e.PodSpec
}

func TestAdmissionPolicy(t *testing.T) {
	t.Parallel()
	c := cluster(t, gpuNodes()...)
	c.Apply(t, pytorchJobs)
	clear := func() {
		c.DeleteAll(t, "/apis/batch/v1/namespaces/default/jobs", "/apis/batch/v1/namespaces/default/cronjobs", "/apis/apps/v1/namespaces/default/deployments",
			"/apis/apps/v1/namespaces/default/statefulsets", "/apis/apps/v1/namespaces/default/daemonsets", "/apis/apps/v1/namespaces/default/replicasets",
			"/apis/kubeflow.org/v1/namespaces/default/pytorchjobs", "/api/v1/namespaces/default/pods")
	}
	c.Apply(t, workloadYAML("Deployment", "before", "unknown", "", bareContainer))
	token := c.Token(t, "aiinfra-reader", "aiinfra-publisher", "aiinfra-admission")
	w := terraform(t).Configure(provider("", reaching(c, token)), offeredSpecs)
	w.Write("policy.tf", admissionPolicy(""))
	var settings map[string]exported
	w.Apply().Decode("settings", &settings)
	t.Cleanup(func() { clear(); w.Destroy().OK() })
	dryRun := []string{"create", "--dry-run=server"}

	t.Run("every kind gets what pod_settings_json exports", func(t *testing.T) {
		for _, name := range []string{"full", "plain", "any"} {
			sameSettings(t, "a Pod of "+name, submit(t, c, "Pod", workloadYAML("Pod", "new", name, "", bareContainer), dryRun...).Spec, settings[name].podSpec())
		}
		for kind := range workloads {
			sameSettings(t, kind, submit(t, c, kind, workloadYAML(kind, "new", "full", "", bareContainer), dryRun...).Spec, settings["full"].podSpec())
		}
		master, err := c.TryKubectl(t, workloadYAML("PyTorchJob", "new", "full", "", bareContainer), "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={..Master..limits}")
		Must(t, err)
		Contains(t, master, `"nvidia.com/gpu":"1"`)
		w.Plan().Silent().Plans()
		Lacks(t, c.Kubectl(t, "get", "publishedspecs"), "probe")
	})

	const a100 = `{key: nvidia.com/gpu.product, operator: In, values: [NVIDIA-A100]}`
	merged := podSpec(t, `containers: [{name: main, volumeMounts: [{name: aiinfra-shm, mountPath: /dev/shm}, {name: own, mountPath: /data}], resources: {
	    requests: {cpu: 7500m, memory: 64Gi, nvidia.com/gpu: 1, ephemeral-storage: 1Gi}, limits: {cpu: 7500m, memory: 64Gi, nvidia.com/gpu: 1}}}, {name: helper}],
	  volumes: [{name: own, emptyDir: {}}, {name: aiinfra-shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}], nodeSelector: {zone: a, disk: ssd},
	  tolerations: [{key: own, operator: Exists}, {key: spot, operator: Exists}, {key: empty, operator: Equal},
	    {key: sku, operator: Equal, value: gpu, effect: NoSchedule}, {key: soon, operator: Exists, effect: NoExecute}],
	  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
	    {matchExpressions: [{key: rack, operator: In, values: [r1]}, `+a100+`]},
	    {matchExpressions: [`+a100+`], matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]}]}}}`)
	reapplies := [][]string{{"apply"}, {"apply", "--server-side", "--force-conflicts"}, {"replace"}}

	t.Run("a workload's own settings are merged, and applying it again changes nothing", func(t *testing.T) {
		for _, kind := range []string{"Job", "Deployment", "PyTorchJob"} {
			own := workloadYAML(kind, "own", "full", "", ownSettings)
			sameSettings(t, kind, submit(t, c, kind, own, "apply").Spec, merged)
			for _, command := range reapplies {
				// No Job can be replaced by its manifest, which lacks the selector that the API server made.
				if kind != "Job" || command[0] != "replace" {
					sameSettings(t, fmt.Sprint(kind, command), submit(t, c, kind, own, command...).Spec, merged)
				}
			}
		}
	})

	t.Run("the annotation chooses the container", func(t *testing.T) {
		const two = `containers: [{name: proxy, image: none}, {name: main, image: none}]`
		want := settings["full"].podSpec()
		want.Containers = append([]corev1.Container{{Name: "proxy"}}, want.Containers...)
		c.Apply(t, workloadYAML("Deployment", "moved", "full", "", two))
		sameSettings(t, "moved", submit(t, c, "Deployment", workloadYAML("Deployment", "moved", "full", "aiinfra.internal/container: main", two), "apply").Spec, want)
		sameSettings(t, "new", submit(t, c, "Job", workloadYAML("Job", "new", "full", "aiinfra.internal/container: main", two), dryRun...).Spec, want)
		_, err := c.TryKubectl(t, workloadYAML("Job", "new", "full", "aiinfra.internal/container: mian", two), "create", "-f", "-")
		ErrorContains(t, err, `names "mian", which is not one of the containers`)
	})

	t.Run("naming another spec takes the first one's settings back", func(t *testing.T) {
		for _, name := range []string{"full", "any", "plain", "full"} {
			sameSettings(t, name, submit(t, c, "Deployment", workloadYAML("Deployment", "switched", name, "", bareContainer), "apply").Spec, settings[name].podSpec())
		}
	})

	t.Run("an unknown or disabled spec is refused by name", func(t *testing.T) {
		for _, kind := range []string{"Pod", "Job", "CronJob", "Deployment", "StatefulSet", "PyTorchJob"} {
			for _, name := range []string{"unknown", "off"} {
				_, err := c.TryKubectl(t, workloadYAML(kind, "refused", name, `aiinfra.internal/settings: "spec:`+name+` resource:cpu=1"`, bareContainer), "create", "-f", "-")
				ErrorContains(t, err, `the spec "`+name+`" is not offered`)
			}
		}
		copied := workloadYAML("Pod", "copy", "plain", `aiinfra.internal/settings: "spec:plain resource:cpu=9 container:main"`, bareContainer)
		sameSettings(t, "a pod with a copied stamp", submit(t, c, "Pod", copied, dryRun...).Spec, settings["plain"].podSpec())
	})

	unlabelledPass := func(t *testing.T) {
		for _, kind := range []string{"Pod", "Job", "Deployment", "PyTorchJob"} {
			template := submit(t, c, kind, workloadYAML(kind, "unlabelled", "", "", bareContainer), dryRun...)
			sameSettings(t, kind, template.Spec, podSpec(t, bareContainer))
			Equal(t, "annotations", len(template.Annotations), 0)
		}
		for _, odd := range []string{"", ", spec: 1", ", spec: {pytorchReplicaSpecs: []}", ", spec: {pytorchReplicaSpecs: {Worker: {template: {metadata: {labels: 1}}}, Master: {template: 1}}}"} {
			_, err := c.TryKubectl(t, "{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: odd}"+odd+"}", "create", "--dry-run=server", "-f", "-")
			Must(t, err)
		}
	}
	t.Run("nothing without the label is touched", unlabelledPass)

	t.Run("a running workload replaces its pods at their size, whatever becomes of the spec", func(t *testing.T) {
		c.Kubectl(t, "delete", "deployment,job", "own")
		for _, kind := range []string{"Deployment", "StatefulSet", "Job"} {
			c.Apply(t, workloadYAML(kind, "running", "full", "", bareContainer))
		}
		c.Apply(t, workloadYAML("CronJob", "running", "full", "", bareContainer))
		c.StartControllers(t)
		pods := func(app string, count int) []corev1.Pod {
			var list *corev1.PodList
			Eventually(t, "the pods of "+app, func() bool {
				var err error
				list, err = c.Admin.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + app + ",!batch.kubernetes.io/job-name"})
				return err == nil && len(list.Items) == count
			})
			return list.Items
		}
		for _, change := range [][2]string{{`cpu = "7500m"`, "cpu = 3"}, {"enabled = true", "enabled = false"}, {"full  = {", "gone = {"}} {
			w.Edit("main.tf", change[0], change[1]).Apply().OK()
			pods("running", 2)
			c.Kubectl(t, "delete", "pods", "-l", "app=running,!batch.kubernetes.io/job-name", "--force", "--wait=false")
			for _, pod := range pods("running", 2) {
				sameSettings(t, change[1]+": "+pod.Name, pod.Spec, settings["full"].podSpec())
			}
			for _, command := range reapplies {
				sameSettings(t, fmt.Sprint(change[1], command), submit(t, c, "Deployment", workloadYAML("Deployment", "running", "full", "", bareContainer), command...).Spec, settings["full"].podSpec())
			}
		}
		c.Kubectl(t, "create", "job", "from-cron", "--from=cronjob/running")
		Eventually(t, "the pod of a Job that the CronJob owns", func() bool {
			return strings.Contains(c.Kubectl(t, "get", "pods", "-l", "job-name=from-cron", "-o", "jsonpath={..limits.cpu}"), "7500m")
		})
		sameSettings(t, "a workload from before the policy", pods("before", 1)[0].Spec, podSpec(t, bareContainer))
		c.Kubectl(t, "set", "image", "deployment/before", "main=other")
	})
	clear()

	t.Run("drift is repaired, and a second policy must be imported", func(t *testing.T) {
		c.Kubectl(t, "delete", "mutatingadmissionpolicybinding", "aiinfra-fill-pods")
		w.Apply().Plans(policyAddress + " update")
		for object, patch := range map[string]string{
			"validatingadmissionpolicy":        `[{"op": "add", "path": "/spec/matchConditions/-", "value": {"name": "off", "expression": "false"}}]`,
			"validatingadmissionpolicybinding": `[{"op": "add", "path": "/spec/matchResources/objectSelector", "value": {"matchLabels": {"a": "b"}}}]`,
		} {
			c.Kubectl(t, "patch", object, "aiinfra-require-pods", "--type=json", "-p", patch)
			w.Apply().Plans(policyAddress + " update")
		}
		other := workspace(t, "tofu").Configure(provider("", reaching(c, token)), admissionPolicy(""))
		other.Apply().Fails("An admission policy already exists", "to = "+policyAddress)
		other.Text("import", policyAddress, "lab")
		other.Plan().Silent().Plans()
	})

	t.Run("namespaces and warn", func(t *testing.T) {
		c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: team}}")
		w.Write("policy.tf", admissionPolicy("namespaces = [\"team\", \"later\"]\nenforcement = \"warn\""))
		w.Apply().Plans(policyAddress + " update")
		plain := workloadYAML("Pod", "new", "plain", "", bareContainer)
		sameSettings(t, "inside", submit(t, c, "Pod", plain, append(dryRun, "-n", "team")...).Spec, settings["plain"].podSpec())
		sameSettings(t, "outside", submit(t, c, "Pod", plain, dryRun...).Spec, podSpec(t, bareContainer))
		warned, err := c.TryKubectl(t, workloadYAML("Job", "new", "unknown", "", bareContainer), append(dryRun, "-n", "team", "-f", "-")...)
		Must(t, err)
		Contains(t, warned, "Warning:", `the spec "unknown" is not offered`)
		w.Plan().Silent().Plans()
	})

	t.Run("nothing without the label is blocked while the policy is broken", func(t *testing.T) {
		w.Write("policy.tf", admissionPolicy(""))
		w.Apply().OK()
		for _, slot := range []string{"pods", "workloads"} {
			c.Kubectl(t, "patch", "mutatingadmissionpolicy", "aiinfra-fill-"+slot, "--type=merge", "-p", `{"spec": {"paramKind": {"kind": "Missing"}}}`)
		}
		Eventually(t, "the policy to break", func() bool {
			_, err := c.TryKubectl(t, workloadYAML("PyTorchJob", "new", "plain", "", bareContainer), append(dryRun, "-f", "-")...)
			return err != nil
		})
		unlabelledPass(t)
	})

	t.Run("destroy removes it all", func(t *testing.T) {
		w.Write("policy.tf", "")
		w.Apply().Plans(policyAddress + " delete")
		Contains(t, c.Kubectl(t, "get", "mutatingadmissionpolicies,mutatingadmissionpolicybindings,validatingadmissionpolicies,validatingadmissionpolicybindings"), "No resources found")
		submit(t, c, "Pod", workloadYAML("Pod", "new", "unknown", "", bareContainer), dryRun...)
	})
}

// The two A100 nodes have the room that examples/demo/pool.json reports.
func TestPodsThatNameASpecAreBoundAsTheCheckSays(t *testing.T) {
	t.Parallel()
	labels := gpuNodes()[0].Labels
	c := cluster(t, Node("a100-1", "cpu=125600m memory=1051917819904 nvidia.com/gpu=8", labels), Node("a100-2", "cpu=125600m memory=1051102031872 nvidia.com/gpu=8", labels))
	c.AddPods(t, Pod("system-1", "a100-1", "DaemonSet", "cpu=2195m memory=2573205504"), Pod("system-2", "a100-2", "DaemonSet", "cpu=3085m memory=3636461568"))
	c.StartScheduler(t)
	w := terraform(t).Configure(provider("", reaching(c, AdminToken)), allThree, admissionPolicy(""), fitOf("fit", specAddress))
	t.Cleanup(func() { w.Destroy().OK() })
	w.Edit("main.tf", "cpu         = 8", "cpu = 16").Edit("main.tf", "64Gi", "128Gi")
	for _, want := range []int{14, 16} {
		var fit struct {
			Max    int    `json:"max_instances"`
			CPU    string `json:"suggested_cpu"`
			Memory string `json:"suggested_memory"`
		}
		w.Apply().Decode("fit", &fit)
		pod := Pod("", "", "", "")
		pod.Labels = map[string]string{"aiinfra.internal/spec": "small"}
		bound := 0
		for range 16 {
			if c.Schedule(t, pod) {
				bound++
			}
		}
		Equal(t, "bound, and max_instances", []int{bound, fit.Max}, []int{want, want})
		c.Kubectl(t, "delete", "pods", "-l", "aiinfra.internal/spec", "--force", "--wait=false")
		w.Write("main.tf", strings.NewReplacer("cpu = 16", "cpu = "+fit.CPU, "128Gi", fit.Memory).Replace(w.Read("main.tf")))
	}
}
