package pending

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Passes reports whether nothing is stopped, and nothing was left out.
func (o *Overview) Passes() bool {
	isStopped := func(group Group) bool { return !group.Example.Verdict.Passes() }
	return len(o.Others) == 0 && o.Unread == "" && !slices.ContainsFunc(o.Groups, isStopped)
}

// Text has a table of the causes, and then an example of each. where is the namespace or the cluster.
func (o *Overview) Text(where string) string {
	rows := [][]string{{"cause", "pods", "cards", "owners", "longest wait"}}
	var examples []string
	waiting, unmade := len(o.Others), 0
	for _, group := range o.Groups {
		wait, title := "-", wording.Counted(len(group.Pods), "pod")+": "+wording.Few(group.Pods)
		if group.LongestWait != nil {
			wait = duration.HumanDuration(time.Duration(*group.LongestWait) * time.Second)
		}
		if len(group.Pods) == 0 {
			unmade, title = unmade+1, group.Owners[0]
		}
		waiting += len(group.Pods)
		owners := group.Owners[0]
		if len(group.Owners) > 1 {
			owners += fmt.Sprintf(" and %d more", len(group.Owners)-1)
		}
		rows = append(rows, []string{group.Cause, fmt.Sprint(len(group.Pods)), fmt.Sprint(group.Cards), owners, wait})
		examples = slices.Concat(examples, []string{"== " + title}, group.Example.Paragraphs())
	}
	headline := fmt.Sprintf("In %s, %s %s for a node", where, wording.Counted(waiting, "pod"), wording.Agree(waiting, "waits", "wait"))
	if unmade > 0 {
		predicate := wording.Agree(unmade, "has not made all its pods", "have not made all their pods")
		headline += fmt.Sprintf(", and %s %s", wording.Counted(unmade, "job"), predicate)
	}
	paragraphs := []string{wording.Sentences(headline+".", o.Unread)}
	if len(rows) > 1 {
		paragraphs = append(paragraphs, "  "+strings.Join(wording.Columns(rows), "\n  "))
	}
	if len(o.Others) > 0 {
		examples = append(examples, "== Not explained, in smaller groups: "+wording.Few(o.Others))
	}
	return strings.Join(append(paragraphs, examples...), "\n\n")
}
