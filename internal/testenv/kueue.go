package testenv

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
)

// StartKueue runs Kueue's controllers for batch Jobs. Its webhooks are not registered, so a Job has to come suspended.
func (c *ControlPlane) StartKueue(t testing.TB) {
	t.Helper()
	c.Create(t, `{apiVersion: v1, kind: Namespace, metadata: {name: kueue-system}}`)
	c.Kubectl(t, "create", "-f", expect.Path(".tools", "bin", "kueue-crds")+"/")
	c.Kubectl(t, "wait", "--for=condition=Established", "crds", "--all")
	config := expect.WriteFile(t, filepath.Join(c.dir, "kueue.yaml"), fmt.Sprintf(`
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
namespace: kueue-system
health: {healthProbeBindAddress: "127.0.0.1:%s"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: %s, certDir: %q}
internalCertManagement: {enable: false}
leaderElection: {leaderElect: false}
clientConnection: {qps: 1000, burst: 1000}
integrations: {frameworks: [batch/job]}`, freePort(t), freePort(t), c.dir))
	c.start(t, "kueue", "--config="+config, "--kubeconfig="+c.Kubeconfig, "--feature-gates=VisibilityOnDemand=false", "--zap-log-level=error")
}
