package testenv

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// StartKueue runs Kueue's controllers and webhooks for batch Jobs, and returns when they answer.
func (c *ControlPlane) StartKueue(t testing.TB) {
	t.Helper()
	manifests := c.installCRDs(t, "kueue", "crd/bases")
	port := freePort(t)
	c.Create(t, `{apiVersion: v1, kind: Namespace, metadata: {name: kueue-system}}`)
	authority := c.addKueueCertificate(t)
	c.addWebhooks(t, "kueue", filepath.Join(manifests, "webhook"), port, authority, "batch", "kueue.x-k8s.io")
	for _, plural := range []string{"clusterqueues", "localqueues", "cohorts", "resourceflavors", "workloads", "multikueueclusters"} {
		c.Kubectl(
			t,
			"patch",
			"crd",
			plural+".kueue.x-k8s.io",
			"--type=merge",
			"--patch",
			fmt.Sprintf(`{"spec": {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"],
		  "clientConfig": {"url": "https://127.0.0.1:%s/convert", "caBundle": %q}}}}}`, port, base64.StdEncoding.EncodeToString(authority)),
		)
	}
	config := expect.WriteFile(t, filepath.Join(c.dir, "kueue.yaml"), fmt.Sprintf(`
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
namespace: kueue-system
health: {healthProbeBindAddress: "127.0.0.1:%s"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: %s, certDir: %q}
leaderElection: {leaderElect: false}
clientConnection: {qps: 1000, burst: 1000}
integrations: {frameworks: [batch/job]}`, freePort(t), port, filepath.Join(c.dir, "kueue")))
	c.start(
		t,
		"kueue",
		"--config="+config,
		"--kubeconfig="+c.Kubeconfig,
		"--feature-gates=VisibilityOnDemand=false",
		"--zap-log-level=error",
	)
	c.awaitAdmission(t, "kueue", `{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: probe}}`)
}

// addKueueCertificate also stores it, because Kueue keeps a certificate that it finds valid.
func (c *ControlPlane) addKueueCertificate(t testing.TB) []byte {
	files := c.addWebhookCertificate(t, "kueue")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "kueue-webhook-server-cert"}, Data: files}
	_, err := c.Admin.CoreV1().Secrets("kueue-system").Create(t.Context(), secret, metav1.CreateOptions{})
	expect.Must(t, err)
	return files["ca.crt"]
}
