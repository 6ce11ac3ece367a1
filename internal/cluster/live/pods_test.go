package live

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func asProtobuf(t testing.TB, object runtime.Object) []byte {
	var encoded bytes.Buffer
	Must(t, protobuf.NewSerializer(nil, nil).Encode(object, &encoded))
	return encoded.Bytes()
}

func somePods(cpu string) *corev1.PodList {
	asking := func(cpu string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
	}
	onNode := corev1.PodSpec{NodeName: "gpu-1", Containers: []corev1.Container{{Name: "a", Resources: asking(cpu)}}}
	return &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{Continue: "more"}, Items: []corev1.Pod{
		{ObjectMeta: metav1.ObjectMeta{Name: "agent", Namespace: "system", OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet"}}}, Spec: onNode},
		{ObjectMeta: metav1.ObjectMeta{Name: "static", Annotations: map[string]string{corev1.MirrorPodAnnotationKey: ""}}, Spec: onNode},
		{ObjectMeta: metav1.ObjectMeta{Name: "pending"}, Spec: corev1.PodSpec{Containers: onNode.Containers}},
		{ObjectMeta: metav1.ObjectMeta{Name: "shrinking"}, Spec: onNode, Status: corev1.PodStatus{
			ContainerStatuses: []corev1.ContainerStatus{{Name: "a", Resources: new(asking("3")), AllocatedResources: asking("3").Requests}},
		}},
	}}
}

func TestPodsReadAlikeInBothEncodings(t *testing.T) {
	for cpu, amount := range map[string]int64{"500m": 500, "1e200": spec.MaxAmount, "1e999999999": spec.MaxAmount} {
		asJSON, err := json.Marshal(somePods(cpu))
		Must(t, err)
		for name, reply := range map[string][]byte{"JSON": asJSON, "protobuf": asProtobuf(t, somePods(cpu))} {
			var objects inventory.Inventory
			gathered := &objects.Pods
			next, err := podPage(gathered, bytes.NewReader(reply))
			Must(t, err)
			objects.FindOwners()
			Equal(t, "the paging token in "+name, next, "more")
			var running []fit.RunningPod
			for _, pod := range gathered.Items {
				running = append(running, pod.RunningPod)
			}
			Equal(t, "pods in "+name, running, []fit.RunningPod{
				{Name: "agent", PodInfo: fit.PodInfo{Namespace: "system"}, Owners: []reason.Ref{{Kind: "DaemonSet", Namespace: "system"}}, Lifetime: fit.System, Requests: []fit.Amount{{Key: "cpu", Amount: amount}}},
				{Name: "static", Owners: []reason.Ref{{Kind: "Node"}}, Lifetime: fit.System, Requests: []fit.Amount{{Key: "cpu", Amount: amount}}},
				{Name: "shrinking", Requests: []fit.Amount{{Key: "cpu", Amount: max(amount, 3000)}}},
			})
			Equal(t, "waiting pods in "+name, inventory.Names(gathered.Waiting.Items), []string{"pending"})
		}
	}
}

// A pod that went missing would leave room that is not there.
func TestACutReplyNeverPassesForAShorterList(t *testing.T) {
	reply := asProtobuf(t, somePods("1"))
	for length := range reply {
		var gathered inventory.PodList
		if _, err := podPage(&gathered, bytes.NewReader(reply[:length])); err == nil && len(gathered.Items) != 3 {
			t.Errorf("%d of %d bytes passed, with %d pods", length, len(reply), len(gathered.Items))
		}
	}
}

func TestAReplyThatIsNoPodListNamesItsFault(t *testing.T) {
	for reply, message := range map[string]string{
		string(asProtobuf(t, &metav1.Status{TypeMeta: metav1.TypeMeta{Kind: "Status"}})): "not a Kubernetes list",
		protobufPrefix + "\x08\x01":                                     "not valid protobuf",
		protobufPrefix + "\x0a\x01\xff":                                 "not valid protobuf",
		protobufPrefix + "\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01": io.ErrUnexpectedEOF.Error(),
	} {
		_, err := podPage(&inventory.PodList{}, bytes.NewReader([]byte(reply)))
		ErrorContains(t, err, message)
	}
}

func FuzzPodPage(f *testing.F) {
	for _, cpu := range []string{"500m", "-1", "8Ei"} {
		f.Add(asProtobuf(f, somePods(cpu)))
	}
	// Kubernetes' own decoder stalls on these, so no API server holds one. If a server sends one, request_timeout ends the wait.
	vastExponent := regexp.MustCompile(`[\d.][eE][+-]?\d{7}`)
	f.Fuzz(func(t *testing.T, reply []byte) {
		if vastExponent.Match(reply) {
			t.Skip()
		}
		var gathered inventory.PodList
		_, _ = podPage(&gathered, bytes.NewReader(reply))
		for _, p := range gathered.Items {
			for _, r := range p.Requests {
				if r.Amount < 0 || r.Amount > spec.MaxAmount {
					t.Fatalf("pod %q takes %d of %s", p.Name, r.Amount, r.Key)
				}
			}
		}
	})
}
