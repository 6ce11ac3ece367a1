package manifest

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// What KServe adds is in its ConfigMap, which is not read. These are the figures that it ships with.
var (
	kserveDefaults = spec.Amounts{spec.CPU: 1000, spec.Memory: 2 * spec.Gi}
	helperRequests = spec.Amounts{spec.CPU: 100, spec.Memory: 100 * spec.Mi}
	helperLimits   = spec.Amounts{spec.CPU: 1000, spec.Memory: spec.Gi}
)

const kservePrefix = "serving.kserve.io/"

// component is a predictor, a transformer or an explainer.
type component struct {
	corev1.PodSpec
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	MinReplicas *int32            `json:"minReplicas"`
	Logger      *struct{}         `json:"logger"`
	Batcher     *struct{}         `json:"batcher"`
	Strategy    *updateStrategy   `json:"deploymentStrategy"`
	Workers     *workerSpec       `json:"workerSpec"`

	Model *model `json:"model"`
	// Each of these is a model whose format is the key.
	SKLearn     *model `json:"sklearn"`
	XGBoost     *model `json:"xgboost"`
	TensorFlow  *model `json:"tensorflow"`
	PyTorch     *model `json:"pytorch"`
	Triton      *model `json:"triton"`
	ONNX        *model `json:"onnx"`
	HuggingFace *model `json:"huggingface"`
	PMML        *model `json:"pmml"`
	LightGBM    *model `json:"lightgbm"`
	Paddle      *model `json:"paddle"`
	ART         *model `json:"art"`
}

