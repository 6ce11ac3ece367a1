package manifest

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// Kind is a kind of object whose pods are known.
type Kind struct {
	name, apiVersion, plural string
	read                     func(*builder) error
}

var kinds = []*Kind{
	{"Job", "batch/v1", "jobs", readJob},
	{"Deployment", "apps/v1", "deployments", readDeployment},
	{"StatefulSet", "apps/v1", "statefulsets", readStatefulSet},
	{"JobSet", "jobset.x-k8s.io/v1alpha2", "jobsets", readJobSet},
	{"LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1", "leaderworkersets", readLeaderWorkerSet},
	{"PyTorchJob", "kubeflow.org/v1", "pytorchjobs", readKubeflowJob},
	{"TFJob", "kubeflow.org/v1", "tfjobs", readKubeflowJob},
	{"MPIJob", "kubeflow.org/v2beta1", "mpijobs", readKubeflowJob},
	{"TrainJob", "trainer.kubeflow.org/v1alpha1", "trainjobs", readTrainJob},
	{"Notebook", "kubeflow.org/v1", "notebooks", readNotebook},
	{"RayJob", "ray.io/v1", "rayjobs", readRayJob},
	{"RayService", "ray.io/v1", "rayservices", readRayService},
	{"RayCluster", "ray.io/v1", "rayclusters", readRayCluster},
	{"Job", "batch.volcano.sh/v1alpha1", "jobs", readVolcanoJob},
	{"CronJob", "batch/v1", "cronjobs", readCronJob},
	{"DaemonSet", "apps/v1", "daemonsets", readDaemonSet},
	{"ReplicaSet", "apps/v1", "replicasets", readDeployment},
	{"Pod", "v1", "pods", readPod},
}

// Kinds has the likeliest first, and Pod last.
func Kinds() []*Kind { return kinds }

// Title tells Volcano's Job from that of Kubernetes.
func (k *Kind) Title() string {
	if inventory.GroupOf(k.apiVersion) == "batch.volcano.sh" {
		return "VolcanoJob"
	}
	return k.name
}

// Resource is where a cluster serves the kind.
func (k *Kind) Resource() (groupVersion, plural string) { return k.apiVersion, k.plural }

var shortNames = map[string]string{
	"po": "Pod", "deploy": "Deployment", "sts": "StatefulSet", "ds": "DaemonSet", "rs": "ReplicaSet", "cj": "CronJob",
	"lws": "LeaderWorkerSet", "vcjob": "VolcanoJob", "vj": "VolcanoJob",
}

// FindKind takes what kubectl does: the singular, the plural or the short name. It is nil for any other word.
func FindKind(word string) *Kind {
	word, group, _ := strings.Cut(strings.ToLower(word), ".")
	for _, kind := range kinds {
		isNamed := strings.EqualFold(word, kind.Title()) || word == kind.plural || word+"s" == kind.plural ||
			shortNames[word] == kind.Title()
		if isNamed && (group == "" || group == inventory.GroupOf(kind.apiVersion)) {
			return kind
		}
	}
	return nil
}

// kindOf goes by group and kind. MPIJob also goes by version, since kubeflow.org/v1 has another.
func kindOf(o *Object) *Kind {
	for _, kind := range kinds {
		apiVersion := cmp.Or(o.APIVersion, kind.apiVersion) // A dump may leave it out.
		if kind.name == o.Kind && inventory.GroupOf(kind.apiVersion) == inventory.GroupOf(apiVersion) &&
			(kind.name != "MPIJob" || kind.apiVersion == apiVersion) {
			return kind
		}
	}
	return nil
}

// misspeltKind is the kind that was meant by an object of a built-in group, or of that kind's own, which no server would take.
func misspeltKind(o *Object) *Kind {
	group := inventory.GroupOf(o.APIVersion)
	if kindOf(o) != nil || !bytes.Contains(o.json, []byte(`"containers"`)) {
		return nil
	}
	for _, kind := range kinds {
		isOwnGroup := group == inventory.GroupOf(kind.apiVersion)
		isBuiltIn := !strings.Contains(group, ".")
		if strings.EqualFold(o.Kind, kind.name) && (isBuiltIn || isOwnGroup && o.Kind != kind.name) {
			return kind
		}
	}
	return nil
}

// MakesPods reports whether the object is of a known kind, holds a pod template, or is a custom one that asks for resources.
func (o *Object) MakesPods() bool {
	if kindOf(o) != nil {
		return true
	}
	if inventory.FindKind(o.APIVersion, o.Kind) != nil || o.Kind == "CustomResourceDefinition" || o.Kind == "PodTemplate" {
		return false
	}
	group := inventory.GroupOf(o.APIVersion)
	isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	return podTemplate.Match(o.json) || isCustom && resourceRequest.Match(o.json)
}

var (
	podTemplate     = regexp.MustCompile(`[^\\]"containers"\s*:\s*\[`)
	resourceRequest = regexp.MustCompile(`[^\\]"resources"\s*:\s*\{\s*"(limits|requests)"|"[\w.]+/gpu"`)
)
