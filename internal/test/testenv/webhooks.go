package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// addWebhookCertificate writes one that names a program's service and loopback to the program's folder, and returns the files.
func (c *ControlPlane) addWebhookCertificate(t testing.TB, program string) map[string][]byte {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	expect.Must(t, err)
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: program + "-ca"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		DNSNames:              []string{program + "-ca", fmt.Sprintf("%s-webhook-service.%[1]s-system.svc", program)},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(2, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	expect.Must(t, err)
	certificate, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	expect.Must(t, err)
	key, err := keyutil.MarshalPrivateKeyToPEM(private)
	expect.Must(t, err)
	files := map[string][]byte{"ca.crt": certificate, "ca.key": key, "tls.crt": certificate, "tls.key": key}
	for name, content := range files {
		expect.WriteFile(t, filepath.Join(c.dir, program, name), string(content))
	}
	return files
}

// addWebhooks registers, on a loopback port, those of a program's webhooks that are for some API groups.
func (c *ControlPlane) addWebhooks(t testing.TB, program, folder, port string, authority []byte, groups ...string) {
	manifests := expect.ReadFile(t, filepath.Join(folder, "manifests.yaml"))
	for manifest := range strings.SplitSeq(strings.TrimPrefix(manifests, "---\n"), "\n---\n") {
		// The two kinds of configuration have these fields in common.
		configuration := expect.FromYAML[admissionv1.ValidatingWebhookConfiguration](t, manifest)
		configuration.Name = program + "-" + configuration.Name
		configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, func(webhook admissionv1.ValidatingWebhook) bool {
			return !slices.Contains(groups, webhook.Rules[0].APIGroups[0])
		})
		for i := range configuration.Webhooks {
			client := &configuration.Webhooks[i].ClientConfig
			*client = admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:" + port + *client.Service.Path), CABundle: authority}
		}
		c.Create(t, expect.AsYAML(t, configuration))
	}
}

// awaitAdmission returns when a program's webhooks admit a dry run of an object.
func (c *ControlPlane) awaitAdmission(t testing.TB, program, manifest string) {
	ready := false
	defer func() {
		if !ready {
			t.Logf("%.3000s", c.Log(t, program))
		}
	}()
	expect.Eventually(t, program, func() bool {
		_, err := c.TryKubectl(t, manifest, "create", "--dry-run=server", "-f", "-")
		return err == nil
	})
	ready = true
}
