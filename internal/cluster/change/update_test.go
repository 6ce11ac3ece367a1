package change

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestWhichPodsAnApplyStarts(t *testing.T) {
	server := sample.Workload{Name: "llm", Replicas: 3}
	objects := sample.Inventory(t, sample.Nodes(8), server.On("gpu-1", "gpu-1", "gpu-1"))
	autoscaler := sample.Document(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: llm},
		spec: {minReplicas: 7, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: llm}}}`)
	for _, row := range [][3]string{
		{"", "", "0 new, 3 kept, 0 old"},
		{"replicas: 3", "replicas: 5", "2 new, 3 kept, 0 old"},
		{"replicas: 3,", "", "0 new, 3 kept, 0 old"},
		{"image: first", "image: second", "3 new, 0 kept, 3 old"},
		{"---\n", autoscaler + "---\n", "4 new, 3 kept, 0 old"},
	} {
		read, err := manifest.Read("llm.yaml", strings.NewReader(strings.Replace(server.String(), row[0], row[1], 1)))
		Must(t, err)
		outcome, err := Change{Workloads: WorkloadsOf(read, "default")}.Apply(objects, nil)
		Must(t, err)
		update, started := outcome.Updates[0], int64(0)
		for _, job := range update.Jobs {
			started += job.Pods()
		}
		Equal(t, row[1], fmt.Sprintf("%d new, %d kept, %d old", started, len(update.Kept), len(update.Old)), row[2])
	}
}

func TestNodesThatAreAlikeAreOneWay(t *testing.T) {
	objects := sample.Inventory(t, sample.Nodes(8, 8, 8, 4), sample.Workload{Name: "llm"}.On("gpu-1", "gpu-2"))
	choice := ChoiceOfNodes(objects, Lose(objects.Nodes.Items, "").Edits, 2, "")
	Equal(t, "ways to lose two of two busy nodes, an idle one and a small one", len(choice.Ways(10)), 4)
	Equal(t, "past the most", len(choice.Ways(3)), 0)
}
