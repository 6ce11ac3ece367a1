package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Setting is all beside an object that decides which pods it makes.
type Setting struct {
	// Namespace serves where the object names none.
	Namespace string
	Objects   *inventory.Inventory

	// Offered has the specs that a label can name. It is nil where there is no catalog.
	Offered map[string]spec.Demand
	// Copy numbers one of several copies of the object, from 0. Each has a name of its own.
	Copy int64
}

// ErrTooManyPods is for a question past the limit.
var ErrTooManyPods = fmt.Errorf("it has more than the limit of %d pods; check a part of it", fit.MaxPods)

// Jobs gives the pods of an object that MayMakePods. There are several jobs where a queue admits its parts one by one.
func (o *Object) Jobs(setting Setting) ([]*fit.Job, error) {
	b := &builder{Object: o, Setting: setting, job: &fit.Job{Object: o.Ref(setting.Namespace), Origin: o.origin("")}}
	b.name = o.Name()
	if setting.Copy > 0 {
		b.name += fmt.Sprint("-copy", setting.Copy)
	}
	kind := o.kind()
	if kind == nil {
		name := strings.TrimSuffix(o.Kind+"."+kinds.GroupOf(o.APIVersion), ".")
		b.job.CannotCheck(reason.UnknownKind{Object: b.job.Object, APIVersion: o.APIVersion, Name: name})
	}
	if kind == nil || !b.checkVersion(kind) {
		return []*fit.Job{b.job}, nil
	}
	if err := b.read(kind); err != nil {
		return nil, err
	}
	if b.pods > fit.MaxPods {
		return nil, o.fault("", ErrTooManyPods.Error())
	}
	if o.replaced != nil {
		b.job.Note(fit.Always, reason.DefinedTwice{Object: b.job.Object, Earlier: *o.replaced})
	}
	if kind.Group() == appsv1.GroupName {
		b.checkSelector()
	}
	b.checkSpecLabel()
	return b.finish(), nil
}

// builder gathers the pod sets of one object.
type builder struct {
	*Object
	Setting
	job *fit.Job
	// name is what the object's pods are labelled with.
	name string
	pods int64
	// meta is the object's, once it is parsed. Its labels name its queues.
	meta metadata
	// volcanoQueue is the one that the object names in the way of its kind.
	volcanoQueue string
	// parts has, by index, the sets that a queue admits together. It is nil where that is all of them.
	parts [][]int
	// isPodByPod is set for a kind whose pods Kueue admits one at a time.
	isPodByPod bool
}

// metadata is what is read of an object's, or of a template's that is no pod's.
type metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// parse gives the object's spec, and names the fields that are misspelt.
func parse[Spec any](b *builder) (*Spec, error) {
	var whole struct {
		Metadata metadata `json:"metadata"`
		Spec     Spec     `json:"spec"`
	}
	if err := b.decode(&whole); err != nil {
		return nil, err
	}
	b.meta = whole.Metadata
	if b.file == "" {
		return &whole.Spec, nil
	}
	b.job.Unchecked = append(b.job.Unchecked, b.unknownFields(reflect.TypeOf(whole))...)
	return &whole.Spec, nil
}

func (b *builder) refuse(fault string) {
	b.job.Refuse(fit.StepNamespace, reason.Invalid{Object: b.job.Object, Fault: fault})
}

// pods is some pods of one template.
type pods struct {
	name  string
	count int64
	// ordinal is nil unless they all belong to the replica of that number.
	ordinal *int64
	// at is the JSON pointer of the template.
	at       string
	template corev1.PodTemplateSpec
	// labels are those that the operator adds, and varying those whose value differs from pod to pod.
	labels  map[string]string
	varying []string
	// countField and tiedBy are for reason.Source.
	countField, affinityFor string
}

// add gives the job a pod set, unless there are no such pods.
func (b *builder) add(p pods) *fit.PodSet {
	set := b.newSet(p)
	if set.Count > 0 {
		b.pods = spec.Add(b.pods, set.Count)
		b.job.PodSets = append(b.job.PodSets, set)
	}
	return set
}

// firstOf is the pods that a set which starts at 0 gets first.
func (b *builder) firstOf(p pods, count int64) *fit.PodSet {
	p.count = count
	return b.newSet(p)
}

