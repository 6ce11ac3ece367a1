package manifest

import (
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const servingRuntime = `{apiVersion: serving.kserve.io/v1alpha1, kind: ClusterServingRuntime, metadata: {name: vllm}, spec: {
  supportedModelFormats: [{name: huggingface, autoSelect: true}], containers: [{name: kserve-container, resources: {requests: {cpu: 2}}}]}}
`

func TestThePodsOfModelServersAndPipelines(t *testing.T) {
	const cards = "resources: {limits: {nvidia.com/gpu: 2}}"
	const model = "predictor: {minReplicas: 3, maxReplicas: 5, model: {modelFormat: {name: huggingface}, " + cards + "}}"
	for _, row := range [][2]string{
		{"---\n" + servingRuntime + object("isvc", model), "predictor 3 2"},
		{object("isvc", model), "ServingRuntime"},
		{object("llmisvc", "replicas: 2, template: {containers: [{name: main, "+cards+"}]}"), " 2 0/2"},
		{object("ksvc", `template: {metadata: {annotations: {autoscaling.knative.dev/min-scale: "2"}}, spec: {containers: [{`+cards+`}]}}`), "main 2 0.025/2; must surge"},
		{object("nimservice", "replicas: 2"), "main 2 0/1"},
		{object("nimpipeline", "services: [{name: a, enabled: true, spec: {"+cards+"}}, {name: b, spec: {}}]"), "a 1 0/2"},
		{object("dgd", `services: {decode: {replicas: 2, multinode: {nodeCount: 2}, resources: {limits: {gpu: "8"}}}, Frontend: {}}`), "frontend 1 0/0; decode 4 0/8"},
		{object("dgd", "components: [{name: decode, replicas: 2, podTemplate: CARD}]"), "decode 2 4/1"},
		{object("stormservice", "replicas: 2, template: {spec: {roles: [{name: prefill, replicas: 3, template: CARD}]}}"), "prefill 6 4/1"},
		{object("rayclusterfleet", "replicas: 2, template: {spec: {headGroupSpec: {template: CARD}}}"), "head 2 4/1"},
		{object("sparkapp", "driver: {cores: 1}, executor: {instances: 3, cores: 2, gpu: {name: nvidia.com/gpu, quantity: 1}}"), "driver 1 1/0; executor 3 2/1"},
		{object("rollout", "replicas: 4, strategy: {blueGreen: {}}, template: CARD"), "main 4 4/1; must surge"},
		{object("workflow", "templates: [{name: all, steps: []}, {name: a, container: {"+cards+"}}, {name: b, script: {}}]"), "a 1 0/2; b 1 0/0; phases [[0] [1]]"},
		{object("taskrun", "taskRef: {name: a}"), "in the Task that taskRef names"},
		{object("workspace", ""), "KAITO works out its pods"},
		{object("prometheus", "replicas: 2, shards: 2, ruleSelector: {}"), "main 4 0.01/0"},
	} {
		got, err := describe(row[0])
		Must(t, err)
		Contains(t, got, row[1])
		Lacks(t, got, "Did you mean")
	}
}
