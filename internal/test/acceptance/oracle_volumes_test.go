package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var volumeCases = flag.Int("volume-cases", 3, "how many generated claims to compare with the scheduler and the volume controller")

// generateStorage gives a class, some volumes and a claim, all with one name. Only gpu-1 has cards.
func generateStorage(random *rand.Rand, name string) (objects []string) {
	pick := func(choices ...string) string { return sample.Pick(random, choices...) }
	objects = append(objects, fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, %s}`, name, pick(
		"provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer",
		"provisioner: kubernetes.io/no-provisioner",
		"provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer",
		"provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: "+
			"[{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: ["+pick("a", "b")+"]}]}]",
	)))
	volumes := random.IntN(3)
	for i := range volumes {
		label := pick("", "", "", "topology.kubernetes.io/zone: "+pick("a", "b", "a__b"), "topology.kubernetes.io/region: "+pick("north", "south"),
			"failure-domain.beta.kubernetes.io/zone: "+pick("a", "b"))
		affinity := pick("", "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "+
			"[{key: topology.kubernetes.io/zone, operator: In, values: ["+pick("a", "b")+"]}]}]}},")
		holder := pick("", "", "", "claimRef: {namespace: default, name: "+pick(name, "other")+"},")
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-%d, labels: {%s}},
			spec: {storageClassName: %[1]s, capacity: {storage: %[4]s}, accessModes: [%s], %s %s csi: {driver: example.com, volumeHandle: %[1]s-%[2]d}}}`,
			name, i, label, pick("1Gi", "10Gi", "10Gi", "10Gi"), pick("ReadWriteOnce", "ReadWriteOnce, ReadWriteMany"), affinity, holder))
	}
	annotation, class := pick("", "", "", "volume.kubernetes.io/selected-node: "+pick("gpu-1", "gpu-2")), "storageClassName: "+name+","
	if annotation == "" && random.IntN(4) == 0 {
		annotation, class = "volume.beta.kubernetes.io/storage-class: "+name, ""
	}
	if volumes > 0 && random.IntN(3) == 0 {
		class += " volumeName: " + name + "-0,"
	}
	return append(objects, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: default, annotations: {%s}},
		spec: {%s accessModes: [%s], resources: {requests: {storage: 5Gi}}}}`, name, annotation, class, pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany")))
}

// provision stands in for a driver: it makes a volume for a claim that has been given a node and handed to it.
func provision(t *testing.T, c *ControlPlane, name string) {
	claim, err := c.Admin.CoreV1().PersistentVolumeClaims(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{})
	Must(t, err)
	_, absent := c.Admin.CoreV1().PersistentVolumes().Get(t.Context(), name, metav1.GetOptions{})
	node := claim.Annotations["volume.kubernetes.io/selected-node"]
	class, err := c.Admin.StorageV1().StorageClasses().Get(t.Context(), name, metav1.GetOptions{})
	Must(t, err)
	zone := map[string]string{"gpu-1": "a", "gpu-2": "b"}[node]
	isAllowed := class.AllowedTopologies == nil || class.AllowedTopologies[0].MatchLabelExpressions[0].Values[0] == zone
	if node != "" && isAllowed && absent != nil && claim.Spec.VolumeName == "" && claim.Annotations["volume.kubernetes.io/storage-provisioner"] != "" {
		c.Create(t, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: %[1]s,
			capacity: {storage: 5Gi}, accessModes: %s, claimRef: {namespace: default, name: %[1]s, uid: %[3]s}, csi: {driver: example.com, volumeHandle: %[1]s},
			nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[4]s]}]}]}}}}`,
			name, claim.Spec.AccessModes, claim.UID, node))
	}
}

func TestVolumesMatchTheScheduler(t *testing.T) {
	t.Parallel()
	c := cluster(t)
	c.StartScheduler(t)
	c.StartControllers(t, "persistentvolume-binder", "pv-protection", "pvc-protection")
	f, said := &liveFleet{ControlPlane: c, Kubelets: c.StartKubelets(t), t: t}, map[fit.Status]int{}
	c.Create(t,
		sample.Node{Name: "gpu-1", Cards: 8, Labels: "topology.kubernetes.io/zone: a, topology.kubernetes.io/region: north"}.String(),
		sample.Node{Name: "gpu-2", Labels: "topology.kubernetes.io/zone: b, topology.kubernetes.io/region: south"}.String())
	for seed := 0; said[fit.Fits]+said[fit.NoFit] < *volumeCases; seed++ {
		name := fmt.Sprint("data-", seed)
		objects := generateStorage(rand.New(rand.NewPCG(uint64(seed), 34)), name)
		pod := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default}, spec: {
			containers: [{name: a, image: none, resources: {limits: {nvidia.com/gpu: 1}}}],
			volumes: [{name: data, persistentVolumeClaim: {claimName: %[1]s}}]}}`, name)
		// The claim is asked about as a manifest, before the volume controller has seen it.
		claim := objects[len(objects)-1]
		c.Create(t, objects[:len(objects)-1]...)
		Eventually(t, "the volumes", func() bool {
			return c.Kubectl(t, "get", "pv", "-o", `jsonpath={.items[?(@.status.phase=="Pending")].kind}`) == ""
		})
		var answer check.Answer
		printed := f.ask(&answer, "check", "-f", TempFile(t, "pod.yaml", sample.Document("%s", claim)+sample.Document("%s", pod)))
		said[answer.Status]++
		if answer.Status != fit.Unverified {
			c.Create(t, claim)
			time.Sleep(300 * time.Millisecond) // The scheduler reads a volume's labels only once the controller has bound it.
			c.Create(t, pod)
			runs := f.Reach(patienceFor(answer.Status), func() bool {
				provision(t, c, name)
				return f.pods()[0].Status.Phase == corev1.PodRunning
			})
			Equal(t, fmt.Sprint("seed ", seed, " runs\n", objects, printed), runs, answer.Status == fit.Fits)
		}
		c.DeleteAll(t, "/api/v1/namespaces/default/pods", "/api/v1/namespaces/default/persistentvolumeclaims")
		c.DeleteAll(t, "/api/v1/persistentvolumes", "/apis/storage.k8s.io/v1/storageclasses")
	}
	t.Log(said)
	Eventually(t, "the volumes to go", func() bool { return c.Kubectl(t, "get", "pv,pvc", "-o", "name") == "" })
}
