package session

import (
	"os"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestASourceIsReadOnceAndItsChangesCountAsMade(t *testing.T) {
	dump := sample.Dump(t, sample.Nodes(8, 8))
	lost := []change.Input{change.OnNodes(change.Lose, "exclude_nodes", "gpu-2")}
	client := New(Config{Clusters: []ClusterConfig{{Name: "lab", Snapshot: dump, Inputs: lost}}})
	cluster, err := client.Cluster(t.Context(), "lab")
	Must(t, err)
	Must(t, os.Remove(dump))
	source, err := client.Source(t.Context(), "lab")
	Must(t, err)
	Equal(t, "nodes after the change, and before", []int{len(cluster.Nodes), source.Objects.Nodes.Len()}, []int{1, 2})
}

func TestAClusterThatCannotBeGiven(t *testing.T) {
	client := New(Config{Clusters: []ClusterConfig{
		{Name: "later", HasUnknownInputs: true, Planned: true},
		{Name: "undated", Snapshot: sample.Dump(t, sample.Nodes(8)), MaxSnapshotAge: time.Hour},
	}})
	for name, want := range map[string]string{"later": ErrUnknown.Error(), "undated": "has no date", "undatde": `Did you mean cluster = "undated"?`} {
		_, err := client.Cluster(t.Context(), name)
		ErrorContains(t, err, want)
	}
}