type model struct {
	corev1.Container
	Format struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"modelFormat"`
	Runtime    string    `json:"runtime"`
	Protocol   string    `json:"protocolVersion"`
	StorageURI string    `json:"storageUri"`
	Storage    *struct{} `json:"storage"`
}

type workerSpec struct {
	corev1.PodSpec
	inventory.ParallelSizes
}

func (c *component) model() *model {
	byFormat := map[string]*model{
		"sklearn": c.SKLearn, "xgboost": c.XGBoost, "tensorflow": c.TensorFlow, "pytorch": c.PyTorch, "triton": c.Triton,
		"onnx": c.ONNX, "huggingface": c.HuggingFace, "pmml": c.PMML, "lightgbm": c.LightGBM, "paddle": c.Paddle,
	}
	for format, found := range byFormat {
		if found != nil {
			found.Format.Name = format
			return found
		}
	}
	return c.Model
}

func readInferenceService(b *builder) error {
	service, err := parse[struct {
		Predictor   component  `json:"predictor"`
		Transformer *component `json:"transformer"`
		Explainer   *component `json:"explainer"`
	}](b)
	if err != nil || b.meta.Annotations[kservePrefix+"stop"] == "true" {
		return err
	}
	b.isPodByPod = true
	mode := b.meta.Annotations[kservePrefix+"deploymentMode"]
	isStandard := mode == "Standard" || mode == "RawDeployment"
	if mode == "ModelMesh" {
		b.job.CannotCheck(reason.PartlyRead{Object: b.job.Object, Because: "ModelMesh runs its model in pods that many share"})
		return nil
	}
	for i, part := range []*component{&service.Predictor, service.Transformer, service.Explainer} {
		if name := []string{"predictor", "transformer", "explainer"}[i]; part != nil {
			if err := b.addComponent(name, part, isStandard); err != nil {
				return b.fault("/spec/"+name, "it cannot be merged with its runtime: "+err.Error())
			}
		}
	}
	// A new revision of Knative's starts whole. With no annotation, the cluster's settings may say Standard, which needs less.
	b.job.Rollout = fit.AllAtOnce()
	b.job.Rollout.IsAtWorst = mode != "Knative" && mode != "Serverless"
	if isStandard && len(b.job.PodSets) == 1 {
		b.job.Rollout = cmp.Or(service.Predictor.Strategy, &updateStrategy{}).rollout(b.job.PodSets[0].Count)
	}
	return nil
}

func (b *builder) addComponent(name string, part *component, isStandard bool) (err error) {
	pod, served := part.PodSpec, part.model()
	runtime := &inventory.ServingRuntime{}
	main := cmp.Or(served, part.ART)
	switch {
	case main != nil:
		main.Name = "kserve-container"
		pod.Containers = append([]corev1.Container{main.Container}, pod.Containers...)
	case len(pod.Containers) == 0:
		b.refuse("its " + name + " has neither a model nor a container")
		return nil
	default:
		main = &model{StorageURI: environmentOf(pod.Containers[0], "STORAGE_URI")}
	}
	resources := &pod.Containers[0].Resources
	if served != nil {
		runtime = cmp.Or(b.findServingRuntime(served, part.Workers != nil), runtime)
		if pod, err = mergePods(corev1.PodSpec(runtime.Spec.PodSpec), pod); err != nil {
			return err
		}
		resources = &pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == main.Name })].Resources
	}
	fillResources(resources, kserveDefaults)
	addModelStorage(&pod, cmp.Or(main.StorageURI, map[bool]string{true: "s3://"}[main.Storage != nil]))
	if part.Logger != nil || part.Batcher != nil {
		pod.Containers = append(pod.Containers, sized("agent", helperRequests, helperLimits))
	}
	if !isStandard {
		pod.Containers = append(pod.Containers, sized("queue-proxy", spec.Amounts{spec.CPU: 25}, nil))
	}
	p := pods{name: name, count: max(countOr(part.MinReplicas, 1), 1), countField: "minReplicas", at: "/spec/" + name}
	p.labels = labels.Set{kservePrefix + "inferenceservice": b.name, "component": name}
	p.template.Labels, p.template.Annotations = labels.Merge(b.meta.Labels, part.Labels), labels.Merge(b.meta.Annotations, part.Annotations)
	p.template.Spec = pod
	if part.Workers != nil {
		return b.addHeadAndWorkers(p, main.StorageURI, part.Workers, runtime)
	}
	b.add(p)
	return nil
}

func environmentOf(container corev1.Container, name string) string {
	for _, variable := range container.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// mergePods lays one over the other as a strategic merge patch does, which goes by the names of containers.
func mergePods(under, over corev1.PodSpec) (merged corev1.PodSpec, err error) {
	over.Containers = append([]corev1.Container{}, over.Containers...) // null would remove them.
	lower, _ := inventory.Marshal(under)                               // Both were decoded from JSON.
	upper, _ := inventory.Marshal(over)
	text, err := strategicpatch.StrategicMergePatch(lower, upper, merged)
	if err == nil {
		err = inventory.Unmarshal(text, &merged)
	}
	return merged, err
}

// fillResources gives a request and a limit where there is neither. Where there is one, the other follows it, so that the pod is valid.
func fillResources(resources *corev1.ResourceRequirements, defaults spec.Amounts) {
	requests, limits := spec.AmountsOf(resources.Requests), spec.AmountsOf(resources.Limits)
	for key, amount := range defaults {
		requests[key] = cmp.Or(requests[key], min(amount, cmp.Or(limits[key], amount)))
		limits[key] = max(cmp.Or(limits[key], amount), requests[key])
	}
	resources.Requests, resources.Limits = requests.ResourceList(), limits.ResourceList()
}

// addModelStorage mounts a model's claim, or adds the container that downloads it.
func addModelStorage(pod *corev1.PodSpec, uri string) {
	switch scheme, rest, _ := strings.Cut(uri, "://"); scheme {
	case "", "oci":
	case "pvc":
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: strings.Split(rest, "/")[0]}
		source := corev1.VolumeSource{PersistentVolumeClaim: claim}
		pod.Volumes = append(slices.Clip(pod.Volumes), corev1.Volume{Name: "kserve-pvc-source", VolumeSource: source})
	default:
		pod.InitContainers = append(slices.Clip(pod.InitContainers), sized("storage-initializer", helperRequests, helperLimits))
	}
}

// findServingRuntime is nil where there is none. The namespace's own come first, and among those the highest priority for the format.
func (b *builder) findServingRuntime(served *model, isMultiNode bool) *inventory.ServingRuntime {
	objects := b.Objects
	own := objects.ServingRuntimes.ByNamespace()[b.job.Object.Namespace]
	for _, runtimes := range [][]*inventory.ServingRuntime{own, objects.ClusterServingRuntimes.ByNamespace()[""]} {
		var best *inventory.ServingRuntime
		var highest int64
		for _, runtime := range runtimes {
			priority := runtime.PriorityFor(served.Format.Name, served.Format.Version, served.Protocol)
			isBest := priority > highest && isMultiNode == (runtime.Spec.Workers != nil)
			if served.Runtime == "" && isBest || served.Runtime == runtime.Name {
				best, highest = runtime, priority
			}
		}
		if best != nil && best.Unreadable != "" {
			b.job.CannotCheck(best.NotRead(inventory.ServingRuntimeKind.Name))
		}
		if best != nil {
			return best
		}
	}
	wanted := reason.Ref{Kind: inventory.ServingRuntimeKind.Name, Name: cmp.Or(served.Runtime, "for "+served.Format.Name)}
	if gap := objects.Missing(inventory.ServingRuntimeKind, inventory.ClusterServingRuntimeKind); gap != nil {
		b.job.CannotRead(wanted, gap)
	} else {
		existing := slices.Concat(inventory.Names(own), inventory.Names(objects.ClusterServingRuntimes.Items))
		b.job.Refuse(fit.StepNamespace, reason.NotFound{Object: wanted, NamedBy: b.job.Object, Existing: existing})
	}
	return nil
}

// addHeadAndWorkers divides tensor size times pipeline size cards among them, as KServe does.
func (b *builder) addHeadAndWorkers(head pods, uri string, stated *workerSpec, runtime *inventory.ServingRuntime) error {
	base := cmp.Or(runtime.Spec.Workers, &inventory.ServingWorkers{})
	if len(stated.Containers) > 0 {
		stated.Containers = stated.Containers[:1]
		stated.Containers[0].Name = "worker-container"
	}
	pod, err := mergePods(corev1.PodSpec(base.PodSpec), stated.PodSpec)
	if len(pod.Containers) == 0 {
		pod.Containers = []corev1.Container{{Name: "worker-container"}}
	}
	addModelStorage(&pod, uri)
	workers := head
	workers.name, workers.countField, workers.at, workers.template.Spec = "worker", "", head.at+"/workerSpec", pod

	tensor, pipeline := cmp.Or(stated.Tensor, base.Tensor, 1), cmp.Or(stated.Pipeline, base.Pipeline, 1)
	key, onHead := cardsOf(head.template.Spec.Containers[0])
	workerKey, onWorker := cardsOf(pod.Containers[0])
	switch total := tensor * pipeline; {
	case runtime.Spec.Annotations.Backend == "mp":
		onHead, onWorker, workers.count = tensor, tensor, pipeline-1
	case onWorker > 0 && max(onWorker, onHead) >= total:
		onHead, workers.count = total, 0
	case onWorker > 0:
		workers.count = (total - 1) / onWorker
		onHead = cmp.Or(onHead, total-onWorker*workers.count)
	default:
		onHead, onWorker = max(onHead, 1), 1
		workers.count = max(total-onHead, 0)
	}
	setCards(&head.template.Spec.Containers[0], cmp.Or(key, fit.NVIDIACard), onHead)
	setCards(&workers.template.Spec.Containers[0], cmp.Or(workerKey, fit.NVIDIACard), onWorker)
	b.add(head)
	b.add(workers)
	return err
}

func cardsOf(container corev1.Container) (key string, count int64) {
	requests := spec.AmountsOf(container.Resources.Requests)
	for _, key := range requests.Plus(spec.AmountsOf(container.Resources.Limits)).Keys() {
		if fit.IsCardKey(key) {
			return key, requests[key]
		}
	}
	return "", 0
}

func setCards(container *corev1.Container, key string, count int64) {
	requests, limits := spec.AmountsOf(container.Resources.Requests), spec.AmountsOf(container.Resources.Limits)
	requests[key], limits[key] = count, count
	container.Resources.Requests, container.Resources.Limits = requests.ResourceList(), limits.ResourceList()
}
