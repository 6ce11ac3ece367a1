package testenv

import (
	"path/filepath"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// InstallKarpenter creates its CRDs and the node class "default", whose machines never join.
func (c *ControlPlane) InstallKarpenter(t testing.TB) {
	t.Helper()
	c.installCRDs(t, "karpenter", "pkg/apis/crds")
	c.installCRDs(t, "karpenter", "kwok/apis/crds")
	c.Apply(
		t,
		`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}, spec: {nodeRegistrationDelay: 1h}}`,
	)
}

// StartKarpenter runs it with the simulated cloud kwok, which has the machines of instanceTypes.

func (c *ControlPlane) StartKarpenter(t testing.TB, instanceTypes string) {
	t.Helper()
	c.start(t, "karpenter",
		"--instance-types-file-path="+expect.WriteFile(t, filepath.Join(c.dir, "instance-types.json"), instanceTypes),
		"--disable-leader-election",
		"--metrics-port=0",
		"--health-probe-port=0",
		"--batch-idle-duration=5s",
		"--batch-max-duration=60s")
}

// InstallKAI creates its CRDs.
func (c *ControlPlane) InstallKAI(t testing.TB) {
	t.Helper()
	c.installCRDs(t, "kai", "crds")
}

// StartKAI runs KAI's scheduler alone. It makes a BindRequest for each pod that it places.
func (c *ControlPlane) StartKAI(t testing.TB) {
	t.Helper()
	c.start(t, "kai",
		"--listen-address=127.0.0.1:"+freePort(t),
		"--plugin-server-port="+freePort(t),
		"--qps=500",
		"--v=1")
}
