package snapshot

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// yamlNode is 11 lines, two of which look like the list's own.
func yamlNode(i int) string {
	return fmt.Sprintf(`- kind: Node
  metadata:
    annotations:
      note: |
        items:
        - %s
    labels: {zone: a}
    name: node-%d
# a comment
  status:
    allocatable: {cpu: "%d"}
`, strings.Repeat("x", 2000), i, i+1)
}

// manyNodes makes more batches than are parsed at once.
const manyNodes = 600

func yamlNodes(from, to int) string {
	var items strings.Builder
	for i := from; i < to; i++ {
		items.WriteString(yamlNode(i))
	}
	return items.String()
}

func yamlList(items string) string { return "apiVersion: v1\nitems:\n" + items + "kind: List\n" }

// readWhole is what reading in batches has to agree with.
func readWhole(text string) (*inventory.Inventory, error) {
	documents, err := textfile.YAMLDocuments([]byte(text), maxWholeYAML)
	if err != nil {
		return nil, err
	}
	dump := dumpReader{needsKind: true}
	if err := dump.readJSON(bytes.NewReader(bytes.Join(documents, nil))); err != nil {
		return nil, err
	}
	return dump.inventory()
}

var sameNodes = []cmp.Option{cmpopts.SortSlices(func(a, b fit.Node) bool { return a.Name < b.Name })}

func TestALongYAMLListReadsAsItWouldWhole(t *testing.T) {
	items := yamlNodes(0, manyNodes)
	want, err := readWhole(yamlList(items))
	Must(t, err)
	Equal(t, "nodes", len(want.NodesWithPods()), manyNodes)
	aliased := func(items string) string { return strings.ReplaceAll(items, "{zone: a}", "*labels") }
	for name, text := range map[string]string{
		"as kubectl writes it":       yamlList(items),
		"with CRLF":                  strings.ReplaceAll(yamlList(items), "\n", "\r\n"),
		"indented, as yq writes it":  yamlList(strings.ReplaceAll("\n"+items, "\n", "\n  ") + "\n"),
		"with its kind first":        "kind: List\nitems:\n" + items,
		"as two lists":               yamlList(yamlNodes(0, 150)) + "---\n" + yamlList(yamlNodes(150, manyNodes)),
		"with an anchor in an item":  yamlList(yamlNodes(0, 150) + strings.Replace(yamlNode(150), "{zone", "&labels {zone", 1) + aliased(yamlNodes(151, manyNodes))),
		"with an anchor before them": "shared: &labels {zone: a}\n" + yamlList(yamlNodes(0, 150)+aliased(yamlNodes(150, manyNodes))),
	} {
		objects, err := decodeDump(strings.NewReader(text), nil)
		Must(t, err)
		Equal(t, name, objects.NodesWithPods(), want.NodesWithPods(), sameNodes...)
	}
}

func TestAFaultInALongYAMLListCanBeFound(t *testing.T) {
	items := yamlNodes(0, manyNodes)
	list := yamlList(items)
	badQuantity := strings.NewReplacer(`cpu: "591"`, `cpu: "591 cars"`).Replace
	const atBadQuantity = "items[590].status.allocatable.cpu"
	for text, message := range map[string]string{
		strings.TrimSuffix(list, "kind: List\n"):                 "it is cut short",
		strings.Replace(list, "name: node-590", "name: a: b", 1): fmt.Sprintf("line %d: mapping values", 2+590*11+8),
		"note: 1\na: b: c\n" + list:                              "line 2: mapping values",
		list + "items: []\n":                                     fmt.Sprintf(`line %d: mapping key "items" already defined at line 2`, 3+manyNodes*11+1),
		badQuantity(list):                                        atBadQuantity,
		badQuantity("kind: List\nitems:\n" + items):              atBadQuantity,
		badQuantity(strings.Replace(list, "name: node-300", "name: &name node-300", 1)): atBadQuantity,
		list + "---\n" + yamlList(badQuantity(yamlNode(590))):                           "items[0].status",
	} {
		_, err := decodeDump(strings.NewReader(text), nil)
		ErrorContains(t, err, message)
	}
}

func TestOnlyYAMLThatMustBeParsedWholeHasTheLowerLimit(t *testing.T) {
	// Comments are the cheapest bytes to parse.
	padded := "- {kind: Service}\n" + strings.Repeat("#"+strings.Repeat("x", 1022)+"\n", 1<<10)
	pastTheLimit := func(first string) error {
		parts := []io.Reader{strings.NewReader("items:\n" + first)}
		for range maxWholeYAML/len(padded) + 1 {
			parts = append(parts, strings.NewReader(padded))
		}
		_, err := decodeDump(io.MultiReader(append(parts, strings.NewReader("kind: List\n"))...), nil)
		return err
	}
	Must(t, pastTheLimit(yamlNode(0)))
	ErrorContains(t, pastTheLimit(strings.Replace(yamlNode(0), "{zone", "&labels {zone", 1)), "has anchors", "limit of 64 MiB")
}

func FuzzYAMLInBatches(f *testing.F) {
	node := "- kind: Node\n  metadata: {name: a}\n  status:\n    allocatable: {cpu: 1}\n"
	for _, items := range []string{node, node + "-\n  kind: Pod\n", node + "- &a {kind: Node}\n- *a\n", node + "- a: \"b\n- c\"\n"} {
		f.Add(yamlList(items))
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := readWhole(text)
		if err != nil {
			return
		}
		var dump dumpReader
		Must(t, dump.readYAML(strings.NewReader(text)))
		got, err := dump.inventory()
		Must(t, err)
		Equal(t, "nodes", got.NodesWithPods(), want.NodesWithPods(), sameNodes...)
	})
}
