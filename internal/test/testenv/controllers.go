package testenv

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// StartRollouts runs the controller of Argo Rollouts.
func (c *ControlPlane) StartRollouts(t testing.TB) {
	t.Helper()
	c.Kubectl(t, "create", "-k", expect.Path(".tools", "bin", "rollouts-manifests", "crds"))
	c.awaitCRDs(t)
	c.start(t, "rollouts", "--kubeconfig="+c.Kubeconfig, "--leader-elect=false")
}

// StartTekton runs its controller with no webhooks. A step must have a command, or it would ask a registry for one.
func (c *ControlPlane) StartTekton(t testing.TB) {
	t.Helper()
	manifests := c.installCRDs(t, "tekton", "300-crds")
	for name := range strings.FieldsSeq(c.Kubectl(t, "get", "crds", "-o", "name")) {
		if strings.HasSuffix(name, "tekton.dev") {
			c.Kubectl(t, "patch", name, "--type=merge", "--patch", "spec: {conversion: {strategy: None, webhook: null}}")
		}
	}
	configs, err := filepath.Glob(filepath.Join(manifests, "config-*.yaml"))
	expect.Must(t, err)
	c.Kubectl(t, "create", "-f", filepath.Join(manifests, "100-namespace"), "-f", strings.Join(configs, ","))
	arguments := []string{"-kubeconfig=" + c.Kubeconfig, "-disable-ha"}
	for _, image := range []string{"entrypoint-image", "nop-image", "sidecarlogresults-image", "workingdirinit-image", "shell-image", "shell-image-win"} {
		arguments = append(arguments, "-"+image+"=none")
	}
	c.startWith(t, "tekton", []string{"SYSTEM_NAMESPACE=tekton-pipelines"}, arguments...)
}

// StartKnative runs the controller of Knative Serving, with no webhooks and no autoscaler. An image must be in ko.local, which it never looks up.
func (c *ControlPlane) StartKnative(t testing.TB) {
	t.Helper()
	// These come from other modules, and only have to be served.
	for _, kind := range []string{"Image caching images", "Ingress networking ingresses", "Certificate networking certificates",
		"ServerlessService networking serverlessservices", "ClusterDomainClaim networking clusterdomainclaims"} {
		words := strings.Fields(kind)
		c.Apply(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: `+words[2]+`.`+words[1]+`.internal.knative.dev},
			spec: {group: `+words[1]+`.internal.knative.dev, scope: Namespaced, names: {kind: `+words[0]+`, plural: `+words[2]+`},
			versions: [{name: v1alpha1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	}
	manifests := c.installCRDs(t, "knative", "300-resources")
	c.Kubectl(t, "create", "-f", filepath.Join(manifests, "100-namespace.yaml"), "-f", filepath.Join(manifests, "configmaps"))
	c.Kubectl(t, "create", "configmap", "config-network", "--namespace=knative-serving")
	c.startWith(t, "knative", []string{"SYSTEM_NAMESPACE=knative-serving"}, "-kubeconfig="+c.Kubeconfig)
}
