package wording

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestTooLittleNeverLooksLikeEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		asked := (1 + random.Int64N(2000)) * spec.Gi
		spelt := Apart(spec.Memory, asked, asked-1-random.Int64N(spec.Mi))
		Equal(t, fmt.Sprint(spelt, " differ"), spelt[0] != spelt[1], true)
	}
}

func TestListsAndCode(t *testing.T) {
	Equal(t, "a list", Listed([]string{"a", "b", "c"}), "a, b and c")
	Contains(t, Few(slices.Repeat([]string{"a"}, 100)), "more")
	Equal(t, "a cell", Code("a|`b`\n\x1b"), "`` a\\|`b` "+Printable("\x1b")+" ``")
	Equal(t, "a block", Block("```"), "````text\n```\n````\n")
}
