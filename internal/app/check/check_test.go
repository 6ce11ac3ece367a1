package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func clientOf(t testing.TB, cluster string) *session.Client {
	return session.New(session.Config{Clusters: []session.ClusterConfig{{Name: "lab", Snapshot: sample.Dump(t, cluster)}}})
}

func ask(t testing.TB, cluster string, inputs ...change.Input) *Answer {
	t.Helper()
	answer, err := Check(t.Context(), clientOf(t, cluster), Question{Cluster: "lab", Inputs: inputs})
	Must(t, err)
	return answer
}

// askOfSnapshot saves the cluster first, as the command snapshot does.
func askOfSnapshot(t testing.TB, cluster string, input change.Input) *Answer {
	t.Helper()
	var saved strings.Builder
	Must(t, snapshot.Write(&saved, sample.Inventory(t, cluster)))
	lab := session.ClusterConfig{Name: "lab", Snapshot: TempFile(t, "lab.json", saved.String())}
	client := session.New(session.Config{Clusters: []session.ClusterConfig{lab}})
	answer, err := Check(t.Context(), client, Question{Cluster: "lab", Inputs: []change.Input{input}})
	Must(t, err)
	return answer
}

func applying(t testing.TB, manifests ...any) change.Input {
	t.Helper()
	text := fmt.Sprintf(strings.Repeat("%s", len(manifests)), manifests...)
	files, err := manifest.ReadFiles([]string{"-"}, false, strings.NewReader(text))
	Must(t, err)
	return change.Change{Workloads: change.WorkloadsOf(files.Objects, "default")}.AsInput()
}

func draining(nodes string) change.Input { return change.OnNodes(change.Drain, "--drain", nodes) }

func losing(nodes string) change.Input { return change.OnNodes(change.Lose, "--lose", nodes) }
