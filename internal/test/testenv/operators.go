package testenv

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// installCRDs creates those that scripts/component.sh has linked for a program, and returns the folder of its manifests.
func (c *ControlPlane) installCRDs(t testing.TB, program, folder string) string {
	manifests := expect.Path(".tools", "bin", program+"-manifests")
	c.Kubectl(t, "create", "-f", filepath.Join(manifests, folder))
	c.awaitCRDs(t)
	return manifests
}

func (c *ControlPlane) awaitCRDs(t testing.TB) {
	// kubectl fails on a CRD that has no conditions yet.
	expect.Eventually(t, "the CRDs", func() bool {
		_, err := c.TryKubectl(t, "", "wait", "--for=condition=Established", "crds", "--all")
		return err == nil
	})
}

// StartOperators runs those of JobSet, LeaderWorkerSet and KubeRay, the first two with their webhooks.
func (c *ControlPlane) StartOperators(t testing.TB) {
	t.Helper()
	for program, group := range map[string]string{"jobset": "jobset.x-k8s.io", "lws": "leaderworkerset.x-k8s.io"} {
		manifests := c.installCRDs(t, program, "crd/bases")
		port := freePort(t)
		authority := c.addWebhookCertificate(t, program)["ca.crt"]
		c.addWebhooks(t, program, filepath.Join(manifests, "webhook"), port, authority, "", group)
		config := expect.WriteFile(t, filepath.Join(c.dir, program+".yaml"), fmt.Sprintf(`
apiVersion: config.%s.x-k8s.io/v1alpha1
kind: Configuration
health: {healthProbeBindAddress: "127.0.0.1:%s"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: %s, certDir: %q}
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}`, program, freePort(t), port, filepath.Join(c.dir, program)))
		c.start(t, program, "--config="+config, "--kubeconfig="+c.Kubeconfig, "--zap-log-level=error")
		c.awaitAdmission(
			t,
			program,
			`{apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {containers: [{name: main, image: none}]}}`,
		)
	}
	c.installCRDs(t, "kuberay", "crd/bases")
	c.start(t, "kuberay",
		"--kubeconfig="+c.Kubeconfig,
		"--enable-leader-election=false",
		"--metrics-addr=127.0.0.1:"+freePort(t),
		"--health-probe-bind-address=127.0.0.1:"+freePort(t))
}
