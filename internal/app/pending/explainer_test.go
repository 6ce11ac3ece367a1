package pending

import (
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

var trainer = sample.Workload{Kind: "Job", Name: "train", Replicas: 1, Resources: sample.Cards(8)}

func explainerOf(t testing.TB, cluster string) *Explainer {
	client := session.New(session.Config{Clusters: []session.ClusterConfig{{Name: "lab", Snapshot: sample.Dump(t, cluster)}}})
	return &Explainer{Client: client, Cluster: "lab", Offered: func() map[string]spec.Demand { return nil }}
}

func explain(t testing.TB, cluster, target string) *Diagnosis {
	t.Helper()
	explainer := explainerOf(t, cluster)
	kind, name, _ := strings.Cut(target, "/")
	diagnosis, err := explainer.Explain(t.Context(), explainer.Kinds.Named(kind), "default", name)
	Must(t, err)
	return diagnosis
}

func TestAGangThatIsLargerThanTheCluster(t *testing.T) {
	gang := trainer
	gang.Pod = "schedulerName: volcano"
	cluster := sample.Nodes(8, 8) + strings.ReplaceAll(gang.On("", "", ""), "ownerReferences", "annotations: {scheduling.k8s.io/group-name: train}, ownerReferences") +
		sample.Document(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: train, namespace: default}, spec: {minMember: 3, queue: default}}`) +
		sample.Document(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}, status: {state: Open}}`)
	for _, target := range []string{"job/train", "pod/train-0"} {
		diagnosis := explain(t, cluster, target)
		Equal(t, diagnosis.Text(), diagnosis.Verdict, Stopped)
		Contains(t, diagnosis.Text(), "Waiting will not help")
	}
}

func TestAJobBehindAnOlderOneInAStrictQueue(t *testing.T) {
	const kueue = "apiVersion: kueue.x-k8s.io/v1beta2"
	cluster := sample.Nodes(8) + sample.Workload{Name: "web"}.On("gpu-1") +
		sample.Document(`{%s, kind: ResourceFlavor, metadata: {name: any}}`, kueue) +
		sample.Document(`{%s, kind: LocalQueue, metadata: {name: team, namespace: default}, spec: {clusterQueue: shared}}`, kueue) +
		sample.Document(`{%s, kind: ClusterQueue, metadata: {name: shared}, spec: {queueingStrategy: StrictFIFO, namespaceSelector: {},
			resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]}]}}`, kueue)
	for name, cards := range map[string]int{"older": 16, "younger": 1} {
		job := sample.Workload{Kind: "Job", Name: name, Replicas: 1, Resources: sample.Cards(cards), Spec: "suspend: true"}.String()
		cluster += strings.Replace(job, "namespace: default", "namespace: default, labels: {kueue.x-k8s.io/queue-name: team}", 1)
		cluster += sample.Document(`{%s, kind: Workload, metadata: {name: job-%s, namespace: default, creationTimestamp: "20%d-01-01T00:00:00Z",
			ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %[2]s, controller: true}]}, spec: {queueName: team}}`, kueue, name, 30-cards)
	}
	Contains(t, explain(t, cluster, "job/younger").Text(), "StrictFIFO", "older")
}

func TestTheOverviewLeadsWithATable(t *testing.T) {
	large := sample.Workload{Name: "large", Resources: sample.Cards(16)}
	refused := sample.Workload{Kind: "Job", Name: "refused", Replicas: 1, Resources: "memory: 2Gi"}
	cluster := sample.Nodes(8) + sample.Quota("requests.memory: 1Gi") + large.On("", "") + refused.String()
	overview, err := explainerOf(t, cluster).Groups(t.Context(), "")
	Must(t, err)
	table := strings.Join(strings.Split(overview.Text("the cluster"), "\n\n")[:2], "\n\n")
	Golden(t, "testdata/overview.txt", table+"\n")
	Equal(t, "it passes", overview.Passes(), false)
}

func TestAStalledRolloutGetsNoAdviceThatItFollowsAlready(t *testing.T) {
	server := sample.Workload{Name: "llm", Resources: sample.Cards(4), Spec: "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}"}
	cluster := sample.Nodes(8) + strings.Replace(server.On("gpu-1", "gpu-1", ""), "replicas: 3", "replicas: 2", 1)
	Lacks(t, explain(t, cluster, "deployment/llm").Text(), "maxUnavailable to 1")
}
