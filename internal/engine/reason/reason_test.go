package reason

import (
	"fmt"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestAStallAdvisesOnlyWhatIsNotSet(t *testing.T) {
	stall := Stalls{Object: Ref{Kind: "Deployment", Name: "llm"}, Replicas: 2, MustSurge: true}
	Contains(t, stall.Words(Voice{}).Fix, "maxUnavailable")
	stall.MustSurge = false
	Lacks(t, stall.Words(Voice{}).String(), "maxUnavailable")
}

func TestAGapNamesItsOwnFix(t *testing.T) {
	kinds := []string{"pods"}
	Contains(t, (&Gap{Kinds: kinds}).String(), "pods", "snapshot")
	Contains(t, (&Gap{Kinds: kinds, Why: Forbidden, Role: "aiinfra-reader"}).String(), "may not list pods", "aiinfra-reader")
	Lacks(t, (&Gap{Kinds: kinds, Why: ReadFailed}).String(), "snapshot", "role")
}

func TestAnOriginWithNoLineIsAnAddress(t *testing.T) {
	Equal(t, "origins", fmt.Sprint(Origin{File: "job.yaml", Line: 3}, " ", Origin{File: "helm_release.a"}), "job.yaml:3 helm_release.a")
}
