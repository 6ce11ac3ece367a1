package snapshot

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const (
	nodeBody = `"metadata": {"name": "gpu-1", "labels": {"zone": "a"}},
	  "status": {"capacity": {"cpu": "8", "pods": "10"}, "allocatable": {"cpu": "7500m", "pods": 10}}`
	podBody = `"metadata": {"name": "agent", "ownerReferences": [{"kind": "DaemonSet"}]},
	  "spec": {"nodeName": "gpu-1", "containers": [{"name": "a", "resources": {"requests": {"cpu": "500m"}}}]}`
	oneNode  = `{"kind": "Node", ` + nodeBody + `}`
	wholeSet = `{"apiVersion": "v1", "items": [{"kind": "Pod", ` + podBody + `}, ` + oneNode + `], "kind": "List"}`
)

func asYAML(t testing.TB, text string) string { return AsYAML(t, json.RawMessage(text)) }

func TestEachFormOfDumpReadsAlike(t *testing.T) {
	utf16 := func(text string, order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		Must(t, err)
		return encoded
	}
	want := []fit.Node{{Name: "gpu-1", Labels: map[string]string{"zone": "a"}, Resources: map[string]fit.Supply{
		"cpu": {Capacity: 8000, Allocatable: 7500, Room: 7000, Free: 7000}, "pods": {Capacity: 10, Allocatable: 10, Room: 9, Free: 9},
	}}}
	for name, text := range map[string]string{
		"List":                      wholeSet,
		"items with no kind":        `{"kind": "List", "items": [{` + nodeBody + `}, {` + podBody + `}]}`,
		"two typed lists":           `{"kind": "NodeList", "items": [{` + nodeBody + `}]} {"kind": "PodList", "items": [{` + podBody + `}]}`,
		"YAML":                      asYAML(t, wholeSet),
		"YAML documents":            "# saved\n---\n" + asYAML(t, oneNode) + "---\n" + asYAML(t, `{"kind": "Pod", `+podBody+`}`) + "---\n",
		"two YAML lists appended":   asYAML(t, `{"apiVersion": "v1", "kind": "List", "items": [`+oneNode+`]}`) + asYAML(t, `{"apiVersion": "v1", "kind": "List", "items": [{`+podBody+`}]}`),
		"two YAML objects appended": asYAML(t, oneNode) + asYAML(t, `{"kind": "Pod", `+podBody+`}`),
		"another group's Node":      strings.Replace(wholeSet, "[", `[{"apiVersion": "longhorn.io/v1beta2", "kind": "Node"}, {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", `+nodeBody+`}, `, 1),
		"byte order mark":           "\ufeff\n " + wholeSet,
		"PowerShell JSON":           utf16(wholeSet, unicode.LittleEndian),
		"big-endian YAML":           utf16(asYAML(t, wholeSet), unicode.BigEndian),
		"another kind beside":       strings.Replace(wholeSet, "[", `[{"kind": "Service", "spec": {"ports": []}}, `, 1),
	} {
		objects, err := Read(TempFile(t, "dump", text), nil)
		Must(t, err)
		Equal(t, name, objects.ForEngine(), fit.Snapshot{Nodes: want}, cmpopts.IgnoreFields(fit.Node{}, "Pods"))
	}
}

func TestADumpSaysWhatItLeftOut(t *testing.T) {
	for text, caveat := range map[string]string{
		oneNode: "DaemonSet overhead and running jobs were not counted",
		strings.Replace(wholeSet, "DaemonSet", "Job", 1):                "saved without -A",
		`{"aiinfra": {"takenAt": "2026-01-02T03:04:05Z"}, "items": []}`: "taken at 2026-01-02",
	} {
		objects, err := decodeDump(strings.NewReader(text), nil)
		Must(t, err)
		Contains(t, strings.Join(objects.ForEngine().Caveats, " "), caveat)
	}
}

