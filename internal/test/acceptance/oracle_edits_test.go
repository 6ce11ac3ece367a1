package acceptance

import (
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

func TestAnEditPassesOnlyIfTheServerTakesIt(t *testing.T) {
	t.Parallel()
	c := cluster(t)
	c.Create(t, sample.Nodes(8))
	const claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}]"
	server := sample.Workload{Name: "web", Replicas: 1, Spec: "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"}.String()
	stateful := sample.Workload{Kind: "StatefulSet", Name: "db", Replicas: 1, Spec: "serviceName: db, " + claims}.String()
	class := sample.PriorityClass("edited", 10)
	quota := sample.Document(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: edited}, spec: {hard: {pods: 9}, scopes: [Terminating]}}`)
	storage := sample.Document(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk, volumeBindingMode: Immediate,
		metadata: {name: edited, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	encrypted := sample.Document(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: encrypted}, provisioner: example.com/disk,
		parameters: {encrypted: "true"}}`)
	job := sample.Workload{Kind: "Job", Name: "edited", Replicas: 1, Spec: "completions: 2"}.String()
	runtime := sample.Document(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: edited}, handler: runc}`)
	bounds := sample.Document(`{apiVersion: v1, kind: LimitRange, metadata: {name: edited}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Ti}}]}}`)
	claim := sample.Document(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: new},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Ti}}}}`)
	byDefault := sample.Document(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 1, globalDefault: true}`)
	all := server + stateful + class + quota + storage + encrypted + job + runtime + bounds + byDefault
	c.Apply(t, all)
	t.Cleanup(func() { c.Kubectl(t, "delete", "-f", TempFile(t, "all.yaml", all), "--wait=false") })

	guarded := func(level, pod string) string {
		c.Apply(t, sample.Document(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %[1]s}}}`, level))
		return sample.Document(`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: %s}, spec: {%s}}`, level, pod)
	}
	const plain = "containers: [{name: a, image: a}]"
	const hardened = `containers: [{name: a, image: a, securityContext:
		{runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]`
	refused := 0
	for _, manifest := range []string{
		all,
		strings.ReplaceAll(server, "first", "second"),
		strings.ReplaceAll(server, "app: web", "app: other"),
		strings.Replace(server, "app: web", "app: other", 1),
		strings.ReplaceAll(server, "maxSurge: 1", "maxSurge: 0"),
		strings.ReplaceAll(stateful, "10Gi", "10240Mi"),
		strings.ReplaceAll(stateful, "10Gi", "20Gi"),
		strings.ReplaceAll(stateful, "serviceName: db", "serviceName: db, podManagementPolicy: Parallel"),
		strings.ReplaceAll(job, "completions: 2", "completions: 3"),
		strings.ReplaceAll(runtime, "runc", "nvidia"),
		strings.ReplaceAll(class, "10", "20"),
		strings.ReplaceAll(quota, "pods: 9", "pods: 8"),
		strings.ReplaceAll(quota, "Terminating", "NotTerminating"),
		strings.ReplaceAll(storage, "Immediate", "WaitForFirstConsumer"),
		strings.ReplaceAll(sample.Budget("web", "minAvailable: 1"), "policy/v1", "policy/v1beta1"),
		strings.ReplaceAll(storage, "volumeBindingMode", "parameters: {type: gp3}, volumeBindingMode"),
		strings.ReplaceAll(encrypted, `parameters: {encrypted: "true"}`, ""),
		claim,
		strings.ReplaceAll(claim, "1Ti", "2Ti"),
		strings.ReplaceAll(byDefault, "usual", "second"),
		guarded("baseline", plain),
		guarded("baseline", plain+", hostPID: true"),
		guarded("restricted", plain),
		guarded("restricted", hardened),
	} {
		said := runInProcess(t, "check", "--kubeconfig", c.Kubeconfig, "-f", TempFile(t, "edit.yaml", manifest)).output
		want := "fits:"
		if _, err := c.TryKubectl(t, manifest, "apply", "--dry-run=server", "-f", "-"); err != nil {
			want = "no_fit:"
			refused++
		}
		Equal(t, manifest+said, strings.HasPrefix(said, want), true)
	}
	Equal(t, "the edits that the server refuses", refused, 17)
}
