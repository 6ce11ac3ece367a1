package acceptance

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var operators = flag.Bool("operators", false, "compare manifests with the operators that scripts/component.sh builds")

// operatorTemplates stand for their names in operatorManifests. NAMED asks for the spec "small" by its label.
var operatorTemplates = strings.NewReplacer(
	"HEAD", `{spec: {containers: [{name: main, image: none, resources: {requests: {cpu: 2}, limits: {cpu: 4, memory: 8Gi}}}]}}`,
	"WORKER", `{spec: {nodeSelector: {zone: a}, containers: [{name: main, image: none, resources: {limits: {cpu: 3, memory: 1Gi, nvidia.com/gpu: 1}}}]}}`,
	"LABELLED", `{metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: none, resources: {limits: {cpu: 3, nvidia.com/gpu: 1}}}]}}`,
	"STEP", `image: none, command: [none]`,
	"TINY", `{spec: {containers: [{name: main, image: none, resources: {limits: {cpu: 100m, memory: 64Mi}}}]}}`,
	"NAMED", `{metadata: {labels: {aiinfra.internal/spec: small}}, spec: {containers: [{name: main, image: none}]}}`,
)

// operatorManifests has specs, by API version and kind.
var operatorManifests = map[string][]string{
	"jobset.x-k8s.io/v1alpha2, kind: JobSet": {
		`replicatedJobs: [{name: a, template: {spec: {template: WORKER}}}]`,
		`replicatedJobs: [{name: a, template: {spec: {template: HEAD}}}, {name: b, replicas: 2, template: {spec: {parallelism: 3, completions: 3, template: WORKER}}}]`,
		`replicatedJobs: [{name: a, replicas: 2, template: {spec: {parallelism: 4, completions: 2, template: WORKER}}}]`,
		`replicatedJobs: [{name: a, template: {spec: {template: HEAD}}}, {name: b, replicas: 2, template: {spec: {parallelism: 2, completions: 2, template: NAMED}}}]`,
	},
	"leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet": {
		`leaderWorkerTemplate: {workerTemplate: WORKER}`,
		`replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: WORKER}`,
		`replicas: 3, leaderWorkerTemplate: {size: 2, leaderTemplate: HEAD, workerTemplate: WORKER}`,
		`replicas: 2, leaderWorkerTemplate: {size: 3, leaderTemplate: HEAD, workerTemplate: NAMED}`,
	},
	"argoproj.io/v1alpha1, kind: Rollout": {
		`selector: {matchLabels: {app: a}}, strategy: {canary: {}}, template: LABELLED`,
		`replicas: 3, selector: {matchLabels: {app: a}}, strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}, template: LABELLED`,
	},
	"tekton.dev/v1, kind: TaskRun": {
		`taskSpec: {steps: [{name: a, STEP, computeResources: {limits: {cpu: 2, nvidia.com/gpu: 1}}}, {name: b, STEP, computeResources: {requests: {cpu: 1}}}]}`,
		`podTemplate: {nodeSelector: {zone: a}}, taskSpec: {stepTemplate: {computeResources: {requests: {memory: 1Gi}}}, steps: [{name: a, STEP}, {name: b, STEP}],
			sidecars: [{name: c, STEP, computeResources: {requests: {cpu: 1}}}]}`,
		`computeResources: {requests: {cpu: 4}}, taskSpec: {steps: [{name: a, STEP}, {name: b, STEP}]}`,
		`stepSpecs: [{name: b, computeResources: {requests: {cpu: 3}}}], taskSpec: {steps: [{name: a, STEP}, {name: b, STEP, computeResources: {requests: {cpu: 1, memory: 1Gi}}}]}`,
	},
	"serving.knative.dev/v1, kind: Service": {
		`template: {spec: {containers: [{image: ko.local/none, resources: {limits: {cpu: 3, memory: 1Gi, nvidia.com/gpu: 1}}}]}}`,
		`template: {metadata: {annotations: {autoscaling.knative.dev/initial-scale: "3"}}, spec: {nodeSelector: {zone: a}, containers: [{image: ko.local/none, resources: {requests: {cpu: 1}}}]}}`,
	},
	"ray.io/v1, kind: RayCluster": {
		`headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, replicas: 2, template: WORKER}]`,
		`headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, replicas: 2, numOfHosts: 2, template: WORKER}, {groupName: b, replicas: 1, template: TINY}]`,
		`headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, replicas: 1, minReplicas: 3, template: WORKER}, {groupName: b, replicas: 5, maxReplicas: 2, template: HEAD}]`,
		`headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, template: WORKER}, {groupName: b, minReplicas: 2, template: HEAD}]`,
		`enableInTreeAutoscaling: true, headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, replicas: 1, maxReplicas: 4, template: WORKER}]`,
		`headGroupSpec: {template: HEAD}, workerGroupSpecs: [{groupName: a, replicas: 2, template: NAMED}]`,
	},
}