func (b *builder) newSet(p pods) *fit.PodSet {
	template := *p.template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, p.labels)
	if hard := rules.HardAnnotationsOf(b.meta.Annotations); len(hard) > 0 {
		template.Annotations = labels.Merge(hard, template.Annotations)
	}
	for _, key := range p.varying {
		template.Labels[key] = cmp.Or(template.Labels[key], "0")
	}
	if p.count < 0 {
		b.refuse("it has a negative number of pods")
	}
	if len(template.Spec.Containers) == 0 {
		if p.count > 0 {
			b.refuse(textfile.FieldName(p.at) + " has no containers")
		}
		template.Spec.Containers = []corev1.Container{{}}
	}
	named := b.giveSpec(&template)
	if fault := cmp.Or(faultOfLabels("labels", p.template.Labels), faultOf(&template.Spec)); fault != "" && p.count > 0 {
		b.refuse(fault)
	}
	for _, gate := range template.Spec.SchedulingGates {
		if !strings.HasPrefix(gate.Name, "kueue.x-k8s.io/") {
			b.job.CannotCheck(reason.Gated{Gate: gate.Name})
		}
	}
	scope := spec.Scope{
		Namespaces:   []string{b.job.Object.Namespace},
		KueueQueue:   cmp.Or(b.meta.Labels[spec.KueueQueueLabel], template.Labels[spec.KueueQueueLabel], named.KueueQueue),
		VolcanoQueue: cmp.Or(b.volcanoQueue, template.Annotations[spec.VolcanoQueueAnnotation], named.VolcanoQueue),
		KAIQueue:     cmp.Or(b.meta.Labels[spec.KAIQueueLabel], template.Labels[spec.KAIQueueLabel], named.KAIQueue),
	}
	if b.meta.Labels[spec.KueueQueueLabel] == "" && template.Labels[spec.KueueQueueLabel] != "" {
		b.isPodByPod = true
	}
	set := fit.NewPodSet(p.name, max(p.count, 0), template, scope)
	set.Job, set.Ordinal = b.job.Object, p.ordinal
	set.Demand.MaxPerPod = named.MaxPerPod
	if set.Count > 1 {
		set.VaryingLabels = p.varying
	}
	source := b.origin(p.at)
	set.Origin.File, set.Origin.Line = source.File, source.Line
	set.Origin.CountField, set.Origin.AffinityFor = p.countField, p.affinityFor
	return set
}

// The most pod sets that Kueue takes in one job, in v0.17 and in v0.19.
const fewestQueuedSets, mostQueuedSets = 8, 18

func (b *builder) isQueued() bool { return b.meta.Labels[spec.KueueQueueLabel] != "" }

// finish divides the job as Kueue would admit it.
func (b *builder) finish() (jobs []*fit.Job) {
	sets := b.job.PodSets
	for _, set := range sets {
		set.IsOneJob = !b.isPodByPod && b.job.Units <= 1
	}
	if b.isPodByPod && b.job.Phases == nil {
		b.parts = nil
		for i := range sets {
			b.parts = append(b.parts, []int{i})
		}
	}
	if len(b.parts) == 0 {
		return []*fit.Job{b.job}
	}
	for i, part := range b.parts {
		job := &fit.Job{Object: b.job.Object, Origin: b.job.Origin, OrdinalLabel: b.job.OrdinalLabel}
		if i == 0 {
			job.Findings, job.Rollout, job.OnDemand = b.job.Findings, b.job.Rollout, b.job.OnDemand
		}
		for _, set := range part {
			job.PodSets = append(job.PodSets, sets[set])
		}
		if b.isPodByPod {
			job.Units = job.PodSets[0].Count
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func (b *builder) checkQueuedSets(count int) {
	if b.isQueued() && count > mostQueuedSets {
		b.refuse(fmt.Sprintf("Kueue takes at most %d pod sets in one job", mostQueuedSets))
	} else if b.isQueued() && count > fewestQueuedSets {
		b.job.CannotCheck(
			reason.Unsupported{
				Object:  b.job.Object,
				Setting: fmt.Sprintf("more than the %d pod sets that Kueue v0.17 takes", fewestQueuedSets),
			},
		)
	}
}

// takeVolcanoQueue is for an operator that makes the gang itself, if it is set to.
func (b *builder) takeVolcanoQueue(queue, needs string) {
	b.volcanoQueue = queue
	if queue != "" {
		b.job.Note(fit.Always, reason.OperatorSetting{Object: b.job.Object, Queue: queue, Needs: needs})
	}
}

// withVolcano names the scheduler in a template, as such an operator does.
func (b *builder) withVolcano(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	if b.volcanoQueue != "" && cmp.Or(template.Spec.SchedulerName, corev1.DefaultSchedulerName) == corev1.DefaultSchedulerName {
		template.Spec.SchedulerName = spec.VolcanoScheduler
	}
	return template
}

func countOr(count *int32, fallback int64) int64 {
	if count == nil {
		return fallback
	}
	return int64(*count)
}

// prefixed gives each of some keys and values, in turn, a prefix.
func prefixed(prefix string, pairs ...string) map[string]string {
	all := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		all[prefix+pair[0]] = pair[1]
	}
	return all
}

func sized(name string, requests, limits spec.Amounts) corev1.Container {
	return corev1.Container{
		Name:      name,
		Resources: corev1.ResourceRequirements{Requests: requests.ResourceList(), Limits: limits.ResourceList()},
	}
}
