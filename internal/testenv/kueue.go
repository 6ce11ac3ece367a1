package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"fmt"
	"math/big"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
)

// StartKueue runs Kueue's controllers and webhooks for batch Jobs, and returns when they answer.
func (c *ControlPlane) StartKueue(t testing.TB) {
	t.Helper()
	manifests, port := expect.Path(".tools", "bin", "kueue-manifests"), freePort(t)
	c.Create(t, `{apiVersion: v1, kind: Namespace, metadata: {name: kueue-system}}`)
	c.Kubectl(t, "create", "-f", filepath.Join(manifests, "crd", "bases"))
	c.Kubectl(t, "wait", "--for=condition=Established", "crds", "--all")
	authority := c.addKueueCertificate(t)
	c.addKueueWebhooks(t, expect.ReadFile(t, filepath.Join(manifests, "webhook", "manifests.yaml")), "https://127.0.0.1:"+port, authority)
	for _, plural := range []string{"clusterqueues", "localqueues", "cohorts", "resourceflavors", "workloads", "multikueueclusters"} {
		c.Kubectl(t, "patch", "crd", plural+".kueue.x-k8s.io", "--type=merge", "--patch", fmt.Sprintf(`{"spec": {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"],
		  "clientConfig": {"url": "https://127.0.0.1:%s/convert", "caBundle": %q}}}}}`, port, base64.StdEncoding.EncodeToString(authority)))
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
	c.start(t, "kueue", "--config="+config, "--kubeconfig="+c.Kubeconfig, "--feature-gates=VisibilityOnDemand=false", "--zap-log-level=error")
	ready := false
	defer func() {
		if !ready {
			t.Logf("%.3000s", c.Log(t, "kueue"))
		}
	}()
	expect.Eventually(t, "Kueue", func() bool {
		_, err := c.TryKubectl(t, `{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: probe}}`, "create", "--dry-run=server", "-f", "-")
		return err == nil
	})
	ready = true
}

// addKueueCertificate makes one that also names loopback. Kueue keeps a certificate that it finds valid.
func (c *ControlPlane) addKueueCertificate(t testing.TB) []byte {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	expect.Must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "kueue-ca"}, IsCA: true, BasicConstraintsValid: true,
		DNSNames: []string{"kueue-ca", "kueue-webhook-service.kueue-system.svc"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(2, 0, 0), KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	expect.Must(t, err)
	certificate, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	expect.Must(t, err)
	key, err := keyutil.MarshalPrivateKeyToPEM(private)
	expect.Must(t, err)
	files := map[string][]byte{"ca.crt": certificate, "ca.key": key, "tls.crt": certificate, "tls.key": key}
	for name, content := range files {
		expect.WriteFile(t, filepath.Join(c.dir, "kueue", name), string(content))
	}
	_, err = c.Admin.CoreV1().Secrets("kueue-system").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "kueue-webhook-server-cert"}, Data: files}, metav1.CreateOptions{})
	expect.Must(t, err)
	return certificate
}

func (c *ControlPlane) addKueueWebhooks(t testing.TB, manifests, address string, authority []byte) {
	for manifest := range strings.SplitSeq(strings.TrimPrefix(manifests, "---\n"), "\n---\n") {
		// The two kinds of configuration have these fields in common.
		configuration := expect.FromYAML[admissionv1.ValidatingWebhookConfiguration](t, manifest)
		configuration.Name = "kueue-" + configuration.Name
		configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, func(webhook admissionv1.ValidatingWebhook) bool {
			group := webhook.Rules[0].APIGroups[0]
			return group != "batch" && group != "kueue.x-k8s.io"
		})
		for i := range configuration.Webhooks {
			client := &configuration.Webhooks[i].ClientConfig
			*client = admissionv1.WebhookClientConfig{URL: new(address + *client.Service.Path), CABundle: authority}
		}
		c.Create(t, expect.AsYAML(t, configuration))
	}
}