func TestABadDumpNamesItsFault(t *testing.T) {
	inYAML := asYAML(t, wholeSet)
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, message := range map[string]string{
		"":                                "it is empty",
		"\ufeff \n# nothing\n":            "it is empty",
		wholeSet[:len(wholeSet)/2]:        "it is cut short",
		wholeSet[:len(wholeSet)-1]:        "it is cut short",
		inYAML[:len(inYAML)-11]:           "it is cut short",
		`{"kind": "Node", "spec": {}}`:    "no node has status.allocatable",
		`{"kind": "Deployment"}`:          "holds no Node, but a Kubernetes Deployment",
		`{"resourcePools": []}`:           "holds no Node",
		`{"kind": "Pod",` + podBody + "}": "pods but no Node",
		"NAME    STATUS\ngpu-1   Ready":   "the table that kubectl prints",
		wholeSet + wholeSet:               `the node "gpu-1" twice`,
		wholeSet + "Error from server":    "not valid JSON",
		`{"kind": "NodeList", "metadata": {"continue": "x"}, "items": []}`:                                              "one page of a longer list",
		strings.Replace(wholeSet, "7500m", "1e-999999999", 1):                                                           `items[1].status.allocatable.cpu cannot be used: "1e-999999999" is not`,
		strings.Replace(inYAML, "zone: a", "zone: 1", 1):                                                                "put it in quotes",
		strings.Replace(oneNode, `"status"`, `"spec": {"taints": [{"key": "a", "effect": "Noschedule"}]}, "status"`, 1): `try "a=:NoSchedule"`,
		"Name:     gpu-1\r\nRoles:    <none>\r\nLabels:   zone=a\r\n":                                                   "the text of `kubectl describe`",
		wholeSet + strings.Replace(oneNode, "Node", "node", 1):                                                          "write kind: Node",
		wholeSet + strings.Replace(oneNode, "Node", "Machine", 1):                                                       "write kind: Node",
		wholeSet + `{"apiVersion": "core/v1", "kind": "LimitRange"}`:                                                    "apiVersion: v1",
		wholeSet + `{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQeue"}`:                                    "write kind: ClusterQueue",
		strings.Replace(wholeSet, `"Pod"`, `"Pods"`, 1):                                                                 "at items[0], the kind \"Pods\"",
		`{"kind": "List", "items": [` + wholeSet + `]}`:                                                                 "a list inside a list",
		strings.Replace(oneNode, `"status"`, `"taints": [], "status"`, 1):                                               "has taints, which Kubernetes would ignore; it belongs at spec.taints",
		strings.Replace(oneNode, `"labels"`, `"taints": [], "labels"`, 1):                                               "has metadata.taints",
		strings.Replace(oneNode, `"status"`, `"spec": {"taint": []}, "status"`, 1):                                      "has spec.taint,",
		strings.Replace(oneNode, `"status"`, `"Spec": {"taints": []}, "status"`, 1):                                     "has Spec,",
		inYAML + inYAML + "a: [":                       "line " + fmt.Sprint(2*strings.Count(inYAML, "\n")+1),
		"a: [" + strings.Repeat("1,", 4_000_000) + "]": "limit of 4000000 values",
		bomb: "with its YAML aliases expanded",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 90) + "]": "with its YAML aliases expanded",
		`{"items": [` + strings.Repeat(`{"kind": "Node"},`, 20_001):                         "past the limit of 20000 nodes",
	} {
		path := TempFile(t, "dump", text)
		_, err := Read(path, nil)
		ErrorContains(t, err, path, message, "kubectl aiinfra snapshot")
	}

	path := TempFile(t, "huge", "{")
	Must(t, os.Truncate(path, maxDump+1))
	_, err := Read(path, nil)
	ErrorContains(t, err, "larger than the limit of 4096 MiB")
}

func TestAResizedPodHoldsTheLargerOfItsSizes(t *testing.T) {
	resized := strings.Replace(wholeSet, `"spec": {"nodeName"`, `"status": {"containerStatuses": [{"name": "a",
	  "resources": {"requests": {"cpu": "2"}}, "allocatedResources": {"cpu": "2"}}]}, "spec": {"nodeName"`, 1)
	objects, err := decodeDump(strings.NewReader(resized), nil)
	Must(t, err)
	Equal(t, "room", objects.NodesWithPods()[0].Resources[spec.CPU].Room, 5500)
}

func FuzzDump(f *testing.F) {
	huge := strings.Replace(wholeSet, `"500m"`, `"9e18"`, 1)
	for _, seed := range []string{
		wholeSet, asYAML(f, wholeSet), oneNode, huge, strings.Replace(wholeSet, "7500m", "18446744073709551617", 1),
		huge + strings.Repeat(`{"kind": "Pod",`+strings.Replace(podBody, "500m", "8Ei", 1)+"}", 17), `{"items": null}`, "a: &a [*a]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := decodeDump(strings.NewReader(text), nil)
		if err != nil {
			return
		}
		source := objects.ForEngine()
		for _, node := range source.Nodes {
			for key, s := range node.Resources {
				if s.Free > s.Room || s.Room > s.Allocatable || s.Allocatable > s.Capacity || s.Allocatable < 0 || s.Capacity > spec.MaxAmount {
					t.Fatalf("%s has overflowed: %+v", key, s)
				}
			}
		}
		result := rules.NewCluster("c", objects, rules.Settings{}).Check(spec.Spec{CPU: "1"}.Demand(), 1)
		advice.Reasons(result)
		if result.AvailableInstances < 0 || result.AvailableInstances > result.MaxInstances {
			t.Fatalf("counts have overflowed: %+v", result)
		}
	})
}

func TestNoItemIsLostForWantOfAKind(t *testing.T) {
	const items = `"items": [{` + nodeBody + `}, {"metadata": {"name": "b"}, "status": {"phase": "Running", "allocatable": {"cpu": 1}}}, {"metadata": {"name": "c"}}]`
	for _, text := range []string{`{"kind": "NodeList", ` + items + `}`, `{` + items + `, "kind": "NodeList"}`, asYAML(t, `{`+items+`, "kind": "NodeList"}`)} {
		objects, err := decodeDump(strings.NewReader(text), nil)
		Must(t, err)
		Equal(t, "nodes", objects.Nodes.Len(), 3)
	}
	_, err := decodeDump(strings.NewReader(`{"kind": "List", `+items+`}`), nil)
	ErrorContains(t, err, "an item has no kind")
}

func TestAPodInTwoAppendedDumpsCountsOnce(t *testing.T) {
	objects, err := decodeDump(strings.NewReader(wholeSet+`{"kind": "PodList", "items": [{`+podBody+`}]}`), nil)
	Must(t, err)
	Equal(t, "room", objects.NodesWithPods()[0].Resources[spec.CPU].Room, 7000)
}
