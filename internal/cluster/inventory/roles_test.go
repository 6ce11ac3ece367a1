package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// The rules of these roles are written from the kinds, so a kind that is added without them fails here.
func TestTheRolesGrantWhatIsRead(t *testing.T) {
	for _, role := range []string{ReaderRole, PathReaderRole, WorkloadReaderRole} {
		type rule struct{ group, verbs string }
		var rules []rule
		resources := map[rule][]string{}
		for _, kind := range append(new(Inventory).Kinds(), EventKind) {
			own := rule{cmp.Or(kind.Group(), `""`), "list"}
			// explain reads the one job that it is asked about.
			if kind.MakesPods() {
				own.verbs = "get, list"
			}
			if kind.Role != role {
				continue
			}
			if !slices.Contains(rules, own) {
				rules = append(rules, own)
			}
			resources[own] = append(resources[own], kind.Plural)
		}
		if role == PathReaderRole {
			rules, resources[rule{"batch", "get"}] = append(rules, rule{"batch", "get"}), []string{"jobs"}
		}
		path := Path("deploy", "rbac", strings.TrimPrefix(role, "aiinfra-")+".yaml")
		head, _, _ := strings.Cut(ReadFile(t, path), "rules:\n")
		text := head + "rules:\n"
		for _, own := range rules {
			text += fmt.Sprintf("  - apiGroups: [%s]\n    resources: [%s]\n    verbs: [%s]\n", own.group, strings.Join(resources[own], ", "), own.verbs)
		}
		Golden(t, path, text)
	}
}
