package testenv

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// TryKubectl runs kubectl as the administrator, with stdin as its input.
func (c *ControlPlane) TryKubectl(t testing.TB, stdin string, args ...string) (string, error) {
	t.Helper()
	command := exec.Command(Tool(t, "kubectl"), append([]string{"--kubeconfig", c.Kubeconfig}, args...)...)
	// kubectl takes input that starts with a brace for JSON.
	command.Env = []string{"HOME=" + c.dir}
	command.Stdin = strings.NewReader("---\n" + strings.ReplaceAll(stdin, "\t", " "))
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

// Kubectl ends the test where kubectl fails.
func (c *ControlPlane) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	output, err := c.TryKubectl(t, "", args...)
	expect.Must(t, err)
	return output
}

// Apply is kubectl apply.
func (c *ControlPlane) Apply(t testing.TB, manifest string) {
	t.Helper()
	_, err := c.TryKubectl(t, manifest, "apply", "-f", "-")
	expect.Must(t, err)
}

// Token is a new user's, who has exactly these roles of deploy/rbac.
func (c *ControlPlane) Token(t testing.TB, roles ...string) string {
	t.Helper()
	c.Kubectl(t, "apply", "-f", expect.Path("deploy", "rbac"))
	ctx, name := t.Context(), "user-"+strings.ToLower(rand.Text()[:8])
	accounts := c.Admin.CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	expect.Must(t, err)
	for _, role := range roles {
		_, err := c.Admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name + "-" + role}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: metav1.NamespaceDefault, Name: name}},
		}, metav1.CreateOptions{})
		expect.Must(t, err)
	}
	request, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	expect.Must(t, err)
	user := kubernetes.NewForConfigOrDie(c.restConfig(request.Status.Token))
	expect.Eventually(t, "the token to be accepted", func() bool { _, err := user.Discovery().ServerGroups(); return err == nil })
	return request.Status.Token
}

// Proxy is a loopback address that passes requests on as the administrator, unless intercept answers them and returns true.
func (c *ControlPlane) Proxy(t testing.TB, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	target, err := url.Parse(c.Host)
	expect.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.restConfig(AdminToken))
	expect.Must(t, err)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// Resources parses "cpu=4 memory=16Gi".
func Resources(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(text) {
		key, quantity, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(key)] = resource.MustParse(quantity)
	}
	return list
}

// Node is a Ready node, all of whose capacity is allocatable. It has 110 pod slots unless resources says otherwise.
func Node(name, resources string, labels map[string]string) *corev1.Node {
	return &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Capacity: Resources("pods=110 " + resources), Allocatable: Resources("pods=110 " + resources),
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// Container has equal requests and limits.
func Container(name, resources string) corev1.Container {
	return corev1.Container{
		Name:      name,
		Image:     "none",
		Resources: corev1.ResourceRequirements{Requests: Resources(resources), Limits: Resources(resources)},
	}
}

// Pod is bound to node, and has an owner of that kind unless it is empty.
func Pod(name, node, ownerKind, resources string) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{
			APIVersion: "v1",
			Kind:       "Pod",
		},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{Container("main", resources)}},
	}
	if ownerKind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: ownerKind, Name: "owner", UID: "00000000-0000-0000-0000-000000000001", Controller: new(true)},
		}
	}
	return pod
}

// AddNodes creates nodes with their status.
func (c *ControlPlane) AddNodes(t testing.TB, nodes ...*corev1.Node) {
	t.Helper()
	expect.Must(t, each(nodes, func(node *corev1.Node) error {
		_, err := c.Admin.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		return err
	}))
}

// AddPods creates pods, and gives them their phase where they have one.
func (c *ControlPlane) AddPods(t testing.TB, pods ...*corev1.Pod) {
	t.Helper()
	expect.Must(t, each(pods, func(pod *corev1.Pod) error {
		client := c.Admin.CoreV1().Pods(pod.Namespace)
		created, err := client.Create(t.Context(), pod, metav1.CreateOptions{})
		if err == nil && pod.Status.Phase != "" {
			created.Status.Phase = pod.Status.Phase
			_, err = client.UpdateStatus(t.Context(), created, metav1.UpdateOptions{})
		}
		return err
	}))
}

func each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// DeleteAll removes every object in the collections at these API paths, at once.
func (c *ControlPlane) DeleteAll(t testing.TB, paths ...string) {
	t.Helper()
	for _, path := range paths {
		err := c.Admin.CoreV1().RESTClient().Delete().AbsPath(path).
			Body(&metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}).
			Do(context.Background()).Error()
		if !apierrors.IsNotFound(err) {
			expect.Must(t, err)
		}
	}
}

// Reset removes what tests create, but for CRDs and users.
func (c *ControlPlane) Reset(t testing.TB) {
	t.Helper()
	c.DeleteAll(
		t,
		"/api/v1/namespaces/default/pods",
		"/api/v1/nodes",
		"/apis/resource.k8s.io/v1/deviceclasses",
		"/apis/resource.k8s.io/v1/resourceslices",
	)
	for _, plural := range []string{"catalogs", "specmetrics", "resourcespecs", "publishedspecs"} {
		c.DeleteAll(t, "/apis/aiinfra.internal/v1/"+plural)
	}
}

// Create stores objects that are written in YAML, in order. It is quicker than kubectl.
func (c *ControlPlane) Create(t testing.TB, manifests ...string) {
	t.Helper()
	for _, manifest := range manifests {
		object := expect.FromYAML[metav1.PartialObjectMetadata](t, manifest)
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		path := "/apis/" + object.APIVersion
		if resource.Group == "" {
			path = "/api/v1"
		}
		if object.Namespace != "" {
			path += "/namespaces/" + object.Namespace
		}
		path += "/" + resource.Resource
		body := []byte(expect.FromYAML[json.RawMessage](t, manifest))
		if err := c.Admin.CoreV1().
			RESTClient().
			Post().
			AbsPath(path).
			SetHeader("Content-Type", "application/json").
			Body(body).
			Do(t.Context()).
			Error(); err != nil {
			t.Fatalf("%v\n%s", err, manifest)
		}
	}
}
