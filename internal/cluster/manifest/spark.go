package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

type sparkApplicationSpec struct {
	Type           string            `json:"type"`
	Conf           map[string]string `json:"sparkConf"`
	NodeSelector   map[string]string `json:"nodeSelector"`
	Volumes        []corev1.Volume   `json:"volumes"`
	OverheadFactor string            `json:"memoryOverheadFactor"`
	BatchScheduler string            `json:"batchScheduler"`
	BatchOptions   struct {
		Queue     string              `json:"queue"`
		Priority  string              `json:"priorityClassName"`
		Resources corev1.ResourceList `json:"resources"`
	} `json:"batchSchedulerOptions"`
	Dynamic struct {
		IsEnabled bool  `json:"enabled"`
		Initial   int64 `json:"initialExecutors"`
		Min       int64 `json:"minExecutors"`
	} `json:"dynamicAllocation"`
	Driver   sparkPod `json:"driver"`
	Executor sparkPod `json:"executor"`
}

type sparkPod struct {
	Template    corev1.PodTemplateSpec `json:"template"`
	Instances   *int32                 `json:"instances"`
	Cores       int64                  `json:"cores"`
	CoreRequest string                 `json:"coreRequest"`
	CoreLimit   string                 `json:"coreLimit"`
	Memory      string                 `json:"memory"`
	Overhead    string                 `json:"memoryOverhead"`
	GPU         struct {
		Name     string `json:"name"`
		Quantity int64  `json:"quantity"`
	} `json:"gpu"`
	Labels            map[string]string    `json:"labels"`
	NodeSelector      map[string]string    `json:"nodeSelector"`
	Affinity          *corev1.Affinity     `json:"affinity"`
	Tolerations       []corev1.Toleration  `json:"tolerations"`
	SchedulerName     string               `json:"schedulerName"`
	PriorityClassName string               `json:"priorityClassName"`
	Sidecars          []corev1.Container   `json:"sidecars"`
	InitContainers    []corev1.Container   `json:"initContainers"`
	VolumeMounts      []corev1.VolumeMount `json:"volumeMounts"`
}

// sparkPlacement matches the settings of Spark's own that place a pod, and that are not read.
var sparkPlacement = regexp.MustCompile(`^spark\.kubernetes\..*(podTemplateFile|volumes\.persistentVolumeClaim|scheduler\.name)`)

func readSparkApplication(b *builder) error {
	app, err := parse[sparkApplicationSpec](b)
	if err != nil {
		return err
	}
	if app.BatchScheduler == spec.VolcanoScheduler {
		b.takeVolcanoQueue(app.BatchOptions.Queue, "the operator's --enable-batch-scheduler")
	}
	if len(app.BatchOptions.Resources) > 0 {
		b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: "batchSchedulerOptions.resources"})
	}
	for _, setting := range slices.Sorted(maps.Keys(app.Conf)) {
		if sparkPlacement.MatchString(setting) {
			b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: setting})
		}
	}
	stated, _ := strconv.ParseInt(app.Conf["spark.executor.instances"], 10, 32)
	executors := countOr(app.Executor.Instances, cmp.Or(stated, 2))
	if app.Dynamic.IsEnabled {
		// With none at first, it still needs one to do any work.
		executors = max(countOr(app.Executor.Instances, stated), app.Dynamic.Initial, app.Dynamic.Min, 1)
		b.job.Note(fit.Always, reason.MayGrow{Object: b.job.Object, Setting: "dynamicAllocation"})
	}
	for i, role := range []string{"driver", "executor"} {
		p := pods{name: role, count: []int64{1, executors}[i], countField: []string{"", "instances"}[i], at: "/spec/" + role}
		p.labels = labels.Set{"spark-role": role, "sparkoperator.k8s.io/app-name": b.name}
		if p.template, err = app.templateOf(role, []sparkPod{app.Driver, app.Executor}[i]); err != nil {
			return b.fault(p.at, err.Error())
		}
		b.add(p)
	}
	return nil
}