// placementOf is what decides where a pod can go.
func placementOf(requests spec.Amounts, pod corev1.PodSpec) string {
	affinity := cmp.Or(pod.Affinity, &corev1.Affinity{})
	apart := cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	return fmt.Sprint(requests, pod.NodeSelector, affinity.NodeAffinity, affinity.PodAffinity, apart)
}

func TestThePodsOfAManifestAreThoseOfItsOperator(t *testing.T) {
	if !*operators {
		t.Skip("runs only with -operators")
	}
	c := StartControlPlane(t, true)
	t.Cleanup(c.Stop)
	c.AddNodes(t, gpuNodes()...)
	c.StartOperators(t)
	c.StartRollouts(t)
	c.StartTekton(t)
	c.StartKnative(t)

	c.StartControllers(t)
	terraform(t).Configure(provider("", reaching(c, AdminToken)), allThree, admissionPolicy("")).Apply().OK()
	small := spec.Offer{Accepted: spec.Spec{CPU: "8", Memory: "64Gi"}}
	small.Accepted.Accelerator = &spec.Metric{K8sKey: "nvidia.com/gpu", SelectorKey: "nvidia.com/gpu.product", SelectorValues: []string{"NVIDIA-A100"}}

	texts, read := map[string]string{}, map[string]map[string]int64{}
	for kind, specs := range operatorManifests {
		for _, jobSpec := range specs {
			namespace := fmt.Sprint("case-", len(texts))
			c.Create(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}`)
			c.Create(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: `+namespace+`}}`)

			texts[namespace] = fmt.Sprintf(`{apiVersion: %s, metadata: {name: job, namespace: %s}, spec: {%s}}`, kind, namespace, operatorTemplates.Replace(jobSpec))
			texts[namespace] = sample.Document("%s", texts[namespace])

			objects, err := manifest.Read("job.yaml", strings.NewReader(texts[namespace]))
			Must(t, err)
			source, err := liveClient(c).Source(t.Context(), "lab")
			Must(t, err)
			jobs, err := objects[0].Jobs(manifest.Setting{Objects: source.Objects, Offered: map[string]spec.Demand{"small": small.Demand()}})
			Must(t, err)
			simulation := source.Build(source.Objects, nil).Simulate(jobs)
			read[namespace] = map[string]int64{}
			for pod := range simulation.Pods() {
				read[namespace][placementOf(pod.Requests, pod.Set.Template.Spec)] += pod.Set.Count
			}
			c.Create(t, texts[namespace])
		}
	}

	made := func() map[string]map[string]int64 {
		pods, err := c.Admin.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		Must(t, err)
		counts := map[string]map[string]int64{}
		for namespace := range texts {
			counts[namespace] = map[string]int64{}
		}
		for _, pod := range pods.Items {
			requests := podresource.PodRequests(&pod, podresource.PodResourcesOptions{})
			counts[pod.Namespace][placementOf(spec.AmountsOf(requests), pod.Spec)]++
		}
		return counts
	}
	// No object says that an operator has made its last pod, so the pods have to stay as they are for a while.
	var before, now map[string]map[string]int64
	for before == nil || !maps.EqualFunc(before, now, maps.Equal) {
		time.Sleep(8 * time.Second)
		before, now = now, made()
	}
	c.RequireLoopback(t)

	for namespace, text := range texts {
		t.Run(namespace, func(t *testing.T) { Equal(t, text, read[namespace], now[namespace]) })
	}
}
