package kueue_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

// queue has so many cards of its own, of which some are in use. more has further fields of its spec.
func queue(name string, cards, used int, more string) string {
	const version = "apiVersion: kueue.x-k8s.io/v1beta2"
	return sample.Document(`{%s, kind: LocalQueue, metadata: {name: %s, namespace: default}, spec: {clusterQueue: %[2]s}}`, version, name) +
		sample.Document(`{%s, kind: ClusterQueue, metadata: {name: %s}, spec: {namespaceSelector: {}, %s
			resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: %d}]}]}]},
			status: {flavorsReservation: [{name: any, resources: [{name: nvidia.com/gpu, total: %d}]}]}}`, version, name, more, cards, used)
}

func TestWhatAQueueAdmits(t *testing.T) {
	const shared = "cohortName: all,"
	lending := strings.Replace(queue("other", 8, 0, shared), "nominalQuota", "lendingLimit: 1, nominalQuota", 1)
	for _, row := range [][3]string{
		{"its own, less what is in use", queue("team", 4, 3, ""), "fits 4 1"},
		{"what it can borrow", queue("team", 4, 0, shared) + queue("other", 8, 6, shared), "fits 12 6"},
		{"what another will lend", queue("team", 4, 0, shared) + lending, "fits 5 5"},
		{"nothing while it is held", queue("team", 4, 0, "stopPolicy: Hold,"), "degraded 0 0"},
		{"nothing from another namespace", strings.Replace(queue("team", 4, 0, ""), "{}", "{matchLabels: {a: b}}", 1), "no_fit 0 0"},
	} {
		flavor := sample.Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}`)
		demand := spec.Demand{Requests: spec.Amounts{fit.NVIDIACard: 1}, CardKey: fit.NVIDIACard}
		demand.Namespaces, demand.KueueQueue = []string{"default"}, "team"
		result := rules.NewCluster("lab", sample.Inventory(t, sample.Nodes(16), flavor, row[1]), rules.Settings{}).Check(demand, 1)
		Equal(t, row[0], fmt.Sprint(result.Status, " ", result.MaxInstances, " ", result.AvailableInstances), row[2])
	}
}

func TestARunningPodCountsInOneOfTheFlavorsOfItsNode(t *testing.T) {
	const version = "apiVersion: kueue.x-k8s.io/v1beta2"
	const quota = "resources: [{name: nvidia.com/gpu, nominalQuota: 4}]"
	queues := sample.Document(`{%s, kind: ResourceFlavor, metadata: {name: a}}`, version) +
		sample.Document(`{%s, kind: ResourceFlavor, metadata: {name: b}}`, version) +
		sample.Document(`{%s, kind: LocalQueue, metadata: {name: team, namespace: default}, spec: {clusterQueue: team}}`, version) +
		sample.Document(`{%s, kind: ClusterQueue, metadata: {name: team}, spec: {namespaceSelector: {},
			resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: a, %s}, {name: b, %[2]s}]}]},
			status: {flavorsReservation: [{name: b, resources: [{name: nvidia.com/gpu, total: 3}]}]}}`, version, quota)
	job := sample.Workload{Kind: "Job", Name: "train", Resources: sample.Cards(3)}.On("gpu-1")
	queued := strings.ReplaceAll(job, "labels: {app:", "labels: {kueue.x-k8s.io/queue-name: team, app:")
	demand := spec.Demand{Requests: spec.Amounts{fit.NVIDIACard: 1}, CardKey: fit.NVIDIACard}
	demand.Namespaces, demand.KueueQueue = []string{"default"}, "team"
	result := rules.NewCluster("lab", sample.Inventory(t, sample.Nodes(16), queues, queued), rules.Settings{}).Check(demand, 1)
	Equal(t, "available", result.AvailableInstances, 5)
}
