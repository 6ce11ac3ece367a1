package testenv

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// AdminToken may do anything on a ControlPlane.
const AdminToken = "admin-token-for-tests"

// ControlPlane is etcd and kube-apiserver on loopback, with no kubelet: a Node keeps the status that it is given.
type ControlPlane struct {
	Host string
	// CA is the PEM that the API server's certificate is verified against.
	CA string
	// ClientCertificate and ClientKey are the PEM of another administrator.
	ClientCertificate, ClientKey []byte
	Kubeconfig                   string
	Admin                        *kubernetes.Clientset

	dir           string
	apiServerArgs []string
	running       map[string]*exec.Cmd
}

// StartControlPlane runs until Stop. With mutatingPolicies, or on the newest Kubernetes, it serves MutatingAdmissionPolicy, and lets a DeviceClass map a key.
func StartControlPlane(t testing.TB, mutatingPolicies bool) *ControlPlane {
	t.Helper()
	Tool(t, "etcd")
	dir, err := os.MkdirTemp("", "aiinfra-control-plane") //nolint:usetesting // It may outlive the test that starts it.
	expect.Must(t, err)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	expect.Must(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	expect.Must(t, err)
	file := func(name string, content []byte) string {
		return expect.WriteFile(t, filepath.Join(dir, name), string(content))
	}
	etcd := "http://127.0.0.1:" + freePort(t)
	peer := "http://127.0.0.1:" + freePort(t)
	port := freePort(t)

	c := &ControlPlane{Host: "https://127.0.0.1:" + port, CA: string(certificate), dir: dir, running: map[string]*exec.Cmd{}}
	c.ClientCertificate, c.ClientKey = newClientCertificate(t)
	c.apiServerArgs = []string{
		"--client-ca-file=" + file("clients.crt", c.ClientCertificate),
		"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.1.0.0/24", "--authorization-mode=RBAC",
		"--tls-cert-file=" + file("tls.crt", certificate), "--tls-private-key-file=" + file("tls.key", key),
		"--token-auth-file=" + file("tokens.csv", []byte(AdminToken+",admin,admin,system:masters\n")),
		"--service-account-issuer=" + c.Host, "--service-account-key-file=" + file("sa.key", signingKey),
		"--service-account-signing-key-file=" + filepath.Join(dir, "sa.key"),
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", "--enable-admission-plugins=PodNodeSelector",
	}
	if mutatingPolicies && !Newest() {
		c.apiServerArgs = append(
			c.apiServerArgs,
			"--feature-gates=MutatingAdmissionPolicy=true,DRAExtendedResource=true",
			"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
		)
	}
	c.Kubeconfig = filepath.Join(dir, "kubeconfig")
	expect.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"test": {Server: c.Host, CertificateAuthorityData: certificate}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"admin": {Token: AdminToken}},
		Contexts:  map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "admin"}}, CurrentContext: "test",
	}, c.Kubeconfig))
	c.Admin, err = kubernetes.NewForConfig(c.restConfig(AdminToken))
	expect.Must(t, err)

	c.start(
		t,
		"etcd",
		"--data-dir="+filepath.Join(dir, "etcd"),
		"--unsafe-no-fsync",
		"--quota-backend-bytes=8000000000",
		"--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer,
		"--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer,
	)
	c.StartAPIServer(t)
	return c
}

func (c *ControlPlane) restConfig(token string) *rest.Config {
	return &rest.Config{
		Host:            c.Host,
		BearerToken:     token,
		QPS:             -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(c.CA)},
		WarningHandler:  rest.NoWarnings{},
	}
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Must(t, err)
	defer func() { _ = listener.Close() }()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (c *ControlPlane) start(t testing.TB, name string, args ...string) {
	t.Helper()
	c.startWith(t, name, nil, args...)
}

func (c *ControlPlane) startWith(t testing.TB, name string, env []string, args ...string) {

	t.Helper()
	if c.running[name] != nil {
		return
	}
	log, err := os.Create(filepath.Join(c.dir, name+".log"))
	expect.Must(t, err)
	defer func() { _ = log.Close() }()
	command := exec.Command(Tool(t, name), args...)
	command.Env = slices.Concat(env, []string{"HOME=" + c.dir, "KUBECONFIG=" + c.Kubeconfig})
	command.Stdout = log
	command.Stderr = log
	command.SysProcAttr = endsWithTest()
	expect.Must(t, command.Start())
	c.running[name] = command
}

// StartAPIServer returns when it is ready.
func (c *ControlPlane) StartAPIServer(t testing.TB) {
	t.Helper()
	c.start(t, "kube-apiserver", c.apiServerArgs...)
	ready := false
	defer func() {
		if !ready {
			t.Log(c.Log(t, "kube-apiserver"))
		}
	}()
	expect.Eventually(t, "kube-apiserver", func() bool {
		client := c.Admin.CoreV1().RESTClient()
		return client.Get().AbsPath("/readyz").Do(context.Background()).Error() == nil &&
			client.Get().AbsPath("/api/v1/namespaces/default").Do(context.Background()).Error() == nil
	})
	ready = true
}

// StartScheduler does nothing if it runs already.
func (c *ControlPlane) StartScheduler(t testing.TB) {
	t.Helper()
	config := expect.WriteFile(t, filepath.Join(c.dir, "scheduler.yaml"), fmt.Sprintf(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
podMaxBackoffSeconds: 1
clientConnection: {kubeconfig: %q, qps: 2000, burst: 2000}`, c.Kubeconfig))
	c.start(t, "kube-scheduler", "--config="+config, "--secure-port=0")
}

// StartControllers runs the named controllers, or else those of workloads, until the test ends. None may touch nodes.
func (c *ControlPlane) StartControllers(t testing.TB, names ...string) {
	t.Helper()
	c.start(
		t,
		"kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=500",
		"--controllers="+cmp.Or(strings.Join(names, ","), "deployment,replicaset,statefulset,job,cronjob"),
	)
	t.Cleanup(func() { c.Kill("kube-controller-manager") })
}

// Log is what one of the programs has printed.
func (c *ControlPlane) Log(t testing.TB, name string) string {
	return expect.ReadFile(t, filepath.Join(c.dir, name+".log"))
}

// Kill ends one of the programs at once.
func (c *ControlPlane) Kill(name string) {
	if command := c.running[name]; command != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
		delete(c.running, name)
	}
}

// Stop ends all the programs, and removes their files.
func (c *ControlPlane) Stop() {
	for name := range c.running {
		c.Kill(name)
	}
	_ = os.RemoveAll(c.dir)
}
