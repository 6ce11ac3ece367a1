package check

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestTheTextLeadsWithTheWorstAndSaysNothingTwice(t *testing.T) {
	small := Workload{Name: "embed", Resources: "cpu: 1"}
	text := ask(t, Nodes(8, 2)+small.On("gpu-1")+server.On("gpu-1", "gpu-1")+unrelated, draining("gpu-1")).Text()
	Golden(t, "testdata/drain.txt", text+"\n")
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		Equal(t, "repeated: "+line, seen[line] && line != "\n", false)
		seen[line] = true
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	long := strings.Repeat("世", 5000)
	answer := &Answer{Headline: "no_fit", Summaries: map[string]string{}, Results: map[string]Result{}}
	for i := range 500 {
		name := fmt.Sprint(i, long)
		answer.Affected = append(answer.Affected, Affected{Object: name, Cause: name})
		answer.Reasons, answer.Summaries[name], answer.Results[name] = append(answer.Reasons, name), name, Result{}
	}
	Equal(t, "it has fewer characters than GitHub takes", len([]rune(answer.Markdown())) < 65536, true)
}

var code = regexp.MustCompile("(?s)`````text\n.*?\n`````|```text\n.*?\n```|````.*?````|`[^`]*`")

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	const hostile = "@team <img src=x> [a](b) | ```\n# #1"
	answer := &Answer{Headline: "no_fit", Reasons: []string{hostile}, Summaries: map[string]string{hostile: hostile}}
	answer.Affected = []Affected{{Object: hostile, Cause: hostile}}
	markdown := answer.Markdown()
	Contains(t, markdown, "@team")
	Lacks(t, code.ReplaceAllString(markdown, ""), "@team", "<img", "[a]", "#1")
}