func (app *sparkApplicationSpec) templateOf(role string, stated sparkPod) (corev1.PodTemplateSpec, error) {
	template := *stated.Template.DeepCopy()
	pod := &template.Spec
	container, err := app.containerOf(role, stated)
	// Spark takes the template's first container for its own.
	if len(pod.Containers) > 0 {
		for key, quantity := range pod.Containers[0].Resources.Limits {
			if spec.IsExtended(string(key)) {
				container.Resources.Limits[key] = quantity
			}
		}
		pod.Containers = pod.Containers[1:]
	}
	pod.Containers = slices.Concat([]corev1.Container{container}, pod.Containers, stated.Sidecars)
	pod.InitContainers = append(pod.InitContainers, stated.InitContainers...)
	template.Labels = labels.Merge(template.Labels, stated.Labels)
	pod.NodeSelector = labels.Merge(labels.Merge(pod.NodeSelector, app.NodeSelector), stated.NodeSelector)
	for key, value := range app.Conf {
		for _, prefix := range []string{"spark.kubernetes.node.selector.", "spark.kubernetes." + role + ".node.selector."} {
			if label, isSelector := strings.CutPrefix(key, prefix); isSelector {
				pod.NodeSelector[label] = value
			}
		}
	}
	pod.Affinity, pod.Tolerations = cmp.Or(stated.Affinity, pod.Affinity), append(pod.Tolerations, stated.Tolerations...)
	pod.SchedulerName = cmp.Or(app.BatchScheduler, stated.SchedulerName, pod.SchedulerName)
	pod.PriorityClassName = cmp.Or(stated.PriorityClassName, pod.PriorityClassName)
	for _, volume := range app.Volumes {
		if slices.ContainsFunc(stated.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
			pod.Volumes = append(pod.Volumes, volume)
		}
	}
	return template, err
}

// containerOf has the JVM's heap, the overhead on top of it, and what an executor keeps outside both.
func (app *sparkApplicationSpec) containerOf(role string, stated sparkPod) (corev1.Container, error) {
	const leastOverhead = 384 * spec.Mi
	conf := func(name string) string { return app.Conf["spark."+role+"."+name] }
	var faults []error
	bytesOf := func(text string) int64 {
		amount, err := javaBytes(text)
		faults = append(faults, err)
		return amount
	}
	cpuOf := func(text string) int64 {
		amount, err := spec.Quantity(cmp.Or(text, "0")).Amount(spec.CPU)
		faults = append(faults, err)
		return amount
	}
	byType := map[bool]string{true: "0.4", false: "0.1"}[app.Type == "Python" || app.Type == "R"]
	factorText := cmp.Or(conf("memoryOverheadFactor"), app.OverheadFactor, app.Conf["spark.kubernetes.memoryOverheadFactor"], byType)
	factor, _ := strconv.ParseFloat(factorText, 64)
	memory := bytesOf(cmp.Or(stated.Memory, conf("memory"), "1g"))
	byFactor := max(int64(float64(memory/spec.Mi)*factor)*spec.Mi, leastOverhead)
	memory += cmp.Or(bytesOf(cmp.Or(stated.Overhead, conf("memoryOverhead"))), byFactor)
	if role == "executor" && app.Type == "Python" {
		memory += bytesOf(conf("pyspark.memory"))
	}
	if role == "executor" && app.Conf["spark.memory.offHeap.enabled"] == "true" {
		memory += bytesOf(app.Conf["spark.memory.offHeap.size"])
	}
	statedCores := strings.TrimPrefix(fmt.Sprint(stated.Cores), "0")
	cores := cmp.Or(stated.CoreRequest, app.Conf["spark.kubernetes."+role+".request.cores"], statedCores, conf("cores"), "1")
	requests := spec.Amounts{spec.CPU: cpuOf(cores), spec.Memory: memory}
	limits := spec.Amounts{spec.Memory: memory, stated.GPU.Name: stated.GPU.Quantity}
	if limit := cmp.Or(stated.CoreLimit, app.Conf["spark.kubernetes."+role+".limit.cores"]); limit != "" {
		limits[spec.CPU] = cpuOf(limit)
	}
	if vendor := conf("resource.gpu.vendor"); vendor != "" {
		cards, _ := strconv.ParseInt(conf("resource.gpu.amount"), 10, 32)
		limits[vendor+"/gpu"] = max(limits[vendor+"/gpu"], cards)
	}
	return sized("spark", requests, limits.Positive()), cmp.Or(faults...)
}

var javaSize = regexp.MustCompile(`^(?i)(\d{1,9})(?:([kmgt])b?)?$`)

// javaBytes takes a size such as 4g, in which a bare number is mebibytes. It is 0 for an empty one.
func javaBytes(text string) (int64, error) {
	parts := javaSize.FindStringSubmatch(cmp.Or(text, "0"))
	if parts == nil {
		return 0, fmt.Errorf("Spark does not take the size %q; write one such as 4g or 512m", text) //nolint:staticcheck // It is a name.
	}
	amount, _ := strconv.ParseInt(parts[1], 10, 64)
	return spec.Times(amount, 1<<(10*(strings.Index("kmgt", strings.ToLower(cmp.Or(parts[2], "m")))+1))), nil
}
